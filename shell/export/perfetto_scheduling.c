/*
 * The ftrace events that would have given our CPU slices and wake-ups. They come from slices and
 * not from recorded switches, because Perfetto needs each switch to follow from the one before.
 */
#include <stdlib.h>

#include "shell/export/perfetto.h"

/* The kernel's own values. */
enum {
    IN_IRQ = 0x08,
    IN_SOFTIRQ = 0x10,
    CLONES_THREAD = 0x10000,
    STATE_RUNNABLE = 0,
    STATE_SLEEPING = 1,
    STATE_INVALID = 0x200, /* Perfetto gives the thread no state */
};

enum {
    MAX_CPUS = 1024,
    BUNDLE_BYTES = 16 * 1024,
    FIRST_STAND_IN_TID = 9000000, /* above any real tid, and below those of threads.sql */
};

/* Of cpu_slices.sql and wakeups.sql. */
enum {
    TS,
    CPU,
    THREAD_ID,
    SLICE_DUR,
    SLICE_PRIO,
    SLICE_END_STATE,
    SLICE_IS_LOST,
    WAKEUP_TARGET_CPU = THREAD_ID + 1,
    WAKER_KIND,
    WAKER_ID,
};

/* A thread's stay on a CPU. */
struct stay {
    const struct exported_thread *thread;
    int64_t prio;
    int64_t end_ts;
    int end_state;
};

struct cpu {
    int64_t number;
    struct buffer events;
    bool follows_loss;
    struct stay stay;
    struct exported_thread unknown; /* runs where it is not known who did, or it would look idle */
};

static int task_state(const char *state)
{
    static const struct {
        const char *name;
        int bits;
    } states[] = {
        {"sleeping", STATE_SLEEPING},
        {"runnable", STATE_RUNNABLE},
        {"blocked", 2},
        {"stopped", 4},
        {"dead", 16},
        {"zombie", 32},
        {"idle", 128},
    };
    for (size_t i = 0; state && i < COUNT_OF(states); i++) {
        if (strcmp(state, states[i].name) == 0) {
            return states[i].bits;
        }
    }
    return STATE_INVALID;
}

static void end_bundle(struct perfetto *trace, struct cpu *cpu)
{
    if (cpu->events.length == 0) {
        return;
    }
    struct buffer *out = &trace->pending;
    size_t packet = proto_begin(out, TRACE_PACKET);
    proto_integer(out, PACKET_SEQUENCE, 1);
    size_t bundle = proto_begin(out, PACKET_BUNDLE);
    proto_integer(out, BUNDLE_CPU, cpu->number);
    buffer_append(out, cpu->events.data, cpu->events.length);
    if (cpu->follows_loss) {
        proto_integer(out, BUNDLE_LOST_EVENTS, true);
    }
    proto_end(out, bundle);
    proto_end(out, packet);
    cpu->events.length = 0;
    cpu->follows_loss = false;
}

static size_t begin_event(struct cpu *cpu, int64_t ts, int64_t running_tid)
{
    size_t event = proto_begin(&cpu->events, BUNDLE_EVENT);
    proto_integer(&cpu->events, FTRACE_TIME, ts);
    proto_integer(&cpu->events, FTRACE_PID, running_tid);
    return event;
}

static void add_fork(struct cpu *cpu, struct exported_thread *child)
{
    struct buffer *out = &cpu->events;
    size_t event = begin_event(cpu, child->start_ts, child->parent_tid);
    size_t fields = proto_begin(out, FTRACE_NEW_TASK);
    proto_integer(out, NEW_TASK_PID, child->tid);
    proto_string(out, NEW_TASK_COMM, child->name);
    proto_integer(out, NEW_TASK_CLONE_FLAGS, child->tid == child->pid ? 0 : CLONES_THREAD);
    proto_end(out, fields);
    proto_end(out, event);
    child->awaits_fork = false;
}

static void add_switch(struct cpu *cpu, int64_t ts, struct stay next)
{
    struct buffer *out = &cpu->events;
    const struct stay *previous = &cpu->stay;
    size_t event = begin_event(cpu, ts, previous->thread->tid);
    size_t fields = proto_begin(out, FTRACE_SWITCH);
    proto_string(out, SWITCH_PREV_COMM, previous->thread->name);
    proto_integer(out, SWITCH_PREV_PID, previous->thread->tid);
    proto_integer(out, SWITCH_PREV_PRIO, previous->prio);
    proto_integer(out, SWITCH_PREV_STATE, previous->end_state);
    proto_string(out, SWITCH_NEXT_COMM, next.thread->name);
    proto_integer(out, SWITCH_NEXT_PID, next.thread->tid);
    proto_integer(out, SWITCH_NEXT_PRIO, next.prio);
    proto_end(out, fields);
    proto_end(out, event);
    cpu->stay = next;
}

static void mark_unseen_until(struct cpu *cpu, int64_t ts)
{
    if (cpu->stay.end_ts < ts && cpu->stay.thread != &cpu->unknown) {
        add_switch(cpu, cpu->stay.end_ts, (struct stay){&cpu->unknown, 0, ts, STATE_SLEEPING});
    }
}

