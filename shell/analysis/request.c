#include "shell/analysis/request.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "shell/sql/token.h"
#include "shell/terminal/suggestion.h"

static struct parameter_value *value_named(const struct request *request, struct text name)
{
    for (size_t i = 0; i < request->analysis->parameters.count; i++) {
        if (same_word(name, text_of(request->analysis->parameters.items[i].name))) {
            return &request->values[i];
        }
    }
    return NULL;
}

static bool refuse_parameter(const struct analysis *analysis, struct text name, struct error *error)
{
    struct suggestion suggestion = {.typed = name};
    error_set(error, "%s has no parameter '%.*s', only", analysis->name, (int)name.length,
              name.data);
    for (size_t i = 0; i < analysis->parameters.count; i++) {
        suggestion_consider(&suggestion, analysis->parameters.items[i].name);
        error_set(error, "%s%s %s", error->message, i ? "," : "",
                  analysis->parameters.items[i].name);
    }
    suggestion_add_to(&suggestion, "", error);
    return false;
}

static bool read_whole_number(const char *text, int64_t *number)
{
    char *end = NULL;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && errno == 0 && *number < INT64_MAX;
}

bool row_limit_parse(const char *text, int64_t *limit)
{
    *limit = -1;
    return strcmp(text, "all") == 0 || (read_whole_number(text, limit) && *limit > 0);
}

static bool is_text(const struct analysis_parameter *parameter)
{
    return parameter->type == PARAMETER_TEXT || parameter->type == PARAMETER_EVENT ||
           parameter->type == PARAMETER_FUNCTION;
}

/* As for `query`, single quotes around a value are not part of it. */
static struct text unquoted(const char *text)
{
    size_t length = strlen(text);
    size_t quotes = length >= 2 && text[0] == '\'' && text[length - 1] == '\'';
    return (struct text){text + quotes, length - 2 * quotes};
}

static bool check_choice(const struct analysis_parameter *parameter, const char *text,
                         struct error *error)
{
    error_set(error, "the parameter %s takes", parameter->name);
    struct text given = unquoted(text);
    for (size_t i = 0; i < parameter->choices.count; i++) {
        const char *choice = parameter->choices.items[i];
        if (text_equals(given, text_of(choice))) {
            return true;
        }
        const char *joint = i + 1 < parameter->choices.count ? "," : " or";
        error_set(error, "%s%s %s", error->message, i ? joint : "", choice);
    }
    return error_set(error, "%s, not '%s'", error->message, text);
}

static bool read_value(const struct analysis_parameter *parameter, struct parameter_value *value,
                       struct error *error)
{
    if (parameter->choices.count > 0) {
        return check_choice(parameter, value->text, error);
    }
    const char *expected = "a whole number";
    bool is_valid = false;
    if (parameter->type == PARAMETER_DURATION) {
        expected = "a length of time such as 10ms";
        is_valid = duration_parse(value->text, &value->number, error) && value->number > 0;
    } else if (parameter->type == PARAMETER_ROWS) {
        expected = ROW_LIMIT_FORM;
        is_valid = row_limit_parse(value->text, &value->number);
    } else {
        is_valid = is_text(parameter) || read_whole_number(value->text, &value->number);
    }
    return is_valid || error_set(error, "the parameter %s takes %s, not '%s'", parameter->name,
                                 expected, value->text);
}

bool request_parse(struct request *request, const char *name, const word_list *assignments,
                   struct error *error)
{
    const struct analysis *analysis = analysis_find(name, error);
    *request = (struct request){.analysis = analysis};
    if (!analysis) {
        return false;
    }
    request->values = xcalloc(analysis->parameters.count + 1, sizeof *request->values);
    for (size_t i = 0; i < assignments->count; i++) {
        const char *assignment = assignments->items[i] + strspn(assignments->items[i], ":@$");
        struct text key = {assignment, strcspn(assignment, "=")};
        struct parameter_value *value = value_named(request, key);
        if (!assignment[key.length]) {
            return error_set(error, "expected NAME=VALUE, not '%s'", assignment);
        }
        if (!value) {
            return refuse_parameter(analysis, key, error);
        }
        value->text = assignment + key.length + 1;
    }
    for (size_t i = 0; i < analysis->parameters.count; i++) {
        struct parameter_value *value = &request->values[i];
        value->text = value->text ? value->text : analysis->parameters.items[i].default_value;
        if (value->text && !read_value(&analysis->parameters.items[i], value, error)) {
            return false;
        }
    }
    return true;
}

