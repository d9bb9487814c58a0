/* Turns the stack that came with an event into a row of stacks. */
#pragma once

#include "indexer/state/program/frames.h"

/*
 * The thread's open spans stand in for the user's part where none was recorded. `thread` and
 * `recorded` may be NULL. Gives 0 if there is no frame at all.
 */
uint32_t stack_id_of(struct machine *machine, struct thread *thread,
                     const struct recorded_stack *recorded);

/* The same where the process may be known though the thread is not. */
uint32_t stack_id_in(struct machine *machine, struct process *process, const struct thread *thread,
                     const struct recorded_stack *recorded);
