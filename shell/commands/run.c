#include <stdlib.h>
#include <unistd.h>

#include "shell/analysis/request.h"
#include "shell/commands/command.h"
#include "shell/commands/each_options.h"
#include "shell/commands/usage.h"
#include "shell/sql/parameters.h"
#include "shell/sql/words.h"

struct run_settings {
    const char *limit;
    bool shows_sql;
    struct each_settings each;
    struct window_settings window;
    word_list parameters;
    struct output_settings output;
};

static const struct option_spec run_options[] = {
    {"limit", "N", "Show at most N rows, or all; the same as limit=N.",
     offsetof(struct run_settings, limit), .type = OPTION_TEXT},
    {"show-sql", NULL, "Print its SQL, which begins with its help, and do not run it.",
     offsetof(struct run_settings, shows_sql), .type = OPTION_FLAG},
    EACH_OPTIONS(struct run_settings),
    {0},
};

static bool is_analysis(const char *argument)
{
    return analysis_named(argument) != NULL;
}

static bool names_analysis(const char *argument)
{
    return argument && access(argument, F_OK) != 0 && is_analysis(argument);
}

static bool check_request(const struct run_settings *settings, const char *name,
                          struct error *error)
{
    struct request request;
    bool is_usable = request_parse(&request, name, &settings->parameters, error) &&
                     (settings->shows_sql || request_is_complete(&request, error));
    if (!is_usable && request.analysis && error->message[strlen(error->message) - 1] != '?') {
        error_set(error, "%s; see 'tracelite run %s --help'", error->message, name);
    }
    request_free(&request);
    return is_usable;
}

/* Either of `path` and `name` may be NULL. */
static bool check_usage(const struct run_settings *settings, const char *path, const char *name,
                        struct error *error)
{
    bool has_window = settings->window.from || settings->window.to;
    if (!name) {
        return !(settings->shows_sql || has_window || settings->parameters.count > 0) ||
               error_set(error, "a window, parameters and --show-sql need an analysis");
    }
    if (!path && (has_window || !settings->shows_sql)) {
        return error_set(error, "%s needs a database: tracelite run FILE.db %s", name, name);
    }
    return check_request(settings, name, error);
}

static bool answer(const struct run_settings *settings, struct session *session, const char *name,
                   struct error *error)
{
    if (settings->shows_sql) {
        return analysis_show_sql(session, name, &settings->parameters, stdout, error);
    }
    struct output output = {.stream = stdout,
                            .style = output_style_for(&settings->output, STDOUT_FILENO)};
    return name ? analysis_run(session, name, &settings->parameters, &output, error)
                : analysis_list(&output, session, error);
}

static bool check_each_usage(const struct run_settings *settings, const char *name,
                             struct error *error)
{
    if (settings->shows_sql) {
        return error_set(error, "--show-sql takes one database or none, not --each");
    }
    return name ? check_request(settings, name, error)
                : error_set(error, "--each needs an analysis; 'tracelite run' lists them");
}

static enum exit_status run_each(const struct run_settings *settings, const word_list *arguments,
                                 struct error *error)
{
    const char *name = NULL;
    if (!each_find_question(arguments, is_analysis, &name, error) ||
        !check_each_usage(settings, name, error)) {
        return EXIT_WRONG_USAGE;
    }
    struct question question = {NULL, name, &settings->window, &settings->parameters};
    bool done = each_run(&settings->each, arguments, name, &question, &settings->output, error);
    return done ? EXIT_DONE : EXIT_FAILED;
}

/* A word after the analysis that is no file is a value without its name. */
static bool check_bare_value(const word_list *arguments, struct error *error)
{
    return arguments->count <= 2 || !is_analysis(arguments->items[1]) ||
           access(arguments->items[2], F_OK) == 0 ||
           error_set(error, "expected NAME=VALUE, not '%s'; see 'tracelite run %s --help'",
                     arguments->items[2], arguments->items[1]);
}

