#include "indexer/readers/live/recorder.h"

#include <limits.h>
#include <stdlib.h>

#include "indexer/readers/babeltrace/fields.h"
#include "indexer/readers/babeltrace/packets.h"

struct feed {
    struct stream stream;
    struct packet_watch packets;
    struct map types; /* by event class */
    int32_t vpid;     /* of the process that has the buffers to itself, or 0 */
    bool is_in_packet;
    bool was_under_way; /* the relay withholds the packets that it had before the viewer came */
    char *name;
};

struct recorder {
    struct catalog catalog;
    struct live_facts facts;
    bool has_facts, has_kernel_facts;
    bool has_new_stream;
    size_t types_sent;

    struct map feeds;         /* by the library's stream */
    struct stream_list ended; /* kernel streams, whose end is a loss if others go on */
    bool is_under_way;
    bool has_warned_of_processes;
    int64_t now, first_event;

    struct codec items, body;
    uint64_t events;
    struct event_batch scratch;
};

struct recorder *recorder_new(bool is_under_way)
{
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    recorder->is_under_way = is_under_way;
    recorder->now = NO_TIME;
    recorder->first_event = FOREVER;
    buffer_reserve(&recorder->scratch.text, 1);
    return recorder;
}

static void close_feed(void *stream)
{
    stream_close(stream);
}

void recorder_free(struct recorder *recorder)
{
    map_free(&recorder->feeds, close_feed);
    stream_list_free(&recorder->ended);
    catalog_free(&recorder->catalog);
    live_facts_free(&recorder->facts);
    buffer_free(&recorder->items.bytes);
    buffer_free(&recorder->body.bytes);
    batch_free(&recorder->scratch);
    free(recorder);
}

static void add_item(struct recorder *recorder, int64_t ts, int32_t cpu, uint32_t type)
{
    struct live_item item = {ts, cpu, type, text_in(&recorder->body.bytes)};
    live_item_transfer(&item, recorder->catalog.types.count, &recorder->items);
    recorder->body.bytes.length = 0;
    batch_clear(&recorder->scratch);
}

static void add_notice(struct recorder *recorder, const struct stream *stream, int64_t ts,
                       struct notice notice, struct text detail)
{
    struct live_notice packed = {notice, text_of(stream->producer->tracer), detail};
    live_notice_transfer(&packed, &recorder->body);
    add_item(recorder, ts, stream->cpu, 0);
}

/* Each is dated no earlier than the one before it, as the merge of stored streams would. */
static void add_notices(struct recorder *recorder, struct stream *stream)
{
    struct event_batch *batch = &recorder->scratch;
    int64_t ts = NO_TIME + 1;
    for (const struct pending_notice *pending; (pending = stream_next_notice(stream));) {
        int64_t due = pending->ts == NO_TIME ? recorder->now : pending->ts;
        ts = due > ts ? due : ts;
        stream_give_notice(stream, batch, ts);
        const struct notice *notice = batch->notices.items;
        add_notice(recorder, stream, ts, *notice, batch_text(batch, notice->detail));
    }
}

/* NULL if the trace does not say. The caller frees it. */
static char *stated_text(const bt_trace *trace, const char *name)
{
    const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, name);
    if (!value || !bt_value_is_string(value)) {
        return NULL;
    }
    struct buffer valid = {0};
    text_append_utf8(&valid, bt_value_string_get(value), strlen(bt_value_string_get(value)));
    return buffer_release(&valid);
}

static int stated_number(const bt_trace *trace, const char *name)
{
    const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, name);
    int64_t number =
        value && bt_value_is_signed_integer(value) ? bt_value_integer_signed_get(value) : -1;
    return number >= 0 && number <= INT_MAX ? (int)number : -1;
}

static const struct producer *producer_of(struct recorder *recorder, const bt_trace *trace)
{
    char *tracer = stated_text(trace, "tracer_name");
    char *release = stated_text(trace, "kernel_release");
    const struct producer *producer = catalog_add_producer(
        &recorder->catalog, &(struct producer){
                                .tracer = tracer ? tracer : "",
                                .major = stated_number(trace, "tracer_major"),
                                .minor = stated_number(trace, "tracer_minor"),
                                .patch = stated_number(trace, "tracer_patchlevel"),
                                .kernel_release = release ? release : "",
                                .machine = "",
                            });
    free(tracer);
    free(release);
    return producer;
}

