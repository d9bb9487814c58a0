/* Who is on each CPU, and the rows of cpu_slices. */
#pragma once

#include "indexer/state/model.h"

struct cpu *cpu_add(struct machine *machine, int32_t number);

static inline bool cpu_exists(const struct machine *machine, int64_t number)
{
    return (uint64_t)number < machine->cpus.count && machine->cpus.items[number];
}

/* NULL for a negative number. */
static inline struct cpu *cpu_of(struct machine *machine, int32_t number)
{
    if (cpu_exists(machine, number)) {
        return machine->cpus.items[number];
    }
    return number < 0 ? NULL : cpu_add(machine, number);
}

/* The thread that has this tid on this CPU, made if it is new. */
struct thread *cpu_thread(struct machine *machine, struct cpu *cpu, int64_t tid);

/* Ends the slice, and its thread's running state. The thread is left with no state. */
void cpu_end_slice(struct machine *machine, struct cpu *cpu, int64_t end_state, enum edge end);

/* Begins a slice of a thread that has no state, or of NULL. */
void cpu_begin_slice(struct machine *machine, struct cpu *cpu, struct thread *thread,
                     enum edge start);

/* From here it is not known who is on the CPU, nor what became of the thread that was. */
void cpu_lose_track(struct machine *machine, struct cpu *cpu);

/* The thread is on the CPU, although no switch put it there. */
void cpu_find_thread(struct machine *machine, struct cpu *cpu, struct thread *thread);

/*
 * Ends the state of a thread that proves to have been running unseen, taking it off any CPU that
 * it was believed to be on.
 */
void thread_ran_unseen(struct machine *machine, struct cpu *cpu, struct thread *thread);

/* Takes a thread off the CPU that it was believed to be on, for one that shows it elsewhere. */
void cpu_evict(struct machine *machine, struct thread *thread);

void cpus_finish(struct machine *machine);
