/* The disk requests that are under way, for block.c and for saving them. */
#pragma once

#include "indexer/state/model.h"

enum {
    /* Merged requests are never issued, so insertions are remembered in a table of fixed size. */
    QUEUED_SLOTS = 4096,
};

struct queued {
    bool is_used;
    int64_t device, sector, ts, thread_id;
};

struct request {
    struct request *next; /* a later one at the same sector */
    struct request *last; /* of those; kept only by the first */
    struct interval interval;
    struct block_request_row row;
    int64_t bytes_left;
    bool is_requeued;
};

struct device {
    int64_t number;
    char *name;
    struct map requests; /* by the next sector to complete */
};

struct block_layer {
    struct map devices;
    struct queued queued[QUEUED_SLOTS];
};
