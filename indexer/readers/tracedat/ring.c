/* One ring buffer as a stream. */
#include <stdlib.h>

#include "indexer/readers/tracedat/pages.h"
#include "indexer/readers/values.h"

static const char impossible_time[] = "a time is impossible";

struct ring {
    struct stream stream;
    struct dat_trace *trace;
    struct pages pages;
    struct page_records records; /* what is left of the page */

    struct record record; /* the event that was found */
    int64_t tid;
    struct text thread_name;
    const struct tracepoint *tracepoint;
};

static void damage(struct ring *ring, const char *what)
{
    struct error detail;
    pages_describe_damage(&ring->pages, what, &detail);
    stream_damage(&ring->stream, detail.message);
}

static bool explain_end(const struct ring *ring, struct error *error)
{
    sandbox_explain_end(&ring->trace->sandbox, "libtracecmd", error);
    return error_wrap(error, "cannot read %s", ring->stream.name);
}

static bool offer(struct ring *ring, int64_t ts, struct error *error)
{
    struct record record = ring->record;
    ring->tracepoint = NULL;
    if (record.length >= sizeof(uint16_t)) {
        uint64_t id = load_integer(record.bytes, sizeof(uint16_t), ring->records.is_big_endian);
        ring->tracepoint = dat_tracepoint(ring->trace, ring->pages.buffer->instance, (uint16_t)id);
        if (!ring->tracepoint) {
            return explain_end(ring, error);
        }
    }
    if (!ring->tracepoint || !tracepoint_fits(ring->tracepoint, record)) {
        damage(ring, ring->tracepoint && ring->tracepoint->is_too_large
                         ? "an event's format is " FORMAT_LIMITS
                         : "an event fits no format in the file");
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
static uint64_t time_of(const struct dat_clock *clock, uint64_t ticks)
{
    __extension__ unsigned __int128 scaled = (unsigned __int128)ticks * clock->scale;
    scaled >>= DAT_SCALE_BITS;
    return scaled <= UINT64_MAX ? (uint64_t)scaled + clock->offset : DAT_MAX_TIME;
}

static bool take_record(struct ring *ring, struct error *error)
{
    struct page_records *records = &ring->records;
    if (!records_next(records, &ring->record)) {
        if (records->at != records->end) {
            damage(ring, "an event runs past its page");
            records->at = records->end;
        }
        return true;
    }
    uint64_t ts = time_of(&ring->trace->clock, records->ts);
    if (ts >= DAT_MAX_TIME) {
        damage(ring, impossible_time);
        return true;
    }
    return offer(ring, (int64_t)ts, error);
}

static int64_t count_of(uint64_t number)
{
    return number > 0 && number <= UINT32_MAX ? (int64_t)number : UNKNOWN_COUNT;
}

/* The loss ends at the page's first event, or at its own time if it has none. */
static void mark_loss(struct ring *ring, struct page page)
{
    uint64_t start = page.records.ts;
    bool has_event = records_next(&page.records, &(struct record){0});
    uint64_t ts = time_of(&ring->trace->clock, has_event ? page.records.ts : start);
    if (ts >= DAT_MAX_TIME) {
        damage(ring, impossible_time);
    } else {
        stream_lose_events(&ring->stream, (int64_t)ts, count_of(page.lost_events));
    }
}

static void finish(struct ring *ring)
{
    /* A buffer that does not overwrite stays full. Damage at the end is a loss already. */
    if (ring->pages.buffer->dropped > 0 && ring->stream.has_begun && !ring->stream.is_damaged) {
        stream_lose_events(&ring->stream, FOREVER, count_of(ring->pages.buffer->dropped));
    }
    stream_finish(&ring->stream);
}

static bool take_page(struct ring *ring, struct error *error)
{
    struct page page;
    enum page_outcome outcome = pages_next(&ring->pages, &page, error);
    if (outcome == PAGE_LOST) {
        stream_damage(&ring->stream, error->message);
    } else if (outcome == PAGES_ENDED) {
        finish(ring);
    } else if (outcome == PAGE_READ) {
        ring->records = page.records;
        if (page.follows_loss) {
            mark_loss(ring, page);
        }
    }
    return outcome != PAGE_REFUSED;
}

static bool advance(struct stream *stream, struct error *error)
{
    struct ring *ring = (struct ring *)stream;
    bool ok = true;
    while (ok && !stream->has_event && !stream->has_ended && !stream_is_backed_up(stream)) {
        ok = ring->records.at != ring->records.end ? take_record(ring, error)
                                                   : take_page(ring, error);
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
    return ring->pages.passed * ring->pages.buffer->page_size;
}

static void close_ring(struct stream *stream)
{
    struct ring *ring = (struct ring *)stream;
    pages_free(&ring->pages);
    free(ring);
}

struct stream *dat_stream_new(struct dat_trace *trace, size_t buffer_index)
{
    static const struct stream_operations operations = {advance, read_events, progress, close_ring};
    struct ring *ring = xcalloc(1, sizeof *ring);
    ring->trace = trace;
    ring->thread_name = text_of("");
    pages_open(&ring->pages, trace, buffer_index);
    stream_init(&ring->stream, &operations, trace->producer, trace->location.name,
                ring->pages.buffer->cpu);
    return &ring->stream;
}
