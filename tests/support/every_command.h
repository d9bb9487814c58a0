/* Every way in which the program can be given a database. */
#pragma once

#include "tests/support/program.h"

/* `line` names the command in a failure. */
typedef void outcome_check(struct outcome run, const char *line);

/* They run capped, and write only in the scratch folder. */
void run_every_reader(const char *path, outcome_check *check);

/* `trace` is what is appended. */
void run_every_writer(const char *path, const char *trace, outcome_check *check);
