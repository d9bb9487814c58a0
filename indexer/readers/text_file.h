/* The text files that describe a binary trace, which an editor may have saved in its own way. */
#pragma once

#include "indexer/readers/format.h"

/* The length of the UTF-8 byte order mark that a string begins with, or 0. */
size_t byte_order_mark_length(const char *string);

/*
 * Puts a file's first characters in `start` as a C string, without a byte order mark. UTF-16 is
 * narrowed, so that such a file can be recognised and then refused for what it is.
 */
void read_text_start(const char *path, char *start, size_t size);

/* Whether those begin so, after any white space. */
bool text_file_starts_with(const char *path, const char *prefix);

/* False if the file is in UTF-16. */
bool check_encoding(struct location file, struct error *error);

/* A whole file without its byte order mark, as a string of the pool's. NULL on failure. */
char *read_text_file(struct location file, size_t limit, struct pool *pool, struct error *error);
