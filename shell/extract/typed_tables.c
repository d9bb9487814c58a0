/*
 * The input's SQL is never run. Its tables and layouts are described to the indexer's own
 * generators, under names that are checked or replaced.
 */
#include "shell/extract/typed_tables.h"

#include <stdlib.h>

#include "common/sql.h"
#include "indexer/store/event_tables.h"
#include "shell/session/schema_comments.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define CONTEXT_PREFIX "ctx_"

/* The entries of the open calls, and then the window, which is a range of ids. */
static const char rows_sql[] =
    "SELECT * FROM main.\"%w\" WHERE _id IN (SELECT event_id FROM open_calls) UNION ALL"
    " SELECT * FROM main.\"%w\" WHERE (:pid IS NULL OR _thread_id IN chosen)"
    " AND _id >= (SELECT id FROM main.event_rows WHERE ts >= :from ORDER BY ts, id LIMIT 1)"
    " AND _id <= (SELECT id FROM main.event_rows WHERE ts < :to ORDER BY ts DESC, id DESC LIMIT 1)";

struct typed_table {
    struct event_table table; /* as it is in the output */
    char *event;              /* its name in the input */
    struct field *fields;     /* of each column, under the column's name in the input */
};

/* The first member is the one that kept_layouts points to. */
struct layout {
    struct event_layout layout;
    struct event_type type;
    struct field fields[]; /* with room for one more than its table has columns */
};

struct copy {
    struct selection *selection;
    struct redaction *redaction;
    struct map tables;           /* by type id */
    struct event_tables layouts; /* has kept_layouts alone */
};

static bool check_name(const char *name, struct error *error)
{
    return (*name && !name[strspn(name, NAME_CHARACTERS)]) ||
           error_set(error, "'%.200s' is not a name that tracelite gives", name);
}

/* The caller frees the comments, even if this fails. */
static bool read_comments(const struct copy *copy, const char *name,
                          struct schema_comments *comments, struct error *error)
{
    sqlite3_stmt *row = sql_prepare(copy->selection->input, error,
                                    "SELECT sql FROM main.sqlite_schema WHERE name = %Q", name);
    const char *sql = row && sqlite3_step(row) == SQLITE_ROW ? sql_text(row, 0) : NULL;
    *comments = schema_comments_parse(sql ? sql : "");
    return sql_finish(row, row != NULL, error);
}

/* The comment on a column tells what its type cannot. */
static struct field describe_column(const struct schema_comments *comments, const char *name,
                                    const char *type)
{
    const char *comment = schema_comment_of(comments, name);
    struct field field = {
        .name = xstrdup(name),
        .kind = strstr(comment, "JSON") ? FIELD_JSON : FIELD_TEXT,
        .is_context = starts_with(comment, "context") && starts_with(name, CONTEXT_PREFIX),
    };
    if (type && (strcmp(type, "INTEGER") == 0 || strcmp(type, "REAL") == 0)) {
        field.kind = *type == 'I' ? FIELD_INTEGER : FIELD_REAL;
    }
    return field;
}

static char *output_column_name(const struct copy *copy, const struct typed_table *typed,
                                const struct field *field, struct treatment *treatment)
{
    if (!copy->redaction) {
        return xstrdup(field->name);
    }
    if (strcmp(field->name, "_fields") == 0) {
        *treatment = treatment_of_payload(typed->event);
        return xstrdup(field->name);
    }
    const char *prefix = field->is_context ? CONTEXT_PREFIX : "";
    const char *name = field->name + strlen(prefix);
    const char *event = field->is_context ? NULL : typed->event;
    *treatment = treatment_of_field(copy->redaction, event, name);
    treatment->is_json = field->kind == FIELD_JSON;
    return xasprintf("%s%s", prefix, redact_field_name(copy->redaction, event, name));
}

