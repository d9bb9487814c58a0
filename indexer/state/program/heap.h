/* Each process's live heap blocks, and the rows of allocations. */
#pragma once

#include "indexer/state/model.h"

/* `thread` may be NULL. */
void on_heap(struct machine *machine, struct thread *thread, const struct action *action);

void heap_inherit(struct machine *machine, struct process *child, struct process *parent);

/* Writes the blocks that were never freed as living until `end_ts`, and sets `*heap` to NULL. */
void heap_end(struct machine *machine, struct heap **heap, int64_t end_ts);
