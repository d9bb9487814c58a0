/* Gives a recording's events by time, with only the blocks that span the moment in memory. */
#pragma once

#include "indexer/readers/perf/record.h"

enum {
    /* Enough for some 500 busy CPUs. Past it, a block waits, and its events are late. */
    MAX_RESIDENT_MEBIBYTES = 128,
};

/* Starts as all zeros, apart from the recording. Ends in order_free(). */
struct order {
    const struct recording *recording;
    size_t next_block;
    ARRAY(struct loaded_block *) heap;
    bool has_given;  /* the event at the top of the heap */
    size_t resident; /* bytes */
    uint64_t bytes_loaded;
    bool is_overfull; /* a block has had to wait */
    bool has_failed;
};

/*
 * Gives the next event, parsed and with a time; it lasts until the next call. False at the end, or
 * with `has_failed` and the error set.
 */
bool order_next(struct order *order, struct perf_record *record, struct error *error);

void order_free(struct order *order);
