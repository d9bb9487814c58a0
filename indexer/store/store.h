/*
 * Rows and events in, a SQLite file out.
 *
 * store_add_rows(), store_add_events() and store_write() may run at the same time on different
 * threads, each taking its batches in order.
 */
#pragma once

#include "common/codec.h"
#include "indexer/readers/catalog.h"
#include "indexer/store/bulk/tree.h"
#include "indexer/store/point_row.h"
#include "schema/row_batch.h"

struct store_options {
    const char *path;
    bool replace;
    int64_t from_ts, to_ts;  /* rows and events wholly outside [from_ts, to_ts) are left out */
    const char *kept_events; /* as keeps_event() takes it */

    /* For an append: the file at `path`, open to write, and the point that was read from it. */
    sqlite3 *grown;
    const struct point_row *old_point;
};

/* A batch of events after the replay, with times from the first event. */
struct replayed_events {
    const struct event_batch *batch;
    const uint32_t *thread_ids; /* of each; 0 if unknown */
    int64_t first_id;
};

struct store;

/* Whether a selection, "all", "none" or comma-separated globs, keeps the events of a name. */
bool keeps_event(const char *selection, const char *name);

/* Begins a temporary file. Ended by store_free(). */
struct store *store_create(const struct store_options *options, struct error *error);

/* These add the pages that they fill to `run`. */
bool store_add_rows(struct store *store, const struct row_batch *rows, struct page_run *run,
                    struct error *error);
bool store_add_events(struct store *store, const struct replayed_events *events,
                      struct page_run *run, struct error *error);

/*
 * These put the resume point before the next batch of each kind, in place of any earlier one. The
 * replay has reached `ts` by then, after so many events.
 */
void store_mark_events(struct store *store);
void store_mark_rows(struct store *store, int64_t ts, int64_t events);

/* Once it is drained, and into a new one. */
void store_save(struct store *store, struct codec *codec);
void store_load(struct store *store, struct codec *codec, const struct catalog *catalog);

/* After the last rows and events: fills `run` with more pages of the indexes, until `*is_done`. */
bool store_drain(struct store *store, struct page_run *run, bool *is_done, struct error *error);

bool store_write(struct store *store, struct page_run *run, struct error *error);

/*
 * After the last run: adds the schema and the small tables, syncs, and gives the file its name. An
 * append moves the rows into the file that grows instead.
 */
bool store_publish(struct store *store, const struct point_row *point, struct error *error);

/* Removes the file unless it was published. */
void store_free(struct store *store);
