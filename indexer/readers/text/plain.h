/*
 * Undoes what a shell or a terminal did to a text as it was saved: UTF-16 or UTF-32, lines that end
 * in CR alone, and the codes for colours and titles. What lines.h can pass over needs no copy.
 */
#pragma once

#include "indexer/readers/format.h"

struct plain_text {
    struct location file; /* the one that was given, or a temporary copy under its name */
    char *folder;         /* of the copy, or NULL */
};

/* A copy has the file's first `limit` bytes. Whatever the result, it ends with plain_close(). */
bool plain_open(struct plain_text *plain, struct location file, uint64_t limit, struct pool *pool,
                struct error *error);
void plain_close(struct plain_text *plain);
