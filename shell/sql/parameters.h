/* Values for a statement's parameters, each written NAME=VALUE. */
#pragma once

#include <sqlite3.h>

#include "shell/terminal/options.h"

/* The option that gathers them. Its group's offset is that of a word_list. */
extern const struct option_spec parameter_options[];

/* Whether each has the form NAME=VALUE. The list ends with NULL. */
bool parameters_check(const char *const *assignments, struct error *error);

/* The last value of a name, which may keep its : or the like; or NULL. */
const char *parameters_find(const word_list *assignments, const char *name);

/* Gives every parameter its last value in `assignments`. One that has none is an error. */
bool parameters_bind(sqlite3_stmt *statement, const word_list *assignments, struct error *error);
