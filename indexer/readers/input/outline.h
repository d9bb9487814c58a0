/* Tells whether anything under some folders has changed, without opening a file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct outline {
    uint64_t stamp; /* of the name, size and time of every file */
    bool has_trace; /* some folder has CTF metadata and something for it to describe */
    int64_t cpu_ns; /* that the look took */
};

/* A folder that is missing or cannot be read counts as empty. */
struct outline outline_of(const char *const *folders, size_t count);
