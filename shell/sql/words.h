/* Comparing words as SQL does, ignoring case. */
#pragma once

#include <strings.h>

#include "common/text.h"

static inline bool same_word(struct text a, struct text b)
{
    return a.length == b.length && (a.length == 0 || strncasecmp(a.data, b.data, a.length) == 0);
}

/* The list ends with NULL. */
static inline bool word_is_listed(struct text word, const char *const *list)
{
    while (*list && !same_word(word, text_of(*list))) {
        list++;
    }
    return *list;
}
