/* What happens inside programs, as the rest of the state machine sees it. */
#pragma once

#include "indexer/state/model.h"

/* Spans, the heap, locks and mappings. `current` may be NULL. */
void program_apply(struct machine *machine, struct thread *current, const struct action *action);

/* After an event that has a stack or is a sample, and is no switch. */
void program_sample(struct machine *machine, const struct cpu *cpu, struct thread *current,
                    uint32_t thread_id, const struct action *action);

/* The same for a copy of an event, whose first record had no stack. */
void program_add_stack(struct machine *machine, const struct cpu *cpu, struct thread *current,
                       uint32_t thread_id, const struct action *action);

/* After a switch, whose outgoing thread had this id. */
void program_switch(struct machine *machine, const struct cpu *cpu, uint32_t thread_id,
                    const struct action *action);

/* For the thread's open call, whose entry has a memory request. `path` is its descriptor's. */
void program_enter_mapping_call(struct machine *machine, struct thread *thread);
void program_exit_mapping_call(struct machine *machine, struct thread *thread, int64_t address,
                               struct text path);

/* `child` is of a new process. */
void program_fork(struct machine *machine, struct thread *child, struct thread *parent);

/* Some tracers tell when the old program goes, before they map the new one and report the exec. */
void program_begin_exec(struct machine *machine, struct thread *thread);
void program_finish_exec(struct machine *machine, struct thread *thread);

/* A process proves to be part of another. */
void program_merge(struct machine *machine, struct process *part, struct process *whole);

void program_end_thread(struct machine *machine, struct thread *thread);
void program_end(struct machine *machine, struct process *process, int64_t end_ts);

/* After the processes have ended. */
void program_finish(struct machine *machine);
