/* One ring buffer as a stream, made of the entries that the sandbox hands over. */
#include <inttypes.h>
#include <stdlib.h>

#include "indexer/readers/tracedat/records.h"
#include "indexer/readers/tracedat/tracedat.h"
#include "indexer/readers/values.h"

enum {
    /* Each may cost the sandbox's whole time limit. After these, a crash ends its stream. */
    MAX_CRASHES = 8,
    /* Ordering ahead doubles a ring's memory. */
    MAX_RINGS_AHEAD = 256,
};

static const char impossible_time[] = "a time is impossible";

struct ring {
    struct stream stream;
    struct dat_trace *trace;
    const struct dat_buffer *buffer;
    uint64_t next_page;
    bool has_crashed; /* on that page, after the entries */
    struct buffer entries;
    size_t taken;
    struct dat_batch next;
    bool has_ordered_next;

    struct dat_entry entry; /* the one taken last */
    struct page_records records;
    const uint8_t *times; /* those left of a timed page, which end where the entry does */

    struct record record; /* the event that was found */
    int64_t tid;
    struct text thread_name;
    const struct tracepoint *tracepoint;
};

static void damage_at(struct ring *ring, const char *what, uint64_t offset)
{
    uint64_t size = ring->trace->file_size;
    struct error detail;
    error_set(&detail, "%s: %s at offset %" PRIu64, ring->stream.name, what,
              offset < size ? offset : size);
    stream_damage(&ring->stream, detail.message);
}

static void damage(struct ring *ring, const char *what, uint64_t page)
{
    if (!ring->trace->description.is_compressed) {
        damage_at(ring, what, ring->buffer->start + page * ring->buffer->page_size);
        return;
    }
    struct error detail;
    error_set(&detail, "%s: %s in compressed page %" PRIu64 " of CPU %" PRId32, ring->stream.name,
              what, page, ring->buffer->cpu);
    stream_damage(&ring->stream, detail.message);
}

static bool explain_end(const struct ring *ring, struct error *error)
{
    sandbox_explain_end(&ring->trace->sandbox, "libtracecmd", error);
    return error_wrap(error, "cannot read %s", ring->stream.name);
}

static void order_next(struct ring *ring)
{
    struct dat_trace *trace = ring->trace;
    dat_order_batch(trace, (size_t)(ring->buffer - trace->description.buffers), ring->next_page,
                    &ring->next);
}

static bool load_entries(struct ring *ring, struct error *error)
{
    struct dat_batch *next = &ring->next;
    if (!ring->has_ordered_next) {
        order_next(ring);
    }
    dat_await_batch(ring->trace, next);
    if (next->outcome == SANDBOX_GONE) {
        return explain_end(ring, error);
    }
    struct buffer spent = ring->entries;
    ring->entries = next->entries;
    next->entries = spent;
    ring->taken = 0;
    ring->has_crashed = next->outcome == SANDBOX_CRASHED || next->next_page <= ring->next_page;
    ring->next_page = next->next_page > ring->next_page ? next->next_page : ring->next_page;
    ring->has_ordered_next = !ring->has_crashed && ring->next_page < ring->buffer->pages &&
                             ring->trace->description.buffer_count <= MAX_RINGS_AHEAD;
    if (ring->has_ordered_next) {
        order_next(ring);
    }
    return true;
}

static void pass_crash(struct ring *ring)
{
    damage(ring, "libtracecmd fails on a damaged page", ring->next_page);
    ring->has_crashed = false;
    ring->has_ordered_next = false;
    ring->next_page =
        ring->trace->sandbox.crashes > MAX_CRASHES ? ring->buffer->pages : ring->next_page + 1;
}

static bool offer(struct ring *ring, int64_t ts, struct error *error)
{
    struct record record = ring->record;
    ring->tracepoint = NULL;
    if (record.length >= sizeof(uint16_t)) {
        uint64_t id = load_unsigned(record.bytes, sizeof(uint16_t), ring->records.is_big_endian);
        ring->tracepoint = dat_tracepoint(ring->trace, ring->buffer->instance, (uint16_t)id);
        if (!ring->tracepoint) {
            return explain_end(ring, error);
        }
    }
    if (!ring->tracepoint || !tracepoint_fits(ring->tracepoint, record)) {
        damage(ring,
               ring->tracepoint && ring->tracepoint->is_too_large
                   ? "an event's format is " FORMAT_LIMITS
                   : "an event fits no format in the file",
               ring->entry.page);
        return true;
    }
    int64_t tid = tracepoint_pid(ring->tracepoint, record);
    if (tid != ring->tid && !dat_thread_name(ring->trace, tid, &ring->thread_name)) {
        return explain_end(ring, error);
    }
    ring->tid = tid;
    stream_resume(&ring->stream, ts);
    stream_found_event(&ring->stream, ts);
    return true;
}

/* DAT_MAX_TIME or more if it is impossible. */
static uint64_t take_time(struct ring *ring)
{
    if (ring->entry.kind == DAT_PAGE) {
        return ring->records.ts + ring->trace->clock.offset;
    }
    uint64_t ts = DAT_MAX_TIME;
    if (ring->times < (const uint8_t *)ring->entries.data + ring->taken) {
        memcpy(&ts, ring->times, sizeof ts);
        ring->times += sizeof ts;
    }
    return ts;
}