/* The kernel's trace speaks for the session, or else the first. */
static void note_facts(struct recorder *recorder, const struct feed *feed, const bt_trace *trace)
{
    bool is_kernel = stream_is_kernel(&feed->stream);
    if (recorder->has_kernel_facts || (recorder->has_facts && !is_kernel)) {
        return;
    }
    recorder->has_facts = true;
    recorder->has_kernel_facts = is_kernel;
    struct live_facts *facts = &recorder->facts;
    live_facts_free(facts);
    *facts = (struct live_facts){
        .hostname = stated_text(trace, "hostname"),
        .session = stated_text(trace, "trace_name"),
        .created = stated_text(trace, "trace_creation_datetime"),
    };
    const bt_clock_class *clock =
        bt_stream_class_borrow_default_clock_class_const(feed->packets.class);
    facts->has_epoch =
        clock && bt_clock_class_cycles_to_ns_from_origin(clock, 0, &facts->clock_offset) == 0;
    bt_current_thread_clear_error();
}

/* A class is declared as soon as a program has it, and stays. */
static void publish_new_classes(struct recorder *recorder, struct feed *feed)
{
    const bt_stream_class *classes = feed->packets.class;
    for (uint64_t i = feed->types.count; i < bt_stream_class_get_event_class_count(classes); i++) {
        const bt_event_class *class = bt_stream_class_borrow_event_class_by_index_const(classes, i);
        const struct event_type *type = catalog_type_in_buffers_of(
            &recorder->catalog,
            publish_event_class(class, feed->stream.producer, &recorder->catalog), feed->vpid);
        map_put(&feed->types, (uintptr_t) class, (void *)type);
    }
}

static void free_feed(struct stream *stream)
{
    struct feed *feed = (struct feed *)stream;
    map_free(&feed->types, NULL);
    free(feed->name);
    free(feed);
}

static void begin_stream(struct recorder *recorder, const bt_stream *stream)
{
    static const struct stream_operations operations = {.close = free_feed};
    const bt_trace *trace = bt_stream_borrow_trace_const(stream);
    const char *name = bt_stream_get_name(stream);
    int vpid = stated_number(trace, "vpid");
    struct feed *feed = xmalloc(sizeof *feed);
    *feed = (struct feed){
        .packets = packet_watch_of(bt_stream_borrow_class_const(stream)),
        .vpid = vpid > 0 ? vpid : 0,
        /* The library hears from every stream before it gives an event of any. */
        .was_under_way = recorder->is_under_way && recorder->first_event == FOREVER,
        .name = xasprintf("the relay's %s", name ? name : "stream"),
    };
    stream_init(&feed->stream, &operations, producer_of(recorder, trace), feed->name, NO_CPU);
    map_put(&recorder->feeds, (uintptr_t)stream, feed);
    recorder->has_new_stream = true;
    note_facts(recorder, feed, trace);
    publish_new_classes(recorder, feed);
}

static void end_stream(struct recorder *recorder, struct feed *feed)
{
    publish_new_classes(recorder, feed);
    stream_finish(&feed->stream);
    if (stream_next_notice(&feed->stream)) {
        *ARRAY_ADD(recorder->ended.all) = &feed->stream;
    } else {
        stream_close(&feed->stream);
    }
}

/* The kernel has an event at `ts`. */
static void note_early_ends(struct recorder *recorder, int64_t ts)
{
    size_t kept = 0;
    for (size_t i = 0; i < recorder->ended.all.count; i++) {
        struct stream *stream = recorder->ended.all.items[i];
        if (stream->packet.end < ts) {
            add_notices(recorder, stream);
            stream_close(stream);
        } else {
            recorder->ended.all.items[kept++] = stream;
        }
    }
    recorder->ended.all.count = kept;
}

static void take_event(struct recorder *recorder, struct feed *feed, const bt_message *message)
{
    struct stream *stream = &feed->stream;
    int64_t ts = event_time(&feed->packets, message);
    if (ts == NO_TIME || ts > FOREVER - 2) {
        stream_fault(stream, CAUSE_DAMAGED_INPUT, "an event's time is out of range");
        add_notices(recorder, stream);
        return;
    }
    if (stream_is_kernel(stream)) {
        note_early_ends(recorder, ts);
    }
    stream_found_event(stream, ts);
    add_notices(recorder, stream);
    stream->has_event = false;
    recorder->now = stream->event_ts;
    recorder->first_event = ts < recorder->first_event ? ts : recorder->first_event;

    const bt_event *event = bt_message_event_borrow_event_const(message);
    publish_new_classes(recorder, feed);
    const struct event_type *type =
        map_get(&feed->types, (uintptr_t)bt_event_borrow_class_const(event));
    append_event_values(event, &recorder->scratch);
    live_values_transfer(type, &recorder->scratch, &recorder->body);
    add_item(recorder, stream->event_ts, stream->cpu, 1 + type->id);
    recorder->events++;
}

