/* Allocation that never returns NULL: without memory, the program says so and exits with 1. */
#pragma once

#include <stddef.h>

#include "common/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *memory, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL PRINTF_LIKE(1) char *xasprintf(const char *format, ...);

_Noreturn void out_of_memory(void);

/* Exits in the same way, unless the library is better left to deal with it. */
void memory_failed_in_library(size_t size);
/* `watcher` runs first in each such call. */
void memory_watch_failures(void (*watcher)(size_t size));

/*
 * Until it is set to NULL, `undo` runs before that exit. Libraries meanwhile see their own
 * failures, since it could not run from inside one.
 */
void memory_set_undo(void (*undo)(void *context), void *context);

/* Makes room for `wanted` items, at least doubling `*capacity`. New items are zero. */
NEVER_NULL void *grow_array(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* A growable array that starts as all zeros. Its owner frees `items`. */
#define ARRAY(type)      \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

#define ARRAY_RESERVE(array, wanted)                                                     \
    ((size_t)(wanted) > (array).capacity                                                 \
         ? (void)((array).items = grow_array((array).items, &(array).capacity, (wanted), \
                                             sizeof(__typeof__(*(array).items))))        \
         : (void)0)

/* Adds an item and gives its address, which holds until the next addition. */
#define ARRAY_ADD(array) (ARRAY_RESERVE(array, (array).count + 1), &(array).items[(array).count++])

/* The address of item `index`, lengthening the array with zero items to reach it. */
#define ARRAY_AT(array, index)                                                              \
    ((size_t)(index) >= (array).count                                                       \
         ? (ARRAY_RESERVE(array, (size_t)(index) + 1), (array).count = (size_t)(index) + 1, \
            &(array).items[index])                                                          \
         : &(array).items[index])
