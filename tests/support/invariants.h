/* What holds for the rows of a replay whatever its events were. A breach fails the test. */
#pragma once

#include "schema/row_batch.h"

struct invariants;

/* Freed by invariants_free(), which also takes NULL. */
struct invariants *invariants_new(void);
void invariants_free(struct invariants *invariants);

/* Sees each batch of rows in turn, by when the replay has come to `now`. */
void invariants_check(struct invariants *invariants, const struct row_batch *rows, int64_t now);

/* Every key that was taken has come back, and every id that a row gave has a row of its own. */
void invariants_check_end(const struct invariants *invariants);
