/*
 * The report's sentences, before they are HTML or Markdown. Prose is our own words, in which
 * control characters mark what is stressed and what is quoted from the trace. Quoted text is made
 * inert first, so it cannot hold a mark.
 */
#pragma once

#include <stdint.h>

#include "common/buffer.h"

enum prose_mark {
    MARK_QUOTE = 1,
    MARK_QUOTE_END = 2,
    MARK_STRESS = 3,
    MARK_STRESS_END = 4,
};

#define STRESSED(words) "\003" words "\004"

enum {
    MAX_NAME_BYTES = 200,
};

struct phrase {
    char text[MAX_NAME_BYTES + 64];
};

/* Appends SQL or a command, inert but for its line ends, and cut at `limit`. */
void append_shortened_lines(struct buffer *out, const char *text, size_t limit);

/* Appends text from the trace as a quotation: inert, and cut with an ellipsis past `limit`. */
void append_quoted(struct buffer *out, const char *text, size_t limit);

/* Shortened text, or NULL, as JSON. With no "<", it cannot end a script or open a comment. */
void append_script_string(struct buffer *out, const char *text, size_t limit);

/* A name from the trace, or `otherwise` if it is NULL or empty. */
struct phrase quoted(const char *name, const char *otherwise);

/* "1 call", "1,200 calls" */
struct phrase counted(int64_t count, const char *noun);

/* "42%". Only none is 0%, and only all is 100%. */
struct phrase percentage(double part, double whole);
