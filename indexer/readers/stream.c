#include "indexer/readers/stream.h"

#include <inttypes.h>
#include <stdlib.h>

/* A stream that lacks its start opens with BEGIN, LOSS and GAP, then RESUME if it ever does. */
enum {
    START_LOSS = 1,
    START_GAP = 2,
    START_RESUME = 3
};

void stream_init(struct stream *stream, const struct stream_operations *operations,
                 const struct producer *producer, const char *name, int32_t cpu)
{
    *stream = (struct stream){
        .operations = operations,
        .producer = producer,
        .name = name,
        .cpu = cpu,
        .event_ts = NO_TIME,
        .recorded_ts = NO_TIME,
        .packet = {.begin = NO_TIME, .end = NO_TIME},
        .begin = NO_TIME,
        .placed_at = NO_TIME,
    };
}

void stream_close(struct stream *stream)
{
    while (stream_next_notice(stream)) {
        stream_drop_notice(stream);
    }
    free(stream->notices.items);
    stream->operations->close(stream);
}

void stream_list_free(struct stream_list *streams)
{
    for (size_t i = 0; i < streams->all.count; i++) {
        stream_close(streams->all.items[i]);
    }
    free(streams->all.items);
}

bool stream_is_kernel(const struct stream *stream)
{
    return stream->producer && (strcmp(stream->producer->tracer, "lttng-modules") == 0 ||
                                strcmp(stream->producer->tracer, "lttng-0.x") == 0);
}

static struct pending_notice *queue(struct stream *stream, enum notice_kind kind, int64_t ts)
{
    struct pending_notice *pending = ARRAY_ADD(stream->notices);
    *pending = (struct pending_notice){
        .ts = later_of(ts, stream->event_ts),
        .cpu = stream->cpu,
        .notice = {.kind = kind, .producer = stream->producer, .count = UNKNOWN_COUNT},
    };
    return pending;
}

/* Takes `detail`. */
static struct pending_notice *queue_loss(struct stream *stream, enum notice_cause cause,
                                         int64_t from, int64_t to, char *detail)
{
    struct pending_notice *loss = queue(stream, NOTICE_LOSS, from);
    loss->notice.cause = cause;
    loss->notice.end = to;
    loss->detail = detail;
    return loss;
}

static void queue_named_loss(struct stream *stream, enum notice_cause cause, int64_t from,
                             int64_t to, int64_t count, const char *what)
{
    queue_loss(stream, cause, from, to, xasprintf("%s: %s", stream->name, what))->notice.count =
        count;
}

static void queue_gap(struct stream *stream, int64_t from, int64_t to)
{
    queue(stream, NOTICE_GAP, from);
    if (to != FOREVER) {
        queue(stream, NOTICE_RESUME, to);
    }
}

void stream_lose(struct stream *stream, enum notice_cause cause, int64_t from, int64_t to,
                 int64_t count, const char *what)
{
    queue_named_loss(stream, cause, from, to, count, what);
    if (stream->cpu != NO_CPU && to > from) {
        queue_gap(stream, from, to);
    }
}

void stream_fault(struct stream *stream, enum notice_cause cause, const char *detail)
{
    struct pending_notice *fault = queue(stream, NOTICE_FAULT, NO_TIME);
    fault->notice.cause = cause;
    fault->detail = xstrdup(detail);
}

void stream_notice(struct stream *stream, int64_t ts, const struct notice *notice,
                   const char *detail)
{
    struct pending_notice *pending = queue(stream, notice->kind, ts);
    pending->notice = *notice;
    pending->notice.producer = stream->producer;
    pending->detail = xstrdup(detail);
}

static void free_stream(struct stream *stream)
{
    free(stream);
}

struct stream *stream_of_faults(enum notice_cause cause, const char *const *details, size_t count)
{
    static const struct stream_operations operations = {.close = free_stream};
    struct stream *stream = xmalloc(sizeof *stream);
    stream_init(stream, &operations, NULL, "", NO_CPU);
    for (size_t i = 0; i < count; i++) {
        stream_fault(stream, cause, details[i]);
    }
    stream_finish(stream);
    return stream;
}

static void queue_time_fault(struct stream *stream, const char *what, int64_t from, int64_t to)
{
    char *detail =
        xasprintf("%s: %s by %" PRIu64 " ns", stream->name, what, (uint64_t)from - (uint64_t)to);
    stream_fault(stream, CAUSE_TIME_ORDER, detail);
    free(detail);
}

/* Where what has been read so far ends. */
static int64_t known_until(const struct stream *stream)
{
    return later_of(later_of(stream->packet.begin, stream->packet.end), stream->event_ts);
}

static void queue_lost_packets(struct stream *stream, int64_t from, int64_t to, const char *what)
{
    queue_named_loss(stream, CAUSE_LOST_PACKETS, from, to, UNKNOWN_COUNT, what);
    queue_gap(stream, from, to);
}

void stream_begin_packet(struct stream *stream, const struct packet_facts *packet)
{
    int64_t previous_end = stream->has_begun ? known_until(stream) : packet->begin;
    if (!stream->has_begun) {
        stream->has_begun = true;
        stream->begin = packet->begin;
        queue(stream, NOTICE_BEGIN, packet->begin);
        if (packet->follows_lost_packets) {
            stream->lacks_start = true;
            queue_lost_packets(stream, packet->begin, packet->begin,
                               "the stream's first packets are missing");
        }
    } else if (stream->is_damaged) {
        stream->is_damaged = false;
        stream->notices.items[stream->open_loss].notice.end = packet->begin;
        queue(stream, NOTICE_RESUME, packet->begin);
        previous_end = packet->begin;
    } else if (packet->follows_lost_packets) {
        queue_lost_packets(stream, previous_end, packet->begin, "packets are missing");
    } else if (packet->begin != NO_TIME && packet->begin < stream->packet.end) {
        queue_time_fault(stream, "two packets overlap", stream->packet.end, packet->begin);
    }
    if (packet->lost_events != 0) {
        queue_named_loss(stream, CAUSE_LOST_EVENTS, previous_end,
                         packet->end == NO_TIME ? FOREVER : packet->end, packet->lost_events,
                         EVENTS_DISCARDED);
    }
    stream->packet = *packet;
}

