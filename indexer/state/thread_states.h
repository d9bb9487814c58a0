/* A thread's state, and the rows of thread_states and wakeups. */
#pragma once

#include "indexer/state/model.h"

/* Whether a loss may have touched the thread since its state began. */
bool state_is_exposed(const struct machine *machine, const struct thread *thread);

/*
 * Marks a wait as lost if it is for a CPU that the trace has not shown, as when only some were
 * recorded. Call it before `target_cpu` changes. A thread that is woken again must have run.
 */
void doubt_wait_for_unseen_cpu(struct machine *machine, struct thread *thread, bool is_woken_again);

/* Ends the open row, if there is one, and returns its status. Call it before `cpu` changes. */
enum status leave_state(struct machine *machine, struct thread *thread, enum edge end);

void enter_state(struct machine *machine, struct thread *thread, enum thread_state state,
                 enum edge start);

void enter_runnable(struct machine *machine, struct thread *thread, enum runnable_reason reason,
                    enum edge start);

/* Turns a thread runnable now, with a row of wakeups that waits for its latency. */
void enter_woken(struct machine *machine, struct thread *thread, enum runnable_reason reason,
                 struct waker waker, enum edge start);
