/* Shared libraries that are loaded on first use, so that no other command waits for them. */
#pragma once

#include <stddef.h>

#include "common/error.h"

struct library_function {
    const char *name;
    void *pointer; /* the function pointer that is to hold its address */
};

struct library {
    const char *file;    /* such as "libz.so.1" */
    const char *purpose; /* follows "is needed to" */
    const struct library_function *functions;
    size_t function_count;
    bool is_loaded;
};

/* Sets every pointer, unless that is done already. The library is never unloaded. */
bool library_load(struct library *library, struct error *error);
