/* CPU use over a trace whose length is not known until its end. */
#pragma once

#include "common/codec.h"
#include "common/time_spec.h"
#include "schema/row_batch.h"

struct cpu_buckets {
    int64_t width;
    size_t length; /* of each CPU's row of buckets */
    size_t cpu_count;
    bool has_slices;
    ARRAY(struct cpu_bucket *) by_cpu; /* NULL where there is no such CPU */
};

/* Ended by cpu_buckets_free(). */
void cpu_buckets_init(struct cpu_buckets *buckets);

void cpu_buckets_add_cpu(struct cpu_buckets *buckets, int64_t cpu);
void cpu_buckets_add(struct cpu_buckets *buckets, const struct cpu_slice_row *slice);

void cpu_buckets_write(struct cpu_buckets *buckets, const struct trace_span *span,
                       struct row_batch *rows);

/* Saves them, or loads into empty ones. */
void cpu_buckets_transfer(struct cpu_buckets *buckets, struct codec *codec);

void cpu_buckets_free(struct cpu_buckets *buckets);
