/* The blocks of CTF 1.8 metadata: trace, env, clock, stream and event. */
#include "indexer/readers/ctf/tsdl.h"

#include <stdlib.h>

enum {
    /* After an error, what follows the statement's start is read again, up to this much in all. */
    MAX_REREAD_BYTES = CTF_MAX_METADATA_BYTES,
    MAX_QUOTED_BYTES = 40
};

struct attribute {
    struct text name;
    struct tsdl_value value;
    const struct ctf_type *type; /* after ":=" */
};

struct block {
    ARRAY(struct attribute) attributes;
};

bool tsdl_expected(struct tsdl_parser *parser, const char *what)
{
    const char *quote = strlen(what) <= 2 ? "'" : "";
    struct text found = parser->lexer.token.text;
    if (parser->lexer.token.kind == TOKEN_END) {
        return error_set(&parser->error, "expected %s%s%s, but the text ends", quote, what, quote);
    }
    int shown = 0;
    while ((size_t)shown < found.length && shown < MAX_QUOTED_BYTES &&
           (uint8_t)found.data[shown] >= ' ') {
        shown++;
    }
    return error_set(&parser->error, "expected %s%s%s before '%.*s'%s", quote, what, quote, shown,
                     found.data,
                     shown > 0 && (uint8_t)found.data[0] >= 0x80 ? ", which is not ASCII" : "");
}

bool tsdl_parse_value(struct tsdl_parser *parser, struct tsdl_value *value)
{
    struct lexer *lexer = &parser->lexer;
    bool is_negative = lexer_accept(lexer, "-");
    bool has_sign = is_negative || lexer_accept(lexer, "+");
    struct token token = lexer->token;
    *value = (struct tsdl_value){.kind = token.kind, .text = token.text};
    if (token.kind == TOKEN_NUMBER) {
        value->number = is_negative ? -(__int128)token.number : token.number;
    } else if (has_sign || (token.kind != TOKEN_WORD && token.kind != TOKEN_STRING)) {
        return tsdl_expected(parser, "a name, a number or a string");
    }
    lexer_next(lexer);
    while (token.kind == TOKEN_WORD && lexer_accept(lexer, ".")) {
        if (lexer->token.kind != TOKEN_WORD) {
            return tsdl_expected(parser, "a name");
        }
        value->text.length = (size_t)(lexer->at - value->text.data);
        lexer_next(lexer);
    }
    return true;
}

bool tsdl_unsigned(struct tsdl_parser *parser, const struct tsdl_value *value, uint64_t *number)
{
    *number = (uint64_t)value->number;
    return (value->kind == TOKEN_NUMBER && value->number >= 0) ||
           error_set(&parser->error, "expected a number that is not negative");
}

bool tsdl_byte_order(struct tsdl_parser *parser, const struct tsdl_value *value,
                     enum ctf_byte_order *order)
{
    if (text_is(value->text, "le")) {
        *order = ORDER_LITTLE;
    } else if (text_is(value->text, "be") || text_is(value->text, "network")) {
        *order = ORDER_BIG;
    } else if (!text_is(value->text, "native")) {
        return error_set(&parser->error, "a byte order must be le, be, network or native");
    }
    return true;
}

const char *tsdl_string(struct tsdl_parser *parser, const struct tsdl_value *value)
{
    struct buffer *scratch = &parser->scratch;
    scratch->length = 0;
    if (value->kind == TOKEN_NUMBER) {
        buffer_append_integer(scratch, (int64_t)value->number);
    } else {
        token_unescape(value->text, scratch);
    }
    const char *string = buffer_string(scratch);
    return pool_text(&parser->metadata->pool, string, strlen(string));
}

static const struct attribute *find(const struct block *block, const char *name)
{
    for (size_t i = 0; i < block->attributes.count; i++) {
        if (text_is(block->attributes.items[i].name, name)) {
            return &block->attributes.items[i];
        }
    }
    return NULL;
}

static const struct ctf_type *find_type(const struct block *block, const char *name)
{
    const struct attribute *attribute = find(block, name);
    return attribute ? attribute->type : NULL;
}

static const char *find_string(struct tsdl_parser *parser, const struct block *block,
                               const char *name)
{
    const struct attribute *attribute = find(block, name);
    return attribute && !attribute->type ? tsdl_string(parser, &attribute->value) : NULL;
}

/* Leaves `*number` as it is if the block has no such attribute. */
static bool find_unsigned(struct tsdl_parser *parser, const struct block *block, const char *name,
                          uint64_t *number)
{
    const struct attribute *attribute = find(block, name);
    return !attribute || tsdl_unsigned(parser, &attribute->value, number) ||
           error_wrap(&parser->error, "in %s", name);
}

