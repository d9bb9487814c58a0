/* What identifies a tracelite database, the SQL that lays one out, and its versions. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "common/embedded.h"
#include "common/error.h"

enum {
    FORMAT_APPLICATION_ID = 0x54724c74, /* "TrLt" */
};

/*
 * Ends the sqlite_stat1 entry of an index by thread. Unless its rows are said to be the wider,
 * SQLite 3.40 scans a view through it: twice as slowly, and out of time order.
 */
#define THREAD_INDEX_HINT " sz=250"

/* The .sql files of this folder. */
extern const struct embedded_file schema_files[];

/* The SQL that takes version 1 to 2, then 2 to 3, and so on. It ends with NULL. */
extern const char *const format_migrations[];

/* The user_version that this program writes: 1, and 1 more for each migration. */
int format_version(void);

/* Marks a database as ours, and of this version. */
bool format_stamp(sqlite3 *db, struct error *error);

/* Whether a file with these marks is ours, and of this version or an older one. */
bool format_check_marks(int64_t application_id, int64_t version, struct error *error);

/* The same for a schema of a connection. Gives its version, or 0 if it is refused. */
int format_check(sqlite3 *db, const char *schema, struct error *error);

/* Checks `main` and brings it to this version. The caller's transaction makes that atomic. */
bool format_migrate(sqlite3 *db, struct error *error);
