#include "shell/sql/helper_calls.h"

#include <stdlib.h>

#include "common/sql.h"
#include "shell/sql/parameters.h"
#include "shell/sql/token.h"

enum {
    MOST_ARGUMENTS = 3,
};

bool helper_find(struct text name, struct helper_summary *helper)
{
    for (size_t i = 0; helper_summary_at(i, helper); i++) {
        if (same_word(name, text_of(helper->name))) {
            return true;
        }
    }
    return false;
}

bool has_window_helper(const char *name)
{
    char *wanted = xasprintf("%s_in", name);
    struct helper_summary helper;
    bool exists = helper_find(text_of(wanted), &helper);
    free(wanted);
    return exists;
}

/* One with a subquery could be slow, and a ? would be renumbered, so those are given as NULL. */
static bool read_arguments(const char *sql, struct text arguments[MOST_ARGUMENTS])
{
    if (!token_is(token_next(&sql), "(")) {
        return false;
    }
    const char *start = sql;
    bool is_plain = true;
    size_t count = 0;
    for (int depth = 1; depth > 0;) {
        struct token token = token_next(&sql);
        if (token.type == TOKEN_END || count == MOST_ARGUMENTS) {
            return false;
        }
        is_plain &= !token_is(token, "SELECT") && !(*token.start == '?' && token.text.length == 1);
        depth += token_is(token, "(") - token_is(token, ")");
        if (depth == 0 || (depth == 1 && token_is(token, ","))) {
            arguments[count++] =
                is_plain ? (struct text){start, (size_t)(token.start - start)} : text_of("NULL");
            is_plain = true;
            start = sql;
        }
    }
    return true;
}

/* The one token that an argument is, if that is a literal; or else no text. */
static struct text literal_of(struct text argument)
{
    const char *at = argument.data;
    struct token token = token_next(&at);
    bool is_alone = token_next(&at).start >= argument.data + argument.length;
    return is_alone && token.type == TOKEN_LITERAL ? token.text : text_of("");
}

static bool evaluate_time(sqlite3 *connection, struct text expression, const word_list *parameters,
                          int64_t *ts)
{
    if (!expression.data) {
        return false;
    }
    struct error unknown;
    sqlite3_stmt *value = sql_prepare(connection, &unknown, "SELECT to_ts(%.*s)",
                                      (int)expression.length, expression.data);
    bool is_known = value && parameters_bind(value, parameters, &unknown) &&
                    sqlite3_step(value) == SQLITE_ROW &&
                    sqlite3_column_type(value, 0) == SQLITE_INTEGER;
    *ts = is_known ? sqlite3_column_int64(value, 0) : 0;
    sqlite3_finalize(value);
    return is_known;
}

bool helper_call_next(sqlite3 *connection, const char **sql, const word_list *parameters,
                      struct helper_call *call)
{
    for (struct token token; (token = token_next(sql)).type != TOKEN_END;) {
        struct helper_summary helper;
        struct text arguments[MOST_ARGUMENTS] = {{0}};
        if (!token_is_name(token) || !helper_find(token.text, &helper) || !helper.is_table ||
            !read_arguments(*sql, arguments)) {
            continue;
        }
        if (strcmp(helper.arguments, "t") == 0 &&
            evaluate_time(connection, arguments[0], parameters, &call->from_ts)) {
            call->to_ts = call->from_ts + 1;
            call->literals[0] = call->literals[1] = literal_of(arguments[0]);
            return true;
        }
        /* At most one argument comes before the window. */
        const char *window = strstr(helper.arguments, "a, b");
        const struct text *times = arguments + (window != helper.arguments);
        if (window && evaluate_time(connection, times[0], parameters, &call->from_ts) &&
            evaluate_time(connection, times[1], parameters, &call->to_ts)) {
            call->literals[0] = literal_of(times[0]);
            call->literals[1] = literal_of(times[1]);
            return true;
        }
    }
    return false;
}