static bool parse_uuid(const char *text, uint8_t *uuid)
{
    for (size_t i = 0; i < CTF_UUID_BYTES; i++, text += 2) {
        text += *text == '-';
        if (digit_value(text[0]) > 15 || digit_value(text[1]) > 15) {
            return false;
        }
        uuid[i] = (uint8_t)(digit_value(text[0]) << 4 | digit_value(text[1]));
    }
    return true;
}

static bool add_trace(struct tsdl_parser *parser, const struct block *block)
{
    struct ctf_metadata *metadata = parser->metadata;
    const struct attribute *order = find(block, "byte_order");
    if (order && !tsdl_byte_order(parser, &order->value, &metadata->order)) {
        return false;
    }
    if (metadata->order == ORDER_OF_TRACE) {
        return error_set(&parser->error, "the trace block gives no byte order");
    }
    const struct ctf_type *header = find_type(block, "packet.header");
    if (header && header->kind != CTF_STRUCTURE) {
        return error_set(&parser->error, "the packet header must be a structure");
    }
    const char *uuid = find_string(parser, block, "uuid");
    metadata->has_uuid = uuid && parse_uuid(uuid, metadata->uuid);
    metadata->packet_header = header;
    parser->has_trace = true;
    return true;
}

static bool add_environment(struct tsdl_parser *parser, const struct block *block)
{
    for (size_t i = 0; i < block->attributes.count; i++) {
        const struct attribute *attribute = &block->attributes.items[i];
        if (!attribute->type) {
            text_map_put(&parser->metadata->environment, attribute->name,
                         (char *)tsdl_string(parser, &attribute->value));
        }
    }
    return true;
}

static bool add_clock(struct tsdl_parser *parser, const struct block *block)
{
    const char *name = find_string(parser, block, "name");
    const struct attribute *seconds = find(block, "offset_s");
    const struct attribute *cycles = find(block, "offset");
    struct ctf_clock clock = {
        .identity = find_string(parser, block, "uuid"),
        .frequency = NS_PER_SECOND,
        .has_epoch = true,
    };
    return find_unsigned(parser, block, "freq", &clock.frequency) &&
           ctf_add_clock(parser->metadata, name ? name : "", clock,
                         seconds ? seconds->value.number : 0, cycles ? cycles->value.number : 0,
                         &parser->error);
}

static bool add_stream(struct tsdl_parser *parser, const struct block *block)
{
    struct ctf_stream_class stream_class = {
        .packet_context = find_type(block, "packet.context"),
        .event_header = find_type(block, "event.header"),
        .common_context = find_type(block, "event.context"),
    };
    return find_unsigned(parser, block, "id", &stream_class.id) &&
           ctf_add_stream_class(parser->metadata, stream_class, &parser->error);
}

static bool add_event(struct tsdl_parser *parser, const struct block *block)
{
    struct tsdl_event waiting = {
        .event.name = find_string(parser, block, "name"),
        .event.context = find_type(block, "context"),
        .event.payload = find_type(block, "fields"),
        .names_stream_class = find(block, "stream_id") != NULL,
        .place = parser->lexer.token.text.data,
    };
    if (!waiting.event.name) {
        return error_set(&parser->error, "an event has no name");
    }
    if (!find_unsigned(parser, block, "id", &waiting.event.id) ||
        !find_unsigned(parser, block, "stream_id", &waiting.stream_class_id)) {
        return false;
    }
    *ARRAY_ADD(parser->events) = waiting;
    return true;
}

static bool parse_attribute(struct tsdl_parser *parser, struct block *block)
{
    struct tsdl_value name;
    if (!ctf_count_part(parser->metadata, &parser->error) || !tsdl_parse_value(parser, &name)) {
        return false;
    }
    struct attribute attribute = {.name = name.text, .value.text = text_of("")};
    if (lexer_accept(&parser->lexer, ":=")) {
        attribute.type = tsdl_parse_type(parser);
        if (!attribute.type) {
            return false;
        }
    } else if (!tsdl_expect(parser, "=") || !tsdl_parse_value(parser, &attribute.value)) {
        return false;
    }
    *ARRAY_ADD(block->attributes) = attribute;
    return tsdl_expect(parser, ";");
}

static bool parse_block(struct tsdl_parser *parser, struct block *block)
{
    struct type_names names;
    tsdl_enter(parser, &names);
    block->attributes.count = 0;
    bool ok = tsdl_expect(parser, "{");
    while (ok && !lexer_accept(&parser->lexer, "}")) {
        ok = tsdl_at_declaration(parser) ? tsdl_parse_declaration(parser)
                                         : parse_attribute(parser, block);
    }
    tsdl_leave(parser);
    return ok;
}

