/* The events and notices of all experiments, taken in any order and given as one stream. */
#pragma once

#include "indexer/readers/catalog.h"
#include "indexer/readers/gprofng/sorter.h"
#include "indexer/readers/stream.h"

/* An event's name and fields, which timeline.c lists. */
enum layout {
    LAYOUT_FORK,
    LAYOUT_START,
    LAYOUT_MAP,
    LAYOUT_REGION,
    LAYOUT_FUNCTION,
    LAYOUT_UNMAP,
    LAYOUT_NOTE,
    LAYOUT_LABEL,
    LAYOUT_PAUSE,
    LAYOUT_RESUME,
    LAYOUT_CLOCK,
    LAYOUT_COUNTER,
    LAYOUT_COUNTER_AT_ADDRESS,
    LAYOUT_FAILED_COUNTER,
    LAYOUT_MALLOC,
    LAYOUT_FREE,
    LAYOUT_REALLOC,
    LAYOUT_MMAP,
    LAYOUT_MUNMAP,
    LAYOUT_LOCK_REQUEST,
    LAYOUT_LOCK_GRANT,
    LAYOUT_READ,
    LAYOUT_WRITE,
    LAYOUT_OPEN,
    LAYOUT_DUP,
    LAYOUT_CLOSE,
    LAYOUT_OTHER_ON_FD,
    LAYOUT_OTHER_ON_PATH,
    LAYOUT_RETURN,
    LAYOUT_RETURN_UNTOLD,
    LAYOUT_EXIT,
    LAYOUTS,
};

/* Starts as all zeros, apart from the first three members. */
struct timeline {
    struct catalog *catalog;
    const struct producer *producer;
    struct sorter *sorter;
    const struct event_type *types[LAYOUTS];
    uint64_t added;
    uint64_t input_bytes;
};

/* `name` is that of a counter, and otherwise NULL. */
const struct event_type *timeline_type(struct timeline *timeline, enum layout layout,
                                       const char *name);

/* The values are those of the layout's fields, contexts first. `type` may be NULL. */
void timeline_add(struct timeline *timeline, enum layout layout, const struct event_type *type,
                  int64_t ts, const int64_t values[RECORD_VALUES]);

#define ADD_EVENT(timeline, layout, ts, ...) \
    timeline_add(timeline, layout, NULL, ts, (const int64_t[RECORD_VALUES]){__VA_ARGS__})

/* The value of a text field, from any bytes. */
int64_t timeline_text(struct timeline *timeline, struct text bytes);

/* Of a loss or a fault: its kind, cause, end and count are used. */
void timeline_add_notice(struct timeline *timeline, int64_t ts, struct notice notice,
                         const char *detail);

/* After sorter_finish(). */
struct stream *timeline_open_stream(const struct timeline *timeline);
