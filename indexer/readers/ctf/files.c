#include "indexer/readers/ctf/files.h"

#include <inttypes.h>
#include <stdlib.h>

#include "indexer/readers/ctf/history.h"
#include "indexer/readers/ctf/stamp.h"

enum {
    PROBE_WINDOW_BYTES = 4096,
    SEARCH_WINDOW_BYTES = 256 * 1024
};

/* The length of a name without a final "_N". */
static size_t without_number(const char *name, size_t length)
{
    size_t at = length;
    while (at > 0 && name[at - 1] >= '0' && name[at - 1] <= '9') {
        at--;
    }
    return at < length && at > 0 && name[at - 1] == '_' ? at - 1 : length;
}

/* LTTng names a file CHANNEL_CPU, or CHANNEL_CPU_PART. */
static size_t channel_length(const char *name)
{
    return without_number(name, without_number(name, strlen(name)));
}

bool ctf_is_numbered(const char *name)
{
    return without_number(name, strlen(name)) < strlen(name);
}

bool ctf_name_one_stream(const char *a, const char *b, int32_t cpu)
{
    size_t stem = without_number(a, strlen(a));
    size_t channel = without_number(a, stem);
    bool is_part = channel < stem && strtol(a + channel + 1, NULL, 10) == cpu;
    return strcmp(a, b) == 0 ||
           (is_part && strncmp(a, b, stem + 1) == 0 && without_number(b, strlen(b)) == stem);
}

void ctf_open_window(struct window *window, const struct ctf_file *file)
{
    window_open(window, file->location.path, file->size);
    window->excerpt = file->excerpt;
}

