/* The CTF format: reads each trace's metadata, checks that they belong together, picks a reader. */
#include <stdlib.h>
#include <unistd.h>

#include "common/io.h"
#include "indexer/readers/ctf/babeltrace.h"
#include "indexer/readers/ctf/growth.h"
#include "indexer/readers/folder.h"

enum {
    /* A window that stays in the cache is faster than a larger one. */
    MAX_WINDOW_BYTES = 128 * 1024,
    MIN_WINDOW_BYTES = 4096,
    ALL_WINDOWS_BYTES = 32 * 1024 * 1024,
};

static bool is_stream_file(const char *path)
{
    uint8_t start[4];
    return read_file_start(path, start, sizeof start) == sizeof start &&
           packet_starts_like_magic(start, sizeof start);
}

static bool has_stream_beside(const char *path)
{
    struct pool pool = {0};
    struct folder folder = {0};
    struct error ignored;
    bool is_found = false;
    folder_list(folder_of((struct location){path, path}, &pool), &pool, &folder, &ignored);
    for (size_t i = 0; i < folder.entries.count && !is_found; i++) {
        const struct folder_entry *entry = &folder.entries.items[i];
        is_found = folder_entry_is_file(entry) && is_stream_file(entry->location.path);
    }
    free(folder.entries.items);
    pool_free(&pool);
    return is_found;
}

/* CTF fixes this one name. Other programs use it too, so the contents must not disagree. */
static bool recognises(const char *path)
{
    if (strcmp(base_name_of(path), "metadata") != 0) {
        return false;
    }
    char start[16384];
    size_t length = read_file_start(path, start, sizeof start);
    return ctf_metadata_is_likely((struct text){start, length}) || has_stream_beside(path) ||
           access(path, R_OK) != 0;
}

struct ctf_metadata *ctf_metadata_from(struct ctf_traces *traces, struct text contents)
{
    struct ctf_metadata *metadata = text_map_get(&traces->metadata_by_contents, contents);
    if (!metadata) {
        metadata = ctf_metadata_parse(contents);
        metadata->source = (struct text){
            pool_copy(&metadata->pool, contents.data, contents.length + 1), contents.length};
        ctf_metadata_publish(metadata, traces->catalog);
        text_map_put(&traces->metadata_by_contents, contents, metadata);
    }
    return metadata;
}

static struct ctf_metadata *load_metadata(struct ctf_traces *traces, struct location file,
                                          struct error *error)
{
    struct buffer contents = {0};
    struct ctf_metadata *metadata = NULL;
    if (read_file_as(file.path, file.name, CTF_MAX_METADATA_BYTES, &contents, error)) {
        metadata =
            ctf_metadata_from(traces, (struct text){buffer_string(&contents), contents.length});
    }
    buffer_free(&contents);
    return metadata;
}

static bool check_size(struct location file, struct error *error)
{
    struct stat status;
    return stat(file.path, &status) != 0 || status.st_size <= CTF_MAX_METADATA_BYTES ||
           error_set(error, "%s is larger than the limit of %d MiB", file.name,
                     CTF_MAX_METADATA_BYTES >> 20);
}

static bool is_usable(const struct ctf_metadata *metadata)
{
    return metadata->events.count > 0 || !metadata->damage;
}

/* Fails past a limit, or if no trace is usable. One that is not, among others, is damage. */
static bool load_traces(struct ctf_traces *traces, struct opening *opening, struct error *error)
{
    for (size_t i = 0; i < opening->files.count; i++) {
        struct location file = opening->files.items[i];
        if (!check_size(file, error)) {
            return false;
        }
        struct ctf_metadata *metadata = load_metadata(traces, file, error);
        struct ctf_trace trace = {.folder = folder_of(file, &opening->pool), .metadata = metadata};
        if (metadata && metadata->damage) {
            error_set(error, "%s, %s", file.name, metadata->damage);
        }
        if (metadata && metadata->is_past_limit) {
            return false;
        }
        if (!metadata || metadata->damage) {
            trace.damage = pool_adopt(&opening->pool, xstrdup(error->message));
        }
        if (metadata && is_usable(metadata)) {
            *ARRAY_ADD(traces->all) = trace;
        } else {
            *ARRAY_ADD(opening->damage) = trace.damage;
        }
    }
    return traces->all.count > 0 || opening->history->is_reopened;
}

