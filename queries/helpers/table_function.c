#include "queries/helpers/table_function.h"

#include <stdlib.h>

#include "queries/helpers/statement.h"

enum {
    LACKS_ARGUMENTS = -1, /* an idxNum */
};

/* A connection's view of one function. */
struct module_data {
    struct helpers *helpers;
    const struct table_function *function;
};

struct table {
    sqlite3_vtab base;
    struct module_data module;
    struct statement_source source; /* unless it has a generator */
    int column_count;               /* the arguments follow, as hidden columns */
    int argument_count;
};

struct cursor {
    sqlite3_vtab_cursor base;
    int64_t arguments[MAX_ARGUMENTS];
    int64_t rowid;
    bool is_at_end;
    struct helper_statement statement;
    void *generator_state;
    int64_t generated[MAX_GENERATED_COLUMNS];
};

static int fail(struct table *table, const struct error *error)
{
    sqlite3_free(table->base.zErrMsg);
    /* One that is only for other helpers goes by the name of its caller. */
    const struct table_function *function = table->module.function;
    table->base.zErrMsg = function->description
                              ? sqlite3_mprintf("%s: %s", function->name, error->message)
                              : sqlite3_mprintf("%s", error->message);
    return failure_code(table->module.helpers->db);
}

static int disconnect(sqlite3_vtab *base)
{
    struct table *table = (struct table *)base;
    statement_source_free(&table->source);
    free(table);
    return SQLITE_OK;
}

static bool declare(struct table *table, struct error *error)
{
    const struct table_function *function = table->module.function;
    struct buffer sql = {0};
    buffer_append_string(&sql, "CREATE TABLE x (");
    bool is_declared = true;
    if (function->generator) {
        buffer_append_string(&sql, function->generator->columns);
        table->column_count = 1;
        for (const char *at = function->generator->columns; (at = strchr(at + 1, ','));) {
            table->column_count++;
        }
    } else {
        is_declared =
            statement_source_init(&table->source, table->module.helpers, function, &sql, error);
        table->column_count = (int)table->source.columns.count;
    }
    while (table->argument_count < MAX_ARGUMENTS && function->kinds[table->argument_count]) {
        buffer_printf(&sql, ", argument_%d HIDDEN", ++table->argument_count);
    }
    buffer_append_char(&sql, ')');
    sqlite3 *db = table->module.helpers->db;
    is_declared = is_declared && (sqlite3_declare_vtab(db, buffer_string(&sql)) == SQLITE_OK ||
                                  sql_error(db, error));
    buffer_free(&sql);
    return is_declared;
}

static int connect_table(sqlite3 *db, void *data, int count, const char *const *words,
                         sqlite3_vtab **result, char **message)
{
    (void)count;
    /* The words are the module, the schema and the table, which a file could name as it likes. */
    if (sqlite3_stricmp(words[0], words[2]) != 0) {
        *message = sqlite3_mprintf("%s cannot be stored as the table %s", words[0], words[2]);
        return SQLITE_ERROR;
    }
    struct table *table = xcalloc(1, sizeof *table);
    table->module = *(const struct module_data *)data;
    struct error error;
    if (!declare(table, &error)) {
        *message = sqlite3_mprintf("%s: %s", table->module.function->name, error.message);
        disconnect(&table->base);
        return SQLITE_ERROR;
    }
    /* A view of the file's own that used a helper could make it call itself without end. */
    sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY);
    *result = &table->base;
    return SQLITE_OK;
}

/* The usable equality on a column, or -1. `*exists` says whether there is one at all. */
static int find_equality(const sqlite3_index_info *info, int column, bool *exists)
{
    *exists = false;
    for (int i = 0; i < info->nConstraint; i++) {
        if (info->aConstraint[i].iColumn == column &&
            info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ) {
            *exists = true;
            if (info->aConstraint[i].usable) {
                return i;
            }
        }
    }
    return -1;
}

/* idxNum is 1 + the column whose value follows the arguments, or 0; idxStr the columns used. */
static int best_index(sqlite3_vtab *base, sqlite3_index_info *info)
{
    struct table *table = (struct table *)base;
    const struct table_function *function = table->module.function;
    bool exists = false;
    for (int argument = 0; argument < table->argument_count; argument++) {
        int constraint = find_equality(info, table->column_count + argument, &exists);
        if (!exists) {
            /* SQLite also asks about each side of an OR alone, so this is no error yet. */
            info->idxNum = LACKS_ARGUMENTS;
            info->estimatedCost = 1e50;
            return SQLITE_OK;
        }
        if (constraint < 0) {
            return SQLITE_CONSTRAINT;
        }
        info->aConstraintUsage[constraint].argvIndex = argument + 1;
        info->aConstraintUsage[constraint].omit = 1;
    }
    /* Dear enough that a join runs the function once, on the outside, where it can. */
    info->estimatedCost = 1e7;
    info->estimatedRows = 1000;
    for (int column = 0; function->has_thread_index && column < table->column_count; column++) {
        int constraint = find_equality(info, column, &exists);
        if (constraint >= 0 && !info->idxNum && statement_can_seek(&table->source, column)) {
            info->aConstraintUsage[constraint].argvIndex = table->argument_count + 1;
            info->idxNum = column + 1;
            info->estimatedCost = 1e6;
            info->estimatedRows = 100;
        }
    }
    /* With no sort in between, a LIMIT ends the work too. */
    info->orderByConsumed = function->generator && function->generator->is_sorted &&
                            info->nOrderBy == 1 && info->aOrderBy[0].iColumn == 0 &&
                            !info->aOrderBy[0].desc;
    info->idxStr = sqlite3_mprintf("%llx", (unsigned long long)info->colUsed);
    info->needToFreeIdxStr = 1;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **result)
{
    (void)base;
    struct cursor *cursor = xcalloc(1, sizeof *cursor);
    *result = &cursor->base;
    return SQLITE_OK;
}

