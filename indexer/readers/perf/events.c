/* Turns records into typed events, under the names that `perf script` prints. */
#include <stdlib.h>

#include "indexer/readers/perf/chains.h"
#include "indexer/readers/perf/order.h"
#include "indexer/readers/tracepoint/tracepoint.h"
#include "indexer/readers/values.h"

enum {
    MAX_FIELDS = 12,
    MISC_MMAP_HAS_BUILD_ID = 1 << 14,
};

/* The layouts of records other than samples. Each has one type throughout a recording. */
enum layout {
    LAYOUT_COMM,
    LAYOUT_FORK,
    LAYOUT_EXIT,
    LAYOUT_LISTED_COMM, /* of a thread that perf found in /proc */
    LAYOUT_LISTED_FORK,
    LAYOUT_MMAP,
    LAYOUT_MMAP2,
    LAYOUT_LISTED_MMAP,
    LAYOUT_LISTED_MMAP2,
    LAYOUT_SWITCH,
    LAYOUT_WIDE_SWITCH,
    LAYOUT_WHOLE_SWITCH, /* one that stands in for sched_switch */
    LAYOUT_COUNT,
};

/* What the switch records have shown of a CPU. */
struct occupant {
    int32_t tid;
    bool has_exited;
};

struct events {
    struct stream stream;
    struct recording *recording;
    struct order order;
    struct perf_record record; /* the one that was found */
    const struct event_type *types[LAYOUT_COUNT];
    ARRAY(struct occupant) occupants;
    ARRAY(bool) has_sampled; /* by CPU */
    bool has_met_misfit, has_reported_overfull;

    /* Of the event being made, so that its type can be made from them. */
    struct event_batch *batch;
    struct field fields[MAX_FIELDS];
    size_t field_count;
};

static void add_value(struct events *events, struct field field, union value value)
{
    events->fields[events->field_count++] = field;
    *ARRAY_ADD(events->batch->values) = value;
}

static void add_integer(struct events *events, const char *name, uint8_t bits, int64_t integer)
{
    add_value(events, (struct field){name, FIELD_INTEGER, false, bits}, (union value){integer});
}

static void add_context(struct events *events, const char *name, int64_t integer)
{
    add_value(events, (struct field){name, FIELD_INTEGER, true, 32}, (union value){integer});
}

static void add_text(struct events *events, const char *name, struct text text)
{
    struct buffer *out = &events->batch->text;
    size_t offset = out->length;
    text_append_utf8(out, text.data, text.length);
    add_value(events, (struct field){name, FIELD_TEXT, false, 0}, text_since(out, offset));
}

static void add_chain(struct events *events)
{
    struct buffer *out = &events->batch->text;
    size_t offset = out->length;
    append_chain(out, events->recording, &events->record);
    add_value(events, CHAIN_FIELD, text_since(out, offset));
}

/* `name` begins with a "v", which stays only if the id is that of a namespace. */
static const char *id_name(const struct events *events, const char *name)
{
    return name + !events->recording->has_namespace_ids;
}

static void add_id(struct events *events, const char *name, struct bytes *from)
{
    add_integer(events, id_name(events, name), 32, (int32_t)take_u32(from));
}

static void add_running_thread(struct events *events)
{
    add_context(events, id_name(events, "vtid"), events->record.tid);
    add_context(events, id_name(events, "vpid"), events->record.pid);
}

static const struct event_type *type_in(struct events *events, const struct event_type **slot,
                                        const char *name)
{
    if (!*slot) {
        *slot = catalog_add_type(events->recording->opening->catalog, events->recording->producer,
                                 name, events->fields, events->field_count);
    }
    return *slot;
}

static const struct event_type *make_plain_sample(struct events *events)
{
    const struct perf_record *record = &events->record;
    struct attribute *attribute = record->attribute;
    bool is_profiled = attribute->type != PERF_TYPE_TRACEPOINT;
    add_running_thread(events);
    if (is_profiled) {
        bool is_known = attribute->sample_type & PERF_SAMPLE_PERIOD || attribute->fixed_period;
        add_value(events, (struct field){"weight", FIELD_INTEGER, true, 64},
                  (union value){is_known ? (int64_t)record->period : -1});
    }
    if (is_profiled || attribute_has_chains(attribute)) {
        add_chain(events);
    }
    if (attribute->sample_type & PERF_SAMPLE_IP) {
        add_integer(events, "ip", 64, (int64_t)record->ip);
    }
    if (attribute->sample_type & PERF_SAMPLE_ADDR) {
        add_integer(events, "addr", 64, (int64_t)record->address);
    }
    if (attribute->sample_type & PERF_SAMPLE_PERIOD) {
        add_integer(events, "period", 64, (int64_t)record->period);
    }
    return type_in(events, &attribute->plain_type, attribute->name);
}

static void report_misfit(struct events *events)
{
    if (!events->has_met_misfit) {
        struct error fault;
        error_set(&fault, "%s: a sample of %s does not fit its format, so it has no fields",
                  events->stream.name, events->record.attribute->name);
        stream_fault(&events->stream, CAUSE_UNPARSED_INPUT, fault.message);
    }
    events->has_met_misfit = true;
}

