/* Lists and runs analyses, and says what an answer leaves out. */
#include "shell/analysis/analysis.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/sql.h"
#include "shell/analysis/needs.h"
#include "shell/analysis/request.h"
#include "shell/session/runner.h"
#include "shell/terminal/message.h"

enum {
    PARAMETER_INDENT = 14,
};

/* Says of the first need that is not met what is missing, and how to record it. */
static bool find_lack(struct session *session, const struct analysis *analysis, struct buffer *lack,
                      struct error *error)
{
    bool done = true;
    for (size_t i = 0; done && lack->length == 0 && i < analysis->needs.count; i++) {
        done = describe_lack(session->connection, &analysis->needs.items[i], lack, error);
    }
    return done;
}

static bool check_capability(struct session *session, const struct analysis *analysis,
                             struct error *error)
{
    struct buffer lack = {0};
    bool is_met =
        find_lack(session, analysis, &lack, error) &&
        (lack.length == 0 || error_set(error, "%s needs %s", analysis->name, buffer_string(&lack)));
    buffer_free(&lack);
    return is_met;
}

static struct datum text_datum(const char *text)
{
    return (struct datum){DATUM_TEXT, .bytes = text_of(text)};
}

static bool list_one(struct output *output, const struct analysis *analysis, bool is_available,
                     struct error *error)
{
    struct buffer names = {0};
    for (size_t i = 0; i < analysis->parameters.count; i++) {
        buffer_printf(&names, "%s%s", i ? " " : "", analysis->parameters.items[i].name);
    }
    const struct datum values[] = {
        text_datum(analysis->name),
        text_datum(analysis->summary),
        text_datum(buffer_string(&names)),
        text_datum(is_available ? "yes" : "no"),
    };
    bool is_written = output_row(output, values, error);
    buffer_free(&names);
    return is_written;
}

bool analysis_list(struct output *output, struct session *session, struct error *error)
{
    static const struct column columns[] = {
        {.name = "analysis"}, {.name = "summary"}, {.name = "parameters"}, {.name = "recorded"}};
    struct presentation presentation = {.spare_columns = {(const char *[]){"parameters"}, 1, 1}};
    output->presentation = &presentation;
    output_begin(output, columns, COUNT_OF(columns) - !session);
    bool is_listed = true;
    for (size_t i = 0; is_listed && analysis_at(i); i++) {
        struct buffer lack = {0};
        is_listed = (!session || find_lack(session, analysis_at(i), &lack, error)) &&
                    list_one(output, analysis_at(i), lack.length == 0, error);
        buffer_free(&lack);
    }
    is_listed = output_end(output, is_listed, error);
    output->presentation = NULL;
    if (is_listed && presentation.hidden_count > 0) {
        print_message("--help after the name of an analysis gives its parameters");
    }
    return is_listed;
}

static void append_parameter_help(struct buffer *out, const struct analysis_parameter *parameter,
                                  size_t width)
{
    struct buffer meaning = {0};
    buffer_append_string(&meaning, parameter->help);
    if (parameter->type == PARAMETER_ROWS) {
        buffer_append_string(&meaning, ", or all");
    }
    if (parameter->default_value) {
        buffer_printf(&meaning, "; by default %s", parameter->default_value);
    }
    char *term = xasprintf("  %s", parameter->name);
    append_definition(out, term, buffer_string(&meaning), PARAMETER_INDENT, width);
    free(term);
    buffer_free(&meaning);
}

void analysis_append_help(struct buffer *out, const struct analysis *analysis, size_t width)
{
    append_wrapped(out, analysis->summary, 0, width);
    if (*analysis->details) {
        buffer_append_char(out, '\n');
        append_wrapped(out, analysis->details, 0, width);
    }
    buffer_append_string(out, "\nParameters");
    for (size_t i = 0; i < analysis->one_of.count; i++) {
        buffer_printf(out, "%s%s", i ? " or " : ", of which it needs ", analysis->one_of.items[i]);
    }
    buffer_append_string(out, ":\n");
    for (size_t i = 0; i < analysis->parameters.count; i++) {
        append_parameter_help(out, &analysis->parameters.items[i], width);
    }
}

/* Says what the number is instead, where that is plain. */
static bool refuse_subject(sqlite3 *connection, enum parameter_type type, int64_t number,
                           struct error *error)
{
    if (type == PARAMETER_PID) {
        error_set(error, "no process in this trace has the pid %lld", (long long)number);
    } else {
        error_set(error, "no thread in this trace has the %s %lld",
                  type == PARAMETER_TID ? "tid" : "id", (long long)number);
    }
    struct error ignored;
    int64_t other = 0;
    sql_integer(connection, &other, &ignored, "SELECT max(%s) FROM main.threads WHERE tid = %lld",
                type == PARAMETER_PID ? "pid" : "tid", (long long)number);
    if (other && type == PARAMETER_PID) {
        error_set(error, "%s; it is the tid of a thread in pid %lld", error->message,
                  (long long)other);
    } else if (other) {
        error_set(error, "%s; did you mean tid=%lld?", error->message, (long long)other);
    }
    return false;
}

