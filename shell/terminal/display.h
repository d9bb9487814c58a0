/* Text as a person sees it: harmless to a terminal, and measured in its columns. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/text.h"

/*
 * Appends text with only its malformed bytes written \xNN. Unlike text_append_utf8(), it leaves
 * alone the escapes that a database already holds.
 */
void append_valid_text(struct buffer *out, struct text text);

/* The same, and also escapes what could drive a terminal or reorder a line: \n, \x1b, \u202e. */
void append_inert_text(struct buffer *out, struct text text);

/* The columns that inert text takes. */
size_t display_width(struct text text);

/*
 * Takes from `*rest` its longest start that fits in `width` columns, and never less than one
 * character. The line ends after a space or comma if one is near its end.
 */
struct text take_line(struct text *rest, size_t width);

void append_repeated(struct buffer *out, char character, size_t count);

/* Appends prose in lines of `width`, where `indent` columns are already taken on the first. */
void append_wrapped(struct buffer *out, const char *prose, size_t indent, size_t width);

/* A line of a list: the term, then its meaning wrapped at `indent`. Makes both inert. */
void append_definition(struct buffer *out, const char *term, const char *meaning, size_t indent,
                       size_t width);

struct number_text {
    char text[32];
};

/* "1,234,567" */
struct number_text count_format(int64_t count);

/* Three digits and a decimal prefix: "1.23 MB", "870 events/s". */
struct number_text size_format(double bytes);
struct number_text rate_format(double events_per_second);

struct terminal {
    bool is_present;
    bool has_control; /* it takes escape sequences */
    bool has_styles;  /* and the user has not asked for none */
    size_t width;     /* 0 if it is not present */
};

struct terminal terminal_at(int fd);