static const struct event_type *make_sample(struct events *events)
{
    const struct perf_record *record = &events->record;
    const struct tracepoint *tracepoint = record->attribute->tracepoint;
    if (!tracepoint || !tracepoint->type || !(record->attribute->sample_type & PERF_SAMPLE_RAW)) {
        return make_plain_sample(events);
    }
    const struct record raw = {record->raw.at, record->raw.left};
    if (!tracepoint_fits(tracepoint, raw)) {
        report_misfit(events);
        return make_plain_sample(events);
    }
    /* The sample's own tid is -1 in a thread's last moments; the tracepoint's is always right. */
    int64_t tid = tracepoint_pid(tracepoint, raw);
    bool has_pid = tid == record->tid && !events->recording->has_namespace_ids;
    add_context(events, "tid", tid);
    add_context(events, "pid", has_pid ? record->pid : -1);
    add_context(events, "flags", tracepoint_flags(tracepoint, raw));
    if (attribute_has_chains(record->attribute)) {
        add_chain(events);
    }
    if (tracepoint->type->needs_values) {
        tracepoint_decode(tracepoint, raw, events->batch);
    }
    return tracepoint->type;
}

/* NULL unless the record is of a CPU whose switch records are its only switches. */
static struct occupant *occupant_of(struct events *events)
{
    const struct recording *recording = events->recording;
    return events->record.cpu == NO_CPU || recording->has_sched_switch ||
                   recording->has_namespace_ids
               ? NULL
               : ARRAY_AT(events->occupants, events->record.cpu);
}

static const struct event_type *make_comm(struct events *events)
{
    struct bytes body = events->record.body;
    bool is_listed = events->record.time == 0;
    if (!is_listed) {
        add_running_thread(events);
        add_integer(events, "exec", 1, !!(events->record.misc & PERF_RECORD_MISC_COMM_EXEC));
    }
    add_id(events, "vpid", &body);
    add_id(events, "vtid", &body);
    add_text(events, "comm", text_in_bytes(body));
    return type_in(events, &events->types[is_listed ? LAYOUT_LISTED_COMM : LAYOUT_COMM],
                   "PERF_RECORD_COMM");
}

static const struct event_type *make_fork_or_exit(struct events *events)
{
    struct bytes body = events->record.body;
    bool is_exit = events->record.type == PERF_RECORD_EXIT;
    bool is_listed = !is_exit && events->record.time == 0;
    if (!is_listed) {
        add_running_thread(events);
    }
    add_id(events, "vpid", &body);
    add_id(events, "vppid", &body);
    add_id(events, "vtid", &body);
    add_id(events, "vptid", &body);
    if (!is_listed) {
        add_integer(events, "time", 64, (int64_t)take_u64(&body));
    }
    struct occupant *occupant = is_exit ? occupant_of(events) : NULL;
    if (occupant) {
        *occupant = (struct occupant){events->record.tid, .has_exited = true};
    }
    enum layout layout = is_exit ? LAYOUT_EXIT : is_listed ? LAYOUT_LISTED_FORK : LAYOUT_FORK;
    return type_in(events, &events->types[layout],
                   is_exit ? "PERF_RECORD_EXIT" : "PERF_RECORD_FORK");
}

/* A record has the build id in the place of the device and inode, or the header may have it. */
static void add_build_id(struct events *events, struct bytes identity, struct text path)
{
    struct buffer *out = &events->batch->text;
    size_t offset = out->length;
    if (identity.left > 0 && events->record.misc & MISC_MMAP_HAS_BUILD_ID) {
        size_t size = take_bytes(&identity, 4).at[0];
        perf_append_build_id(out, identity, size);
    } else {
        const char *hex = text_map_get(&events->recording->build_ids, path);
        buffer_append_string(out, hex ? hex : "");
    }
    add_value(events, (struct field){"build_id", FIELD_TEXT, false, 0}, text_since(out, offset));
}

static const struct event_type *make_mmap(struct events *events)
{
    struct bytes body = events->record.body;
    bool is_listed = events->record.time == 0;
    bool is_second = events->record.type == PERF_RECORD_MMAP2;
    if (!is_listed) {
        add_running_thread(events);
    }
    add_id(events, "vpid", &body);
    add_id(events, "vtid", &body);
    add_integer(events, "addr", 64, (int64_t)take_u64(&body));
    add_integer(events, "len", 64, (int64_t)take_u64(&body));
    add_integer(events, "pgoff", 64, (int64_t)take_u64(&body));
    struct bytes identity = take_words(&body, is_second ? 3 : 0);
    skip_words(&body, is_second); /* the protection and flags */
    add_text(events, "filename", text_in_bytes(body));
    add_build_id(events, identity, text_in_bytes(body));
    enum layout first = is_listed ? LAYOUT_LISTED_MMAP : LAYOUT_MMAP;
    return type_in(events, &events->types[first + is_second],
                   is_second ? "PERF_RECORD_MMAP2" : "PERF_RECORD_MMAP");
}