static bool take_record(struct ring *ring, struct error *error)
{
    struct page_records *records = &ring->records;
    if (!records_next(records, &ring->record)) {
        if (records->at != records->end) {
            damage(ring, "an event runs past its page", ring->entry.page);
            records->at = records->end;
        }
        return true;
    }
    uint64_t ts = take_time(ring);
    if (ts >= DAT_MAX_TIME) {
        damage(ring, impossible_time, ring->entry.page);
        return true;
    }
    return offer(ring, (int64_t)ts, error);
}

static int64_t count_of(uint64_t number)
{
    return number > 0 && number <= UINT32_MAX ? (int64_t)number : UNKNOWN_COUNT;
}

static void follow(struct ring *ring, const struct dat_entry *entry, const uint8_t *contents)
{
    if (entry->kind == DAT_PAGE || entry->kind == DAT_TIMED_PAGE) {
        ring->times = contents + entry->length;
        ring->records = (struct page_records){contents, ring->times, entry->ts,
                                              ring->trace->description.is_big_endian};
    } else if (entry->ts >= DAT_MAX_TIME) {
        damage(ring, impossible_time, entry->page);
    } else if (entry->kind == DAT_LOSS) {
        stream_lose_events(&ring->stream, (int64_t)entry->ts, count_of(entry->number));
    } else if (entry->kind == DAT_BAD_CHUNK) {
        damage_at(ring, "pages cannot be decompressed", entry->number);
    } else {
        damage(ring,
               entry->kind == DAT_CUT ? "the file is cut short or damaged" : "a page is damaged",
               entry->page);
    }
}

static void take_entry(struct ring *ring)
{
    const uint8_t *at = (const uint8_t *)ring->entries.data + ring->taken;
    size_t left = ring->entries.length - ring->taken;
    struct dat_entry *entry = &ring->entry;
    memcpy(entry, at, left < sizeof *entry ? left : sizeof *entry);
    if (dat_entry_size(entry) > left) {
        ring->taken = ring->entries.length;
        ring->has_crashed = true;
        return;
    }
    ring->taken += dat_entry_size(entry);
    follow(ring, entry, at + sizeof *entry);
}

static void finish(struct ring *ring)
{
    /* A buffer that does not overwrite stays full. Damage at the end is a loss already. */
    if (ring->buffer->dropped > 0 && ring->stream.has_begun && !ring->stream.is_damaged) {
        stream_lose_events(&ring->stream, FOREVER, count_of(ring->buffer->dropped));
    }
    stream_finish(&ring->stream);
}

static bool advance(struct stream *stream, struct error *error)
{
    struct ring *ring = (struct ring *)stream;
    bool ok = true;
    while (ok && !stream->has_event && !stream->has_ended && !stream_is_backed_up(stream)) {
        if (ring->records.at != ring->records.end) {
            ok = take_record(ring, error);
        } else if (ring->taken < ring->entries.length) {
            take_entry(ring);
        } else if (ring->has_crashed) {
            pass_crash(ring);
        } else if (ring->next_page >= ring->buffer->pages) {
            finish(ring);
        } else {
            ok = load_entries(ring, error);
        }
    }
    return ok;
}

static bool give_event(struct stream *stream, struct event_batch *batch, struct error *error)
{
    (void)error;
    const struct ring *ring = (struct ring *)stream;
    batch->events[batch->count++] = (struct event){stream->event_ts, ring->tracepoint->type,
                                                   (uint32_t)batch->values.count, stream->cpu};
    size_t offset = batch->text.length;
    buffer_append(&batch->text, ring->thread_name.data, ring->thread_name.length);
    ARRAY_ADD(batch->values)->integer = ring->tid;
    *ARRAY_ADD(batch->values) = text_since(&batch->text, offset);
    ARRAY_ADD(batch->values)->integer = tracepoint_flags(ring->tracepoint, ring->record);
    tracepoint_decode(ring->tracepoint, ring->record, batch);
    return true;
}

static bool read_events(struct stream *stream, struct event_batch *batch, int64_t until,
                        struct error *error)
{
    return stream_read(stream, batch, until, give_event, advance, error);
}

static uint64_t progress(const struct stream *stream)
{
    const struct ring *ring = (const struct ring *)stream;
    return ring->next_page * ring->buffer->page_size;
}

static void close_ring(struct stream *stream)
{
    struct ring *ring = (struct ring *)stream;
    dat_await_batch(ring->trace, &ring->next);
    buffer_free(&ring->next.entries);
    buffer_free(&ring->entries);
    free(ring);
}

struct stream *dat_stream_new(struct dat_trace *trace, size_t buffer_index)
{
    static const struct stream_operations operations = {advance, read_events, progress, close_ring};
    struct ring *ring = xcalloc(1, sizeof *ring);
    ring->trace = trace;
    ring->thread_name = text_of("");
    ring->buffer = &trace->description.buffers[buffer_index];
    stream_init(&ring->stream, &operations, trace->producer, trace->location.name,
                ring->buffer->cpu);
    return &ring->stream;
}
