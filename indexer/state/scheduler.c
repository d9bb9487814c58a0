#include "indexer/state/scheduler.h"

#include "indexer/state/calls.h"
#include "indexer/state/cpus.h"
#include "indexer/state/interrupts.h"
#include "indexer/state/issues.h"
#include "indexer/state/losses.h"
#include "indexer/state/thread_states.h"
#include "indexer/state/threads.h"

/* Encodings clash on dead and zombie, but a thread that has exited is neither idle nor stopped. */
static enum thread_state state_left_in(const struct thread *thread, enum thread_state reported)
{
    if (reported == STATE_STOPPED && thread->has_exited) {
        return STATE_ZOMBIE;
    }
    return reported == STATE_IDLE && thread->has_exited ? STATE_DEAD : reported;
}

/* Ends the CPU's slice, and returns the thread that the switch takes off it, with no state. */
static struct thread *take_off_cpu(struct machine *machine, struct cpu *cpu,
                                   const struct switch_action *action)
{
    struct thread *believed = cpu->thread;
    bool trusts_belief =
        action->has_doubtful_prev && believed && cpu->loss_until <= cpu->slice.key.ts;
    int64_t tid = trusts_belief ? believed->tid : action->prev.tid;
    if (believed && believed->tid != tid && thread_may_take_tid(believed, tid)) {
        thread_take_leader_tid(machine, believed, tid);
    }
    if (believed && believed->tid == tid) {
        traps_leave_cpu(cpu, believed);
        interrupts_cut(machine, cpu, EDGE_UNSEEN);
        cpu->prio = is_known(cpu->prio) ? cpu->prio : action->prev.prio;
        cpu_end_slice(machine, cpu, state_left_in(believed, action->prev_state), EDGE_SEEN);
        return believed;
    }

    if (believed && cpu->loss_until <= cpu->slice.key.ts) {
        note_contradiction(machine, cpu, "tid %lld was switched in, but %lld is switched out",
                           (long long)believed->tid, (long long)tid);
        cpu->is_doubtful = machine->is_doubtful = true;
    }
    interrupts_cut(machine, cpu, believed ? EDGE_LOST : EDGE_UNSEEN);
    if (believed) {
        call_cut(machine, believed, false);
    }
    cpu_end_slice(machine, cpu, UNKNOWN, believed ? EDGE_LOST : EDGE_SEEN);
    if (believed) {
        enter_state(machine, believed, STATE_UNKNOWN, EDGE_LOST);
    }
    struct thread *outgoing = cpu_thread(machine, cpu, tid);
    thread_ran_unseen(machine, cpu, outgoing);
    outgoing->trap_count = 0;
    return outgoing;
}

static void settle_outgoing(struct machine *machine, struct thread *thread, enum thread_state state)
{
    thread->left_cpu_ts = machine->now;
    thread->was_only_dumped = false;
    if (thread->is_idle) {
        return;
    }
    if (state == STATE_RUNNABLE) {
        enter_runnable(machine, thread, REASON_PREEMPTED, EDGE_SEEN);
    } else if (state == STATE_DEAD || state == STATE_ZOMBIE) {
        thread_die(machine, thread, state);
    } else {
        enter_state(machine, thread, state, EDGE_SEEN);
    }
}

/* Ends the state of the incoming thread, and says in the row how long it waited. */
static void end_wait(struct machine *machine, struct cpu *cpu, struct thread *thread,
                     struct context_switch_row *row)
{
    if (thread->cpu) {
        cpu_evict(machine, thread);
    }
    bool was_runnable = thread->state == STATE_RUNNABLE;
    int64_t since = thread->state_row.key.ts;
    doubt_wait_for_unseen_cpu(machine, thread, false);
    thread->target_cpu = cpu->number;
    enum status status = leave_state(machine, thread, EDGE_SEEN);
    row->ready_dur = was_runnable && status == STATUS_COMPLETE ? machine->now - since : UNKNOWN;
    row->wait_dur = is_known(row->ready_dur) ? thread->slept_dur : UNKNOWN;
}

