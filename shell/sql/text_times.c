#include "shell/sql/text_times.h"

#include <ctype.h>

#include "common/time_spec.h"
#include "shell/sql/parameters.h"
#include "shell/sql/quantity.h"
#include "shell/sql/token.h"

/* Moves `*sql` past the token after a comparison, and gives it; or the end if there is none. */
static struct token compared_with(const char **sql)
{
    static const char *const comparisons[] = {"<", ">", "=", "!", "NOT", "BETWEEN", NULL};
    struct token token = token_next(sql);
    if (!token_is_any_of(token, comparisons)) {
        return (struct token){.type = TOKEN_END};
    }
    while (token_is_any_of(token, comparisons)) {
        token = token_next(sql);
    }
    return token;
}

/* A number is no mistake, even in quotes. */
static bool read_time(struct token literal, const word_list *parameters, struct text_time *found)
{
    if (literal.text.length >= sizeof found->time) {
        return false;
    }
    snprintf(found->time, sizeof found->time, "%.*s", (int)literal.text.length, literal.text.data);
    if (*literal.start != '\'') {
        const char *value = parameters_find(parameters, found->time);
        snprintf(found->time, sizeof found->time, "%s", value ? value : "");
    }
    struct error not_a_time;
    return found->time[strspn(found->time, "-0123456789")] &&
           time_spec_check(found->time, &not_a_time);
}

/* No count of nanoseconds is written with a point. */
static bool read_decimal(struct token literal, struct text_time *found)
{
    if (!isdigit((unsigned char)*literal.start) || literal.text.length >= sizeof found->time) {
        return false;
    }
    snprintf(found->time, sizeof found->time, "%.*s", (int)literal.text.length, literal.text.data);
    const char *end = found->time + strspn(found->time, "0123456789.");
    return !*end && strchr(found->time, '.') && end[-1] != '.' && strpbrk(found->time, "123456789");
}

/* Whether the statement gives the name a meaning of its own, as in `dur / 1e6 AS dur`. */
static bool is_alias(const char *sql, struct text name)
{
    bool follows_as = false;
    for (struct token token; (token = token_next(&sql)).type != TOKEN_END;) {
        if (follows_as && same_word(token.text, name)) {
            return true;
        }
        follows_as = token_is(token, "AS");
    }
    return false;
}

bool text_time_next(struct text_time_search *search, struct text_time *found)
{
    static const char *const scalings[] = {"*", "/", NULL};
    for (struct token token; (token = token_next(&search->next)).type != TOKEN_END;) {
        bool is_scaled = search->is_scaling;
        const char *rest = search->next;
        bool is_qualifier = token_is(token, ".") || token_is(token_next(&rest), ".");
        search->is_scaling = token_is_any_of(token, scalings) || (is_scaled && is_qualifier);
        found->column = token.text;
        found->quantity = token_is_name(token) ? quantity_of_name(token.text) : QUANTITY_PLAIN;
        if (found->quantity == QUANTITY_PLAIN) {
            continue;
        }
        rest = search->next;
        struct token value = compared_with(&rest);
        if (value.type != TOKEN_LITERAL) {
            continue;
        }
        found->is_decimal = read_decimal(value, found);
        if (found->is_decimal ? !is_scaled && !token_is_any_of(token_next(&rest), scalings) &&
                                    !is_alias(search->sql, token.text)
                              : read_time(value, search->parameters, found)) {
            return true;
        }
    }
    return false;
}
