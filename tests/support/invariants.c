#include "tests/support/invariants.h"

#include <stdlib.h>

#include "common/map.h"
#include "tests/support/test.h"

enum {
    IS_USED = 1,
    IS_WRITTEN = 2,
};

/* Those two flags, by number. */
typedef ARRAY(uint8_t) ledger;

struct invariants {
    ledger keys[TABLE_COUNT];
    ledger threads, processes, frames, stacks;
    struct map slice_ends, state_ends; /* by CPU and by thread */
};

struct invariants *invariants_new(void)
{
    return xcalloc(1, sizeof(struct invariants));
}

void invariants_free(struct invariants *invariants)
{
    if (!invariants) {
        return;
    }
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        free(invariants->keys[table].items);
    }
    free(invariants->threads.items);
    free(invariants->processes.items);
    free(invariants->frames.items);
    free(invariants->stacks.items);
    map_free(&invariants->slice_ends, free);
    map_free(&invariants->state_ends, free);
    free(invariants);
}

static void note_use(ledger *ids, int64_t id)
{
    if (id != UNKNOWN) {
        assert_true(id > 0);
        *ARRAY_AT(*ids, id) |= IS_USED;
    }
}

static void note_row(ledger *ids, int64_t id)
{
    assert_true(id >= 0);
    uint8_t *flags = ARRAY_AT(*ids, id);
    assert_false(*flags & IS_WRITTEN);
    *flags |= IS_WRITTEN;
}

static void check_timed_rows(struct invariants *invariants, const struct row_batch *rows,
                             enum table table, int64_t now)
{
    const struct table_info *info = &table_infos[table];
    for (size_t at = 0; at < rows->tables[table].count; at += info->width) {
        const int64_t *row = rows->tables[table].items + at;
        const struct row_key *key = (const struct row_key *)row;
        if (key->order >= 0) {
            note_row(&invariants->keys[table], key->order);
        }
        if (key->ts == UNKNOWN) {
            continue;
        }
        int64_t dur = info->dur_member ? row[info->dur_member] : 0;
        if (key->ts < 0 || dur < 0 || dur > now - key->ts) {
            fail_msg("a row of %s lies outside the trace", info->name);
        }
        if (info->thread_index) {
            note_use(&invariants->threads, row[info->thread_member]);
        }
    }
}

/* An owner's rows end in the order that they begin. */
static void check_tile(struct map *ends, int64_t owner, int64_t ts, int64_t dur)
{
    if (ts == UNKNOWN) {
        return;
    }
    int64_t *end = map_get(ends, (uint64_t)owner);
    if (end) {
        assert_int_equal(*end, ts);
    } else {
        end = xmalloc(sizeof *end);
        map_put(ends, (uint64_t)owner, end);
    }
    *end = ts + dur;
}

static void check_split(int64_t dur, int64_t running, int64_t runnable, int64_t blocked)
{
    assert_true(running == UNKNOWN || (running >= 0 && running <= dur));
    assert_true(blocked == UNKNOWN ||
                (runnable >= 0 && blocked >= 0 && running + runnable + blocked == dur));
}

static void check_kernel_rows(struct invariants *invariants, const struct row_batch *rows)
{
    const struct cpu_slice_row *slice;
    FOR_EACH_ROW (slice, rows, TABLE_CPU_SLICES) {
        check_tile(&invariants->slice_ends, slice->cpu, slice->key.ts, slice->dur);
    }
    const struct thread_state_row *state;
    FOR_EACH_ROW (state, rows, TABLE_THREAD_STATES) {
        check_tile(&invariants->state_ends, state->thread_id, state->key.ts, state->dur);
    }
    const struct syscall_row *call;
    FOR_EACH_ROW (call, rows, TABLE_SYSCALLS) {
        check_split(call->dur, call->running_dur, call->runnable_dur, call->blocked_dur);
    }
    const struct interrupt_row *interrupt;
    FOR_EACH_ROW (interrupt, rows, TABLE_INTERRUPTS) {
        assert_true(interrupt->self_dur >= 0 && interrupt->self_dur <= interrupt->dur);
    }
    const struct wakeup_row *wakeup;
    FOR_EACH_ROW (wakeup, rows, TABLE_WAKEUPS) {
        assert_true(wakeup->latency == UNKNOWN || wakeup->latency >= 0);
        note_use(&invariants->threads, wakeup->waker_thread_id);
    }
    const struct cpu_summary_row *bucket;
    FOR_EACH_ROW (bucket, rows, TABLE_CPU_SUMMARY) {
        assert_true(bucket->unknown >= 0 && bucket->unknown <= bucket->dur);
    }
}

