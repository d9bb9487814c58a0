#include "indexer/state/interrupts.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "indexer/state/strings.h"

static const struct {
    const char *name;
    enum interrupt_source source;
} softirqs[SOFTIRQ_COUNT] = {
    {"HI", SOURCE_UNKNOWN},      {"TIMER", SOURCE_TIMER},   {"NET_TX", SOURCE_NETWORK},
    {"NET_RX", SOURCE_NETWORK},  {"BLOCK", SOURCE_DISK},    {"IRQ_POLL", SOURCE_DISK},
    {"TASKLET", SOURCE_UNKNOWN}, {"SCHED", SOURCE_UNKNOWN}, {"HRTIMER", SOURCE_TIMER},
    {"RCU", SOURCE_UNKNOWN},
};

static enum interrupt_source source_of_handler(const char *name)
{
    static const struct {
        const char *pattern;
        enum interrupt_source source;
    } handlers[] = {
        {"*timer*", SOURCE_TIMER},
        {"HRTIMER", SOURCE_TIMER},
        {"hpet*", SOURCE_TIMER},
        {"twd", SOURCE_TIMER},
        {"nvme*", SOURCE_DISK},
        {"ahci*", SOURCE_DISK},
        {"ata_*", SOURCE_DISK},
        {"mmc*", SOURCE_DISK},
        {"virtio*-req*", SOURCE_DISK},
        {"eth[0-9]*", SOURCE_NETWORK},
        {"en[ops][0-9]*", SOURCE_NETWORK},
        {"iwlwifi*", SOURCE_NETWORK},
        {"reschedule", SOURCE_OTHER_CPU},
        {"call_function*", SOURCE_OTHER_CPU},
        {"IPI", SOURCE_OTHER_CPU},
    };
    for (size_t i = 0; i < COUNT_OF(handlers); i++) {
        if (fnmatch(handlers[i].pattern, name, 0) == 0) {
            return handlers[i].source;
        }
    }
    return SOURCE_UNKNOWN;
}

/* NULL if it has never been named. */
static const struct interrupt_name *remembered_name(struct machine *machine,
                                                    const struct interrupt_action *action)
{
    uint64_t key = (uint64_t)action->number << 3 | action->kind << 1 | action->is_vector;
    struct interrupt_name *known = map_get(&machine->interrupt_names, key);
    struct text name = action->name;
    if (name.length > 0 &&
        (!known || !text_equals(name, (struct text){known->text, known->length}))) {
        free(known);
        known = xmalloc(sizeof *known + name.length + 1);
        *known = (struct interrupt_name){string_id(machine, name), SOURCE_UNKNOWN, name.length};
        memcpy(known->text, name.data, name.length);
        known->text[name.length] = '\0';
        known->source = source_of_handler(known->text);
        map_put(&machine->interrupt_names, key, known);
    }
    return known;
}

static struct interrupt describe(struct machine *machine, const struct interrupt_action *action,
                                 struct interval row)
{
    struct interrupt interrupt = {
        row, action->kind, action->is_vector, SOURCE_UNKNOWN, action->number, UNKNOWN, 0};
    if (action->kind != CONTEXT_SOFTIRQ || action->is_renumbered) {
        const struct interrupt_name *name = remembered_name(machine, action);
        interrupt.name_id = name ? name->id : UNKNOWN;
        interrupt.source = name ? name->source : SOURCE_UNKNOWN;
    } else if (action->number >= 0 && action->number < SOFTIRQ_COUNT) {
        interrupt.source = softirqs[action->number].source;
        interrupt.name_id = constant_string_id(machine, &machine->softirq_name_ids[action->number],
                                               softirqs[action->number].name);
    }
    return interrupt;
}

/* `interrupt` is no longer on the CPU's stack. */
static void write_interrupt(struct machine *machine, struct cpu *cpu, const struct thread *current,
                            struct interrupt *interrupt, int64_t dur, enum edge end)
{
    ADD_ROW(machine->rows, TABLE_INTERRUPTS, interrupt_row) = (struct interrupt_row){
        .key = interrupt->row.key,
        .dur = dur,
        .self_dur = dur - interrupt->nested_dur,
        .cpu = cpu->number,
        .thread_id = id_of(current),
        .kind_id = interrupt->kind,
        .number = interrupt->number,
        .name_id = interrupt->name_id,
        .status_id = end_interval(&interrupt->row, end, cpu->loss_until),
    };
    struct interrupt *outer = innermost_interrupt(cpu);
    *(outer ? &outer->nested_dur : &cpu->unseen_nested_dur) += dur;
}

static void pop(struct machine *machine, struct cpu *cpu, const struct thread *current,
                enum edge end)
{
    struct interrupt *interrupt = &cpu->interrupts[--cpu->depth];
    write_interrupt(machine, cpu, current, interrupt, machine->now - interrupt->row.key.ts, end);
}

/* The depth of the innermost open interrupt that the action names, counting from 1; or 0. */
static size_t depth_of(const struct cpu *cpu, const struct interrupt_action *action)
{
    size_t depth = cpu->depth;
    for (; depth > 0; depth--) {
        const struct interrupt *open = &cpu->interrupts[depth - 1];
        if (open->kind == action->kind && open->is_vector == action->is_vector &&
            (open->number == action->number || !is_known(action->number))) {
            break;
        }
    }
    return depth;
}

