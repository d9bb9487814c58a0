/* Joins the answers of many databases into one result, and prints, saves or queries it. */
#pragma once

#include "shell/each/each.h"
#include "shell/each/results.h"

/* Its owner sets the first three members, leaves the rest zero, and ends with gathering_end(). */
struct gathering {
    const struct each_settings *settings;
    const word_list *parameters;
    struct output output;

    size_t file_count;
    size_t answer_count;       /* of those that were taken */
    const char *first_path;    /* whose columns the others must have, */
    struct buffer first_names; /* which are these, each with its NUL */
    struct results results;
};

/*
 * Takes the spool of question_answer(). One with other columns than the first is reported and left
 * out, which is no error. The path must outlive the gathering.
 */
bool gathering_add(struct gathering *gathering, const char *path, FILE *rows, struct error *error);

/* Unless `is_complete`, it saves and queries nothing, leaves `error` alone, and fails. */
bool gathering_end(struct gathering *gathering, bool is_complete, struct error *error);
