/* The metadata language of CTF 2: a sequence of JSON fragments. */
#include <json.h>
#include <stdlib.h>

#include "indexer/readers/ctf/metadata.h"

enum {
    /* A nested structure takes three levels of JSON. */
    MAX_JSON_DEPTH = 3 * CTF_MAX_NESTING + 16,
    /* json-c holds a whole fragment, and takes nearly 1 KB for each object. */
    MAX_FRAGMENT_VALUES = 250000,
};

/* A failure sticks until the next fragment, so a run of properties needs one check at its end. */
struct parser {
    struct ctf_metadata *metadata;
    struct text_map aliases;
    bool has_preamble;
    bool has_failed;
    struct error error;
};

enum presence {
    OPTIONAL,
    REQUIRED
};

static void fail(struct parser *parser, const char *subject, const char *problem)
{
    if (!parser->has_failed) {
        parser->has_failed = true;
        error_set(&parser->error, "'%s' %s", subject, problem);
    }
}

static bool count_part(struct parser *parser)
{
    parser->has_failed = parser->has_failed || !ctf_count_part(parser->metadata, &parser->error);
    return !parser->has_failed;
}

static json_object *get(struct parser *parser, json_object *object, const char *key,
                        enum json_type type, enum presence presence)
{
    json_object *value = json_object_object_get(object, key);
    if (value ? json_object_is_type(value, type) : presence == OPTIONAL) {
        return value;
    }
    fail(parser, key, value ? "has the wrong type" : "is missing");
    return NULL;
}

static const char *copy_string(struct parser *parser, json_object *value)
{
    const char *string = json_object_get_string(value);
    return string ? pool_text(&parser->metadata->pool, string, strlen(string)) : NULL;
}

/* A string that is required is never NULL, even on failure. */
static const char *get_string(struct parser *parser, json_object *object, const char *key,
                              enum presence presence)
{
    const char *string = copy_string(parser, get(parser, object, key, json_type_string, presence));
    return string || presence == OPTIONAL ? string : "";
}

static uint64_t bits_of(json_object *number)
{
    int64_t value = json_object_get_int64(number);
    return value < 0 ? (uint64_t)value : json_object_get_uint64(number);
}

static uint64_t get_unsigned(struct parser *parser, json_object *object, const char *key,
                             enum presence presence)
{
    json_object *number = get(parser, object, key, json_type_int, presence);
    if (json_object_get_int64(number) < 0) {
        fail(parser, key, "is negative");
    }
    return bits_of(number);
}

static uint32_t get_alignment(struct parser *parser, json_object *object, const char *key)
{
    uint64_t bits = get_unsigned(parser, object, key, OPTIONAL);
    return bits > CTF_MAX_ALIGNMENT ? 0 : bits == 0 ? 1 : (uint32_t)bits;
}