void stream_end_packet(struct stream *stream)
{
    /* A tracer discards events while its packet is full, which is after the last one in it. */
    if (stream->packet.lost_events != 0) {
        queue_gap(stream, stream->packet.begin, known_until(stream));
    }
    stream->packet.begin = known_until(stream);
}

void stream_damage(struct stream *stream, const char *detail)
{
    if (stream->is_damaged) {
        return;
    }
    if (!stream->has_begun) {
        stream->has_begun = true;
        stream->lacks_start = true;
        queue(stream, NOTICE_BEGIN, NO_TIME);
    }
    stream->is_damaged = true;
    stream->open_loss = stream->notices.count;
    queue_loss(stream, CAUSE_DAMAGED_INPUT, stream->packet.begin, FOREVER, xstrdup(detail));
    queue(stream, NOTICE_GAP, stream->packet.begin);
}

void stream_lose_events(struct stream *stream, int64_t until, int64_t count)
{
    stream->lacks_start |= !stream->has_begun;
    stream_resume(stream, until);
    int64_t from = known_until(stream);
    queue_named_loss(stream, CAUSE_LOST_EVENTS, from, until, count, EVENTS_DISCARDED);
    queue_gap(stream, from, until);
    if (until != FOREVER) {
        stream->packet.begin = until;
    }
}

static bool may_end_early(const struct stream *stream)
{
    return !stream->is_damaged && stream_is_kernel(stream) &&
           stream->packet.end > later_of(stream->event_ts, stream->begin);
}

void stream_go_on_after(struct stream *stream, int64_t mark, int64_t begin)
{
    bool was_given_up = may_end_early(stream) && stream->packet.end < mark;
    stream->event_ts = later_of(stream->event_ts, mark + 1);
    if (was_given_up) {
        queue(stream, NOTICE_RESUME, begin);
    }
}

void stream_finish(struct stream *stream)
{
    stream->has_ended = true;
    int64_t end = stream->packet.end;
    if (may_end_early(stream)) {
        queue_loss(stream, CAUSE_LOST_PACKETS, end, FOREVER,
                   xasprintf("%s: the stream ends before the trace does", stream->name))
            ->if_outlived = true;
        queue(stream, NOTICE_GAP, end)->if_outlived = true;
    }
}

/* An event's time is firmer than a packet's, so the notices before it yield to it. */
void stream_settle_event(struct stream *stream, int64_t ts)
{
    if (ts < stream->recorded_ts) {
        queue_time_fault(stream, "time goes back", stream->recorded_ts, ts);
    }
    ts = later_of(ts, stream->event_ts);
    for (size_t i = stream->notices_given; i < stream->notices.count; i++) {
        struct pending_notice *pending = &stream->notices.items[i];
        if (pending->ts == NO_TIME || pending->ts > ts) {
            pending->ts = ts;
        }
        if (pending->notice.end == NO_TIME) {
            pending->notice.end = ts;
        }
    }
    stream->event_ts = ts;
}

void stream_place_start(struct stream *stream, int64_t first_event)
{
    struct pending_notice *notices = stream->notices.items;
    first_event = stream->placed_at != NO_TIME ? stream->placed_at : first_event;
    for (size_t i = 0; i < stream->notices.count; i++) {
        if (notices[i].ts == NO_TIME) {
            notices[i].ts = first_event == FOREVER ? 0 : first_event;
        }
    }
    if (!stream->lacks_start) {
        return;
    }
    const struct notice *loss = &notices[START_LOSS].notice;
    if (loss->cause == CAUSE_LOST_PACKETS && notices[0].ts <= first_event) {
        /* What is missing lies before the trace. */
        free(notices[START_LOSS].detail);
        notices[START_RESUME] = notices[0];
        stream->notices_given = START_RESUME;
        return;
    }
    int64_t start = first_event < loss->end ? first_event : loss->end;
    for (size_t i = 0; i <= START_GAP && start != FOREVER && start != NO_TIME; i++) {
        notices[i].ts = start;
    }
}

void stream_give_notice(struct stream *stream, struct event_batch *batch, int64_t ts)
{
    const struct pending_notice *pending = stream_next_notice(stream);
    struct notice notice = pending->notice;
    notice.end = notice.kind == NOTICE_LOSS ? later_of(notice.end, ts) : ts;
    size_t offset = batch->text.length;
    if (pending->detail) {
        text_append_utf8(&batch->text, pending->detail, strlen(pending->detail));
    }
    notice.detail.text.offset = (uint32_t)offset;
    notice.detail.text.length = (uint32_t)(batch->text.length - offset);
    batch->events[batch->count++] =
        (struct event){.ts = ts, .first = (uint32_t)batch->notices.count, .cpu = pending->cpu};
    *ARRAY_ADD(batch->notices) = notice;
    if (!stream->has_event) {
        stream->event_ts = later_of(stream->event_ts, ts);
    }
    stream_drop_notice(stream);
}

void stream_drop_notice(struct stream *stream)
{
    free(stream->notices.items[stream->notices_given++].detail);
    if (stream->notices_given == stream->notices.count) {
        stream->notices_given = 0;
        stream->notices.count = 0;
    }
}
