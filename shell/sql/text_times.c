#include "shell/sql/text_times.h"

#include "common/time_spec.h"
#include "shell/sql/parameters.h"
#include "shell/sql/quantity.h"
#include "shell/sql/token.h"

/* The token after the comparison at `sql`, or the end if there is none. */
static struct token compared_with(const char *sql)
{
    static const char *const comparisons[] = {"<", ">", "=", "!", "NOT", "BETWEEN", NULL};
    struct token token = token_next(&sql);
    if (!token_is_any_of(token, comparisons)) {
        return (struct token){.type = TOKEN_END};
    }
    while (token_is_any_of(token, comparisons)) {
        token = token_next(&sql);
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

bool text_time_next(const char **sql, const word_list *parameters, struct text_time *found)
{
    for (struct token token; (token = token_next(sql)).type != TOKEN_END;) {
        found->column = token.text;
        found->quantity = token_is_name(token) ? quantity_of_name(token.text) : QUANTITY_PLAIN;
        if (found->quantity == QUANTITY_PLAIN) {
            continue;
        }
        struct token value = compared_with(*sql);
        if (value.type == TOKEN_LITERAL && read_time(value, parameters, found)) {
            return true;
        }
    }
    return false;
}
