/* Sends the rows of each table of the schema to a tree, or to the log of rows for SQLite. */
#pragma once

#include "indexer/store/bulk/key_sorter.h"
#include "indexer/store/insert_log.h"
#include "indexer/store/provisional.h"
#include "indexer/store/reorder.h"
#include "indexer/store/store.h"

struct stored_table {
    struct tree *tree;      /* NULL if SQLite inserts all its rows */
    struct reorder reorder; /* of a timed table */
    ARRAY(int64_t) late;    /* the members of its rows that came too late for that */
    uint64_t rows;          /* these two count the rows before the resume point too */
    int64_t max_dur;

    /* Its index by thread, if it has one. */
    struct key_sorter *sorter; /* until the index is built */
    struct tree *index;

    /* For the planner: the values that the first column of that index, or else of its key, takes.
     */
    uint64_t groups;
    int64_t last_group;
};

struct row_store {
    struct stored_table tables[TABLE_COUNT];
    struct insert_log log;
    struct record record;
    int64_t from_ts, to_ts;
    struct provisional provisional;
};

/* Freed by row_store_free(), even if this fails. */
bool row_store_init(struct row_store *store, const struct store_options *options, size_t page_size,
                    struct error *error);
void row_store_free(struct row_store *store);

bool row_store_add(struct row_store *store, const struct row_batch *rows, struct page_run *run,
                   struct error *error);

/* Saves the totals so far. The rows that follow are provisional. */
void row_store_mark(struct row_store *store, int64_t ts, int64_t events, struct codec *codec);

/* Goes on from that, and begins `replaced`. */
void row_store_load(struct row_store *store, struct codec *codec, struct provisional *replaced);

/* Ends the trees of the tables, and adds their rows of relation_counts to `counts`. */
bool row_store_close(struct row_store *store, struct page_run *run, struct row_batch *counts,
                     struct error *error);

/* After row_store_close(): builds the next part of the indexes, until `*is_done`. */
bool row_store_build_indexes(struct row_store *store, struct page_run *run, bool *is_done,
                             struct error *error);
