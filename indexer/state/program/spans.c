#include "indexer/state/program/spans.h"

#include <stdlib.h>

#include "indexer/state/limits.h"
#include "indexer/state/program/address_space.h"
#include "indexer/state/thread_states.h"

enum {
    /* Bounds the search for a caller that is not instrumented. */
    MAX_JUMP_DEPTH = 256,
    /* And that for an exit's entry, which may be missing. */
    MAX_EXIT_DEPTH = 4096,
    BYTES_PER_SPAN = 128,
};

static bool is_marked(const struct span *span)
{
    return !is_known(span->address);
}

/* Markers go through the kernel's buffers, and function calls through the program's own. */
static int64_t loss_until(const struct machine *machine, bool of_markers)
{
    return of_markers ? machine->loss_until : machine->user_loss_until;
}

static void add_state(struct time_split *split, enum thread_state state, int64_t dur, bool is_lost)
{
    if (is_lost || (state == STATE_UNKNOWN && dur > 0)) {
        split->doubts++;
    } else if (state == STATE_RUNNING) {
        split->running += dur;
    } else if (state == STATE_RUNNABLE) {
        split->runnable += dur;
    } else {
        split->blocked += dur;
    }
}

void spans_account_state(struct thread *thread, int64_t dur, bool is_lost)
{
    add_state(&thread->time_in_spans, thread->state, dur, is_lost);
}

static struct time_split time_until_now(const struct machine *machine, const struct thread *thread)
{
    struct time_split split = thread->time_in_spans;
    if (thread->state_row.is_open && thread->state != STATE_UNKNOWN) {
        add_state(&split, thread->state, machine->now - thread->state_row.key.ts, false);
    }
    return split;
}

static void split_time(const struct machine *machine, const struct thread *thread,
                       const struct span *span, struct span_row *row)
{
    struct time_split after = time_until_now(machine, thread);
    int64_t running = after.running - span->before.running;
    int64_t runnable = after.runnable - span->before.runnable;
    int64_t blocked = after.blocked - span->before.blocked;
    bool is_split = machine->options.has_switches && after.doubts == span->before.doubts &&
                    !(thread->state_row.is_open && state_is_exposed(machine, thread)) &&
                    running + runnable + blocked == row->dur;
    /* Without wake-ups, the end of a sleep hides a wait for a CPU. */
    bool waits_are_split = is_split && (machine->has_seen_wake || blocked == 0);
    row->running_dur = is_split ? running : UNKNOWN;
    row->runnable_dur = waits_are_split ? runnable : UNKNOWN;
    row->blocked_dur = waits_are_split ? blocked : UNKNOWN;
}

static void pop(struct machine *machine, struct thread *thread, enum edge end)
{
    struct span *span = &thread->spans.items[--thread->spans.count];
    int64_t dur = machine->now - span->row.key.ts;
    struct span_row *row = &ADD_ROW(machine->rows, TABLE_SPANS, span_row);
    *row = (struct span_row){
        .key = span->row.key,
        .dur = dur,
        .self_dur = dur - span->nested_dur,
        .thread_id = thread->id,
        .depth = (int64_t)thread->spans.count,
        .frame_id = id_or_unknown(span->frame_id),
        .stack_id = id_or_unknown(span->stack.id),
        .status_id = end_interval(&span->row, end, loss_until(machine, is_marked(span))),
    };
    split_time(machine, thread, span, row);
    if (thread->spans.count > 0) {
        span[-1].nested_dur += dur;
    } else if (row->status_id == STATUS_LOST && !is_marked(span)) {
        thread->has_lost_callers = true;
    }
}

struct stack spans_stack(struct machine *machine, const struct thread *thread, size_t depth)
{
    if (depth == 0) {
        return thread && thread->has_lost_callers ? stack_of_unknown_callers(machine)
                                                  : (struct stack){0};
    }
    /* After a loss the span may have ended, or have others open inside it. */
    const struct span *span = &thread->spans.items[depth - 1];
    return loss_until(machine, is_marked(span)) > span->row.key.ts
               ? stack_of_unknown_callers(machine)
               : span->stack;
}

static void push(struct machine *machine, struct thread *thread, struct span span, enum edge start)
{
    span.row = begin_interval(machine, TABLE_SPANS, start);
    span.before = time_until_now(machine, thread);
    span.nested_dur = 0;
    *ARRAY_ADD(thread->spans) = span;
}

