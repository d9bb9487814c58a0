#include "shell/commands/command.h"

const struct command *const commands[] = {
    &index_command, &info_command,    &query_command,  &shell_command,
    &run_command,   &state_command,   &diff_command,   &export_command,
    &note_command,  &extract_command, &report_command, NULL,
};

const struct command *command_named(const char *name)
{
    const struct command *const *command = commands;
    while (*command && strcmp(name, (*command)->name) != 0) {
        command++;
    }
    return *command;
}
