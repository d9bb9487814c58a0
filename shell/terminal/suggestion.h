/*
 * "Did you mean" for a misspelt name.
 *
 *     struct suggestion suggestion = {.typed = text_of(word)};
 *     suggestion_consider(&suggestion, name);      for each real name
 *     suggestion_add_to(&suggestion, "", error);
 */
#pragma once

#include "common/error.h"
#include "common/text.h"

enum {
    SUGGESTION_MAX_LENGTH = 128,
};

struct suggestion {
    struct text typed;
    char best[SUGGESTION_MAX_LENGTH]; /* empty while nothing is close */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *name);

/* Ends the message with the closest name, after `prefix`. Returns whether there was one. */
bool suggestion_add_to(const struct suggestion *suggestion, const char *prefix,
                       struct error *error);
