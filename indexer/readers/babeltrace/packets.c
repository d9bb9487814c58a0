#include "indexer/readers/babeltrace/packets.h"

struct packet_watch packet_watch_of(const bt_stream_class *class)
{
    return (struct packet_watch){class, {.begin = NO_TIME, .end = NO_TIME}};
}

int64_t snapshot_time(const bt_clock_snapshot *snapshot)
{
    int64_t ts = 0;
    if (bt_clock_snapshot_get_ns_from_origin(snapshot, &ts) != 0) {
        bt_current_thread_clear_error();
        return NO_TIME;
    }
    return ts;
}

static bool has_clock(const struct packet_watch *watch)
{
    return bt_stream_class_borrow_default_clock_class_const(watch->class) != NULL;
}

int64_t event_time(const struct packet_watch *watch, const bt_message *message)
{
    return has_clock(watch)
               ? snapshot_time(bt_message_event_borrow_default_clock_snapshot_const(message))
               : 0;
}

static void note_discarded_events(struct packet_watch *watch, const bt_message *message)
{
    uint64_t count = 0;
    bool is_known = bt_message_discarded_events_get_count(message, &count);
    /* The library subtracts in 64 bits, even when a 32-bit counter has wrapped. */
    watch->coming.lost_events =
        is_known ? (int64_t)(count > INT64_MAX ? (uint32_t)count : count) : UNKNOWN_COUNT;
    if (bt_stream_class_discarded_events_have_default_clock_snapshots(watch->class)) {
        watch->coming.end = snapshot_time(
            bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message));
    }
}

static int32_t cpu_of(const bt_packet *packet)
{
    const bt_field *context = bt_packet_borrow_context_field_const(packet);
    const bt_field *field =
        context ? bt_field_structure_borrow_member_field_by_name_const(context, "cpu_id") : NULL;
    if (!field || !bt_field_class_type_is(bt_field_get_class_type(field),
                                          BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)) {
        return NO_CPU;
    }
    uint64_t cpu = bt_field_integer_unsigned_get_value(field);
    return cpu < MAX_CPUS ? (int32_t)cpu : NO_CPU;
}

static void begin_packet(struct packet_watch *watch, struct stream *stream,
                         const bt_message *message)
{
    struct packet_facts *facts = &watch->coming;
    if (!has_clock(watch)) {
        facts->begin = facts->end = 0;
    } else if (bt_stream_class_packets_have_beginning_default_clock_snapshot(watch->class)) {
        facts->begin =
            snapshot_time(bt_message_packet_beginning_borrow_default_clock_snapshot_const(message));
    }
    stream->cpu = cpu_of(bt_message_packet_beginning_borrow_packet_const(message));
    stream_begin_packet(stream, facts);
    *watch = packet_watch_of(watch->class);
}

static void end_packet(const struct packet_watch *watch, struct stream *stream,
                       const bt_message *message)
{
    if (bt_stream_class_packets_have_end_default_clock_snapshot(watch->class)) {
        stream->packet.end =
            snapshot_time(bt_message_packet_end_borrow_default_clock_snapshot_const(message));
    }
    stream_end_packet(stream);
}

void watch_packets(struct packet_watch *watch, struct stream *stream, const bt_message *message)
{
    switch (bt_message_get_type(message)) {
    case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
        note_discarded_events(watch, message);
        break;
    case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
        watch->coming.follows_lost_packets = true;
        break;
    case BT_MESSAGE_TYPE_PACKET_BEGINNING:
        begin_packet(watch, stream, message);
        break;
    case BT_MESSAGE_TYPE_PACKET_END:
        end_packet(watch, stream, message);
        break;
    default:
        break;
    }
}
