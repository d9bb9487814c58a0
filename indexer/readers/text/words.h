/*
 * Looks at text eight bytes at a time, the first in a word's lowest byte. A word may reach past
 * the text's end, so the text must be padded, as a line is.
 */
#pragma once

#include "indexer/readers/values.h"

enum {
    WORD_BYTES = 8,
};

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

static inline uint64_t word_at(const char *text)
{
    return load_little_endian((const uint8_t *)text);
}

/* Sets the top bit of each byte that is in a range of ASCII, and no other bit. */
static inline uint64_t mark_range(uint64_t word, char first, char last)
{
    uint64_t low = word & EACH_BYTE(0x7f);
    return (low + EACH_BYTE(0x80 - first)) & ~(low + EACH_BYTE(0x7f - last)) & ~word &
           EACH_BYTE(0x80);
}

/* How many bytes in a row are marked, from the first. */
static inline size_t marked_length(uint64_t marks, size_t limit)
{
    uint64_t others = marks ^ EACH_BYTE(0x80);
    size_t length = others ? (size_t)__builtin_ctzll(others) / 8 : WORD_BYTES;
    return length < limit ? length : limit;
}

/* The first `length` bytes, 1 to 8, moved to the end of the word. */
static inline uint64_t word_start(uint64_t word, size_t length)
{
    return word << 8 * (WORD_BYTES - length);
}

/* Of the first `length` digits, 1 to 8. Each step joins neighbours in pairs. */
static inline uint64_t decimal_value(uint64_t word, size_t length)
{
    uint64_t ones = word_start(word, length) & EACH_BYTE(0x0f);
    uint64_t twos = (ones * (1 + (10 << 8)) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    uint64_t fours = (twos * (1 + (100 << 16)) >> 16) & UINT64_C(0x0000ffff0000ffff);
    return fours * (1 + (UINT64_C(10000) << 32)) >> 32;
}

static inline uint64_t hex_value(uint64_t word, size_t length)
{
    uint64_t digits = word_start(word, length);
    uint64_t ones = (digits & EACH_BYTE(0x0f)) + (digits >> 6 & EACH_BYTE(1)) * 9;
    uint64_t twos = (ones * (1 + (1 << 12)) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    uint64_t fours = (twos * (1 + (1 << 24)) >> 16) & UINT64_C(0x0000ffff0000ffff);
    return fours * (1 + (UINT64_C(1) << 48)) >> 32;
}

static inline bool same_words(const char *a, const char *b, size_t length)
{
    for (; length > WORD_BYTES; length -= WORD_BYTES, a += WORD_BYTES, b += WORD_BYTES) {
        if (word_at(a) != word_at(b)) {
            return false;
        }
    }
    return length == 0 || word_start(word_at(a) ^ word_at(b), length) == 0;
}

/*
 * A place among 2^bits for the text, in a table where a collision only costs time. It takes nine
 * evenly spaced words, because the end of a loop over all of them would be mispredicted.
 */
static inline size_t slot_of_words(struct text text, unsigned bits)
{
    uint64_t hash = text.length;
    if (text.length >= WORD_BYTES) {
        for (size_t i = 1; i <= 8; i++) {
            hash =
                (hash << 7 | hash >> 57) + word_at(text.data + (text.length - WORD_BYTES) * i / 8);
        }
        hash += word_at(text.data);
    } else if (text.length > 0) {
        hash += word_start(word_at(text.data), text.length);
    }
    return (size_t)((hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}
