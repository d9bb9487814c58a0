#include "shell/sql/quantity.h"

#include <stdlib.h>

#include "shell/sql/token.h"

enum {
    MAX_DEPTH = 32,
};

/* What is known of an expression. When in doubt it is shown as a plain number, which is safe. */
enum meaning {
    UNKNOWN,  /* its name decides, if it is given one */
    CONSTANT, /* takes on the meaning of what it is added to */
    COUNT,
    OTHER, /* known not to be nanoseconds, or scaled by who knows what */
    DURATION,
    TIME,
};

/* `expression AS name`, or the same without AS, anywhere in the statement. */
struct alias {
    struct text name;
    const char *expression;
    enum meaning meaning;
    bool is_visited;
};

struct inference {
    ARRAY(struct alias) aliases;
    int depth;
};

static struct token peek(const char *sql)
{
    return token_next(&sql);
}

static bool take(const char **sql, const char *spelling)
{
    bool found = token_is(peek(*sql), spelling);
    if (found) {
        token_next(sql);
    }
    return found;
}

/* Moves past the bracket that closes one already taken. */
static void skip_to_close(const char **sql)
{
    for (size_t open = 1; open > 0;) {
        struct token token = token_next(sql);
        open = token.type == TOKEN_END ? 0 : open + token_is(token, "(") - token_is(token, ")");
    }
}

static bool is_or_ends_in(struct text name, const char *word)
{
    size_t length = strlen(word);
    if (name.length < length) {
        return false;
    }
    const char *tail = name.data + name.length - length;
    return same_word((struct text){tail, length}, text_of(word)) &&
           (tail == name.data || tail[-1] == '_');
}

static enum meaning meaning_by_convention(struct text name)
{
    if (is_or_ends_in(name, "dur") || is_or_ends_in(name, "latency")) {
        return DURATION;
    }
    return is_or_ends_in(name, "ts") || same_word(name, text_of("since")) ? TIME : UNKNOWN;
}

static enum quantity quantity_of(enum meaning meaning)
{
    return meaning == DURATION ? QUANTITY_DURATION
           : meaning == TIME   ? QUANTITY_TIME
                               : QUANTITY_PLAIN;
}

enum quantity quantity_of_name(struct text name)
{
    return quantity_of(meaning_by_convention(name));
}

static enum meaning read_sum(struct inference *inference, const char **sql);

/* An expression that goes on in a way that is not understood, such as `dur > 5`, is no time. */
static enum meaning read_expression(struct inference *inference, const char **sql)
{
    static const char *const tests[] = {"IS", "IN", "NOT", "BETWEEN", "AND", "OR", NULL};
    if (inference->depth >= MAX_DEPTH) {
        return OTHER;
    }
    inference->depth++;
    enum meaning meaning = read_sum(inference, sql);
    inference->depth--;
    struct token next = peek(*sql);
    bool has_operator = next.type == TOKEN_SYMBOL && !strchr(",);", *next.start);
    return has_operator || token_is_any_of(next, tests) ? OTHER : meaning;
}

static enum meaning meaning_of_name(struct inference *inference, struct text name)
{
    enum meaning meaning = UNKNOWN;
    for (size_t i = 0; i < inference->aliases.count; i++) {
        struct alias *alias = &inference->aliases.items[i];
        if (!same_word(alias->name, name)) {
            continue;
        }
        if (!alias->is_visited) {
            alias->is_visited = true;
            const char *expression = alias->expression;
            alias->meaning = read_expression(inference, &expression);
        }
        if (alias->meaning != UNKNOWN && alias->meaning != CONSTANT) {
            meaning = meaning == UNKNOWN || meaning == alias->meaning ? alias->meaning : OTHER;
        }
    }
    return meaning == UNKNOWN ? meaning_by_convention(name) : meaning;
}

/* Reads from after the opening bracket. */
static enum meaning read_call(struct inference *inference, struct token function, const char **sql)
{
    static const char *const keep_meaning[] = {
        "min",        "max",       "avg",    "median", "percentile",  "abs",
        "round",      "coalesce",  "cast",   "lag",    "lead",        "first_value",
        "last_value", "nth_value", "ifnull", "nullif", "log2_bucket", NULL};
    static const char *const keep_durations[] = {"sum", "total", "stddev", NULL};
    static const char *const make_durations[] = {"overlap", "us", "ms", "sec", NULL};
    enum meaning meaning = UNKNOWN;
    const char *argument = *sql;
    take(&argument, "DISTINCT");
    if (token_is_any_of(function, keep_meaning)) {
        meaning = read_expression(inference, &argument);
    } else if (token_is_any_of(function, keep_durations)) {
        meaning = read_expression(inference, &argument);
        meaning = meaning == TIME ? OTHER : meaning;
    } else if (token_is_any_of(function, make_durations)) {
        meaning = read_expression(inference, &argument);
        meaning = meaning == CONSTANT || token_is(function, "overlap") ? DURATION : OTHER;
    } else if (token_is(function, "count")) {
        meaning = COUNT;
    } else if (token_is(function, "to_ts")) {
        meaning = TIME;
    }
    skip_to_close(sql);
    while (take(sql, "FILTER") || take(sql, "OVER")) {
        if (token_is(token_next(sql), "(")) {
            skip_to_close(sql);
        }
    }
    return meaning;
}

