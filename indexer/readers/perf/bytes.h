/* Takes numbers off the front of a run of bytes. Past the end they are 0, and that is noted. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "common/text.h"
#include "indexer/readers/integers.h"

struct bytes {
    const uint8_t *at;
    size_t left;
    bool is_big_endian;
    bool was_overrun;
};

static inline struct bytes take_bytes(struct bytes *from, uint64_t length)
{
    from->was_overrun |= length > from->left;
    struct bytes taken = *from;
    taken.left = from->was_overrun ? 0 : (size_t)length;
    from->at += taken.left;
    from->left = from->was_overrun ? 0 : from->left - taken.left;
    return taken;
}

static inline uint64_t take_integer(struct bytes *from, size_t size)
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
