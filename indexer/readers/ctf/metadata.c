#include "indexer/readers/ctf/metadata.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void ctf_note_damage(struct ctf_metadata *metadata, const char *format, ...)
{
    if (metadata->damage) {
        return;
    }
    struct error damage;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(damage.message, sizeof damage.message, format, arguments);
    va_end(arguments);
    metadata->damage = pool_text(&metadata->pool, damage.message, strlen(damage.message));
}

bool ctf_refuse(struct ctf_metadata *metadata, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    metadata->is_past_limit = true;
    metadata->damage = NULL;
    return false;
}

bool ctf_refuse_nesting(struct ctf_metadata *metadata, struct error *error)
{
    return ctf_refuse(metadata, error, "types are nested more than %d deep", CTF_MAX_NESTING);
}

bool ctf_count_part(struct ctf_metadata *metadata, struct error *error)
{
    return ++metadata->part_count <= CTF_MAX_PARTS ||
           ctf_refuse(metadata, error, "there are more than %d types, names and attributes",
                      CTF_MAX_PARTS);
}

static bool check_name(struct ctf_metadata *metadata, const char *name, struct error *error)
{
    return strlen(name) <= CTF_MAX_NAME_BYTES ||
           ctf_refuse(metadata, error, "a name is longer than %d bytes", CTF_MAX_NAME_BYTES);
}

const struct ctf_type *ctf_add_type(struct ctf_metadata *metadata, struct ctf_type type,
                                    struct error *error)
{
    if (type.alignment == 0 || type.alignment > CTF_MAX_ALIGNMENT ||
        (type.alignment & (type.alignment - 1)) != 0) {
        error_set(error, "an alignment must be a power of two, up to %d", CTF_MAX_ALIGNMENT);
        return NULL;
    }
    bool aligns_members = type.kind == CTF_STRUCTURE || type.kind == CTF_ARRAY;
    uint64_t weight = 0;
    for (size_t i = 0; i < type.member_count; i++) {
        const struct ctf_type *member = type.members[i].type;
        if (!check_name(metadata, type.members[i].name, error)) {
            return NULL;
        }
        weight += member->weight + 1;
        if (member->depth >= type.depth) {
            type.depth = member->depth + 1;
        }
        if (aligns_members && member->alignment > type.alignment) {
            type.alignment = member->alignment;
        }
    }
    if (weight > CTF_MAX_TYPE_FIELDS) {
        ctf_refuse(metadata, error, "a type has more than %d fields", CTF_MAX_TYPE_FIELDS);
        return NULL;
    }
    if (type.depth > CTF_MAX_NESTING) {
        ctf_refuse_nesting(metadata, error);
        return NULL;
    }
    type.weight = (uint32_t)weight;
    return pool_copy(&metadata->pool, &type, sizeof type);
}

const struct ctf_type *ctf_add_array(struct ctf_metadata *metadata, struct ctf_type array,
                                     const struct ctf_type *element, struct error *error)
{
    struct ctf_member member = {.name = "", .written_name = "", .type = element};
    array.kind = CTF_ARRAY;
    array.members = pool_copy(&metadata->pool, &member, sizeof member);
    array.member_count = 1;
    return ctf_add_type(metadata, array, error);
}

bool ctf_add_clock(struct ctf_metadata *metadata, const char *name, struct ctf_clock clock,
                   __int128 seconds, __int128 cycles, struct error *error)
{
    if (clock.frequency == 0) {
        return error_set(error, "clock %s has a frequency of 0", name);
    }
    seconds += cycles / clock.frequency;
    cycles %= clock.frequency;
    if (cycles < 0) {
        cycles += clock.frequency;
        seconds--;
    }
    int64_t fraction = 0;
    clock.offset = 0;
    ctf_clock_time(&clock, (uint64_t)cycles, &fraction);
    __int128 offset = seconds * NS_PER_SECOND + fraction;
    if (offset > INT64_MIN / 2 && offset < INT64_MAX) {
        clock.offset = (int64_t)offset;
    }
    clock.has_epoch = clock.has_epoch && clock.offset != 0;
    struct ctf_clock *stored = pool_copy(&metadata->pool, &clock, sizeof clock);
    text_map_put(&metadata->clocks, text_of(name), stored);
    if (!metadata->first_clock) {
        metadata->first_clock = stored;
    }
    return true;
}

