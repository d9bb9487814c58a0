/* The lists of vocabulary.txt: all that redaction lets stay. */
#pragma once

#include "common/map.h"

enum word_list_name {
    LIST_NONE,
    LIST_COLUMNS,
    LIST_OWN_WORDS,
    LIST_PLACES,
    LIST_INTERRUPTS,
    LIST_ERRORS,
    LIST_CALLS,
    LIST_COUNTING_CALLS,
    LIST_EVENTS,
    LIST_QUANTITIES,
    LIST_SMALL_NUMBERS,
    LIST_ARRAYS,
    LIST_FIELD_NAMES,
    LIST_COUNT,
};

struct vocabulary {
    struct text_map lists[LIST_COUNT];
};

/* It starts as all zeros. */
void vocabulary_load(struct vocabulary *vocabulary);
void vocabulary_free(struct vocabulary *vocabulary);

bool vocabulary_has(const struct vocabulary *vocabulary, enum word_list_name list,
                    const char *word);

/* What an event's name gives as its system call, such as "read"; NULL for other events. */
const char *call_of_event(const char *event);
