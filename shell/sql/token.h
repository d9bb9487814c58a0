/* Just enough of SQL's spelling to find the names and brackets in a statement. */
#pragma once

#include "shell/sql/words.h"

enum token_type {
    TOKEN_END,
    TOKEN_WORD,    /* a keyword or a bare name */
    TOKEN_QUOTED,  /* a name in quotes or brackets */
    TOKEN_LITERAL, /* a string, number or parameter */
    TOKEN_SYMBOL,  /* any one other character */
};

struct token {
    enum token_type type;
    const char *start;
    struct text text; /* without the quotes of a name */
};

/* The token after the blanks and comments at `*sql`, which is moved past it. */
struct token token_next(const char **sql);

static inline bool token_is_name(struct token token)
{
    return token.type == TOKEN_WORD || token.type == TOKEN_QUOTED;
}

/* Whether it is this keyword or symbol, in any case. */
bool token_is(struct token token, const char *spelling);
bool token_is_any_of(struct token token, const char *const *spellings);
