/* An export that is one file, gzipped if its name ends in .gz. */
#pragma once

#include <zlib.h>

#include "shell/export/export.h"

typedef bool file_writer(gzFile file, void *context, struct error *error);

/* The file appears whole or not at all, unless it is "-", for standard output. */
bool export_file(const struct export_request *request, file_writer *write, void *context,
                 struct error *error);
