/*
 * All that reads a script before SQLite runs it: decoding, tokens, lines, units, warnings,
 * diagnosis and completion. Statements are prepared and never stepped; no dot command is run.
 */
#include <stdlib.h>

#include "shell/interactive/dot_commands.h"
#include "shell/sql/diagnosis.h"
#include "shell/sql/helper_calls.h"
#include "shell/sql/parameters.h"
#include "shell/sql/quantity.h"
#include "shell/sql/text_times.h"
#include "shell/sql/token.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/database.h"

enum {
    MAX_ENTRIES = 8,     /* of a script, since each costs SQLite a millisecond */
    MAX_VALUE = 1 << 16, /* bytes that a helper's argument may build */
};

static struct shell shell;

static void close_shell(void)
{
    shell_close(&shell);
}

/* Those that set a value take effect as they are prepared, and would outlast their input. */
static int refuse_pragmas(void *unused, int action, const char *name, const char *argument,
                          const char *schema, const char *view)
{
    (void)unused, (void)schema, (void)view;
    bool sets_value = action == SQLITE_PRAGMA && argument && !starts_with(name, "table_");
    return sets_value ? SQLITE_DENY : SQLITE_OK;
}

static void open_shell(void)
{
    const char *parameters[] = {"a=1s", "tid=10", "name='12'", "1=1e3"};
    const struct shell_settings settings = {.parameters = {parameters, COUNT_OF(parameters), 0}};
    const char *path = index_script("0 cpu0 sw 0>10; 2000000000 cpu0 sw 10>0")->path;
    struct error error;
    fuzz_check(shell_open(&shell, path, &settings, &error));
    sqlite3_set_authorizer(shell.session.connection, refuse_pragmas, NULL);
    sqlite3_limit(shell.session.connection, SQLITE_LIMIT_LENGTH, MAX_VALUE);
    atexit(close_shell);
}

#define SEED(literal)                \
    {                                \
        literal, sizeof(literal) - 1 \
    }

void fuzz_make_seeds(void)
{
    static const struct text seeds[] = {
        SEED("\xef\xbb\xbf-- c\r\nSELECT t.name, sum(dur) / count(*) AS mean, max(ts) - min(ts),"
             " CASE WHEN ts THEN 1 END x, ts % 5, (SELECT ms(1)) FROM syscalls t /* ; */\r\n"
             "WHERE ts > '1.5s' AND dur BETWEEN :a AND ?1 AND \"name\" = 'it''s';"),
        SEED(
            "SELECT avg(DISTINCT dur) FILTER (WHERE 1) OVER () FROM cpu_slices_in(:a, to_ts('-1s'))"
            " s, threads_at(5) JOIN main.[threads] x ON x.ti"),
        SEED("SELECT 1 FROM threads_at(:a), events_in(ms(1), (SELECT 2)), syscalls_in(0, '1s');\n"
             "SELECT cuont(1)"),
        SEED("SELECT nmae FROM threads;\nSELECT 1 FROM thread;\nselct 1;\nSELECT cuont(1.5s);\n"
             "SELECT \u2018a\u2019;\nSELECT 1 FROM "),
        SEED(".run why tid=1 'a b' \"c\" ~/d\\ e; -- f\n.mode csv --units r\n.describe thr\n"
             ".param unset t\n.help .t"),
        SEED("\xff\xfeS\0E\0L\0E\0C\0T\0 \0\xe9\0\r\0\n\0"),
        SEED("\0\0\xfe\xff\0\0\0.\0\0\0t"),
    };
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        fuzz_add_seed(seeds[i]);
    }
}

static void check_tokens(const char *sql)
{
    const char *end = strchr(sql, '\0');
    for (const char *before = sql; before < end; before = sql) {
        struct token token = token_next(&sql);
        fuzz_check(sql > before && sql <= end && token.start >= before);
        fuzz_check(token.text.data >= token.start && token.text.data + token.text.length <= sql);
    }
}

static void check_statement(char *sql)
{
    sqlite3 *connection = shell.session.connection;
    struct column columns[] = {{.name = sql}, {.name = "mean"}, {.name = "dur"}};
    infer_quantities(sql, columns, COUNT_OF(columns));
    struct text_time_search search = {sql, .next = sql, .parameters = &shell.parameters};
    for (struct text_time found; text_time_next(&search, &found);) {
        fuzz_check(found.quantity != QUANTITY_PLAIN);
    }
    struct error error;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(connection, sql, -1, &statement, NULL) != SQLITE_OK) {
        diagnose_sql(connection, &(struct script){.sql = sql}, sql, &error);
        fuzz_check(starts_with(error.message, "line "));
    } else if (statement && parameters_bind(statement, &shell.parameters, &error)) {
        const char *rest = sqlite3_sql(statement);
        for (struct helper_call call;
             helper_call_next(connection, &rest, &shell.parameters, &call);) {
            fuzz_check(*rest != '\0');
        }
    }
    sqlite3_finalize(statement);
}

static void check_words(const char *line)
{
    for (const char *before = line; *line; before = line) {
        free(dot_next_word(&line));
        fuzz_check(line > before);
    }
}

static void check_completion(const char *entry, size_t cursor)
{
    char *typed = xstrndup(entry, cursor);
    /* Those of files would list this machine's folders. */
    if (!is_dot_command(typed) || !strpbrk(typed, "/~")) {
        struct completion completion = complete(&shell, typed, entry + cursor);
        fuzz_check(completion.word.data + completion.word.length == typed + cursor);
        free(completion_agreed(&completion));
        completion_free(&completion);
    }
    free(typed);
}

static void check_entries(const char *text)
{
    struct input input = {0};
    for (int count = 0; *text && count < MAX_ENTRIES;) {
        struct text line = {text, strcspn(text, "\n")};
        text += line.length + (text[line.length] != '\0');
        char *entry = input_add(&input, line);
        if (!entry && !*text) {
            entry = xstrndup(input.unfinished.data, input.unfinished.length - 1);
        }
        if (entry && is_dot_command(entry)) {
            check_words(entry);
        } else if (entry) {
            check_statement(entry);
        }
        if (entry) {
            check_completion(entry, *text ? strlen(entry) * 3 / 4 : strlen(entry));
            count++;
        }
        free(entry);
    }
    buffer_free(&input.unfinished);
}

bool fuzz_try(struct text input)
{
    if (!shell.session.connection) {
        open_shell();
    }
    struct script script;
    struct error error;
    if (!script_load(fuzz_write_file(input), &script, &error)) {
        return false;
    }
    fuzz_check(is_valid_utf8(text_of(script.sql)) && !strchr(script.sql, '\r'));
    check_tokens(script.sql);
    check_entries(script.sql);
    free(script.sql);
    return true;
}
