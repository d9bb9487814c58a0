/* Makes a plain file of an input that cannot be read twice, or that atrace has compressed. */
#pragma once

#include "indexer/readers/unpack/archive.h"

/*
 * Both write SOLE_FILE in a new temporary folder. Whatever the result, the caller passes `*folder`
 * to temporary_remove().
 */

/* Copies all that `path` gives, or standard input if that is "-". */
bool spool_stream(const char *path, char **folder, struct error *error);

/* Inflates the output of `atrace -z`. */
enum unpack_result spool_atrace(const char *path, const char *name, char **folder,
                                struct error *error);
