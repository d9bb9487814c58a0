/* The types of CTF 1.8 metadata, and the declarations that name them. */
#include <stdlib.h>
#include <strings.h>

#include "indexer/readers/ctf/tsdl.h"

enum {
    MAX_DIGITS = 20
};

struct member_list {
    ARRAY(struct ctf_member) all;
};

void tsdl_enter(struct tsdl_parser *parser, struct type_names *names)
{
    *names = (struct type_names){.outer = parser->names};
    parser->names = names;
}

void tsdl_leave(struct tsdl_parser *parser)
{
    text_map_free(&parser->names->types, NULL);
    parser->names = parser->names->outer;
}

static struct text scratch_text(struct tsdl_parser *parser)
{
    return text_of(buffer_string(&parser->scratch));
}

static const struct ctf_type *look_up(struct tsdl_parser *parser, struct text name)
{
    for (const struct type_names *names = parser->names; names; names = names->outer) {
        const struct ctf_type *type = text_map_get(&names->types, name);
        if (type) {
            return type;
        }
    }
    error_set(&parser->error, "type '%.*s' is not declared%s", (int)name.length, name.data,
              memmem(name.data, name.length, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE))
                  ? "; it has a no-break space"
                  : "");
    return NULL;
}

static const struct ctf_type *add_type(struct tsdl_parser *parser, struct ctf_type type)
{
    return ctf_add_type(parser->metadata, type, &parser->error);
}

static bool count_part(struct tsdl_parser *parser)
{
    return ctf_count_part(parser->metadata, &parser->error);
}

static uint32_t clamp_alignment(uint64_t bits)
{
    return bits > CTF_MAX_ALIGNMENT ? 0 : (uint32_t)bits;
}

/* The attributes of an integer, a real number or a string. */
struct scalar {
    struct ctf_type type;
    uint64_t size, exponent, mantissa, alignment;
    bool has_alignment;
};

static bool set_scalar_attribute(struct tsdl_parser *parser, struct scalar *scalar,
                                 struct text name, const struct tsdl_value *value)
{
    struct text text = value->text;
    if (text_is(name, "size")) {
        return tsdl_unsigned(parser, value, &scalar->size);
    }
    if (text_is(name, "align")) {
        scalar->has_alignment = true;
        return tsdl_unsigned(parser, value, &scalar->alignment);
    }
    if (text_is(name, "exp_dig") || text_is(name, "mant_dig")) {
        return tsdl_unsigned(parser, value,
                             name.data[0] == 'e' ? &scalar->exponent : &scalar->mantissa);
    }
    if (text_is(name, "byte_order")) {
        return tsdl_byte_order(parser, value, &scalar->type.order);
    }
    if (text_is(name, "signed")) {
        scalar->type.is_signed = value->number || text_is(text, "true") || text_is(text, "TRUE");
    } else if (text_is(name, "encoding")) {
        scalar->type.is_character = text.length != 4 || strncasecmp(text.data, "none", 4) != 0;
    } else if (text_is(name, "map") && text.length > strlen("clock..value")) {
        scalar->type.clock = pool_text(&parser->metadata->pool, text.data + strlen("clock."),
                                       text.length - strlen("clock..value"));
    }
    return true;
}

static bool parse_scalar_attributes(struct tsdl_parser *parser, struct scalar *scalar)
{
    bool ok = tsdl_expect(parser, "{");
    while (ok && !lexer_accept(&parser->lexer, "}")) {
        struct tsdl_value name;
        struct tsdl_value value;
        ok = tsdl_parse_value(parser, &name) && tsdl_expect(parser, "=") &&
             tsdl_parse_value(parser, &value) &&
             set_scalar_attribute(parser, scalar, name.text, &value) && tsdl_expect(parser, ";");
    }
    return ok;
}

static const struct ctf_type *parse_number(struct tsdl_parser *parser, enum ctf_kind kind)
{
    struct scalar scalar = {.type.kind = kind};
    if (!parse_scalar_attributes(parser, &scalar)) {
        return NULL;
    }
    if (kind == CTF_REAL) {
        scalar.size = scalar.exponent == 8 && scalar.mantissa == 24    ? 32
                      : scalar.exponent == 11 && scalar.mantissa == 53 ? 64
                                                                       : 0;
    }
    if (scalar.size == 0 || scalar.size > 64) {
        error_set(&parser->error, kind == CTF_REAL ? "a real number must have 32 or 64 bits"
                                                   : "an integer must have 1 to 64 bits");
        return NULL;
    }
    uint32_t natural = scalar.size % 8 == 0 ? 8 : 1;
    scalar.type.bits = (uint8_t)scalar.size;
    scalar.type.alignment = scalar.has_alignment ? clamp_alignment(scalar.alignment) : natural;
    return add_type(parser, scalar.type);
}