static bool check_scope(const struct ctf_type *type, struct error *error)
{
    return !type || type->kind == CTF_STRUCTURE ||
           error_set(error, "a header, context or payload must be a structure");
}

bool ctf_add_stream_class(struct ctf_metadata *metadata, struct ctf_stream_class stream_class,
                          struct error *error)
{
    if (!check_scope(stream_class.packet_context, error) ||
        !check_scope(stream_class.event_header, error) ||
        !check_scope(stream_class.common_context, error)) {
        return false;
    }
    /* LTTng may write its metadata over again in the same file; the first declaration stands. */
    if (!map_get(&metadata->stream_classes, stream_class.id)) {
        map_put(&metadata->stream_classes, stream_class.id,
                pool_copy(&metadata->pool, &stream_class, sizeof stream_class));
    }
    return true;
}

static size_t member_count(const struct ctf_type *type)
{
    return type ? type->member_count : 0;
}

/* The catalog copies each event's fields and their names, however many events share a type. */
static bool count_fields(struct ctf_metadata *metadata, const struct ctf_type *scope,
                         struct error *error)
{
    metadata->field_count += member_count(scope);
    for (size_t i = 0; i < member_count(scope); i++) {
        metadata->field_name_bytes += strlen(scope->members[i].name);
    }
    if (metadata->field_count > CTF_MAX_FIELDS) {
        return ctf_refuse(metadata, error, "the events have more than %d fields", CTF_MAX_FIELDS);
    }
    return metadata->field_name_bytes <= CTF_MAX_METADATA_BYTES ||
           ctf_refuse(metadata, error, "the names of the events' fields take more than %d MiB",
                      CTF_MAX_METADATA_BYTES >> 20);
}

bool ctf_add_event_class(struct ctf_metadata *metadata, struct ctf_event_class event,
                         uint64_t stream_class_id, struct error *error)
{
    if (!check_name(metadata, event.name, error) || !check_scope(event.context, error) ||
        !check_scope(event.payload, error)) {
        return false;
    }
    event.stream_class = map_get(&metadata->stream_classes, stream_class_id);
    if (!event.stream_class) {
        return error_set(error, "event %s is in stream class %" PRIu64 ", which is not declared",
                         event.name, stream_class_id);
    }
    const struct ctf_event_class *earlier = map_get(&event.stream_class->events, event.id);
    if (earlier) {
        return strcmp(earlier->name, event.name) == 0 ||
               error_set(error, "events %s and %s have the same id", earlier->name, event.name);
    }
    if (metadata->events.count == CTF_MAX_EVENT_CLASSES) {
        return ctf_refuse(metadata, error, "there are more than %d kinds of event",
                          CTF_MAX_EVENT_CLASSES);
    }
    if (!count_fields(metadata, event.stream_class->common_context, error) ||
        !count_fields(metadata, event.context, error) ||
        !count_fields(metadata, event.payload, error)) {
        return false;
    }
    struct ctf_event_class *stored = pool_copy(&metadata->pool, &event, sizeof event);
    map_put(&event.stream_class->events, event.id, stored);
    *ARRAY_ADD(metadata->events) = stored;
    return true;
}

const char *ctf_environment(const struct ctf_metadata *metadata, const char *key, const char *other)
{
    const char *value = text_map_get(&metadata->environment, text_of(key));
    return value || !other ? value : text_map_get(&metadata->environment, text_of(other));
}

static const char *or_empty(const char *string)
{
    return string ? string : "";
}