/*
 * Adds what sched_switch would say, as far as it is known: the record does not tell one kind of
 * sleep from another. A thread that has been reaped has no tid any more.
 */
static bool add_whole_switch(struct events *events, struct occupant *occupant, int32_t next_tid)
{
    const struct perf_record *record = &events->record;
    bool is_reaped = record->tid < 0;
    int32_t tid = is_reaped ? occupant->tid : record->tid;
    bool has_exited = is_reaped || (occupant->has_exited && occupant->tid == tid);
    *occupant = (struct occupant){next_tid, false};
    if (next_tid < 0 || (is_reaped && tid <= 0)) {
        return false;
    }
    bool is_runnable = tid == 0 || record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    add_integer(events, "prev_tid", 32, tid);
    add_text(events, "prev_state", text_of(is_runnable ? "R" : has_exited ? "X" : ""));
    return true;
}

static const struct event_type *make_switch(struct events *events)
{
    const struct perf_record *record = &events->record;
    bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    add_running_thread(events);
    add_integer(events, "out", 1, is_out);
    add_integer(events, "preempt", 1, !!(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT));
    if (record->type == PERF_RECORD_SWITCH) {
        return type_in(events, &events->types[LAYOUT_SWITCH], "PERF_RECORD_SWITCH");
    }
    struct bytes body = record->body;
    add_integer(events, "next_prev_pid", 32, (int32_t)take_u32(&body));
    int32_t other_tid = (int32_t)take_u32(&body);
    add_integer(events, "next_prev_tid", 32, other_tid);
    struct occupant *occupant = is_out ? occupant_of(events) : NULL;
    bool is_whole = occupant && add_whole_switch(events, occupant, other_tid);
    return type_in(events, &events->types[is_whole ? LAYOUT_WHOLE_SWITCH : LAYOUT_WIDE_SWITCH],
                   "PERF_RECORD_SWITCH_CPU_WIDE");
}

/* Appends the values of the record that was found. */
static const struct event_type *make_event(struct events *events)
{
    events->field_count = 0;
    switch (events->record.type) {
    case PERF_RECORD_SAMPLE:
        return make_sample(events);
    case PERF_RECORD_COMM:
        return make_comm(events);
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return make_fork_or_exit(events);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return make_mmap(events);
    default:
        return make_switch(events);
    }
}

static void report_overfull(struct events *events)
{
    struct error fault;
    error_set(&fault,
              "%s: the records that wait to be put in order are over the limit of %d MiB, so some "
              "events come late",
              events->stream.name, MAX_RESIDENT_MEBIBYTES);
    stream_fault(&events->stream, CAUSE_TRACER_WARNING, fault.message);
    events->has_reported_overfull = true;
}

static bool advance(struct stream *stream, struct error *error)
{
    struct events *events = (struct events *)stream;
    const struct recording *recording = events->recording;
    if (!order_next(&events->order, &events->record, error)) {
        stream_finish(stream);
        return !events->order.has_failed;
    }
    if (events->order.is_overfull && !events->has_reported_overfull) {
        report_overfull(events);
    }
    /* What perf found in /proc goes at the start. */
    int64_t time = events->record.time ? events->record.time : recording->first_time;
    stream_found_event(stream, time + recording->opening->info.clock_offset);
    return true;
}

/*
 * perf records forks and mappings before it turns its tracepoints on, which can take seconds. With
 * a CPU, such a record would pass for the start of that CPU's switches.
 */
static int32_t cpu_of_record(struct events *events)
{
    int32_t cpu = events->record.cpu;
    if (cpu == NO_CPU || !events->recording->has_sched_switch) {
        return cpu;
    }
    bool *has_sampled = ARRAY_AT(events->has_sampled, cpu);
    *has_sampled |= events->record.type == PERF_RECORD_SAMPLE;
    return *has_sampled ? cpu : NO_CPU;
}

static bool give_event(struct stream *stream, struct event_batch *batch, struct error *error)
{
    (void)error;
    struct events *events = (struct events *)stream;
    events->batch = batch;
    uint32_t first = (uint32_t)batch->values.count;
    const struct event_type *type = make_event(events);
    batch->events[batch->count++] =
        (struct event){stream->event_ts, type, first, cpu_of_record(events)};
    return true;
}

static bool read_events(struct stream *stream, struct event_batch *batch, int64_t until,
                        struct error *error)
{
    return stream_read(stream, batch, until, give_event, advance, error);
}

static uint64_t progress(const struct stream *stream)
{
    return ((const struct events *)stream)->order.bytes_loaded;
}

static void close_events(struct stream *stream)
{
    struct events *events = (struct events *)stream;
    order_free(&events->order);
    free(events->occupants.items);
    free(events->has_sampled.items);
    free(events);
}

struct stream *perf_open_events(struct recording *recording)
{
    static const struct stream_operations operations = {advance, read_events, progress,
                                                        close_events};
    struct events *events = xcalloc(1, sizeof *events);
    stream_init(&events->stream, &operations, recording->producer, recording->file.location.name,
                NO_CPU);
    events->recording = recording;
    events->order.recording = recording;
    return &events->stream;
}
