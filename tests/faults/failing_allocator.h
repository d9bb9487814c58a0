/* What a test shares with the allocator that it preloads, through a file that both map. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define ALLOCATION_PLAN_VARIABLE "ALLOCATION_PLAN"

struct allocation_plan {
    _Atomic uint64_t count; /* so far, in all threads and children */
    uint64_t failing;       /* from 1; 0 for none */
};
