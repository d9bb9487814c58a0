#include "indexer/summaries/summaries.h"

#include <stdlib.h>

#include "common/bounds.h"
#include "common/map.h"
#include "indexer/summaries/cpu_buckets.h"
#include "indexer/summaries/histogram.h"

struct call_summary {
    char *name;
    int64_t calls, errors, total_dur;
    struct histogram complete;
};

struct summaries {
    struct cpu_buckets cpus;
    ARRAY(struct call_summary *) calls; /* by 1 + the call's id; the first is for no name */
    struct map waits_by_thread;         /* of struct latency_summary_row, while the thread lives */
    int64_t waits_by_power[64];         /* by the bits in their duration */
    bool has_returns;
};

struct summaries *summaries_new(void)
{
    struct summaries *summaries = xcalloc(1, sizeof *summaries);
    cpu_buckets_init(&summaries->cpus);
    return summaries;
}

void summaries_free(struct summaries *summaries)
{
    if (!summaries) {
        return;
    }
    for (size_t i = 0; i < summaries->calls.count; i++) {
        if (summaries->calls.items[i]) {
            free(summaries->calls.items[i]->name);
            free(summaries->calls.items[i]);
        }
    }
    free(summaries->calls.items);
    map_free(&summaries->waits_by_thread, free);
    cpu_buckets_free(&summaries->cpus);
    free(summaries);
}

static inline struct call_summary *call_summary_of(struct summaries *summaries, int64_t id)
{
    size_t index = id == UNKNOWN ? 0 : (size_t)id + 1;
    struct call_summary **summary = ARRAY_AT(summaries->calls, index);
    if (!*summary) {
        *summary = xcalloc(1, sizeof **summary);
    }
    return *summary;
}

static void add_calls(struct summaries *summaries, const struct row_batch *rows)
{
    const struct name_row *name;
    FOR_EACH_ROW (name, rows, TABLE_SYSCALL_NAMES) {
        struct text text = row_batch_text(rows, name->name);
        struct call_summary *summary = call_summary_of(summaries, name->id);
        free(summary->name);
        summary->name = xstrndup(text.data, text.length);
    }
    const struct syscall_row *call;
    FOR_EACH_ROW (call, rows, TABLE_SYSCALLS) {
        if (call->key.ts == UNKNOWN) {
            continue;
        }
        struct call_summary *summary = call_summary_of(summaries, call->syscall_id);
        summary->calls++;
        summaries->has_returns |= call->ret != UNKNOWN;
        summary->errors += call->ret < 0 && call->ret >= -MAX_ERROR;
        summary->total_dur = saturated_sum(summary->total_dur, call->dur);
        if (call->status_id == STATUS_COMPLETE) {
            histogram_add(&summary->complete, call->dur);
        }
    }
}

static void add_wait(struct summaries *summaries, const struct thread_state_row *wait)
{
    summaries->waits_by_power[wait->dur ? 64 - __builtin_clzll((uint64_t)wait->dur) : 0]++;
    struct latency_summary_row *summary =
        map_get(&summaries->waits_by_thread, (uint64_t)wait->thread_id);
    if (!summary) {
        summary = xmalloc(sizeof *summary);
        *summary = (struct latency_summary_row){.thread_id = wait->thread_id, .max_dur = -1};
        map_put(&summaries->waits_by_thread, (uint64_t)wait->thread_id, summary);
    }
    summary->waits++;
    summary->total_dur = saturated_sum(summary->total_dur, wait->dur);
    if (wait->dur > summary->max_dur) {
        summary->max_dur = wait->dur;
        summary->max_ts = wait->key.ts;
    }
}

void summaries_add(struct summaries *summaries, struct row_batch *rows)
{
    add_calls(summaries, rows);
    const struct thread_state_row *state;
    FOR_EACH_ROW (state, rows, TABLE_THREAD_STATES) {
        if (state->state_id == STATE_RUNNABLE && state->status_id == STATUS_COMPLETE) {
            add_wait(summaries, state);
        }
    }
    const struct thread_row *thread;
    FOR_EACH_ROW (thread, rows, TABLE_THREADS) {
        struct latency_summary_row *summary =
            map_remove(&summaries->waits_by_thread, (uint64_t)thread->id);
        if (summary) {
            ADD_ROW(rows, TABLE_LATENCY_SUMMARY, latency_summary_row) = *summary;
            free(summary);
        }
    }
    const struct checkpoint_cpu_row *cpu;
    FOR_EACH_ROW (cpu, rows, TABLE_CHECKPOINT_CPUS) {
        cpu_buckets_add_cpu(&summaries->cpus, cpu->cpu);
    }
    const struct cpu_slice_row *slice;
    FOR_EACH_ROW (slice, rows, TABLE_CPU_SLICES) {
        if (slice->key.ts != UNKNOWN) {
            cpu_buckets_add(&summaries->cpus, slice);
        }
    }
}