static size_t length_of(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

/* The index of `word` in `words`. One that is not there is a failure. */
static size_t choose(struct parser *parser, const char *word, const char *const *words,
                     size_t count)
{
    for (size_t i = 0; word && i < count; i++) {
        if (words[i] && strcmp(word, words[i]) == 0) {
            return i;
        }
    }
    fail(parser, word ? word : "null", "is not part of CTF 2");
    return 0;
}

static uint32_t get_roles(struct parser *parser, json_object *object)
{
    static const char *const names[ROLE_COUNT] = {
        [ROLE_MAGIC] = "packet-magic-number",
        [ROLE_UUID] = "metadata-stream-uuid",
        [ROLE_STREAM_CLASS] = "data-stream-class-id",
        [ROLE_STREAM_INSTANCE] = "data-stream-id",
        [ROLE_PACKET_SIZE] = "packet-total-length",
        [ROLE_CONTENT_SIZE] = "packet-content-length",
        [ROLE_TIMESTAMP] = "default-clock-timestamp",
        [ROLE_END_TIMESTAMP] = "packet-end-default-clock-timestamp",
        [ROLE_DISCARDED] = "discarded-event-record-counter-snapshot",
        [ROLE_SEQUENCE] = "packet-sequence-number",
        [ROLE_EVENT_CLASS] = "event-record-class-id",
    };
    json_object *list = get(parser, object, "roles", json_type_array, OPTIONAL);
    uint32_t roles = 0;
    for (size_t i = 0; i < length_of(list); i++) {
        const char *name = json_object_get_string(json_object_array_get_idx(list, i));
        roles |= 1U << choose(parser, name, names, ROLE_COUNT);
    }
    return roles;
}

static const struct ctf_location *get_location(struct parser *parser, json_object *owner,
                                               const char *key)
{
    static const char *const origins[SCOPE_COUNT] = {
        "packet-header",
        "packet-context",
        "event-record-header",
        "event-record-common-context",
        "event-record-specific-context",
        "event-record-payload",
    };
    struct pool *pool = &parser->metadata->pool;
    json_object *object = get(parser, owner, key, json_type_object, REQUIRED);
    json_object *names = get(parser, object, "path", json_type_array, REQUIRED);
    const char *origin = get_string(parser, object, "origin", OPTIONAL);
    const char **path = pool_allocate(pool, length_of(names) * sizeof *path);
    size_t length = 0;
    for (size_t i = 0; i < length_of(names); i++) {
        path[length] = copy_string(parser, json_object_array_get_idx(names, i));
        /* Going down and straight up again leads nowhere, whatever the name. */
        bool cancels = !path[length] && length > 0 && path[length - 1];
        length = cancels ? length - 1 : length + 1;
    }
    struct ctf_location location = {
        .origin = origin ? choose(parser, origin, origins, SCOPE_COUNT) : SCOPE_RELATIVE,
        .path = path,
        .length = length,
    };
    return pool_copy(pool, &location, sizeof location);
}

static void get_ranges(struct parser *parser, json_object *object, enum presence presence,
                       struct ctf_member *option)
{
    static const char key[] = "selector-field-ranges";
    static const struct ctf_range is_true = {.low = 1, .high = 1};
    json_object *list = get(parser, object, key, json_type_array, presence);
    struct ctf_range *ranges =
        pool_allocate(&parser->metadata->pool, length_of(list) * sizeof *ranges);
    for (size_t i = 0; i < length_of(list); i++) {
        json_object *pair = json_object_array_get_idx(list, i);
        if (length_of(pair) != 2) {
            fail(parser, key, "must hold pairs");
            break;
        }
        ranges[i].low = bits_of(json_object_array_get_idx(pair, 0));
        ranges[i].high = bits_of(json_object_array_get_idx(pair, 1));
    }
    option->ranges = list ? ranges : &is_true;
    option->range_count = list ? length_of(list) : 1;
}

static const struct ctf_type *get_type(struct parser *parser, json_object *owner, const char *key,
                                       enum presence presence);

static void read_fixed(struct parser *parser, json_object *object, struct ctf_type *type)
{
    static const char *const byte_orders[] = {"little-endian", "big-endian"};
    static const char *const bit_orders[] = {"first-to-last", "last-to-first"};
    uint64_t bits = get_unsigned(parser, object, "length", REQUIRED);
    if (type->kind == CTF_REAL ? bits != 32 && bits != 64 : bits == 0 || bits > 64) {
        fail(parser, "length", "must be 1 to 64 bits, and 32 or 64 for a real number");
    }
    const char *byte_order = get_string(parser, object, "byte-order", REQUIRED);
    const char *bit_order = get_string(parser, object, "bit-order", OPTIONAL);
    size_t is_big = choose(parser, byte_order, byte_orders, COUNT_OF(byte_orders));
    type->bits = (uint8_t)bits;
    type->order = is_big ? ORDER_BIG : ORDER_LITTLE;
    type->is_bit_reversed =
        bit_order && choose(parser, bit_order, bit_orders, COUNT_OF(bit_orders)) != is_big;
    type->alignment = get_alignment(parser, object, "alignment");
}

static void read_encoding(struct parser *parser, json_object *object, struct ctf_type *type)
{
    static const char *const names[] = {"utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be"};
    const char *name = get_string(parser, object, "encoding", OPTIONAL);
    size_t index = name ? choose(parser, name, names, COUNT_OF(names)) : 0;
    type->bits = (uint8_t)(8U << (index + 1) / 2);
    type->order = index % 2 ? ORDER_LITTLE : ORDER_BIG;
}

static void set_members(struct parser *parser, struct ctf_type *type, struct ctf_member member)
{
    member.name = member.written_name = "";
    type->members = pool_copy(&parser->metadata->pool, &member, sizeof member);
    type->member_count = 1;
}

static void read_blob(struct parser *parser, json_object *object, struct ctf_type *type)
{
    static const struct ctf_type byte = {
        .kind = CTF_INTEGER, .order = ORDER_LITTLE, .alignment = 8, .bits = 8};
    (void)object;
    set_members(parser, type, (struct ctf_member){.type = &byte});
}

static void read_array(struct parser *parser, json_object *object, struct ctf_type *type)
{
    type->alignment = get_alignment(parser, object, "minimum-alignment");
    const struct ctf_type *element = get_type(parser, object, "element-field-class", REQUIRED);
    set_members(parser, type, (struct ctf_member){.type = element});
}

static void read_optional(struct parser *parser, json_object *object, struct ctf_type *type)
{
    struct ctf_member content = {.type = get_type(parser, object, "field-class", REQUIRED)};
    get_ranges(parser, object, OPTIONAL, &content);
    set_members(parser, type, content);
    type->location = get_location(parser, object, "selector-field-location");
}

/* Of a structure or a variant. */
static void read_members(struct parser *parser, json_object *object, struct ctf_type *type)
{
    bool is_variant = type->kind == CTF_VARIANT;
    json_object *list = is_variant
                            ? get(parser, object, "options", json_type_array, REQUIRED)
                            : get(parser, object, "member-classes", json_type_array, OPTIONAL);
    struct ctf_member *members =
        pool_allocate(&parser->metadata->pool, length_of(list) * sizeof *members);
    for (size_t i = 0; i < length_of(list); i++) {
        json_object *item = json_object_array_get_idx(list, i);
        members[i].name = is_variant ? "" : get_string(parser, item, "name", REQUIRED);
        members[i].written_name = members[i].name;
        members[i].type = get_type(parser, item, "field-class", REQUIRED);
        if (is_variant) {
            get_ranges(parser, item, REQUIRED, &members[i]);
        }
    }
    type->members = members;
    type->member_count = length_of(list);
    if (is_variant) {
        type->location = get_location(parser, object, "selector-field-location");
    } else {
        type->alignment = get_alignment(parser, object, "minimum-alignment");
    }
}

static const struct field_class {
    const char *name;
    void (*read)(struct parser *parser, json_object *object, struct ctf_type *type);
    struct ctf_type start;
} field_classes[] = {
    {"fixed-length-unsigned-integer", read_fixed, {.kind = CTF_INTEGER}},
    {"fixed-length-signed-integer", read_fixed, {.kind = CTF_INTEGER, .is_signed = true}},
    {"fixed-length-boolean", read_fixed, {.kind = CTF_INTEGER, .is_boolean = true}},
    {"fixed-length-bit-array", read_fixed, {.kind = CTF_INTEGER}},
    {"fixed-length-bit-map", read_fixed, {.kind = CTF_INTEGER}},
    {"fixed-length-floating-point-number", read_fixed, {.kind = CTF_REAL}},
    {"variable-length-unsigned-integer",
     NULL,
     {.kind = CTF_VARIABLE_INTEGER, .alignment = 8, .bits = 64}},
    {"variable-length-signed-integer",
     NULL,
     {.kind = CTF_VARIABLE_INTEGER, .alignment = 8, .bits = 64, .is_signed = true}},
    {"null-terminated-string", read_encoding, {.kind = CTF_STRING, .alignment = 8}},
    {"static-length-string", read_encoding, {.kind = CTF_TEXT, .alignment = 8}},
    {"dynamic-length-string", read_encoding, {.kind = CTF_TEXT, .alignment = 8}},
    {"static-length-blob", read_blob, {.kind = CTF_ARRAY, .alignment = 8}},
    {"dynamic-length-blob", read_blob, {.kind = CTF_ARRAY, .alignment = 8}},
    {"static-length-array", read_array, {.kind = CTF_ARRAY}},
    {"dynamic-length-array", read_array, {.kind = CTF_ARRAY}},
    {"structure", read_members, {.kind = CTF_STRUCTURE}},
    {"variant", read_members, {.kind = CTF_VARIANT, .alignment = 1}},
    {"optional", read_optional, {.kind = CTF_OPTIONAL, .alignment = 1}},
};

static const struct ctf_type *read_type(struct parser *parser, json_object *object,
                                        const struct field_class *class)
{
    if (!count_part(parser)) {
        return NULL;
    }
    struct ctf_type type = class->start;
    type.roles = get_roles(parser, object);
    if (starts_with(class->name, "static-")) {
        type.length = get_unsigned(parser, object, "length", REQUIRED);
    } else if (starts_with(class->name, "dynamic-")) {
        type.location = get_location(parser, object, "length-field-location");
    }
    if (class->read) {
        class->read(parser, object, &type);
    }
    const struct ctf_type *stored =
        parser->has_failed ? NULL : ctf_add_type(parser->metadata, type, &parser->error);
    parser->has_failed = !stored;
    return stored;
}

static const struct ctf_type *get_type(struct parser *parser, json_object *owner, const char *key,
                                       enum presence presence)
{
    json_object *object = json_object_object_get(owner, key);
    if (json_object_is_type(object, json_type_string)) {
        const char *alias = copy_string(parser, object);
        const struct ctf_type *type = text_map_get(&parser->aliases, text_of(alias));
        if (!type) {
            fail(parser, alias, "is not a declared alias");
        }
        return type;
    }
    if (!get(parser, owner, key, json_type_object, presence)) {
        return NULL;
    }
    const char *name = get_string(parser, object, "type", REQUIRED);
    for (size_t i = 0; i < COUNT_OF(field_classes); i++) {
        if (strcmp(name, field_classes[i].name) == 0) {
            return read_type(parser, object, &field_classes[i]);
        }
    }
    fail(parser, name, "is not a field class of CTF 2; it may be from a draft");
    return NULL;
}

static void add_preamble(struct parser *parser, json_object *fragment)
{
    if (get_unsigned(parser, fragment, "version", REQUIRED) != 2) {
        fail(parser, "version", "must be 2");
    }
    json_object *extensions = get(parser, fragment, "extensions", json_type_object, OPTIONAL);
    if (extensions && json_object_object_length(extensions) > 0) {
        fail(parser, "extensions", "are declared, and none is supported");
    }
    json_object *uuid = get(parser, fragment, "uuid", json_type_array, OPTIONAL);
    parser->metadata->has_uuid = length_of(uuid) == CTF_UUID_BYTES;
    for (size_t i = 0; parser->metadata->has_uuid && i < CTF_UUID_BYTES; i++) {
        parser->metadata->uuid[i] = (uint8_t)bits_of(json_object_array_get_idx(uuid, i));
    }
    parser->has_preamble = !parser->has_failed;
}

static void add_alias(struct parser *parser, json_object *fragment)
{
    const char *name = get_string(parser, fragment, "name", REQUIRED);
    const struct ctf_type *type = get_type(parser, fragment, "field-class", REQUIRED);
    if (count_part(parser)) {
        text_map_put(&parser->aliases, text_of(name), (void *)type);
    }
}

static void add_trace(struct parser *parser, json_object *fragment)
{
    json_object *environment = get(parser, fragment, "environment", json_type_object, OPTIONAL);
    if (environment) {
        json_object_iter entry;
        json_object_object_foreachC(environment, entry)
        {
            if (entry.val && count_part(parser)) {
                text_map_put(&parser->metadata->environment, text_of(entry.key),
                             (char *)copy_string(parser, entry.val));
            }
        }
    }
    static const char key[] = "packet-header-field-class";
    const struct ctf_type *header = get_type(parser, fragment, key, OPTIONAL);
    if (header && header->kind != CTF_STRUCTURE) {
        fail(parser, key, "must be a structure");
    } else {
        parser->metadata->packet_header = header;
    }
}

static void add_clock(struct parser *parser, json_object *fragment)
{
    const char *origin = json_object_get_string(json_object_object_get(fragment, "origin"));
    struct ctf_clock clock = {
        .identity = get_string(parser, fragment, "uid", OPTIONAL),
        .frequency = get_unsigned(parser, fragment, "frequency", REQUIRED),
        .has_epoch = origin && strcmp(origin, "unix-epoch") == 0,
    };
    const char *id = get_string(parser, fragment, "id", REQUIRED);
    json_object *offset = get(parser, fragment, "offset-from-origin", json_type_object, OPTIONAL);
    int64_t seconds =
        json_object_get_int64(get(parser, offset, "seconds", json_type_int, OPTIONAL));
    uint64_t cycles = get_unsigned(parser, offset, "cycles", OPTIONAL);
    parser->has_failed = parser->has_failed || !ctf_add_clock(parser->metadata, id, clock, seconds,
                                                              cycles, &parser->error);
}

static void add_stream(struct parser *parser, json_object *fragment)
{
    struct ctf_stream_class class = {
        .id = get_unsigned(parser, fragment, "id", OPTIONAL),
        .clock = get_string(parser, fragment, "default-clock-class-id", OPTIONAL),
        .packet_context = get_type(parser, fragment, "packet-context-field-class", OPTIONAL),
        .event_header = get_type(parser, fragment, "event-record-header-field-class", OPTIONAL),
        .common_context =
            get_type(parser, fragment, "event-record-common-context-field-class", OPTIONAL),
    };
    parser->has_failed =
        parser->has_failed || !ctf_add_stream_class(parser->metadata, class, &parser->error);
}

static void add_event(struct parser *parser, json_object *fragment)
{
    struct ctf_event_class event = {
        .id = get_unsigned(parser, fragment, "id", OPTIONAL),
        .name = get_string(parser, fragment, "name", OPTIONAL),
        .context = get_type(parser, fragment, "specific-context-field-class", OPTIONAL),
        .payload = get_type(parser, fragment, "payload-field-class", OPTIONAL),
    };
    if (!event.name) {
        event.name = pool_adopt(&parser->metadata->pool,
                                xasprintf("event_%llu", (unsigned long long)event.id));
    }
    uint64_t stream_class = get_unsigned(parser, fragment, "data-stream-class-id", OPTIONAL);
    parser->has_failed = parser->has_failed || !ctf_add_event_class(parser->metadata, event,
                                                                    stream_class, &parser->error);
}

static void add_fragment(struct parser *parser, json_object *fragment)
{
    static const char *const names[] = {"preamble",    "field-class-alias", "trace-class",
                                        "clock-class", "data-stream-class", "event-record-class"};
    static void (*const adders[])(struct parser *, json_object *) = {
        add_preamble, add_alias, add_trace, add_clock, add_stream, add_event};
    const char *type = get_string(parser, fragment, "type", REQUIRED);
    size_t index = choose(parser, type, names, COUNT_OF(names));
    if (!parser->has_preamble && adders[index] != add_preamble) {
        fail(parser, "preamble", "must come first");
    }
    if (!parser->has_failed) {
        adders[index](parser, fragment);
    }
}

/* Never too few: it also counts the punctuation in strings. */
static size_t count_values(struct text json)
{
    size_t count = 0;
    for (size_t i = 0; i < json.length; i++) {
        count += json.data[i] == ',' || json.data[i] == '{' || json.data[i] == '[';
    }
    return count;
}

static void parse_fragment(struct parser *parser, json_tokener *tokener, struct text text)
{
    if (count_values(text) > MAX_FRAGMENT_VALUES) {
        ctf_refuse(parser->metadata, &parser->error, "a fragment has more than %d values",
                   MAX_FRAGMENT_VALUES);
        parser->has_failed = true;
        return;
    }
    json_tokener_reset(tokener);
    json_object *fragment = json_tokener_parse_ex(tokener, text.data, (int)text.length);
    enum json_tokener_error status = json_tokener_get_error(tokener);
    parser->has_failed = status != json_tokener_success;
    if (status == json_tokener_error_depth) {
        ctf_refuse_nesting(parser->metadata, &parser->error);
    } else if (parser->has_failed) {
        error_set(&parser->error, "a fragment is not JSON: %s",
                  status == json_tokener_continue ? "it is cut short"
                                                  : json_tokener_error_desc(status));
    } else {
        add_fragment(parser, fragment);
    }
    json_object_put(fragment);
}

void ctf_parse_json(struct ctf_metadata *metadata, struct text text)
{
    struct parser parser = {.metadata = metadata};
    json_tokener *tokener = json_tokener_new_ex(MAX_JSON_DEPTH);
    if (!tokener) {
        ctf_note_damage(metadata, "offset 0: there is no memory to parse it");
        return;
    }
    const char *end = text.data + text.length;
    for (const char *at = memchr(text.data, CTF_RECORD_SEPARATOR, text.length); at;) {
        const char *next = memchr(at + 1, CTF_RECORD_SEPARATOR, (size_t)(end - at - 1));
        struct text fragment = {at + 1, (size_t)((next ? next : end) - at - 1)};
        if (fragment.length > 0) {
            parse_fragment(&parser, tokener, fragment);
        }
        if (parser.has_failed) {
            ctf_note_damage(metadata, "offset %td: %s", at - text.data, parser.error.message);
        }
        at = metadata->is_past_limit || (parser.has_failed && !parser.has_preamble) ? NULL : next;
    }
    json_tokener_free(tokener);
    text_map_free(&parser.aliases, NULL);
}
