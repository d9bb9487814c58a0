/*
 * Makes an allocation that fails inside a library end the program, as one of ours does. Left to
 * themselves, libraries take it for damaged input, give NULL for a value, or crash. This is linked
 * into the program alone, and passes each request on to the allocator that it would have had.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "common/memory.h"

/* A sanitizer brings its own, and reports a failure itself. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define HAS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define HAS_SANITIZER
#endif
#endif

#ifndef HAS_SANITIZER

#define EXPORTED __attribute__((visibility("default")))

static struct {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *memory, size_t size);
} next;

/* The first call comes before any thread. An old dlsym() allocates, but copes with a refusal. */
static bool find_next(void)
{
    static bool has_begun;
    if (!has_begun) {
        has_begun = true;
        next.malloc = dlsym(RTLD_NEXT, "malloc");
        next.calloc = dlsym(RTLD_NEXT, "calloc");
        next.realloc = dlsym(RTLD_NEXT, "realloc");
    }
    return next.realloc != NULL;
}

static void *checked(void *memory, size_t size)
{
    if (!memory && size > 0) {
        memory_failed_in_library(size);
    }
    return memory;
}

EXPORTED void *malloc(size_t size)
{
    return find_next() ? checked(next.malloc(size), size) : NULL;
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    return find_next() ? checked(next.calloc(nmemb, size), nmemb * size) : NULL;
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    return find_next() ? checked(next.realloc(ptr, size), size) : NULL;
}

#endif
