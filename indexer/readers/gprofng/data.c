/* The records of the data files: samples, and calls of the heap, of locks and of I/O. */
#include "indexer/readers/gprofng/packets.h"
#include "indexer/readers/gprofng/stacks.h"

/* How far a record can be from the times that log.xml gives. */
#define SLACK_NS (INT64_C(60) * NS_PER_SECOND)
#define LONGEST_RUN_NS (INT64_C(366) * 24 * 3600 * NS_PER_SECOND)

enum heap_call {
    HEAP_MALLOC,
    HEAP_FREE,
    HEAP_REALLOC,
    HEAP_MMAP,
    HEAP_MUNMAP,
    HEAP_CALLS,
};

/* A call that failed has IO_CALLS added. */
enum io_call {
    IO_READ,
    IO_WRITE,
    IO_OPEN,
    IO_CLOSE,
    IO_OTHER,
    IO_CALLS,
};

struct data {
    struct reading *reading;
    struct stacks *stacks;
    int64_t latest_allowed; /* from the start */
    const struct event_type *counter_types[MAX_COUNTERS][LAYOUTS];
    int64_t reallocs, reallocs_with_origin;
    int64_t unknown_records;
    int64_t last_io_tid, last_io_ts;

    /* The record at hand. */
    const struct descriptor *descriptor;
    struct packet packet;
    int64_t ts, pid, tid, cpu;
};

static bool has(const struct data *data, enum packet_field field)
{
    return data->descriptor->fields[field].offset != 0;
}

/* The types that descriptors give are all signed, even of addresses. 0 if it is missing. */
static int64_t unsigned_of(const struct data *data, enum packet_field field)
{
    return (int64_t)packet_number(&data->packet, data->descriptor->fields[field].offset,
                                  data->descriptor->fields[field].bytes);
}

static int64_t signed_of(const struct data *data, enum packet_field field)
{
    int64_t number = unsigned_of(data, field);
    return data->descriptor->fields[field].bytes == sizeof(int32_t) ? (int32_t)number : number;
}

/* A 32-bit collector extends the sign of an address. */
static int64_t address_of(const struct data *data, enum packet_field field)
{
    int64_t address = unsigned_of(data, field);
    return data->reading->experiment->word_bytes == sizeof(uint32_t) ? (uint32_t)address : address;
}

static bool time_of(const struct data *data, enum packet_field field, int64_t *ts)
{
    int64_t since_start = (int64_t)((uint64_t)signed_of(data, field) -
                                    (uint64_t)data->reading->experiment->clock_start);
    if (!has(data, field) || since_start < -SLACK_NS || since_start > data->latest_allowed) {
        return false;
    }
    *ts = data->reading->start + (since_start > 0 ? since_start : 0);
    return true;
}

static int64_t stack_of(const struct data *data)
{
    return stacks_find(data->stacks, (uint64_t)unsigned_of(data, PACKET_FRINFO));
}

#define ADD_RECORD(data, layout, ts, ...)                                                   \
    ADD_EVENT((data)->reading->timeline, layout, ts, (data)->pid, (data)->tid, (data)->cpu, \
              __VA_ARGS__)

static bool add_clock_sample(struct data *data)
{
    int64_t ticks = signed_of(data, PACKET_NTICK);
    int64_t period = 0;
    if (ticks < 0 || data->reading->tick_ns == 0 ||
        __builtin_mul_overflow(ticks, data->reading->tick_ns, &period) || period > LONGEST_RUN_NS) {
        return false;
    }
    ADD_RECORD(data, LAYOUT_CLOCK, data->ts, stack_of(data), period, ticks);
    return true;
}

static bool add_counter_sample(struct data *data)
{
    int64_t tag = signed_of(data, PACKET_HWCTAG);
    if (tag < 0 || tag >= MAX_COUNTERS || !data->reading->counters[tag]) {
        return false;
    }
    int64_t count = unsigned_of(data, PACKET_HWCINT);
    enum layout layout = count < 0                 ? LAYOUT_FAILED_COUNTER
                         : has(data, PACKET_VADDR) ? LAYOUT_COUNTER_AT_ADDRESS
                                                   : LAYOUT_COUNTER;
    struct timeline *timeline = data->reading->timeline;
    const struct event_type **type = &data->counter_types[tag][layout];
    *type = *type ? *type : timeline_type(timeline, layout, data->reading->counters[tag]);
    const int64_t values[RECORD_VALUES] = {data->pid,         data->tid,
                                           data->cpu,         stack_of(data),
                                           count & INT64_MAX, address_of(data, PACKET_VADDR)};
    timeline_add(timeline, layout, *type, data->ts, values);
    return true;
}

