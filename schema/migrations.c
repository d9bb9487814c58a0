/*
 * docs/compatibility.md says when and how to add a step. Nothing else belongs in this file: a test
 * links steps of its own in its place.
 */
#include "schema/format.h"

#include <stddef.h>

const char *const format_migrations[] = {
    NULL,
};
