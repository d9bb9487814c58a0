/* Which threads form a process, and the rows of processes. */
#pragma once

#include "indexer/state/model.h"

/* With no pid and no threads, and one reference. */
struct process *process_new(int64_t founder_tid);

/* The process that one has proved to be, or itself. It may be NULL. */
struct process *process_resolve(struct process *process);

/* Gives a new thread a process of its own, whose pid is not known yet. */
void process_found(struct thread *thread);

/* Moves a new thread from its own process to another's. */
void process_join(struct machine *machine, struct thread *thread, struct process *process);

/* Makes a thread's process the child that `parent` forks now. */
void process_set_forked(struct machine *machine, struct process *process, struct process *parent);

/* Makes a new thread's process a new life of this pid. */
void process_claim_pid(struct machine *machine, struct thread *thread, int64_t pid);

/* The thread is of this pid. It has no effect if its pid is known already. */
void process_learn_pid(struct machine *machine, struct thread *thread, int64_t pid);
void process_learn_parent(struct machine *machine, struct process *process, int64_t ppid);

/* Keeps what is known of the thread's ids in its innermost namespace. */
void thread_learn_namespace(struct machine *machine, struct thread *thread,
                            struct namespace_ids ids);

/* The live process of this pid, or NULL. */
struct process *process_of_pid(const struct machine *machine, int64_t pid);

bool process_leader_has_exited(const struct process *process);

/* The thread of this pid that is in an exec, or NULL. */
struct thread *process_exec_caller(const struct machine *machine, int64_t pid);

/* The thread that is taking over this pid from a dead leader by an exec, or NULL. */
struct thread *process_heir(const struct machine *machine, int64_t pid);

/* Takes a retired thread, and writes it as soon as its pid is known or never will be. */
void process_remove_thread(struct machine *machine, struct thread *thread);

/* After the threads have finished. */
void processes_finish(struct machine *machine);
