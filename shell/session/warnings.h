/* Says on standard error when an answer may not be what it seems. */
#pragma once

#include "common/map.h"
#include "queries/helpers.h"
#include "shell/terminal/options.h"

/* A column that SQLite's authorizer saw. No member is NULL. */
struct column_read {
    char *schema;
    char *relation;
    char *column;
    char *within; /* the view or WITH clause that names it; empty for the statement itself */
};

/* Its owner sets the first two members, leaves the rest zero, and ends with warnings_forget(). */
struct warnings {
    sqlite3 *connection;
    struct helpers *helpers;
    bool is_watching;
    ARRAY(struct column_read) reads;
    struct text_map given;
};

/* A warning is given once, until this is called. */
void warnings_forget(struct warnings *warnings);

/* For a check that could not read the file. Its silence would say that all is well. */
void warnings_note_failure(struct warnings *warnings, const struct error *failure);

/* The first value that `sql` gives, with any `name` as ?1; or NULL. The caller frees it. */
char *warnings_look_up(struct warnings *warnings, const char *sql, const char *name);

/* For a time as it was typed, or NULL: a bare number so small that seconds may have been meant. */
void warnings_check_unit(struct warnings *warnings, const char *time);

void warnings_check_window(struct warnings *warnings);

/* For an answer about all that the file keeps. Under a window, that has had its own warnings. */
void warnings_check_whole(struct warnings *warnings);

/* For an answer about leaks. */
void warnings_check_frees(struct warnings *warnings);

/* sqlite3_prepare_v2(), with the warnings that the statement deserves given these parameters. */
int warnings_prepare(struct warnings *warnings, const char *sql, const word_list *parameters,
                     sqlite3_stmt **statement, const char **rest);

/* For the authorizer. Any of the names may be NULL. */
void warnings_note_read(struct warnings *warnings, const char *schema, const char *relation,
                        const char *column, const char *within);
