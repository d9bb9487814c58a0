/* The SELECT behind a table function, compiled for just the columns that a query uses. */
#pragma once

#include "queries/helpers/table_function.h"

struct statement_plan {
    uint64_t used_columns; /* a bit for each */
    int sought_column;     /* that must equal a given value; or -1 */
};

/* Starts as all zeros. */
struct helper_statement {
    sqlite3_stmt *handle;
    struct statement_plan plan;
};

struct statement_source {
    struct helpers *helpers;
    const struct table_function *function;
    char *sql;
    int json_column; /* or -1 */
    sqlite3_stmt *find_json;
    ARRAY(char *) columns;
    sqlite3_stmt *find_checkpoint;
    struct helper_statement spare; /* a subquery opens a new cursor for each outer row */
};

/* Appends the columns to `declaration`. Freed by statement_source_free(), even if this fails. */
bool statement_source_init(struct statement_source *source, struct helpers *helpers,
                           const struct table_function *function, struct buffer *declaration,
                           struct error *error);
void statement_source_free(struct statement_source *source);

/* Whether the index by thread can find the rows with one value of this column. */
bool statement_can_seek(const struct statement_source *source, int column);

/*
 * Makes the statement ready for its first step. `last` is the sought value, or the text argument.
 * It ends with statement_release().
 */
bool statement_begin(struct statement_source *source, struct helper_statement *statement,
                     struct statement_plan plan, const int64_t *arguments, sqlite3_value *last,
                     struct error *error);

/* Makes a column of the current row the result. */
bool statement_give(struct statement_source *source, const struct helper_statement *statement,
                    int column, sqlite3_context *context, struct error *error);

void statement_release(struct statement_source *source, struct helper_statement *statement);
