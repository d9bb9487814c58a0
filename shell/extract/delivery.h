/* Gives an extract its name, whole or not at all. */
#pragma once

#include "shell/extract/extract.h"

/* Without `replaces`, a file that is already there is an error. The input always is. */
bool deliver_extract(const struct extract_request *request, const char *output, bool replaces,
                     struct error *error);
