/* Decompresses a block that is all in memory. */
#pragma once

#include "common/text.h"

enum compression {
    COMPRESSION_ZLIB,
    COMPRESSION_ZSTD,
};

/* Replaces the contents of `out`. False if the block is damaged, or holds more than `limit`. */
bool expand(enum compression compression, struct text packed, size_t limit, struct buffer *out);
