/* The lines of a file, without their ends, trailing blanks or a byte order mark. */
#pragma once

#include "common/text.h"
#include "indexer/readers/window.h"

enum {
    MAX_LINE_BYTES = 64 * 1024,
};

struct line {
    struct text text; /* holds until the next line; WINDOW_PADDING bytes past it can be read */
    uint64_t offset;
    bool is_unfinished; /* the file ends in it, so it may have been cut */
    bool is_too_long;   /* `text` is only its start */
};

struct lines {
    struct window window;
    uint64_t next;
    bool is_in_long_line;
};

/* Ends with lines_close(). */
void lines_open(struct lines *lines, const char *path, uint64_t file_size, uint64_t offset);
bool lines_next(struct lines *lines, struct line *line);
void lines_close(struct lines *lines);

/* Makes sure that lines_peek() can see past the next line. The last line no longer holds. */
static inline void lines_look_ahead(struct lines *lines)
{
    if (lines->next + MAX_LINE_BYTES >= window_end(&lines->window)) {
        window_cover(&lines->window, lines->next, MAX_LINE_BYTES + 1);
    }
}

/* The first character of the next line, or NUL. */
static inline char lines_peek(const struct lines *lines)
{
    const struct window *window = &lines->window;
    bool is_in_view = lines->next - window->start < window->length && !lines->is_in_long_line;
    return (char)(is_in_view ? window->bytes[lines->next - window->start] : 0);
}

/* So that the line is read again. */
static inline void lines_return_to(struct lines *lines, const struct line *line)
{
    lines->next = line->offset;
    lines->is_in_long_line = false;
}
