#include "indexer/readers/babeltrace/fields.h"

#include <inttypes.h>
#include <stdlib.h>

#include "indexer/readers/values.h"

static bool is_a(const bt_field_class *class, bt_field_class_type type)
{
    return bt_field_class_type_is(bt_field_class_get_type(class), type);
}

static enum field_kind kind_of(const bt_field_class *class)
{
    if (is_a(class, BT_FIELD_CLASS_TYPE_INTEGER)) {
        return FIELD_INTEGER;
    }
    if (is_a(class, BT_FIELD_CLASS_TYPE_REAL)) {
        return FIELD_REAL;
    }
    return is_a(class, BT_FIELD_CLASS_TYPE_STRING) ? FIELD_TEXT : FIELD_JSON;
}

static struct field describe_member(const bt_field_class_structure_member *member, bool is_context)
{
    const bt_field_class *class = bt_field_class_structure_member_borrow_field_class_const(member);
    struct field field = {
        .name = bt_field_class_structure_member_get_name(member),
        .kind = kind_of(class),
        .is_context = is_context,
    };
    if (is_a(class, BT_FIELD_CLASS_TYPE_ARRAY)) {
        class = bt_field_class_array_borrow_element_field_class_const(class);
    }
    if (is_a(class, BT_FIELD_CLASS_TYPE_INTEGER)) {
        field.bits = (uint8_t)bt_field_class_integer_get_field_value_range(class);
    }
    return field;
}

static uint64_t member_count(const bt_field_class *structure)
{
    return structure ? bt_field_class_structure_get_member_count(structure) : 0;
}

const struct event_type *publish_event_class(const bt_event_class *class,
                                             const struct producer *producer,
                                             struct catalog *catalog)
{
    const bt_stream_class *channel = bt_event_class_borrow_stream_class_const(class);
    const bt_field_class *parts[] = {
        bt_stream_class_borrow_event_common_context_field_class_const(channel),
        bt_event_class_borrow_specific_context_field_class_const(class),
        bt_event_class_borrow_payload_field_class_const(class),
    };
    ARRAY(struct field) fields = {0};
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        for (uint64_t i = 0; i < member_count(parts[part]); i++) {
            *ARRAY_ADD(fields) = describe_member(
                bt_field_class_structure_borrow_member_by_index_const(parts[part], i),
                part + 1 < COUNT_OF(parts));
        }
    }
    const char *name = bt_event_class_get_name(class);
    struct buffer valid = {0};
    if (name) {
        text_append_utf8(&valid, name, strlen(name));
    } else {
        buffer_printf(&valid, "event_%" PRIu64, bt_event_class_get_id(class));
    }
    const struct event_type *type =
        catalog_add_channel_type(catalog, producer, bt_stream_class_get_id(channel),
                                 buffer_string(&valid), fields.items, fields.count);
    buffer_free(&valid);
    free(fields.items);
    return type;
}

static int64_t integer_of(const bt_field *field)
{
    return is_a(bt_field_borrow_class_const(field), BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)
               ? bt_field_integer_signed_get_value(field)
               : (int64_t)bt_field_integer_unsigned_get_value(field);
}

static double real_of(const bt_field *field)
{
    return bt_field_get_class_type(field) == BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL
               ? bt_field_real_single_precision_get_value(field)
               : bt_field_real_double_precision_get_value(field);
}

/* In 2.0.4 an empty text sequence still holds an earlier event's text, but its length is right. */
static void append_text(struct buffer *out, const bt_field *field)
{
    text_append_utf8(out, bt_field_string_get_value(field), bt_field_string_get_length(field));
}

static void append_json(struct buffer *out, const bt_field *field);

static void append_structure(struct buffer *out, const bt_field *field)
{
    const bt_field_class *class = bt_field_borrow_class_const(field);
    buffer_append_char(out, '{');
    for (uint64_t i = 0; i < member_count(class); i++) {
        const char *name = bt_field_class_structure_member_get_name(
            bt_field_class_structure_borrow_member_by_index_const(class, i));
        buffer_append_string(out, i > 0 ? "," : "");
        json_append_string(out, name, strlen(name));
        buffer_append_char(out, ':');
        append_json(out, bt_field_structure_borrow_member_field_by_index_const(field, i));
    }
    buffer_append_char(out, '}');
}

static void append_array(struct buffer *out, const bt_field *field)
{
    buffer_append_char(out, '[');
    for (uint64_t i = 0; i < bt_field_array_get_length(field); i++) {
        buffer_append_string(out, i > 0 ? "," : "");
        append_json(out, bt_field_array_borrow_element_field_by_index_const(field, i));
    }
    buffer_append_char(out, ']');
}

static void append_json(struct buffer *out, const bt_field *field)
{
    const bt_field_class *class = bt_field_borrow_class_const(field);
    if (is_a(class, BT_FIELD_CLASS_TYPE_INTEGER)) {
        buffer_append_integer(out, integer_of(field));
    } else if (is_a(class, BT_FIELD_CLASS_TYPE_REAL)) {
        json_append_real(out, real_of(field));
    } else if (is_a(class, BT_FIELD_CLASS_TYPE_STRING)) {
        struct buffer text = {0};
        append_text(&text, field);
        json_append_string(out, text.data, text.length);
        buffer_free(&text);
    } else if (is_a(class, BT_FIELD_CLASS_TYPE_STRUCTURE)) {
        append_structure(out, field);
    } else if (is_a(class, BT_FIELD_CLASS_TYPE_ARRAY)) {
        append_array(out, field);
    } else if (is_a(class, BT_FIELD_CLASS_TYPE_VARIANT)) {
        append_json(out, bt_field_variant_borrow_selected_option_field_const(field));
    } else {
        /* CTF 1.8 has no other class. */
        buffer_append_string(out, "null");
    }
}

static union value value_of(const bt_field *field, struct buffer *text)
{
    size_t offset = text->length;
    switch (kind_of(bt_field_borrow_class_const(field))) {
    case FIELD_INTEGER:
        return (union value){.integer = integer_of(field)};
    case FIELD_REAL:
        return (union value){.real = real_of(field)};
    case FIELD_TEXT:
        append_text(text, field);
        break;
    case FIELD_JSON:
        append_json(text, field);
        break;
    }
    return text_since(text, offset);
}

void append_event_values(const bt_event *event, struct event_batch *batch)
{
    const bt_field *parts[] = {
        bt_event_borrow_common_context_field_const(event),
        bt_event_borrow_specific_context_field_const(event),
        bt_event_borrow_payload_field_const(event),
    };
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        uint64_t count = parts[part] ? member_count(bt_field_borrow_class_const(parts[part])) : 0;
        for (uint64_t i = 0; i < count; i++) {
            *ARRAY_ADD(batch->values) =
                value_of(bt_field_structure_borrow_member_field_by_index_const(parts[part], i),
                         &batch->text);
        }
    }
}