static struct table *table_of(const struct cursor *cursor)
{
    return (struct table *)cursor->base.pVtab;
}

static void end_generator(struct cursor *cursor)
{
    if (cursor->generator_state) {
        table_of(cursor)->module.function->generator->end(cursor->generator_state);
        cursor->generator_state = NULL;
    }
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    end_generator(cursor);
    statement_release(&table_of(cursor)->source, &cursor->statement);
    free(cursor);
    return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    struct table *table = table_of(cursor);
    const struct generator *generator = table->module.function->generator;
    struct error error;
    int status = generator ? generator->next(cursor->generator_state, cursor->generated, &error)
                           : sqlite3_step(cursor->statement.handle);
    cursor->rowid++;
    cursor->is_at_end = status != SQLITE_ROW;
    if (status == SQLITE_ROW || status == SQLITE_DONE) {
        return SQLITE_OK;
    }
    if (!generator) {
        sql_error(table->module.helpers->db, &error);
    }
    fail(table, &error);
    return status;
}

static bool read_argument(struct helpers *helpers, enum argument_kind kind, sqlite3_value *value,
                          int64_t *number, struct error *error)
{
    if (kind == ARGUMENT_TEXT) {
        return true;
    }
    if (kind == ARGUMENT_ID) {
        bool is_integer = sqlite3_value_numeric_type(value) == SQLITE_INTEGER;
        *number = sqlite3_value_int64(value);
        return is_integer || error_set(error, "'%s' is not an id", sqlite3_value_text(value));
    }
    if (kind == ARGUMENT_DURATION) {
        *number = sqlite3_value_int64(value);
        return (sqlite3_value_type(value) != SQLITE_TEXT ||
                duration_parse((const char *)sqlite3_value_text(value), number, error)) &&
               (*number > 0 || error_set(error, "the width must be more than 0"));
    }
    if (!bound_of_value(helpers, value, number, error)) {
        return false;
    }
    /* No interval holds the very end, so it stands for the last moment before it. */
    const struct coverage *coverage = &helpers->coverage;
    int64_t end = coverage->to_ts < coverage->span.dur ? coverage->to_ts : coverage->span.dur;
    if (kind == ARGUMENT_INSTANT && *number >= end && end > coverage->from_ts) {
        *number = end - 1;
    }
    return true;
}

static int filter(sqlite3_vtab_cursor *base, int sought_column, const char *used_columns, int count,
                  sqlite3_value **values)
{
    struct cursor *cursor = (struct cursor *)base;
    struct table *table = table_of(cursor);
    const struct table_function *function = table->module.function;
    struct helpers *helpers = table->module.helpers;
    struct error error;
    end_generator(cursor);
    cursor->rowid = 0;
    cursor->is_at_end = true;
    if (sought_column == LACKS_ARGUMENTS) {
        sqlite3_free(table->base.zErrMsg);
        table->base.zErrMsg = sqlite3_mprintf("%s needs its arguments: %s(%s)", function->name,
                                              function->name, function->arguments);
        return SQLITE_ERROR;
    }
    if (!helpers_coverage(helpers, &error)) {
        return fail(table, &error);
    }
    for (int i = 0; i < table->argument_count; i++) {
        if (sqlite3_value_type(values[i]) == SQLITE_NULL) {
            return SQLITE_OK;
        }
        if (!read_argument(helpers, function->kinds[i], values[i], &cursor->arguments[i], &error)) {
            return fail(table, &error);
        }
    }
    const struct generator *generator = function->generator;
    if (generator) {
        cursor->generator_state = generator->begin
                                      ? generator->begin(helpers, cursor->arguments, &error)
                                      : generator->begin_with_text(helpers, values[0], &error);
        return cursor->generator_state ? next_row(base) : fail(table, &error);
    }
    const struct statement_plan plan = {strtoull(used_columns, NULL, 16), sought_column - 1};
    return statement_begin(&table->source, &cursor->statement, plan, cursor->arguments,
                           values[count - 1], &error)
               ? next_row(base)
               : fail(table, &error);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return ((const struct cursor *)base)->is_at_end;
}

static int column_value(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const struct cursor *cursor = (const struct cursor *)base;
    struct table *table = table_of(cursor);
    if (column >= table->column_count) {
        sqlite3_result_int64(context, cursor->arguments[column - table->column_count]);
    } else if (!cursor->generator_state) {
        struct error error;
        if (!statement_give(&table->source, &cursor->statement, column, context, &error)) {
            return fail(table, &error);
        }
    } else if (cursor->generated[column] != NO_VALUE) {
        sqlite3_result_int64(context, cursor->generated[column]);
    }
    return SQLITE_OK;
}

static int row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    *rowid = ((const struct cursor *)base)->rowid;
    return SQLITE_OK;
}

bool table_function_register(struct helpers *helpers, const struct table_function *function)
{
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xBestIndex = best_index,
        .xDisconnect = disconnect,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = filter,
        .xNext = next_row,
        .xEof = is_at_end,
        .xColumn = column_value,
        .xRowid = row_id,
    };
    struct module_data *data = xmalloc(sizeof *data);
    *data = (struct module_data){helpers, function};
    return sqlite3_create_module_v2(helpers->db, function->name, &module, data, free) == SQLITE_OK;
}
