/* From a path that a user gave to a file that SQLite can read, judged by its header alone. */
#pragma once

#include <stdbool.h>

#include "common/error.h"

/* Its owner sets the first member, leaves the rest zero, and ends with database_file_free(). */
struct database_file {
    bool is_written;
    bool is_wal;
    char *path;   /* absolute, or in `folder` */
    char *folder; /* a temporary one, if the file is a private copy */
};

/* Unpacks gzip data and copies a pipe, unless the file is to be written. */
bool database_file_find(struct database_file *file, const char *path, struct error *error);

/* Makes it stand for a new private file, which is yet to be created. */
bool database_file_make_private(struct database_file *file, struct error *error);

/* What to open it by. The caller frees it. */
char *database_file_uri(const struct database_file *file);

/* A private copy loses its name, which a connection that has it open does not need. */
void database_file_free(struct database_file *file);
