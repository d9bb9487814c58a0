#include "queries/helpers/statement.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    /* In a set of used columns, this bit stands for all from here on. */
    LAST_COLUMN_BIT = 63,
};

bool statement_source_init(struct statement_source *source, struct helpers *helpers,
                           const struct table_function *function, struct buffer *declaration,
                           struct error *error)
{
    *source =
        (struct statement_source){.helpers = helpers, .function = function, .json_column = -1};
    source->sql = helpers_coverage(helpers, error) ? table_function_sql(function, error) : NULL;
    sqlite3_stmt *whole = source->sql ? helpers_prepare(helpers, source->sql, error) : NULL;
    if (!whole) {
        return false;
    }
    int count = sqlite3_column_count(whole);
    for (int i = 0; i < count; i++) {
        const char *name = sqlite3_column_name(whole, i);
        const char *type = sqlite3_column_decltype(whole, i);
        bool is_text = type && strcmp(type, "TEXT") == 0;
        if (function->has_intervals && i >= count - 2) {
            name = i == count - 2 ? "full_ts" : "full_dur";
            type = "INTEGER";
        }
        if (function->json_column && strcmp(name, function->json_column) == 0) {
            source->json_column = i;
        }
        *ARRAY_ADD(source->columns) = xstrdup(name);
        char *column = sqlite3_mprintf("%s\"%w\" %s", i ? ", " : "", name,
                                       is_text ? "TEXT"
                                       : type  ? "INTEGER"
                                               : "");
        buffer_append_string(declaration, column ? column : "");
        sqlite3_free(column);
    }
    /* It already has every column, which is all that many queries need. */
    source->spare = (struct helper_statement){whole, {UINT64_MAX, -1}};
    return true;
}

void statement_source_free(struct statement_source *source)
{
    for (size_t i = 0; i < source->columns.count; i++) {
        free(source->columns.items[i]);
    }
    free(source->columns.items);
    free(source->sql);
    sqlite3_finalize(source->find_json);
    sqlite3_finalize(source->find_checkpoint);
    sqlite3_finalize(source->spare.handle);
}

bool statement_can_seek(const struct statement_source *source, int column)
{
    const char *name = source->columns.items[column];
    return strcmp(name, "thread_id") == 0 || strcmp(name, "tid") == 0;
}

/* Where the statement has one of the function's columns, and the other way round. */
static int place_of(const struct statement_source *source, int column)
{
    int distance = source->function->has_intervals ? (int)source->columns.count - 2 : 0;
    if (column < 2) {
        return column + distance;
    }
    return distance > 0 && column >= distance ? column - distance : column;
}

static bool is_used(struct statement_plan plan, size_t column)
{
    return plan.used_columns >> (column < LAST_COLUMN_BIT ? column : LAST_COLUMN_BIT) & 1;
}

static bool serves(const struct statement_source *source, const struct helper_statement *statement,
                   struct statement_plan plan)
{
    if (!statement->handle || statement->plan.sought_column != plan.sought_column) {
        return false;
    }
    /* Unused columns cost only a relation's helper much: a subquery each, on every row. */
    for (size_t i = 0; i < source->columns.count; i++) {
        if (is_used(statement->plan, i) != is_used(plan, i) &&
            (is_used(plan, i) || source->function->relation)) {
            return false;
        }
    }
    return true;
}

static sqlite3_stmt *compile(struct statement_source *source, struct statement_plan plan,
                             struct error *error)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    for (size_t i = 0; i < source->columns.count; i++) {
        sqlite3_str_appendf(sql, "%sc%d", i ? ", " : "WITH whole (", (int)i);
    }
    sqlite3_str_appendf(sql, ") AS (%s\n)", source->sql);
    for (int i = 0; i < (int)source->columns.count; i++) {
        sqlite3_str_appendall(sql, i ? ", " : " SELECT ");
        sqlite3_str_appendf(sql, is_used(plan, (size_t)place_of(source, i)) ? "c%d" : "NULL", i);
    }
    sqlite3_str_appendall(sql, " FROM whole");
    if (plan.sought_column >= 0) {
        sqlite3_str_appendf(sql, " WHERE c%d = :sought", plan.sought_column);
    }
    char *text = sqlite3_str_finish(sql);
    sqlite3_stmt *handle = text ? helpers_prepare(source->helpers, text, error) : NULL;
    if (!text) {
        error_set(error, "out of memory");
    }
    sqlite3_free(text);
    return handle;
}

static void bind_named(sqlite3_stmt *handle, const char *name, int64_t value)
{
    int parameter = sqlite3_bind_parameter_index(handle, name);
    if (parameter) {
        sqlite3_bind_int64(handle, parameter, value);
    }
}