static bool add_heap_call(struct data *data)
{
    static const enum layout layouts[HEAP_CALLS] = {LAYOUT_MALLOC, LAYOUT_FREE, LAYOUT_REALLOC,
                                                    LAYOUT_MMAP, LAYOUT_MUNMAP};
    int64_t call = signed_of(data, PACKET_HTYPE);
    if (call < 0 || call >= HEAP_CALLS || !has(data, PACKET_HSIZE) || !has(data, PACKET_HVADDR)) {
        return false;
    }
    int64_t old_address = address_of(data, PACKET_HOVADDR);
    data->reallocs += call == HEAP_REALLOC;
    data->reallocs_with_origin += call == HEAP_REALLOC && old_address != 0;
    ADD_RECORD(data, layouts[call], data->ts, stack_of(data), address_of(data, PACKET_HVADDR),
               unsigned_of(data, PACKET_HSIZE), old_address);
    return true;
}

static bool add_wait(struct data *data)
{
    int64_t begin = 0;
    if (!time_of(data, PACKET_SRQST, &begin) || begin > data->ts) {
        return false;
    }
    ADD_RECORD(data, LAYOUT_LOCK_REQUEST, begin, stack_of(data), address_of(data, PACKET_SOBJ));
    ADD_RECORD(data, LAYOUT_LOCK_GRANT, data->ts, address_of(data, PACKET_SOBJ));
    return true;
}

static int64_t path_of(const struct data *data)
{
    size_t offset = data->descriptor->fields[PACKET_IOFNAME].offset;
    const char *path = (const char *)data->packet.bytes + offset;
    size_t length = offset ? strnlen(path, data->packet.size - offset) : 0;
    return length ? timeline_text(data->reading->timeline, (struct text){path, length}) : 0;
}

static void add_io_entry(struct data *data, enum io_call call, int64_t ts)
{
    static const enum layout on_fd[IO_CALLS] = {LAYOUT_READ, LAYOUT_WRITE, LAYOUT_DUP, LAYOUT_CLOSE,
                                                LAYOUT_OTHER_ON_FD};
    int64_t path = call == IO_OPEN || call == IO_OTHER ? path_of(data) : 0;
    int64_t fd = signed_of(data, call == IO_OPEN ? PACKET_IOOFD : PACKET_IOFD);
    /* An open that copies no descriptor has 0 for it, so a copy of 0 cannot be told. */
    if (call == IO_OPEN && (path || fd <= 0)) {
        ADD_RECORD(data, LAYOUT_OPEN, ts, stack_of(data), path);
    } else if (path) {
        ADD_RECORD(data, LAYOUT_OTHER_ON_PATH, ts, stack_of(data), path);
    } else {
        ADD_RECORD(data, on_fd[call], ts, stack_of(data), fd);
    }
}

static bool add_io_call(struct data *data)
{
    int64_t type = signed_of(data, PACKET_IOTYPE);
    int64_t begin = 0;
    if (type < 0 || type / IO_CALLS > 1 || !has(data, PACKET_IOFD) || !has(data, PACKET_IONBYTE) ||
        !time_of(data, PACKET_IORQST, &begin) || begin > data->ts) {
        return false;
    }
    /* A pipe has a record for each end, and its time belongs to one. */
    bool is_second = data->tid == data->last_io_tid && data->ts == data->last_io_ts;
    data->last_io_tid = data->tid;
    data->last_io_ts = data->ts;
    enum io_call call = (enum io_call)(type % IO_CALLS);
    add_io_entry(data, call, is_second ? data->ts : begin);

    int64_t ret =
        call == IO_CLOSE ? 0 : signed_of(data, call == IO_OPEN ? PACKET_IOFD : PACKET_IONBYTE);
    bool has_failed = type >= IO_CALLS;
    bool is_told = has_failed || (call != IO_OTHER && ret >= 0);
    ADD_RECORD(data, is_told ? LAYOUT_RETURN : LAYOUT_RETURN_UNTOLD, data->ts,
               has_failed ? -1 : ret);
    return true;
}

