/* Pairs the entries and exits of system calls, for the rows of syscalls. */
#pragma once

#include "indexer/state/call_types.h"

void on_call_entry(struct machine *machine, struct thread *thread,
                   const struct call_entry_action *action);
void on_call_arguments(struct machine *machine, struct thread *thread,
                       const struct call_entry_action *action);
void on_call_exit(struct machine *machine, struct thread *thread,
                  const struct call_exit_action *action);

/* A thread that is seen for the first time may be in the middle of a call. */
void call_suspect(struct machine *machine, struct thread *thread);

/* Charges the state that the thread is leaving to its call. */
void call_account_state(struct machine *machine, struct thread *thread, enum edge end);

/* The thread's next events may be missing. Unless it is `seen_now`, some may be already. */
void call_cut(struct machine *machine, struct thread *thread, bool seen_now);

/* The thread is gone, or the trace is over. */
void call_end_with_thread(struct machine *machine, struct thread *thread, bool has_died);

static inline bool call_has_effect(const struct thread *thread, enum call_effect effect)
{
    return thread->call.phase == CALL_OPEN && thread->call.entry.type->effect == effect;
}

static inline bool call_is_exec(const struct thread *thread)
{
    return call_has_effect(thread, EFFECT_EXEC);
}

/* The id of the call that the thread is certainly in, or UNKNOWN. */
static inline int64_t call_certain_id(const struct thread *thread)
{
    return thread->call.phase == CALL_OPEN && !thread->call.row.is_lost
               ? thread->call.entry.type->id
               : UNKNOWN;
}

/* The flags of the fork that the thread is making, or UNKNOWN. */
int64_t call_clone_flags(const struct thread *thread);

/* Whether an exit is a new child's return from the call that made it. */
bool call_exit_is_birth(const struct call_exit_action *action);

/* Whether the exit cannot be this thread's: it is born a second time, or has a second pid. */
bool call_exit_is_anothers(const struct thread *thread, const struct call_exit_action *action);

static inline bool call_exit_is_exec(const struct call_exit_action *action)
{
    return action->type && action->type->effect == EFFECT_EXEC && action->ret == 0;
}
