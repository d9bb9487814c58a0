/* Finds the likes of `ts > '1.5s'` and `ts > 1.5`, where SQL does not see the time meant. */
#pragma once

#include "shell/output/output.h"

struct text_time {
    struct text column;
    enum quantity quantity;
    char time[64];
    bool is_decimal; /* a number such as 1.5, and not text */
};

/* It starts with `next` at `sql`. */
struct text_time_search {
    const char *sql;
    const char *next;
    const word_list *parameters;
    bool is_scaling; /* the next name follows a * or a / */
};

/* Text may be a literal or a parameter. Returns false at the end. */
bool text_time_next(struct text_time_search *search, struct text_time *found);
