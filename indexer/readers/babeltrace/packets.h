/* Tells a stream what libbabeltrace2's messages say of its packets and of what they lack. */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "indexer/readers/stream.h"

struct packet_watch {
    const bt_stream_class *class;
    struct packet_facts coming; /* what has been said of the next packet */
};

struct packet_watch packet_watch_of(const bt_stream_class *class);

/* Passes over any message that is not about a packet or a loss. */
void watch_packets(struct packet_watch *watch, struct stream *stream, const bt_message *message);

/* These give NO_TIME for a time that is out of range. */
int64_t snapshot_time(const bt_clock_snapshot *snapshot);
int64_t event_time(const struct packet_watch *watch, const bt_message *message);
