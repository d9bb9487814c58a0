#include "indexer/readers/merge.h"

#include <stdlib.h>

/* At one instant: notices, then events, then the notices that depend on there being later ones. */
enum turn {
    TURN_NOTICE,
    TURN_EVENT,
    TURN_LAST
};

struct entry {
    int64_t ts;
    uint64_t rank; /* the turn in the high half, the stream's place in the low half */
    struct stream *stream;
};

struct reader {
    struct stream_list streams;
    struct entry *heap;
    size_t heap_count;
    int64_t now; /* of what was given last */
    uint64_t bytes;
    bool have_kernel_streams_ended;
    struct map skipped_cpus; /* whose streams are still in the heap */
};

static bool precedes(const struct entry *a, const struct entry *b)
{
    return a->ts < b->ts || (a->ts == b->ts && a->rank < b->rank);
}

static inline void sift_down(struct reader *reader, size_t at, struct entry moving)
{
    struct entry *heap = reader->heap;
    for (size_t child = 2 * at + 1; child < reader->heap_count; child = 2 * at + 1) {
        if (child + 1 < reader->heap_count) {
            child += precedes(&heap[child + 1], &heap[child]);
        }
        if (!precedes(&heap[child], &moving)) {
            break;
        }
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = moving;
}

static void build_heap(struct reader *reader)
{
    for (size_t i = reader->heap_count / 2; i-- > 0;) {
        sift_down(reader, i, reader->heap[i]);
    }
}

/* Sets the entry to what its stream gives next. Returns false if that is nothing. */
static inline bool update_entry(struct entry *entry)
{
    const struct pending_notice *pending = stream_next_notice(entry->stream);
    enum turn turn = !pending ? TURN_EVENT : pending->if_outlived ? TURN_LAST : TURN_NOTICE;
    entry->ts = pending ? pending->ts : entry->stream->event_ts;
    entry->rank = (uint64_t)turn << 32 | (uint32_t)entry->rank;
    return pending || entry->stream->has_event;
}

/* Kernel streams go first, so that a switch precedes what the new thread does at that instant. */
static int compare_streams(const void *left, const void *right)
{
    const struct stream *a = *(struct stream *const *)left;
    const struct stream *b = *(struct stream *const *)right;
    if (stream_is_kernel(a) != stream_is_kernel(b)) {
        return stream_is_kernel(a) ? -1 : 1;
    }
    return a->cpu != b->cpu ? a->cpu - b->cpu : strcmp(a->name, b->name);
}

struct reader *merge_open(struct stream_list streams, uint64_t bytes, struct error *error)
{
    struct reader *reader = xmalloc(sizeof *reader);
    *reader = (struct reader){
        .streams = streams,
        .heap = xcalloc(streams.all.count + 1, sizeof *reader->heap),
        .now = NO_TIME,
        .bytes = bytes,
    };
    int64_t first_event = FOREVER;
    for (size_t i = 0; i < streams.all.count; i++) {
        struct stream *stream = streams.all.items[i];
        if (!stream->has_ended && !stream->operations->advance(stream, error)) {
            reader_close(reader);
            return NULL;
        }
        if (stream->has_event && stream->event_ts < first_event) {
            first_event = stream->event_ts;
        }
    }
    if (streams.all.count > 1) {
        qsort(streams.all.items, streams.all.count, sizeof(struct stream *), compare_streams);
    }
    for (size_t i = 0; i < streams.all.count; i++) {
        struct entry *entry = &reader->heap[reader->heap_count];
        *entry = (struct entry){.rank = i, .stream = streams.all.items[i]};
        stream_place_start(entry->stream, first_event);
        reader->heap_count += update_entry(entry);
    }
    build_heap(reader);
    return reader;
}

/* The last instant at which the earliest stream's events come before all else. */
static int64_t lead_until(const struct reader *reader)
{
    if (reader->heap_count == 1) {
        return FOREVER;
    }
    const struct entry *second = &reader->heap[1];
    if (reader->heap_count > 2) {
        second += precedes(second + 1, second);
    }
    return reader->heap[0].rank < second->rank ? second->ts : second->ts - 1;
}

static bool kernel_events_remain(struct reader *reader)
{
    bool may_go_on = false;
    for (size_t i = 0; i < reader->heap_count && !reader->have_kernel_streams_ended; i++) {
        const struct stream *stream = reader->heap[i].stream;
        if (!stream->has_ended && stream_is_kernel(stream)) {
            may_go_on = true;
        }
        if (stream->has_event && stream_is_kernel(stream)) {
            return true;
        }
    }
    reader->have_kernel_streams_ended = !may_go_on;
    return false;
}

static bool take_notice(struct reader *reader, struct stream *stream, struct event_batch *batch,
                        struct error *error)
{
    const struct pending_notice *pending = stream_next_notice(stream);
    if (pending->if_outlived && !kernel_events_remain(reader)) {
        stream_drop_notice(stream);
    } else {
        int64_t now = batch->count > 0 ? batch->events[batch->count - 1].ts : reader->now;
        stream_give_notice(stream, batch, pending->ts > now ? pending->ts : now);
    }
    return stream_next_notice(stream) || stream->has_event || stream->has_ended ||
           stream->operations->advance(stream, error);
}

static inline bool take_events(struct stream *stream, struct event_batch *batch, int64_t until,
                               struct error *error)
{
    size_t first = batch->count;
    bool ok = stream->operations->read(stream, batch, until, error);
    for (size_t i = first; stream->cpu == NO_CPU && i < batch->count; i++) {
        struct event *event = &batch->events[i];
        if (event->type && event->type->cpu_value) {
            int64_t cpu = batch_values(batch, event)[event->type->cpu_value - 1].integer;
            event->cpu = cpu >= 0 && cpu < MAX_CPUS ? (int32_t)cpu : NO_CPU;
        }
    }
    return ok;
}

/* Takes from the earliest stream. With `is_single`, that is one item at most. */
static ALWAYS_INLINE bool take_turn(struct reader *reader, struct event_batch *batch,
                                    bool is_single, struct error *error)
{
    struct entry first = reader->heap[0];
    struct stream *stream = first.stream;
    if (!(stream_next_notice(stream)
              ? take_notice(reader, stream, batch, error)
              : take_events(stream, batch, is_single ? NO_TIME : lead_until(reader), error))) {
        return false;
    }
    if (!update_entry(&first)) {
        first = reader->heap[--reader->heap_count];
    }
    sift_down(reader, 0, first);
    return true;
}

bool merge_skip(struct reader *reader, int64_t ts, uint64_t count, struct error *error)
{
    struct event_batch *batch = xcalloc(1, sizeof *batch);
    bool ok = true;
    while (ok && reader->heap_count > 0 && reader->heap[0].ts <= ts) {
        /* A notice that is dated before what was given last is given at that time. */
        bool is_at_mark = reader->heap[0].ts == ts || reader->now == ts;
        if (is_at_mark && count == 0) {
            break;
        }
        batch_clear(batch);
        ok = take_turn(reader, batch, true, error);
        if (batch->count > 0) {
            reader->now = batch->events[0].ts;
            count -= is_at_mark;
        }
    }
    batch_free(batch);
    free(batch);
    return ok;
}

static void drop_skipped_streams(struct reader *reader)
{
    size_t kept = 0;
    for (size_t i = 0; i < reader->heap_count; i++) {
        if (!map_get(&reader->skipped_cpus, (uint64_t)reader->heap[i].stream->cpu)) {
            reader->heap[kept++] = reader->heap[i];
        }
    }
    reader->heap_count = kept;
    build_heap(reader);
    map_free(&reader->skipped_cpus, NULL);
}

bool reader_next(struct reader *reader, struct event_batch *batch, struct error *error)
{
    batch_clear(batch);
    if (reader->skipped_cpus.count > 0) {
        drop_skipped_streams(reader);
    }
    while (reader->heap_count > 0 && !batch_is_full(batch)) {
        if (!take_turn(reader, batch, false, error)) {
            return false;
        }
    }
    if (batch->count > 0) {
        reader->now = batch->events[batch->count - 1].ts;
    }
    buffer_reserve(&batch->text, BATCH_TEXT_PADDING);
    return true;
}

void reader_skip_cpu(struct reader *reader, int32_t cpu)
{
    map_put(&reader->skipped_cpus, (uint64_t)cpu, reader);
}

double reader_progress(const struct reader *reader)
{
    uint64_t done = 0;
    for (size_t i = 0; i < reader->streams.all.count; i++) {
        const struct stream *stream = reader->streams.all.items[i];
        done += stream->operations->progress ? stream->operations->progress(stream) : 0;
    }
    bool is_done = reader->heap_count == 0 || done >= reader->bytes;
    return is_done ? 1 : (double)done / (double)reader->bytes;
}

void reader_close(struct reader *reader)
{
    if (!reader) {
        return;
    }
    stream_list_free(&reader->streams);
    map_free(&reader->skipped_cpus, NULL);
    free(reader->heap);
    free(reader);
}
