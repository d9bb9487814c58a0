/* Writes LTTng 0.x traces from their layout. */
#pragma once

#include <stdbool.h>

struct lttng0_variant {
    unsigned minor, alignment;
    bool is_big_endian, is_64_bit;
    bool is_unpadded; /* each sub-buffer is as long as its events */
    const char *lossy_channel;
    /* Markers of the channel `extra`, and events of the last of them, which hold one string. */
    unsigned extra_markers, extra_events;
    const char *extra_format, *extra_text;
};

/* Gives a new folder. Thread 10 faults inside a read, sleeps, and comes back on the other CPU. */
const char *lttng0_write(struct lttng0_variant variant);
