/* The files that patterns name. */
#pragma once

#include "shell/terminal/options.h"

/* It starts as all zeros and ends with paths_free(). */
typedef ARRAY(char *) path_list;

/*
 * Adds what a shell would match, but no folders; `**` stands for any depth of them. A file's own
 * name matches it, whatever characters are in that. A pattern that matches nothing is an error.
 */
bool paths_add_matches(path_list *paths, const char *pattern, struct error *error);

/* By their bytes, whatever the locale, and with none twice. */
void paths_sort(path_list *paths);

void paths_free(path_list *paths);
