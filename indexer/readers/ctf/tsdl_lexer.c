#include "indexer/readers/ctf/tsdl_lexer.h"

unsigned digit_value(char character)
{
    unsigned letter = (unsigned)((character | 0x20) - 'a');
    if (character >= '0' && character <= '9') {
        return (unsigned)(character - '0');
    }
    return letter < 6 ? letter + 10 : 16;
}

static bool is_word_character(char character)
{
    return (unsigned)((character | 0x20) - 'a') < 26 || character == '_' ||
           (character >= '0' && character <= '9') || (uint8_t)character >= 0x80;
}

static bool continues_with(const struct lexer *lexer, const char *string)
{
    size_t length = strlen(string);
    return (size_t)(lexer->end - lexer->at) >= length && memcmp(lexer->at, string, length) == 0;
}

/* Returns false if a comment never ends. */
static bool skip_space(struct lexer *lexer)
{
    while (lexer->at < lexer->end) {
        size_t left = (size_t)(lexer->end - lexer->at);
        if ((uint8_t)*lexer->at <= ' ') {
            lexer->at++;
        } else if (continues_with(lexer, "/*")) {
            const char *close = memmem(lexer->at + 2, left - 2, "*/", 2);
            if (!close) {
                return false;
            }
            lexer->at = close + 2;
        } else if (continues_with(lexer, "//")) {
            while (lexer->at < lexer->end && *lexer->at != '\n' && *lexer->at != '\r') {
                lexer->at++;
            }
        } else {
            break;
        }
    }
    return true;
}

static enum token_kind scan_number(struct lexer *lexer)
{
    unsigned base = *lexer->at == '0' ? 8 : 10;
    if (continues_with(lexer, "0x") || continues_with(lexer, "0X")) {
        base = 16;
        lexer->at += 2;
    }
    uint64_t number = 0;
    bool overflows = false;
    for (; lexer->at < lexer->end && digit_value(*lexer->at) < base; lexer->at++) {
        overflows |= __builtin_mul_overflow(number, base, &number);
        overflows |= __builtin_add_overflow(number, digit_value(*lexer->at), &number);
    }
    while (lexer->at < lexer->end && ((*lexer->at | 0x20) == 'u' || (*lexer->at | 0x20) == 'l')) {
        lexer->at++;
    }
    lexer->token.number = number;
    return overflows ? TOKEN_INVALID : TOKEN_NUMBER;
}

static enum token_kind scan_string(struct lexer *lexer)
{
    char quote = *lexer->at++;
    while (lexer->at < lexer->end && *lexer->at != quote) {
        lexer->at += *lexer->at == '\\' && lexer->at + 1 < lexer->end ? 2 : 1;
    }
    if (lexer->at == lexer->end) {
        return TOKEN_END;
    }
    lexer->at++;
    return TOKEN_STRING;
}

static enum token_kind scan(struct lexer *lexer)
{
    char first = *lexer->at;
    if (first >= '0' && first <= '9') {
        return scan_number(lexer);
    }
    if (first == '"' || first == '\'') {
        return scan_string(lexer);
    }
    if (is_word_character(first)) {
        while (lexer->at < lexer->end && is_word_character(*lexer->at)) {
            lexer->at++;
        }
        return TOKEN_WORD;
    }
    lexer->at += continues_with(lexer, "...") ? 3 : continues_with(lexer, ":=") ? 2 : 1;
    return TOKEN_SYMBOL;
}

void lexer_next(struct lexer *lexer)
{
    struct token *token = &lexer->token;
    if (!skip_space(lexer)) {
        *token = (struct token){.kind = TOKEN_INVALID, .text = {lexer->at, 2}};
        lexer->at = lexer->end;
        return;
    }
    const char *start = lexer->at;
    token->kind = start == lexer->end ? TOKEN_END : scan(lexer);
    token->text = (struct text){start, (size_t)(lexer->at - start)};
    if (token->kind == TOKEN_STRING) {
        token->text = (struct text){start + 1, token->text.length - 2};
    }
}

void token_unescape(struct text text, struct buffer *out)
{
    static const char letters[] = "abfnrtv";
    const char *end = text.data + text.length;
    for (const char *at = text.data; at < end;) {
        if (*at != '\\' || at + 1 == end) {
            buffer_append_char(out, *at++);
            continue;
        }
        at++;
        const char *letter = memchr(letters, *at, sizeof letters - 1);
        unsigned base = *at == 'x' ? 16 : digit_value(*at) < 8 ? 8 : 0;
        if (base == 0) {
            buffer_append(out, letter ? &"\a\b\f\n\r\t\v"[letter - letters] : at, 1);
            at++;
            continue;
        }
        at += base == 16;
        unsigned value = 0;
        for (int left = base == 16 ? 2 : 3; left > 0 && at < end && digit_value(*at) < base;
             left--) {
            value = value * base + digit_value(*at++);
        }
        buffer_append_char(out, (char)value);
    }
}
