/* Each process's live heap blocks, and the rows of allocations. */
#pragma once

#include "indexer/state/model.h"

/* False if it frees a block that is not known. `process` and `thread` may be NULL. */
bool on_heap(struct machine *machine, struct process *process, struct thread *thread,
             const struct action *action);

/* Gives the action's stack to the block that an earlier record of it made. */
void heap_add_stack(struct machine *machine, struct process *process, const struct thread *thread,
                    const struct action *action);

void heap_inherit(struct machine *machine, struct process *child, struct process *parent);

/* Writes the blocks that were never freed as living until `end_ts`, and sets `*heap` to NULL. */
void heap_end(struct machine *machine, struct heap **heap, int64_t end_ts);

/* For an exec that shows late, when this thread of the new program has blocks already. */
void heap_end_all_but(struct machine *machine, struct process *process, const struct thread *kept);
