#include "indexer/readers/ctf/decoder.h"

#include <stdlib.h>

#include "indexer/readers/values.h"

enum {
    /* Fields of no width cost time and take no input, so an event may have only so many. */
    MAX_EMPTY_FIELDS = 1024,
    MAX_JSON_BYTES = 4 * CTF_MAX_EVENT_BYTES,
    REPLACEMENT_CHARACTER = 0xfffd,
};

static bool fail(struct ctf_decoder *decoder, const char *problem)
{
    decoder->problem = problem;
    return false;
}

static bool has_room(struct ctf_decoder *decoder, uint64_t bits)
{
    return (decoder->at <= decoder->limit && bits <= decoder->limit - decoder->at) ||
           fail(decoder, NULL);
}

static bool align(struct ctf_decoder *decoder, const struct ctf_node *node)
{
    decoder->at = align_up(decoder->at, node->type->alignment);
    return has_room(decoder, 0);
}

static uint64_t reverse_bits(uint64_t value, unsigned bits)
{
    uint64_t reversed = 0;
    for (unsigned i = 0; i < bits; i++) {
        reversed = reversed << 1 | (value >> i & 1);
    }
    return reversed;
}

/* The caller has seen that there is room. */
static inline uint64_t take_bits(struct ctf_decoder *decoder, const struct ctf_node *node)
{
    unsigned bits = node->type->bits;
    const uint8_t *bytes = decoder_bytes(decoder, decoder->at);
    unsigned skipped = decoder->at % 8;
    uint64_t word = load_little_endian(bytes);
    uint64_t ninth = bytes[8];
    if (node->is_big_endian) {
        word = (__builtin_bswap64(word) << skipped | ninth >> (8 - skipped)) >> (64 - bits);
    } else {
        word = (word >> skipped | ninth << 56 << (8 - skipped)) & low_bits(bits);
    }
    decoder->at += bits;
    return node->type->is_bit_reversed ? reverse_bits(word, bits) : word;
}

static bool read_bits(struct ctf_decoder *decoder, const struct ctf_node *node, uint64_t *value)
{
    if (!has_room(decoder, node->type->bits)) {
        return false;
    }
    *value = take_bits(decoder, node);
    return true;
}

/* LEB128. `*bits` is how many it held, up to 64. */
static bool read_variable(struct ctf_decoder *decoder, uint64_t *value, unsigned *bits)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        if (!has_room(decoder, 8)) {
            return false;
        }
        uint8_t byte = *decoder_bytes(decoder, decoder->at);
        decoder->at += 8;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *bits = shift + 7 < 64 ? shift + 7 : 64;
            return true;
        }
    }
    return fail(decoder, "a variable-length integer has more than 64 bits");
}

static void play_roles(struct ctf_decoder *decoder, uint32_t roles, uint64_t value, unsigned bits)
{
    if (ctf_has_role(roles, ROLE_TIMESTAMP)) {
        decoder->clock = extend_clock(decoder->clock, value, bits);
    }
    for (; roles; roles &= roles - 1) {
        decoder->roles[__builtin_ctz(roles)] = value;
        decoder->role_bits[__builtin_ctz(roles)] = (uint8_t)bits;
    }
}

static inline uint64_t integer_of(const struct ctf_type *type, uint64_t value, unsigned bits)
{
    if (type->is_signed && value > low_bits(bits) / 2) {
        return value | ~low_bits(bits);
    }
    return type->is_boolean ? value != 0 : value;
}

static bool read_integer(struct ctf_decoder *decoder, const struct ctf_node *node, int64_t *out)
{
    const struct ctf_type *type = node->type;
    uint64_t value = 0;
    unsigned bits = type->bits;
    if (!(type->kind == CTF_INTEGER ? read_bits(decoder, node, &value)
                                    : read_variable(decoder, &value, &bits))) {
        return false;
    }
    play_roles(decoder, node->roles, value, bits);
    value = integer_of(type, value, bits);
    decoder->slots.items[node->slot] = (struct ctf_slot){value, ++decoder->stamp};
    *out = (int64_t)value;
    return true;
}

static bool read_real(struct ctf_decoder *decoder, const struct ctf_node *node, double *out)
{
    union {
        uint64_t bits;
        double number;
    } wide;
    if (!read_bits(decoder, node, &wide.bits)) {
        return false;
    }
    union {
        uint32_t bits;
        float number;
    } narrow = {(uint32_t)wide.bits};
    *out = node->type->bits == 64 ? wide.number : narrow.number;
    return true;
}

/* The value of the length or selector that was decoded last. */
static uint64_t source_value(const struct ctf_decoder *decoder, const struct ctf_node *node)
{
    const struct ctf_slot *latest = &decoder->slots.items[node->sources[0]->slot];
    for (uint32_t i = 1; i < node->source_count; i++) {
        const struct ctf_slot *slot = &decoder->slots.items[node->sources[i]->slot];
        latest = slot->stamp > latest->stamp ? slot : latest;
    }
    return latest->value;
}

