/* Replays a trace that is held in memory, saving and loading the state between batches. */
#pragma once

#include "common/buffer.h"
#include "schema/rows.h"

struct held_trace;

/* Fails the test if it cannot be read. Freed by held_trace_free(). */
struct held_trace *hold_trace(const char *const *paths, size_t count);
void held_trace_free(struct held_trace *trace);

/* Of events and notices. */
size_t held_trace_length(const struct held_trace *trace);

/*
 * Replays it twice, in batches of 1 to `most_events`: unbroken, and moving to a new replay after
 * one batch in `load_every`. Both must give the same rows, threads of events and warnings, and
 * what was loaded must save as the same bytes. Returns the most bytes saved.
 */
size_t expect_same_when_loaded(struct held_trace *trace, uint64_t seed, size_t most_events,
                               unsigned load_every);

/* The state after so many events. The caller frees it. */
struct buffer state_after(struct held_trace *trace, size_t events);

/* Whether the bytes load. If so, the rest of the trace is replayed from them. */
bool replays_from(struct held_trace *trace, size_t events, struct buffer state);
