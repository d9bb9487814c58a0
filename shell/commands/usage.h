/* Checks and messages that several commands share. */
#pragma once

#include "shell/terminal/options.h"

#define QUIET_HELP "Print only warnings and errors."

/* Whether the name ends in .db or .db.gz. */
bool is_database_name(const char *path);

/* Refuses a command line of two arguments that has its database second. */
bool check_database_first(const char *command, const word_list *arguments, struct error *error);

/* For an option that names a database to write: refuses "-". */
bool check_database_output(const char *path, struct error *error);

/* Tells standard error the name and size of a result, unless it went to standard output. */
void print_written(const char *path);
