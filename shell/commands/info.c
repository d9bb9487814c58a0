#include <stdlib.h>
#include <unistd.h>

#include "shell/commands/command.h"
#include "shell/session/overview.h"
#include "shell/session/runner.h"

static const char summary_sql[] =
    "SELECT trace.*,"
    " (SELECT nullif(count(*), 0) FROM processes) AS processes,"
    " (SELECT nullif(count(*), 0) FROM threads) AS threads,"
    " (SELECT count(*) FROM data_issues) AS issues,"
    " (SELECT group_concat(DISTINCT kind) FROM (SELECT kind FROM data_issues ORDER BY kind))"
    "  AS issue_kinds,"
    " (SELECT group_concat(name) FROM capabilities WHERE NOT available) AS never_recorded "
    "FROM trace";

static bool print_page(sqlite3 *connection, const char *path, struct error *error)
{
    struct buffer text = {0};
    bool done = overview_append(&text, connection, terminal_at(STDOUT_FILENO).width, error)
                    ? write_results(stdout, &text, error)
                    : error_wrap(error, "cannot read %s", path);
    buffer_free(&text);
    return done;
}

static bool print_row(struct session *session, const struct output_settings *settings,
                      struct error *error)
{
    struct script script = {.sql = xstrdup(summary_sql)};
    struct output output = {.stream = stdout, .style = output_style_for(settings, STDOUT_FILENO)};
    bool done = run_script(session, &script, &(word_list){0}, &output, error);
    free(script.sql);
    return done;
}

static enum exit_status run_info(const void *given, const word_list *arguments, struct error *error)
{
    const struct output_settings *settings = given;
    const char *path = arguments->items[0];
    struct session session;
    bool done =
        session_open(&session, path, NULL, error) &&
        (settings->format.index == FORMAT_TABLE ? print_page(session.connection, path, error)
                                                : print_row(&session, settings, error));
    session_close(&session);
    return done ? EXIT_DONE : EXIT_FAILED;
}

static const struct option_spec info_options[] = {
    {"format", "F", "The default, table, is the whole page; the others give one row of totals.",
     offsetof(struct output_settings, format), .type = OPTION_CHOICE,
     .choices = output_format_names},
    {0},
};

const struct command info_command = {
    .name = "info",
    .arguments = "FILE.db",
    .summary = "Show what a database holds, what was lost and what was never recorded",
    .details = "The same facts are in the relations data_issues, capabilities, trace,\n"
               "relation_counts and event_types.\n",
    .min_arguments = 1,
    .max_arguments = 1,
    .syntax = {{{info_options, 0}}},
    .settings_size = sizeof(struct output_settings),
    .run = run_info,
};
