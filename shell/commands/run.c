#include <unistd.h>

#include "shell/analysis/request.h"
#include "shell/commands/command.h"
#include "shell/sql/parameters.h"

struct run_settings {
    bool shows_sql;
    struct window_settings window;
    word_list parameters;
    struct output_settings output;
};

static const struct option_spec run_options[] = {
    {"show-sql", NULL, "Print its SQL, which begins with its help, and do not run it.",
     offsetof(struct run_settings, shows_sql), .type = OPTION_FLAG},
    {0},
};

static bool names_analysis(const char *argument)
{
    struct error ignored;
    return argument && access(argument, F_OK) != 0 && analysis_find(argument, &ignored);
}

/* Either of `path` and `name` may be NULL. */
static bool check_usage(const struct run_settings *settings, const char *path, const char *name,
                        struct error *error)
{
    bool has_window = settings->window.from || settings->window.to;
    if (!name) {
        return !(settings->shows_sql || has_window || settings->parameters.count > 0) ||
               error_set(error, "--from, --to, --param and --show-sql need an analysis");
    }
    if (path && names_analysis(path)) {
        return error_set(error, "the database comes first; did you mean run %s %s?", name, path);
    }
    if (!path && (has_window || !settings->shows_sql)) {
        return error_set(error, "%s needs a database: tracelite run FILE.db %s", name, name);
    }
    struct request request;
    bool is_usable = request_parse(&request, name, &settings->parameters, error) &&
                     (settings->shows_sql || request_is_complete(&request, error));
    request_free(&request);
    return is_usable;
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

static enum exit_status run_run(const void *given, const word_list *arguments, struct error *error)
{
    const struct run_settings *settings = given;
    const char *path = arguments->count > 0 ? arguments->items[0] : NULL;
    const char *name = arguments->count > 1 ? arguments->items[1] : NULL;
    if (!name && names_analysis(path)) {
        name = path;
        path = NULL;
    }
    if (!check_usage(settings, path, name, error)) {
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

const struct command run_command = {
    .name = "run",
    .arguments = "[FILE.db [ANALYSIS]]",
    .summary = "List the ready analyses, or run one",
    .details = "Without an analysis it lists them, and with a database says which have their\n"
               "events. 'tracelite run ANALYSIS --show-sql' explains one and its "
               "parameters.\n\n" TIME_FORMS_HELP "\n"
               "For example:\n"
               "  tracelite run t.db cpu_by_process\n"
               "  tracelite run t.db syscall_histogram --param name=read\n"
               "  tracelite run t.db why --param tid=1042 --from 3.3s --to 3.5s\n",
    .max_arguments = 2,
    .syntax = {{
        {window_options, offsetof(struct run_settings, window)},
        {parameter_options, offsetof(struct run_settings, parameters)},
        {run_options, 0},
        {output_options, offsetof(struct run_settings, output)},
    }},
    .settings_size = sizeof(struct run_settings),
    .run = run_run,
};
