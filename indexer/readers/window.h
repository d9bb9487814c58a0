/*
 * A part of a file in memory. No descriptor stays open between reads, so any number of files can
 * be read at once, and nothing is mapped, so a file may shrink meanwhile.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "common/text.h"

/* This many bytes can be read past the end of a window. */
enum {
    WINDOW_PADDING = 16
};

/* Two parts of a file that stand in for it. The rest reads as zeros. */
struct window_excerpt {
    uint64_t head_offset, body_offset;
    struct text head, body;
};

struct window {
    const char *path;
    const struct window_excerpt *excerpt; /* or NULL */
    uint64_t file_size;                   /* lowered if the file turns out to be shorter */
    int failure; /* the errno of a read that failed, which also ends the file there */
    size_t usual_length;
    uint8_t *bytes;
    size_t capacity;
    uint64_t start;
    size_t length;
};

/* Turns to a file and keeps the memory. */
void window_open(struct window *window, const char *path, uint64_t file_size);

/* Makes the window hold `wanted` bytes from `offset`, or as many as the file has. */
void window_cover(struct window *window, uint64_t offset, size_t wanted);

/* Moves `*offset` on to where these bytes next occur. */
bool window_find(struct window *window, const void *pattern, size_t length, uint64_t *offset);

void window_free(struct window *window);

static inline uint64_t window_end(const struct window *window)
{
    return window->start + window->length;
}