static bool is_kernel(const struct ctf_trace *trace)
{
    const char *domain = ctf_environment(trace->metadata, "domain", NULL);
    return (domain && strcmp(domain, "kernel") == 0) ||
           strcmp(trace->metadata->producer->tracer, "lttng-modules") == 0;
}

static const char *hostname_of(const struct ctf_trace *trace)
{
    return ctf_environment(trace->metadata, "hostname", "host");
}

static const char *boot_of(const struct ctf_trace *trace)
{
    const struct ctf_clock *clock = trace->metadata->first_clock;
    return is_kernel(trace) && clock ? clock->identity : NULL;
}

static const char *kernel_of(const struct ctf_trace *trace)
{
    const char *release = trace->metadata->producer->kernel_release;
    return release[0] ? release : NULL;
}

/* Checks that the traces which have some property agree on it. `*agreed` may be left NULL. */
static bool agree(const struct ctf_traces *traces,
                  const char *(*property)(const struct ctf_trace *), const char *difference,
                  const char **agreed, struct error *error)
{
    const struct ctf_trace *first = NULL;
    for (size_t i = 0; i < traces->all.count; i++) {
        const struct ctf_trace *trace = &traces->all.items[i];
        const char *value = property(trace);
        if (value && !first) {
            first = trace;
            *agreed = value;
        } else if (value && strcmp(value, *agreed) != 0) {
            return error_set(error,
                             "%s (%s) and %s (%s) are traces of different %s; index each alone",
                             first->folder.name, *agreed, trace->folder.name, value, difference);
        }
    }
    return true;
}

static const char *list_tracers(const struct ctf_traces *traces, const struct ctf_trace *chief,
                                struct pool *pool)
{
    struct buffer list = {0};
    struct map listed = {0};
    for (size_t i = 0; i <= traces->all.count; i++) {
        const struct ctf_trace *trace = i == 0 ? chief : &traces->all.items[i - 1];
        const struct producer *producer = trace->metadata->producer;
        if (producer->tracer[0] && !map_get(&listed, (uintptr_t)producer)) {
            map_put(&listed, (uintptr_t)producer, &listed);
            append_tracer(&list, producer);
        }
    }
    map_free(&listed, NULL);
    return list.length > 0 ? pool_adopt(pool, buffer_release(&list)) : NULL;
}

/* The clock that the trace's streams use. */
static const struct ctf_clock *clock_of(const struct ctf_traces *traces,
                                        const struct ctf_trace *trace)
{
    for (size_t i = 0; i < traces->files.all.count; i++) {
        const struct ctf_file *file = &traces->files.all.items[i];
        if (file->trace == trace && file->first.stream_class) {
            return &file->first.stream_class->layout->clock;
        }
    }
    return trace->metadata->first_clock;
}

static void describe(const struct ctf_traces *traces, struct opening *opening)
{
    const struct ctf_trace *chief = traces->all.items;
    for (size_t i = 0; i < traces->all.count && !is_kernel(chief); i++) {
        chief = is_kernel(&traces->all.items[i]) ? &traces->all.items[i] : chief;
    }
    struct input_info *info = &opening->info;
    const struct ctf_clock *clock = clock_of(traces, chief);
    info->format = chief->metadata->version == 2 ? "CTF 2" : "CTF 1.8";
    info->tracer = list_tracers(traces, chief, &opening->pool);
    info->has_epoch = clock && clock->has_epoch;
    info->clock_offset = info->has_epoch ? clock->offset : 0;
}

static bool lists_tracer(const char *list, const char *tracer)
{
    size_t length = strlen(tracer);
    for (const char *at = list; (at = strstr(at, tracer)); at++) {
        if (at[length] == ',' || at[length] == '\0') {
            return true;
        }
    }
    return false;
}

/* As the earlier runs did, with the tracers that have come since. */
static void describe_again(const struct ctf_traces *traces, struct opening *opening)
{
    const struct ctf_history *history = opening->history;
    struct buffer list = {0};
    buffer_append_string(&list, history->info.tracer ? history->info.tracer : "");
    for (size_t i = 0; i < traces->all.count; i++) {
        const struct producer *producer = traces->all.items[i].metadata->producer;
        struct buffer tracer = {0};
        append_tracer(&tracer, producer);
        if (producer->tracer[0] && !lists_tracer(buffer_string(&list), buffer_string(&tracer))) {
            append_tracer(&list, producer);
        }
        buffer_free(&tracer);
    }
    uint64_t bytes = opening->info.bytes;
    opening->info = history->info;
    opening->info.bytes = bytes;
    opening->info.hostname = history->identity.hostname;
    opening->info.kernel = history->identity.kernel;
    const char *tracers = pool_adopt(&opening->pool, buffer_release(&list));
    opening->info.tracer = tracers[0] ? tracers : NULL;
}

