/*
 * Cuts a finished LTTng trace into what a reader would have found while it was being recorded.
 *
 *     struct arrivals *arrivals = arrivals_plan(trace, ARRIVE_IN_CHUNKS, 4, seed);
 *     for (const char *path; (path = arrivals_next(arrivals));)
 *         ... index or append `path` ...
 *     ... compare with an index of arrivals_whole(arrivals) ...
 *     arrivals_free(arrivals);
 *
 * Each stream is cut at times of its own. The trace may have several folders, but no chunks.
 */
#pragma once

#include <stdint.h>

enum arrival_style {
    ARRIVE_IN_CHUNKS,      /* a folder that gains a chunk each time */
    ARRIVE_IN_LONE_CHUNKS, /* the new chunk alone; the earlier ones are deleted */
    ARRIVE_IN_PACKETS,     /* the same files, longer by whole packets */
    ARRIVE_IN_BYTES,       /* the same, but they and the metadata may end anywhere */
    ARRIVE_IN_FILES,       /* a further file for each stream; the earlier ones are deleted */
    ARRIVAL_STYLE_COUNT,
};

struct arrivals;

/* Ended by arrivals_free(). The paths that it gives live until the program ends. */
struct arrivals *arrivals_plan(const char *trace, enum arrival_style style, unsigned count,
                               uint64_t seed);

/* Writes the next arrival and gives the path to read, or NULL after the last. */
const char *arrivals_next(struct arrivals *arrivals);

/* Writes all arrivals, under the names that each has on its own, and gives their folder. */
const char *arrivals_whole(struct arrivals *arrivals);

void arrivals_free(struct arrivals *arrivals);
