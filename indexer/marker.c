#include "indexer/marker.h"

enum {
    /*
     * A CPU that never switches leaves the survey unsettled for ever. Past this many batches the
     * point moves on, so that it does not come to hold the whole trace.
     */
    MAX_HELD_BATCHES = 64,
};

void marker_init(struct marker *marker, const struct input *input, const struct survey *survey)
{
    *marker = (struct marker){
        .input = input,
        .next_mark = input_start(input),
    };
    marker->holds_start =
        mark_is_at_start(marker->next_mark) && survey->decided_ts >= input_settled_until(input);
}

void marker_free(struct marker *marker)
{
    buffer_free(&marker->replay.bytes);
    buffer_free(&marker->trial.bytes);
}

struct batch_place marker_read(struct marker *marker, const struct event_batch *batch)
{
    struct batch_place place = {.mark = marker->next_mark};
    if (batch->count == 0) {
        return place;
    }
    /* The next batch starts after all the items of this one's last instant. */
    int64_t last_ts = batch->events[batch->count - 1].ts;
    uint64_t at_last_ts = last_ts == place.mark.ts ? place.mark.skipped : 0;
    for (size_t i = batch->count; i > 0 && batch->events[i - 1].ts == last_ts; i--) {
        at_last_ts++;
    }
    marker->next_mark = (struct input_mark){last_ts, at_last_ts};
    place.is_settled = batch_is_full(batch) && last_ts < input_settled_until(marker->input);
    return place;
}

static bool is_holding(const struct marker *marker)
{
    return marker->holds_start && marker->batches < MAX_HELD_BATCHES;
}

/* Only the replay shows how far it looks, and by then the state before it is gone. */
void marker_before_replay(struct marker *marker, struct replay *replay, size_t settled,
                          size_t batch_count)
{
    if (is_holding(marker) ? marker->batches == 0 : !marker->is_placed && settled < batch_count) {
        marker->trial.bytes.length = 0;
        replay_transfer(replay, &marker->trial);
    }
}

bool marker_after_replay(struct marker *marker, const struct replay *replay, size_t settled,
                         struct input_mark mark)
{
    bool is_first_unsettled = !marker->is_placed && replay_batches_seen(replay) > settled;
    bool moves = is_holding(marker) ? marker->batches == 0 : is_first_unsettled;
    marker->is_placed |= is_first_unsettled;
    if (moves) {
        struct codec earlier = marker->replay;
        marker->replay = marker->trial;
        marker->trial = earlier;
        marker->mark = mark;
    }
    marker->batches++;
    return moves;
}