static const struct ctf_type *parse_string(struct tsdl_parser *parser)
{
    struct scalar ignored = {0};
    if (lexer_at(&parser->lexer, "{") && !parse_scalar_attributes(parser, &ignored)) {
        return NULL;
    }
    return add_type(parser, (struct ctf_type){.kind = CTF_STRING, .alignment = 8, .bits = 8});
}

static const struct ctf_location *make_location(struct tsdl_parser *parser, const char *dotted)
{
    static const char *const origins[SCOPE_COUNT] = {
        "trace.packet.header.",  "stream.packet.context.", "stream.event.header.",
        "stream.event.context.", "event.context.",         "event.fields.",
    };
    struct pool *pool = &parser->metadata->pool;
    struct ctf_location location = {.origin = SCOPE_RELATIVE};
    for (enum ctf_scope scope = 0; scope < SCOPE_COUNT; scope++) {
        if (location.origin == SCOPE_RELATIVE && starts_with(dotted, origins[scope])) {
            location.origin = scope;
            dotted += strlen(origins[scope]);
        }
    }
    ARRAY(const char *) path = {0};
    while (*dotted && count_part(parser)) {
        size_t length = strcspn(dotted, ". \t\r\n");
        *ARRAY_ADD(path) = pool_text(pool, dotted, length);
        dotted += length + strspn(dotted + length, ". \t\r\n");
    }
    location.path = pool_copy(pool, path.items, path.count * sizeof *path.items);
    location.length = path.count;
    free(path.items);
    return *dotted ? NULL : pool_copy(pool, &location, sizeof location);
}

static bool set_length(struct tsdl_parser *parser, const struct tsdl_value *length,
                       struct ctf_type *array)
{
    if (length->kind != TOKEN_WORD) {
        return tsdl_unsigned(parser, length, &array->length);
    }
    const char *path = tsdl_string(parser, length);
    const char *constant = starts_with(path, "env.")
                               ? ctf_environment(parser->metadata, path + strlen("env."), NULL)
                               : NULL;
    if (constant && strnlen(constant, MAX_DIGITS + 1) <= MAX_DIGITS) {
        array->length = strtoull(constant, NULL, 10);
        return true;
    }
    array->location = make_location(parser, path);
    return array->location != NULL;
}

/* Any number of "[length]". The last one is the innermost. */
static const struct ctf_type *parse_dimensions(struct tsdl_parser *parser,
                                               const struct ctf_type *element, int depth)
{
    if (!lexer_accept(&parser->lexer, "[")) {
        return element;
    }
    struct tsdl_value length;
    struct ctf_type array = {.alignment = 1};
    if ((depth > CTF_MAX_NESTING && !ctf_refuse_nesting(parser->metadata, &parser->error)) ||
        !count_part(parser) || !tsdl_parse_value(parser, &length) ||
        !set_length(parser, &length, &array) || !tsdl_expect(parser, "]")) {
        return NULL;
    }
    element = parse_dimensions(parser, element, depth + 1);
    if (!element) {
        return NULL;
    }
    if (element->kind == CTF_INTEGER && element->is_character && element->bits == 8 &&
        element->alignment == 8) {
        array.kind = CTF_TEXT;
        array.alignment = 8;
        array.bits = 8;
        return add_type(parser, array);
    }
    return ctf_add_array(parser->metadata, array, element, &parser->error);
}

/* Joins the words of a type's name in the scratch buffer, leaving the last if it is a field's. */
static bool parse_type_name(struct tsdl_parser *parser, bool before_declarator)
{
    struct lexer *lexer = &parser->lexer;
    parser->scratch.length = 0;
    while (lexer->token.kind == TOKEN_WORD || lexer_at(lexer, "*")) {
        struct lexer ahead = *lexer;
        lexer_next(&ahead);
        if (before_declarator && parser->scratch.length > 0 && ahead.token.kind != TOKEN_WORD &&
            !lexer_at(&ahead, "*")) {
            break;
        }
        if (parser->scratch.length > 0) {
            buffer_append_char(&parser->scratch, ' ');
        }
        buffer_append(&parser->scratch, lexer->token.text.data, lexer->token.text.length);
        *lexer = ahead;
    }
    return parser->scratch.length > 0 || tsdl_expected(parser, "a type");
}

static const struct ctf_type *parse_specifier(struct tsdl_parser *parser, bool before_declarator);

