/* A command of the program. Each has a file here and a row in the table in command.c. */
#pragma once

#include "shell/terminal/options.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_WRONG_USAGE = 2,
};

struct command {
    const char *name;
    const char *arguments; /* as the usage line shows them */
    const char *summary;
    const char *details; /* the end of its help, already in lines */
    size_t min_arguments;
    size_t max_arguments;
    struct syntax syntax;
    size_t settings_size;

    /* The settings were zeros before the options filled them. A failure sets `error`. */
    enum exit_status (*run)(const void *settings, const word_list *arguments, struct error *error);

    /* Appends help on what the arguments name, in place of the command's own. May be NULL. */
    bool (*explain)(struct buffer *out, const word_list *arguments);

    /* May put a better message in `error` for the unknown option --NAME. May be NULL. */
    void (*explain_option)(struct text name, struct error *error);
};

extern const struct command extract_command;
extern const struct command diff_command;
extern const struct command export_command;
extern const struct command index_command;
extern const struct command info_command;
extern const struct command note_command;
extern const struct command query_command;
extern const struct command report_command;
extern const struct command run_command;
extern const struct command shell_command;
extern const struct command state_command;

/* In the order of the help. It ends with NULL. */
extern const struct command *const commands[];

/* NULL if there is none. */
const struct command *command_named(const char *name);

/* For the details of each command that takes a time. */
#define TIME_FORMS_HELP                                                                \
    "T is a time from the start (1500000, 1.5s, 1m30s) or before the end (-2s), a\n"   \
    "wall-clock time (2016-03-04T17:46:23.001Z, or 17:46:23.001 in the local zone),\n" \
    "or the trace clock's own seconds (@5231.004211).\n"
