/* The tables that are stored in time order, which have most of the rows. */
#pragma once

#include "indexer/store/row_store.h"

/* `members` are those of whole rows, end to end. */
bool timed_rows_add(struct row_store *store, enum table which, const int64_t *members, size_t count,
                    struct page_run *run, struct error *error);

/* Adds the rows that are still waiting for earlier ones to a table's totals. */
void timed_rows_count_waiting(struct row_store *store, enum table which, uint64_t *rows,
                              int64_t *max_dur);

/* After the last rows: stores those that are still waiting for earlier ones. */
bool timed_rows_flush(struct row_store *store, enum table which, struct page_run *run,
                      struct error *error);
