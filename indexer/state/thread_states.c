#include "indexer/state/thread_states.h"

#include "indexer/state/calls.h"
#include "indexer/state/cpus.h"
#include "indexer/state/files.h"
#include "indexer/state/issues.h"
#include "indexer/state/program/spans.h"

enum {
    /* A CPU that is recorded but idle has woken up, and shown it, by then. */
    UNSEEN_CPU_GRACE_NS = 1000000,
};

bool state_is_exposed(const struct machine *machine, const struct thread *thread)
{
    return thread->state_row.is_lost || exposed_until(machine, thread) > thread->state_row.key.ts;
}

void doubt_wait_for_unseen_cpu(struct machine *machine, struct thread *thread, bool is_woken_again)
{
    struct interval *row = &thread->state_row;
    int64_t target = thread->target_cpu;
    if (thread->state != STATE_RUNNABLE || target < 0 || target >= MAX_CPUS ||
        cpu_exists(machine, target) || !row->is_open || state_is_exposed(machine, thread) ||
        (!is_woken_again && machine->now - row->key.ts < UNSEEN_CPU_GRACE_NS)) {
        return;
    }
    row->is_lost = true;
    const struct data_issue fault = {
        .kind = "missing_context",
        .cpu = (int32_t)target,
        .count = 1,
        .detail = text_of("a thread was sent to this CPU before it showed any event; "
                          "while a CPU is not recorded, a run there passes for a sleep"),
    };
    machine_note_fault(machine, row->key.ts, &fault);
}

static void write_wakeup(struct machine *machine, struct thread *thread, int64_t latency)
{
    thread->wakeup_row.is_open = false;
    ADD_ROW(machine->rows, TABLE_WAKEUPS, wakeup_row) = (struct wakeup_row){
        .key = thread->wakeup_row.key,
        .cpu = thread->target_cpu,
        .thread_id = thread->id,
        .latency = latency,
        .waker_kind_id = thread->waker.kind,
        .waker_thread_id = thread->waker.thread_id,
        .waker_interrupt_id = thread->waker.interrupt_name_id,
        .waker_cpu = thread->waker.cpu,
        .waker_source_id = thread->waker.source_id,
    };
}

static inline void write_state(struct machine *machine, const struct thread *thread, int64_t dur,
                               enum status status)
{
    /* The event that first shows a thread often tells its state too. */
    if (thread->state == STATE_UNKNOWN && dur == 0) {
        row_batch_cancel(machine->rows, TABLE_THREAD_STATES, thread->state_row.key);
        return;
    }
    bool is_runnable = thread->state == STATE_RUNNABLE;
    ADD_ROW(machine->rows, TABLE_THREAD_STATES, thread_state_row) = (struct thread_state_row){
        .key = thread->state_row.key,
        .dur = dur,
        .thread_id = thread->id,
        .state_id = thread->state,
        .reason_id = thread->reason_id,
        .cpu = thread->cpu   ? thread->cpu->number
               : is_runnable ? thread->target_cpu
                             : UNKNOWN,
        .syscall_id = thread->state_syscall_id,
        .stack_id = thread->stack_id ? thread->stack_id : UNKNOWN,
        .status_id = status,
    };
}

enum status leave_state(struct machine *machine, struct thread *thread, enum edge end)
{
    struct interval *row = &thread->state_row;
    if (!row->is_open) {
        return STATUS_NO_START;
    }
    int64_t dur = machine->now - row->key.ts;
    enum status status = end_interval(row, end, exposed_until(machine, thread));
    write_state(machine, thread, dur, status);
    if (thread->wakeup_row.is_open) {
        write_wakeup(machine, thread, status == STATUS_COMPLETE ? dur : UNKNOWN);
    }
    call_account_state(machine, thread, end);
    if (thread->spans.count > 0) {
        spans_account_state(thread, dur, status == STATUS_LOST);
    }
    if (status == STATUS_LOST) {
        thread->was_exposed = true;
        thread->stack_id = 0;
        if (!thread->cpu) {
            files_doubt(machine, thread);
        }
    }
    return status;
}

void enter_state(struct machine *machine, struct thread *thread, enum thread_state state,
                 enum edge start)
{
    thread->state = state;
    thread->reason_id = UNKNOWN;
    thread->target_cpu = UNKNOWN;
    thread->slept_dur = UNKNOWN;
    if (state != STATE_RUNNABLE) {
        thread->stack_id = 0;
    }
    thread->state_syscall_id =
        state == STATE_RUNNING || machine->lacks_call_exits ? UNKNOWN : call_certain_id(thread);
    if (!thread->is_idle && machine->options.has_switches) {
        thread->state_row = begin_interval(machine, TABLE_THREAD_STATES, start);
    }
}

void enter_runnable(struct machine *machine, struct thread *thread, enum runnable_reason reason,
                    enum edge start)
{
    enter_state(machine, thread, STATE_RUNNABLE, start);
    thread->reason_id = reason;
    thread->slept_dur = reason == REASON_WAKEUP ? UNKNOWN : 0;
}

void enter_woken(struct machine *machine, struct thread *thread, enum runnable_reason reason,
                 struct waker waker, enum edge start)
{
    enter_runnable(machine, thread, reason, start);
    thread->waker = waker;
    thread->has_early_waker = false;
    if (thread->state_row.is_open) {
        thread->wakeup_row = begin_interval(machine, TABLE_WAKEUPS, start);
    }
}
