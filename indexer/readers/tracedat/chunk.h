/* A compressed buffer is a count, and then so many chunks: each its two sizes and its data. */
#pragma once

#include "indexer/readers/integers.h"

enum {
    CHUNK_WORD_BYTES = 4,
    CHUNK_HEADER_BYTES = 2 * CHUNK_WORD_BYTES,
    CHUNK_MAX_PAGES = 256, /* trace-cmd writes 10 */
};

struct chunk_sizes {
    uint64_t packed, plain;
};

static inline struct chunk_sizes chunk_read_sizes(const uint8_t *header, bool is_big_endian)
{
    return (struct chunk_sizes){
        .packed = load_integer(header, CHUNK_WORD_BYTES, is_big_endian),
        .plain = load_integer(header + CHUNK_WORD_BYTES, CHUNK_WORD_BYTES, is_big_endian),
    };
}

/* Whether its packed size is possible, which is all that finding the next chunk takes. */
static inline bool chunk_can_be_passed(struct chunk_sizes sizes, uint32_t page_size)
{
    return sizes.packed > 0 && sizes.packed <= UINT64_C(2) * CHUNK_MAX_PAGES * page_size;
}

static inline bool chunk_is_possible(struct chunk_sizes sizes, uint32_t page_size)
{
    return sizes.packed > 0 && sizes.packed <= 2 * sizes.plain && sizes.plain % page_size == 0 &&
           sizes.plain / page_size <= CHUNK_MAX_PAGES;
}
