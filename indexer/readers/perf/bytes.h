/* Takes numbers off the front of a run of bytes. Past the end they are 0, and that is noted. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "indexer/readers/integers.h"

struct bytes {
    const uint8_t *at;
    size_t left;
    bool is_big_endian;
    bool was_overrun;
};

/* These keep a `struct bytes` in registers; copying one just written to would stall. */
static ALWAYS_INLINE struct bytes take_bytes(struct bytes *from, uint64_t length)
{
    bool was_overrun = from->was_overrun || length > from->left;
    size_t count = was_overrun ? 0 : (size_t)length;
    const uint8_t *start = from->at;
    from->at += count;
    from->left = was_overrun ? 0 : from->left - count;
    from->was_overrun = was_overrun;
    return (struct bytes){start, count, from->is_big_endian, was_overrun};
}

static ALWAYS_INLINE uint64_t take_integer(struct bytes *from, size_t size)
{
    struct bytes taken = take_bytes(from, size);
    return taken.was_overrun ? 0 : load_integer(taken.at, size, from->is_big_endian);
}

static inline uint16_t take_u16(struct bytes *from)
{
    return (uint16_t)take_integer(from, sizeof(uint16_t));
}

static inline uint32_t take_u32(struct bytes *from)
{
    return (uint32_t)take_integer(from, sizeof(uint32_t));
}

static inline uint64_t take_u64(struct bytes *from)
{
    return take_integer(from, sizeof(uint64_t));
}

static inline struct bytes take_words(struct bytes *from, uint64_t count)
{
    return take_bytes(from, count > UINT32_MAX ? UINT64_MAX : count * sizeof(uint64_t));
}

static inline void skip_words(struct bytes *from, uint64_t count)
{
    take_words(from, count);
}

/* As far as the first NUL, or all of them. */
static inline struct text text_in_bytes(struct bytes bytes)
{
    const char *start = (const char *)bytes.at;
    return (struct text){start, bytes.left ? strnlen(start, bytes.left) : 0};
}

static inline struct text take_c_string(struct bytes *from)
{
    struct text text = text_in_bytes(*from);
    take_bytes(from, text.length + 1);
    return text;
}
