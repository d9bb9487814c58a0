#include "common/guard.h"

#include <stddef.h>

#include "common/memory.h"
#include "common/sql.h"

static bool is_among(const char *name, const char *const *names)
{
    while (*names && sqlite3_stricmp(name, *names) != 0) {
        names++;
    }
    return *names != NULL;
}

bool guard_permits(int action, const char *first, const char *second)
{
    static const char *const unsafe_functions[] = {"load_extension", "fts3_tokenizer", NULL};
    static const char *const unsafe_to_set[] = {
        "journal_mode", "writable_schema", "temp_store_directory", "data_store_directory", NULL};
    /* VACUUM INTO attaches its output too. */
    bool is_denied = action == SQLITE_ATTACH ||
                     (action == SQLITE_FUNCTION && is_among(second, unsafe_functions)) ||
                     (action == SQLITE_PRAGMA && second && is_among(first, unsafe_to_set));
    return !is_denied;
}

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *schema, const char *view)
{
    (void)context, (void)schema, (void)view;
    return guard_permits(action, first, second) ? SQLITE_OK : SQLITE_DENY;
}

void guard_lift(sqlite3 *db)
{
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL);
    sqlite3_set_authorizer(db, NULL, NULL);
}

void guard_restore(sqlite3 *db)
{
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_set_authorizer(db, authorize, NULL);
}

/* TRUSTED_SCHEMA stays on: without it SQLite 3.40 refuses json_object() in the events view. */
bool guard_connection(sqlite3 *db, struct error *error)
{
    static const int features[] = {
        SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION,
        SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER,
        SQLITE_DBCONFIG_ENABLE_TRIGGER,
        SQLITE_DBCONFIG_ENABLE_FKEY,
        SQLITE_DBCONFIG_DQS_DML,
        SQLITE_DBCONFIG_DQS_DDL,
    };
    static const char *kept_modules[] = {"json_each",  "json_tree", "jsonb_each",
                                         "jsonb_tree", "dbstat",    NULL};
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (sqlite3_db_config(db, features[i], 0, NULL) != SQLITE_OK) {
            return error_set(error, "this SQLite cannot be made safe for a file of unknown origin");
        }
    }
    sqlite3_drop_modules(db, kept_modules);
    guard_restore(db);
    /* A mapped file that shrinks would end the program with a signal. */
    return sql_run(db, error, "PRAGMA cell_size_check = ON; PRAGMA mmap_size = 0");
}
