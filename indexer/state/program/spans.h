/* Each thread's stack of function calls and marked regions, and the rows of spans. */
#pragma once

#include "indexer/state/model.h"

void on_span_entry(struct machine *machine, struct thread *thread,
                   const struct span_action *action);
void on_span_exit(struct machine *machine, struct thread *thread, const struct span_action *action);

/* The stack of the thread's outermost `depth` spans. */
struct stack spans_stack(struct machine *machine, const struct thread *thread, size_t depth);

/* Charges the state that the thread is leaving to its spans. */
void spans_account_state(struct thread *thread, int64_t dur, bool is_lost);

/* A forked child begins inside its parent's functions. */
void spans_inherit(struct machine *machine, struct thread *child, const struct thread *parent);

/* The thread or its program is gone. */
void spans_end(struct machine *machine, struct thread *thread);
