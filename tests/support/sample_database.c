#include "tests/support/sample_database.h"

#include "schema/format.h"
#include "tests/support/database.h"

static const char sample_rows[] =
    "INSERT INTO trace (dur, hostname, format, events, lost_events, source, indexer_version,"
    " kept_events) VALUES (2000000000, 'box', 'CTF 1.8', 12000, 0, 'session', '0', 'all');"
    "INSERT INTO threads (id, tid, name, start_ts, is_idle, cpu_dur, base_mode_id) VALUES"
    " (1, 10, 'init', NULL, 0, 1500000, 0), (2, 200, 'worker', 1000000001, 0, 42, 0);";

static void execute(sqlite3 *connection, const char *sql)
{
    if (sqlite3_exec(connection, sql, NULL, NULL, NULL) != SQLITE_OK) {
        fail_msg("%s", sqlite3_errmsg(connection));
    }
}

const char *sample_database(const char *name, const char *sql)
{
    const char *path = scratch_path(name);
    sqlite3 *connection;
    assert_int_equal(sqlite3_open(path, &connection), SQLITE_OK);
    execute(connection, formatted("PRAGMA synchronous = OFF; PRAGMA application_id = %d;"
                                  "PRAGMA user_version = %d",
                                  FORMAT_APPLICATION_ID, format_version()));
    for (const struct embedded_file *file = schema_files; file->name; file++) {
        execute(connection, file->text);
    }
    execute(connection, sample_rows);
    execute(connection, sql);
    assert_int_equal(sqlite3_close(connection), SQLITE_OK);
    return path;
}