/* A number that names nobody is a mistake, and one that names several may be. */
static bool check_subject(struct session *session, enum parameter_type type, int64_t number,
                          struct error *error)
{
    const char *table = type == PARAMETER_PID ? "processes" : "threads";
    const char *column = type == PARAMETER_PID ? "pid" : type == PARAMETER_TID ? "tid" : "id";
    sqlite3_stmt *found =
        sql_prepare(session->connection, error,
                    "SELECT count(*), count(live_id), group_concat(live_id, ', ') FROM (SELECT"
                    " iif(start_ts >= window_end() OR end_ts < window_start(), NULL, id) AS live_id"
                    " FROM main.%s WHERE %s = %lld)",
                    table, column, (long long)number);
    bool exists = found &&
                  (sqlite3_step(found) == SQLITE_ROW || sql_error(session->connection, error)) &&
                  (sqlite3_column_int64(found, 0) > 0 ||
                   refuse_subject(session->connection, type, number, error));
    if (exists && sqlite3_column_int64(found, 1) > 1) {
        print_message("warning: the answer covers all %s %s with the %s %lld, whose ids are %.200s",
                      sql_text(found, 1), table, column, (long long)number, sql_text(found, 2));
    }
    sqlite3_finalize(found);
    return exists;
}

static bool check_subjects(struct session *session, const struct request *request,
                           struct error *error)
{
    for (size_t i = 0; i < request->analysis->parameters.count; i++) {
        enum parameter_type type = request->analysis->parameters.items[i].type;
        bool is_subject =
            type == PARAMETER_TID || type == PARAMETER_PID || type == PARAMETER_THREAD;
        if (type == PARAMETER_EVENT &&
            !check_event(session->connection, request->values[i].text, error)) {
            return false;
        }
        if (type == PARAMETER_FUNCTION && request->values[i].text &&
            !check_function(session->connection, request->values[i].text, error)) {
            return false;
        }
        if (is_subject && request->values[i].text &&
            !check_subject(session, type, request->values[i].number, error)) {
            return false;
        }
    }
    return true;
}

/* Asks for one row more than will be shown, to learn if there is one. Gives the limit, or 0. */
static uint64_t raise_limit(struct request *request)
{
    for (size_t i = 0; i < request->analysis->parameters.count; i++) {
        if (request->analysis->parameters.items[i].type == PARAMETER_ROWS &&
            request->values[i].number > 0) {
            return (uint64_t)request->values[i].number++;
        }
    }
    return 0;
}

static void report_omissions(const struct presentation *shown)
{
    if (shown->row_limit > 0 && shown->row_count > shown->row_limit) {
        print_message("there are more rows than these %s; the parameter limit=all shows them",
                      count_format((int64_t)shown->row_limit).text);
    }
    mention_hidden_columns(shown);
}

static const char *searched_part(struct session *session)
{
    int64_t from_ts = 0;
    int64_t to_ts = 0;
    if (helpers_get_window(session->helpers, &from_ts, &to_ts)) {
        return "this window";
    }
    struct error unknown;
    const struct coverage *kept = helpers_coverage(session->helpers, &unknown);
    bool is_whole = kept && kept->from_ts == 0 && kept->to_ts > kept->span.dur;
    return is_whole ? "this trace" : "the part of the trace that this file keeps";
}

/* A filter is as likely a cause as the trace, so each is named. */
static void report_nothing(struct session *session, const struct request *request)
{
    struct buffer filters = {0};
    for (size_t i = 0; i < request->analysis->parameters.count; i++) {
        const struct analysis_parameter *parameter = &request->analysis->parameters.items[i];
        if (request->values[i].text && !parameter->default_value &&
            parameter->type != PARAMETER_DURATION) {
            buffer_printf(&filters, "%s %s=%s", filters.length ? "" : " with", parameter->name,
                          request->values[i].text);
        }
    }
    print_message("%s found nothing%s in %s, though its events were recorded",
                  request->analysis->name, buffer_string(&filters), searched_part(session));
    buffer_free(&filters);
}

static bool run_request(struct session *session, struct request *request, struct output *output,
                        struct error *error)
{
    struct presentation presentation = request->analysis->presentation;
    presentation.row_limit = raise_limit(request);
    struct script script = {.sql = request_sql(request)};
    output->presentation = &presentation;
    bool is_done = run_script(session, &script, &(word_list){0}, output, error);
    output->presentation = NULL;
    free(script.sql);
    if (is_done) {
        warnings_check_whole(&session->warnings);
    }
    if (is_done && presentation.row_count == 0) {
        report_nothing(session, request);
    } else if (is_done) {
        report_omissions(&presentation);
    }
    return is_done;
}

bool analysis_run(struct session *session, const char *name, const word_list *parameters,
                  struct output *output, struct error *error)
{
    struct request request;
    bool is_done =
        request_parse(&request, name, parameters, error) && request_is_complete(&request, error) &&
        check_capability(session, request.analysis, error) &&
        check_subjects(session, &request, error) && run_request(session, &request, output, error);
    request_free(&request);
    return is_done;
}

static bool fix_window(struct session *session, struct request *request, struct error *error)
{
    const struct coverage *coverage = helpers_coverage(session->helpers, error);
    if (coverage) {
        request->has_window =
            helpers_get_window(session->helpers, &request->from_ts, &request->to_ts);
        request->from_ts = MIN(MAX(request->from_ts, coverage->from_ts), coverage->to_ts);
        request->to_ts = MIN(MAX(request->to_ts, coverage->from_ts), coverage->to_ts);
    }
    return coverage != NULL;
}

bool analysis_show_sql(struct session *session, const char *name, const word_list *parameters,
                       FILE *stream, struct error *error)
{
    struct request request;
    bool is_shown = request_parse(&request, name, parameters, error) &&
                    (!session || fix_window(session, &request, error));
    if (is_shown) {
        char *sql = request_sql(&request);
        is_shown =
            write_results(stream, &(struct buffer){.data = sql, .length = strlen(sql)}, error);
        free(sql);
    }
    request_free(&request);
    return is_shown;
}