void request_free(struct request *request)
{
    free(request->values);
    request->values = NULL;
}

bool request_is_complete(const struct request *request, struct error *error)
{
    const word_list *names = &request->analysis->one_of;
    size_t given = 0;
    for (size_t i = 0; i < names->count; i++) {
        const struct parameter_value *value = value_named(request, text_of(names->items[i]));
        given += value && value->text;
    }
    if (names->count == 0 || given == 1) {
        return true;
    }
    error_set(error, "%s %s the parameter", request->analysis->name,
              given ? "takes only" : "needs");
    for (size_t i = 0; i < names->count; i++) {
        error_set(error, "%s%s %s", error->message, i ? " or" : "", names->items[i]);
    }
    ptrdiff_t first = value_named(request, text_of(names->items[0])) - request->values;
    return error_set(error, "%s, as in %s=%s", error->message, names->items[0],
                     is_text(&request->analysis->parameters.items[first]) ? "main" : "1042");
}

static void append_string_literal(struct buffer *out, struct text text)
{
    buffer_append_char(out, '\'');
    for (size_t i = 0; i < text.length; i++) {
        append_repeated(out, text.data[i], text.data[i] == '\'' ? 2 : 1);
    }
    buffer_append_char(out, '\'');
}

static void append_value(struct buffer *out, const struct request *request,
                         const struct parameter_value *value)
{
    if (!value->text) {
        buffer_append_string(out, "NULL");
    } else if (is_text(&request->analysis->parameters.items[value - request->values])) {
        append_string_literal(out, unquoted(value->text));
    } else {
        buffer_append_integer(out, value->number);
    }
}

static const struct parameter_value *value_of_token(const struct request *request,
                                                    struct token token)
{
    return *token.start == ':'
               ? value_named(request, (struct text){token.start + 1, token.text.length - 1})
               : NULL;
}

/*
 * Whether the token begins a line that filters by a parameter with no value. Leaving that out,
 * where `:tid IS NULL OR` would have to be written, lets the planner seek by one that has a value.
 */
static bool begins_unused_filter(const struct request *request, struct token token)
{
    const char *blanks = token.start;
    while (blanks[-1] == ' ') {
        blanks--;
    }
    if (blanks[-1] != '\n' || !token_is(token, "AND")) {
        return false;
    }
    const char *line_end = strchrnul(token.start, '\n');
    for (const char *at = token.start; (token = token_next(&at)).start < line_end;) {
        const struct parameter_value *value = value_of_token(request, token);
        if (value && !value->text) {
            return true;
        }
    }
    return false;
}

char *request_sql(const struct request *request)
{
    struct buffer out = {0};
    const char *at = request->analysis->sql;
    for (const char *copied = at; *at; copied = at) {
        struct token token = token_next(&at);
        buffer_append(&out, copied, (size_t)(token.start - copied));
        const struct parameter_value *value = value_of_token(request, token);
        bool is_start = token_is(token, "window_start");
        if (begins_unused_filter(request, token)) {
            const char *kept = buffer_string(&out);
            out.length = (size_t)(strrchr(kept, '\n') - kept);
            at = strchrnul(at, '\n');
        } else if (value) {
            append_value(&out, request, value);
        } else if (request->has_window && (is_start || token_is(token, "window_end"))) {
            buffer_append_integer(&out, is_start ? request->from_ts : request->to_ts);
            at += strlen("()");
        } else {
            buffer_append(&out, token.start, (size_t)(at - token.start));
        }
    }
    return buffer_release(&out);
}