/* `names` are those of the time, of the last checkpoint up to it, and of that checkpoint's time. */
static bool bind_time(struct statement_source *source, sqlite3_stmt *handle,
                      const char *const names[3], int64_t ts, struct error *error)
{
    bind_named(handle, names[0], ts);
    if (!sqlite3_bind_parameter_index(handle, names[1])) {
        return true;
    }
    if (!source->find_checkpoint) {
        source->find_checkpoint = helpers_prepare(
            source->helpers,
            "SELECT id, ts FROM main.checkpoints WHERE ts <= ? ORDER BY ts DESC, id DESC LIMIT 1",
            error);
    }
    sqlite3_stmt *find = source->find_checkpoint;
    if (!find) {
        return false;
    }
    sqlite3_bind_int64(find, 1, ts);
    bool is_found = sqlite3_step(find) == SQLITE_ROW;
    bind_named(handle, names[1], is_found ? sqlite3_column_int64(find, 0) : 0);
    bind_named(handle, names[2], is_found ? sqlite3_column_int64(find, 1) : 0);
    return sqlite3_reset(find) == SQLITE_OK || sql_error(source->helpers->db, error);
}

static bool bind_argument(struct statement_source *source, sqlite3_stmt *handle,
                          enum argument_kind kind, int64_t value, struct error *error)
{
    static const char *const from[] = {":from", ":from_checkpoint", ":from_checkpoint_ts"};
    static const char *const to[] = {":to", ":to_checkpoint", ":to_checkpoint_ts"};
    switch (kind) {
    case ARGUMENT_INSTANT:
        bind_named(handle, ":to", value + 1);
        return bind_time(source, handle, from, value, error);
    case ARGUMENT_FROM:
        return bind_time(source, handle, from, value, error);
    case ARGUMENT_TO:
        return bind_time(source, handle, to, value, error);
    case ARGUMENT_TEXT:
        return true;
    default:
        bind_named(handle, kind == ARGUMENT_ID ? ":id" : ":width", value);
        return true;
    }
}

static int full_ts_column(const struct statement_source *source)
{
    return (int)source->columns.count - (source->function->has_intervals ? 2 : 1);
}

bool statement_begin(struct statement_source *source, struct helper_statement *statement,
                     struct statement_plan plan, const int64_t *arguments, sqlite3_value *last,
                     struct error *error)
{
    if (source->json_column >= 0 && is_used(plan, (size_t)source->json_column)) {
        plan.used_columns |= UINT64_C(1) << full_ts_column(source);
    }
    if (!serves(source, statement, plan)) {
        sqlite3_finalize(statement->handle);
        if (serves(source, &source->spare, plan)) {
            *statement = source->spare;
            source->spare.handle = NULL;
        } else {
            *statement = (struct helper_statement){compile(source, plan, error), plan};
        }
    }
    sqlite3_stmt *handle = statement->handle;
    if (!handle) {
        return false;
    }
    sqlite3_reset(handle);
    int parameter =
        sqlite3_bind_parameter_index(handle, plan.sought_column >= 0 ? ":sought" : ":text");
    if (parameter) {
        sqlite3_bind_value(handle, parameter, last);
    }
    const enum argument_kind *kinds = source->function->kinds;
    for (size_t i = 0; i < MAX_ARGUMENTS && kinds[i]; i++) {
        if (!bind_argument(source, handle, kinds[i], arguments[i], error)) {
            return false;
        }
    }
    return true;
}

bool statement_give(struct statement_source *source, const struct helper_statement *statement,
                    int column, sqlite3_context *context, struct error *error)
{
    sqlite3_value *value = sqlite3_column_value(statement->handle, place_of(source, column));
    if (column != source->json_column || sqlite3_value_type(value) == SQLITE_NULL) {
        sqlite3_result_value(context, value);
        return true;
    }
    if (!source->find_json) {
        source->find_json = helpers_prepare(
            source->helpers, "SELECT fields FROM main.event_fields WHERE ts = ? AND id = ?", error);
    }
    sqlite3_stmt *find = source->find_json;
    if (!find) {
        return false;
    }
    sqlite3_bind_int64(
        find, 1, sqlite3_column_int64(statement->handle, place_of(source, full_ts_column(source))));
    sqlite3_bind_value(find, 2, value);
    if (sqlite3_step(find) == SQLITE_ROW) {
        sqlite3_result_value(context, sqlite3_column_value(find, 0));
    }
    return sqlite3_reset(find) == SQLITE_OK || sql_error(source->helpers->db, error);
}

void statement_release(struct statement_source *source, struct helper_statement *statement)
{
    if (statement->handle) {
        sqlite3_reset(statement->handle);
        sqlite3_finalize(source->spare.handle);
        source->spare = *statement;
        statement->handle = NULL;
    }
}
