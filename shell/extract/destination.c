#include "shell/extract/destination.h"

#include <stdlib.h>

#include "common/sql.h"
#include "schema/format.h"
#include "schema/rows.h"
#include "schema/words.h"

enum {
    /* Every table takes a page, and a short window leaves most of them nearly empty. */
    PAGE_SIZE_BYTES = 2048,
    CACHE_KIB = 16 * 1024,
    ANALYZED_ROWS = 1000,
};

struct target_column {
    struct column_source source;
    struct map *referred; /* that its values go into, if it is a key */
    struct text_rule *rule_of_referred;
};

/* One table, while rows are copied into it. */
struct target {
    ARRAY(struct target_column) columns;
    sqlite3_stmt *insert;
    const struct map *rules; /* for `strings`, whose text is redacted by what refers to it */
};

static bool output_error(const struct destination *output, struct error *error)
{
    sql_error(output->db, error);
    return error_wrap(error, "while writing the output");
}

static bool put_off_indexes(struct destination *output, struct error *error)
{
    sqlite3_stmt *index =
        sql_prepare(output->db, error,
                    "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND sql <> ''");
    struct buffer drops = {0};
    while (index && sqlite3_step(index) == SQLITE_ROW) {
        buffer_printf(&drops, "DROP INDEX %s;", sql_text(index, 0));
        buffer_printf(&output->indexes, "%s;", sql_text(index, 1));
    }
    bool done = sql_finish(index, index != NULL, error) &&
                sql_run(output->db, error, "%s", buffer_string(&drops));
    buffer_free(&drops);
    return done;
}

static bool lay_out(struct destination *output, struct error *error)
{
    /* The file has no name yet, so it needs no journal; it is synced when it gets one. */
    bool done =
        sql_run(output->db, error,
                "PRAGMA page_size = %d; PRAGMA auto_vacuum = NONE; PRAGMA journal_mode = OFF;"
                "PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF;"
                "PRAGMA cache_size = -%d; BEGIN",
                PAGE_SIZE_BYTES, CACHE_KIB) &&
        format_stamp(output->db, error);
    for (const struct embedded_file *file = schema_files; done && file->name; file++) {
        done = sql_run(output->db, error, "%s", file->text);
    }
    return done && word_tables_fill(output->db, error) && put_off_indexes(output, error);
}

bool destination_open(struct destination *output, const char *path, struct error *error)
{
    output->db = sql_open(path, SQLITE_OPEN_READWRITE, error);
    return (output->db && lay_out(output, error)) || error_wrap(error, "while writing the output");
}

static struct map *referred_ids(struct destination *output, const char *table)
{
    struct map *ids = text_map_get(&output->referred, text_of(table));
    if (!ids) {
        ids = xcalloc(1, sizeof *ids);
        text_map_put(&output->referred, text_of(table), ids);
    }
    return ids;
}

bool destination_refers_to(const struct destination *output, const char *table, int64_t id)
{
    const struct map *ids = text_map_get(&output->referred, text_of(table));
    return ids && map_get(ids, (uint64_t)id);
}

static int last_column_named(sqlite3_stmt *rows, const char *name)
{
    int index = sqlite3_column_count(rows) - 1;
    while (index >= 0 && sqlite3_stricmp(sqlite3_column_name(rows, index), name) != 0) {
        index--;
    }
    return index;
}

static bool plan_target(struct destination *output, const char *table, sqlite3_stmt *rows,
                        const struct column_source *sources, struct target *target,
                        struct error *error)
{
    sqlite3_stmt *column = sql_prepare(
        output->db, error,
        "SELECT name, iif(%Q = 'threads' AND pk, 'threads', (SELECT \"table\""
        " FROM pragma_foreign_key_list(%Q) WHERE \"from\" = name)) FROM pragma_table_info(%Q)",
        table, table, table);
    struct buffer marks = {0};
    while (column && sqlite3_step(column) == SQLITE_ROW) {
        const char *name = sql_text(column, 0);
        const char *parent = sql_text(column, 1);
        struct treatment treatment = treatment_of_column(output->redaction, table, name);
        struct column_source source = {last_column_named(rows, name), treatment};
        source = sources ? sources[target->columns.count] : source;
        *ARRAY_ADD(target->columns) =
            (struct target_column){source, parent ? referred_ids(output, parent) : NULL,
                                   (struct text_rule *)treatment.text};
        buffer_append_string(&marks, marks.length ? ", ?" : "?");
    }
    if (sql_finish(column, column != NULL, error)) {
        target->insert =
            sql_prepare(output->db, error, "INSERT INTO \"%w\" VALUES (%s) ON CONFLICT DO NOTHING",
                        table, buffer_string(&marks));
    }
    target->rules = strcmp(table, "strings") == 0 ? referred_ids(output, table) : NULL;
    buffer_free(&marks);
    return target->insert != NULL;
}

