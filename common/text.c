#include "common/text.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

size_t utf8_character_length(const char *bytes, size_t available)
{
    const uint8_t *at = (const uint8_t *)bytes;
    if (at[0] < 0x80) {
        return 1;
    }
    if (at[0] < 0xc2 || at[0] > 0xf4) {
        return 0;
    }
    size_t length = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    /* The second byte's range rules out overlong forms, surrogates and what is past U+10FFFF. */
    uint8_t lowest = at[0] == 0xe0 ? 0xa0 : at[0] == 0xf0 ? 0x90 : 0x80;
    uint8_t highest = at[0] == 0xed ? 0x9f : at[0] == 0xf4 ? 0x8f : 0xbf;
    if (length > available || at[1] < lowest || at[1] > highest) {
        return 0;
    }
    for (size_t i = 2; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80) {
            return 0;
        }
    }
    return length;
}

static bool reads_as_escape(const char *at, size_t available)
{
    if (available < 4 || at[0] != '\\' || at[1] != 'x' || !at[2] || !at[3]) {
        return false;
    }
    return (at[2] == '5' && at[3] == 'c') ||
           (strchr("89abcdef", at[2]) && strchr("0123456789abcdef", at[3]));
}

bool is_valid_utf8(struct text text)
{
    for (size_t at = 0, length = 0; at < text.length; at += length) {
        length = utf8_character_length(text.data + at, text.length - at);
        if (length == 0) {
            return false;
        }
    }
    return true;
}

void text_append_utf8(struct buffer *out, const char *bytes, size_t length)
{
    size_t copied = 0;
    size_t at = 0;
    while (at < length) {
        size_t valid = utf8_character_length(bytes + at, length - at);
        if (valid && !reads_as_escape(bytes + at, length - at)) {
            at += valid;
            continue;
        }
        buffer_append(out, bytes + copied, at - copied);
        buffer_printf(out, "\\x%02x", (uint8_t)bytes[at]);
        copied = ++at;
    }
    if (copied < length) {
        buffer_append(out, bytes + copied, length - copied);
    }
}

void json_append_string(struct buffer *out, const char *utf8, size_t length)
{
    static const char special[] = "\"\\\n\r\t";
    buffer_append_char(out, '"');
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)utf8[i];
        if (byte >= 0x20 && byte != '"' && byte != '\\' && byte != 0x7f) {
            buffer_append_char(out, utf8[i]);
            continue;
        }
        const char *found = memchr(special, byte, sizeof special - 1);
        if (found) {
            buffer_append_char(out, '\\');
            buffer_append_char(out, "\"\\nrt"[found - special]);
        } else {
            buffer_printf(out, "\\u%04x", byte);
        }
    }
    buffer_append_char(out, '"');
}

void json_append_real(struct buffer *out, double number)
{
    if (!isfinite(number)) {
        buffer_append_string(out, "null");
        return;
    }
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, number);
        if (strtod(digits, NULL) == number) {
            break;
        }
    }
    buffer_append_string(out, digits);
    if (!strpbrk(digits, ".e")) {
        buffer_append_string(out, ".0");
    }
}
