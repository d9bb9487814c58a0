/* The payloads of the original LTT's records, which its converted layout shares. */
#pragma once

#include "indexer/readers/ltt/walk.h"

enum record_id {
    RECORD_TRACE_START = 0,
    RECORD_FILE_SYSTEM = 11,
    RECORD_BUFFER_START = 17,
    RECORD_BUFFER_END = 18,
    RECORD_CUSTOM = 20,
    RECORD_HEARTBEAT = 22,
    RECORD_IDS,
};

enum {
    /* With the 8,192 bytes of the largest custom event. */
    MAX_RECORD_BYTES = 8448,
};

/* How one file writes its records. */
struct record_layout {
    bool is_converted;
    bool is_big_endian;
    bool has_wide_traps; /* S/390 */
    uint64_t details;    /* a bit for each id that has its payload */
};

struct payload {
    unsigned id;
    const uint8_t *bytes;
    size_t length;
};

/* Puts event types in the catalog as they are first met. Ends with map_free(&by_key, NULL). */
struct record_types {
    struct catalog *catalog;
    const struct producer *producer;
    struct map by_key;
};

/* Lowers `payload->length`, the bytes at hand, to the payload's. Returns what is wrong, or NULL. */
const char *payload_measure(const struct record_layout *layout, struct payload *payload);

/* Adds the event of a payload that has been measured. */
void payload_give(const struct record_layout *layout, const struct payload *payload,
                  struct record_types *types, struct walk *walk, int32_t cpu,
                  struct event_batch *batch);
