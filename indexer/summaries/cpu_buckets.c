#include "indexer/summaries/cpu_buckets.h"

#include <stdlib.h>

#include "common/bounds.h"

enum {
    MAX_BUCKETS = 1000,
    FIRST_WIDTH = 1000,
    WIDENING = 10,
    NS_PER_SECOND = 1000 * 1000 * 1000,
};

struct cpu_bucket {
    int64_t busy, idle;
};

void cpu_buckets_add_cpu(struct cpu_buckets *buckets, int64_t cpu)
{
    struct cpu_bucket **row = ARRAY_AT(buckets->by_cpu, cpu);
    if (!*row) {
        *row = xcalloc(MAX_BUCKETS, sizeof **row);
    }
}

static void widen_to_hold(struct cpu_buckets *buckets, int64_t end)
{
    buckets->width = buckets->width ? buckets->width : FIRST_WIDTH;
    for (; (end - 1) / MAX_BUCKETS >= buckets->width; buckets->width *= WIDENING) {
        for (size_t cpu = 0; cpu < buckets->by_cpu.count; cpu++) {
            struct cpu_bucket *row = buckets->by_cpu.items[cpu];
            for (size_t i = 1; row && i < MAX_BUCKETS; i++) {
                struct cpu_bucket narrow = row[i];
                row[i] = (struct cpu_bucket){0};
                row[i / WIDENING].busy += narrow.busy;
                row[i / WIDENING].idle += narrow.idle;
            }
        }
    }
}

void cpu_buckets_add(struct cpu_buckets *buckets, const struct cpu_slice_row *slice)
{
    int64_t at = slice->key.ts;
    int64_t end = at + slice->dur;
    cpu_buckets_add_cpu(buckets, slice->cpu);
    widen_to_hold(buckets, end);
    buckets->has_slices = true;
    if (slice->is_idle == UNKNOWN) {
        return;
    }
    struct cpu_bucket *bucket = buckets->by_cpu.items[slice->cpu] + at / buckets->width;
    for (int64_t room = buckets->width - at % buckets->width; at < end; room = buckets->width) {
        int64_t part = end - at < room ? end - at : room;
        *(slice->is_idle ? &bucket->idle : &bucket->busy) += part;
        at += part;
        bucket++;
    }
}

void cpu_buckets_write(struct cpu_buckets *buckets, const struct trace_span *span,
                       struct row_batch *rows)
{
    widen_to_hold(buckets, span->dur);
    for (int64_t i = 0; i <= (span->dur - 1) / buckets->width; i++) {
        int64_t ts = i * buckets->width;
        int64_t dur = span->dur - ts < buckets->width ? span->dur - ts : buckets->width;
        for (size_t cpu = 0; cpu < buckets->by_cpu.count; cpu++) {
            const struct cpu_bucket *row = buckets->by_cpu.items[cpu];
            if (row) {
                ADD_ROW(rows, TABLE_CPU_SUMMARY, cpu_summary_row) = (struct cpu_summary_row){
                    .ts = ts,
                    .cpu = (int64_t)cpu,
                    .dur = dur,
                    .busy = buckets->has_slices ? row[i].busy : UNKNOWN,
                    .unknown = dur - row[i].busy - row[i].idle,
                    .epoch_seconds =
                        span->has_epoch ? (span->start_ns + ts) / NS_PER_SECOND : UNKNOWN,
                };
            }
        }
    }
}

static bool is_width(int64_t width)
{
    while (width > FIRST_WIDTH && width % WIDENING == 0) {
        width /= WIDENING;
    }
    return width == 0 || width == FIRST_WIDTH;
}

static void transfer_row(struct codec *codec, struct cpu_bucket *row, int64_t width)
{
    for (size_t i = 0; NEXT_IN_USE(codec, i, row, MAX_BUCKETS, MAX_BUCKETS); i++) {
        TRANSFER_WITHIN(codec, row[i].busy, 0, width);
        /* What is neither busy nor idle is mostly nothing, which is shorter. */
        int64_t rest = width - row[i].busy;
        int64_t unknown = codec_number_within(codec, rest - row[i].idle, 0, rest);
        if (codec->is_loading) {
            row[i].idle = rest - unknown;
        }
    }
}

void cpu_buckets_transfer(struct cpu_buckets *buckets, struct codec *codec)
{
    TRANSFER_WITHIN(codec, buckets->width, 0, INT64_MAX / MAX_BUCKETS * WIDENING);
    codec_require(codec, is_width(buckets->width));
    TRANSFER_FLAG(codec, buckets->has_slices);
    for (size_t cpu = 0;
         NEXT_IN_USE(codec, cpu, buckets->by_cpu.items, buckets->by_cpu.count, MAX_CPUS); cpu++) {
        cpu_buckets_add_cpu(buckets, (int64_t)cpu);
        transfer_row(codec, buckets->by_cpu.items[cpu], buckets->width);
    }
}

void cpu_buckets_free(struct cpu_buckets *buckets)
{
    for (size_t cpu = 0; cpu < buckets->by_cpu.count; cpu++) {
        free(buckets->by_cpu.items[cpu]);
    }
    free(buckets->by_cpu.items);
}
