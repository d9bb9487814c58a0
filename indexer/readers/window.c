#include "indexer/readers/window.h"

#include <errno.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/watch.h"

void window_open(struct window *window, const char *path, uint64_t file_size)
{
    window->path = path;
    window->excerpt = NULL;
    window->file_size = file_size;
    window->failure = 0;
    window->start = 0;
    window->length = 0;
}

static void copy_overlap(struct window *window, uint64_t part_offset, struct text part)
{
    uint64_t from = window->start > part_offset ? window->start : part_offset;
    uint64_t part_end = part_offset + part.length;
    uint64_t to = window_end(window) < part_end ? window_end(window) : part_end;
    if (from < to) {
        memcpy(window->bytes + (from - window->start), part.data + (from - part_offset), to - from);
    }
}

static void load_excerpt(struct window *window, uint64_t offset, size_t length)
{
    window->start = offset;
    window->length = length;
    memset(window->bytes, 0, length + WINDOW_PADDING);
    copy_overlap(window, window->excerpt->head_offset, window->excerpt->head);
    copy_overlap(window, window->excerpt->body_offset, window->excerpt->body);
}

static void load(struct window *window, uint64_t offset, size_t length)
{
    /* Memory taken for one large event goes back afterwards. */
    if (!window->bytes || length > window->capacity ||
        (window->capacity > window->usual_length && length < window->capacity)) {
        free(window->bytes);
        window->bytes = xmalloc(length + WINDOW_PADDING);
        window->capacity = length;
    }
    if (window->excerpt) {
        load_excerpt(window, offset, length);
        return;
    }
    ssize_t got = watch_read(window->path, window->bytes, length, offset);
    if (got < 0) {
        window->failure = errno;
    }
    window->start = offset;
    window->length = got < 0 ? 0 : (size_t)got;
    memset(window->bytes + window->length, 0, WINDOW_PADDING);
    if (window->length < length) {
        window->file_size = window_end(window);
    }
}

void window_cover(struct window *window, uint64_t offset, size_t wanted)
{
    uint64_t left = offset < window->file_size ? window->file_size - offset : 0;
    wanted = wanted < left ? wanted : (size_t)left;
    if (!window->bytes || offset < window->start || offset + wanted > window_end(window)) {
        size_t length = wanted > window->usual_length ? wanted : window->usual_length;
        load(window, offset, length < left ? length : (size_t)left);
    }
}

bool window_find(struct window *window, const void *pattern, size_t length, uint64_t *offset)
{
    for (;;) {
        window_cover(window, *offset, length);
        if (*offset + length > window_end(window)) {
            return false;
        }
        const uint8_t *found = memmem(window->bytes + (*offset - window->start),
                                      (size_t)(window_end(window) - *offset), pattern, length);
        if (found) {
            *offset = window->start + (uint64_t)(found - window->bytes);
            return true;
        }
        *offset = window_end(window) - length + 1;
    }
}

void window_free(struct window *window)
{
    free(window->bytes);
    window->bytes = NULL;
    window->length = 0;
}