static int whole_number(const char *string)
{
    char *end = NULL;
    long number = strtol(or_empty(string), &end, 10);
    return string && end != string && number >= 0 && number <= INT_MAX ? (int)number : -1;
}

static struct field describe_field(const struct ctf_member *member, bool is_context)
{
    const struct ctf_type *type = member->type;
    struct field field = {.name = member->name, .kind = FIELD_JSON, .is_context = is_context};
    if (type->kind == CTF_ARRAY) {
        type = type->members[0].type;
    } else if (type->kind == CTF_INTEGER || type->kind == CTF_VARIABLE_INTEGER) {
        field.kind = FIELD_INTEGER;
    } else if (type->kind == CTF_REAL) {
        field.kind = FIELD_REAL;
    } else if (type->kind == CTF_STRING || type->kind == CTF_TEXT) {
        field.kind = FIELD_TEXT;
    }
    if (type->kind == CTF_INTEGER || type->kind == CTF_VARIABLE_INTEGER) {
        field.bits = type->bits;
    }
    return field;
}

void ctf_metadata_publish(struct ctf_metadata *metadata, struct catalog *catalog)
{
    struct producer producer = {
        .tracer = or_empty(ctf_environment(metadata, "tracer_name", NULL)),
        .major = whole_number(ctf_environment(metadata, "tracer_major", NULL)),
        .minor = whole_number(ctf_environment(metadata, "tracer_minor", NULL)),
        .patch = whole_number(ctf_environment(metadata, "tracer_patchlevel", "tracer_patch")),
        .kernel_release = or_empty(ctf_environment(metadata, "kernel_release", "release")),
        .machine = or_empty(ctf_environment(metadata, "machine", NULL)),
    };
    metadata->producer = catalog_add_producer(catalog, &producer);
    /* LTTng-UST states this of per-process buffers. */
    int vpid = whole_number(ctf_environment(metadata, "vpid", NULL));
    ARRAY(struct field) fields = {0};
    for (size_t i = 0; i < metadata->events.count; i++) {
        struct ctf_event_class *event = metadata->events.items[i];
        const struct ctf_type *parts[] = {event->stream_class->common_context, event->context,
                                          event->payload};
        fields.count = 0;
        for (size_t part = 0; part < COUNT_OF(parts); part++) {
            for (size_t k = 0; k < member_count(parts[part]); k++) {
                *ARRAY_ADD(fields) =
                    describe_field(&parts[part]->members[k], part + 1 < COUNT_OF(parts));
            }
        }
        event->type = catalog_add_channel_type(catalog, metadata->producer, event->stream_class->id,
                                               event->name, fields.items, fields.count);
        event->type = catalog_type_in_buffers_of(catalog, event->type, vpid);
    }
    free(fields.items);
}

void ctf_uuid_digits(const struct ctf_metadata *metadata, char digits[CTF_UUID_DIGITS + 1])
{
    for (size_t i = 0; i < CTF_UUID_BYTES; i++) {
        *digits++ = "0123456789abcdef"[metadata->uuid[i] / 16];
        *digits++ = "0123456789abcdef"[metadata->uuid[i] % 16];
    }
    *digits = '\0';
}

bool ctf_is_same_trace(const struct ctf_metadata *a, const struct ctf_metadata *b)
{
    return a->has_uuid && b->has_uuid && memcmp(a->uuid, b->uuid, CTF_UUID_BYTES) == 0 &&
           a->producer == b->producer;
}

static void free_stream_class(void *pointer)
{
    struct ctf_stream_class *stream_class = pointer;
    map_free(&stream_class->events, NULL);
}

void ctf_metadata_free(struct ctf_metadata *metadata)
{
    map_free(&metadata->stream_classes, free_stream_class);
    text_map_free(&metadata->environment, NULL);
    text_map_free(&metadata->clocks, NULL);
    free(metadata->events.items);
    pool_free(&metadata->pool);
    free(metadata);
}
