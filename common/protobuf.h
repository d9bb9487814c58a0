/* The wire format of Protocol Buffers. */
#pragma once

#include <stdint.h>

#include "common/text.h"

/* Reading. A message is a `struct text` that shrinks as it is read. */

struct proto_field {
    uint64_t number;
    uint64_t value;    /* of a number, or the length of `bytes` */
    struct text bytes; /* with no data unless it is a string, a message or a packed list */
};

enum {
    PROTO_MAX_HEAD_BYTES = 20, /* a field's key and its length */
};

/* False, with the message as it was, at its end or at what cannot be read. */
bool proto_varint(struct text *message, uint64_t *value);
bool proto_next(struct text *message, struct proto_field *field);

/* The same for the next field with this number. */
bool proto_find(struct text *message, uint64_t number, struct proto_field *field);

bool proto_has(struct text message, uint64_t number);
bool proto_is_sound(struct text message);

/* The first such field; 0, or no data, if there is none. */
uint64_t proto_number(struct text message, uint64_t number);
struct text proto_bytes(struct text message, uint64_t number);

/* The numbers of a repeated field, packed or not. It starts with `packed` empty. */
struct proto_list {
    struct text message;
    uint64_t number;
    struct text packed;
};

bool proto_list_next(struct proto_list *list, uint64_t *value);

/* Writing. Each appends one field. */

/* For every type of integer but the zigzag ones. */
void proto_integer(struct buffer *out, unsigned field, int64_t value);

/* NULL leaves the field out. */
void proto_string(struct buffer *out, unsigned field, const char *text);

/* Opens a message, and gives what proto_end() needs to close it. */
size_t proto_begin(struct buffer *out, unsigned field);
void proto_end(struct buffer *out, size_t start);
