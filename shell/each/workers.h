/*
 * Puts a question to many databases at once, and gives their answers in order. Each has a process
 * of its own, so that a crash costs one file. None outlives the program.
 */
#pragma once

#include "shell/each/paths.h"
#include "shell/each/question.h"

enum {
    MAX_WORKERS = 256,
};

struct workers;

/* `jobs` is 0 for one a core. The question and the paths must outlive the result. */
struct workers *workers_new(const struct question *question, const path_list *paths, size_t jobs);

/*
 * Waits for the next path's answer, and prints its warnings or why it failed. `*rows` is its spool,
 * open until the next call, or NULL if it failed. An error here is no fault of that file.
 */
bool workers_next(struct workers *workers, FILE **rows, struct error *error);

/* Ends those that are still at work. */
void workers_free(struct workers *workers);
