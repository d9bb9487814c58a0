/*
 * The collector's XML, which is not well formed: it has no root, is padded with NULs, can leave
 * paths unescaped and may stop anywhere. Each line is mended and parsed by itself, so a bad one
 * costs no other.
 */
#pragma once

#include <stdint.h>

#include "indexer/readers/format.h"

/* Its strings are the file's own bytes, and last for the call that it is passed to. */
struct element {
    const char *name;
    const char *attributes; /* names and values in turn, each with its NUL; then an empty name */
    const char *text;
};

typedef void element_handler(void *context, const struct element *element);

/* Loads expat, which no other command should wait for. */
bool xml_load(struct error *error);

/* Gives each element that can be read, before those inside it. False if any line cannot. */
bool xml_read(struct location file, element_handler *handler, void *context, int64_t *bad_lines,
              struct error *error);

/* Empty if it is missing. */
const char *attribute(const struct element *element, const char *name);
bool attribute_is(const struct element *element, const char *name, const char *value);

/* These give `absent` for what is missing or malformed. A time is in ns, and not negative. */
int64_t number_attribute(const struct element *element, const char *name, int64_t absent);
int64_t time_attribute(const struct element *element, const char *name, int64_t absent);
