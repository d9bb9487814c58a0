/* Source files and lines, from DWARF. A unit is read when an address in it is first asked for. */
#pragma once

#include "indexer/symbols/search.h"

/* The strings last until source_lines_close(). */
struct source_line {
    const char *folder; /* that `file` is relative to, or NULL */
    const char *file;   /* NULL if unknown */
    uint32_t number;
};

struct lines;

/* `file` must outlive it. Freed by source_lines_close(), which also takes NULL. */
struct lines *source_lines_open(const struct search *search, const struct elf_file *file);
void source_lines_close(struct lines *lines);

/* For inlined code, the line of the outermost call. */
struct source_line lines_find(struct lines *lines, uint64_t address);
