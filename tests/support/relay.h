/* Reads a growing trace in several runs, each of which goes on from the mark of the one before. */
#pragma once

#include "indexer/readers/resume.h"
#include "tests/support/transcript.h"

/* Starts as all zeros, apart from the seed. Ended by relay_free(). */
struct relay {
    uint64_t seed; /* picks among the good marks; with 0 it is always the last */
    struct buffer saved;
    struct buffer settled;     /* the items before the mark, as bytes to compare */
    struct buffer provisional; /* the others */
    bool had_news;             /* in the latest run */
    uint64_t bytes_to_read;    /* in that run */
};

/* One run. Gives NULL, or why the input was refused. */
const char *relay_try(struct relay *relay, const char *path);

/* The same, but a refusal fails the test. */
void relay_take(struct relay *relay, const char *path);

/* Fails the test unless all runs together gave what one pass over `whole` gives. */
void expect_same_batches(const struct relay *relay, const char *whole);

void relay_free(struct relay *relay);
