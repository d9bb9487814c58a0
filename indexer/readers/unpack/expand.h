/* Decompresses a block that is all in memory, and holds the limit on how far any input may grow. */
#pragma once

#include "common/error.h"
#include "common/text.h"

enum {
    /* A file may unpack to the allowance plus this many times its own size. */
    MAX_EXPANSION = 200,
    EXPANSION_ALLOWANCE = 1024 * 1024 * 1024,
};

enum compression {
    COMPRESSION_ZLIB,
    COMPRESSION_ZSTD,
};

/* What is costly to set up for each block. Starts as all zeros, and ends with expander_free(). */
struct expander {
    struct ZSTD_DCtx_s *zstd;
};

/* Replaces the contents of `out`. False if the block is damaged, or holds more than `limit`. */
bool expand(struct expander *expander, enum compression compression, struct text packed,
            size_t limit, struct buffer *out);
void expander_free(struct expander *expander);

/* Sets the error for an input that grows past the limit, and returns false. */
bool refuse_expansion(struct error *error);
bool check_expansion(uint64_t plain_bytes, uint64_t packed_bytes, struct error *error);
