#include "indexer/store/graft.h"

#include <stdlib.h>

#include "common/guard.h"
#include "common/sql.h"
#include "common/transaction.h"
#include "indexer/store/assemble.h"
#include "schema/format.h"

#define TYPED_TABLES(schema)                                                           \
    "(SELECT name, sql FROM " schema ".sqlite_schema WHERE type = 'table' AND name IN" \
    " (SELECT table_name FROM " schema ".event_types))"

/* Runs the statements that a query writes, gathered first since they change what it reads. */
static bool run_written(sqlite3_stmt *writer, struct error *error)
{
    struct buffer sql = {0};
    while (writer && sqlite3_step(writer) == SQLITE_ROW && sql_text(writer, 0)) {
        buffer_printf(&sql, "%s;", sql_text(writer, 0));
    }
    sqlite3 *db = sqlite3_db_handle(writer);
    bool done =
        sql_finish(writer, writer != NULL, error) && sql_run(db, error, "%s", buffer_string(&sql));
    buffer_free(&sql);
    return done;
}

static bool check_point(const struct graft *graft, struct error *error)
{
    struct point_row now = {0};
    const struct buffer *then = &graft->old_point->packed;
    bool is_same = point_row_read(&now, graft->db, error) &&
                   ((now.packed.length == then->length &&
                     memcmp(now.packed.data, then->data, then->length) == 0) ||
                    error_set(error, "another append got there first; run this one again"));
    buffer_free(&now.packed);
    return is_same;
}

/* A view could take for ever to read, while signals are held back. */
static bool check_tables(sqlite3 *db, struct error *error)
{
    sqlite3_stmt *view = sql_prepare(
        db, error,
        "SELECT name FROM main.sqlite_schema WHERE lower(type) = 'view' AND lower(name) IN"
        " (SELECT lower(name) FROM scratch.sqlite_schema WHERE type = 'table')");
    bool is_sound =
        view && (sqlite3_step(view) != SQLITE_ROW ||
                 error_set(error, "a view stands in for its table %s", sql_text(view, 0)));
    return sql_finish(view, is_sound, error);
}

/* Their definitions are about to be replaced, which would undo a user's ALTER TABLE. */
static bool check_definitions(const struct graft *graft, struct error *error)
{
    sqlite3_stmt *table = sql_prepare(graft->db, error, "SELECT sql FROM " TYPED_TABLES("main"));
    uint32_t sum = 0;
    while (table && sqlite3_step(table) == SQLITE_ROW && sql_text(table, 0)) {
        sum += event_sql_checksum(sql_text(table, 0));
    }
    return sql_finish(table, table != NULL, error) &&
           (sum == graft->old_definitions ||
            error_set(error, "one of its event tables has been altered or dropped"));
}

/*
 * Columns are only ever added at the end, and a row may have fewer than its table. So once the
 * provisional rows are gone, the new definition fits those that are left. ALTER TABLE would lose
 * the comments, and read every row to take a provisional column away.
 */
static bool redefine_event_tables(sqlite3 *db, struct error *error)
{
    static const char changes[] =
        "SELECT format('UPDATE main.sqlite_schema SET sql = %Q WHERE name = %Q', n.sql, n.name)"
        " FROM scratch.sqlite_schema n JOIN main.sqlite_schema o USING (name, type)"
        " WHERE n.name GLOB 'event_*' AND n.sql <> o.sql";
    int64_t count = 0;
    int64_t version = 0;
    guard_lift(db);
    bool done =
        sql_integer(db, &count, error, "SELECT count(*) FROM (%s)", changes) &&
        sql_integer(db, &version, error, "PRAGMA main.schema_version") &&
        (count == 0 ||
         (sql_run(db, error, "PRAGMA writable_schema = ON") &&
          run_written(sql_prepare(db, error, "%s", changes), error) &&
          sql_run(db, error, "PRAGMA main.schema_version = %d; PRAGMA writable_schema = RESET",
                  (int)(version + 1))));
    guard_restore(db);
    return done;
}

static bool renew_event_tables(const struct graft *graft, struct error *error)
{
    static const char trims[] =
        "SELECT iif(name IN (SELECT table_name FROM scratch.event_types),"
        " format('DELETE FROM main.\"%%w\" WHERE _id > %lld', name),"
        " format('DROP TABLE main.\"%%w\"', name)) FROM " TYPED_TABLES("main");
    static const char additions[] = "SELECT sql FROM " TYPED_TABLES(
        "scratch") " WHERE name NOT IN (SELECT name FROM " TYPED_TABLES("main") ")";
    sqlite3 *db = graft->db;
    return check_definitions(graft, error) &&
           run_written(sql_prepare(db, error, trims, (long long)graft->replaced->events), error) &&
           run_written(sql_prepare(db, error, additions), error) &&
           redefine_event_tables(db, error);
}

