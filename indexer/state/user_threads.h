/* Whose a user-space event is. It has at most the ids of its own PID namespace. */
#pragma once

#include "indexer/state/model.h"

/* The tids that have had one vtid in some namespace. */
struct namesakes {
    ARRAY(int64_t) tids;
};

/* NULL unless the trace singles one out. `cpu` may be NULL. */
struct thread *user_thread_of(struct machine *machine, struct cpu *cpu,
                              const struct event_context *context);

/* For an event whose thread is not known. NULL if its process is not either. */
struct process *user_process_of(struct machine *machine, const struct event_context *context);

/* A child logs under its parent's ids until it executes a file or its tracer learns of the fork. */
void user_thread_fork(struct thread *child, const struct thread *parent);

/* Lets the thread be found by the vtid that it has just been given. */
void user_thread_list(struct machine *machine, const struct thread *thread);

void user_threads_free(struct machine *machine);
