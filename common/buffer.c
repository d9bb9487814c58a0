#include "common/buffer.h"

#include <endian.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"

void buffer_grow(struct buffer *buffer, size_t extra)
{
    size_t needed = buffer->length + extra + 1;
    size_t doubled = buffer->capacity ? buffer->capacity * 2 : 64;
    buffer->capacity = needed > doubled ? needed : doubled;
    buffer->data = xrealloc(buffer->data, buffer->capacity);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

enum {
    EIGHT_DIGITS = 100000000,
};

/* Works out all eight digits at once, a byte each, and returns where they end. */
static inline char *write_digits(char *out, uint64_t number, bool keeps_zeros)
{
    uint64_t fours = number / 10000 | (number % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    uint64_t digits = tens | (twos - tens * 10) << 8;
    unsigned zeros = keeps_zeros ? 0 : (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    uint64_t text = htole64((digits | UINT64_C(0x3030303030303030)) >> 8 * zeros);
    memcpy(out, &text, sizeof text);
    return out + sizeof text - zeros;
}

void buffer_append_integer(struct buffer *buffer, int64_t number)
{
    char *out = buffer_reserve(buffer, sizeof "-9223372036854775808");
    if (number >= 0 && number <= 9) {
        *out = (char)('0' + number);
        buffer->length++;
        return;
    }
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    uint64_t high = magnitude / EIGHT_DIGITS;
    *out = '-';
    out += number < 0;
    if (high >= EIGHT_DIGITS) {
        out = write_digits(out, high / EIGHT_DIGITS, false);
    }
    if (high > 0) {
        out = write_digits(out, high % EIGHT_DIGITS, high >= EIGHT_DIGITS);
    }
    out = write_digits(out, magnitude % EIGHT_DIGITS, high > 0);
    buffer->length = (size_t)(out - buffer->data);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length <= 0) {
        return;
    }
    va_start(arguments, format);
    vsnprintf(buffer_reserve(buffer, (size_t)length + 1), (size_t)length + 1, format, arguments);
    va_end(arguments);
    buffer->length += (size_t)length;
}

const char *buffer_string(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

char *buffer_release(struct buffer *buffer)
{
    buffer_string(buffer);
    char *text = buffer->data;
    *buffer = (struct buffer){0};
    return text;
}
