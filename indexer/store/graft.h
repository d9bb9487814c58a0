/* Moves the rows of an append from its scratch database into the file that grows. */
#pragma once

#include "indexer/store/event_tables.h"
#include "indexer/store/row_store.h"

struct graft {
    sqlite3 *db;                        /* the file, with the other attached as `scratch` */
    const struct point_row *old_point;  /* that the new rows go on from */
    const struct provisional *replaced; /* the rows after it */
    uint32_t old_definitions;           /* the typed tables' event_tables_checksum() then */
    const struct row_store *rows;
    const struct event_tables *events;
    uint64_t kept_events;
};

/* One transaction. It fails if the file no longer has the old point. */
bool graft_apply(const struct graft *graft, struct error *error);
