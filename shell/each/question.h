/* What is asked of every database, and how one of them answers. */
#pragma once

#include <stdio.h>

#include "shell/session/session.h"
#include "shell/sql/script.h"

/* It has either a script or an analysis. */
struct question {
    const struct script *script;
    const char *analysis;
    const struct window_settings *window;
    const word_list *parameters;
};

/* Writes a spool: a row of the columns' names, a row of their quantities, then the result. */
bool question_answer(const struct question *question, const char *path, FILE *rows,
                     struct error *error);
