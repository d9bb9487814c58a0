/*
 * Puts records in time order in bounded memory, and keeps the text that they refer to. What does
 * not fit waits in nameless files under $TMPDIR.
 */
#pragma once

#include "indexer/readers/event.h"

enum {
    RECORD_VALUES = 7,
};

struct record {
    int64_t ts;
    uint64_t order;                /* among those of one instant */
    const struct event_type *type; /* NULL for a notice */
    int64_t values[RECORD_VALUES]; /* text is what sorter_keep_text() gave for it */
};

struct sorter;

/* One pass over the sorted records. */
struct sorted;

struct sorter *sorter_new(void);
void sorter_free(struct sorter *sorter);

/* A failure to write is kept for sorter_finish(). Text is cut at 1 MiB; that of no length is 0. */
void sorter_add(struct sorter *sorter, const struct record *record);
int64_t sorter_keep_text(struct sorter *sorter, struct text text);
bool sorter_finish(struct sorter *sorter, struct error *error);

uint64_t sorter_count(const struct sorter *sorter);
bool sorter_append_text(const struct sorter *sorter, int64_t kept, struct buffer *out,
                        struct error *error);

struct sorted *sorted_open(const struct sorter *sorter);
void sorted_close(struct sorted *sorted);

/* `*record` is valid until the next call, and NULL at the end. */
bool sorted_next(struct sorted *sorted, const struct record **record, struct error *error);
