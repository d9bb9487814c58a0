/* Runs SQL and prints what it gives. */
#pragma once

#include "shell/output/output.h"
#include "shell/session/session.h"
#include "shell/sql/script.h"

/* Runs each statement in turn, after its warnings, and stops at the first that fails. */
bool run_script(struct session *session, const struct script *script, const word_list *parameters,
                struct output *output, struct error *error);

/* Whether there is anything but blanks, comments and semicolons. */
bool has_statement(const char *sql);

/* Valid until the statement's next step. */
struct datum column_value(sqlite3_stmt *statement, int column);
