#include "shell/each/question.h"

#include <json.h>
#include <stdlib.h>

#include "common/sql.h"
#include "shell/analysis/request.h"
#include "shell/each/spool.h"
#include "shell/sql/diagnosis.h"
#include "shell/sql/parameters.h"
#include "shell/sql/quantity.h"
#include "shell/sql/runner.h"

struct answer {
    const struct question *question;
    struct session session;
    struct spool spool;
    bool has_header;
};

static bool write_header(struct answer *answer, sqlite3_stmt *statement, struct error *error)
{
    struct spool *spool = &answer->spool;
    size_t count = (size_t)sqlite3_column_count(statement);
    struct column *columns = xcalloc(count, sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        const char *name = sqlite3_column_name(statement, (int)i);
        columns[i].name = name ? name : "";
        *ARRAY_ADD(spool->row) = (struct datum){DATUM_TEXT, .bytes = text_of(columns[i].name)};
    }
    bool has_names = spool_write(spool, error);
    infer_quantities(sqlite3_sql(statement), columns, count);
    for (size_t i = 0; i < count; i++) {
        *ARRAY_ADD(spool->row) = (struct datum){DATUM_INTEGER, .integer = columns[i].quantity};
    }
    free(columns);
    answer->has_header = true;
    return has_names && spool_write(spool, error);
}

/* `start` is the statement's place in the script. */
static bool write_result(struct answer *answer, sqlite3_stmt *statement, const char *start,
                         struct error *error)
{
    int count = sqlite3_column_count(statement);
    if (count > 0 && answer->has_header) {
        return error_set(error, "with --each, only one statement may give a result");
    }
    bool is_written = parameters_bind(statement, answer->question->parameters, error) &&
                      (count == 0 || write_header(answer, statement, error));
    int status = SQLITE_DONE;
    while (is_written && (status = sqlite3_step(statement)) == SQLITE_ROW) {
        for (int i = 0; i < count; i++) {
            *ARRAY_ADD(answer->spool.row) = column_value(statement, i);
        }
        is_written = count == 0 || spool_write(&answer->spool, error);
    }
    return is_written &&
           (status == SQLITE_DONE ||
            diagnose_sql(answer->session.connection, answer->question->script, start, error));
}

static bool answer_script(struct answer *answer, struct error *error)
{
    const struct question *question = answer->question;
    struct session *session = &answer->session;
    const char *rest = question->script->sql;
    bool done = helpers_extend_window(session->helpers, rest, error);
    while (done && *rest) {
        const char *start = rest;
        sqlite3_stmt *statement = NULL;
        int status =
            warnings_prepare(&session->warnings, start, question->parameters, &statement, &rest);
        done = status == SQLITE_OK
                   ? !statement || write_result(answer, statement, start, error)
                   : diagnose_sql(session->connection, question->script, start, error);
        sqlite3_finalize(statement);
    }
    return done && (answer->has_header || error_set(error, "no statement gives a result"));
}

static struct datum datum_from_json(json_object *value)
{
    switch (json_object_get_type(value)) {
    case json_type_int:
        return (struct datum){DATUM_INTEGER, .integer = json_object_get_int64(value)};
    case json_type_double:
        return (struct datum){DATUM_REAL, .real = json_object_get_double(value)};
    case json_type_string:
        return (struct datum){DATUM_TEXT, .bytes = {json_object_get_string(value),
                                                    (size_t)json_object_get_string_len(value)}};
    default:
        return (struct datum){.type = DATUM_NULL};
    }
}

static bool write_json_row(struct spool *spool, const char *line, struct error *error)
{
    json_object *object = json_tokener_parse(line);
    if (!object) {
        return error_set(error, "cannot read back a row of the analysis");
    }
    json_object_iter member;
    json_object_object_foreachC(object, member)
    {
        *ARRAY_ADD(spool->row) = datum_from_json(member.val);
    }
    bool is_written = spool_write(spool, error);
    json_object_put(object);
    return is_written;
}

static bool write_json_rows(struct spool *spool, FILE *lines, struct error *error)
{
    char *line = NULL;
    size_t capacity = 0;
    bool is_written = true;
    rewind(lines);
    while (is_written && getline(&line, &capacity, lines) > 0) {
        is_written = write_json_row(spool, line, error);
    }
    free(line);
    return is_written && (!ferror(lines) || error_set_errno(error, "cannot read back its rows"));
}

static bool write_analysis_header(struct answer *answer, struct error *error)
{
    const struct question *question = answer->question;
    struct request request;
    bool is_parsed = request_parse(&request, question->analysis, question->parameters, error);
    char *sql = is_parsed ? request_sql(&request) : NULL;
    sqlite3_stmt *statement =
        sql ? sql_prepare(answer->session.connection, error, "%s", sql) : NULL;
    bool is_written = statement && write_header(answer, statement, error);
    sqlite3_finalize(statement);
    free(sql);
    request_free(&request);
    return is_written;
}

/* An analysis prints its rows itself. It has no blobs, so JSON keeps every value and type. */
static bool answer_analysis(struct answer *answer, struct error *error)
{
    const struct question *question = answer->question;
    struct output output = {.stream = scratch_open(error), .style.format = FORMAT_NDJSON};
    if (!output.stream) {
        return false;
    }
    bool done =
        analysis_run(&answer->session, question->analysis, question->parameters, &output, error) &&
        write_analysis_header(answer, error) &&
        write_json_rows(&answer->spool, output.stream, error);
    fclose(output.stream);
    return done;
}

bool question_answer(const struct question *question, const char *path, FILE *rows,
                     struct error *error)
{
    struct answer answer = {.question = question, .spool.file = rows};
    bool done = session_open(&answer.session, path, question->window, error) &&
                (question->script ? answer_script : answer_analysis)(&answer, error) &&
                spool_flush(&answer.spool, error);
    session_close(&answer.session);
    spool_free(&answer.spool);
    return done;
}