static bool describe_columns(const struct copy *copy, struct typed_table *typed,
                             const char *input_name, sqlite3_stmt *rows,
                             struct column_source *sources, struct error *error)
{
    static const char *const own[OWN_COLUMNS] = {"_id", "_ts", "_cpu", "_thread_id"};
    int count = sqlite3_column_count(rows);
    for (int i = 0; i < OWN_COLUMNS; i++) {
        if (i >= count || strcmp(sqlite3_column_name(rows, i), own[i]) != 0) {
            return error_set(error, "its column %s is missing or out of place", own[i]);
        }
        sources[i] = (struct column_source){i, treatment_of_column(copy->redaction, "", own[i])};
    }
    typed->fields = xcalloc((size_t)count, sizeof *typed->fields);
    struct schema_comments comments;
    bool done = read_comments(copy, input_name, &comments, error);
    for (int i = OWN_COLUMNS; done && i < count; i++) {
        struct field *field = &typed->fields[i - OWN_COLUMNS];
        *field = describe_column(&comments, sqlite3_column_name(rows, i),
                                 sqlite3_column_decltype(rows, i));
        sources[i].index = i;
        char *name = output_column_name(copy, typed, field, &sources[i].treatment);
        *ARRAY_ADD(typed->table.columns) =
            (struct event_column){name, strcmp(name, "_fields") == 0 ? NULL : field};
        done = check_name(name, error);
    }
    schema_comments_free(&comments);
    return done;
}

static char *output_table_name(const struct copy *copy, const char *event, const char *input_name)
{
    if (!copy->redaction) {
        return xstrdup(input_name);
    }
    char *name = xasprintf("event_%s", redact_event_name(copy->redaction, event));
    for (char *other = name; *(other += strspn(other, NAME_CHARACTERS));) {
        *other = '_';
    }
    return name;
}

static bool create_table(const struct copy *copy, const struct event_table *table,
                         struct error *error)
{
    char *sql = event_table_sql(table);
    bool done = sql_run(copy->selection->output->db, error,
                        "%s; UPDATE event_types SET table_name = %Q WHERE id = %lld", sql,
                        table->name, (long long)table->id);
    free(sql);
    return done;
}

static bool copy_table(const struct copy *copy, struct typed_table *typed, const char *input_name,
                       struct error *error)
{
    typed->table.name = output_table_name(copy, typed->event, input_name);
    char *sql = sqlite3_mprintf(rows_sql, input_name, input_name);
    sqlite3_stmt *rows = sql ? selection_prepare(copy->selection, sql, NULL, error) : NULL;
    struct column_source *sources =
        xcalloc((size_t)sqlite3_column_count(rows) + OWN_COLUMNS, sizeof *sources);
    bool done = (sql || error_set(error, "out of memory")) && rows &&
                check_name(typed->table.name, error) &&
                describe_columns(copy, typed, input_name, rows, sources, error) &&
                create_table(copy, &typed->table, error) &&
                destination_copy(copy->selection->output, typed->table.name, rows, sources, error);
    free(sources);
    sqlite3_finalize(rows);
    sqlite3_free(sql);
    return done || error_wrap(error, "in %.200s", input_name);
}

/* Gives the layout's next field its column, and the kind of that. */
static bool place_field(const struct typed_table *typed, const char *column,
                        struct event_layout *layout, struct field *field)
{
    for (size_t i = 0; column && i < typed->table.columns.count; i++) {
        if (strcmp(typed->fields[i].name, column) == 0 &&
            layout->column_fields.items[i] == NO_FIELD) {
            layout->column_fields.items[i] = (int32_t)layout->type->field_count;
            field->kind = typed->fields[i].kind;
            return true;
        }
    }
    return false;
}

static bool read_fields(const struct copy *copy, const struct typed_table *typed,
                        const char *field_columns, struct layout *layout, struct error *error)
{
    sqlite3_stmt *pair = sql_prepare(copy->selection->input, error,
                                     "SELECT coalesce(key, ''), value FROM json_each(?)");
    if (!pair) {
        return false;
    }
    sqlite3_bind_text(pair, 1, field_columns, -1, SQLITE_STATIC);
    bool done = true;
    while (done && sqlite3_step(pair) == SQLITE_ROW) {
        struct field *field = &layout->fields[layout->type.field_count];
        const char *name = sql_text(pair, 0);
        done = (name && place_field(typed, sql_text(pair, 1), &layout->layout, field)) ||
               error_set(error, "event_layouts does not match its table");
        if (done) {
            field->name = xstrdup(
                copy->redaction ? redact_field_name(copy->redaction, typed->event, name) : name);
            layout->type.field_count++;
        }
    }
    return sql_finish(pair, done, error);
}

