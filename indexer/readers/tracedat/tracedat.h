/* An open trace.dat file, as its streams share it. */
#pragma once

#include "indexer/readers/format.h"
#include "indexer/readers/tracedat/child.h"

enum {
    DAT_MAGIC_BYTES = 10,
};

struct dat_trace {
    struct location location;
    uint64_t file_size;
    int version;
    struct dat_child child;
    struct dat_description description; /* a checked copy of the child's */
    struct dat_clock clock;
    unsigned crashes; /* in this pass */

    struct catalog *catalog;
    const struct producer *producer;
    struct tep_handle *tep;
    struct map tracepoints; /* by event id, once an event of it has been met */
    bool was_asked[UINT16_MAX + 1];
};

/* Starts the child on the file at `location`, and fills in all that comes before `catalog`. */
bool dat_open(struct dat_trace *trace, struct opening *opening, struct error *error);

/* NULL if the file has no usable format for this event id. */
const struct tracepoint *dat_tracepoint(struct dat_trace *trace, uint16_t id);

struct stream *dat_stream_new(struct dat_trace *trace, size_t buffer_index);
