/* The options that `query` and `run` share for asking many databases. */
#pragma once

#include "shell/commands/command.h"
#include "shell/commands/usage.h"
#include "shell/each/each.h"

/* Rows for the option table of a command whose settings, of this type, have a member `each`. */
// clang-format off
#define EACH_OPTIONS(settings)                                                                    \
    {"each", "GLOB", "Ask every database that matches, in place of FILE.db. May be repeated.",    \
     offsetof(settings, each.patterns), .type = OPTION_LIST},                                     \
    {"jobs", "N", "With --each, read N files at once; by default, one for each core.",            \
     offsetof(settings, each.jobs), .type = OPTION_COUNT, .maximum = MAX_WORKERS, .letter = 'j'}, \
    {"then", "SQL", "With --each, run this on the gathered rows, which are the table results.",   \
     offsetof(settings, each.then), .type = OPTION_TEXT},                                         \
    {"save", "OUT.db", "With --each, write that table to an SQLite file and print no rows.",      \
     offsetof(settings, each.save), .type = OPTION_TEXT, .check = check_database_output},         \
    {"force", NULL, "Let --save replace a file.", offsetof(settings, each.force),                 \
     .type = OPTION_FLAG}
// clang-format on

/* For a command line with no --each, which takes a database and one more argument at most. */
bool each_check_unused(const struct each_settings *settings, const struct command *command,
                       const word_list *arguments, struct error *error);
