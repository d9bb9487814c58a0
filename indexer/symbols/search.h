/* Where a binary's files are looked for, and which of them are believed. See docs/symbols.md. */
#pragma once

#include "indexer/symbols/elf_file.h"

/* Strings here are bytes without escapes, and NULL if there is none. */
struct search {
    char *sysroot;
    char *perf_cache;
    const char *distrust; /* why this machine's files need a build id */
    int64_t recorded_ns;
};

struct wanted {
    char *path;
    char *build_id;
    const char *copy; /* the path of the recorder's */
    bool is_deleted;
};

/* The binary that ran or, failing that, its debug file. Each result is the caller's to close. */
struct elf_file *search_binary(const struct search *search, const struct wanted *wanted,
                               struct error *error);

/* Another file of the same build that tells more than `binary`, or NULL. */
struct elf_file *search_debug_file(const struct search *search, const struct wanted *wanted,
                                   const struct elf_file *binary);

/* The file into which dwz moved a part of `debug`, or NULL. */
struct elf_file *search_shared_debug_file(const struct search *search, const struct elf_file *debug,
                                          const char *name, const char *build_id);
