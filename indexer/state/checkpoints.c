#include "indexer/state/checkpoints.h"

#include "indexer/state/calls.h"

enum {
    /* A window's query reads the rows of up to this many events before the window. */
    MIN_EVENTS_APART = 8192,
    /* With these, checkpoints take about a byte an event however many rows each has. */
    EVENTS_PER_ROW = 32,
};

static void save_thread(struct machine *machine, const struct thread *thread)
{
    const struct interval *state = &thread->state_row;
    const struct call *call = &thread->call;
    bool may_be_in_call = call->phase == CALL_OPEN || call->phase == CALL_POSSIBLE;
    enum mode outside_calls = call->phase == CALL_NONE || thread->base_mode == MODE_KERNEL
                                  ? thread->base_mode
                                  : MODE_UNKNOWN;
    int64_t open_slice_dur = thread->cpu ? machine->now - thread->cpu->slice.key.ts : 0;
    ADD_ROW(machine->rows, TABLE_CHECKPOINT_THREADS, checkpoint_thread_row) =
        (struct checkpoint_thread_row){
            .checkpoint_id = machine->last_checkpoint_id,
            .thread_id = thread->id,
            .cpu_dur = machine->options.has_switches ? thread->cpu_dur + open_slice_dur : UNKNOWN,
            .state_id = state->is_open ? thread->state : UNKNOWN,
            .state_ts = state->is_open ? state->key.ts : UNKNOWN,
            .state_seq = state->is_open ? state->key.seq : UNKNOWN,
            .mode_id = is_known(call_certain_id(thread)) ? MODE_SYSCALL : outside_calls,
            .syscall_id = call_certain_id(thread),
            .syscall_ts = may_be_in_call ? call->row.key.ts : UNKNOWN,
            .syscall_seq = may_be_in_call ? call->row.key.seq : UNKNOWN,
            .lock_ts = thread->lock_wait.row.is_open ? thread->lock_wait.row.key.ts : UNKNOWN,
        };
}

static void save_spans(struct machine *machine, const struct thread *thread)
{
    for (size_t depth = 0; depth < thread->spans.count; depth++) {
        struct row_key key = thread->spans.items[depth].row.key;
        ADD_ROW(machine->rows, TABLE_CHECKPOINT_SPANS, checkpoint_span_row) =
            (struct checkpoint_span_row){machine->last_checkpoint_id, thread->id, (int64_t)depth,
                                         key.ts, key.seq};
    }
}

static void save_interrupt(struct machine *machine, const struct cpu *cpu, int64_t depth,
                           int64_t kind, struct row_key key)
{
    ADD_ROW(machine->rows, TABLE_CHECKPOINT_INTERRUPTS, checkpoint_interrupt_row) =
        (struct checkpoint_interrupt_row){
            machine->last_checkpoint_id, cpu->number, depth, kind, key.ts, key.seq};
}

static void save_cpu(struct machine *machine, const struct cpu *cpu)
{
    const struct interval *slice = &cpu->slice;
    ADD_ROW(machine->rows, TABLE_CHECKPOINT_CPUS, checkpoint_cpu_row) = (struct checkpoint_cpu_row){
        .checkpoint_id = machine->last_checkpoint_id,
        .cpu = cpu->number,
        .thread_id = id_of(cpu->thread),
        .slice_ts = slice->is_open ? slice->key.ts : UNKNOWN,
        .slice_seq = slice->is_open ? slice->key.seq : UNKNOWN,
    };
    for (size_t i = 0; i < cpu->unseen_count; i++) {
        save_interrupt(machine, cpu, (int64_t)i - UNSEEN_INTERRUPTS, UNKNOWN, cpu->unseen[i]);
    }
    for (size_t i = 0; i < cpu->depth; i++) {
        const struct interrupt *interrupt = &cpu->interrupts[i];
        save_interrupt(machine, cpu, (int64_t)i, interrupt->kind, interrupt->row.key);
    }
}

/* Returns for how many threads, spans and CPUs it has rows. */
static uint64_t save_checkpoint(struct machine *machine, int64_t ts)
{
    uint64_t rows = 0;
    machine->now = ts;
    ADD_ROW(machine->rows, TABLE_CHECKPOINTS, checkpoint_row) =
        (struct checkpoint_row){++machine->last_checkpoint_id, ts, (int64_t)machine->events};
    for (const struct thread *thread = TAILQ_FIRST(&machine->threads); thread;
         thread = TAILQ_NEXT(thread, by_id)) {
        save_thread(machine, thread);
        save_spans(machine, thread);
        rows += 1 + thread->spans.count;
    }
    for (size_t i = 0; i < machine->cpus.count; i++) {
        if (machine->cpus.items[i]) {
            save_cpu(machine, machine->cpus.items[i]);
            rows++;
        }
    }
    return rows;
}

static uint64_t spacing(const struct machine *machine, uint64_t rows)
{
    if (machine->options.checkpoint_every) {
        return machine->options.checkpoint_every;
    }
    return rows * EVENTS_PER_ROW > MIN_EVENTS_APART ? rows * EVENTS_PER_ROW : MIN_EVENTS_APART;
}

void advance_to_checkpoint(struct machine *machine, int64_t ts)
{
    if (ts < machine->options.from_ts) {
        return;
    }
    uint64_t rows = 0;
    if (machine->last_checkpoint_id == 0) {
        rows = save_checkpoint(machine, machine->options.from_ts);
    } else if (ts < machine->options.to_ts) {
        rows = save_checkpoint(machine, ts);
    }
    uint64_t apart = spacing(machine, rows);
    machine->next_checkpoint_events =
        apart < UINT64_MAX - machine->events ? machine->events + apart : UINT64_MAX;
}

void checkpoints_finish(struct machine *machine)
{
    if (machine->now < machine->options.to_ts) {
        save_checkpoint(machine, machine->now);
    }
}