static enum exit_status run_one(const struct run_settings *settings, const word_list *arguments,
                                struct error *error)
{
    const char *path = arguments->count > 0 ? arguments->items[0] : NULL;
    const char *name = arguments->count > 1 ? arguments->items[1] : NULL;
    if (!name && names_analysis(path)) {
        name = path;
        path = NULL;
    }
    if (!check_bare_value(arguments, error) ||
        !each_check_unused(&settings->each, &run_command, arguments, error) ||
        !check_database_first("run", arguments, error) ||
        !check_usage(settings, path, name, error)) {
        return EXIT_WRONG_USAGE;
    }
    struct session session = {0};
    bool done = (!path || session_open(&session, path, &settings->window, error)) &&
                answer(settings, path ? &session : NULL, name, error);
    if (path) {
        session_close(&session);
    }
    return done ? EXIT_DONE : EXIT_FAILED;
}

/* Among the files of --each, one may have a name such as day=1/t.db. */
static bool is_assignment(const char *argument, bool may_be_file)
{
    const char *end = argument + strspn(argument, "abcdefghijklmnopqrstuvwxyz_");
    return end > argument && *end == '=' && !(may_be_file && access(argument, F_OK) == 0);
}

static enum exit_status run_run(const void *given, const word_list *words, struct error *error)
{
    struct run_settings settings = *(const struct run_settings *)given;
    bool has_many = settings.each.patterns.count > 0;
    word_list parameters = {0};
    word_list arguments = {0};
    for (size_t i = 0; i < settings.parameters.count; i++) {
        *ARRAY_ADD(parameters) = settings.parameters.items[i];
    }
    for (size_t i = 0; i < words->count; i++) {
        bool is_parameter = is_assignment(words->items[i], has_many || i == 0);
        word_list *list = is_parameter ? &parameters : &arguments;
        *ARRAY_ADD(*list) = words->items[i];
    }
    char *limit = settings.limit ? xasprintf("limit=%s", settings.limit) : NULL;
    if (limit) {
        *ARRAY_ADD(parameters) = limit;
    }
    settings.parameters = parameters;
    enum exit_status status = (has_many ? run_each : run_one)(&settings, &arguments, error);
    free(limit);
    free(parameters.items);
    free(arguments.items);
    return status;
}

static bool explain_analysis(struct buffer *out, const word_list *arguments)
{
    for (size_t i = 0; i < arguments->count; i++) {
        const struct analysis *analysis = analysis_named(arguments->items[i]);
        if (analysis) {
            buffer_printf(out, "Usage: tracelite run FILE.db %s [NAME=VALUE]... [OPTION]...\n\n",
                          analysis->name);
            analysis_append_help(out, analysis, HELP_WIDTH);
            buffer_append_string(out, "\n'tracelite run --help' lists the options.\n");
            return true;
        }
    }
    return false;
}

static void explain_option(struct text name, struct error *error)
{
    const struct analysis *analysis;
    for (size_t i = 0; (analysis = analysis_at(i)); i++) {
        for (size_t j = 0; j < analysis->parameters.count; j++) {
            const char *parameter = analysis->parameters.items[j].name;
            if (same_word(name, text_of(parameter))) {
                error_set(error, "unknown option --%s; a parameter has no dashes, as in %s=VALUE",
                          parameter, parameter);
                return;
            }
        }
    }
}

const struct command run_command = {
    .name = "run",
    .arguments = "[FILE.db [ANALYSIS [NAME=VALUE]...]]",
    .summary = "List the ready analyses, or run one",
    .details = "Without an analysis it lists them, and with a database says which have their\n"
               "events. 'tracelite run ANALYSIS --help' explains one and its "
               "parameters.\n\n" TIME_FORMS_HELP "\n"
               "For example:\n"
               "  tracelite run t.db cpu_by_process\n"
               "  tracelite run t.db syscall_histogram name=read\n"
               "  tracelite run t.db why tid=1042 --from 3.3s --to 3.5s\n"
               "  tracelite run --each 'runs/**/*.db' cpu_by_process\n",
    .max_arguments = SIZE_MAX,
    .syntax = {{
        {window_options, offsetof(struct run_settings, window)},
        {parameter_options, offsetof(struct run_settings, parameters)},
        {run_options, 0},
        {output_options, offsetof(struct run_settings, output)},
    }},
    .settings_size = sizeof(struct run_settings),
    .run = run_run,
    .explain = explain_analysis,
    .explain_option = explain_option,
};
