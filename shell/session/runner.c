#include "shell/session/runner.h"

#include <stdlib.h>

#include "shell/sql/diagnosis.h"
#include "shell/sql/parameters.h"
#include "shell/sql/quantity.h"
#include "shell/sql/token.h"

/* One statement of a script. */
struct run {
    sqlite3 *connection;
    const struct script *script;
    const char *start;
    sqlite3_stmt *statement;
};

struct datum column_value(sqlite3_stmt *statement, int column)
{
    sqlite3_value *stored = sqlite3_column_value(statement, column);
    struct datum value = {.type = DATUM_NULL};
    switch (sqlite3_value_type(stored)) {
    case SQLITE_INTEGER:
        return (struct datum){DATUM_INTEGER, .integer = sqlite3_value_int64(stored)};
    case SQLITE_FLOAT:
        return (struct datum){DATUM_REAL, .real = sqlite3_value_double(stored)};
    case SQLITE_TEXT:
        value = (struct datum){DATUM_TEXT, .bytes.data = (const char *)sqlite3_value_text(stored)};
        break;
    case SQLITE_BLOB:
        value = (struct datum){DATUM_BLOB, .bytes.data = sqlite3_value_blob(stored)};
        break;
    default:
        return value;
    }
    value.bytes.length = value.bytes.data ? (size_t)sqlite3_value_bytes(stored) : 0;
    return value;
}

static void begin_result(sqlite3_stmt *statement, size_t count, struct output *output)
{
    struct column *columns = xcalloc(count, sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        const char *name = sqlite3_column_name(statement, (int)i);
        columns[i].name = name ? name : "";
    }
    if (output->style.has_units) {
        infer_quantities(sqlite3_sql(statement), columns, count);
    }
    output_begin(output, columns, count);
    free(columns);
}

/* `status` is that of the first step. */
static bool print_rows(const struct run *run, int status, struct output *output,
                       struct error *error)
{
    struct datum *values = xcalloc(output->column_count, sizeof *values);
    bool written = true;
    while (written && status == SQLITE_ROW) {
        for (size_t i = 0; i < output->column_count; i++) {
            values[i] = column_value(run->statement, (int)i);
        }
        written = output_row(output, values, error);
        status = written ? sqlite3_step(run->statement) : status;
    }
    free(values);
    return written &&
           (status == SQLITE_DONE || diagnose_sql(run->connection, run->script, run->start, error));
}

static bool run_statement(const struct run *run, const word_list *parameters, struct output *output,
                          struct error *error)
{
    if (!parameters_bind(run->statement, parameters, error)) {
        const char *start = run->start;
        return error_place(error, run->script, token_next(&start).start);
    }
    /* The first step comes before the header, so that most failures print nothing at all. */
    int status = sqlite3_step(run->statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        return diagnose_sql(run->connection, run->script, run->start, error);
    }
    int column_count = sqlite3_column_count(run->statement);
    if (column_count == 0) {
        return true;
    }
    begin_result(run->statement, (size_t)column_count, output);
    return output_end(output, print_rows(run, status, output, error), error);
}

bool run_script(struct session *session, const struct script *script, const word_list *parameters,
                struct output *output, struct error *error)
{
    sqlite3 *connection = session->connection;
    warnings_forget(&session->warnings);
    bool done = helpers_extend_window(session->helpers, script->sql, error);
    for (const char *next = script->sql; done && *next;) {
        struct run run = {connection, script, next, NULL};
        if (warnings_prepare(&session->warnings, run.start, parameters, &run.statement, &next) !=
            SQLITE_OK) {
            return diagnose_sql(connection, script, run.start, error);
        }
        done = !run.statement || run_statement(&run, parameters, output, error);
        sqlite3_finalize(run.statement);
    }
    return done;
}

bool has_statement(const char *sql)
{
    struct token token = token_next(&sql);
    while (token_is(token, ";")) {
        token = token_next(&sql);
    }
    return token.type != TOKEN_END;
}
