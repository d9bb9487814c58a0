/* The kernel's functions, from a copy of /proc/kallsyms. */
#pragma once

#include <stdint.h>

#include "common/codec.h"
#include "common/error.h"
#include "common/text.h"

/* Each string is NULL if there is none, and lasts as long as the table. */
struct kernel_place {
    const char *function;
    uint64_t into_function;
    const char *module;
    const char *problem;
};

struct kallsyms;

/* Freed by kallsyms_free(), which also takes NULL. */
struct kallsyms *kallsyms_read(const char *path, struct error *error);
void kallsyms_free(struct kallsyms *table);

void kallsyms_anchor(struct kallsyms *table, struct text name, uint64_t address);

/* `table` may be NULL. */
void kallsyms_transfer_anchor(struct kallsyms *table, struct codec *codec);

struct kernel_place kallsyms_find(const struct kallsyms *table, uint64_t address);