/* "a, b[2];" after a type. They become members, or type names if `members` is NULL. */
static bool parse_declarators(struct tsdl_parser *parser, const struct ctf_type *base,
                              struct member_list *members)
{
    do {
        struct token name = parser->lexer.token;
        if (name.kind != TOKEN_WORD) {
            return tsdl_expected(parser, "a name");
        }
        lexer_next(&parser->lexer);
        const struct ctf_type *type = parse_dimensions(parser, base, 0);
        if (!type || !count_part(parser)) {
            return false;
        }
        if (members) {
            const char *written =
                pool_text(&parser->metadata->pool, name.text.data, name.text.length);
            *ARRAY_ADD(members->all) = (struct ctf_member){
                .name = written + (written[0] == '_'), .written_name = written, .type = type};
        } else {
            text_map_put(&parser->names->types, name.text, (void *)type);
        }
    } while (lexer_accept(&parser->lexer, ","));
    return tsdl_expect(parser, ";");
}

static bool parse_member(struct tsdl_parser *parser, struct member_list *members)
{
    if (lexer_at(&parser->lexer, "typealias") || lexer_at(&parser->lexer, "typedef")) {
        return tsdl_parse_declaration(parser);
    }
    const struct ctf_type *type = parse_specifier(parser, true);
    return type && (lexer_accept(&parser->lexer, ";") || parse_declarators(parser, type, members));
}

/* From after the opening brace. */
static bool parse_members(struct tsdl_parser *parser, struct ctf_type *type)
{
    struct member_list members = {0};
    struct type_names names;
    tsdl_enter(parser, &names);
    bool ok = true;
    while (ok && !lexer_accept(&parser->lexer, "}")) {
        ok = parse_member(parser, &members);
    }
    tsdl_leave(parser);
    type->members = pool_copy(&parser->metadata->pool, members.all.items,
                              members.all.count * sizeof *members.all.items);
    type->member_count = members.all.count;
    free(members.all.items);
    return ok;
}

/* "struct x" and the like, which the metadata owns; NULL if the type has no tag. */
static const char *parse_tag(struct tsdl_parser *parser, const char *keyword)
{
    struct token tag = parser->lexer.token;
    if (tag.kind != TOKEN_WORD) {
        return NULL;
    }
    lexer_next(&parser->lexer);
    return pool_adopt(&parser->metadata->pool,
                      xasprintf("%s %.*s", keyword, (int)tag.text.length, tag.text.data));
}

static const struct ctf_type *define_tag(struct tsdl_parser *parser, const char *tag,
                                         struct ctf_type type)
{
    const struct ctf_type *stored = add_type(parser, type);
    if (stored && tag) {
        text_map_put(&parser->names->types, text_of(tag), (void *)stored);
    }
    return stored;
}

static const struct ctf_type *use_tag(struct tsdl_parser *parser, const char *tag)
{
    return tag || tsdl_expected(parser, "{") ? look_up(parser, text_of(tag)) : NULL;
}

/* An optional "align(N)". */
static bool parse_alignment(struct tsdl_parser *parser, struct ctf_type *type)
{
    struct lexer ahead = parser->lexer;
    if (!lexer_accept(&ahead, "align") || !lexer_accept(&ahead, "(")) {
        return true;
    }
    parser->lexer = ahead;
    struct tsdl_value value;
    uint64_t bits = 0;
    bool ok = tsdl_parse_value(parser, &value) && tsdl_unsigned(parser, &value, &bits);
    type->alignment = clamp_alignment(bits);
    return ok && tsdl_expect(parser, ")");
}

static const struct ctf_type *parse_structure(struct tsdl_parser *parser)
{
    const char *tag = parse_tag(parser, "struct");
    if (!lexer_accept(&parser->lexer, "{")) {
        return use_tag(parser, tag);
    }
    struct ctf_type type = {.kind = CTF_STRUCTURE, .alignment = 1};
    return parse_members(parser, &type) && parse_alignment(parser, &type)
               ? define_tag(parser, tag, type)
               : NULL;
}

static const struct ctf_type *parse_variant(struct tsdl_parser *parser)
{
    const char *tag = parse_tag(parser, "variant");
    struct ctf_type type = {.kind = CTF_VARIANT, .alignment = 1};
    if (lexer_accept(&parser->lexer, "<")) {
        struct tsdl_value selector;
        if (!tsdl_parse_value(parser, &selector) || !tsdl_expect(parser, ">")) {
            return NULL;
        }
        type.location = make_location(parser, tsdl_string(parser, &selector));
        if (!type.location) {
            return NULL;
        }
    }
    if (lexer_accept(&parser->lexer, "{")) {
        return parse_members(parser, &type) ? define_tag(parser, tag, type) : NULL;
    }
    const struct ctf_type *declared = use_tag(parser, tag);
    if (!declared || !type.location) {
        return declared;
    }
    struct ctf_type *selected = pool_copy(&parser->metadata->pool, declared, sizeof *declared);
    selected->location = type.location;
    return selected;
}

