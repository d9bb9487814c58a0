/* Watches the state machine's rows go by, and sums them up for schema/summaries.sql. */
#pragma once

#include "common/codec.h"
#include "common/time_spec.h"
#include "schema/row_batch.h"

struct summaries;

/* Freed by summaries_free(). */
struct summaries *summaries_new(void);
void summaries_free(struct summaries *summaries);

/* Adds to `rows` the summaries of the threads that end in it. */
void summaries_add(struct summaries *summaries, struct row_batch *rows);

/* Saves them, or loads into new ones. */
void summaries_transfer(struct summaries *summaries, struct codec *codec);

/* After the last rows. */
void summaries_finish(struct summaries *summaries, const struct trace_span *span,
                      struct row_batch *rows);
