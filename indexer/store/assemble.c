#include "indexer/store/assemble.h"

#include <stdlib.h>

#include "common/sql.h"
#include "indexer/store/bulk/attach.h"
#include "schema/format.h"

enum {
    PAGE_SIZE_BYTES = 4096,
    CACHE_KIB = 16 * 1024,
};

struct assembly {
    sqlite3 *db;
    sqlite3 *model; /* in memory, with the schema alone, which it splits into entries */
    struct row_store *rows;
    const struct event_store *events;
    const struct point_row *point;
    struct buffer statistics; /* SQL that fills sqlite_stat1 */
};

sqlite3 *assemble_begin(const char *path, struct error *error)
{
    sqlite3 *db = sql_open(path, SQLITE_OPEN_READWRITE, error);
    /*
     * The file has no name yet, so it needs no journal; it is synced when it gets one. The first
     * table settles the text encoding and the record format in the header.
     */
    if (db &&
        !(sql_run(db, error,
                  "PRAGMA page_size = %d; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                  "PRAGMA foreign_keys = OFF; PRAGMA cache_size = -%d;"
                  "PRAGMA auto_vacuum = NONE; ANALYZE",
                  PAGE_SIZE_BYTES, CACHE_KIB) &&
          format_stamp(db, error))) {
        sqlite3_close(db);
        return NULL;
    }
    return db;
}

static bool attach(struct assembly *assembly, const struct schema_entry *entry,
                   const struct tree *tree, uint64_t groups, struct error *error)
{
    unsigned long long rows = tree->rows;
    if (rows > 0 && tree->kind == TREE_ROWID) {
        buffer_printf(&assembly->statistics,
                      "INSERT INTO sqlite_stat1 VALUES ('%s', NULL, '%llu');", entry->name, rows);
    } else if (rows > 0) {
        buffer_printf(&assembly->statistics,
                      "INSERT INTO sqlite_stat1 VALUES ('%s', '%s', '%llu %llu 1 1%s');",
                      entry->table_name, entry->name, rows, (rows + groups - 1) / groups,
                      strcmp(entry->type, "index") == 0 ? THREAD_INDEX_HINT : "");
    }
    return attach_tree(assembly->db, entry, tree, error);
}

/* Attaches an entry that the bulk loader built, and has SQLite create any other. */
static bool add_entry(struct assembly *assembly, const struct schema_entry *entry,
                      struct error *error)
{
    const struct tree *all_events = assembly->events->all_events;
    if (strcmp(entry->name, "event_rows") == 0) {
        return attach(assembly, entry, all_events, all_events->rows, error);
    }
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        const struct table_info *info = &table_infos[i];
        const struct stored_table *table = &assembly->rows->tables[i];
        if (table->tree && strcmp(entry->name, info->name) == 0) {
            uint64_t groups = info->arrival == ARRIVAL_BY_KEY ? table->groups : table->rows;
            return attach(assembly, entry, table->tree, groups, error);
        }
        if (table->index && strcmp(entry->name, info->thread_index) == 0) {
            return attach(assembly, entry, table->index, table->groups, error);
        }
    }
    if (strcmp(entry->type, "table") == 0) {
        buffer_printf(&assembly->statistics, "ANALYZE %s;", entry->name);
    }
    return sql_run(assembly->db, error, "%s", entry->sql);
}

static bool add_entries(struct assembly *assembly, const char *type, struct error *error)
{
    sqlite3_stmt *entries =
        sql_prepare(assembly->model, error,
                    "SELECT name, tbl_name, sql FROM sqlite_schema WHERE type = %Q", type);
    bool done = entries != NULL;
    while (done && sqlite3_step(entries) == SQLITE_ROW) {
        const struct schema_entry entry = {type, sql_text(entries, 0), sql_text(entries, 1),
                                           sql_text(entries, 2)};
        done = add_entry(assembly, &entry, error) ||
               error_wrap(error, "while creating %s", entry.name);
    }
    return sqlite3_finalize(entries) == SQLITE_OK ? done : sql_error(assembly->model, error);
}

static bool add_event_tables(struct assembly *assembly, struct error *error)
{
    const struct event_tables *tables = &assembly->events->tables;
    char *view = event_fields_view_sql(tables);
    bool done = sql_run(assembly->db, error, "%s", view);
    free(view);
    for (size_t i = 0; done && i < tables->tables.count; i++) {
        const struct event_table *table = tables->tables.items[i];
        if (table->tree) {
            char *sql = event_table_sql(table);
            const struct schema_entry entry = {"table", table->name, table->name, sql};
            done = attach(assembly, &entry, table->tree, 1, error);
            free(sql);
        }
    }
    return done || error_wrap(error, "while creating the event tables");
}

/* A thread that ended before its process was written without that process's last name. */
static bool name_processes_of_threads(sqlite3 *db, struct error *error)
{
    return sql_run(db, error,
                   "UPDATE threads SET process_name = (SELECT name FROM processes p"
                   " WHERE p.id = process_id)"
                   " WHERE process_name IS NULL AND process_id IS NOT NULL");
}

static bool assemble(struct assembly *assembly, struct error *error)
{
    sqlite3 *db = assembly->db;
    for (const struct embedded_file *file = schema_files; file->name; file++) {
        if (!sql_run(assembly->model, error, "%s", file->text)) {
            return error_wrap(error, "in schema/%s", file->name);
        }
    }
    /* The indexes already hold the late rows, so they come after those are in their tables. */
    return sql_run(db, error, "BEGIN") && add_entries(assembly, "table", error) &&
           attach_reload(db, error) && word_tables_fill(db, error) &&
           insert_log_replay(&assembly->rows->log, db, error) &&
           name_processes_of_threads(db, error) && add_entries(assembly, "index", error) &&
           add_entries(assembly, "view", error) && add_event_tables(assembly, error) &&
           point_row_write(assembly->point, db, error) &&
           sql_run(db, error, "PRAGMA analysis_limit = %d; %s COMMIT", ANALYZED_ROWS,
                   buffer_string(&assembly->statistics));
}

bool assemble_finish(sqlite3 *db, struct row_store *rows, const struct event_store *events,
                     const struct point_row *point, struct error *error)
{
    struct assembly assembly = {.db = db, .rows = rows, .events = events, .point = point};
    bool done = (sqlite3_open(":memory:", &assembly.model) == SQLITE_OK ||
                 sql_error(assembly.model, error)) &&
                assemble(&assembly, error);
    sqlite3_close(assembly.model);
    buffer_free(&assembly.statistics);
    return done;
}