static bool find_length(struct ctf_decoder *decoder, const struct ctf_node *node, uint64_t *length)
{
    *length = node->sources ? source_value(decoder, node) : node->type->length;
    if (*length > CTF_MAX_EVENT_BYTES) {
        return fail(decoder, "an array has more than 16777216 elements");
    }
    if (node->roles && *length == CTF_UUID_BYTES && has_room(decoder, CTF_UUID_BYTES * 8)) {
        memcpy(decoder->uuid, decoder_bytes(decoder, decoder->at), CTF_UUID_BYTES);
        decoder->role_bits[ROLE_UUID] = CTF_UUID_BYTES * 8;
    }
    return true;
}

static uint32_t code_unit(const struct ctf_node *node, const uint8_t *bytes)
{
    size_t size = node->type->bits / 8;
    uint32_t unit = 0;
    for (size_t i = 0; i < size; i++) {
        unit = unit << 8 | bytes[node->is_big_endian ? i : size - 1 - i];
    }
    return unit;
}

static void append_code_point(struct buffer *out, uint32_t point)
{
    if (point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) {
        point = REPLACEMENT_CHARACTER;
    }
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    buffer_append_char(out, (char)(leads[following] | point >> 6 * following));
    while (following-- > 0) {
        buffer_append_char(out, (char)(0x80 | (point >> 6 * following & 0x3f)));
    }
}

/* UTF-16 or UTF-32. */
static void append_wide_text(struct buffer *out, const struct ctf_node *node, const uint8_t *bytes,
                             size_t length)
{
    size_t size = node->type->bits / 8;
    struct buffer utf8 = {0};
    for (size_t at = 0; at + size <= length && code_unit(node, bytes + at) != 0; at += size) {
        uint32_t point = code_unit(node, bytes + at);
        uint32_t next = size == 2 && at + 4 <= length ? code_unit(node, bytes + at + 2) : 0;
        if (point >> 10 == 0xd800 >> 10 && next >> 10 == 0xdc00 >> 10) {
            point = 0x10000 + ((point & 0x3ff) << 10 | (next & 0x3ff));
            at += size;
        }
        append_code_point(&utf8, point);
    }
    text_append_utf8(out, utf8.data, utf8.length);
    buffer_free(&utf8);
}

/* In bytes, with the zero that ends it. */
static uint64_t measure_string(const struct ctf_decoder *decoder, const struct ctf_node *node)
{
    const uint8_t *bytes = decoder_bytes(decoder, decoder->at);
    size_t available = (decoder->limit - decoder->at) / 8;
    size_t size = node->type->bits / 8;
    size_t at = size == 1 ? strnlen((const char *)bytes, available) : 0;
    while (at + size <= available && size > 1 && code_unit(node, bytes + at) != 0) {
        at += size;
    }
    return at + size;
}

/* `out` may be NULL. */
static bool read_text(struct ctf_decoder *decoder, const struct ctf_node *node, struct buffer *out)
{
    bool is_sized = node->type->kind == CTF_TEXT;
    uint64_t length = is_sized ? 0 : measure_string(decoder, node);
    if ((is_sized && !find_length(decoder, node, &length)) || !has_room(decoder, length * 8)) {
        return false;
    }
    const uint8_t *bytes = decoder_bytes(decoder, decoder->at);
    decoder->at += length * 8;
    if (out && node->type->bits == 8) {
        append_padded_text(out, bytes, length);
    } else if (out) {
        append_wide_text(out, node, bytes, length);
    }
    return true;
}

static void punctuate(struct buffer *json, char mark)
{
    if (json) {
        buffer_append_char(json, mark);
    }
}

/* `json` is NULL to skip the field. */
static bool walk(struct ctf_decoder *decoder, const struct ctf_node *node, struct buffer *json);

static bool walk_structure(struct ctf_decoder *decoder, const struct ctf_node *node,
                           struct buffer *json)
{
    punctuate(json, '{');
    for (uint32_t i = 0; i < node->child_count; i++) {
        const struct ctf_node *child = &node->children[i];
        if (json) {
            buffer_append(json, child->json_key.data, child->json_key.length);
        }
        if (!walk(decoder, child, json)) {
            return false;
        }
    }
    punctuate(json, '}');
    return true;
}

