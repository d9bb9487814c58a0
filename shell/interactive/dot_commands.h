/* The commands that begin with a dot. Each is a row of the table in dot_commands.c. */
#pragma once

#include "shell/interactive/completion.h"

/* In an argument, a backslash before one of these makes it an ordinary character. */
#define DOT_ESCAPED " '\"\\"

static inline bool is_dot_command(const char *entry)
{
    return entry[strspn(entry, " \t")] == '.';
}

/* Whether the line begins with the name of a command that exists. */
bool dot_is_known(const char *line);

/* Sets `*is_timed` to whether .timer applies to the command. */
bool dot_execute(struct shell *shell, const char *line, bool *is_timed, struct error *error);
void dot_complete(struct completion *completion, const char *typed);

/* The argument at `*line`, which is moved past it, for the caller to free. NULL for an open quote.
 */
char *dot_next_word(const char **line);

/* The arguments end with NULL, and are as many as the table allows. */
typedef bool dot_action(struct shell *shell, const char *const *arguments, struct error *error);

/* dot_schema.c */
dot_action dot_tables, dot_helpers, dot_describe, dot_schema;

/* dot_settings.c */
dot_action dot_window, dot_mode, dot_output, dot_param, dot_timer;
void complete_mode(struct completion *completion);
void complete_parameter(struct completion *completion);

/* dot_actions.c */
dot_action dot_attach, dot_info, dot_quit, dot_read, dot_run, dot_state;
void complete_analysis(struct completion *completion);
