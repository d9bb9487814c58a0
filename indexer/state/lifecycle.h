/* Fork, exec, exit and free. `current` is the thread that the event happened in, or NULL. */
#pragma once

#include "indexer/state/model.h"

void on_fork(struct machine *machine, struct cpu *cpu, const struct thread *current,
             const struct fork_action *action);
void on_rename(struct machine *machine, struct thread *current, const struct task_action *action);

void on_exec(struct machine *machine, const struct thread *current,
             const struct exec_action *action);

/* A new thread's first wake-up, which stands for its fork where that was not recorded. */
void on_wakeup_new(struct machine *machine, struct cpu *cpu, const struct thread *current,
                   const struct task_action *action);

void on_exit_event(struct machine *machine, const struct thread *current,
                   const struct task_action *action);
void on_free(struct machine *machine, const struct task *task);
