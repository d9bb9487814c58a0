#include "indexer/readers/text/bodies.h"

#include <stdlib.h>

#include "indexer/readers/text/scan.h"

enum {
    MAX_KEPT_BYTES = 256,
};

_Static_assert(MAX_PAYLOAD_FIELDS <= 64, "text_values has a bit for each field");

struct body *bodies_slot(struct bodies *bodies, const struct heading *heading)
{
    if (heading->rest.length > MAX_KEPT_BYTES) {
        return &bodies->long_body;
    }
    return &bodies->slots[slot_of_words(heading->rest, BODY_SLOT_BITS)];
}

static void body_free(struct body *body)
{
    buffer_free(&body->printed);
    free(body->values.items);
    buffer_free(&body->text);
}

void bodies_free(struct bodies *bodies)
{
    for (size_t i = 0; i < COUNT_OF(bodies->slots); i++) {
        body_free(&bodies->slots[i]);
    }
    body_free(&bodies->long_body);
}

bool body_is_of(const struct body *body, const struct heading *heading)
{
    return body->type && body->parts == heading->parts &&
           text_equals((struct text){body->printed.data, body->printed.length}, heading->rest);
}

static union value append_arguments(struct buffer *out, const int64_t *arguments)
{
    size_t offset = out->length;
    for (size_t i = 0; i < MAX_CALL_ARGUMENTS; i++) {
        buffer_append_char(out, i == 0 ? '[' : ',');
        buffer_append_integer(out, arguments[i]);
    }
    buffer_append_char(out, ']');
    return text_since(out, offset);
}

/* `trace-cmd report -R` prints a name as "ARRAY[73, 68, ff, 00]" if a byte is not printable. */
static union value append_name_or_text(struct buffer *out, const struct payload_field *field)
{
    struct scan scan = scan_of(field->text);
    if (field->text.length <= THREAD_NAME_BYTES || !scan_literal(&scan, "ARRAY[") ||
        !text_ends_with(field->name, "comm")) {
        return append_padded_text(out, (const uint8_t *)field->text.data, field->text.length);
    }
    uint8_t name[THREAD_NAME_BYTES + WORD_BYTES] = {0};
    int64_t byte = 0;
    for (size_t i = 0; i < THREAD_NAME_BYTES && scan_hex(&scan, &byte); i++) {
        name[i] = (uint8_t)byte;
        scan_literal(&scan, ", ");
    }
    return append_padded_text(out, name, THREAD_NAME_BYTES);
}

static void fill_values(struct body *body, const struct payload *payload)
{
    ARRAY_RESERVE(body->values, payload->count);
    body->values.count = payload->count;
    body->text_values = 0;
    body->text.length = 0;
    for (size_t i = 0; i < payload->count; i++) {
        const struct payload_field *field = &payload->fields[i];
        union value *value = &body->values.items[i];
        if (field->kind == FIELD_INTEGER) {
            value->integer = field->integer;
            continue;
        }
        *value = field->kind == FIELD_TEXT ? append_name_or_text(&body->text, field)
                                           : append_arguments(&body->text, payload->arguments);
        body->text_values |= UINT64_C(1) << i;
    }
}

void body_fill(struct body *body, const struct heading *heading, const struct event_type *type,
               const struct payload *payload)
{
    body->type = type;
    body->parts = heading->parts;
    body->printed.length = 0;
    buffer_append(&body->printed, heading->rest.data, heading->rest.length);
    if (type->needs_values) {
        fill_values(body, payload);
    }
}

void body_append(const struct body *body, struct event_batch *batch)
{
    const size_t count = body->values.count;
    const uint32_t start = (uint32_t)batch->text.length;
    ARRAY_RESERVE(batch->values, batch->values.count + count);
    union value *values = batch->values.items + batch->values.count;
    for (size_t i = 0; i < count; i++) {
        values[i] = body->values.items[i];
        values[i].text.offset += (body->text_values >> i & 1) ? start : 0;
    }
    batch->values.count += count;
    buffer_append(&batch->text, body->text.data, body->text.length);
}
