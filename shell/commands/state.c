#include "shell/state/state.h"

#include <unistd.h>

#include "shell/commands/command.h"
#include "shell/commands/usage.h"

static enum exit_status run_state(const void *settings, const word_list *arguments,
                                  struct error *error)
{
    const char *time = arguments->items[1];
    if (!check_database_first("state", arguments, error) || !time_spec_check(time, error)) {
        return EXIT_WRONG_USAGE;
    }
    struct session session;
    struct output output = {.stream = stdout, .style = output_style_for(settings, STDOUT_FILENO)};
    bool done = session_open(&session, arguments->items[0], NULL, error) &&
                state_print(&session, time, &output, error);
    session_close(&session);
    return done ? EXIT_DONE : EXIT_FAILED;
}

const struct command state_command = {
    .name = "state",
    .arguments = "FILE.db T",
    .summary = "Show every CPU and thread at one instant",
    .details = "Each has its stack of modes, such as user > syscall read > softirq NET_RX.\n"
               "Running, runnable and blocked threads come first.\n\n" TIME_FORMS_HELP,
    .min_arguments = 2,
    .max_arguments = 2,
    .syntax = {{{output_options, 0}}},
    .settings_size = sizeof(struct output_settings),
    .run = run_state,
};
