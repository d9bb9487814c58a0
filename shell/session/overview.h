/* What a database holds and what it lacks, in inert text. No large table is read. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "common/buffer.h"

/* All that `info` shows, in lines of `width`. */
bool overview_append(struct buffer *out, sqlite3 *connection, size_t width, struct error *error);

/*
 * The few lines that close indexing, which took `elapsed_ns` to write the file at `path`. That is 0
 * if it wrote only a part, and then no speed is given.
 */
bool overview_append_summary(struct buffer *out, sqlite3 *connection, const char *path,
                             int64_t elapsed_ns, struct error *error);
