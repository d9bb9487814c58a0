/* data.frameinfo: the call stacks that records refer to by key. */
#pragma once

#include "indexer/readers/gprofng/experiment.h"

struct stacks;

struct stacks *stacks_load(struct reading *reading);

/* The value of a stack field: addresses as JSON, with a negative last one if more are missing. */
int64_t stacks_find(struct stacks *stacks, uint64_t key);

/* Reports the keys that were not found, and frees. */
void stacks_close(struct stacks *stacks);
