/*
 * One time-ordered run of events, as the merge sees it. A format says what it finds, in order:
 * packets, events, damage and the end. This module turns that into notices, so that every format
 * reports loss in the same way.
 */
#pragma once

#include "common/error.h"
#include "indexer/readers/event.h"

#define NO_TIME INT64_MIN
#define EVENTS_DISCARDED "the tracer discarded events"

struct stream;

struct stream_operations {
    /* Looks for the next event. Returns once it is found, at the end, or when backed up. */
    bool (*advance)(struct stream *stream, struct error *error);
    /* Gives the event that was found, and advances. See stream_read(). */
    bool (*read)(struct stream *stream, struct event_batch *batch, int64_t until,
                 struct error *error);
    /* Roughly how many bytes of the input it has gone through. */
    uint64_t (*progress)(const struct stream *stream);
    void (*close)(struct stream *stream);
};

struct packet_facts {
    int64_t begin, end;  /* or NO_TIME */
    int64_t lost_events; /* since the previous packet, or UNKNOWN_COUNT */
    bool follows_lost_packets;
};

struct pending_notice {
    int64_t ts;
    int32_t cpu;
    bool if_outlived; /* to be given only if a kernel stream has a later event */
    struct notice notice;
    char *detail;
};

struct stream {
    const struct stream_operations *operations;
    const struct producer *producer;
    const char *name; /* for messages, and to break ties */
    int32_t cpu;

    bool has_event; /* one has been found and not yet given */
    bool has_ended;
    int64_t event_ts;    /* of the event found last, raised so as never to go back */
    int64_t recorded_ts; /* the same, as the trace has it */

    ARRAY(struct pending_notice) notices; /* these come before the event that was found */
    size_t notices_given;

    struct packet_facts packet; /* the latest; once it has been read, `begin` moves to its end */
    int64_t begin;              /* of the first packet */
    bool has_begun;
    bool lacks_start; /* its first notices wait for stream_place_start() */
    bool is_damaged;  /* nothing has been readable since the loss at `open_loss` */
    size_t open_loss;
    int64_t placed_at; /* stands for the input's first event where a pass begins after that */
};

/* Owns its streams. */
struct stream_list {
    ARRAY(struct stream *) all;
};

void stream_init(struct stream *stream, const struct stream_operations *operations,
                 const struct producer *producer, const char *name, int32_t cpu);
/* A stream with no events, only to say this. */
struct stream *stream_of_faults(enum notice_cause cause, const char *const *details, size_t count);
void stream_close(struct stream *stream);
void stream_list_free(struct stream_list *streams);
bool stream_is_kernel(const struct stream *stream);

/* For formats. */

void stream_begin_packet(struct stream *stream, const struct packet_facts *packet);
void stream_end_packet(struct stream *stream);
/* Nothing is readable from here to the next packet. It takes the place of stream_end_packet(). */
void stream_damage(struct stream *stream, const char *detail);
/* For a stream of losses alone: its CPU shows nothing from `from` to `to`, or FOREVER. */
void stream_lose(struct stream *stream, enum notice_cause cause, int64_t from, int64_t to,
                 int64_t count, const char *what);
void stream_fault(struct stream *stream, enum notice_cause cause, const char *detail);
/* A loss or a fault whose kind, cause, end and count the format has settled itself. */
void stream_notice(struct stream *stream, int64_t ts, const struct notice *notice,
                   const char *detail);
void stream_finish(struct stream *stream);
/* All up to `mark` was given without what comes now, at `begin`. Its notices are put after that. */
void stream_go_on_after(struct stream *stream, int64_t mark, int64_t begin);
/* For events without packets. A loss runs from the latest event, or else the trace's start. */
void stream_lose_events(struct stream *stream, int64_t until, int64_t count);
void stream_settle_event(struct stream *stream, int64_t ts);

/* For a format without packets: the stream is readable from here on, if it was not before. */
static inline void stream_resume(struct stream *stream, int64_t ts)
{
    if (!stream->has_begun || stream->is_damaged) {
        stream_begin_packet(stream, &(struct packet_facts){.begin = ts, .end = NO_TIME});
    }
}

static inline void stream_found_event(struct stream *stream, int64_t ts)
{
    if (ts < stream->event_ts || stream->notices.count > 0) {
        stream_settle_event(stream, ts);
    } else {
        stream->event_ts = ts;
    }
    stream->recorded_ts = ts;
    stream->has_event = true;
}

/* So many notices wait that they should be given before another packet is looked at. */
static inline bool stream_is_backed_up(const struct stream *stream)
{
    return stream->notices.count >= 256 && !stream->is_damaged;
}

static inline bool stream_may_continue(const struct stream *stream, const struct event_batch *batch,
                                       int64_t until)
{
    return stream->has_event && stream->event_ts <= until && stream->notices.count == 0 &&
           !batch_is_full(batch);
}

/*
 * A format's `read`, made of its two steps. `give` puts the event that was found in the batch.
 * It is inline so that both are called directly.
 */
static ALWAYS_INLINE bool
stream_read(struct stream *stream, struct event_batch *batch, int64_t until,
            bool (*give)(struct stream *, struct event_batch *, struct error *),
            bool (*advance)(struct stream *, struct error *), struct error *error)
{
    do {
        if (!give(stream, batch, error)) {
            return false;
        }
        stream->has_event = false;
        if (!advance(stream, error)) {
            return false;
        }
    } while (stream_may_continue(stream, batch, until));
    return true;
}

/* For the merge. */

/* Dates what is missing from the start. `first_event` is the input's, or FOREVER if it has none. */
void stream_place_start(struct stream *stream, int64_t first_event);

static inline const struct pending_notice *stream_next_notice(const struct stream *stream)
{
    return stream->notices.count > 0 ? &stream->notices.items[stream->notices_given] : NULL;
}

void stream_give_notice(struct stream *stream, struct event_batch *batch, int64_t ts);
void stream_drop_notice(struct stream *stream);
