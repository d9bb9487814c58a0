/* Percentiles of durations in constant memory, to within a 64th. */
#pragma once

#include <stdint.h>

#include "common/codec.h"

enum {
    HISTOGRAM_FINE_BITS = 6,
    HISTOGRAM_BUCKETS = (64 - HISTOGRAM_FINE_BITS) << HISTOGRAM_FINE_BITS,
};

/* Starts as all zeros. A bucket stands for its mean, so a value that is alone in one is exact. */
struct histogram {
    int64_t count, min, max;
    struct {
        uint64_t count, sum;
    } buckets[HISTOGRAM_BUCKETS];
};

static inline void histogram_add(struct histogram *histogram, int64_t dur)
{
    uint64_t value = (uint64_t)dur;
    unsigned shift =
        63 - HISTOGRAM_FINE_BITS - (unsigned)__builtin_clzll(value | 1U << HISTOGRAM_FINE_BITS);
    uint64_t index = ((uint64_t)shift << HISTOGRAM_FINE_BITS) + (value >> shift);
    histogram->buckets[index].count++;
    histogram->buckets[index].sum += value;
    histogram->min = histogram->count++ == 0 || dur < histogram->min ? dur : histogram->min;
    histogram->max = dur > histogram->max ? dur : histogram->max;
}

/* Interpolated between ranks, as percentile() is. The histogram is not empty. */
int64_t histogram_percentile(const struct histogram *histogram, double percent);

/* Saves it, or loads into an empty one. */
void histogram_transfer(struct histogram *histogram, struct codec *codec);