static bool is_named_like_document(const char *name)
{
    static const char *const starts[] = {"README", "readme", "LICENSE", "NOTES"};
    static const char *const ends[] = {".txt", ".md",  ".json", ".log", ".ini", ".db",  ".idx",
                                       ".zip", ".tar", ".gz",   ".xz",  ".zst", ".bak", ".orig"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (starts_with(name, starts[i])) {
            return true;
        }
    }
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < COUNT_OF(ends); i++) {
        if (strcmp(extension, ends[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* Content decides where it can. A name decides only between a stray file and a ruined stream. */
static bool is_stream(const struct folder_entry *entry, struct ctf_metadata *metadata)
{
    const char *name = entry->base_name;
    bool is_numbered = ctf_is_numbered(name);
    if (name[0] == '.' || strcmp(name, "metadata") == 0) {
        return false;
    }
    if (entry->failure) {
        return is_numbered;
    }
    if (!S_ISREG(entry->status.st_mode) || entry->status.st_size == 0) {
        return false;
    }
    if (!packet_has_magic(metadata)) {
        return !is_named_like_document(name);
    }
    uint8_t start[4];
    size_t length = read_file_start(entry->location.path, start, sizeof start);
    return packet_starts_like_magic(start, length) ||
           (is_numbered && !is_named_like_document(name));
}

static void probe(struct ctf_file *file)
{
    struct packet_reader reader = {.metadata = file->trace->metadata};
    reader.window.usual_length = PROBE_WINDOW_BYTES;
    window_open(&reader.window, file->location.path, file->size);
    struct error ignored;
    bool is_found = packet_read(&reader, 0, &ignored);
    if (!is_found) {
        reader.window.usual_length = SEARCH_WINDOW_BYTES;
        is_found = packet_search(&reader, 1);
    }
    file->first = is_found ? reader.packet : (struct ctf_packet){.begin = NO_TIME, .cpu = NO_CPU};
    packet_reader_free(&reader);
}

static char *make_stream_key(const struct ctf_file *file)
{
    const struct ctf_metadata *metadata = file->trace->metadata;
    const struct ctf_packet *packet = &file->first;
    const char *tracer = metadata->producer->tracer;
    struct buffer key = {0};
    if (packet->begin == NO_TIME || (!packet->has_instance && !starts_with(tracer, "lttng"))) {
        return xasprintf("file %s", file->location.path);
    }
    for (size_t i = 0; metadata->has_uuid && i < CTF_UUID_BYTES; i++) {
        buffer_printf(&key, "%02x", metadata->uuid[i]);
    }
    buffer_printf(&key, "%s %s %" PRIu64 " %" PRId32 " ",
                  metadata->has_uuid ? "" : file->trace->folder.path, tracer,
                  packet->stream_class->id, packet->cpu);
    if (packet->has_instance) {
        buffer_printf(&key, "%" PRIu64, packet->instance);
    } else {
        const char *name = base_name_of(file->location.path);
        buffer_append(&key, name, packet->cpu == NO_CPU ? strlen(name) : channel_length(name));
    }
    return buffer_release(&key);
}

bool ctf_has_identity(const struct ctf_file *file)
{
    return file->trace->metadata->has_uuid && !starts_with(file->stream_key, "file ");
}

bool ctf_key_is_of(const char *stream_key, const struct ctf_metadata *metadata)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < CTF_UUID_BYTES; i++) {
        if (stream_key[2 * i] != digits[metadata->uuid[i] / 16] ||
            stream_key[2 * i + 1] != digits[metadata->uuid[i] % 16]) {
            return false;
        }
    }
    return metadata->has_uuid;
}

/* The CPU of a file with no readable packet, if it is named as a readable one beside it is. */
static int32_t cpu_by_name(const struct ctf_file *file, const struct ctf_file *sibling)
{
    const char *name = base_name_of(file->location.path);
    const char *model = base_name_of(sibling->location.path);
    if (!sibling->first.stream_class) {
        return NO_CPU;
    }
    const size_t stems[] = {channel_length(model), without_number(model, strlen(model))};
    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        size_t stem = stems[i];
        if (model[stem] == '_' && strtol(model + stem + 1, NULL, 10) == sibling->first.cpu &&
            strncmp(name, model, stem + 1) == 0) {
            long cpu = strtol(name + stem + 1, NULL, 10);
            return cpu >= 0 && cpu < MAX_CPUS ? (int32_t)cpu : NO_CPU;
        }
    }
    return NO_CPU;
}

static void add_file(struct ctf_files *files, const struct ctf_trace *trace,
                     const struct folder_entry *entry, struct opening *opening)
{
    uint64_t stamp = entry->failure ? 0 : ctf_file_stamp(entry);
    if (ctf_meet_spent(opening->history, stamp)) {
        return;
    }
    struct ctf_file *file = ARRAY_ADD(files->all);
    *file = (struct ctf_file){
        .location = entry->location,
        /* Any size will do for a file that is out of reach: reading it says why. */
        .size = entry->failure ? 1 : (uint64_t)entry->status.st_size,
        .inode = entry->status.st_ino,
        .trace = trace,
        .stamp = stamp,
    };
    probe(file);
    file->stream_key = pool_adopt(&opening->pool, make_stream_key(file));
    opening->info.bytes += file->size;
}

static void note_other_file(struct ctf_trace *trace, const struct folder_entry *entry,
                            struct pool *pool)
{
    uint64_t size = (uint64_t)entry->status.st_size;
    if (strcmp(entry->base_name, "metadata") == 0 && size != trace->metadata->source.length) {
        trace->stamp = 0; /* it has grown since it was read */
    } else if (folder_entry_is_file(entry) && size == 0 && ctf_is_numbered(entry->base_name)) {
        const struct ctf_empty_file empty = {entry->base_name, trace->empty_files};
        trace->empty_files = pool_copy(pool, &empty, sizeof empty);
        trace->has_files = true;
    }
}

bool ctf_find_files(struct ctf_files *files, struct ctf_trace *trace, struct opening *opening,
                    struct error *error)
{
    struct folder folder = {0};
    if (!folder_list(trace->folder, &opening->pool, &folder, error)) {
        return false;
    }
    size_t first = files->all.count;
    trace->stamp = ctf_folder_stamp(trace->folder, &folder);
    for (size_t i = 0; i < folder.entries.count; i++) {
        const struct folder_entry *entry = &folder.entries.items[i];
        if (is_stream(entry, trace->metadata)) {
            add_file(files, trace, entry, opening);
            trace->has_files = true;
        } else {
            note_other_file(trace, entry, &opening->pool);
        }
    }
    free(folder.entries.items);
    for (size_t i = first; i < files->all.count; i++) {
        struct ctf_file *file = &files->all.items[i];
        for (size_t k = first;
             k < files->all.count && !file->first.stream_class && file->first.cpu == NO_CPU; k++) {
            file->first.cpu = cpu_by_name(file, &files->all.items[k]);
        }
    }
    return true;
}

static int compare_files(const void *left, const void *right)
{
    const struct ctf_file *a = left;
    const struct ctf_file *b = right;
    int order = strcmp(a->stream_key, b->stream_key);
    if (order != 0) {
        return order;
    }
    if (a->first.begin != b->first.begin) {
        return a->first.begin < b->first.begin ? -1 : 1;
    }
    if (a->first.sequence.value != b->first.sequence.value) {
        return a->first.sequence.value < b->first.sequence.value ? -1 : 1;
    }
    /* Of two copies, the longer goes first. */
    if (a->size != b->size) {
        return a->size > b->size ? -1 : 1;
    }
    return strverscmp(a->location.name, b->location.name);
}

/* Whether an unreadable file is one part of a stream that has readable ones. */
static bool is_part_of_another(const struct ctf_files *files, const struct ctf_file *ruined)
{
    const char *name = base_name_of(ruined->location.path);
    size_t channel = channel_length(name);
    for (size_t i = 0; i < files->all.count; i++) {
        const struct ctf_file *file = &files->all.items[i];
        if (file->first.sequence.bits > 0 && file->first.cpu == ruined->first.cpu &&
            ctf_is_same_trace(file->trace->metadata, ruined->trace->metadata) &&
            strncmp(base_name_of(file->location.path), name, channel + 1) == 0) {
            return true;
        }
    }
    return false;
}

void ctf_chain_files(struct ctf_files *files, struct opening *opening)
{
    if (files->all.count > 1) {
        qsort(files->all.items, files->all.count, sizeof *files->all.items, compare_files);
    }
    for (size_t i = 0; i < files->all.count; i++) {
        const struct ctf_file *file = &files->all.items[i];
        if (!file->first.stream_class && !file->excerpt && is_part_of_another(files, file)) {
            /* That stream's packet numbers will place the loss. */
            struct error damage;
            error_set(&damage, "%s, offset 0: no packet is readable", file->location.name);
            opening_add_damage(opening, damage.message);
        } else if (i > 0 && strcmp(file->stream_key, file[-1].stream_key) == 0) {
            files->chains.items[files->chains.count - 1].count++;
        } else {
            *ARRAY_ADD(files->chains) = (struct ctf_chain){file, 1, NULL};
        }
    }
}

void ctf_files_free(struct ctf_files *files)
{
    free(files->all.items);
    free(files->chains.items);
}
