/* Named ranges of addresses, which may nest. They are all added, then sorted, then searched. */
#pragma once

#include <stdint.h>

#include "common/memory.h"

/* Which of several names for one range is shown: the lowest. */
enum rank {
    RANK_GLOBAL,
    RANK_WEAK,
    RANK_LOCAL,
    RANK_LAST_RESORT,
};

struct range {
    uint64_t start, end;
    const char *name; /* not owned; may be NULL */
    uint32_t number;  /* for the owner's use */
    enum rank rank;
    size_t outer; /* 1 + the index of the range that this starts in, or 0 */
};

/* Starts as all zeros. Its owner frees `items`. */
struct ranges {
    struct range *items;
    size_t count;
    size_t capacity;
};

/* An empty range is left out. */
void ranges_add(struct ranges *ranges, struct range range);

/* Of ranges that start together it keeps the longest, and of those the best named. */
void ranges_sort(struct ranges *ranges);

/* The innermost range that holds the address, or NULL. */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);
