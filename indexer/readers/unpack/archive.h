/* Unpacks zip and tar files and single compressed files, whatever their names. */
#pragma once

#include <stdint.h>

#include "common/error.h"

/* The name in its folder of what a single compressed file holds. */
#define SOLE_FILE "contents"

enum unpack_result {
    UNPACKED,
    UNPACKED_IN_PART, /* the archive is damaged; the error says how */
    NOT_AN_ARCHIVE,
    UNPACK_FAILED,
};

/*
 * Puts the archive's regular files in a new temporary folder. Whatever the result, the caller
 * passes `*folder` to temporary_remove(). `name` is for messages.
 */
enum unpack_result unpack_archive(const char *path, const char *name, char **folder,
                                  struct error *error);

/* The same, for one of several files that may write `*room` bytes in all. It lowers that. */
enum unpack_result unpack_within(int64_t *room, const char *path, const char *name, char **folder,
                                 struct error *error);
