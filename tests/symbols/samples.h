/* What the tests of symbols share. Strings that are returned live until the program ends. */
#pragma once

#include "indexer/symbols/symbols.h"
#include "tests/support/test.h"

/* What samples/compile made. */
#define SAMPLE(name) BUILD_FOLDER "/tests/symbols/samples/" name
#define PIE_ID "11111111111111111111111111111111"

/* What a shell command prints. It must succeed. */
PRINTF_LIKE(1) const char *output_of(const char *format, ...);

struct extent {
    uint64_t start, size;
};

/* According to nm. */
struct extent extent_of(const char *binary, const char *symbol);

struct symbols *open_symbols(struct symbols_options options);

/* "function+N file:line [module] problem", without the file's folder or what is unknown. */
const char *describe(struct code_place place);

#define expect_part(text, part) expect_part_at(text, part, __FILE__, __LINE__)
void expect_part_at(const char *text, const char *part, const char *file, int line);
