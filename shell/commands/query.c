#include <stdlib.h>
#include <unistd.h>

#include "shell/analysis/analysis.h"
#include "shell/commands/command.h"
#include "shell/commands/each_options.h"
#include "shell/commands/usage.h"
#include "shell/session/runner.h"
#include "shell/sql/parameters.h"
#include "shell/sql/words.h"

struct query_settings {
    const char *file;
    struct each_settings each;
    struct window_settings window;
    word_list parameters;
    struct output_settings output;
};

static const struct option_spec query_options[] = {
    {"file", "FILE.sql", "Read the SQL from a file.", offsetof(struct query_settings, file),
     .type = OPTION_TEXT, .letter = 'f'},
    EACH_OPTIONS(struct query_settings),
    {0},
};

/* Exactly one of `file` and `argument` is given. */
static bool get_script(const char *file, const char *argument, struct script *script,
                       struct error *error)
{
    if (argument && strcmp(argument, "-") != 0) {
        *script = (struct script){.sql = xstrdup(argument)};
        return true;
    }
    return script_load(argument ? argument : file, script, error) &&
           (has_statement(script->sql) || error_set(error, "%s holds no SQL", script->source));
}

static bool names_sql_file(const char *argument)
{
    const char *extension = strrchr(argument, '.');
    return extension && strcasecmp(extension, ".sql") == 0 &&
           (!strpbrk(argument, " \n") || access(argument, F_OK) == 0);
}

static bool check_usage(const char *file, const char *argument, struct error *error)
{
    if (file && argument) {
        return error_set(error, "give the SQL as an argument or with -f, not both");
    }
    if (!file && (!argument || !has_statement(argument))) {
        return error_set(error, "query needs SQL, -f FILE.sql, or - for standard input");
    }
    if (file) {
        return true;
    }
    if (analysis_named(argument)) {
        return error_set(error, "%s is an analysis, not SQL; 'tracelite run' runs it", argument);
    }
    return !names_sql_file(argument) ||
           error_set(error, "%s is a file, not SQL; did you mean -f %s?", argument, argument);
}

static bool check_quoted(const word_list *arguments, struct error *error)
{
    static const char *const openings[] = {"SELECT", "WITH", NULL};
    return arguments->count <= 2 || !word_is_listed(text_of(arguments->items[1]), openings) ||
           error_set(error, "the SQL is one argument, so put it in quotes");
}

static enum exit_status query_each(const struct query_settings *settings,
                                   const word_list *arguments, struct error *error)
{
    const char *argument = NULL;
    if (!each_find_question(arguments, names_sql_file, &argument, error) ||
        !check_usage(settings->file, argument, error)) {
        return EXIT_WRONG_USAGE;
    }
    struct script script = {0};
    struct question question = {&script, NULL, &settings->window, &settings->parameters};
    bool done = get_script(settings->file, argument, &script, error) &&
                each_run(&settings->each, arguments, argument, &question, &settings->output, error);
    free(script.sql);
    return done ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status run_query(const void *given, const word_list *arguments,
                                  struct error *error)
{
    const struct query_settings *settings = given;
    if (settings->each.patterns.count > 0) {
        return query_each(settings, arguments, error);
    }
    if (arguments->count == 0) {
        error_set(error, "query needs %s", query_command.arguments);
        return EXIT_WRONG_USAGE;
    }
    const char *argument = arguments->count > 1 ? arguments->items[1] : NULL;
    if (!check_quoted(arguments, error) ||
        !each_check_unused(&settings->each, &query_command, arguments, error) ||
        !check_database_first("query", arguments, error) ||
        !check_usage(settings->file, argument, error)) {
        return EXIT_WRONG_USAGE;
    }
    struct session session;
    struct script script = {0};
    struct output output = {.stream = stdout,
                            .style = output_style_for(&settings->output, STDOUT_FILENO)};
    bool done = session_open(&session, arguments->items[0], &settings->window, error) &&
                get_script(settings->file, argument, &script, error) &&
                run_script(&session, &script, &settings->parameters, &output, error);
    free(script.sql);
    session_close(&session);
    return done ? EXIT_DONE : EXIT_FAILED;
}

const struct command query_command = {
    .name = "query",
    .arguments = "FILE.db (SQL | -f FILE.sql | -)",
    .summary = "Run SQL on a database",
    .details = "The SQL may hold several statements; - reads it from standard input. The file\n"
               "is never changed, but TEMP tables and views are allowed.\n\n" TIME_FORMS_HELP "\n"
               "For example:\n"
               "  tracelite query t.db 'SELECT name, sum(dur) FROM syscalls GROUP BY name'\n"
               "  tracelite query t.db 'SELECT * FROM threads WHERE tid = :tid' --param tid=1\n"
               "  tracelite query t.db -f slow-calls.sql --format json\n"
               "  tracelite query --each 'runs/**/*.db' 'SELECT hostname, dur FROM trace'\n",
    .max_arguments = SIZE_MAX,
    .syntax = {{
        {query_options, 0},
        {window_options, offsetof(struct query_settings, window)},
        {parameter_options, offsetof(struct query_settings, parameters)},
        {output_options, offsetof(struct query_settings, output)},
    }},
    .settings_size = sizeof(struct query_settings),
    .run = run_query,
};
