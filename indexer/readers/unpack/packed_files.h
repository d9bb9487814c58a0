/* Shows a folder as it would be with its compressed files and archives unpacked in place. */
#pragma once

#include "indexer/readers/folder.h"

#define PACKED_BUT_UNREADABLE "is compressed or an archive, but is cut or damaged at its start"

/*
 * Leaves `*view` NULL if nothing under `root` is packed. Whatever the result, the caller passes it
 * to temporary_remove(). `origin` is of the folder, or of the archive that it came from.
 */
bool unpack_files_under(struct location root, const struct stat *origin, struct opening *opening,
                        char **view, struct error *error);

/* Whether a file begins as a compressed one or an archive does. */
bool is_packed(const char *path);

/* For a file of a trace that is not itself packed: notes it if it is a compressed stream. */
void note_packed_stream(struct opening *opening, const struct folder_entry *entry);
