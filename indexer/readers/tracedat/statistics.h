/* What the library tells only by printing it, as `trace-cmd report --stat` does. */
#pragma once

#include "indexer/readers/tracedat/exchange.h"
#include "indexer/readers/tracedat/libtracecmd.h"

/* If a compressed buffer is open, these are of its pages as if they were a file of their own. */
struct buffer_place {
    uint64_t cpu, offset, size;
};

struct buffer_places {
    ARRAY(struct buffer_place) all;
};

/* Those of the buffers that an instance lists. The caller frees the array. */
struct buffer_places statistics_places(struct tracecmd_input *handle);

/* Fills in each buffer's `dropped`. */
void statistics_count_dropped(struct tracecmd_input *top, struct dat_description *description);
