#include "common/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/ending.h"

enum {
    /* A library that asks for more has read the size from damaged input, and will say so. */
    LARGEST_SANE_REQUEST = 1 << 30,
};

static struct {
    void (*run)(void *context);
    void *context;
} undoing;

static void (*failure_watcher)(size_t size);

void memory_set_undo(void (*undo)(void *context), void *context)
{
    undoing.run = undo;
    undoing.context = context;
}

void out_of_memory(void)
{
    if (undoing.run) {
        undoing.run(undoing.context);
    }
    end_abruptly("out of memory");
}

void memory_watch_failures(void (*watcher)(size_t size))
{
    failure_watcher = watcher;
}

void memory_failed_in_library(size_t size)
{
    if (failure_watcher) {
        failure_watcher(size);
    }
    if (!undoing.run && size <= LARGEST_SANE_REQUEST) {
        out_of_memory();
    }
}

static void *checked(void *memory)
{
    if (!memory) {
        out_of_memory();
    }
    return memory;
}

void *xmalloc(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *memory, size_t size)
{
    return checked(realloc(memory, size ? size : 1));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *xasprintf(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void *grow_array(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = *capacity ? *capacity * 2 : 8;
    if (grown < wanted) {
        grown = wanted;
    }
    if (grown > SIZE_MAX / 2 / item_size) {
        out_of_memory();
    }
    char *memory = xrealloc(items, grown * item_size);
    memset(memory + *capacity * item_size, 0, (grown - *capacity) * item_size);
    *capacity = grown;
    return memory;
}
