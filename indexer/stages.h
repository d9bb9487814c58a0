/* The passes that fill a store: read, replay, encode and write, as stages of a pipeline. */
#pragma once

#include "indexer/marker.h"
#include "indexer/replay.h"
#include "indexer/store/store.h"
#include "indexer/summaries/summaries.h"

struct stages {
    const struct index_options *options;
    struct reader *reader;
    struct replay *replay;
    struct summaries *summaries;
    struct store *store;

    /* NULL unless a resume point is wanted. Each stage saves its part when the point reaches it. */
    struct marker *marker;
    struct codec *summaries_at_point;
};

/* Takes every event from the reader to the store. */
bool stages_replay(const struct stages *stages, struct error *error);

/* Stores the last rows, and builds the indexes. */
bool stages_drain(const struct stages *stages, const struct row_batch *last_rows,
                  struct error *error);
