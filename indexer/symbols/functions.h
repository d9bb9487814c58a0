/* The functions that an ELF file names. Each name lasts until the file is closed. */
#pragma once

#include "indexer/symbols/elf_file.h"
#include "indexer/symbols/ranges.h"

/* The `number` of a range that only jumps to the function named. */
enum {
    FUNCTION_STUB = 1,
};

/* A name may end in @VERSION. */
void functions_add(struct ranges *functions, const struct elf_file *file);

/* Without the low bit that, on some machines, picks the instruction set. */
uint64_t code_address(const struct elf_file *file, uint64_t address);