static void note_reference(const struct target_column *column, int64_t id)
{
    /* A path may share its row with one of the program's own words, which must then stay. */
    if (!map_get(column->referred, (uint64_t)id) || rule_keeps_words(column->rule_of_referred)) {
        map_put(column->referred, (uint64_t)id, column->rule_of_referred);
    }
}

static bool insert_row(struct destination *output, const struct target *target, sqlite3_stmt *rows)
{
    for (size_t i = 0; i < target->columns.count; i++) {
        const struct target_column *column = &target->columns.items[i];
        if (column->source.index < 0) {
            continue;
        }
        sqlite3_value *value = sqlite3_column_value(rows, column->source.index);
        if (column->referred && sqlite3_value_type(value) == SQLITE_INTEGER) {
            note_reference(column, sqlite3_value_int64(value));
        }
        if (!output->redaction) {
            sqlite3_bind_value(target->insert, (int)i + 1, value);
            continue;
        }
        struct treatment treatment = column->source.treatment;
        if (target->rules) {
            int id_index = target->columns.items[0].source.index;
            const struct text_rule *rule =
                map_get(target->rules, (uint64_t)sqlite3_column_int64(rows, id_index));
            treatment.text = rule ? rule : treatment.text;
        }
        redact_and_bind(output->redaction, &treatment, value, target->insert, (int)i + 1);
    }
    sqlite3_step(target->insert);
    return sqlite3_reset(target->insert) == SQLITE_OK;
}

bool destination_copy(struct destination *output, const char *table, sqlite3_stmt *rows,
                      const struct column_source *sources, struct error *error)
{
    struct target target = {0};
    bool done = plan_target(output, table, rows, sources, &target, error);
    int status = SQLITE_DONE;
    while (done && (status = sqlite3_step(rows)) == SQLITE_ROW) {
        done = insert_row(output, &target, rows) || output_error(output, error);
    }
    if (done && status != SQLITE_DONE) {
        sql_error(sqlite3_db_handle(rows), error);
        done = error_wrap(error, "while reading %s", table);
    }
    sqlite3_finalize(target.insert);
    free(target.columns.items);
    return done;
}

static bool count_rows(sqlite3 *db, const char *relation, const char *table, bool has_intervals,
                       struct error *error)
{
    return sql_run(db, error, "INSERT INTO relation_counts SELECT %Q, count(*)%s FROM %s", relation,
                   has_intervals ? ", max(dur)" : ", NULL", table);
}

bool destination_finish(struct destination *output, struct error *error)
{
    bool done = count_rows(output->db, "events", "event_rows", false, error);
    for (const struct table_info *info = table_infos; info < table_infos + TABLE_COUNT; info++) {
        done = done && (!info->relation || count_rows(output->db, info->relation, info->name,
                                                      info->dur_member, error));
    }
    done =
        done &&
        sql_run(
            output->db, error,
            "%s PRAGMA analysis_limit = %d; ANALYZE;"
            "UPDATE sqlite_stat1 SET stat = stat || %Q WHERE idx GLOB '*_rows_by_thread'; COMMIT",
            buffer_string(&output->indexes), ANALYZED_ROWS, THREAD_INDEX_HINT);
    return done || error_wrap(error, "while writing the output");
}

static void free_ids(void *ids)
{
    map_free(ids, NULL);
    free(ids);
}

void destination_close(struct destination *output)
{
    sqlite3_close(output->db);
    text_map_free(&output->referred, free_ids);
    buffer_free(&output->indexes);
}
