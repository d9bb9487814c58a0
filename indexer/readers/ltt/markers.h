/* LTTng 0.x describes each event, or marker, with a format such as "pid %d state #2d%ld". */
#pragma once

#include "indexer/readers/catalog.h"
#include "indexer/readers/pool.h"

enum {
    MAX_MARKER_FIELDS = 128,
};

/* Of the machine that was traced. */
struct c_sizes {
    uint8_t of_int, of_long, of_pointer, of_size_t;
};

struct marker_field {
    uint8_t size; /* 0 for a string */
    bool is_signed;
    bool is_network_order;
};

struct marker {
    const struct event_type *type;
    const struct marker_field *fields; /* as many as the type has */
    uint8_t widest;                    /* of its integers, and at least 1 */
};

/* Whether a format has too many fields to be read. */
bool marker_is_too_wide(const char *format);

/* The marker lives in the pool, and its type in the catalog. NULL if the format cannot be read. */
struct marker *marker_new(const char *name, const char *format, struct c_sizes sizes,
                          const struct producer *producer, struct catalog *catalog,
                          struct pool *pool);