static struct thread *incoming_thread(struct machine *machine, struct cpu *cpu,
                                      const struct task *next)
{
    struct thread *thread =
        next->tid == 0 ? cpu_thread(machine, cpu, 0) : thread_alive_of(machine, next->tid);
    thread_rename(machine, thread, next->name);
    return thread;
}

/* A switch that does not say who leaves begins a slice, but has no row. */
static void switch_from_unknown(struct machine *machine, struct cpu *cpu, const struct task *next)
{
    if (cpu->thread) {
        cpu_lose_track(machine, cpu);
    }
    interrupts_cut(machine, cpu, EDGE_UNSEEN);
    cpu_end_slice(machine, cpu, UNKNOWN, EDGE_SEEN);
    cpu->in_thread_ts = machine->now;
    cpu->previous_tid = UNKNOWN;
    struct thread *incoming = incoming_thread(machine, cpu, next);
    end_wait(machine, cpu, incoming, &(struct context_switch_row){0});
    cpu_begin_slice(machine, cpu, incoming, EDGE_SEEN);
    cpu->prio = next->prio;
}

uint32_t on_switch(struct machine *machine, struct cpu *cpu, const struct switch_action *action)
{
    machine->options.has_switches = true;
    if (!is_known(action->prev.tid)) {
        switch_from_unknown(machine, cpu, &action->next);
        return 0;
    }
    struct thread *outgoing = take_off_cpu(machine, cpu, action);
    thread_rename(machine, outgoing, action->prev.name);
    struct context_switch_row row = {
        .key = take_key(machine, TABLE_CONTEXT_SWITCHES),
        .cpu = cpu->number,
        .prev_thread_id = outgoing->id,
        .prev_state_id = state_left_in(outgoing, action->prev_state),
        .prio = action->next.prio,
    };
    cpu->in_thread_ts = machine->now;
    cpu->previous_tid = action->prev.tid;
    cpu->previous_thread_id = outgoing->id;
    outgoing->left_cpu = cpu->number;
    settle_outgoing(machine, outgoing, (enum thread_state)row.prev_state_id);

    struct thread *incoming = incoming_thread(machine, cpu, &action->next);
    end_wait(machine, cpu, incoming, &row);
    row.thread_id = incoming->id;
    ADD_ROW(machine->rows, TABLE_CONTEXT_SWITCHES, context_switch_row) = row;

    cpu_begin_slice(machine, cpu, incoming, EDGE_SEEN);
    if (incoming->trap_count > 0) {
        traps_resume(machine, cpu, incoming);
    }
    cpu->prio = action->next.prio;
    if (cpu->is_doubtful || cpu->loss_until > machine->now) {
        check_against_next_switch(machine, cpu);
    }
    return cpu->previous_thread_id;
}

