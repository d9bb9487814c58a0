#include "shell/sql/diagnosis.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/sql.h"
#include "common/time_spec.h"
#include "queries/analyses.h"
#include "shell/sql/token.h"
#include "shell/terminal/suggestion.h"

enum {
    MAX_NAMES_LOOKED_UP = 500,
};

bool error_place(struct error *error, const struct script *script, const char *place)
{
    size_t line = script->lines_before + 1;
    size_t column = 1;
    for (const char *at = script->sql; at < place; at++) {
        bool begins_character = (*at & 0xc0) != 0x80;
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + begins_character;
    }
    return error_wrap(error, "%s%sline %zu, column %zu", script->source ? script->source : "",
                      script->source ? ", " : "", line, column);
}

static bool ends_statement(struct token token)
{
    return token.type == TOKEN_END || token_is(token, ";");
}

/* Offers each name that `sql` selects, given `argument` as its ?1. */
static void consider_names(struct suggestion *suggestion, sqlite3 *connection, const char *sql,
                           struct text argument)
{
    sqlite3_stmt *names = NULL;
    if (sqlite3_prepare_v2(connection, sql, -1, &names, NULL) == SQLITE_OK) {
        sqlite3_bind_text(names, 1, argument.data, (int)argument.length, SQLITE_STATIC);
        while (sqlite3_step(names) == SQLITE_ROW) {
            suggestion_consider(suggestion, (const char *)sqlite3_column_text(names, 0));
        }
    }
    sqlite3_finalize(names);
}

static void consider_relations(struct suggestion *suggestion, sqlite3 *connection,
                               const char *statement)
{
    (void)statement;
    consider_names(suggestion, connection,
                   "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') UNION ALL "
                   "SELECT name FROM temp.sqlite_schema WHERE type IN ('table', 'view') UNION ALL "
                   "SELECT name FROM pragma_module_list",
                   text_of(NULL));
}

/* The columns of whichever words in the statement are relations. */
static void consider_columns(struct suggestion *suggestion, sqlite3 *connection,
                             const char *statement)
{
    struct token token = token_next(&statement);
    for (int names = 0; !ends_statement(token) && names < MAX_NAMES_LOOKED_UP;) {
        if (token_is_name(token)) {
            consider_names(suggestion, connection, "SELECT name FROM pragma_table_info(?1)",
                           token.text);
            names++;
        }
        token = token_next(&statement);
    }
}

static void consider_functions(struct suggestion *suggestion, sqlite3 *connection,
                               const char *statement)
{
    (void)statement;
    consider_names(suggestion, connection, "SELECT name FROM pragma_function_list", text_of(NULL));
}

static const struct missing_name {
    const char *message; /* how SQLite's begins */
    void (*consider)(struct suggestion *suggestion, sqlite3 *connection, const char *statement);
} missing_names[] = {
    {"no such table: ", consider_relations},
    {"no such column: ", consider_columns},
    {"no such function: ", consider_functions},
};

/* The last part of a name such as main.threads or "x", which may be followed by advice. */
static struct text bare_name(const char *name)
{
    if (*name == '"') {
        return (struct text){name + 1, strcspn(name + 1, "\"")};
    }
    const char *dot = strrchr(name, '.');
    return text_of(dot ? dot + 1 : name);
}

static const char *find_name(const char *statement, struct text name)
{
    for (struct token token; !ends_statement(token = token_next(&statement));) {
        if (token_is_name(token) && same_word(token.text, name)) {
            return token.start;
        }
    }
    return NULL;
}

/* Word processors and web pages put in characters that SQL takes for letters. */
static bool explain_typography(const char *statement, const char **place, struct error *error)
{
    static const char *const strays[][2] = {
        {"\u00a0", "a no-break space"},   {"\u202f", "a no-break space"},
        {"\u200b", "a zero-width space"}, {"\u2018", "a curly quote"},
        {"\u2019", "a curly quote"},      {"\u201c", "a curly quote"},
        {"\u201d", "a curly quote"},      {"\u2013", "a typographic dash"},
        {"\u2212", "a typographic dash"},
    };
    for (struct token token; !ends_statement(token = token_next(&statement));) {
        for (size_t i = 0; i < COUNT_OF(strays) && token.type == TOKEN_WORD; i++) {
            const char *found =
                memmem(token.start, token.text.length, strays[i][0], strlen(strays[i][0]));
            if (found) {
                *place = found;
                error_set(error, "%s; there is %s here", error->message, strays[i][1]);
                return true;
            }
        }
    }
    return false;
}

/* In a table's name, an underscore stands for any character of the event's that was not safe. */
static bool explain_left_out(sqlite3 *connection, struct text table, struct error *error)
{
    struct error unknown;
    sqlite3_stmt *row = sql_prepare(connection, &unknown,
                                    "SELECT name FROM main.event_types WHERE table_name IS NULL"
                                    " AND 'event_' || name LIKE '%.*q'",
                                    (int)table.length, table.data);
    bool was_seen = row && sqlite3_step(row) == SQLITE_ROW;
    if (was_seen) {
        error_set(
            error,
            "%s; the trace has %s events, but --events, --from or --to left them out of this file",
            error->message, sql_text(row, 0));
    }
    sqlite3_finalize(row);
    return was_seen;
}