static void free_metadata(void *metadata)
{
    ctf_metadata_free(metadata);
}

static void close_traces(void *pointer)
{
    struct ctf_traces *traces = pointer;
    ctf_files_free(&traces->files);
    text_map_free(&traces->metadata_by_contents, free_metadata);
    free(traces->all.items);
    free(traces);
}

static bool start(void *pointer, struct stream_list *streams, struct error *error)
{
    const struct ctf_traces *traces = pointer;
    if (traces->uses_babeltrace) {
        return babeltrace_start(traces->all.items, traces->all.count, &traces->files,
                                traces->catalog, streams, error);
    }
    size_t window_bytes = MAX_WINDOW_BYTES;
    while (window_bytes > MIN_WINDOW_BYTES &&
           window_bytes * traces->files.chains.count > ALL_WINDOWS_BYTES) {
        window_bytes /= 2;
    }
    for (size_t i = 0; i < traces->files.chains.count; i++) {
        *ARRAY_ADD(streams->all) = ctf_open_cursor(&traces->files.chains.items[i], window_bytes);
    }
    return true;
}

static bool choose_reader(struct ctf_traces *traces, struct opening *opening, struct error *error)
{
    traces->uses_babeltrace = opening->choice == READER_BABELTRACE;
    if (traces->uses_babeltrace) {
        return opening->history->is_reopened
                   ? error_set(error,
                               "what libbabeltrace2 reads cannot be appended: " ONLY_CTF_GROWS)
                   : babeltrace_try(traces->all.items, traces->all.count, &traces->files,
                                    traces->catalog, error);
    }
    for (size_t i = 0; i < traces->all.count; i++) {
        if (traces->all.items[i].damage) {
            *ARRAY_ADD(opening->damage) = traces->all.items[i].damage;
        }
    }
    return true;
}

/* Sets `can_grow`. Fails if that is false of what is to be appended. */
static bool check_growth(const struct ctf_traces *traces, struct opening *opening,
                         struct error *error)
{
    for (size_t i = 0; i < traces->files.all.count; i++) {
        const struct ctf_file *file = &traces->files.all.items[i];
        if (file->first.stream_class && !ctf_has_identity(file)) {
            return !opening->history->is_reopened ||
                   error_set(error, "%s cannot be appended: " ONLY_CTF_GROWS, file->location.name);
        }
    }
    opening->can_grow = true;
    return true;
}

static bool find_streams(struct ctf_traces *traces, struct opening *opening, struct error *error)
{
    for (size_t i = 0; i < traces->all.count; i++) {
        if (!ctf_find_files(&traces->files, &traces->all.items[i], opening, error)) {
            return false;
        }
    }
    if (!check_growth(traces, opening, error) ||
        (opening->can_grow && !ctf_rejoin_files(traces, opening, error))) {
        return false;
    }
    ctf_chain_files(&traces->files, opening);
    if (!choose_reader(traces, opening, error)) {
        return false;
    }
    opening->can_grow &= !traces->uses_babeltrace;
    return !opening->can_grow || ctf_rejoin_chains(traces, opening, error);
}

static void *open_traces(struct opening *opening, struct error *error)
{
    struct ctf_traces *traces = xcalloc(1, sizeof *traces);
    traces->catalog = opening->catalog;
    const char *boot = NULL;
    if (!load_traces(traces, opening, error) || !ctf_check_identity(traces, opening, error) ||
        !agree(traces, hostname_of, "machines", &opening->info.hostname, error) ||
        !agree(traces, kernel_of, "kernels", &opening->info.kernel, error) ||
        !agree(traces, boot_of, "boots", &boot, error) || !find_streams(traces, opening, error)) {
        close_traces(traces);
        return NULL;
    }
    if (opening->can_grow) {
        ctf_settle(traces, opening);
    }
    (opening->history->is_reopened ? describe_again : describe)(traces, opening);
    return traces;
}

const struct format ctf_format = {
    .name = "CTF",
    .recognises = recognises,
    .is_part = is_stream_file,
    .description_name = "metadata file",
    .open = open_traces,
    .start = start,
    .close = close_traces,
};
