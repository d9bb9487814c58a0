/* LTTng 0.x: a folder of files named CHANNEL_CPU, which the channel `metadata` describes. */
#include <stdlib.h>

#include "indexer/readers/ltt/subbuffers.h"

enum {
    MAX_MARKERS = 16384,
    MAX_DECLARATION_BYTES = 4096,
};

/* The events of the metadata channel, by id, and their values. */
enum {
    DECLARES_ID,
    DECLARES_FORMAT,
};
enum {
    VALUE_CHANNEL,
    VALUE_NAME,
    VALUE_ID,
    VALUE_FORMAT = VALUE_ID,
    VALUE_SIZES,
};

struct declaration {
    char *name; /* CHANNEL.EVENT */
    char *format;
    struct channel *channel; /* NULL until it is given an id */
    uint64_t id;
    struct c_sizes sizes;
};

struct channel_file {
    struct walk_file file;
    const char *channel;
};

struct trace {
    struct opening *opening;
    struct subbuffer_layout layout;
    const struct producer *producer, *side_producer;
    ARRAY(struct channel_file) files;
    struct text_map channels;
    struct text_map declarations_by_name;
    ARRAY(struct declaration *) declarations;
    const char *exceeded; /* a limit for which markers were left out, or NULL */
};

static bool read_header(const char *path, struct subbuffer_header *header)
{
    uint8_t bytes[SUBBUFFER_HEADER_BYTES];
    return read_file_start(path, bytes, sizeof bytes) == sizeof bytes &&
           subbuffer_header_parse(bytes, header);
}

static bool is_part(const char *path)
{
    struct subbuffer_header header;
    return read_header(path, &header);
}

/* The channel that a file's name gives, which has no data if the name is not CHANNEL_CPU. */
static struct text channel_of_name(const char *name, int32_t *cpu)
{
    name += starts_with(name, "flight-") ? strlen("flight-") : 0;
    const char *mark = strrchr(name, '_');
    if (!mark || !mark[1] || mark[1 + strspn(mark + 1, "0123456789")] ||
        strtoul(mark + 1, NULL, 10) >= MAX_CPUS) {
        return (struct text){0};
    }
    *cpu = (int32_t)strtoul(mark + 1, NULL, 10);
    return (struct text){name, (size_t)(mark - name)};
}

static bool recognises(const char *path)
{
    int32_t cpu = 0;
    struct text channel = channel_of_name(base_name_of(path), &cpu);
    return channel.length == strlen("metadata") && starts_with(channel.data, "metadata") &&
           is_part(path);
}

static struct channel *channel_named(struct trace *trace, struct text name)
{
    struct channel *channel = text_map_get(&trace->channels, name);
    if (!channel) {
        channel = xcalloc(1, sizeof *channel);
        text_map_put(&trace->channels, name, channel);
    }
    return channel;
}

static bool list_files(struct trace *trace, struct error *error)
{
    struct opening *opening = trace->opening;
    struct location root = folder_of(opening->files.items[0], &opening->pool);
    for (size_t i = 1; i < opening->files.count; i++) {
        struct location other = folder_of(opening->files.items[i], &opening->pool);
        if (strcmp(other.path, root.path) != 0) {
            return error_set(error, "%s and %s are two LTTng 0.x traces; index one at a time",
                             root.name, other.name);
        }
    }
    struct folder folder = {0};
    bool is_listed = folder_list(root, &opening->pool, &folder, error);
    for (size_t i = 0; i < folder.entries.count; i++) {
        const struct folder_entry *entry = &folder.entries.items[i];
        struct walk_file file = {entry->location, (uint64_t)entry->status.st_size, 0};
        struct text channel = channel_of_name(entry->base_name, &file.cpu);
        if (channel.data && folder_entry_is_file(entry)) {
            *ARRAY_ADD(trace->files) = (struct channel_file){
                file, pool_text(&opening->pool, channel.data, channel.length)};
            opening->info.bytes += file.size;
        }
    }
    free(folder.entries.items);
    return is_listed;
}

