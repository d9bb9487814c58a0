/* The rows of lock_waits. A futex wait inside a library's traced call is part of that one row. */
#pragma once

#include "indexer/state/model.h"

void on_lock_request(struct machine *machine, struct thread *thread, const struct action *action);
void on_lock_grant(struct machine *machine, struct thread *thread, const struct action *action);

/* Gives a request's stack to the wait that an earlier record of it began. */
void locks_add_stack(struct machine *machine, struct thread *thread, const struct action *action);

void locks_enter_futex(struct machine *machine, struct thread *thread,
                       const struct call_entry_action *action);

/* A system call has ended while the thread has a wait open. */
void locks_end_call(struct machine *machine, struct thread *thread, const struct syscall_row *call);

/* An event of the thread has a stack, which tells more of a futex wait than its spans did. */
void locks_note_stack(struct thread *thread, uint32_t stack_id);

/* The thread or its program is gone. */
void locks_end(struct machine *machine, struct thread *thread);
