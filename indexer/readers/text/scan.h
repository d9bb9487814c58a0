/*
 * Takes words and numbers from the front of a line. What fails to take leaves the rest alone.
 * Words and numbers are read through words.h, so their text must be padded.
 */
#pragma once

#include <stdint.h>

#include "indexer/readers/text/words.h"

enum {
    THREAD_NAME_BYTES = 15, /* the most that the kernel keeps */
};

struct scan {
    const char *at, *end;
};

static inline struct scan scan_of(struct text text)
{
    return (struct scan){text.data, text.data + text.length};
}

static inline struct text text_between(const char *from, const char *to)
{
    return (struct text){from, (size_t)(to - from)};
}

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static inline bool is_name_character(char character)
{
    return ((character | 0x20) >= 'a' && (character | 0x20) <= 'z') || character == '_' ||
           is_digit(character);
}

static inline size_t scan_left(const struct scan *scan)
{
    return (size_t)(scan->end - scan->at);
}

static inline bool scan_is_done(const struct scan *scan)
{
    return scan->at == scan->end;
}

static inline bool scan_character(struct scan *scan, char character)
{
    bool is_there = scan->at < scan->end && *scan->at == character;
    scan->at += is_there;
    return is_there;
}

static inline bool scan_literal(struct scan *scan, const char *literal)
{
    size_t length = strlen(literal);
    if (scan_left(scan) < length || memcmp(scan->at, literal, length) != 0) {
        return false;
    }
    scan->at += length;
    return true;
}

/* Quicker for text that is not a constant, which must be padded too. */
static inline bool scan_padded(struct scan *scan, struct text text)
{
    if (scan_left(scan) < text.length || !same_words(scan->at, text.data, text.length)) {
        return false;
    }
    scan->at += text.length;
    return true;
}

/* One or more of a character. */
static inline bool scan_run(struct scan *scan, char character)
{
    const char *start = scan->at;
    const char *at = start;
    while (at < scan->end && *at == character) {
        at++;
    }
    scan->at = at;
    return at > start;
}

/* Up to the next space. */
static inline struct text scan_word(struct scan *scan)
{
    const char *start = scan->at;
    size_t length;
    do {
        uint64_t spaces = mark_range(word_at(scan->at), ' ', ' ');
        length = marked_length(spaces ^ EACH_BYTE(0x80), scan_left(scan));
        scan->at += length;
    } while (length == WORD_BYTES);
    return text_between(start, scan->at);
}

static inline struct text scan_name(struct scan *scan)
{
    const char *start = scan->at;
    const char *at = start;
    while (at < scan->end && is_name_character(*at)) {
        at++;
    }
    scan->at = at;
    return text_between(start, at);
}

static inline bool scan_digits(struct scan *scan, uint64_t *number)
{
    uint64_t word = word_at(scan->at);
    size_t length = marked_length(mark_range(word, '0', '9'), scan_left(scan));
    if (length == 0) {
        return false;
    }
    uint64_t value = decimal_value(word, length);
    const char *at = scan->at + length;
    for (; length == WORD_BYTES && at < scan->end && is_digit(*at); at++) {
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, (unsigned)(*at - '0'), &value)) {
            return false;
        }
    }
    *number = value;
    scan->at = at;
    return true;
}

/* An unsigned number keeps its 64 bits. */
static inline bool scan_decimal(struct scan *scan, int64_t *number)
{
    struct scan digits = *scan;
    bool is_negative = scan_character(&digits, '-');
    uint64_t value = 0;
    if (!scan_digits(&digits, &value)) {
        return false;
    }
    *number = (int64_t)(is_negative ? -value : value);
    scan->at = digits.at;
    return true;
}

static inline bool is_hex_digit(char character)
{
    return ((unsigned)(character - '0') < 10) | ((unsigned)(character - 'a') < 6);
}

/* Adds up to eight digits to a number, and returns how many. */
static inline size_t scan_hex_word(struct scan *scan, uint64_t *number)
{
    uint64_t word = word_at(scan->at);
    size_t length =
        marked_length(mark_range(word, '0', '9') | mark_range(word, 'a', 'f'), scan_left(scan));
    if (length > 0) {
        *number = *number << 4 * length | hex_value(word, length);
        scan->at += length;
    }
    return length;
}

/* With or without 0x, in lower case as the kernel prints it. */
static inline bool scan_hex(struct scan *scan, int64_t *number)
{
    struct scan digits = *scan;
    scan_literal(&digits, "0x");
    uint64_t value = 0;
    size_t length = scan_hex_word(&digits, &value);
    if (length == 0 || (length == WORD_BYTES && scan_hex_word(&digits, &value) == WORD_BYTES &&
                        !scan_is_done(&digits) && is_hex_digit(*digits.at))) {
        return false;
    }
    *number = (int64_t)value;
    scan->at = digits.at;
    return true;
}
