/* Keeps a database up with a recording that goes on: in folders, or in a live session. */
#pragma once

#include <stdatomic.h>

#include "indexer/indexer.h"

struct follow_options {
    struct index_options index;    /* `append` is implied, and each warning comes once */
    const atomic_bool *is_stopped; /* may be set by a signal handler */

    /* These take the context of `index`. Neither may be NULL. */
    void (*on_append)(void *context);
    void (*on_note)(void *context, const char *message);
};

/* Whether the traces and options suit following, or with `follows` false, a single run. */
bool follow_check(const struct index_options *options, bool follows, struct error *error);

/*
 * Appends until it is stopped or a live session ends, and then appends what is left. After a
 * failure the database is as the last append left it. No other thread may be running.
 */
bool follow_traces(const struct follow_options *options, struct error *error);
