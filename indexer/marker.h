/*
 * Chooses the resume point of a run: the start of the first batch whose replay later data could
 * change, because the batch itself may yet gain events or because the replay looked that far ahead.
 */
#pragma once

#include "indexer/readers/resume.h"
#include "indexer/replay.h"

/* What the marker knows of a batch. */
struct batch_place {
    struct input_mark mark; /* its start */
    bool is_settled;        /* later data cannot change it */
};

struct marker {
    /* The reading stage's. */
    const struct input *input;
    struct input_mark next_mark;

    /* The replaying stage's. */
    bool holds_start; /* the survey is not settled, and is made again if the point stays there */
    bool is_placed;
    uint64_t batches;
    struct input_mark mark;
    struct codec replay; /* its state at the mark */
    struct codec trial;
};

/* Ended by marker_free(). */
void marker_init(struct marker *marker, const struct input *input, const struct survey *survey);
void marker_free(struct marker *marker);

/* Sees each batch as the reader gave it. */
struct batch_place marker_read(struct marker *marker, const struct event_batch *batch);

/*
 * These go around the replay of each batch. `settled` counts those of the replay's batches that
 * come before the first unsettled one. The second says whether the point now stands before the
 * batch, in place of any earlier one.
 */
void marker_before_replay(struct marker *marker, struct replay *replay, size_t settled,
                          size_t batch_count);
bool marker_after_replay(struct marker *marker, const struct replay *replay, size_t settled,
                         struct input_mark mark);

/* Nothing comes before it, so there is no state to go on from. */
static inline bool mark_is_at_start(struct input_mark mark)
{
    return mark.ts == INT64_MIN;
}
