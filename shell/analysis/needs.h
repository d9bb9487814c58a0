/* Whether a trace has what a question needs, and what to do if it has not. */
#pragma once

#include "common/sql.h"
#include "shell/terminal/options.h"

/*
 * Unless one of the capabilities is available, or one of the *_rows tables has rows, appends what
 * is missing and how to record it, to follow the word "needs".
 */
bool describe_lack(sqlite3 *connection, const word_list *any_of, struct buffer *lack,
                   struct error *error);

/*
 * Refuses an event that the file has no profile of. Given NULL, it tells standard error which
 * event is the default, if the window offers a choice.
 */
bool check_event(sqlite3 *connection, const char *event, struct error *error);

/* Refuses a name that no frame has, and suggests one. */
bool check_function(sqlite3 *connection, const char *name, struct error *error);
