#include "indexer/readers/tracepoint/tracepoint.h"

#include <stdlib.h>

#include "indexer/readers/integers.h"
#include "indexer/readers/pool.h"
#include "indexer/readers/values.h"

/* Where the elements of a string or an array are. */
enum extent {
    EXTENT_FIXED,
    EXTENT_REST,     /* to the record's end */
    EXTENT_DATA_LOC, /* the field holds a length and an offset, of 16 bits each */
    EXTENT_REL_LOC,  /* the same, with the offset counted from the field's end */
};

struct tracepoint_field {
    enum field_kind kind;
    enum extent extent;
    struct record_integer integer; /* the field itself, or an element at the field's offset */
    uint32_t size;
};

static bool is_integer_size(int64_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

static enum extent extent_of(const struct format_field *field, bool is_stack)
{
    if (field->is_dynamic && field->size == sizeof(uint32_t)) {
        return field->is_relative ? EXTENT_REL_LOC : EXTENT_DATA_LOC;
    }
    return field->size == 0 || is_stack ? EXTENT_REST : EXTENT_FIXED;
}

static struct tracepoint_field compile_field(const struct format_field *field, bool is_stack)
{
    struct tracepoint_field compiled = {
        .kind = FIELD_INTEGER,
        .extent = extent_of(field, is_stack),
        .integer = {field->offset, 1, field->is_signed},
        .size = field->size,
    };
    bool is_array = field->is_array || field->is_dynamic;
    if (compiled.extent == EXTENT_FIXED && !is_array && is_integer_size(field->size)) {
        compiled.integer.size = (uint8_t)field->size;
    } else if (field->is_text) {
        compiled.kind = FIELD_TEXT;
    } else {
        compiled.kind = FIELD_JSON;
        compiled.integer.size = is_integer_size(field->element_size) ? field->element_size : 1;
    }
    return compiled;
}

static void require(struct tracepoint *tracepoint, const struct tracepoint_field *field)
{
    bool is_number = field->kind == FIELD_INTEGER || field->extent >= EXTENT_DATA_LOC;
    uint64_t end = (uint64_t)field->integer.offset + (is_number ? field->size : 0);
    tracepoint->min_length = end > tracepoint->min_length ? end : tracepoint->min_length;
}

static void add_common(struct tracepoint *tracepoint, const char *name,
                       const struct tracepoint_field *field)
{
    struct record_integer *integer = strcmp(name, "common_pid") == 0     ? &tracepoint->common_pid
                                     : strcmp(name, "common_flags") == 0 ? &tracepoint->common_flags
                                                                         : NULL;
    if (integer && field->kind == FIELD_INTEGER) {
        require(tracepoint, field);
        *integer = field->integer;
    }
}

static const char *keep_name(struct pool *names, const char name[TRACEPOINT_NAME_BYTES])
{
    return pool_text(names, name, strnlen(name, TRACEPOINT_NAME_BYTES));
}

/* Describes each field of the payload in `fields`. */
static void compile_fields(struct tracepoint *tracepoint, const struct tracepoint_format *format,
                           struct field *fields, struct pool *names)
{
    /* A kernel stack is declared with 8 callers, however many it has. */
    bool ends_in_stack = strcmp(format->name, "kernel_stack") == 0;
    for (size_t i = 0; i < format->field_count; i++) {
        const char *name = keep_name(names, format->fields[i].name);
        struct tracepoint_field field =
            compile_field(&format->fields[i], ends_in_stack && i + 1 == format->field_count);
        if (format->fields[i].is_common) {
            add_common(tracepoint, name, &field);
            continue;
        }
        require(tracepoint, &field);
        *ARRAY_ADD(tracepoint->payload) = field;
        *fields++ = (struct field){
            .name = name,
            .kind = field.kind,
            .bits = field.kind == FIELD_TEXT ? 0 : field.integer.size * 8,
        };
    }
}

struct tracepoint *tracepoint_compile(const struct tracepoint_format *format, const char *system,
                                      struct catalog *catalog, const struct producer *producer,
                                      uint64_t channel, const struct field *contexts,
                                      size_t context_count)
{
    struct tracepoint *tracepoint = xcalloc(1, sizeof *tracepoint);
    if (format->state != FORMAT_SOUND || format->field_count > TRACEPOINT_MAX_FIELDS) {
        tracepoint->is_too_large = format->state == FORMAT_TOO_LARGE;
        tracepoint->min_length = UINT64_MAX;
        return tracepoint;
    }
    struct pool pool = {0};
    struct field *fields =
        pool_allocate(&pool, (context_count + format->field_count) * sizeof *fields);
    memcpy(fields, contexts, context_count * sizeof *fields);
    compile_fields(tracepoint, format, fields + context_count, &pool);
    const char *name = keep_name(&pool, format->name);
    name = system ? pool_adopt(&pool, xasprintf("%s:%s", system, name)) : name;
    tracepoint->is_big_endian = format->is_big_endian;
    tracepoint->type = catalog_add_channel_type(catalog, producer, channel, name, fields,
                                                context_count + tracepoint->payload.count);
    pool_free(&pool);
    return tracepoint;
}

void tracepoint_free(void *tracepoint)
{
    free(((struct tracepoint *)tracepoint)->payload.items);
    free(tracepoint);
}

static int64_t integer_at(const struct tracepoint *tracepoint, const uint8_t *bytes,
                          struct record_integer integer)
{
    uint64_t value = load_integer(bytes, integer.size, tracepoint->is_big_endian);
    return integer.is_signed ? with_sign(value, integer.size) : (int64_t)value;
}

int64_t tracepoint_pid(const struct tracepoint *tracepoint, struct record record)
{
    struct record_integer pid = tracepoint->common_pid;
    return pid.size ? integer_at(tracepoint, record.bytes + pid.offset, pid) : -1;
}

int64_t tracepoint_flags(const struct tracepoint *tracepoint, struct record record)
{
    struct record_integer flags = tracepoint->common_flags;
    return flags.size ? integer_at(tracepoint, record.bytes + flags.offset, flags) : 0;
}

static struct record find_elements(const struct tracepoint *tracepoint,
                                   const struct tracepoint_field *field, struct record record)
{
    size_t start = field->integer.offset;
    size_t length = field->extent == EXTENT_REST ? record.length : field->size;
    if (field->extent >= EXTENT_DATA_LOC) {
        uint64_t place = load_integer(record.bytes + start, field->size, tracepoint->is_big_endian);
        start = (place & 0xffff) + (field->extent == EXTENT_REL_LOC ? start + field->size : 0);
        length = place >> 16;
    }
    start = start < record.length ? start : record.length;
    size_t left = record.length - start;
    return (struct record){record.bytes + start, length < left ? length : left};
}

static union value append_text(struct buffer *text, struct record string, struct record record)
{
    if ((size_t)(string.bytes - record.bytes) + string.length + sizeof(uint64_t) <= record.length) {
        return append_padded_text(text, string.bytes, string.length);
    }
    size_t offset = text->length;
    const char *characters = (const char *)string.bytes;
    text_append_utf8(text, characters, strnlen(characters, string.length));
    return text_since(text, offset);
}

static union value append_array(struct buffer *json, const struct tracepoint *tracepoint,
                                struct record_integer element, struct record array)
{
    size_t offset = json->length;
    buffer_append_char(json, '[');
    for (size_t at = 0; at + element.size <= array.length; at += element.size) {
        if (at > 0) {
            buffer_append_char(json, ',');
        }
        buffer_append_integer(json, integer_at(tracepoint, array.bytes + at, element));
    }
    buffer_append_char(json, ']');
    return text_since(json, offset);
}

void tracepoint_decode(const struct tracepoint *tracepoint, struct record record,
                       struct event_batch *batch)
{
    ARRAY_RESERVE(batch->values, batch->values.count + tracepoint->payload.count);
    /* Fields that all claimed the same bytes would multiply a record's size by their number. */
    size_t unclaimed = record.length;
    for (size_t i = 0; i < tracepoint->payload.count; i++) {
        const struct tracepoint_field *field = &tracepoint->payload.items[i];
        union value *value = &batch->values.items[batch->values.count++];
        if (field->kind == FIELD_INTEGER) {
            value->integer =
                integer_at(tracepoint, record.bytes + field->integer.offset, field->integer);
            continue;
        }
        struct record elements = find_elements(tracepoint, field, record);
        elements.length = elements.length < unclaimed ? elements.length : unclaimed;
        unclaimed -= elements.length;
        *value = field->kind == FIELD_TEXT
                     ? append_text(&batch->text, elements, record)
                     : append_array(&batch->text, tracepoint, field->integer, elements);
    }
}
