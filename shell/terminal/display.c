#include "shell/terminal/display.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum {
    DEFAULT_TERMINAL_WIDTH = 80,
    NARROWEST_MEANING = 24,
};

struct character {
    uint32_t code;
    size_t length;
    bool is_malformed; /* then `code` is its one byte */
};

static struct character character_at(struct text text, size_t at)
{
    const uint8_t *bytes = (const uint8_t *)text.data + at;
    size_t length = bytes[0] < 0x80 ? 1 : utf8_character_length(text.data + at, text.length - at);
    if (length <= 1) {
        return (struct character){bytes[0], 1, length == 0};
    }
    uint32_t code = bytes[0] & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        code = code << 6 | (bytes[i] & 0x3f);
    }
    return (struct character){code, length, false};
}

/* C0 and C1 controls, line separators, and the marks that change the direction of text. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x061c || code == 0x200e ||
           code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void append_escape(struct buffer *out, struct character character)
{
    uint32_t code = character.code;
    if (code == '\n' || code == '\r' || code == '\t') {
        buffer_append_string(out, code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t");
    } else {
        buffer_printf(out, character.length == 1 ? "\\x%02x" : "\\u%04x", code);
    }
}

static void append_escaped(struct buffer *out, struct text text, bool escapes_controls)
{
    size_t copied = 0;
    for (size_t at = 0; at < text.length;) {
        struct character character = character_at(text, at);
        if (character.is_malformed || (escapes_controls && is_control(character.code))) {
            buffer_append(out, text.data + copied, at - copied);
            append_escape(out, character);
            copied = at + character.length;
        }
        at += character.length;
    }
    if (copied < text.length) {
        buffer_append(out, text.data + copied, text.length - copied);
    }
}

void append_valid_text(struct buffer *out, struct text text)
{
    append_escaped(out, text, false);
}

void append_inert_text(struct buffer *out, struct text text)
{
    append_escaped(out, text, true);
}

static size_t character_width(uint32_t code)
{
    if (code < 0x300) {
        return 1;
    }
    /* Output is UTF-8 whatever the user's locale is, and wcwidth() must be told so. */
    static locale_t utf8;
    if (!utf8) {
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
        utf8 = utf8 ? utf8 : LC_GLOBAL_LOCALE;
    }
    locale_t previous = uselocale(utf8);
    int width = wcwidth((wchar_t)code);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

size_t display_width(struct text text)
{
    size_t width = 0;
    for (size_t at = 0; at < text.length;) {
        struct character character = character_at(text, at);
        width += character_width(character.code);
        at += character.length;
    }
    return width;
}

struct text take_line(struct text *rest, size_t width)
{
    size_t end = 0;
    size_t pause = 0;
    for (size_t used = 0; end < rest->length;) {
        struct character character = character_at(*rest, end);
        used += character_width(character.code);
        if (used > width && end > 0) {
            end = pause ? pause : end;
            break;
        }
        end += character.length;
        if ((character.code == ' ' || character.code == ',') && used > width / 2) {
            pause = end;
        }
    }
    struct text line = {rest->data, end};
    if (end > 0) {
        *rest = (struct text){rest->data + end, rest->length - end};
    }
    return line;
}

void append_repeated(struct buffer *out, char character, size_t count)
{
    memset(buffer_reserve(out, count), character, count);
    out->length += count;
}

void append_wrapped(struct buffer *out, const char *prose, size_t indent, size_t width)
{
    size_t column = indent;
    while (*prose) {
        struct text word = {prose, strcspn(prose, " ")};
        size_t word_width = display_width(word);
        if (column > indent && column + 1 + word_width > width) {
            buffer_append_char(out, '\n');
            append_repeated(out, ' ', indent);
            column = indent;
        } else if (column > indent) {
            buffer_append_char(out, ' ');
            column++;
        }
        buffer_append(out, word.data, word.length);
        column += word_width;
        prose += word.length + strspn(prose + word.length, " ");
    }
    buffer_append_char(out, '\n');
}

void append_definition(struct buffer *out, const char *term, const char *meaning, size_t indent,
                       size_t width)
{
    indent = indent + NARROWEST_MEANING > width ? 4 : indent;
    struct buffer inert = {0};
    append_inert_text(&inert, text_of(term));
    buffer_append(out, inert.data, inert.length);
    size_t used = display_width(text_of(buffer_string(&inert)));
    if (*meaning) {
        append_repeated(out, '\n', used + 2 > indent);
        append_repeated(out, ' ', used + 2 > indent ? indent : indent - used);
    }
    inert.length = 0;
    append_inert_text(&inert, text_of(meaning));
    append_wrapped(out, buffer_string(&inert), indent, width);
    buffer_free(&inert);
}

struct number_text count_format(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%lld", (long long)count);
    struct number_text result = {{0}};
    for (int from = 0, to = 0; from < length; from++) {
        if (from > (count < 0) && (length - from) % 3 == 0) {
            result.text[to++] = ',';
        }
        result.text[to++] = digits[from];
    }
    return result;
}

static struct number_text scaled_format(double amount, const char *unit, const char *plain_unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    size_t prefix = 0;
    for (; amount >= 999.5 && prefix < 4; prefix++) {
        amount /= 1000;
    }
    int decimals = prefix == 0 || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
    struct number_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s%s", decimals, amount, prefixes[prefix],
             prefix == 0 ? plain_unit : unit);
    return result;
}

struct number_text size_format(double bytes)
{
    return scaled_format(bytes, "B", "B");
}

struct number_text rate_format(double events_per_second)
{
    return scaled_format(events_per_second, " events/s", "events/s");
}

struct terminal terminal_at(int fd)
{
    if (!isatty(fd)) {
        return (struct terminal){0};
    }
    const char *type = getenv("TERM");
    const char *no_color = getenv("NO_COLOR");
    bool has_control = !type || strcmp(type, "dumb") != 0;
    struct winsize size;
    bool has_size = ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return (struct terminal){
        .is_present = true,
        .has_control = has_control,
        .has_styles = has_control && !(no_color && *no_color),
        .width = has_size ? size.ws_col : DEFAULT_TERMINAL_WIDTH,
    };
}
