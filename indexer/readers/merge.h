/* Merges streams by time. This is the `struct reader` of reader.h. */
#pragma once

#include "indexer/readers/reader.h"
#include "indexer/readers/stream.h"

/* Takes the streams, even on failure. `bytes` is what their progress will add up to. */
struct reader *merge_open(struct stream_list streams, uint64_t bytes, struct error *error);

/* Passes over all that is before `ts`, and then over `count` items more. */
bool merge_skip(struct reader *reader, int64_t ts, uint64_t count, struct error *error);