static void add_slice(struct perfetto *trace, struct cpu *cpu, sqlite3_stmt *row)
{
    int64_t ts = sqlite3_column_int64(row, TS);
    struct exported_thread *thread = perfetto_thread(trace, row, THREAD_ID);
    struct stay stay = {
        .thread = thread ? thread : &cpu->unknown,
        .prio = sqlite3_column_int64(row, SLICE_PRIO),
        .end_ts = ts + sqlite3_column_int64(row, SLICE_DUR),
        .end_state = thread ? task_state(sql_text(row, SLICE_END_STATE)) : STATE_SLEEPING,
    };
    if (stay.thread->tid == 0) {
        stay.end_state = STATE_RUNNABLE;
    }
    mark_unseen_until(cpu, ts);
    if (thread && thread->awaits_fork) {
        add_fork(cpu, thread);
    }
    if (stay.thread == cpu->stay.thread) {
        cpu->stay = stay;
    } else {
        add_switch(cpu, ts, stay);
    }
    if (!thread && sqlite3_column_int(row, SLICE_IS_LOST)) {
        end_bundle(trace, cpu);
        cpu->follows_loss = true;
    }
    trace->slice_count += thread != NULL;
}

static int context_flags(const char *waker_kind)
{
    if (waker_kind && strcmp(waker_kind, "softirq") == 0) {
        return IN_SOFTIRQ;
    }
    return waker_kind && strcmp(waker_kind, "irq") == 0 ? IN_IRQ : 0;
}

static void add_wakeup(struct perfetto *trace, struct cpu *cpu, sqlite3_stmt *row)
{
    int64_t ts = sqlite3_column_int64(row, TS);
    struct exported_thread *thread = perfetto_thread(trace, row, THREAD_ID);
    /* A fork makes its child runnable. */
    bool is_fork = thread && thread->awaits_fork && thread->start_ts == ts;
    if (thread && thread->awaits_fork) {
        add_fork(cpu, thread);
    }
    if (!thread || is_fork) {
        return;
    }
    int flags = context_flags(sql_text(row, WAKER_KIND));
    const struct exported_thread *waker =
        flags ? cpu->stay.thread : perfetto_thread(trace, row, WAKER_ID);
    struct buffer *out = &cpu->events;
    size_t event = begin_event(cpu, ts, waker ? waker->tid : cpu->unknown.tid);
    proto_integer(out, FTRACE_FLAGS, flags);
    size_t fields = proto_begin(out, FTRACE_WAKING);
    proto_string(out, WAKING_COMM, thread->name);
    proto_integer(out, WAKING_PID, thread->tid);
    if (sqlite3_column_type(row, WAKEUP_TARGET_CPU) != SQLITE_NULL) {
        proto_integer(out, WAKING_TARGET_CPU, sqlite3_column_int64(row, WAKEUP_TARGET_CPU));
    }
    proto_end(out, fields);
    proto_end(out, event);
}

/* Merges the two by time. At one instant a thread is woken before it runs. */
static bool add_events(struct perfetto *trace, struct cpu *cpus, sqlite3_stmt *slices,
                       sqlite3_stmt *wakeups, struct error *error)
{
    bool has_slice = sqlite3_step(slices) == SQLITE_ROW;
    bool has_wakeup = sqlite3_step(wakeups) == SQLITE_ROW;
    while (has_slice || has_wakeup) {
        bool is_wakeup = has_wakeup;
        if (has_slice && has_wakeup) {
            int64_t slice_ts = sqlite3_column_int64(slices, TS);
            int64_t wakeup_ts = sqlite3_column_int64(wakeups, TS);
            is_wakeup = wakeup_ts <= slice_ts;
        }
        sqlite3_stmt *row = is_wakeup ? wakeups : slices;
        int64_t number = sqlite3_column_int64(row, CPU);
        if (number < 0 || number >= MAX_CPUS) {
            return error_set(error, "Perfetto takes CPUs 0 to %d, and the trace has CPU %lld",
                             MAX_CPUS - 1, (long long)number);
        }
        (is_wakeup ? add_wakeup : add_slice)(trace, &cpus[number], row);
        if (cpus[number].events.length >= BUNDLE_BYTES) {
            end_bundle(trace, &cpus[number]);
        }
        if (!perfetto_drain(trace, error)) {
            return false;
        }
        *(is_wakeup ? &has_wakeup : &has_slice) = sqlite3_step(row) == SQLITE_ROW;
    }
    return true;
}

bool perfetto_write_scheduling(struct perfetto *trace, struct error *error)
{
    static char unknown_name[] = "(unknown)";
    static const struct exported_thread nobody = {0};
    struct cpu *cpus = xcalloc(MAX_CPUS, sizeof *cpus);
    for (int i = 0; i < MAX_CPUS; i++) {
        cpus[i] = (struct cpu){
            .number = i,
            .stay = {.thread = &nobody, .end_ts = trace->request->from_ts},
            .unknown = {.name = unknown_name, .tid = FIRST_STAND_IN_TID + i},
        };
    }
    sqlite3_stmt *slices = perfetto_select(trace, "cpu_slices.sql", error);
    sqlite3_stmt *wakeups = slices ? perfetto_select(trace, "wakeups.sql", error) : NULL;
    bool done = wakeups && add_events(trace, cpus, slices, wakeups, error);
    done = sql_finish(slices, sql_finish(wakeups, done, error), error);
    for (struct cpu *cpu = cpus; cpu < cpus + MAX_CPUS; cpu++) {
        if (cpu->stay.thread != &nobody) {
            mark_unseen_until(cpu, trace->request->end_ts);
        }
        end_bundle(trace, cpu);
        buffer_free(&cpu->events);
    }
    free(cpus);
    return done;
}
