#include "common/sql.h"

#include <errno.h>
#include <stdarg.h>
#include <stddef.h>

bool sql_error(sqlite3 *db, struct error *error)
{
    if (sqlite3_errcode(db) == SQLITE_IOERR && sqlite3_system_errno(db)) {
        errno = sqlite3_system_errno(db);
        return error_set_errno(error, "%s", sqlite3_errmsg(db));
    }
    if (sqlite3_errcode(db) == SQLITE_BUSY) {
        return error_set(error, "it is locked by another program");
    }
    if (sqlite3_extended_errcode(db) == SQLITE_READONLY_DIRECTORY) {
        return error_set(error, "its folder is read-only, and SQLite needs a journal there");
    }
    return error_set(error, "%s", sqlite3_errmsg(db));
}

bool sql_run(sqlite3 *db, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    if (!sql) {
        return error_set(error, "out of memory");
    }
    bool done = sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || sql_error(db, error);
    sqlite3_free(sql);
    return done;
}

static sqlite3_stmt *prepare_list(sqlite3 *db, struct error *error, const char *format,
                                  va_list arguments)
{
    char *sql = sqlite3_vmprintf(format, arguments);
    sqlite3_stmt *statement = NULL;
    if (!sql) {
        error_set(error, "out of memory");
    } else if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK) {
        sql_error(db, error);
    }
    sqlite3_free(sql);
    return statement;
}

sqlite3_stmt *sql_prepare(sqlite3 *db, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sqlite3_stmt *statement = prepare_list(db, error, format, arguments);
    va_end(arguments);
    return statement;
}

bool sql_finish(sqlite3_stmt *statement, bool done, struct error *error)
{
    sqlite3 *db = sqlite3_db_handle(statement);
    return sqlite3_finalize(statement) == SQLITE_OK ? done : done && sql_error(db, error);
}

bool sql_integer(sqlite3 *db, int64_t *value, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sqlite3_stmt *row = prepare_list(db, error, format, arguments);
    va_end(arguments);
    *value = row && sqlite3_step(row) == SQLITE_ROW ? sqlite3_column_int64(row, 0) : 0;
    return sql_finish(row, row != NULL, error);
}
