/* The comments that a CREATE statement keeps in sqlite_schema. */
#pragma once

#include "common/memory.h"

struct column_comment {
    char *name;
    char *comment; /* empty if it has none */
};

/* The text is as stored, so it is not yet safe for a terminal. */
struct schema_comments {
    char *relation; /* the comment before the first column; empty if there is none */
    ARRAY(struct column_comment) columns;
};

/* Reads a CREATE TABLE or CREATE VIEW, in which each column's comment follows it. */
struct schema_comments schema_comments_parse(const char *sql);
void schema_comments_free(struct schema_comments *comments);

/* Empty if the column has no comment, or is not there. */
const char *schema_comment_of(const struct schema_comments *comments, const char *column);
