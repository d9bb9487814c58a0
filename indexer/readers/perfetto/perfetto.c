/* Perfetto traces: each run of bundles is a stream. */
#include <inttypes.h>
#include <stdlib.h>

#include "indexer/readers/perfetto/events.h"
#include "indexer/readers/perfetto/packets.h"
#include "indexer/readers/perfetto/scan.h"

struct trace {
    struct scan scan;
    struct event_maker maker;
    struct running *running; /* by CPU + 1; the runs of one CPU share it */
};

struct run_stream {
    struct stream stream;
    struct trace *trace;
    const struct cpu_runs *ends; /* the CPU, if this run holds its last event */
    struct link link;
    struct buffer message;
    struct bundle bundle;
    struct names names;
    struct item item;
    bool follows_gap;
    uint64_t bytes_read;
};

static void tell_of_damage(struct run_stream *run, struct damage damage)
{
    struct error detail;
    error_set(&detail, "%s, at offset %" PRIu64 ": %s", run->stream.name, damage.offset,
              damage.what);
    stream_damage(&run->stream, detail.message);
}

static bool load_bundle(struct run_stream *run, struct error *error)
{
    if (!scan_load(&run->trace->scan, run->link.next, &run->link, &run->message, error)) {
        return false;
    }
    run->bytes_read += run->message.length;
    bundle_open(&run->bundle, (struct text){run->message.data, run->message.length},
                run->stream.cpu == NO_CPU);
    bundle_list_names(&run->bundle, &run->names);
    return true;
}

static void offer_item(struct run_stream *run)
{
    uint64_t clock = (run->item.ts + run->link.time_base) % PERFETTO_MAX_TIME;
    int64_t ts = (int64_t)(clock + run->trace->scan.epoch_offset);
    run->follows_gap = run->link.follows_damage || run->link.follows_loss;
    if (run->link.follows_damage) {
        tell_of_damage(run, run->link.damage);
    }
    if (run->link.follows_loss) {
        stream_lose_events(&run->stream, ts, UNKNOWN_COUNT);
    }
    run->link.follows_damage = run->link.follows_loss = false;
    stream_resume(&run->stream, ts);
    stream_found_event(&run->stream, ts);
}

/* What went wrong after a CPU's last bundle may have held more of its events. */
static void finish(struct run_stream *run)
{
    const struct scan *scan = &run->trace->scan;
    if (run->ends && run->ends->told.damages != scan->mishaps.damages) {
        tell_of_damage(run, scan->damage);
    } else if (run->ends &&
               (run->ends->has_lost || run->ends->told.losses != scan->mishaps.losses)) {
        stream_lose_events(&run->stream, FOREVER, UNKNOWN_COUNT);
    }
    stream_finish(&run->stream);
}

static bool advance(struct stream *stream, struct error *error)
{
    struct run_stream *run = (struct run_stream *)stream;
    while (!bundle_next(&run->bundle, &run->item)) {
        if (run->link.next == NO_LINK) {
            finish(run);
            return true;
        }
        if (!load_bundle(run, error)) {
            return false;
        }
    }
    offer_item(run);
    return true;
}

static bool give_event(struct stream *stream, struct event_batch *batch, struct error *error)
{
    (void)error;
    struct run_stream *run = (struct run_stream *)stream;
    struct running *running = &run->trace->running[stream->cpu + 1];
    if (run->follows_gap) {
        *running = (struct running){0};
    }
    struct event *event = &batch->events[batch->count++];
    *event = (struct event){stream->event_ts, NULL, (uint32_t)batch->values.count, stream->cpu};
    event->type = make_event(&run->trace->maker, &run->item, &run->names, running, batch);
    return true;
}

static bool read_events(struct stream *stream, struct event_batch *batch, int64_t until,
                        struct error *error)
{
    return stream_read(stream, batch, until, give_event, advance, error);
}

static uint64_t progress(const struct stream *stream)
{
    return ((const struct run_stream *)stream)->bytes_read;
}

static void close_run(struct stream *stream)
{
    struct run_stream *run = (struct run_stream *)stream;
    buffer_free(&run->message);
    free(run->names.all.items);
    free(run);
}

