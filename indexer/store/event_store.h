/* Encodes each kept event as a row of event_rows and a row of its typed table. */
#pragma once

#include "indexer/store/event_tables.h"
#include "indexer/store/store.h"

struct event_store {
    struct event_tables tables;
    struct tree *all_events;
    struct record record;
    struct buffer payload;
    const struct store_options *options;
};

/* Freed by event_store_free(). `options` must last as long. */
void event_store_init(struct event_store *store, const struct store_options *options,
                      size_t page_size);
void event_store_free(struct event_store *store);

bool event_store_add(struct event_store *store, const struct replayed_events *events,
                     struct page_run *run, struct error *error);

/* Goes on from what event_tables_save() wrote. */
void event_store_load(struct event_store *store, struct codec *codec,
                      const struct catalog *catalog);

/* The events that were kept, those before the resume point included. */
uint64_t event_store_count(const struct event_store *store);

/* Ends the trees, and adds the rows that describe them to `rows`. */
void event_store_close(struct event_store *store, struct page_run *run, struct row_batch *rows);
