#include "common/sql.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#include "common/memory.h"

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

sqlite3 *sql_open(const char *path, int flags, struct error *error)
{
    /* A relative path could begin with "file:", which SQLite would take for a URI. */
    char *plain = xasprintf("%s%s", path[0] == '/' ? "" : "./", path);
    sqlite3 *db = NULL;
    int status = sqlite3_open_v2(plain, &db, flags | SQLITE_OPEN_NOMUTEX, NULL);
    free(plain);
    if (status != SQLITE_OK) {
        sql_error(db, error);
        sqlite3_close(db);
        return NULL;
    }
    return db;
}

bool sql_copy(sqlite3 *original, const char *path, struct error *error)
{
    sqlite3 *copy = sql_open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error);
    bool is_open =
        copy && sql_run(copy, error, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    sqlite3_backup *backup = is_open ? sqlite3_backup_init(copy, "main", original, "main") : NULL;
    bool is_copied = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;
    sqlite3_backup_finish(backup);
    if (is_open && !is_copied) {
        sql_error(copy, error);
    }
    sqlite3_close(copy);
    return is_copied;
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
