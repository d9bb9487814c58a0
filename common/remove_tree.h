/* Deletes a folder where nftw() could not: in a signal handler, or with nothing left to allocate.
 */
#pragma once

#include <stdbool.h>

/* Sets aside the one descriptor that it needs. On failure errno says why. */
bool remove_tree_prepare(void);

/* Also takes a file. It never follows a link, and gives up on what it may not delete. */
void remove_tree(const char *root);
