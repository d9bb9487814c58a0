#include "indexer/stages.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "common/watch.h"
#include "indexer/pipeline.h"

enum {
    /* Enough to even out the stages; more would only push their data out of the cache. */
    IN_FLIGHT = 6,
    MAX_IN_FLIGHT = IN_FLIGHT + REPLAY_BATCHES_AHEAD,
};

/* A batch of events, and all that is made of it on the way to the file. */
struct parcel {
    struct event_batch events;
    double fraction;
    struct batch_place place;
    bool follows_point;
    int64_t first_event_id;
    int64_t ts_before; /* where the replay stood */
    uint32_t thread_ids[BATCH_EVENTS];
    struct row_batch rows;
    struct page_run pages;
};

struct flow {
    const struct stages *stages;
    struct parcel *by_item[MAX_IN_FLIGHT];

    /* The first stage's. The parcel written last is used again first, while it is warm. */
    struct parcel *made[MAX_IN_FLIGHT];
    size_t made_count;
    pthread_mutex_t spare_lock;
    struct parcel *spare[MAX_IN_FLIGHT];
    size_t spare_count;
};

static struct parcel *parcel_of(const struct flow *flow, uint64_t item)
{
    return flow->by_item[item % MAX_IN_FLIGHT];
}

static struct parcel *begin_parcel(struct flow *flow, uint64_t item)
{
    pthread_mutex_lock(&flow->spare_lock);
    struct parcel *parcel = flow->spare_count ? flow->spare[--flow->spare_count] : NULL;
    pthread_mutex_unlock(&flow->spare_lock);
    return flow->by_item[item % MAX_IN_FLIGHT] =
               parcel ? parcel : (flow->made[flow->made_count++] = xcalloc(1, sizeof *parcel));
}

static void end_parcel(struct flow *flow, struct parcel *parcel)
{
    pthread_mutex_lock(&flow->spare_lock);
    flow->spare[flow->spare_count++] = parcel;
    pthread_mutex_unlock(&flow->spare_lock);
}

static bool read_events(void *context, struct pipeline_turn *turn, struct error *error)
{
    struct flow *flow = context;
    struct parcel *parcel = begin_parcel(flow, turn->item);
    bool is_read = reader_next(flow->stages->reader, &parcel->events, error) && watch_check(error);
    parcel->fraction = reader_progress(flow->stages->reader);
    if (is_read && flow->stages->marker) {
        parcel->place = marker_read(flow->stages->marker, &parcel->events);
    }
    turn->is_last = parcel->events.count == 0;
    return is_read;
}

static uint64_t replay_ahead(void *context, uint64_t item)
{
    const struct flow *flow = context;
    return replay_wants_ahead(flow->stages->replay, &parcel_of(flow, item)->events)
               ? REPLAY_BATCHES_AHEAD
               : 0;
}

static bool replay_events(void *context, struct pipeline_turn *turn, struct error *error)
{
    const struct flow *flow = context;
    const struct index_options *options = flow->stages->options;
    struct replay *replay = flow->stages->replay;
    struct marker *marker = flow->stages->marker;
    struct event_batch *batches[1 + REPLAY_BATCHES_AHEAD];
    size_t settled = 0;
    for (uint64_t i = 0; i <= turn->ahead; i++) {
        batches[i] = &parcel_of(flow, turn->item + i)->events;
        settled += parcel_of(flow, turn->item + i)->place.is_settled;
    }
    struct parcel *parcel = parcel_of(flow, turn->item);
    parcel->first_event_id = replay_totals(replay)->events + 1;
    parcel->ts_before = replay_totals(replay)->dur;
    row_batch_clear(&parcel->rows);
    if (marker) {
        marker_before_replay(marker, replay, settled, 1 + turn->ahead);
    }
    if (!replay_batch(replay, batches, 1 + turn->ahead, turn->is_last, parcel->thread_ids,
                      &parcel->rows, error)) {
        return false;
    }
    parcel->follows_point =
        marker && marker_after_replay(marker, replay, settled, parcel->place.mark);
    if (options->on_progress) {
        const struct index_progress progress = {
            parcel->fraction, (uint64_t)replay_totals(replay)->events, parcel->events.count == 0};
        options->on_progress(options->context, &progress);
    }
    return true;
}

