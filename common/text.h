/* Bytes from a trace as valid UTF-8, and values as JSON. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "common/buffer.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

/* Text that belongs to someone else. It need not end in NUL; `data` is NULL if it is unknown. */
struct text {
    const char *data;
    size_t length;
};

static inline struct text text_of(const char *string)
{
    return (struct text){string, string ? strlen(string) : 0};
}

static inline bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool text_starts_with(struct text text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text.data && text.length >= length && memcmp(text.data, prefix, length) == 0;
}

static inline bool text_ends_with(struct text text, const char *end)
{
    size_t length = strlen(end);
    return text.data && text.length >= length &&
           memcmp(text.data + text.length - length, end, length) == 0;
}

static inline bool text_holds(struct text text, const char *part)
{
    return memmem(text.data, text.length, part, strlen(part)) != NULL;
}

static inline bool text_equals(struct text a, struct text b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

/* The length of the well-formed UTF-8 character at `bytes`, or 0 if there is none. */
size_t utf8_character_length(const char *bytes, size_t available);

bool is_valid_utf8(struct text text);

/*
 * Appends bytes as valid UTF-8, with each other byte written \xNN. A backslash becomes \x5c only
 * where it would read as such an escape, so the bytes can always be recovered.
 */
void text_append_utf8(struct buffer *out, const char *bytes, size_t length);

/* Appends valid UTF-8 as a JSON string, quotes included. */
void json_append_string(struct buffer *out, const char *utf8, size_t length);

/* Appends the shortest JSON number that reads back as `number`, or null if it is not finite. */
void json_append_real(struct buffer *out, double number);