static bool read_layout(struct trace *trace, struct error *error)
{
    struct location file = trace->opening->files.items[0];
    struct subbuffer_layout *layout = &trace->layout;
    const struct subbuffer_header *first = &layout->first;
    if (!read_header(file.path, &layout->first) || first->major != 2 || first->minor < 3 ||
        first->minor > 6) {
        return error_set(error, "%s is in LTTng 0.x format %d.%d; only 2.3 to 2.6 can be read",
                         file.name, first->major, first->minor);
    }
    if (first->frequency == 0 || first->frequency_scale == 0) {
        return error_set(error, "%s gives no frequency for its clock", file.name);
    }
    layout->counts_unused = first->minor < 5;
    /* The metadata is never overwritten, so its first sub-buffer begins with the trace. */
    struct input_info *info = &trace->opening->info;
    info->has_epoch = first->start_seconds > 0 && first->start_seconds <= UINT32_MAX &&
                      first->start_microseconds < NS_PER_SECOND / NS_PER_US;
    if (info->has_epoch) {
        layout->clock_offset = (int64_t)first->start_seconds * NS_PER_SECOND +
                               (int64_t)first->start_microseconds * NS_PER_US -
                               subbuffer_time(layout, first->begin);
    }
    info->clock_offset = layout->clock_offset;
    info->format = pool_adopt(&trace->opening->pool, xasprintf("LTTV 2.%d", first->minor));
    info->tracer = "LTTng 0.x";
    return true;
}

/* NULL if it would be one too many. */
static struct declaration *declaration_of(struct trace *trace, struct text channel,
                                          struct text name)
{
    char *key =
        xasprintf("%.*s.%.*s", (int)channel.length, channel.data, (int)name.length, name.data);
    struct declaration *declaration = text_map_get(&trace->declarations_by_name, text_of(key));
    if (!declaration && trace->declarations.count < MAX_MARKERS) {
        declaration = xcalloc(1, sizeof *declaration);
        declaration->name = xstrdup(key);
        text_map_put(&trace->declarations_by_name, text_of(key), declaration);
        *ARRAY_ADD(trace->declarations) = declaration;
    }
    free(key);
    return declaration;
}

/* False if the event is not taken as a declaration. */
static bool declare(struct trace *trace, const struct event_batch *batch, const struct event *event)
{
    const union value *values = batch_values(batch, event);
    struct text channel = batch_text(batch, values[VALUE_CHANNEL]);
    struct text name = batch_text(batch, values[VALUE_NAME]);
    if (!channel.length || !name.length) {
        return false;
    }
    bool is_too_long = batch->text.length > MAX_DECLARATION_BYTES;
    struct declaration *declaration = is_too_long ? NULL : declaration_of(trace, channel, name);
    if (!declaration) {
        trace->exceeded = is_too_long ? "4 KiB a declaration" : "16,384 markers";
        return false;
    }
    if (event->type->field_count <= VALUE_SIZES) {
        struct text format = batch_text(batch, values[VALUE_FORMAT]);
        free(declaration->format);
        declaration->format = xstrndup(format.data, format.length);
        return true;
    }
    const union value *sizes = values + VALUE_SIZES;
    declaration->channel = channel_named(trace, channel);
    declaration->id = (uint64_t)values[VALUE_ID].integer;
    declaration->sizes = (struct c_sizes){(uint8_t)sizes[0].integer, (uint8_t)sizes[1].integer,
                                          (uint8_t)sizes[2].integer, (uint8_t)sizes[3].integer};
    return true;
}

/* Returns whether all of the stream was sound. Its damage is reported when the trace is read. */
static bool read_declarations(struct trace *trace, struct stream *stream, struct event_batch *batch)
{
    bool is_sound = true;
    struct error unused;
    while (!stream->has_ended || stream_next_notice(stream)) {
        stream->operations->advance(stream, &unused);
        for (; stream_next_notice(stream); stream_drop_notice(stream)) {
            is_sound &= stream_next_notice(stream)->notice.cause != CAUSE_DAMAGED_INPUT;
        }
        if (stream->has_event) {
            batch_clear(batch);
            stream->operations->read(stream, batch, NO_TIME, &unused);
            is_sound &= declare(trace, batch, &batch->events[0]);
        }
    }
    return is_sound;
}

static void add_metadata_markers(struct channel *channel, const struct producer *producer,
                                 struct catalog *catalog, struct pool *pool)
{
    const struct c_sizes sizes = {4, 4, 4, 4};
    map_put(&channel->markers, DECLARES_ID,
            marker_new("metadata.core_marker_id",
                       "channel %s name %s event_id %hu int %c long %c pointer %c size_t %c "
                       "alignment %c",
                       sizes, producer, catalog, pool));
    map_put(&channel->markers, DECLARES_FORMAT,
            marker_new("metadata.core_marker_format", "channel %s name %s format %s", sizes,
                       producer, catalog, pool));
}