static void check_tasks(struct invariants *invariants, const struct row_batch *rows, int64_t now)
{
    const struct thread_row *thread;
    FOR_EACH_ROW (thread, rows, TABLE_THREADS) {
        assert_true(thread->tid != UNKNOWN && thread->cpu_dur <= now);
        assert_true(thread->end_ts == UNKNOWN || thread->end_ts >= thread->start_ts);
        note_row(&invariants->threads, thread->id);
        note_use(&invariants->threads, thread->parent_id);
        note_use(&invariants->processes, thread->process_id);
    }
    const struct process_row *process;
    FOR_EACH_ROW (process, rows, TABLE_PROCESSES) {
        note_row(&invariants->processes, process->id);
        note_use(&invariants->processes, process->parent_id);
    }
}

static void check_program_rows(struct invariants *invariants, const struct row_batch *rows)
{
    const struct span_row *span;
    FOR_EACH_ROW (span, rows, TABLE_SPANS) {
        assert_true(span->self_dur >= 0 && span->self_dur <= span->dur);
        check_split(span->dur, span->running_dur, span->runnable_dur, span->blocked_dur);
        note_use(&invariants->stacks, span->stack_id);
    }
    const struct allocation_row *block;
    FOR_EACH_ROW (block, rows, TABLE_ALLOCATIONS) {
        assert_true(block->freed_ts == UNKNOWN || block->freed_ts == block->key.ts + block->dur);
        note_use(&invariants->stacks, block->stack_id);
    }
    const struct stack_row *stack;
    FOR_EACH_ROW (stack, rows, TABLE_STACKS) {
        note_row(&invariants->stacks, stack->id);
        note_use(&invariants->stacks, stack->parent_id);
        note_use(&invariants->frames, stack->frame_id);
    }
    const struct frame_row *frame;
    FOR_EACH_ROW (frame, rows, TABLE_FRAMES) {
        note_row(&invariants->frames, frame->id);
    }
}

void invariants_check(struct invariants *invariants, const struct row_batch *rows, int64_t now)
{
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        if (table_infos[table].arrival == ARRIVAL_TIMED) {
            check_timed_rows(invariants, rows, table, now);
        }
    }
    check_kernel_rows(invariants, rows);
    check_tasks(invariants, rows, now);
    check_program_rows(invariants, rows);
}

static void expect_no_dangling_id(const ledger *ids, const char *table)
{
    for (size_t id = 0; id < ids->count; id++) {
        if (ids->items[id] == IS_USED) {
            fail_msg("%s has no row %zu", table, id);
        }
    }
}

void invariants_check_end(const struct invariants *invariants)
{
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        const ledger *keys = &invariants->keys[table];
        if (keys->count > 0 && memchr(keys->items, 0, keys->count)) {
            fail_msg("a key of %s was taken and never used", table_infos[table].name);
        }
    }
    expect_no_dangling_id(&invariants->threads, "threads");
    expect_no_dangling_id(&invariants->processes, "processes");
    expect_no_dangling_id(&invariants->frames, "frames");
    expect_no_dangling_id(&invariants->stacks, "stacks");
}