static bool add_layout(struct copy *copy, int64_t id, struct typed_table *typed,
                       const char *field_columns, struct error *error)
{
    size_t columns = typed->table.columns.count;
    struct layout *layout = xcalloc(1, sizeof *layout + (columns + 1) * sizeof(struct field));
    layout->type.fields = layout->fields;
    layout->layout =
        (struct event_layout){&layout->type, &typed->table, id, .stores_payload = !field_columns};
    *ARRAY_ADD(copy->layouts.kept_layouts) = &layout->layout;
    while (layout->layout.column_fields.count < columns) {
        *ARRAY_ADD(layout->layout.column_fields) = NO_FIELD;
    }
    if (!read_fields(copy, typed, field_columns, layout, error)) {
        return error_wrap(error, "in the fields of %.200s, which --events none leaves out",
                          typed->event);
    }
    char *written = event_layout_field_columns(&layout->layout);
    bool done = sql_run(copy->selection->output->db, error,
                        "UPDATE event_layouts SET field_columns = %Q WHERE id = %lld", written,
                        (long long)id);
    free(written);
    return done;
}

static bool copy_layout(struct copy *copy, sqlite3_stmt *row, struct error *error)
{
    enum {
        LAYOUT_ID,
        TYPE_ID,
        EVENT,
        TABLE_NAME,
        FIELD_COLUMNS
    };
    int64_t type_id = sqlite3_column_int64(row, TYPE_ID);
    struct typed_table *typed = map_get(&copy->tables, (uint64_t)type_id);
    if (!typed) {
        typed = xmalloc(sizeof *typed);
        *typed = (struct typed_table){{.id = type_id}, .event = xstrdup(sql_text(row, EVENT))};
        map_put(&copy->tables, (uint64_t)type_id, typed);
        if (!copy_table(copy, typed, sql_text(row, TABLE_NAME), error)) {
            return false;
        }
    }
    return add_layout(copy, sqlite3_column_int64(row, LAYOUT_ID), typed,
                      sql_text(row, FIELD_COLUMNS), error);
}

static void free_table(void *item)
{
    struct typed_table *typed = item;
    for (size_t i = 0; i < typed->table.columns.count; i++) {
        free(typed->table.columns.items[i].name);
        free((char *)typed->fields[i].name);
    }
    free(typed->table.columns.items);
    free(typed->table.name);
    free(typed->fields);
    free(typed->event);
    free(typed);
}

static void free_copy(struct copy *copy)
{
    for (size_t i = 0; i < copy->layouts.kept_layouts.count; i++) {
        struct layout *layout = (struct layout *)copy->layouts.kept_layouts.items[i];
        for (uint32_t field = 0; field < layout->type.field_count; field++) {
            free((char *)layout->fields[field].name);
        }
        free(layout->layout.column_fields.items);
        free(layout);
    }
    free(copy->layouts.kept_layouts.items);
    map_free(&copy->tables, free_table);
}

bool typed_tables_copy(struct selection *selection, struct error *error)
{
    struct copy copy = {selection, .redaction = selection->output->redaction};
    sqlite3_stmt *layouts =
        sql_prepare(selection->input, error,
                    "SELECT l.id, t.id, coalesce(t.name, ''), coalesce(t.table_name, ''),"
                    " l.field_columns"
                    " FROM main.event_layouts l JOIN main.event_types t ON t.id = l.type_id"
                    " WHERE is_referred('event_layouts', l.id) ORDER BY l.id");
    bool done = layouts != NULL;
    while (done && sqlite3_step(layouts) == SQLITE_ROW) {
        done = copy_layout(&copy, layouts, error);
    }
    done = sql_finish(layouts, done, error);
    if (done) {
        char *view = event_fields_view_sql(&copy.layouts);
        done = sql_run(selection->output->db, error, "%s", view);
        free(view);
    }
    free_copy(&copy);
    return done;
}