/* After the first packet of a stream has begun. */
static void note_what_is_withheld(struct recorder *recorder, struct feed *feed)
{
    struct stream *stream = &feed->stream;
    if (feed->was_under_way && stream->begin > recorder->first_event) {
        const struct notice loss = {.kind = NOTICE_LOSS,
                                    .cause = CAUSE_LOST_PACKETS,
                                    .end = stream->begin,
                                    .count = UNKNOWN_COUNT};
        add_notice(
            recorder, stream, recorder->first_event, loss,
            text_of("the relay does not send the packets that it had before the viewer came"));
    }
    if (feed->vpid && !recorder->has_warned_of_processes) {
        recorder->has_warned_of_processes = true;
        stream_fault(stream, CAUSE_TRACER_WARNING,
                     "with --buffers-pid, a live viewer can miss the last events of a process,"
                     " or all of a brief one; the relay's stored trace has them");
    }
}

static void take_packet_news(struct recorder *recorder, struct feed *feed,
                             const bt_message *message)
{
    bool had_begun = feed->stream.has_begun;
    watch_packets(&feed->packets, &feed->stream, message);
    feed->is_in_packet = bt_message_get_type(message) == BT_MESSAGE_TYPE_PACKET_BEGINNING;
    if (feed->stream.has_begun && !had_begun) {
        note_what_is_withheld(recorder, feed);
    }
    add_notices(recorder, &feed->stream);
}

/* NULL for a beacon, by which the library learns that an idle stream has nothing earlier. */
static const bt_stream *stream_of(const bt_message *message)
{
    switch (bt_message_get_type(message)) {
    case BT_MESSAGE_TYPE_EVENT:
        return bt_event_borrow_stream_const(bt_message_event_borrow_event_const(message));
    case BT_MESSAGE_TYPE_STREAM_BEGINNING:
        return bt_message_stream_beginning_borrow_stream_const(message);
    case BT_MESSAGE_TYPE_STREAM_END:
        return bt_message_stream_end_borrow_stream_const(message);
    case BT_MESSAGE_TYPE_PACKET_BEGINNING:
        return bt_packet_borrow_stream_const(
            bt_message_packet_beginning_borrow_packet_const(message));
    case BT_MESSAGE_TYPE_PACKET_END:
        return bt_packet_borrow_stream_const(bt_message_packet_end_borrow_packet_const(message));
    case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
        return bt_message_discarded_events_borrow_stream_const(message);
    case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
        return bt_message_discarded_packets_borrow_stream_const(message);
    default:
        return NULL;
    }
}

void recorder_take(struct recorder *recorder, const bt_message *message)
{
    const bt_stream *stream = stream_of(message);
    struct feed *feed = map_get(&recorder->feeds, (uintptr_t)stream);
    bt_message_type type = bt_message_get_type(message);
    if (!feed) {
        if (type == BT_MESSAGE_TYPE_STREAM_BEGINNING) {
            begin_stream(recorder, stream);
        }
    } else if (type == BT_MESSAGE_TYPE_EVENT) {
        take_event(recorder, feed, message);
    } else if (type == BT_MESSAGE_TYPE_STREAM_END) {
        map_remove(&recorder->feeds, (uintptr_t)stream);
        end_stream(recorder, feed);
    } else {
        take_packet_news(recorder, feed, message);
    }
}

size_t recorder_waiting_bytes(const struct recorder *recorder)
{
    return recorder->items.bytes.length;
}

/* The earliest time at which the stream may yet date a loss that it knows of, or FOREVER. */
static int64_t holds_back_to(const struct recorder *recorder, const struct feed *feed)
{
    const struct stream *stream = &feed->stream;
    if (!stream->has_begun) {
        return feed->was_under_way ? recorder->first_event : FOREVER;
    }
    const struct packet_facts *coming = &feed->packets.coming;
    if (coming->lost_events == 0 && !coming->follows_lost_packets &&
        !(feed->is_in_packet && stream->packet.lost_events != 0)) {
        return FOREVER;
    }
    return stream->event_ts > stream->packet.begin ? stream->event_ts : stream->packet.begin;
}

struct live_news recorder_flush(struct recorder *recorder)
{
    struct codec heading = {0};
    if (recorder->has_new_stream || recorder->types_sent < recorder->catalog.types.count) {
        live_facts_transfer(&recorder->facts, &heading);
        catalog_transfer(&recorder->catalog, &heading);
    }
    struct live_news news = {heading.bytes, recorder->items.bytes, recorder->events, recorder->now,
                             false};
    size_t cursor = 0;
    for (const struct feed *feed; (feed = map_next(&recorder->feeds, &cursor));) {
        int64_t held = holds_back_to(recorder, feed);
        news.settled_until = held < news.settled_until ? held : news.settled_until;
    }
    recorder->has_new_stream = false;
    recorder->types_sent = recorder->catalog.types.count;
    recorder->items = (struct codec){0};
    recorder->events = 0;
    return news;
}
