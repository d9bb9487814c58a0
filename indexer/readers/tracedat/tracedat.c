#include "indexer/readers/tracedat/tracedat.h"

#include <stdlib.h>

#include "indexer/readers/folder.h"

static bool recognises(const char *path)
{
    char magic[DAT_MAGIC_BYTES];
    return read_file_start(path, magic, sizeof magic) == sizeof magic &&
           memcmp(magic, "\027\010\104tracing", sizeof magic) == 0;
}

static char *terminated(char text[DAT_TEXT_BYTES])
{
    text[DAT_TEXT_BYTES - 1] = 0;
    return text;
}

static struct tracepoint *compile(struct dat_trace *trace, struct dat_format *format)
{
    static const struct field contexts[] = {
        {"tid", FIELD_INTEGER, true, 32},
        {"procname", FIELD_TEXT, true, 0},
        {"flags", FIELD_INTEGER, true, 8},
    };
    size_t count = format->field_count;
    if (!format->name[0] || count > COUNT_OF(format->fields)) {
        return NULL;
    }
    struct tep_event event = {.tep = trace->tep, .name = terminated(format->name)};
    struct tep_format_field *fields = xcalloc(count + 1, sizeof *fields);
    while (count-- > 0) {
        struct dat_field *field = &format->fields[count];
        struct tep_format_field **list =
            field->is_common ? &event.format.common_fields : &event.format.fields;
        fields[count] = (struct tep_format_field){
            .next = *list,
            .event = &event,
            .type = terminated(field->type),
            .name = terminated(field->name),
            .offset = field->offset,
            .size = field->size,
            .elementsize = field->element_size,
            .flags = field->flags,
        };
        *list = &fields[count];
    }
    struct tracepoint *tracepoint =
        tracepoint_compile(&event, trace->catalog, trace->producer, contexts, COUNT_OF(contexts));
    free(fields);
    return tracepoint;
}

const struct tracepoint *dat_tracepoint(struct dat_trace *trace, uint16_t id)
{
    if (!trace->was_asked[id]) {
        trace->was_asked[id] = true;
        bool is_given = dat_child_ask(&trace->child, DAT_ASK_FORMAT, id) == DAT_ANSWERED;
        struct tracepoint *tracepoint =
            is_given ? compile(trace, &trace->child.exchange->format) : NULL;
        if (tracepoint) {
            map_put(&trace->tracepoints, id, tracepoint);
        }
    }
    return map_get(&trace->tracepoints, id);
}

/* Word `index` of "Linux HOST RELEASE MACHINE", or NULL. */
static const char *uname_word(const char *uname, int index, struct pool *pool)
{
    for (; uname && index > 0; index--) {
        uname = strchr(uname, ' ');
        uname = uname ? uname + 1 : NULL;
    }
    return uname ? pool_text(pool, uname, strcspn(uname, " \n")) : NULL;
}

static void describe(struct dat_trace *trace, struct opening *opening)
{
    const struct dat_description *description = &trace->description;
    const char *release = uname_word(description->uname, 2, &opening->pool);
    const char *machine = uname_word(description->uname, 3, &opening->pool);
    const struct producer producer = {
        .tracer = "ftrace",
        .major = -1,
        .minor = -1,
        .patch = -1,
        .kernel_release = release ? release : "",
        .machine = machine ? machine : "",
        .switch_format = description->state_letters,
    };
    trace->producer = catalog_add_producer(opening->catalog, &producer);
    opening->info = (struct input_info){
        .format = trace->version == 6 ? "trace.dat v6" : "trace.dat v7",
        .tracer = "ftrace",
        .hostname = uname_word(description->uname, 1, &opening->pool),
        .kernel = release,
        .has_epoch = trace->clock.has_date,
        .finds_types_late = true,
        .clock_offset = trace->clock.has_date ? (int64_t)trace->clock.offset : 0,
    };
    for (size_t i = 0; i < description->buffer_count; i++) {
        opening->info.bytes += description->buffers[i].pages * description->buffers[i].page_size;
    }
}

static void close_trace(void *traces)
{
    struct dat_trace *trace = traces;
    map_free(&trace->tracepoints, tracepoint_free);
    tep_free(trace->tep);
    dat_child_stop(&trace->child);
    free(trace);
}

static void *open_trace(struct opening *opening, struct error *error)
{
    if (!opening_has_one_file(opening, error)) {
        return NULL;
    }
    struct dat_trace *trace = xcalloc(1, sizeof *trace);
    trace->catalog = opening->catalog;
    trace->location = opening->files.items[0];
    if (dat_open(trace, opening, error)) {
        trace->tep = tracepoint_parser(trace->description.is_big_endian, sizeof(long), error);
    }
    if (!trace->tep) {
        close_trace(trace);
        return NULL;
    }
    describe(trace, opening);
    return trace;
}

static bool counts_nanoseconds(const struct dat_trace *trace)
{
    static const char *const others[] = {"counter", "uptime", "x86-tsc", "ppc-tb"};
    for (size_t i = 0; !trace->clock.is_scaled && i < COUNT_OF(others); i++) {
        if (strcmp(trace->description.clock, others[i]) == 0) {
            return false;
        }
    }
    return true;
}

static bool start(void *traces, struct stream_list *streams, struct error *error)
{
    (void)error;
    struct dat_trace *trace = traces;
    trace->crashes = 0;
    for (size_t i = 0; i < trace->description.buffer_count; i++) {
        struct stream *stream = dat_stream_new(trace, i);
        *ARRAY_ADD(streams->all) = stream;
    }
    if (streams->all.count > 0 && !counts_nanoseconds(trace)) {
        struct error fault;
        error_set(&fault, "%s: the clock '%s' counts ticks, which are shown as nanoseconds",
                  trace->location.name, trace->description.clock);
        *ARRAY_ADD(streams->all) =
            stream_of_faults(CAUSE_UNPARSED_INPUT, (const char *[]){fault.message}, 1);
    }
    return true;
}

const struct format tracedat_format = {
    .name = "trace.dat",
    .recognises = recognises,
    .open = open_trace,
    .start = start,
    .close = close_trace,
};
