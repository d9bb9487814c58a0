#include "shell/report/prose.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "shell/terminal/display.h"

/* Appends text from the trace, inert, and cut with an ellipsis if it is longer than `limit`. */
static void append_shortened(struct buffer *out, const char *text, size_t limit)
{
    size_t end = out->length + limit;
    /* A little more than can stay, so that the cut below is the only one that shows. */
    append_inert_text(out, (struct text){text, strnlen(text, limit + 4)});
    if (out->length > end) {
        while ((out->data[end] & 0xc0) == 0x80) {
            end--;
        }
        out->length = end;
        buffer_append_string(out, "…");
    }
}

void append_quoted(struct buffer *out, const char *text, size_t limit)
{
    buffer_append_char(out, MARK_QUOTE);
    append_shortened(out, text, limit);
    buffer_append_char(out, MARK_QUOTE_END);
}

struct phrase quoted(const char *name, const char *otherwise)
{
    struct buffer text = {0};
    if (name && *name) {
        append_quoted(&text, name, MAX_NAME_BYTES);
    } else {
        buffer_append_string(&text, otherwise);
    }
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s", buffer_string(&text));
    buffer_free(&text);
    return phrase;
}

struct phrase counted(int64_t count, const char *noun)
{
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s %s%s", count_format(count).text, noun,
             count == 1 ? "" : "s");
    return phrase;
}

struct phrase percentage(double part, double whole)
{
    double percent = whole > 0 ? 100 * part / whole : 0;
    if (percent > 0 && percent < 1) {
        return (struct phrase){"under 1%"};
    }
    if (percent > 99 && percent < 100) {
        return (struct phrase){"over 99%"};
    }
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.0f%%", percent);
    return phrase;
}

void append_shortened_lines(struct buffer *out, const char *text, size_t limit)
{
    char *copy = xstrndup(text, strnlen(text, limit + 1));
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        append_shortened(out, line, limit);
        buffer_append_string(out, rest ? "\n" : "");
    }
    free(copy);
}

void append_script_string(struct buffer *out, const char *text, size_t limit)
{
    if (!text) {
        buffer_append_string(out, "null");
        return;
    }
    struct buffer inert = {0};
    struct buffer json = {0};
    append_shortened(&inert, text, limit);
    json_append_string(&json, buffer_string(&inert), inert.length);
    for (size_t i = 0; i < json.length; i++) {
        if (json.data[i] == '<') {
            buffer_append_string(out, "\\u003c");
        } else {
            buffer_append_char(out, json.data[i]);
        }
    }
    buffer_free(&inert);
    buffer_free(&json);
}