TRANSFERS_ALL_OF(call_summary, 59448);

static void transfer_call(struct codec *codec, struct call_summary *summary)
{
    codec_string(codec, &summary->name);
    TRANSFER_TALLY(codec, summary->calls);
    TRANSFER_WITHIN(codec, summary->errors, 0, summary->calls);
    TRANSFER_WITHIN(codec, summary->total_dur, 0, INT64_MAX);
    histogram_transfer(&summary->complete, codec);
    codec_require(codec, summary->complete.count <= summary->calls);
}

static void *transfer_waits(void *context, uint64_t thread_id, void *value)
{
    struct codec *codec = context;
    struct latency_summary_row *summary = value;
    if (!summary) {
        summary = xmalloc(sizeof *summary);
        *summary = (struct latency_summary_row){.thread_id = (int64_t)thread_id};
    }
    TRANSFER_TALLY(codec, summary->waits);
    TRANSFER_WITHIN(codec, summary->total_dur, 0, INT64_MAX);
    TRANSFER_WITHIN(codec, summary->max_dur, 0, summary->total_dur);
    TRANSFER_WITHIN(codec, summary->max_ts, 0, INT64_MAX);
    return summary;
}

TRANSFERS_ALL_OF(summaries, 610);

void summaries_transfer(struct summaries *summaries, struct codec *codec)
{
    cpu_buckets_transfer(&summaries->cpus, codec);
    for (size_t i = 0;
         NEXT_IN_USE(codec, i, summaries->calls.items, summaries->calls.count, 1 + MAX_CALL_TYPES);
         i++) {
        transfer_call(codec, call_summary_of(summaries, i ? (int64_t)i - 1 : UNKNOWN));
    }
    codec_map(codec, &summaries->waits_by_thread, transfer_waits, codec);
    for (size_t bits = 0; bits < COUNT_OF(summaries->waits_by_power); bits++) {
        TRANSFER_TALLY(codec, summaries->waits_by_power[bits]);
    }
    TRANSFER_FLAG(codec, summaries->has_returns);
}

static void write_call_summary(const struct call_summary *summary, bool has_returns,
                               struct row_batch *rows)
{
    const struct histogram *complete = &summary->complete;
    bool has_latency = complete->count > 0;
    ADD_ROW(rows, TABLE_SYSCALL_SUMMARY, syscall_summary_row) = (struct syscall_summary_row){
        .name = row_string(rows, summary->name),
        .calls = summary->calls,
        .errors = has_returns ? summary->errors : UNKNOWN,
        .incomplete = summary->calls - complete->count,
        .total_dur = summary->total_dur,
        .min_dur = has_latency ? complete->min : UNKNOWN,
        .p50_dur = has_latency ? histogram_percentile(complete, 50) : UNKNOWN,
        .p90_dur = has_latency ? histogram_percentile(complete, 90) : UNKNOWN,
        .p99_dur = has_latency ? histogram_percentile(complete, 99) : UNKNOWN,
        .max_dur = has_latency ? complete->max : UNKNOWN,
    };
}

void summaries_finish(struct summaries *summaries, const struct trace_span *span,
                      struct row_batch *rows)
{
    cpu_buckets_write(&summaries->cpus, span, rows);
    for (size_t i = 0; i < summaries->calls.count; i++) {
        if (summaries->calls.items[i] && summaries->calls.items[i]->calls > 0) {
            write_call_summary(summaries->calls.items[i], summaries->has_returns, rows);
        }
    }
    for (size_t bits = 0; bits < COUNT_OF(summaries->waits_by_power); bits++) {
        if (summaries->waits_by_power[bits] > 0) {
            ADD_ROW(rows, TABLE_LATENCY_HISTOGRAM, latency_histogram_row) =
                (struct latency_histogram_row){(int64_t)(UINT64_C(1) << bits >> 1),
                                               summaries->waits_by_power[bits]};
        }
    }
}