/* The producer depends on what is declared, so this reading has a catalog of its own. */
static bool read_metadata(struct trace *trace)
{
    struct catalog catalog = {0};
    struct channel channel = {0};
    const struct producer *producer =
        catalog_add_producer(&catalog, &(struct producer){"", -1, -1, -1, "", "", NULL});
    add_metadata_markers(&channel, producer, &catalog, &trace->opening->pool);
    struct event_batch *batch = xcalloc(1, sizeof *batch);
    bool is_sound = true;
    trace->exceeded = NULL;
    for (size_t i = 0; i < trace->files.count; i++) {
        if (strcmp(trace->files.items[i].channel, "metadata") == 0) {
            struct stream_list streams = {0};
            subbuffers_add_stream(&streams, &trace->layout, &channel, producer,
                                  &trace->files.items[i].file);
            is_sound &= read_declarations(trace, streams.all.items[0], batch);
            stream_list_free(&streams);
        }
    }
    batch_free(batch);
    free(batch);
    map_free(&channel.markers, NULL);
    catalog_free(&catalog);
    return is_sound;
}

/* The trace does not name its machine, but only x86 kernels have these markers. */
static const char *machine_of(const struct trace *trace)
{
    const struct text_map *declared = &trace->declarations_by_name;
    if (!text_map_get(declared, text_of("irq_state.idt_table")) &&
        !text_map_get(declared, text_of("kernel.page_fault_nosem_entry"))) {
        return "";
    }
    return trace->layout.first.pointer_size == 8 ? "x86_64" : "i686";
}

static void add_markers(struct trace *trace)
{
    struct opening *opening = trace->opening;
    struct producer producer = {"lttng-0.x", -1, -1, -1, "", machine_of(trace), NULL};
    trace->producer = catalog_add_producer(opening->catalog, &producer);
    producer.tracer = "lttng-0.x-side";
    trace->side_producer = catalog_add_producer(opening->catalog, &producer);
    add_metadata_markers(channel_named(trace, text_of("metadata")), trace->producer,
                         opening->catalog, &opening->pool);
    for (size_t i = 0; i < trace->declarations.count; i++) {
        const struct declaration *declared = trace->declarations.items[i];
        if (!declared->channel || map_get(&declared->channel->markers, declared->id)) {
            continue;
        }
        const char *format = declared->format ? declared->format : "";
        struct marker *marker = marker_new(declared->name, format, declared->sizes, trace->producer,
                                           opening->catalog, &opening->pool);
        if (marker) {
            map_put(&declared->channel->markers, declared->id, marker);
        } else if (marker_is_too_wide(format)) {
            trace->exceeded = "128 fields";
        }
    }
    if (trace->exceeded) {
        struct error damage;
        error_set(&damage, "%s: markers over the limit of %s were left out",
                  opening->files.items[0].name, trace->exceeded);
        opening_add_damage(opening, damage.message);
    }
}

static void free_channel(void *channel)
{
    map_free(&((struct channel *)channel)->markers, NULL);
    free(channel);
}

static void free_declaration(void *memory)
{
    struct declaration *declaration = memory;
    free(declaration->name);
    free(declaration->format);
    free(declaration);
}

static void close_trace(void *memory)
{
    struct trace *trace = memory;
    text_map_free(&trace->channels, free_channel);
    text_map_free(&trace->declarations_by_name, free_declaration);
    free(trace->declarations.items);
    free(trace->files.items);
    free(trace);
}

static void *open_trace(struct opening *opening, struct error *error)
{
    struct trace *trace = xcalloc(1, sizeof *trace);
    trace->opening = opening;
    if (!list_files(trace, error) || !read_layout(trace, error)) {
        close_trace(trace);
        return NULL;
    }
    /* The count of unused bytes became one of used bytes between formats 2.3 and 2.5. */
    if (!read_metadata(trace) && trace->layout.first.minor == 4) {
        trace->layout.counts_unused = false;
        trace->layout.counts_unused = !read_metadata(trace);
    }
    add_markers(trace);
    return trace;
}

static bool start(void *memory, struct stream_list *streams, struct error *error)
{
    (void)error;
    struct trace *trace = memory;
    for (size_t i = 0; i < trace->files.count; i++) {
        const struct channel_file *file = &trace->files.items[i];
        if (!text_map_get(&trace->channels, text_of(file->channel)) &&
            !is_part(file->file.location.path)) {
            continue;
        }
        /* What the other channels lose hides nothing of what the CPUs did. */
        bool is_main = strcmp(file->channel, "kernel") == 0 || strcmp(file->channel, "fs") == 0;
        subbuffers_add_stream(streams, &trace->layout, channel_named(trace, text_of(file->channel)),
                              is_main ? trace->producer : trace->side_producer, &file->file);
    }
    return true;
}

const struct format lttng0_format = {
    .name = "LTTng 0.x",
    .recognises = recognises,
    .is_part = is_part,
    .description_name = "metadata_0",
    .open = open_trace,
    .start = start,
    .close = close_trace,
};