static bool holds_its_fields(const struct data *data)
{
    for (size_t i = 0; i < PACKET_FIELDS; i++) {
        if ((size_t)data->descriptor->fields[i].offset + data->descriptor->fields[i].bytes >
            data->packet.size) {
            return false;
        }
    }
    return true;
}

/* A record's kind shows in its fields. */
static bool add_by_kind(struct data *data)
{
    if (has(data, PACKET_NTICK)) {
        return add_clock_sample(data);
    }
    if (has(data, PACKET_HWCTAG) && has(data, PACKET_HWCINT)) {
        return add_counter_sample(data);
    }
    if (has(data, PACKET_HTYPE)) {
        return add_heap_call(data);
    }
    if (has(data, PACKET_SOBJ)) {
        return add_wait(data);
    }
    if (has(data, PACKET_IOTYPE)) {
        return add_io_call(data);
    }
    data->unknown_records++;
    return true;
}

static bool add_record(struct data *data)
{
    struct reading *reading = data->reading;
    if (!data->descriptor || !holds_its_fields(data) || !time_of(data, PACKET_TSTAMP, &data->ts)) {
        return false;
    }
    data->tid = signed_of(data, PACKET_LWPID);
    data->cpu = has(data, PACKET_CPUID) ? signed_of(data, PACKET_CPUID) : NO_CPU;
    if (data->tid <= 0 || data->tid > MAX_PID || !add_by_kind(data)) {
        return false;
    }
    note_time(reading, data->ts);
    reading->last_record = data->ts > reading->last_record ? data->ts : reading->last_record;
    return true;
}

static const struct descriptor *descriptor_of(const struct reading *reading, const char *file,
                                              unsigned type)
{
    for (size_t i = 0; i < reading->descriptor_count; i++) {
        const struct descriptor *descriptor = &reading->descriptors[i];
        if (descriptor->packet_type == type && strcmp(descriptor->file, file) == 0) {
            return descriptor;
        }
    }
    return NULL;
}

static void read_data_file(struct data *data, const char *file)
{
    struct packets packets;
    if (!packets_open(&packets, data->reading, file)) {
        const struct notice loss = {
            .cause = CAUSE_DAMAGED_INPUT, .end = data->reading->last + 1, .count = UNKNOWN_COUNT};
        add_loss(data->reading, data->reading->start, loss, "the records of %s are missing", file);
        return;
    }
    while (packets_next(&packets, &data->packet)) {
        unsigned type = data->packet.type;
        data->descriptor = descriptor_of(data->reading, file, type);
        if (type != PACKET_TYPE_FRAME && type != PACKET_TYPE_UID && !add_record(data)) {
            packets_reject(&packets, data->packet.offset);
        }
    }
    packets_close(&packets, true);
}

static bool is_first_of_its_file(const struct reading *reading, size_t place)
{
    for (size_t i = 0; i < place; i++) {
        if (strcmp(reading->descriptors[i].file, reading->descriptors[place].file) == 0) {
            return false;
        }
    }
    return true;
}

static void report_gaps(const struct data *data)
{
    struct reading *reading = data->reading;
    if (data->reallocs > 0 && data->reallocs_with_origin == 0) {
        bool *has_warned = &reading->collection->has_warned_of_realloc;
        add_fault(reading, *has_warned ? CAUSE_TRACER_REMARK : CAUSE_TRACER_WARNING, data->reallocs,
                  "gprofng did not record which block a realloc replaced (%lld call%s), so a "
                  "block that one moved or freed shows as never freed",
                  (long long)data->reallocs, data->reallocs == 1 ? "" : "s");
        *has_warned = true;
    }
    if (data->unknown_records > 0) {
        add_fault(reading, CAUSE_UNPARSED_INPUT, data->unknown_records,
                  "records of a kind that is not known were left out");
    }
}

void read_data(struct reading *reading)
{
    struct data data = {
        .reading = reading,
        .stacks = stacks_load(reading),
        .latest_allowed =
            reading->has_exited ? reading->last - reading->start + SLACK_NS : LONGEST_RUN_NS,
        .pid = reading->experiment->pid,
    };
    for (size_t i = 0; i < reading->descriptor_count; i++) {
        if (is_first_of_its_file(reading, i)) {
            read_data_file(&data, reading->descriptors[i].file);
        }
    }
    report_gaps(&data);
    stacks_close(data.stacks);
}
