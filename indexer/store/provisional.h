/*
 * Names the rows that were stored after a resume point. Later data may change them, so an append
 * removes them and stores them again. Finding them takes no scan.
 */
#pragma once

#include <sqlite3.h>

#include "common/codec.h"
#include "common/map.h"
#include "schema/row_batch.h"

struct provisional_table {
    int64_t settled_rows; /* those before the point; set by whoever loads it */
    /*
     * Of a timed table, the ts and seq of each row that had begun by the point. Of another that is
     * stored in order, the first key. Of the rest, each row's first column.
     */
    ARRAY(int64_t) keys;
};

/* Starts as all zeros, and ends with provisional_free(). */
struct provisional {
    bool has_begun;
    int64_t ts;     /* of the point: no settled row begins later */
    int64_t events; /* before it */
    struct provisional_table tables[TABLE_COUNT];

    /* By process that is still to be written: its threads that were written without its name. */
    struct map nameless;
};

/* Forgets the rows of an earlier point. */
void provisional_begin(struct provisional *provisional, int64_t ts, int64_t events);

/* Sees every batch, before the point too. */
void provisional_add(struct provisional *provisional, const struct row_batch *rows);

/* The first for what is known at the point, the second for what is known at the end. */
void provisional_transfer_start(struct provisional *provisional, struct codec *codec);
void provisional_transfer_keys(struct provisional *provisional, struct codec *codec);

/* Notes are the user's. Only formats that cannot grow bring any of their own. */
static inline bool is_renewed_by_append(enum table table)
{
    return table != TABLE_NOTES;
}

/* From the schema's tables in `main`, but not from the typed event tables. */
bool provisional_remove(const struct provisional *provisional, sqlite3 *db, struct error *error);

/* Gives settled threads the names that their provisional processes now have. */
bool provisional_rename_threads(const struct provisional *provisional, sqlite3 *db,
                                struct error *error);

void provisional_free(struct provisional *provisional);
