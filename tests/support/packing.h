/* Gzipped copies of files, and what unpacking them leaves behind. */
#pragma once

/* Writes the copy beside the file, and gives its path. */
const char *gzipped(const char *path);

int entries_in(const char *folder);
