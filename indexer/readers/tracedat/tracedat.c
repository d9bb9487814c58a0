#include "indexer/readers/tracedat/tracedat.h"

#include <stdlib.h>

#include "indexer/readers/folder.h"

static bool recognises(const char *path)
{
    char magic[DAT_MAGIC_BYTES];
    return read_file_start(path, magic, sizeof magic) == sizeof magic &&
           memcmp(magic, "\027\010\104tracing", sizeof magic) == 0;
}

enum sandbox_outcome dat_ask(struct dat_trace *trace, enum dat_question question, uint64_t subject)
{
    trace->exchange->question = question;
    trace->exchange->subject = subject;
    /* To learn the clock, it opens the file again. */
    return sandbox_ask(&trace->sandbox, question == DAT_ASK_CLOCK ? SANDBOX_OPENING_SECONDS
                                                                  : SANDBOX_ANSWER_SECONDS);
}

const struct tracepoint *dat_tracepoint(struct dat_trace *trace, int32_t instance, uint16_t id)
{
    static const struct field contexts[] = {
        {"tid", FIELD_INTEGER, true, 32},
        {"procname", FIELD_TEXT, true, 0},
        {"flags", FIELD_INTEGER, true, 8},
    };
    uint64_t channel = (uint32_t)instance % CHANNELS;
    uint64_t key = channel << 16 | id;
    struct tracepoint *tracepoint = map_get(&trace->tracepoints, key);
    if (!tracepoint) {
        struct tracepoint_format *format = &trace->exchange->format;
        enum sandbox_outcome outcome = dat_ask(trace, DAT_ASK_FORMAT, id);
        if (outcome == SANDBOX_GONE) {
            return NULL;
        }
        if (outcome == SANDBOX_CRASHED) {
            format->state = FORMAT_DAMAGED;
        }
        tracepoint = tracepoint_compile(format, NULL, trace->catalog, trace->producer, channel,
                                        contexts, COUNT_OF(contexts));
        map_put(&trace->tracepoints, key, tracepoint);
    }
    return tracepoint;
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
        const struct dat_buffer *buffer = &description->buffers[i];
        opening->info.bytes += buffer->pages * buffer->page_size;
        opening->info.hides_channels |= buffer->instance != description->buffers[0].instance;
    }
}

static void close_trace(void *traces)
{
    struct dat_trace *trace = traces;
    map_free(&trace->tracepoints, tracepoint_free);
    map_free(&trace->names.by_tid, NULL);
    pool_free(&trace->names.pool);
    expander_free(&trace->expander);
    sandbox_stop(&trace->sandbox);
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
    if (!dat_open(trace, opening, error)) {
        close_trace(trace);
        return NULL;
    }
    describe(trace, opening);
    return trace;
}

static bool counts_nanoseconds(const struct dat_trace *trace)
{
    static const char *const others[] = {"counter", "uptime", "x86-tsc", "ppc-tb"};
    bool is_scaled = trace->clock.scale != UINT64_C(1) << DAT_SCALE_BITS;
    for (size_t i = 0; !is_scaled && i < COUNT_OF(others); i++) {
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
    trace->expanded_bytes = 0;
    for (size_t i = 0; i < trace->description.buffer_count; i++) {
        *ARRAY_ADD(streams->all) = dat_stream_new(trace, i);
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