static enum meaning read_operand(struct inference *inference, const char **sql)
{
    take(sql, "-");
    struct token token = token_next(sql);
    if (token_is(token, "(")) {
        const char *inside = *sql;
        take(&inside, "SELECT");
        skip_to_close(sql);
        return read_expression(inference, &inside);
    }
    if (token_is(token, "CASE")) {
        while (token.type != TOKEN_END && !token_is(token, "END")) {
            token = token_next(sql);
        }
        return UNKNOWN;
    }
    if (!token_is_name(token)) {
        return token.type == TOKEN_LITERAL ? CONSTANT : OTHER;
    }
    while (take(sql, ".")) {
        token = token_next(sql);
    }
    return take(sql, "(") ? read_call(inference, token, sql)
                          : meaning_of_name(inference, token.text);
}

static enum meaning read_product(struct inference *inference, const char **sql)
{
    enum meaning meaning = read_operand(inference, sql);
    while (take(sql, "%")) {
        read_operand(inference, sql);
        meaning = meaning == TIME ? DURATION : meaning == COUNT ? OTHER : meaning;
    }
    for (bool divides; (divides = take(sql, "/")) || take(sql, "*");) {
        enum meaning right = read_operand(inference, sql);
        bool is_mean = divides && meaning == DURATION && right == COUNT;
        meaning = is_mean ? DURATION : meaning == CONSTANT && right == CONSTANT ? CONSTANT : OTHER;
    }
    return meaning;
}

static enum meaning meaning_of_sum(enum meaning left, bool subtracts, enum meaning right)
{
    if (left == TIME && right == TIME) {
        return subtracts ? DURATION : OTHER;
    }
    if (left == right || right == CONSTANT) {
        return left;
    }
    if (left == UNKNOWN || right == UNKNOWN || (left == CONSTANT && subtracts)) {
        return UNKNOWN;
    }
    if ((left == TIME && right == DURATION) || (left == DURATION && right == TIME && !subtracts)) {
        return TIME;
    }
    return left == CONSTANT ? right : OTHER;
}

static enum meaning read_sum(struct inference *inference, const char **sql)
{
    enum meaning meaning = read_product(inference, sql);
    for (bool subtracts; (subtracts = take(sql, "-")) || take(sql, "+");) {
        meaning = meaning_of_sum(meaning, subtracts, read_product(inference, sql));
    }
    return meaning;
}

/* One level of brackets, as it is read. */
struct level {
    const char *item; /* where the current item of a SELECT list began; NULL outside one */
    struct token last;
    struct token before_last;
};

static void end_item(struct inference *inference, struct level *level)
{
    struct token before = level->before_last;
    bool follows_a_value =
        before.type != TOKEN_END && (before.type != TOKEN_SYMBOL || token_is(before, ")"));
    if (level->item && token_is_name(level->last) && follows_a_value) {
        *ARRAY_ADD(inference->aliases) =
            (struct alias){level->last.text, level->item, UNKNOWN, false};
    }
    *level = (struct level){0};
}

static void find_aliases(struct inference *inference, const char *sql)
{
    static const char *const list_starts[] = {"SELECT", "DISTINCT", "ALL", NULL};
    static const char *const list_ends[] = {
        "FROM", "WHERE", "GROUP", "ORDER", "LIMIT", "UNION", "EXCEPT", "INTERSECT", ";", ")", NULL};
    ARRAY(struct level) levels = {0};
    size_t depth = 0;
    for (struct token token = {.type = TOKEN_SYMBOL}; token.type != TOKEN_END;) {
        token = token_next(&sql);
        struct level *level = ARRAY_AT(levels, depth);
        bool starts_list =
            token_is_any_of(token, list_starts) && (level->item || token_is(token, "SELECT"));
        if (starts_list || (level->item && token_is(token, ","))) {
            end_item(inference, level);
            level->item = sql;
            continue;
        }
        if (token.type == TOKEN_END || token_is_any_of(token, list_ends)) {
            end_item(inference, level);
        }
        if (token_is(token, ")") && depth > 0) {
            level = &levels.items[--depth];
        }
        level->before_last = level->last;
        level->last = token;
        depth += token_is(token, "(");
    }
    free(levels.items);
}

static bool is_alias(const struct inference *inference, struct text name)
{
    for (size_t i = 0; i < inference->aliases.count; i++) {
        if (same_word(inference->aliases.items[i].name, name)) {
            return true;
        }
    }
    return false;
}

void infer_quantities(const char *sql, struct column *columns, size_t count)
{
    struct inference inference = {0};
    find_aliases(&inference, sql);
    for (size_t i = 0; i < count; i++) {
        const char *name = columns[i].name;
        enum meaning meaning = is_alias(&inference, text_of(name))
                                   ? meaning_of_name(&inference, text_of(name))
                                   : read_expression(&inference, &name);
        columns[i].quantity = quantity_of(meaning);
    }
    free(inference.aliases.items);
}
