/* Numbers for text, through the table `strings`. */
#pragma once

#include "indexer/state/model.h"

/* UNKNOWN for unknown text. An id stays good for the whole file. */
int64_t string_id(struct machine *machine, struct text text);

/* Gives the next id to text that has none, and writes no row. */
void string_remember(struct machine *machine, struct text text);

/* The id of an address in hex, or UNKNOWN. */
int64_t address_id(struct machine *machine, int64_t address);

/* For text that never changes: `*cached` starts as 0. */
static inline int64_t constant_string_id(struct machine *machine, int64_t *cached, const char *text)
{
    if (!*cached) {
        *cached = string_id(machine, text_of(text));
    }
    return *cached;
}

void strings_free(struct machine *machine);
