/* Finds the parts of one record. The layout is that of perf_event_open(2). */
#pragma once

#include <linux/perf_event.h>

#include "indexer/readers/perf/recording.h"

/* The records that perf adds to the kernel's. */
enum {
    RECORD_ATTRIBUTE = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_ALIGNED = 83,
};

enum {
    RECORD_HEADER_BYTES = 8,
    MAX_RECORD_BYTES = UINT16_MAX,
};

/* Times and the clock's offset stay below this, so that their sums cannot overflow. */
#define MAX_PERF_TIME (INT64_MAX / 2)

struct perf_record {
    uint32_t type;
    uint16_t misc;
    uint16_t size;
    struct bytes body;

    /* From record_parse(). */
    struct attribute *attribute;
    int64_t time; /* NO_TIME if it has none; 0 if perf made it up from /proc */
    int32_t cpu;
    int32_t pid, tid; /* of the running thread, or -1 */
    uint64_t ip, address, period;
    struct bytes chain;
    struct bytes raw; /* a tracepoint's record */
    struct bytes after_raw;
};

/* Takes the next record. If there is no whole one, takes nothing but still sets its size. */
bool record_take(struct bytes *from, struct perf_record *record);

/* For events and losses. False if the record is malformed. */
bool record_parse(const struct recording *recording, struct perf_record *record);

#define CHAIN_FIELD ((struct field){"callchain", FIELD_JSON, true, 64})

static inline bool attribute_has_chains(const struct attribute *attribute)
{
    return attribute->sample_type & PERF_SAMPLE_CALLCHAIN;
}

static inline bool record_maps_code(const struct perf_record *record)
{
    return (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
           !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
}

static inline bool record_is_event(const struct perf_record *record)
{
    return record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_COMM ||
           record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT ||
           record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE ||
           record_maps_code(record);
}