void on_interrupt_entry(struct machine *machine, struct cpu *cpu,
                        const struct interrupt_action *action)
{
    if (action->has_no_exit) {
        cpu->exitless_ts = machine->now;
        on_page_fault(machine, cpu, cpu->thread, action);
        return;
    }
    /* Only a trap nests in itself, so any other that is still open has lost its exit. */
    size_t stale = action->kind == CONTEXT_TRAP ? 0 : depth_of(cpu, action);
    stale = cpu->depth == MAX_INTERRUPT_DEPTH ? 1 : stale;
    while (stale > 0 && cpu->depth >= stale) {
        pop(machine, cpu, cpu->thread, EDGE_UNSEEN);
    }
    cpu->interrupts[cpu->depth++] =
        describe(machine, action, begin_interval(machine, TABLE_INTERRUPTS, EDGE_SEEN));
}

static void exit_unentered(struct machine *machine, struct cpu *cpu, const struct thread *current,
                           const struct interrupt_action *action)
{
    bool is_from_before = cpu->depth == 0 && cpu->unseen_count > 0;
    struct interval row = {0};
    if (is_from_before) {
        row.key = cpu->unseen[--cpu->unseen_count];
    } else {
        row = begin_interval(machine, TABLE_INTERRUPTS,
                             cpu->loss_until > 0 ? EDGE_LOST : EDGE_UNSEEN);
    }
    struct interrupt interrupt = describe(machine, action, row);
    if (is_from_before) {
        interrupt.nested_dur = cpu->unseen_nested_dur;
        cpu->unseen_nested_dur = 0;
    }
    write_interrupt(machine, cpu, current, &interrupt, machine->now - row.key.ts, EDGE_SEEN);
}

void on_interrupt_exit(struct machine *machine, struct cpu *cpu, const struct thread *current,
                       const struct interrupt_action *action)
{
    size_t depth = depth_of(cpu, action);
    if (depth == 0) {
        exit_unentered(machine, cpu, current, action);
        return;
    }
    while (cpu->depth > depth) {
        pop(machine, cpu, current, EDGE_UNSEEN);
    }
    pop(machine, cpu, current, EDGE_SEEN);
}

void on_page_fault(struct machine *machine, struct cpu *cpu, const struct thread *current,
                   const struct interrupt_action *action)
{
    struct interrupt fault =
        describe(machine, action, begin_interval(machine, TABLE_INTERRUPTS, EDGE_SEEN));
    write_interrupt(machine, cpu, current, &fault, 0, EDGE_UNSEEN);
}

void on_dump_interrupt(struct machine *machine, const struct interrupt_action *action)
{
    remembered_name(machine, action);
}

void interrupt_serves(struct cpu *cpu, enum interrupt_source source)
{
    struct interrupt *interrupt = serving_interrupt(cpu);
    if (interrupt) {
        interrupt->source = source;
    }
}

int64_t interrupt_source_id(struct machine *machine, const struct interrupt *interrupt)
{
    static const char *const words[SOURCE_COUNT] = {
        [SOURCE_TIMER] = "timer",
        [SOURCE_DISK] = "disk",
        [SOURCE_NETWORK] = "network",
    };
    return constant_string_id(machine, &machine->source_ids[interrupt->source],
                              words[interrupt->source]);
}

void interrupts_begin_observing(struct machine *machine, struct cpu *cpu)
{
    if (!machine->options.has_interrupts || cpu->depth > 0 || cpu->unseen_count > 0) {
        return;
    }
    cpu->unseen_nested_dur = 0;
    while (cpu->unseen_count < UNSEEN_INTERRUPTS) {
        cpu->unseen[cpu->unseen_count++] = take_key(machine, TABLE_INTERRUPTS);
    }
}

void interrupts_cut_open(struct machine *machine, struct cpu *cpu, enum edge end)
{
    while (cpu->depth > 0) {
        pop(machine, cpu, cpu->thread, end);
    }
    while (cpu->unseen_count > 0) {
        row_batch_cancel(machine->rows, TABLE_INTERRUPTS, cpu->unseen[--cpu->unseen_count]);
    }
}

void traps_leave_cpu(const struct cpu *cpu, struct thread *thread)
{
    size_t count = 0;
    for (; count < cpu->depth && count < MAX_SLEEPING_TRAPS &&
           cpu->interrupts[count].kind == CONTEXT_TRAP;
         count++) {
        thread->trap_numbers[count] = cpu->interrupts[count].number;
    }
    thread->trap_count = count;
}

void traps_resume(struct machine *machine, struct cpu *cpu, struct thread *thread)
{
    /* During a loss it may have run, and left them. */
    size_t count = machine->loss_until > thread->left_cpu_ts ? 0 : thread->trap_count;
    for (size_t i = 0; i < count; i++) {
        const struct interrupt_action trap = {CONTEXT_TRAP, .number = thread->trap_numbers[i]};
        cpu->interrupts[cpu->depth++] =
            describe(machine, &trap, begin_interval(machine, TABLE_INTERRUPTS, EDGE_UNSEEN));
    }
    thread->trap_count = 0;
}

void interrupts_free(struct machine *machine)
{
    map_free(&machine->interrupt_names, free);
}
