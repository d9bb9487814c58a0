#include "common/protobuf.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED_64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED_32 = 5,
};

enum {
    MAX_VARINT_BYTES = 10,
};

static struct text take(struct text *message, size_t length)
{
    struct text taken = {message->data, length};
    *message = (struct text){message->data + length, message->length - length};
    return taken;
}

bool proto_varint(struct text *message, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < message->length && i < MAX_VARINT_BYTES; i++) {
        uint8_t byte = (uint8_t)message->data[i];
        *value |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte < 0x80) {
            take(message, i + 1);
            return true;
        }
    }
    return false;
}

static bool take_fixed(struct text *message, size_t size, uint64_t *value)
{
    if (message->length < size) {
        return false;
    }
    struct text bytes = take(message, size);
    for (size_t i = 0; i < size; i++) {
        *value |= (uint64_t)(uint8_t)bytes.data[i] << (8 * i);
    }
    return true;
}

static bool take_content(struct text *message, uint64_t wire_type, struct proto_field *field)
{
    switch (wire_type) {
    case WIRE_VARINT:
        return proto_varint(message, &field->value);
    case WIRE_FIXED_64:
        return take_fixed(message, sizeof(uint64_t), &field->value);
    case WIRE_FIXED_32:
        return take_fixed(message, sizeof(uint32_t), &field->value);
    case WIRE_BYTES:
        if (!proto_varint(message, &field->value) || field->value > message->length) {
            return false;
        }
        field->bytes = take(message, (size_t)field->value);
        return true;
    default:
        return false;
    }
}

bool proto_next(struct text *message, struct proto_field *field)
{
    struct text rest = *message;
    uint64_t key;
    if (!proto_varint(&rest, &key)) {
        return false;
    }
    *field = (struct proto_field){.number = key >> 3};
    if (field->number == 0 || !take_content(&rest, key & 7, field)) {
        return false;
    }
    *message = rest;
    return true;
}

bool proto_find(struct text *message, uint64_t number, struct proto_field *field)
{
    while (proto_next(message, field)) {
        if (field->number == number) {
            return true;
        }
    }
    return false;
}

bool proto_has(struct text message, uint64_t number)
{
    struct proto_field field;
    return proto_find(&message, number, &field);
}

bool proto_is_sound(struct text message)
{
    struct proto_field field;
    proto_find(&message, 0, &field);
    return message.length == 0;
}

uint64_t proto_number(struct text message, uint64_t number)
{
    struct proto_field field;
    return proto_find(&message, number, &field) && !field.bytes.data ? field.value : 0;
}

struct text proto_bytes(struct text message, uint64_t number)
{
    struct proto_field field;
    return proto_find(&message, number, &field) ? field.bytes : (struct text){0};
}

bool proto_list_next(struct proto_list *list, uint64_t *value)
{
    struct proto_field field;
    while (list->packed.length == 0) {
        if (!proto_find(&list->message, list->number, &field)) {
            return false;
        }
        if (!field.bytes.data) {
            *value = field.value;
            return true;
        }
        list->packed = field.bytes;
    }
    return proto_varint(&list->packed, value);
}

static size_t encode_varint(char *bytes, uint64_t value)
{
    size_t length = 0;
    for (; value >= 0x80; value >>= 7) {
        bytes[length++] = (char)(value | 0x80);
    }
    bytes[length] = (char)value;
    return length + 1;
}

static void append_varint(struct buffer *out, uint64_t value)
{
    out->length += encode_varint(buffer_reserve(out, MAX_VARINT_BYTES), value);
}

void proto_integer(struct buffer *out, unsigned field, int64_t value)
{
    append_varint(out, field << 3 | WIRE_VARINT);
    append_varint(out, (uint64_t)value);
}

void proto_string(struct buffer *out, unsigned field, const char *text)
{
    if (text) {
        size_t start = proto_begin(out, field);
        buffer_append_string(out, text);
        proto_end(out, start);
    }
}

size_t proto_begin(struct buffer *out, unsigned field)
{
    append_varint(out, field << 3 | WIRE_BYTES);
    /* Most lengths fit in this one byte. */
    buffer_append_char(out, 0);
    return out->length;
}

void proto_end(struct buffer *out, size_t start)
{
    size_t length = out->length - start;
    char prefix[MAX_VARINT_BYTES];
    size_t extra = encode_varint(prefix, length) - 1;
    if (extra > 0) {
        buffer_reserve(out, extra);
        memmove(out->data + start + extra, out->data + start, length);
        out->length += extra;
    }
    memcpy(out->data + start - 1, prefix, extra + 1);
}