static const struct block_kind {
    const char *keyword;
    bool (*add)(struct tsdl_parser *parser, const struct block *block);
} block_kinds[] = {
    {"event", add_event}, {"stream", add_stream},   {"trace", add_trace},
    {"clock", add_clock}, {"env", add_environment}, {"callsite", NULL},
};

static bool parse_statement(struct tsdl_parser *parser, struct block *block)
{
    for (size_t i = 0; i < COUNT_OF(block_kinds); i++) {
        const struct block_kind *kind = &block_kinds[i];
        if (lexer_accept(&parser->lexer, kind->keyword)) {
            return parse_block(parser, block) && (!kind->add || kind->add(parser, block)) &&
                   tsdl_expect(parser, ";");
        }
    }
    if (tsdl_at_declaration(parser)) {
        return tsdl_parse_declaration(parser);
    }
    /* One stray byte at the very end does no harm, unless it begins a block that was cut. */
    if (parser->lexer.at == parser->lexer.end && parser->lexer.token.text.length == 1 &&
        !strchr("est", *parser->lexer.token.text.data)) {
        lexer_next(&parser->lexer);
        return true;
    }
    return lexer_accept(&parser->lexer, ";") || tsdl_expected(parser, "a declaration");
}

static void note_error(const struct tsdl_parser *parser, struct text text, const char *place)
{
    if (parser->metadata->damage) {
        return;
    }
    size_t offset = (size_t)(place - text.data);
    size_t line = 1;
    for (size_t i = 0; i < offset; i++) {
        line += text.data[i] == '\n';
    }
    ctf_note_damage(parser->metadata, "line %zu, offset %zu: %s", line, offset,
                    parser->error.message);
}

/* Events stand alone, so those after a bad statement are still good. Gives the bytes gone back. */
static size_t skip_to_next_event(struct lexer *lexer, const char *statement)
{
    static const char opening[] = "\nevent {";
    const char *next =
        memmem(statement, (size_t)(lexer->end - statement), opening, sizeof opening - 1);
    size_t gone_back = next && next < lexer->at ? (size_t)(lexer->at - next) : 0;
    lexer->at = next ? next : lexer->end;
    lexer_next(lexer);
    return gone_back;
}

static void add_waiting_events(struct tsdl_parser *parser, struct text text)
{
    struct ctf_metadata *metadata = parser->metadata;
    /* A trace of one stream class need not name it, nor even declare it. LTTng always does. */
    const char *tracer = ctf_environment(metadata, "tracer_name", NULL);
    if (metadata->stream_classes.count == 0 && !metadata->damage &&
        !(tracer && starts_with(tracer, "lttng"))) {
        ctf_add_stream_class(metadata, (struct ctf_stream_class){0}, &parser->error);
    }
    size_t cursor = 0;
    const struct ctf_stream_class *only =
        metadata->stream_classes.count == 1 ? map_next(&metadata->stream_classes, &cursor) : NULL;
    for (size_t i = 0; i < parser->events.count && !metadata->is_past_limit; i++) {
        const struct tsdl_event *waiting = &parser->events.items[i];
        uint64_t id = only && !waiting->names_stream_class ? only->id : waiting->stream_class_id;
        if (!ctf_add_event_class(metadata, waiting->event, id, &parser->error)) {
            note_error(parser, text, waiting->place);
        }
    }
}

void ctf_parse_tsdl(struct ctf_metadata *metadata, struct text text)
{
    struct tsdl_parser parser = {
        .lexer = {.at = text.data, .end = text.data + text.length},
        .metadata = metadata,
    };
    struct block block = {0};
    struct type_names names;
    tsdl_enter(&parser, &names);
    lexer_next(&parser.lexer);
    for (size_t reread = 0; parser.lexer.token.kind != TOKEN_END && !metadata->is_past_limit &&
                            reread <= MAX_REREAD_BYTES;) {
        const char *statement = parser.lexer.token.text.data;
        if (!parse_statement(&parser, &block)) {
            note_error(&parser, text, parser.lexer.token.text.data);
            reread += skip_to_next_event(&parser.lexer, statement);
        }
    }
    if (parser.has_trace) {
        add_waiting_events(&parser, text);
    } else {
        ctf_note_damage(metadata, "offset %zu: there is no trace block", text.length);
    }
    free(parser.events.items);
    tsdl_leave(&parser);
    free(block.attributes.items);
    buffer_free(&parser.scratch);
}
