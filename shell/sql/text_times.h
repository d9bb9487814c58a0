/* Finds the likes of `ts > '1.5s'`, where SQL sees a number beside text and no time. */
#pragma once

#include "shell/output/output.h"

struct text_time {
    struct text column;
    enum quantity quantity;
    char time[64];
};

/* Moves `*sql` past the next, whether a literal or a parameter. Returns false at the end. */
bool text_time_next(const char **sql, const word_list *parameters, struct text_time *found);