static void add_streams(struct trace *trace, const struct cpu_runs *cpu,
                        struct stream_list *streams)
{
    static const struct stream_operations operations = {advance, read_events, progress, close_run};
    struct run_stream *last = NULL;
    uint64_t end_ts = 0;
    for (size_t i = 0; i < cpu->runs.count; i++) {
        const struct run *links = &cpu->runs.items[i];
        struct run_stream *run = xcalloc(1, sizeof *run);
        stream_init(&run->stream, &operations, trace->maker.producer, trace->scan.location.name,
                    links->cpu);
        run->trace = trace;
        run->link.next = links->first;
        *ARRAY_ADD(streams->all) = &run->stream;
        if (links->cpu != NO_CPU && links->end_ts >= end_ts) {
            last = run;
            end_ts = links->end_ts;
        }
    }
    if (last) {
        last->ends = cpu;
    }
}

static void tell_of_unread(const struct scan *scan, uint64_t count, const char *what,
                           struct stream_list *streams)
{
    if (count > 0) {
        struct error fault;
        error_set(&fault, "%s: %s: %" PRIu64, scan->location.name, what, count);
        *ARRAY_ADD(streams->all) =
            stream_of_faults(CAUSE_UNPARSED_INPUT, (const char *[]){fault.message}, 1);
    }
}

static bool start(void *traces, struct stream_list *streams, struct error *error)
{
    (void)error;
    struct trace *trace = traces;
    for (size_t i = 0; i < trace->scan.cpus.count; i++) {
        trace->running[i] = (struct running){0};
        add_streams(trace, &trace->scan.cpus.items[i], streams);
    }
    tell_of_unread(&trace->scan, trace->scan.foreign_packets, "packets of other machines left out",
                   streams);
    tell_of_unread(&trace->scan, trace->scan.unparsed_pages,
                   "pages of events that Perfetto could not parse to their end", streams);
    return true;
}

static void close_trace(void *traces)
{
    struct trace *trace = traces;
    free(trace->running);
    event_maker_free(&trace->maker);
    scan_free(&trace->scan);
    free(trace);
}

static void describe(struct trace *trace, struct opening *opening)
{
    const struct scan *scan = &trace->scan;
    const struct producer producer = {
        .tracer = "perfetto",
        .major = -1,
        .minor = -1,
        .patch = -1,
        .kernel_release = scan->release ? scan->release : "",
        .machine = scan->machine ? scan->machine : "",
    };
    trace->maker.descriptions = &scan->descriptions;
    trace->maker.catalog = opening->catalog;
    trace->maker.producer = catalog_add_producer(opening->catalog, &producer);
    opening->info = (struct input_info){
        .format = "Perfetto",
        .tracer = "perfetto",
        .kernel = scan->release,
        .has_epoch = scan->has_epoch,
        .finds_types_late = true,
        .clock_offset = (int64_t)scan->epoch_offset,
        .bytes = scan->bytes,
    };
}

static bool has_bundles(const struct scan *scan, struct error *error)
{
    for (size_t i = 1; i < scan->cpus.count; i++) {
        if (scan->cpus.items[i].runs.count > 0) {
            return true;
        }
    }
    if (scan->mishaps.damages > 0) {
        return error_set(error, "%s has no kernel events, and is damaged at offset %" PRIu64 ": %s",
                         scan->location.name, scan->damage.offset, scan->damage.what);
    }
    return error_set(error, "%s has no kernel events; record the data source linux.ftrace",
                     scan->location.name);
}

static void *open_trace(struct opening *opening, struct error *error)
{
    if (!opening_has_one_file(opening, error)) {
        return NULL;
    }
    struct trace *trace = xcalloc(1, sizeof *trace);
    if (!scan_trace(&trace->scan, opening->files.items[0], opening, error) ||
        !has_bundles(&trace->scan, error)) {
        close_trace(trace);
        return NULL;
    }
    trace->running = xcalloc(trace->scan.cpus.count, sizeof *trace->running);
    describe(trace, opening);
    return trace;
}

const struct format perfetto_format = {
    .name = "Perfetto",
    .recognises = perfetto_recognises,
    .open = open_trace,
    .start = start,
    .close = close_trace,
};
