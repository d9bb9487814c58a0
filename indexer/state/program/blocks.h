/* The insides of a heap, for heap.c and for saving it. */
#pragma once

#include "indexer/state/model.h"

enum {
    /* Each stands for a thread that is held up in a realloc. */
    MAX_DISPLACED = 256,
};

struct block {
    struct interval row;
    int64_t address, address_id, bytes;
    uint32_t thread_id, stack_id;
    bool is_inherited; /* and so has no place in the table unless it is freed */
};

/*
 * A block whose address was given out again, with no free seen. A realloc is logged after it
 * returns, by when other threads may have had the old address many times.
 */
struct displaced {
    struct block block;
    int64_t ts;
};

/* A child's heap is its parent's as it was at the fork. Blocks are copied only as they go. */
struct heap {
    struct map blocks;                 /* by address */
    ARRAY(struct displaced) displaced; /* the oldest first */
    struct heap *source;
    int64_t forked_ts;
    int64_t inherits_before; /* the order of the source's first block that it does not have */
    size_t inherited_bytes;
    int64_t bequeaths_before; /* no heir has a block from this order on; loaded as 0 */
    LIST_HEAD(, heap) heirs;
    LIST_ENTRY(heap) among_heirs;
};

/* Of a heap, which may be NULL, and those that it inherits from; MAX_HEAP_ANCESTORS at most. */
size_t heap_line_length(const struct heap *heap);
