#include "indexer/readers/perf/losses.h"

#include <stdlib.h>

enum {
    /* Past this many, a CPU's last loss grows to take in the next. */
    MAX_LOSSES = 1024 * 1024,
    /* On a count of samples that a BPF filter dropped, as it was asked to. */
    MISC_FILTERED = 1 << 15,
};

struct buffer_history {
    int64_t latest;      /* of its events, or 0 */
    int64_t oldest_kept; /* of its samples, if it overwrites them; or 0 */
    size_t last_loss;    /* 1 + its place in the recording's, or 0 */
    bool is_losing;      /* no event has followed that loss */
};

static int64_t add_counts(int64_t total, uint64_t more)
{
    return more > (uint64_t)(INT64_MAX - total) ? INT64_MAX : total + (int64_t)more;
}

static struct buffer_history *buffer_of(struct loss_finder *finder, int32_t cpu)
{
    return ARRAY_AT(finder->buffers, cpu + 1);
}

static void add_loss(struct loss_finder *finder, int32_t cpu, int64_t from, int64_t to,
                     uint64_t count)
{
    struct recording *recording = finder->recording;
    struct buffer_history *buffer = buffer_of(finder, cpu);
    if (recording->losses.count < MAX_LOSSES || !buffer->last_loss) {
        *ARRAY_ADD(recording->losses) = (struct loss){.cpu = cpu,
                                                      .cause = CAUSE_LOST_EVENTS,
                                                      .from = from < to ? from : to,
                                                      .what = EVENTS_DISCARDED};
        buffer->last_loss = recording->losses.count;
    }
    struct loss *loss = &recording->losses.items[buffer->last_loss - 1];
    loss->to = to > loss->to ? to : loss->to;
    loss->count = add_counts(loss->count, count);
    finder->placed = add_counts(finder->placed, count);
}

/* Where a loss in a buffer that is not known may have begun: it was emptied a round ago. */
static int64_t start_of_last_round(const struct loss_finder *finder)
{
    return finder->round_starts[1] ? finder->round_starts[1] : finder->round_starts[0];
}

static void see_event(struct loss_finder *finder, int32_t cpu, int64_t time)
{
    struct buffer_history *buffer = buffer_of(finder, cpu);
    if (buffer->is_losing) {
        /* The event that found room again was timed before the record of the loss. */
        struct loss *loss = &finder->recording->losses.items[buffer->last_loss - 1];
        loss->to = time >= loss->from && time < loss->to ? time : loss->to;
        buffer->is_losing = false;
    }
    buffer->latest = time > buffer->latest ? time : buffer->latest;
    finder->latest = time > finder->latest ? time : finder->latest;
    if (!finder->round_starts[0] || time < finder->round_starts[0]) {
        finder->round_starts[0] = time;
    }
}

static void see_kept_sample(struct buffer_history *buffer, int64_t time)
{
    if (!buffer->oldest_kept || time < buffer->oldest_kept) {
        buffer->oldest_kept = time;
    }
}

void losses_see(struct loss_finder *finder, const struct perf_record *record, int64_t time)
{
    struct bytes body = record->body;
    int32_t cpu = record->cpu;
    if (record->type == PERF_RECORD_LOST) {
        int64_t from =
            cpu == NO_CPU ? start_of_last_round(finder) : buffer_of(finder, cpu)->latest + 1;
        skip_words(&body, 1);
        add_loss(finder, cpu, from, time, take_u64(&body));
        buffer_of(finder, cpu)->is_losing = cpu != NO_CPU;
    } else if (record->type != PERF_RECORD_LOST_SAMPLES) {
        if (time > 0) {
            see_event(finder, cpu, time);
        }
        if (time > 0 && record->type == PERF_RECORD_SAMPLE && record->attribute->overwrites) {
            see_kept_sample(buffer_of(finder, cpu), time);
        }
    } else if (time > 0) {
        add_loss(finder, cpu, time, time, take_u64(&body));
    } else if (!(record->misc & MISC_FILTERED)) {
        finder->totalled = add_counts(finder->totalled, take_u64(&body));
    }
}

void losses_end_round(struct loss_finder *finder)
{
    if (finder->round_starts[0]) {
        finder->round_starts[1] = finder->round_starts[0];
        finder->round_starts[0] = 0;
    }
}

static int compare_losses(const void *left, const void *right)
{
    const struct loss *a = left;
    const struct loss *b = right;
    return a->cpu != b->cpu ? a->cpu - b->cpu : (a->from > b->from) - (a->from < b->from);
}

void losses_finish(struct loss_finder *finder, bool was_cut)
{
    struct recording *recording = finder->recording;
    /* A buffer that stays full to the end never gets the record of its loss. */
    if (finder->totalled > finder->placed) {
        add_loss(finder, NO_CPU, start_of_last_round(finder), finder->latest,
                 (uint64_t)(finder->totalled - finder->placed));
    }
    for (size_t i = 0; was_cut && i < finder->buffers.count; i++) {
        int64_t latest = finder->buffers.items[i].latest;
        if (latest > 0) {
            *ARRAY_ADD(recording->losses) =
                (struct loss){(int32_t)i - 1,
                              CAUSE_LOST_PACKETS,
                              i > 0 ? latest + 1 : start_of_last_round(finder),
                              FOREVER,
                              UNKNOWN_COUNT,
                              "the last records are missing"};
        }
    }
    /* Nothing says whether such a buffer ever filled. */
    for (size_t i = 0; i < finder->buffers.count; i++) {
        int64_t oldest = finder->buffers.items[i].oldest_kept;
        if (oldest > recording->first_time) {
            *ARRAY_ADD(recording->losses) = (struct loss){
                (int32_t)i - 1, CAUSE_LOST_EVENTS, recording->first_time,
                oldest,         UNKNOWN_COUNT,     "the first events may have been overwritten"};
        }
    }
    if (recording->losses.count > 1) {
        qsort(recording->losses.items, recording->losses.count, sizeof(struct loss),
              compare_losses);
    }
    free(finder->buffers.items);
}

struct loss_stream {
    struct stream stream;
    const struct recording *recording;
    size_t next;
};

static int64_t instant_of(const struct recording *recording, int64_t time)
{
    time = time > recording->first_time ? time : recording->first_time;
    return time == FOREVER ? FOREVER : time + recording->opening->info.clock_offset;
}

static bool advance(struct stream *stream, struct error *error)
{
    (void)error;
    struct loss_stream *losses = (struct loss_stream *)stream;
    const struct recording *recording = losses->recording;
    const struct loss *loss = &recording->losses.items[losses->next++];
    stream_lose(stream, loss->cause, instant_of(recording, loss->from),
                instant_of(recording, loss->to), loss->count, loss->what);
    if (losses->next == recording->losses.count || loss[1].cpu != loss->cpu) {
        stream_finish(stream);
    }
    return true;
}

static void close_losses(struct stream *stream)
{
    free(stream);
}

void losses_start(const struct recording *recording, struct stream_list *streams)
{
    static const struct stream_operations operations = {.advance = advance, .close = close_losses};
    for (size_t i = 0; i < recording->losses.count; i++) {
        const struct loss *loss = &recording->losses.items[i];
        if (i == 0 || loss[-1].cpu != loss->cpu) {
            struct loss_stream *losses = xmalloc(sizeof *losses);
            *losses = (struct loss_stream){.recording = recording, .next = i};
            stream_init(&losses->stream, &operations, recording->producer,
                        recording->file.location.name, loss->cpu);
            *ARRAY_ADD(streams->all) = &losses->stream;
        }
    }
}