static struct span span_of(struct machine *machine, struct thread *thread,
                           const struct span_action *action)
{
    struct span span = {.address = action->is_marked ? UNKNOWN : 0};
    if (action->is_marked && action->name.data) {
        span.frame_id = frame_of_name(machine, action->name);
    } else if (!action->is_marked && is_known(action->address)) {
        span.address = action->address;
        span.frame_id = frame_at(machine, thread->process, (uint64_t)action->address).id;
    }
    if (span.frame_id) {
        span.stack =
            stack_push(machine, spans_stack(machine, thread, thread->spans.count), span.frame_id);
    }
    return span;
}

/* An inlined function reports the call site of the one that it is in. */
static const struct span *host_of(const struct thread *thread, const struct span_action *action)
{
    const struct span *top =
        thread->spans.count ? &thread->spans.items[thread->spans.count - 1] : NULL;
    return top && action->call_site && action->call_site == top->call_site ? top : NULL;
}

/* A call from a function further down shows that a longjmp has left those above it. */
static void unwind_to_caller(struct machine *machine, struct thread *thread, int64_t call_site)
{
    int64_t caller = function_at(machine, thread->process, (uint64_t)call_site - 1);
    size_t depth = thread->spans.count;
    size_t lowest = depth > MAX_JUMP_DEPTH ? depth - MAX_JUMP_DEPTH : 0;
    for (; is_known(caller) && depth > lowest; depth--) {
        const struct span *span = &thread->spans.items[depth - 1];
        if (is_marked(span) || machine->user_loss_until > span->row.key.ts) {
            return;
        }
        if (span->address == caller || span->host == caller) {
            while (thread->spans.count > depth) {
                pop(machine, thread, EDGE_UNSEEN);
            }
            return;
        }
    }
}

void on_span_entry(struct machine *machine, struct thread *thread, const struct span_action *action)
{
    if (thread->spans.count == MAX_SPAN_DEPTH) {
        note_limit(machine, LIMIT_SPAN_DEPTH);
        spans_end(machine, thread);
    }
    const struct span *host = host_of(thread, action);
    if (!host && action->call_site && thread->spans.count > 1) {
        unwind_to_caller(machine, thread, action->call_site);
    }
    struct span span = span_of(machine, thread, action);
    span.call_site = action->call_site;
    span.host = host ? host->host : span.address;
    push(machine, thread, span, EDGE_SEEN);
}

static bool ends(const struct span_action *action, const struct span *span)
{
    return action->is_marked == is_marked(span) &&
           (action->is_marked || !is_known(action->address) || action->address == span->address);
}

/* Of the span that an exit ends, counting from 1; or 0. */
static size_t depth_of(const struct thread *thread, const struct span_action *action)
{
    size_t count = thread->spans.count;
    for (size_t depth = count; depth > 0 && count - depth < MAX_EXIT_DEPTH; depth--) {
        if (ends(action, &thread->spans.items[depth - 1])) {
            return depth;
        }
    }
    return 0;
}

void on_span_exit(struct machine *machine, struct thread *thread, const struct span_action *action)
{
    size_t depth = depth_of(thread, action);
    if (depth == 0) {
        push(machine, thread, span_of(machine, thread, action),
             loss_until(machine, action->is_marked) > 0 ? EDGE_LOST : EDGE_UNSEEN);
        depth = thread->spans.count;
    }
    /* A longjmp or an exception has left those above it. */
    while (thread->spans.count > depth) {
        pop(machine, thread, EDGE_UNSEEN);
    }
    pop(machine, thread, EDGE_SEEN);
}

void spans_inherit(struct machine *machine, struct thread *child, const struct thread *parent)
{
    if (!may_inherit(machine, &child->inherited_bytes, parent->spans.count * BYTES_PER_SPAN)) {
        child->has_lost_callers = true;
        return;
    }
    for (size_t depth = 0; depth < parent->spans.count; depth++) {
        const struct span *span = &parent->spans.items[depth];
        if (!is_marked(span)) {
            bool is_doubtful = machine->user_loss_until > span->row.key.ts;
            push(machine, child, *span, is_doubtful ? EDGE_LOST : EDGE_UNSEEN);
        }
    }
}

void spans_end(struct machine *machine, struct thread *thread)
{
    while (thread->spans.count > 0) {
        pop(machine, thread, EDGE_UNSEEN);
    }
    free(thread->spans.items);
    thread->spans.items = NULL;
    thread->spans.capacity = 0;
    thread->has_lost_callers = false;
}