/* The usual array: integers that lie end to end, all present, and that nothing refers to. */
static void take_integers(struct ctf_decoder *decoder, const struct ctf_node *element,
                          uint64_t length, struct buffer *json)
{
    const struct ctf_type *type = element->type;
    if (!json) {
        decoder->at += length * type->bits;
        return;
    }
    buffer_append_char(json, '[');
    for (uint64_t i = 0; i < length && json->length <= MAX_JSON_BYTES; i++) {
        if (i > 0) {
            buffer_append_char(json, ',');
        }
        uint64_t value = integer_of(type, take_bits(decoder, element), type->bits);
        buffer_append_integer(json, (int64_t)value);
    }
    buffer_append_char(json, ']');
}

static bool walk_array(struct ctf_decoder *decoder, const struct ctf_node *node,
                       struct buffer *json)
{
    uint64_t length = 0;
    if (!find_length(decoder, node, &length)) {
        return false;
    }
    const struct ctf_node *element = node->children;
    const struct ctf_type *type = element->type;
    if (type->kind == CTF_INTEGER && type->bits % type->alignment == 0) {
        if (!has_room(decoder, length * type->bits)) {
            return false;
        }
        if (!element->roles && !element->is_source) {
            take_integers(decoder, element, length, json);
            return true;
        }
    }
    punctuate(json, '[');
    for (uint64_t i = 0; i < length; i++) {
        if (i > 0) {
            punctuate(json, ',');
        }
        if (!walk(decoder, element, json)) {
            return false;
        }
    }
    punctuate(json, ']');
    return true;
}

static bool walk_variant(struct ctf_decoder *decoder, const struct ctf_node *node,
                         struct buffer *json)
{
    uint64_t selector = source_value(decoder, node);
    for (uint32_t i = 0; i < node->choice_count; i++) {
        const struct ctf_choice *choice = &node->choices[i];
        /* Wrapping subtraction serves signed and unsigned ranges alike. */
        if (selector - choice->low <= choice->high - choice->low) {
            return walk(decoder, choice->option, json);
        }
    }
    if (json) {
        buffer_append_string(json, "null");
    }
    return node->type->kind == CTF_OPTIONAL || fail(decoder, "a variant's selector is not valid");
}

static bool walk_scalar(struct ctf_decoder *decoder, const struct ctf_node *node,
                        struct buffer *json)
{
    enum ctf_kind kind = node->type->kind;
    if (kind == CTF_STRING || kind == CTF_TEXT) {
        decoder->scratch.length = 0;
        bool ok = read_text(decoder, node, json ? &decoder->scratch : NULL);
        if (json) {
            json_append_string(json, decoder->scratch.data, decoder->scratch.length);
        }
        return ok;
    }
    union value value = {0};
    bool ok = kind == CTF_REAL ? read_real(decoder, node, &value.real)
                               : read_integer(decoder, node, &value.integer);
    if (json && kind == CTF_REAL) {
        json_append_real(json, value.real);
    } else if (json) {
        buffer_append_integer(json, value.integer);
    }
    return ok;
}

static bool count_if_empty(struct ctf_decoder *decoder, uint64_t start)
{
    return decoder->at > start || ++decoder->empty_fields <= MAX_EMPTY_FIELDS ||
           fail(decoder, "an event has more than 1024 fields of no width");
}

static bool walk(struct ctf_decoder *decoder, const struct ctf_node *node, struct buffer *json)
{
    enum ctf_kind kind = node->type->kind;
    uint64_t start = decoder->at;
    if (!align(decoder, node) ||
        !(kind == CTF_STRUCTURE                         ? walk_structure(decoder, node, json)
          : kind == CTF_ARRAY                           ? walk_array(decoder, node, json)
          : kind == CTF_VARIANT || kind == CTF_OPTIONAL ? walk_variant(decoder, node, json)
                                                        : walk_scalar(decoder, node, json))) {
        return false;
    }
    return count_if_empty(decoder, start) &&
           (!json || json->length <= MAX_JSON_BYTES ||
            fail(decoder, "an event's values take more than 64 MiB"));
}

bool decoder_skip(struct ctf_decoder *decoder, const struct ctf_node *node)
{
    return !node || walk(decoder, node, NULL);
}

bool decoder_read(struct ctf_decoder *decoder, const struct ctf_node *node, struct buffer *text,
                  union value *value)
{
    size_t offset = text->length;
    uint64_t start = decoder->at;
    bool ok = false;
    switch (node->type->kind) {
    case CTF_INTEGER:
    case CTF_VARIABLE_INTEGER:
        return align(decoder, node) && read_integer(decoder, node, &value->integer);
    case CTF_REAL:
        return align(decoder, node) && read_real(decoder, node, &value->real);
    case CTF_STRING:
    case CTF_TEXT:
        ok = align(decoder, node) && read_text(decoder, node, text) &&
             count_if_empty(decoder, start);
        break;
    default:
        ok = walk(decoder, node, text);
    }
    *value = text_since(text, offset);
    return ok;
}

void decoder_free(struct ctf_decoder *decoder)
{
    free(decoder->slots.items);
    buffer_free(&decoder->scratch);
}
