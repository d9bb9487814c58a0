/* Completes a word of SQL from what its place in the statement allows. */
#include <ctype.h>
#include <stdlib.h>

#include "common/sql.h"
#include "shell/interactive/completion.h"
#include "shell/session/relations.h"
#include "shell/sql/token.h"

static const char *const keywords[] = {
    "AND",    "BETWEEN", "CASE",  "CREATE",   "DESC",   "DISTINCT",     "ELSE",
    "EXISTS", "EXPLAIN", "FROM",  "GROUP BY", "HAVING", "JOIN",         "LEFT JOIN",
    "LIKE",   "LIMIT",   "NULL",  "ORDER BY", "OVER",   "PARTITION BY", "SELECT",
    "TEMP",   "THEN",    "UNION", "USING",    "VIEW",   "WHERE",        "WITH",
};

static const char *const functions[] = {"avg(",          "coalesce(", "count(", "group_concat(",
                                        "json_extract(", "max(",      "min(",   "round(",
                                        "sum(",          NULL};

/* A name and what stands before its dot, if it has one. */
struct qualified_name {
    struct text qualifier;
    struct text name;
};

/* Returns whether there is such a relation. */
static bool offer_columns(struct completion *completion, struct qualified_name relation)
{
    sqlite3_stmt *columns =
        relation_columns(completion->shell->session.connection, relation.qualifier, relation.name);
    bool exists = false;
    while (columns && sqlite3_step(columns) == SQLITE_ROW && sql_text(columns, 0)) {
        completion_offer(completion, sql_text(columns, 0), "");
        exists = true;
    }
    sqlite3_finalize(columns);
    return exists;
}

/* The name that `sql` gives to what it follows, past any arguments and AS. */
static struct text alias_at(const char *sql)
{
    struct token token = token_next(&sql);
    for (int depth = 0; token.type != TOKEN_END && (depth > 0 || token_is(token, "("));) {
        depth += token_is(token, "(") - token_is(token, ")");
        token = token_next(&sql);
    }
    return token_is(token, "AS") ? token_next(&sql).text : token.text;
}

/* Of each relation in the statement; or, given an alias, of the one that goes by it. */
static bool offer_named_columns(struct completion *completion, const char *sql, struct text alias)
{
    static const char *const introductions[] = {"FROM", "JOIN", ",", NULL};
    bool names_any = false;
    for (struct token token; (token = token_next(&sql)).type != TOKEN_END;) {
        const char *rest = sql;
        struct qualified_name relation = {.name = token_next(&rest).text};
        const char *past_dot = rest;
        if (token_is(token_next(&past_dot), ".")) {
            relation = (struct qualified_name){relation.name, token_next(&past_dot).text};
            rest = past_dot;
        }
        if (token_is_any_of(token, introductions) &&
            (!alias.data || same_word(alias, relation.name) || same_word(alias, alias_at(rest)))) {
            names_any |= offer_columns(completion, relation);
        }
    }
    return names_any;
}

static void offer_everyday_columns(struct completion *completion)
{
    relation_list relations;
    struct error ignored;
    relations_load(completion->shell->session.connection, &relations, &ignored);
    for (size_t i = 0; i < relations.count; i++) {
        const struct relation *relation = &relations.items[i];
        if (relation->kind == RELATION_EVERYDAY && !relation->is_attached) {
            offer_columns(completion, (struct qualified_name){.name = text_of(relation->name)});
        }
    }
    relations_free(&relations);
}

static void offer_helpers(struct completion *completion, bool of_tables)
{
    struct helper_summary helper;
    for (size_t i = 0; helper_summary_at(i, &helper); i++) {
        if (helper.is_table == of_tables) {
            completion_offer(completion, helper.name, "(");
        }
    }
}

/* In the case in which the word was begun. */
static void offer_keywords(struct completion *completion)
{
    bool is_lower = islower((unsigned char)*completion->word.data);
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        char *keyword = xstrdup(keywords[i]);
        for (char *at = keyword; is_lower && *at; at++) {
            *at = (char)tolower(*at);
        }
        completion_offer(completion, keyword, " ");
        free(keyword);
    }
}

/* What stands before the cursor. */
struct place {
    const char *statement;
    struct token before; /* the word, and before its qualifier */
    struct qualified_name word;
    bool is_in_from; /* where a comma brings another relation */
    bool is_in_literal;
};

static struct place find_place(const char *typed)
{
    static const char *const clauses[] = {"SELECT", "WHERE", "BY", "HAVING", "LIMIT", NULL};
    const char *end = typed + strlen(typed);
    struct place place = {.statement = typed, .word.name = {end, 0}};
    struct token last[3] = {{0}};
    int depth = 0; /* of the brackets opened since FROM */
    for (struct token token; (token = token_next(&typed)).type != TOKEN_END;) {
        if (typed == end && token.type != TOKEN_SYMBOL) {
            place.word.name = (struct text){token.start, (size_t)(end - token.start)};
            place.is_in_literal = token.type != TOKEN_WORD;
            break;
        }
        place.statement = token_is(token, ";") ? typed : place.statement;
        place.is_in_from =
            token_is(token, "FROM") || (place.is_in_from && !token_is_any_of(token, clauses));
        depth = token_is(token, "FROM") ? 0 : depth + token_is(token, "(") - token_is(token, ")");
        last[2] = last[1];
        last[1] = last[0];
        last[0] = token;
    }
    bool is_qualified = token_is(last[0], ".") && token_is_name(last[1]);
    place.word.qualifier = is_qualified ? last[1].text : text_of(NULL);
    place.before = last[is_qualified ? 2 : 0];
    place.is_in_from &= depth == 0;
    return place;
}

static void offer_expression(struct completion *completion, const struct place *place,
                             const char *after)
{
    char *statement = xasprintf("%s%s", place->statement, after);
    bool names_relation = offer_named_columns(completion, statement, place->word.qualifier);
    free(statement);
    if (completion->choices.count > 0 || place->word.qualifier.data) {
        return;
    }
    offer_keywords(completion);
    if (place->before.type != TOKEN_END && !token_is(place->before, ";")) {
        offer_helpers(completion, false);
        completion_offer_all(completion, functions);
        if (!names_relation) {
            offer_everyday_columns(completion);
        }
    }
    if (completion->choices.count == 0) {
        offer_helpers(completion, true);
        complete_relation(completion);
    }
}

void complete_sql(struct completion *completion, const char *typed, const char *after)
{
    struct place place = find_place(typed);
    completion->word = place.word.name;
    if (place.is_in_literal) {
        return;
    }
    if (token_is(place.before, "FROM") || token_is(place.before, "JOIN") ||
        (place.is_in_from && token_is(place.before, ","))) {
        if (place.word.qualifier.data) {
            completion->word = text_of(place.word.qualifier.data);
        }
        offer_helpers(completion, true);
        complete_relation(completion);
    } else {
        offer_expression(completion, &place, after);
    }
}
