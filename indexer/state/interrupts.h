/* Each CPU's stack of interrupts, and their rows. `current` is the interrupted thread, or NULL. */
#pragma once

#include "indexer/state/model.h"

/* The name that a line or vector was last seen with. */
struct interrupt_name {
    int64_t id;
    enum interrupt_source source;
    size_t length;
    char text[];
};

void on_interrupt_entry(struct machine *machine, struct cpu *cpu,
                        const struct interrupt_action *action);
void on_interrupt_exit(struct machine *machine, struct cpu *cpu, const struct thread *current,
                       const struct interrupt_action *action);
void on_page_fault(struct machine *machine, struct cpu *cpu, const struct thread *current,
                   const struct interrupt_action *action);
void on_dump_interrupt(struct machine *machine, const struct interrupt_action *action);

/* `cpu` may be NULL. */
static inline struct interrupt *innermost_interrupt(const struct cpu *cpu)
{
    return cpu && cpu->depth > 0 ? (struct interrupt *)&cpu->interrupts[cpu->depth - 1] : NULL;
}

/* A trap is its thread's own doing, so this passes over them. `cpu` may be NULL. */
static inline struct interrupt *serving_interrupt(const struct cpu *cpu)
{
    for (size_t depth = cpu ? cpu->depth : 0; depth > 0; depth--) {
        if (cpu->interrupts[depth - 1].kind != CONTEXT_TRAP) {
            return (struct interrupt *)&cpu->interrupts[depth - 1];
        }
    }
    return NULL;
}

/* After a loss, a CPU may be in an interrupt whose entry was not seen. `cpu` may be NULL. */
static inline bool may_be_in_interrupt(const struct machine *machine, const struct cpu *cpu)
{
    return cpu && (serving_interrupt(cpu) || cpu->in_thread_ts < cpu->exitless_ts ||
                   (machine->options.has_interrupts && cpu->in_thread_ts < cpu->loss_until));
}

/* An event shows what the CPU's current interrupt, if there is one, is doing. */
void interrupt_serves(struct cpu *cpu, enum interrupt_source source);

/* The id in `strings` of what the interrupt serves, or UNKNOWN. */
int64_t interrupt_source_id(struct machine *machine, const struct interrupt *interrupt);

/* The CPU may be in interrupts whose entries came before the trace. */
void interrupts_begin_observing(struct machine *machine, struct cpu *cpu);

void interrupts_cut_open(struct machine *machine, struct cpu *cpu, enum edge end);

/* Ends the open interrupts of a CPU, whose exits will not be seen. */
static inline void interrupts_cut(struct machine *machine, struct cpu *cpu, enum edge end)
{
    if (cpu->depth > 0 || cpu->unseen_count > 0) {
        interrupts_cut_open(machine, cpu, end);
    }
}

/* A trap can sleep. It has a row for each stay on a CPU, and goes with its thread in between. */
void traps_leave_cpu(const struct cpu *cpu, struct thread *thread);
void traps_resume(struct machine *machine, struct cpu *cpu, struct thread *thread);

/* No system call begins or ends inside a trap, so those still open have lost their exits. */
static inline void traps_end_at_call(struct machine *machine, struct cpu *cpu)
{
    if (cpu->depth > 0 && cpu->interrupts[0].kind == CONTEXT_TRAP) {
        interrupts_cut_open(machine, cpu, EDGE_UNSEEN);
    }
}

void interrupts_free(struct machine *machine);
