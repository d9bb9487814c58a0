/* From a path on the traced machine to one here. The caller frees each result. */
#pragma once

#include "common/text.h"

/* The bytes that text_append_utf8() made this text from, or NULL if it is unknown or empty. */
char *path_from_text(struct text text);

/* Follows links and ".." as if `root` were "/". NULL if nothing is there. */
char *path_inside(const char *root, const char *path);

/* The other name that a merged /usr gives a file, such as /usr/lib/x for /lib/x, or NULL. */
char *path_across_usr(const char *path);

/* `name` in the folder that holds `path`. */
char *path_beside(const char *path, const char *name);
