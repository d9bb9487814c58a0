/* What the two halves of the TSDL parser share: tsdl.c reads blocks, and tsdl_types.c types. */
#pragma once

#include "indexer/readers/ctf/metadata.h"
#include "indexer/readers/ctf/tsdl_lexer.h"

/* The types named between one pair of braces. Tags are kept as "struct x" and so on. */
struct type_names {
    struct text_map types;
    struct type_names *outer;
};

/* An event may come before its stream class, so it waits until all is parsed. */
struct tsdl_event {
    struct ctf_event_class event;
    bool names_stream_class;
    uint64_t stream_class_id;
    const char *place;
};

struct tsdl_parser {
    struct lexer lexer;
    struct ctf_metadata *metadata;
    struct type_names *names;
    int depth;
    bool has_trace;
    ARRAY(struct tsdl_event) events;
    struct buffer scratch;
    struct error error;
};

/* What follows an '='. */
struct tsdl_value {
    enum token_kind kind;
    __int128 number;
    struct text text; /* of a string, or of words with the dots between them */
};

/* Fails with "expected WHAT", saying what is there instead. */
bool tsdl_expected(struct tsdl_parser *parser, const char *what);

static inline bool tsdl_expect(struct tsdl_parser *parser, const char *symbol)
{
    return lexer_accept(&parser->lexer, symbol) || tsdl_expected(parser, symbol);
}

bool tsdl_parse_value(struct tsdl_parser *parser, struct tsdl_value *value);
bool tsdl_unsigned(struct tsdl_parser *parser, const struct tsdl_value *value, uint64_t *number);
bool tsdl_byte_order(struct tsdl_parser *parser, const struct tsdl_value *value,
                     enum ctf_byte_order *order);

/* Any value as a string that the metadata owns. */
const char *tsdl_string(struct tsdl_parser *parser, const struct tsdl_value *value);

const struct ctf_type *tsdl_parse_type(struct tsdl_parser *parser);

/* Whether a typedef, a typealias or a tagged type starts here. */
bool tsdl_at_declaration(const struct tsdl_parser *parser);
bool tsdl_parse_declaration(struct tsdl_parser *parser);

void tsdl_enter(struct tsdl_parser *parser, struct type_names *names);
void tsdl_leave(struct tsdl_parser *parser);
