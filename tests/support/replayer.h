/* Replays a trace that is held in memory, saving and loading the state between batches. */
#pragma once

#include "indexer/survey.h"

struct held_trace {
    struct catalog catalog;
    struct input *input; /* may be NULL */
    struct input_info info;
    struct survey survey;
    ARRAY(struct event_batch *) batches; /* the last is empty */
    size_t length;                       /* of events and notices */
};

/* Empty, for the caller to fill. Freed by held_trace_free(). */
struct held_trace *held_trace_new(void);

/* Fails the test if it cannot be read. */
struct held_trace *hold_trace(const char *const *paths, size_t count);
void held_trace_free(struct held_trace *trace);

/* Replays it, and holds the rows to tests/support/invariants.h. */
void expect_sound_replay(struct held_trace *trace);

/*
 * Replays it twice, in batches of 1 to `most_events`: as above, and moving to a new replay after
 * one batch in `load_every`. Both must give the same rows, threads of events and warnings, and
 * what was loaded must save as the same bytes. Returns the most bytes saved.
 */
size_t expect_same_when_loaded(struct held_trace *trace, uint64_t seed, size_t most_events,
                               unsigned load_every);

/* The state after so many events. The caller frees it. */
struct buffer state_after(struct held_trace *trace, size_t events);

/* Whether the bytes load. If so, the rest of the trace is replayed from them. */
bool replays_from(struct held_trace *trace, size_t events, struct buffer state);
