/* The lives of threads, and the rows of threads and thread_names. */
#pragma once

#include "indexer/state/model.h"

enum {
    /* The kernel's PID_MAX_LIMIT. */
    MAX_TID = 4 * 1024 * 1024,
};

static inline struct thread *thread_find(const struct machine *machine, int64_t tid)
{
    return map_get(&machine->threads_by_tid, (uint64_t)tid);
}

/* A thread with no state, descriptors or name yet, alone in a process of unknown pid. */
struct thread *thread_new(struct machine *machine, int64_t tid);
struct thread *thread_new_idle(struct machine *machine);

/* A thread that was there before it was seen, in this state. */
struct thread *thread_discover(struct machine *machine, int64_t tid, enum thread_state state);

/* The thread that has a tid; if none has, a new one in an unknown state. */
struct thread *thread_of(struct machine *machine, int64_t tid);

/* The same for a tid that is about to run, and so cannot be that of a dead thread. */
struct thread *thread_alive_of(struct machine *machine, int64_t tid);

void thread_set_name(struct machine *machine, struct thread *thread, struct text name);

static inline bool thread_has_name(const struct thread *thread, struct text name)
{
    return text_equals(name, (struct text){thread->name.bytes, thread->name.length});
}

static inline void thread_rename(struct machine *machine, struct thread *thread, struct text name)
{
    if (name.length > 0 && !thread_has_name(thread, name)) {
        thread_set_name(machine, thread, name);
    }
}

/* Whether the thread may be in an exec, in which it takes this tid from its leader. */
bool thread_may_take_tid(const struct thread *thread, int64_t tid);
void thread_take_leader_tid(struct machine *machine, struct thread *thread, int64_t tid);

/* The thread has left a CPU for the last time, as STATE_ZOMBIE or STATE_DEAD. */
void thread_die(struct machine *machine, struct thread *thread, enum thread_state state);

/* Ends the thread's rows and lets go of it. `end` is how well the end of its state is known. */
void thread_retire(struct machine *machine, struct thread *thread, enum edge end);

/* Retires a thread whose tid proves to have passed to another. */
void thread_supersede(struct machine *machine, struct thread *thread);

/*
 * An event shows that the tid is not this thread's. If a loss can have hidden its end, returns the
 * new thread that takes its place, and otherwise the thread itself.
 */
struct thread *thread_successor(struct machine *machine, struct thread *thread);

/* The same if the thread is known to be of another process than `pid`, which may be UNKNOWN. */
static inline struct thread *thread_with_pid(struct machine *machine, struct thread *thread,
                                             int64_t pid)
{
    bool differs = pid > 0 && pid != thread->process->pid && is_known(thread->process->pid);
    return differs ? thread_successor(machine, thread) : thread;
}

/* Whether the tid's last bearer was seen to end. */
bool tid_is_dead(const struct machine *machine, int64_t tid);

/* Writes the row of a retired thread, and frees it. `process` is NULL if its pid is unknown. */
void thread_write(struct machine *machine, struct thread *thread, const struct process *process);

/* Where no event will tell when they are gone, retires the threads that have exited. */
void threads_sweep(struct machine *machine);

void threads_finish(struct machine *machine);