static bool encode_rows(void *context, struct pipeline_turn *turn, struct error *error)
{
    const struct flow *flow = context;
    struct parcel *parcel = parcel_of(flow, turn->item);
    if (parcel->follows_point) {
        flow->stages->summaries_at_point->bytes.length = 0;
        summaries_transfer(flow->stages->summaries, flow->stages->summaries_at_point);
        store_mark_rows(flow->stages->store, parcel->ts_before, parcel->first_event_id - 1);
    }
    summaries_add(flow->stages->summaries, &parcel->rows);
    return store_add_rows(flow->stages->store, &parcel->rows, &parcel->pages, error);
}

static bool encode_events(void *context, struct pipeline_turn *turn, struct error *error)
{
    const struct flow *flow = context;
    struct parcel *parcel = parcel_of(flow, turn->item);
    const struct replayed_events events = {&parcel->events, parcel->thread_ids,
                                           parcel->first_event_id};
    if (parcel->follows_point) {
        store_mark_events(flow->stages->store);
    }
    return store_add_events(flow->stages->store, &events, &parcel->pages, error);
}

static bool encode_indexes(void *context, struct pipeline_turn *turn, struct error *error)
{
    struct flow *flow = context;
    return store_drain(flow->stages->store, &begin_parcel(flow, turn->item)->pages, &turn->is_last,
                       error);
}

static bool write_pages(void *context, struct pipeline_turn *turn, struct error *error)
{
    struct flow *flow = context;
    struct parcel *parcel = parcel_of(flow, turn->item);
    bool is_written = store_write(flow->stages->store, &parcel->pages, error);
    end_parcel(flow, parcel);
    return is_written;
}

static unsigned thread_count(const struct index_options *options)
{
    if (options->jobs) {
        return options->jobs;
    }
    /* Even one core gains by a second thread, which works while the first waits for the disk. */
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
    return cores > 2 ? (unsigned)cores : 2;
}

static bool run_stages(const struct stages *stages, const struct pipeline_stage *row, size_t count,
                       struct error *error)
{
    struct flow flow = {.stages = stages, .spare_lock = PTHREAD_MUTEX_INITIALIZER};
    const struct pipeline pipeline = {
        row, count, IN_FLIGHT, REPLAY_BATCHES_AHEAD, thread_count(stages->options), &flow};
    bool is_done = pipeline_run(&pipeline, error);
    for (size_t i = 0; i < flow.made_count; i++) {
        batch_free(&flow.made[i]->events);
        row_batch_free(&flow.made[i]->rows);
        page_run_free(&flow.made[i]->pages);
        free(flow.made[i]);
    }
    return is_done;
}

bool stages_replay(const struct stages *stages, struct error *error)
{
    static const struct pipeline_stage row[] = {
        {.run = read_events},   {.run = replay_events, .wants_ahead = replay_ahead},
        {.run = encode_events}, {.run = encode_rows},
        {.run = write_pages},
    };
    return run_stages(stages, row, COUNT_OF(row), error);
}

bool stages_drain(const struct stages *stages, const struct row_batch *last_rows,
                  struct error *error)
{
    static const struct pipeline_stage row[] = {{.run = encode_indexes}, {.run = write_pages}};
    struct page_run pages = {0};
    bool is_stored = store_add_rows(stages->store, last_rows, &pages, error) &&
                     store_write(stages->store, &pages, error);
    page_run_free(&pages);
    return is_stored && run_stages(stages, row, COUNT_OF(row), error);
}
