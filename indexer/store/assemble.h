/* SQLite's share of making the file: its first page, and at the end the schema and small tables. */
#pragma once

#include "indexer/store/event_store.h"
#include "indexer/store/row_store.h"

enum {
    ANALYZED_ROWS = 1000,
};

/* Makes an empty file into a database with nothing in it. Closed by sqlite3_close(). */
sqlite3 *assemble_begin(const char *path, struct error *error);

/* Once every tree has its root. */
bool assemble_finish(sqlite3 *db, struct row_store *rows, const struct event_store *events,
                     const struct point_row *point, struct error *error);
