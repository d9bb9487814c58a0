#include "indexer/summaries/histogram.h"

#include <math.h>

#include "common/bounds.h"

static double value_at(const struct histogram *histogram, int64_t rank)
{
    if (rank == 0 || rank >= histogram->count - 1) {
        return (double)(rank == 0 ? histogram->min : histogram->max);
    }
    unsigned index = 0;
    for (uint64_t below = histogram->buckets[0].count; below <= (uint64_t)rank;) {
        below += histogram->buckets[++index].count;
    }
    double mean = (double)histogram->buckets[index].sum / (double)histogram->buckets[index].count;
    /* The sum of durations of decades may have wrapped. */
    return fmin(fmax(mean, (double)histogram->min), (double)histogram->max);
}

int64_t histogram_percentile(const struct histogram *histogram, double percent)
{
    double rank = percent * (double)(histogram->count - 1) / 100;
    double lower = value_at(histogram, (int64_t)rank);
    double upper = value_at(histogram, (int64_t)rank + 1);
    return llround(lower + (upper - lower) * (rank - floor(rank)));
}

void histogram_transfer(struct histogram *histogram, struct codec *codec)
{
    TRANSFER_WITHIN(codec, histogram->min, 0, MAX_TRACE_DUR);
    TRANSFER_WITHIN(codec, histogram->max, histogram->min, MAX_TRACE_DUR);
    for (size_t i = 0;
         NEXT_IN_USE(codec, i, histogram->buckets, HISTOGRAM_BUCKETS, HISTOGRAM_BUCKETS); i++) {
        TRANSFER_WITHIN(codec, histogram->buckets[i].count, 1, INT64_MAX / 2 / HISTOGRAM_BUCKETS);
        TRANSFER(codec, histogram->buckets[i].sum);
        if (codec->is_loading) {
            histogram->count += (int64_t)histogram->buckets[i].count;
        }
    }
}