static bool parse_bound(struct tsdl_parser *parser, uint64_t *bound)
{
    struct tsdl_value value;
    bool ok = tsdl_parse_value(parser, &value);
    *bound = (uint64_t)value.number;
    return ok && (value.kind == TOKEN_NUMBER || error_set(&parser->error, "expected a number"));
}

/* `label` comes in as the one before. */
static bool parse_label(struct tsdl_parser *parser, struct ctf_range *label)
{
    struct tsdl_value name;
    if (!tsdl_parse_value(parser, &name) || !count_part(parser)) {
        return false;
    }
    label->label = tsdl_string(parser, &name);
    label->low = label->high + 1;
    if (lexer_accept(&parser->lexer, "=") && !parse_bound(parser, &label->low)) {
        return false;
    }
    label->high = label->low;
    return (!lexer_accept(&parser->lexer, "...") || parse_bound(parser, &label->high)) &&
           (lexer_at(&parser->lexer, "}") || tsdl_expect(parser, ","));
}

static const struct ctf_type *parse_enumeration(struct tsdl_parser *parser)
{
    const char *tag = parse_tag(parser, "enum");
    bool has_container = lexer_accept(&parser->lexer, ":");
    if (!has_container && !lexer_at(&parser->lexer, "{")) {
        return use_tag(parser, tag);
    }
    const struct ctf_type *container =
        has_container ? tsdl_parse_type(parser) : look_up(parser, text_of("int"));
    if (!container) {
        return NULL;
    }
    ARRAY(struct ctf_range) labels = {0};
    struct ctf_range label = {.high = UINT64_MAX};
    bool ok = (container->kind == CTF_INTEGER ||
               error_set(&parser->error, "an enumeration must be of integers")) &&
              tsdl_expect(parser, "{");
    while (ok && !lexer_accept(&parser->lexer, "}")) {
        ok = parse_label(parser, &label);
        *ARRAY_ADD(labels) = label;
    }
    struct ctf_type type = *container;
    type.is_character = false;
    type.labels = pool_copy(&parser->metadata->pool, labels.items, labels.count * sizeof label);
    type.label_count = labels.count;
    free(labels.items);
    return ok ? define_tag(parser, tag, type) : NULL;
}

static const struct ctf_type *parse_specifier(struct tsdl_parser *parser, bool before_declarator)
{
    struct lexer *lexer = &parser->lexer;
    const struct ctf_type *type = NULL;
    if (!count_part(parser)) {
        return NULL;
    }
    lexer_accept(lexer, "const");
    if (parser->depth++ > CTF_MAX_NESTING) {
        ctf_refuse_nesting(parser->metadata, &parser->error);
    } else if (lexer_accept(lexer, "integer")) {
        type = parse_number(parser, CTF_INTEGER);
    } else if (lexer_accept(lexer, "floating_point")) {
        type = parse_number(parser, CTF_REAL);
    } else if (lexer_accept(lexer, "string")) {
        type = parse_string(parser);
    } else if (lexer_accept(lexer, "struct")) {
        type = parse_structure(parser);
    } else if (lexer_accept(lexer, "variant")) {
        type = parse_variant(parser);
    } else if (lexer_accept(lexer, "enum")) {
        type = parse_enumeration(parser);
    } else if (parse_type_name(parser, before_declarator)) {
        type = look_up(parser, scratch_text(parser));
    }
    parser->depth--;
    return type;
}

const struct ctf_type *tsdl_parse_type(struct tsdl_parser *parser)
{
    return parse_specifier(parser, false);
}

static bool parse_alias(struct tsdl_parser *parser)
{
    const struct ctf_type *type = tsdl_parse_type(parser);
    type = type ? parse_dimensions(parser, type, 0) : NULL;
    if (!type || !tsdl_expect(parser, ":=")) {
        return false;
    }
    lexer_accept(&parser->lexer, "const");
    if (!parse_type_name(parser, false)) {
        return false;
    }
    text_map_put(&parser->names->types, scratch_text(parser), (void *)type);
    return tsdl_expect(parser, ";");
}

bool tsdl_at_declaration(const struct tsdl_parser *parser)
{
    const struct lexer *lexer = &parser->lexer;
    return lexer_at(lexer, "typealias") || lexer_at(lexer, "typedef") ||
           lexer_at(lexer, "struct") || lexer_at(lexer, "variant") || lexer_at(lexer, "enum");
}

bool tsdl_parse_declaration(struct tsdl_parser *parser)
{
    if (lexer_accept(&parser->lexer, "typealias")) {
        return parse_alias(parser);
    }
    bool is_typedef = lexer_accept(&parser->lexer, "typedef");
    const struct ctf_type *type = parse_specifier(parser, is_typedef);
    return type && (is_typedef ? parse_declarators(parser, type, NULL) : tsdl_expect(parser, ";"));
}
