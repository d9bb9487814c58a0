/* Gathered rows, as the table `results` of a scratch database. */
#pragma once

#include "shell/output/output.h"
#include "shell/session/session.h"
#include "shell/sql/script.h"

/* It starts as all zeros and ends with results_close(). */
struct results {
    struct session session; /* has the helpers, but no trace */
    sqlite3_stmt *insert;
};

/* No two columns may have the same name, even in another case. */
bool results_open(struct results *results, const struct column *columns, size_t count,
                  struct error *error);

/* Compiles the script's first statement, so that a slip in it shows before the long wait. */
bool results_check(struct results *results, const struct script *script, struct error *error);

bool results_add(struct results *results, const struct datum *values, struct error *error);

/* Follows the last row. With a `path`, the database is copied there, whole or not at all. */
bool results_finish(struct results *results, const char *path, bool replaces, struct error *error);

void results_close(struct results *results);
