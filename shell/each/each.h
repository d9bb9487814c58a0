/* --each: one question for many databases, and one result. */
#pragma once

#include "shell/each/workers.h"
#include "shell/output/output.h"

struct each_settings {
    word_list patterns;
    uint64_t jobs;
    const char *then;
    const char *save;
    bool force;
};

/*
 * A shell that expands the pattern leaves all but one of its files among the arguments. This finds
 * the one argument, or NULL, that names no file or that `is_question` claims.
 */
bool each_find_question(const word_list *arguments, bool (*is_question)(const char *argument),
                        const char **found, struct error *error);

/* The files are the matches, and the arguments but `asked`. It fails at the end if any did. */
bool each_run(const struct each_settings *settings, const word_list *arguments, const char *asked,
              const struct question *question, const struct output_settings *output,
              struct error *error);