static bool explain_analysis(struct text table, struct error *error)
{
    for (const struct embedded_file *file = analysis_files; file->name; file++) {
        struct text name = {file->name, strcspn(file->name, ".")};
        if (same_word(name, table)) {
            error_set(error, "%s; %.*s is an analysis, for 'tracelite run' or the shell's .run",
                      error->message, (int)name.length, name.data);
            return true;
        }
    }
    return false;
}

static void explain_missing_name(sqlite3 *connection, const char *statement, const char **place,
                                 struct error *error)
{
    const struct error cause = *error;
    for (size_t i = 0; i < COUNT_OF(missing_names); i++) {
        const struct missing_name *missing = &missing_names[i];
        if (!starts_with(cause.message, missing->message)) {
            continue;
        }
        struct suggestion suggestion = {.typed =
                                            bare_name(cause.message + strlen(missing->message))};
        *place = *place ? *place : find_name(statement, suggestion.typed);
        if (missing->consider == consider_relations &&
            (explain_left_out(connection, suggestion.typed, error) ||
             explain_analysis(suggestion.typed, error))) {
            return;
        }
        missing->consider(&suggestion, connection, statement);
        /* A name that is spelt right is in the wrong relation, and repeating it would not help. */
        bool is_spelt_right = suggestion.best[0] && suggestion.distance == 0;
        if (!is_spelt_right && !suggestion_add_to(&suggestion, "", error) && *place &&
            **place == '"' && missing->consider == consider_columns) {
            error_set(error, "%s; text goes in single quotes", cause.message);
        }
    }
}

/* What other tools take for a statement, or a slip in its first word. */
static void explain_first_word(struct token first, struct error *error)
{
    static const char *const openings[] = {"SELECT", "WITH",   "CREATE",  "DROP",
                                           "INSERT", "PRAGMA", "EXPLAIN", "VALUES"};
    static const char *const foreign[] = {".", "\\", "SHOW", "DESCRIBE", "DESC", NULL};
    if (token_is_any_of(first, foreign)) {
        error_set(error,
                  "%s; commands such as .tables and .describe begin a line in 'tracelite shell'",
                  error->message);
        return;
    }
    struct suggestion suggestion = {.typed = first.text};
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        suggestion_consider(&suggestion, openings[i]);
    }
    if (suggestion.distance > 0) {
        suggestion_add_to(&suggestion, "", error);
    }
}

/* `place` is where SQLite stopped reading. */
static void explain_syntax(const char *statement, const char *place, struct error *error)
{
    struct token first = token_next(&statement);
    struct token token = token_next(&place);
    char *word = xstrndup(token.text.data, token.text.length);
    struct error not_a_time;
    if ((starts_with(error->message, "near ") || token_is(first, "\\")) &&
        token.start == first.start) {
        explain_first_word(first, error);
    } else if (starts_with(error->message, "unrecognized token") && *token.start != '\'' &&
               time_spec_check(word, &not_a_time)) {
        error_set(error, "%s; write a time as to_ts('%s'), and a length as ms(n), us(n) or sec(n)",
                  error->message, word);
    }
    free(word);
}

static const char *end_of_last_token(const char *sql)
{
    const char *end = sql;
    while (token_next(&sql).type != TOKEN_END) {
        end = sql;
    }
    return end;
}

static const char *advice_for(int status)
{
    switch (status) {
    case SQLITE_READONLY:
        return "; the file is never changed, but TEMP tables and views are allowed";
    case SQLITE_AUTH:
        return "; SQL may read this database, but not open or write other files";
    case SQLITE_CORRUPT:
        return "; the file is damaged, so index the trace again";
    default:
        return "";
    }
}

bool diagnose_sql(sqlite3 *connection, const struct script *script, const char *statement,
                  struct error *error)
{
    int status = sqlite3_errcode(connection) & 0xff;
    if (status == SQLITE_INTERRUPT) {
        return error_set(error, "cancelled");
    }
    int offset = sqlite3_error_offset(connection);
    error_set(error, "%.400s%s", sqlite3_errmsg(connection), advice_for(status));
    const char *place =
        offset >= 0 && (size_t)offset <= strlen(statement) ? statement + offset : NULL;
    if (strcmp(error->message, "incomplete input") == 0) {
        error_set(error, "the statement is incomplete");
        place = end_of_last_token(statement);
    } else if (status == SQLITE_ERROR && !explain_typography(statement, &place, error)) {
        explain_missing_name(connection, statement, &place, error);
        if (place) {
            explain_syntax(statement, place, error);
        }
    }
    return error_place(error, script, place ? place : token_next(&statement).start);
}
