#include "shell/session/schema_comments.h"

#include <stdlib.h>

#include "shell/sql/token.h"

struct parser {
    const char *at;
    struct schema_comments *comments;
    bool is_view;
    struct token name;     /* of the column being read; TOKEN_END before its first token */
    struct buffer comment; /* gathered for it, or at first for the relation */
};

/* Gathers the line comments between the last token and the next, and returns that. */
static struct token advance(struct parser *parser)
{
    const char *gap = parser->at;
    struct token token = token_next(&parser->at);
    while ((gap = memmem(gap, (size_t)(token.start - gap), "--", 2))) {
        const char *start = gap + 2 + strspn(gap + 2, " \t");
        gap = start + strcspn(start, "\r\n");
        if (gap > token.start) {
            break; /* the dashes were inside a block comment */
        }
        buffer_append_string(&parser->comment, parser->comment.length > 0 ? " " : "");
        buffer_append(&parser->comment, start, (size_t)(gap - start));
    }
    return token;
}

static void end_column(struct parser *parser)
{
    static const char *const constraints[] = {"PRIMARY", "UNIQUE",     "CHECK",
                                              "FOREIGN", "CONSTRAINT", NULL};
    struct token name = parser->name;
    if (token_is_name(name) && (parser->is_view || !token_is_any_of(name, constraints))) {
        *ARRAY_ADD(parser->comments->columns) = (struct column_comment){
            xstrndup(name.text.data, name.text.length), buffer_release(&parser->comment)};
    }
    parser->comment.length = 0;
    parser->name.type = TOKEN_END;
}

/* A table's column begins with its name, and a view's ends with it. */
static void read_columns(struct parser *parser, struct token token)
{
    for (int depth = 0; token.type != TOKEN_END;) {
        if (depth == 0 && token_is(token, parser->is_view ? "FROM" : ")")) {
            break;
        }
        bool is_separator = depth == 0 && token_is(token, ",");
        depth += token_is(token, "(") - token_is(token, ")");
        if (!is_separator && (parser->is_view || parser->name.type == TOKEN_END)) {
            parser->name = token;
        }
        token = advance(parser);
        if (is_separator) {
            end_column(parser);
        }
    }
    end_column(parser);
}

struct schema_comments schema_comments_parse(const char *sql)
{
    struct schema_comments comments = {0};
    struct parser parser = {.at = sql, .comments = &comments};
    struct token token;
    do {
        token = token_next(&parser.at);
        parser.is_view |= token_is(token, "VIEW");
    } while (token.type != TOKEN_END && !token_is(token, parser.is_view ? "SELECT" : "("));

    token = advance(&parser);
    comments.relation = buffer_release(&parser.comment);
    read_columns(&parser, token);
    buffer_free(&parser.comment);
    return comments;
}

void schema_comments_free(struct schema_comments *comments)
{
    for (size_t i = 0; i < comments->columns.count; i++) {
        free(comments->columns.items[i].name);
        free(comments->columns.items[i].comment);
    }
    free(comments->columns.items);
    free(comments->relation);
    *comments = (struct schema_comments){0};
}

const char *schema_comment_of(const struct schema_comments *comments, const char *column)
{
    for (size_t i = 0; i < comments->columns.count; i++) {
        if (same_word(text_of(comments->columns.items[i].name), text_of(column))) {
            return comments->columns.items[i].comment;
        }
    }
    return "";
}
