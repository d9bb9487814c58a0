#include "indexer/summaries/cpu_buckets.h"

#include <stdlib.h>

#include "common/bounds.h"
#include "common/clock.h"

enum {
    MAX_BUCKETS = 1000,
    /* Of all CPUs together. */
    MAX_BUCKETS_IN_ALL = 1024 * MAX_BUCKETS,
    FIRST_WIDTH = 1000,
    WIDENING = 10,
};

struct cpu_bucket {
    int64_t busy, idle;
};

static size_t row_length(size_t cpu_count)
{
    size_t length = MAX_BUCKETS;
    while (length * cpu_count > MAX_BUCKETS_IN_ALL) {
        length /= WIDENING;
    }
    return length;
}

/* Merges the buckets by tens, into rows of a new length. */
static void widen(struct cpu_buckets *buckets, size_t length)
{
    for (size_t cpu = 0; cpu < buckets->by_cpu.count; cpu++) {
        struct cpu_bucket *narrow = buckets->by_cpu.items[cpu];
        struct cpu_bucket *wide = narrow ? xcalloc(length, sizeof *wide) : NULL;
        for (size_t i = 0; narrow && i < buckets->length; i++) {
            wide[i / WIDENING].busy += narrow[i].busy;
            wide[i / WIDENING].idle += narrow[i].idle;
        }
        buckets->by_cpu.items[cpu] = wide;
        free(narrow);
    }
    buckets->width *= WIDENING;
    buckets->length = length;
}

void cpu_buckets_init(struct cpu_buckets *buckets)
{
    *buckets = (struct cpu_buckets){.width = FIRST_WIDTH, .length = MAX_BUCKETS};
}

void cpu_buckets_add_cpu(struct cpu_buckets *buckets, int64_t cpu)
{
    if (*ARRAY_AT(buckets->by_cpu, cpu)) {
        return;
    }
    size_t length = row_length(++buckets->cpu_count);
    if (length < buckets->length) {
        widen(buckets, length);
    }
    buckets->by_cpu.items[cpu] = xcalloc(buckets->length, sizeof(struct cpu_bucket));
}

static void widen_to_hold(struct cpu_buckets *buckets, int64_t end)
{
    /* A span of at most 10^19, which only an unsigned number holds. */
    while ((uint64_t)end > (uint64_t)buckets->width * buckets->length) {
        widen(buckets, buckets->length);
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

static void transfer_row(struct codec *codec, struct cpu_bucket *row, size_t length, int64_t width)
{
    for (size_t i = 0; NEXT_IN_USE(codec, i, row, length, length); i++) {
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
    for (size_t cpu = 0;
         NEXT_IN_USE(codec, cpu, buckets->by_cpu.items, buckets->by_cpu.count, MAX_CPUS); cpu++) {
        cpu_buckets_add_cpu(buckets, (int64_t)cpu);
    }
    int64_t width = codec_number_within(codec, buckets->width, 0, MAX_TRACE_DUR);
    while (buckets->width < width && buckets->width <= MAX_TRACE_DUR / (int64_t)buckets->length) {
        widen(buckets, buckets->length);
    }
    codec_require(codec, buckets->width == width);
    TRANSFER_FLAG(codec, buckets->has_slices);
    for (size_t cpu = 0; cpu < buckets->by_cpu.count; cpu++) {
        if (buckets->by_cpu.items[cpu]) {
            transfer_row(codec, buckets->by_cpu.items[cpu], buckets->length, buckets->width);
        }
    }
}

void cpu_buckets_free(struct cpu_buckets *buckets)
{
    for (size_t cpu = 0; cpu < buckets->by_cpu.count; cpu++) {
        free(buckets->by_cpu.items[cpu]);
    }
    free(buckets->by_cpu.items);
}
