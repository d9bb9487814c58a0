#include "indexer/readers/ctf/files.h"

#include <inttypes.h>
#include <stdlib.h>

#include "indexer/readers/ctf/history.h"
#include "indexer/readers/ctf/stamp.h"

enum {
    PROBE_WINDOW_BYTES = 4096,
    /* Each may be a stream of its own, which takes up to 15 KiB. */
    MAX_STREAM_FILES = 200000,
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
    char uuid[CTF_UUID_DIGITS + 1];
    ctf_uuid_digits(metadata, uuid);
    buffer_printf(&key, "%s %.64s %" PRIu64 " %" PRId32 " ",
                  metadata->has_uuid ? uuid : file->trace->folder.path, tracer,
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

/* The two places in a file's name where its CPU may begin. */
struct stems {
    struct text all[2];
};

static struct stems stems_of(const struct ctf_file *file)
{
    const char *name = base_name_of(file->location.path);
    return (struct stems){
        {{name, channel_length(name)}, {name, without_number(name, strlen(name))}}};
}

static int32_t cpu_after(struct text stem)
{
    long cpu = stem.data[stem.length] == '_' ? strtol(stem.data + stem.length + 1, NULL, 10) : -1;
    return cpu >= 0 && cpu < MAX_CPUS ? (int32_t)cpu : NO_CPU;
}

/* A file with no readable packet gets the CPU in its name, if readable ones are named that way. */
static void take_cpus_from_names(struct ctf_file *files, size_t count)
{
    struct text_map channels = {0};
    for (struct ctf_file *file = files; file < files + count; file++) {
        struct stems stems = stems_of(file);
        for (size_t i = 0; i < COUNT_OF(stems.all) && file->first.cpu != NO_CPU; i++) {
            if (cpu_after(stems.all[i]) == file->first.cpu) {
                text_map_put(&channels, stems.all[i], file);
            }
        }
    }
    for (struct ctf_file *file = files; file < files + count; file++) {
        struct stems stems = stems_of(file);
        for (size_t i = 0; i < COUNT_OF(stems.all) && !file->first.stream_class; i++) {
            if (file->first.cpu == NO_CPU && text_map_get(&channels, stems.all[i])) {
                file->first.cpu = cpu_after(stems.all[i]);
            }
        }
    }
    text_map_free(&channels, NULL);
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
    for (size_t i = 0; i < folder.entries.count && files->all.count <= MAX_STREAM_FILES; i++) {
        const struct folder_entry *entry = &folder.entries.items[i];
        if (is_stream(entry, trace->metadata)) {
            add_file(files, trace, entry, opening);
            trace->has_files = true;
        } else {
            note_other_file(trace, entry, &opening->pool);
        }
    }
    free(folder.entries.items);
    if (files->all.count > first) {
        take_cpus_from_names(files->all.items + first, files->all.count - first);
    }
    return files->all.count <= MAX_STREAM_FILES ||
           error_set(
               error,
               "with %s there are more than %d stream files; index them in parts with --append",
               trace->folder.name, MAX_STREAM_FILES);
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

/* Equal for files that are named as parts of one stream. It holds until `key` is used again. */
static struct text name_key(const struct ctf_file *file, struct buffer *key)
{
    const struct ctf_metadata *metadata = file->trace->metadata;
    const char *name = base_name_of(file->location.path);
    key->length = 0;
    buffer_append(key, metadata->uuid, CTF_UUID_BYTES);
    buffer_printf(key, "%p %" PRId32 " ", (const void *)metadata->producer, file->first.cpu);
    buffer_append(key, name, channel_length(name) + 1);
    return (struct text){key->data, key->length};
}

void ctf_chain_files(struct ctf_files *files, struct opening *opening)
{
    if (files->all.count > 1) {
        qsort(files->all.items, files->all.count, sizeof *files->all.items, compare_files);
    }
    struct text_map numbered_streams = {0};
    struct buffer key = {0};
    for (size_t i = 0; i < files->all.count; i++) {
        struct ctf_file *file = &files->all.items[i];
        if (file->first.sequence.bits > 0 && file->trace->metadata->has_uuid) {
            text_map_put(&numbered_streams, name_key(file, &key), file);
        }
    }
    for (size_t i = 0; i < files->all.count; i++) {
        const struct ctf_file *file = &files->all.items[i];
        if (!file->first.stream_class && !file->excerpt &&
            text_map_get(&numbered_streams, name_key(file, &key))) {
            /* It is part of a stream whose packet numbers will place the loss. */
            struct error damage;
            error_set(&damage, "%s, offset 0: no packet is readable", file->location.name);
            opening_add_damage(opening, damage.message);
        } else if (i > 0 && strcmp(file->stream_key, file[-1].stream_key) == 0) {
            files->chains.items[files->chains.count - 1].count++;
        } else {
            *ARRAY_ADD(files->chains) = (struct ctf_chain){file, 1, NULL};
        }
    }
    text_map_free(&numbered_streams, NULL);
    buffer_free(&key);
}

void ctf_files_free(struct ctf_files *files)
{
    free(files->all.items);
    free(files->chains.items);
}