/* The planner gets the new part's statistics, with the number of rows of the whole. */
static bool copy_table(sqlite3 *db, const char *name, uint64_t total_rows, struct error *error)
{
    return sql_run(db, error,
                   "INSERT INTO main.%s SELECT * FROM scratch.%s;"
                   "UPDATE main.sqlite_stat1 SET stat = %llu || ltrim(stat, '0123456789')"
                   " WHERE tbl = %Q; DELETE FROM main.sqlite_stat1 WHERE stat GLOB '0*'",
                   name, name, (unsigned long long)total_rows, name) ||
           error_wrap(error, "in %s", name);
}

static bool copy_rows(const struct graft *graft, struct error *error)
{
    sqlite3 *db = graft->db;
    /* Analysing nothing makes the table of statistics, should it have been dropped. */
    bool done = sql_run(db, error,
                        "ANALYZE main.sqlite_schema; DELETE FROM main.sqlite_stat1"
                        " WHERE coalesce(idx, tbl) IN"
                        " (SELECT coalesce(idx, tbl) FROM scratch.sqlite_stat1);"
                        "INSERT INTO main.sqlite_stat1 SELECT * FROM scratch.sqlite_stat1") &&
                copy_table(db, "event_rows", graft->kept_events, error);
    for (size_t i = 0; done && i < TABLE_COUNT; i++) {
        done = !is_renewed_by_append((enum table)i) ||
               copy_table(db, table_infos[i].name, graft->rows->tables[i].rows, error);
    }
    for (size_t i = 0; done && i < graft->events->tables.count; i++) {
        const struct event_table *table = graft->events->tables.items[i];
        done = !table->tree || copy_table(db, table->name, event_table_rows(table), error);
    }
    return done;
}

/* Unlike the others, these grow with the trace. Only a sample of each index is read. */
static bool renew_index_statistics(const struct graft *graft, struct error *error)
{
    sqlite3 *db = graft->db;
    unsigned long long threads = graft->rows->tables[TABLE_THREADS].rows;
    bool done = sql_run(db, error, "PRAGMA analysis_limit = %d", ANALYZED_ROWS);
    for (size_t i = 0; done && i < TABLE_COUNT; i++) {
        const struct table_info *info = &table_infos[i];
        unsigned long long rows = graft->rows->tables[i].rows;
        if (info->thread_index && threads > 0) {
            done = sql_run(
                db, error, "UPDATE main.sqlite_stat1 SET stat = '%llu %llu 1 1%s' WHERE idx = %Q",
                rows, (rows + threads - 1) / threads, THREAD_INDEX_HINT, info->thread_index);
        } else if (info->arrival == ARRIVAL_ANY) {
            done = run_written(sql_prepare(db, error,
                                           "SELECT 'ANALYZE main.' || name"
                                           " FROM pragma_index_list(%Q, 'scratch')",
                                           info->name),
                               error);
        }
    }
    return done;
}

/* A journal under the file's name is by then another file's, and must not be touched. */
static bool check_in_place(sqlite3 *db, struct error *error)
{
    int has_moved = 0;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    return !has_moved || error_set(error, "it was replaced or removed meanwhile");
}

static bool apply(const void *context, struct error *error)
{
    const struct graft *graft = context;
    sqlite3 *db = graft->db;
    return check_in_place(db, error) && format_migrate(db, error) && check_tables(db, error) &&
           check_point(graft, error) && renew_event_tables(graft, error) &&
           provisional_remove(graft->replaced, db, error) && copy_rows(graft, error) &&
           provisional_rename_threads(graft->replaced, db, error) &&
           renew_index_statistics(graft, error) &&
           sql_run(db, error,
                   "DELETE FROM main.resume_point;"
                   "INSERT INTO main.resume_point SELECT * FROM scratch.resume_point");
}

static bool lock_out_readers(sqlite3 *db, struct error *error)
{
    if (sql_run(db, error, "BEGIN EXCLUSIVE")) {
        return true;
    }
    return sqlite3_errcode(db) == SQLITE_BUSY &&
           error_set(error, "it is locked by another program, perhaps a query that waits for its"
                            " pager; end that or raise TRACELITE_LOCK_WAIT, and run this again");
}

bool graft_apply(const struct graft *graft, struct error *error)
{
    sqlite3 *db = graft->db;
    return check_in_place(db, error) && lock_out_readers(db, error) &&
           transaction_complete(db, apply, graft, error);
}