static struct waker unknown_waker(void)
{
    return (struct waker){CONTEXT_UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
}

struct waker waker_thread(const struct cpu *cpu, const struct thread *thread)
{
    /* An idle CPU wakes nobody: it was in an interrupt that the trace does not show. */
    struct waker waker = unknown_waker();
    if (thread && !thread->is_idle) {
        waker.kind = CONTEXT_THREAD;
        waker.thread_id = thread->id;
    }
    waker.cpu = cpu ? cpu->number : UNKNOWN;
    return waker;
}

static struct waker current_waker(struct machine *machine, const struct cpu *cpu,
                                  const struct thread *current)
{
    const struct interrupt *interrupt = serving_interrupt(cpu);
    if (!interrupt && machine->flagged_context != CONTEXT_THREAD) {
        struct waker waker = waker_thread(cpu, NULL);
        waker.kind = machine->flagged_context;
        return waker;
    }
    if (!interrupt) {
        return waker_thread(cpu, may_be_in_interrupt(machine, cpu) ? NULL : current);
    }
    return (struct waker){
        .kind = interrupt->kind,
        .thread_id = UNKNOWN,
        .interrupt_name_id = interrupt->name_id,
        .cpu = cpu->number,
        .source_id = interrupt_source_id(machine, interrupt),
    };
}

static struct thread *woken_thread(struct machine *machine, const struct task *task)
{
    machine->has_seen_wake = true;
    if (task->tid == 0) {
        return NULL;
    }
    struct thread *thread = thread_alive_of(machine, task->tid);
    thread_rename(machine, thread, task->name);
    thread->was_only_dumped = false;
    return thread;
}

/* A thread believed runnable only by the dump, or across a loss, may really be asleep. */
static bool may_be_asleep(const struct machine *machine, const struct thread *thread)
{
    return thread->state != STATE_RUNNABLE || !thread->state_row.start_was_seen ||
           (thread->reason_id != REASON_NEW && state_is_exposed(machine, thread));
}

static void wake(struct machine *machine, struct thread *thread, struct waker waker,
                 enum edge moment)
{
    int64_t since = thread->state_row.key.ts;
    bool slept =
        leave_state(machine, thread, moment) == STATUS_COMPLETE && thread->state != STATE_UNKNOWN;
    enter_woken(machine, thread, REASON_WAKEUP, waker, moment);
    thread->slept_dur = slept ? machine->now - since : UNKNOWN;
}

void on_waking(struct machine *machine, struct cpu *cpu, const struct thread *current,
               const struct task_action *action)
{
    machine->has_seen_waking = true;
    struct thread *thread = woken_thread(machine, &action->task);
    if (!thread) {
        return;
    }
    doubt_wait_for_unseen_cpu(machine, thread, true);
    /* Switches have gone missing, and to be woken again it must have run. */
    if (machine->is_doubtful && thread->wakeup_row.is_open) {
        thread->state_row.is_lost = true;
    }
    if (thread->cpu) {
        /* It may yet go to sleep before the wake-up that follows this. */
        thread->waker = current_waker(machine, cpu, current);
        thread->has_early_waker = true;
    } else if (may_be_asleep(machine, thread)) {
        wake(machine, thread, current_waker(machine, cpu, current), EDGE_SEEN);
        thread->target_cpu = action->target_cpu;
    }
}

/* Without wakings the context is all there is, but another CPU may have asked for this one. */
static struct waker waker_of_wakeup(struct machine *machine, const struct cpu *cpu,
                                    const struct thread *current)
{
    const struct interrupt *interrupt = serving_interrupt(cpu);
    if (machine->has_seen_waking || (interrupt && interrupt->source == SOURCE_OTHER_CPU)) {
        return unknown_waker();
    }
    return current_waker(machine, cpu, current);
}

void on_wakeup(struct machine *machine, struct cpu *cpu, const struct thread *current,
               const struct task_action *action)
{
    struct thread *thread = woken_thread(machine, &action->task);
    if (!thread) {
        return;
    }
    doubt_wait_for_unseen_cpu(machine, thread, false);
    bool follows_waking = machine->has_seen_waking && thread->state == STATE_RUNNABLE;
    if (!thread->cpu && !follows_waking && may_be_asleep(machine, thread)) {
        bool is_exposed = state_is_exposed(machine, thread);
        struct waker waker = thread->has_early_waker && !is_exposed
                                 ? thread->waker
                                 : waker_of_wakeup(machine, cpu, current);
        /* The waking, from which the wait would count, may be among the events lost. */
        wake(machine, thread, waker,
             machine->has_seen_waking && is_exposed ? EDGE_LOST : EDGE_SEEN);
    }
    thread->has_early_waker = false;
    if (!thread->cpu && is_known(action->target_cpu)) {
        thread->target_cpu = action->target_cpu;
    }
}

void on_migrate(struct machine *machine, const struct task_action *action)
{
    struct thread *thread = thread_find(machine, action->task.tid);
    if (thread && thread->state == STATE_RUNNABLE && is_known(action->target_cpu)) {
        doubt_wait_for_unseen_cpu(machine, thread, false);
        thread->target_cpu = action->target_cpu;
    }
}
