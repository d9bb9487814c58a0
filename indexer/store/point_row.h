/* The row of the table resume_point. */
#pragma once

#include <sqlite3.h>

#include "common/buffer.h"

/* Starts as all zeros. Its owner frees `packed`. */
struct point_row {
    struct buffer packed;
    const char *obstacle; /* or else why the file cannot grow */
};

bool point_row_pack(struct point_row *row, const struct buffer *state, struct error *error);
bool point_row_unpack(const struct point_row *row, struct buffer *state, struct error *error);

/* Fails with the cause if the file cannot grow. */
bool point_row_read(struct point_row *row, sqlite3 *db, struct error *error);

/* In place of any that is there. */
bool point_row_write(const struct point_row *row, sqlite3 *db, struct error *error);
