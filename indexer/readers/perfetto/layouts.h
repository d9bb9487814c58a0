/* The messages of Perfetto's that are known here. */
#pragma once

#include <stdint.h>

enum proto_kind {
    PROTO_INT32,
    PROTO_UINT32,
    PROTO_INT64,
    PROTO_DEVICE, /* as stat() has it, to be given as the kernel does */
    PROTO_TEXT,
    PROTO_LIST,      /* of numbers */
    PROTO_WORDS,     /* repeated strings, to be joined by spaces */
    PROTO_BASE_NAME, /* of the first of those */
};

enum {
    MAX_LAYOUT_FIELDS = 7,
};

struct layout_field {
    /* NULL after the last. With '?' in front, an absent field is left out, and is not 0. */
    const char *name;
    uint8_t number;
    enum proto_kind kind;
};

struct layout {
    const char *name;
    struct layout_field fields[MAX_LAYOUT_FIELDS + 1];
};

extern const struct layout process_layout, thread_layout;

/* By its field number in FtraceEvent, or NULL. */
const struct layout *event_layout(uint64_t number);
