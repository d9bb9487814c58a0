/* SQLite calls that report through `struct error`. Formats are those of sqlite3_mprintf(). */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "common/error.h"

/* Sets the error from the connection's last one, and returns false. */
bool sql_error(sqlite3 *db, struct error *error);

/* With no guard, so only for a file that the program has made. `flags` are SQLITE_OPEN_*. */
sqlite3 *sql_open(const char *path, int flags, struct error *error);

/* Copies `main` into a new or empty file, with no journal and no sync. */
bool sql_copy(sqlite3 *original, const char *path, struct error *error);

/* Runs one or more statements. */
bool sql_run(sqlite3 *db, struct error *error, const char *format, ...);

/* The caller finalizes the result. */
sqlite3_stmt *sql_prepare(sqlite3 *db, struct error *error, const char *format, ...);

/* Finalizes a statement, which may be NULL. True if `done` is, and its last step did not fail. */
bool sql_finish(sqlite3_stmt *statement, bool done, struct error *error);

/* The first value of a query; 0 if it has no row. */
bool sql_integer(sqlite3 *db, int64_t *value, struct error *error, const char *format, ...);

/* A column as a C string, valid until the next step; NULL for NULL. */
static inline const char *sql_text(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}
