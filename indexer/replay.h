/* Feeds batches of events through the dialects to the state machine. */
#pragma once

#include "indexer/indexer.h"
#include "indexer/state/machine.h"
#include "indexer/survey.h"

enum {
    /* Around a loss, the next switch of a CPU is looked for this many batches ahead. */
    REPLAY_BATCHES_AHEAD = 16,
};

struct replay_options {
    const struct index_options *index;
    const struct input_info *info;
    const struct catalog *catalog;
    const struct survey *survey;
    struct symbols *symbols;
    int64_t from_ts, to_ts;
};

struct replay_totals {
    int64_t events, lost_events, cpus;
    int64_t dur;
    const char *arch;
};

struct replay;

bool may_have_switches(const struct input_info *info, const struct catalog *catalog);

/* Freed by replay_free(). What the options point to must last as long. */
struct replay *replay_new(const struct replay_options *options);
void replay_free(struct replay *replay);

/* Whether a batch should come with the REPLAY_BATCHES_AHEAD that follow it. */
bool replay_wants_ahead(const struct replay *replay, const struct event_batch *batch);

/*
 * Replays the first of `batches`, makes its times count from the first event, and sets the thread
 * of each event. `is_last` says that no batch follows those given.
 */
bool replay_batch(struct replay *replay, struct event_batch *const *batches, size_t batch_count,
                  bool is_last, uint32_t *thread_ids, struct row_batch *rows, struct error *error);

/*
 * Saves the state between two batches, or loads it into a new replay: see machine_transfer(). The
 * catalog has the same types as it had then, and maybe more; no thread may be adding to it.
 */
void replay_transfer(struct replay *replay, struct codec *codec);

/* How many of those batches the last call depended on. */
size_t replay_batches_seen(const struct replay *replay);

const struct replay_totals *replay_totals(const struct replay *replay);

/* After the last batch. It fails if damage left nothing to read. */
bool replay_finish(struct replay *replay, const struct catalog *catalog, struct row_batch *rows,
                   struct error *error);
