#include "shell/session/relations.h"

#include <stdlib.h>

#include "common/sql.h"
#include "shell/sql/words.h"

static const char relations_sql[] =
    "SELECT name, sql, CASE"
    " WHEN name IN (SELECT table_name FROM \"%w\".event_types) THEN %d"
    " WHEN %d AND (name GLOB '*_rows' OR name GLOB 'checkpoint_*'"
    "  OR (name GLOB '*_names' AND name <> 'thread_names')"
    "  OR name IN ('strings', 'event_fields', 'event_layouts', 'resume_point'))"
    " THEN %d ELSE %d END "
    "FROM \"%w\".sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    " AND (%d OR name NOT IN (SELECT name FROM main.sqlite_schema)) ORDER BY name";

static bool load_schema(sqlite3 *connection, const char *schema, relation_list *relations,
                        struct error *error)
{
    bool is_file = strcmp(schema, "temp") != 0;
    bool is_attached = is_file && strcmp(schema, "main") != 0;
    sqlite3_stmt *row = sql_prepare(connection, error, relations_sql, is_file ? schema : "main",
                                    RELATION_TYPED_EVENTS, is_file, RELATION_STORAGE,
                                    RELATION_EVERYDAY, schema, is_file);
    while (row && sqlite3_step(row) == SQLITE_ROW && sql_text(row, 0) && sql_text(row, 1)) {
        const char *name = sql_text(row, 0);
        *ARRAY_ADD(*relations) = (struct relation){
            .schema = xstrdup(schema),
            .name = xstrdup(name),
            .full_name = is_attached ? xasprintf("%s.%s", schema, name) : xstrdup(name),
            .sql = xstrdup(sql_text(row, 1)),
            .kind = (enum relation_kind)sqlite3_column_int(row, 2),
            .is_attached = is_attached,
        };
    }
    return sql_finish(row, row != NULL, error);
}

bool relations_load(sqlite3 *connection, relation_list *relations, struct error *error)
{
    *relations = (relation_list){0};
    sqlite3_stmt *schemas = sql_prepare(connection, error, "PRAGMA database_list");
    bool done = schemas != NULL;
    while (done && sqlite3_step(schemas) == SQLITE_ROW) {
        done = load_schema(connection, sql_text(schemas, 1), relations, error);
    }
    return sql_finish(schemas, done, error) || error_wrap(error, "cannot list the relations");
}

void relations_free(relation_list *relations)
{
    for (size_t i = 0; i < relations->count; i++) {
        struct relation *relation = &relations->items[i];
        free(relation->schema);
        free(relation->name);
        free(relation->full_name);
        free(relation->sql);
    }
    free(relations->items);
}

const struct relation *relations_find(const relation_list *relations, const char *name)
{
    name += starts_with(name, "main.") ? strlen("main.") : 0;
    for (size_t i = 0; i < relations->count; i++) {
        if (same_word(text_of(relations->items[i].full_name), text_of(name))) {
            return &relations->items[i];
        }
    }
    return NULL;
}

sqlite3_stmt *relation_columns(sqlite3 *connection, struct text schema, struct text name)
{
    struct error unknown;
    sqlite3_stmt *columns =
        sql_prepare(connection, &unknown, "SELECT name, type FROM pragma_table_info(?1%s)",
                    schema.data ? ", ?2" : "");
    if (columns) {
        sqlite3_bind_text(columns, 1, name.data, (int)name.length, SQLITE_STATIC);
    }
    if (columns && schema.data) {
        sqlite3_bind_text(columns, 2, schema.data, (int)schema.length, SQLITE_STATIC);
    }
    return columns;
}
