#include "shell/session/database.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/guard.h"
#include "common/shared_file.h"
#include "common/sql.h"
#include "schema/format.h"
#include "shell/session/database_file.h"
#include "shell/terminal/message.h"

enum {
    /* SQLite's default, which a file's header could otherwise raise. */
    CACHE_KIB = 2000,
};

static void tell_of_wait(void *context, const char *message)
{
    (void)context;
    print_message("%s", message);
}

/* A read-only connection cannot itself roll back the journal that a killed writer left. */
static bool recover(sqlite3 *connection, const char *schema, struct error *error)
{
    int status = sqlite3_errcode(connection);
    if (status != SQLITE_READONLY && status != SQLITE_CANTOPEN &&
        sqlite3_extended_errcode(connection) != SQLITE_IOERR_DELETE) {
        return false;
    }
    const char *path = sqlite3_db_filename(connection, schema);
    if (access(sqlite3_filename_journal(path), F_OK) == 0) {
        return shared_file_roll_back(path, error);
    }
    return access(sqlite3_filename_wal(path), F_OK) == 0 &&
           error_set(error,
                     "another program left changes in %s, which SQLite reads only where it may"
                     " write; copy the two to such a folder",
                     sqlite3_filename_wal(path));
}

/* Gives the file's version, or 0. Its header did not tell what a journal or a WAL holds. */
static int read_version(sqlite3 *connection, const char *schema, struct error *error)
{
    bool is_readable = sql_run(connection, error, "PRAGMA \"%w\".schema_version", schema) ||
                       recover(connection, schema, error);
    return is_readable ? format_check(connection, schema, error) : 0;
}

static bool load_schema(sqlite3 *connection, const char *schema, struct error *error)
{
    return sql_run(connection, error,
                   "SELECT dur FROM \"%w\".trace LIMIT 0; PRAGMA \"%w\".cache_size = -%d", schema,
                   schema, CACHE_KIB);
}

/* In this mode a reader keeps its shared lock. A file in WAL mode would need more than that. */
static bool hold_lock(sqlite3 *connection, struct error *error)
{
    sqlite3_stmt *mode = sql_prepare(connection, error, "PRAGMA main.journal_mode");
    const char *name = mode && sqlite3_step(mode) == SQLITE_ROW ? sql_text(mode, 0) : NULL;
    bool is_wal = name && strcmp(name, "wal") == 0;
    return sql_finish(mode, mode != NULL, error) &&
           (is_wal || sql_run(connection, error,
                              "PRAGMA main.locking_mode = EXCLUSIVE; PRAGMA main.schema_version"));
}

bool database_catch_up(sqlite3 *connection, struct error *error)
{
    return read_version(connection, "main", error) && load_schema(connection, "main", error) &&
           hold_lock(connection, error);
}

void database_let_go(sqlite3 *connection)
{
    struct error failure;
    sql_run(connection, &failure, "PRAGMA main.locking_mode = NORMAL; PRAGMA main.schema_version");
}

static sqlite3 *connect_to(const struct database_file *file, struct error *error)
{
    static const struct lock_wait wait = {"waiting for another program to finish with the database",
                                          .tell = tell_of_wait};
    char *uri = database_file_uri(file);
    sqlite3 *connection = NULL;
    int flags = (file->is_written ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY) |
                SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    bool is_open = (sqlite3_open_v2(uri, &connection, flags, NULL) == SQLITE_OK ||
                    sql_error(connection, error)) &&
                   guard_connection(connection, error);
    free(uri);
    if (!is_open) {
        sqlite3_close(connection);
        return NULL;
    }
    shared_file_wait(connection, &wait);
    return connection;
}

/* Puts a private copy of this version in the place of an older file. */
static bool migrate_privately(sqlite3 *original, struct database_file *file, struct error *error)
{
    struct database_file copy = {0};
    bool is_copied =
        database_file_make_private(&copy, error) &&
        (sql_copy(original, copy.path, error) ||
         error_wrap(error, "cannot copy it into %s, to migrate it there", copy.folder));
    sqlite3 *db = is_copied ? shared_file_open(copy.path, NULL, error) : NULL;
    bool done = db && sql_run(db, error, "BEGIN") && format_migrate(db, error) &&
                sql_run(db, error, "COMMIT");
    sqlite3_close(db);
    database_file_free(file);
    *file = copy;
    return done;
}

/* Afterwards `file` is of this version, and the connection is to it. */
static sqlite3 *connect_to_read(struct database_file *file, const char *path, struct error *error)
{
    sqlite3 *connection = database_file_find(file, path, error) ? connect_to(file, error) : NULL;
    int version = connection ? read_version(connection, "main", error) : 0;
    if (version == format_version()) {
        return connection;
    }
    bool is_migrated = version && migrate_privately(connection, file, error);
    sqlite3_close(connection);
    return is_migrated ? connect_to(file, error) : NULL;
}

static sqlite3 *opened(sqlite3 *connection, bool is_ready, const char *path, struct error *error)
{
    if (is_ready) {
        return connection;
    }
    sqlite3_close(connection);
    error_wrap(error, "cannot open %s", path);
    return NULL;
}

sqlite3 *database_open(const char *path, struct error *error)
{
    struct database_file file = {0};
    sqlite3 *connection = connect_to_read(&file, path, error);
    bool is_ready = connection && database_catch_up(connection, error);
    database_file_free(&file);
    return opened(connection, is_ready, path, error);
}

static sqlite3 *connect_to_write(const char *path, struct error *error)
{
    struct database_file file = {.is_written = true};
    sqlite3 *connection = database_file_find(&file, path, error) ? connect_to(&file, error) : NULL;
    database_file_free(&file);
    return opened(connection, connection && read_version(connection, "main", error), path, error);
}

bool database_check_writable(const char *path, struct error *error)
{
    sqlite3 *connection = connect_to_write(path, error);
    bool is_writable = connection != NULL;
    sqlite3_close(connection);
    return is_writable;
}

sqlite3 *database_begin_change(const char *path, struct error *error)
{
    sqlite3 *connection = connect_to_write(path, error);
    if (!connection) {
        return NULL;
    }
    bool is_ready = sql_run(connection, error, "BEGIN EXCLUSIVE") &&
                    format_migrate(connection, error) && load_schema(connection, "main", error);
    return opened(connection, is_ready, path, error);
}

/* It is read-only because the connection is. */
static bool attach_file(sqlite3 *connection, const struct database_file *file, const char *name,
                        struct error *error)
{
    char *uri = database_file_uri(file);
    bool is_attached = sql_run(connection, error, "ATTACH %Q AS %Q", uri, name);
    free(uri);
    if (is_attached &&
        !(read_version(connection, name, error) && load_schema(connection, name, error))) {
        struct error later_failure;
        sql_run(connection, &later_failure, "DETACH %Q", name);
        return false;
    }
    return is_attached;
}

bool database_attach(sqlite3 *connection, const char *path, const char *name, struct error *error)
{
    struct database_file file = {0};
    sqlite3 *trial = connect_to_read(&file, path, error);
    bool is_attached = trial && attach_file(connection, &file, name, error);
    sqlite3_close(trial);
    database_file_free(&file);
    return is_attached || error_wrap(error, "cannot attach %s", path);
}
