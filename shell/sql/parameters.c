#include "shell/sql/parameters.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "shell/sql/token.h"

/* `tid` stands for :tid, @tid and $tid alike, and `1` for ?1. */
static const char *without_sigil(const char *name)
{
    return name + (*name && strchr(":@$?", *name));
}

static bool check_assignment(const char *assignment, struct error *error)
{
    const char *name = without_sigil(assignment);
    return (*name != '=' && strchr(name, '=')) ||
           error_set(error, "expected NAME=VALUE, not '%s'", assignment);
}

bool parameters_check(const char *const *assignments, struct error *error)
{
    while (*assignments && check_assignment(*assignments, error)) {
        assignments++;
    }
    return !*assignments;
}

const struct option_spec parameter_options[] = {
    {"param", "NAME=VALUE",
     "Give :NAME a value: a number if it reads as one, else text. May be repeated.",
     .type = OPTION_LIST, .check = check_assignment},
    {0},
};

const char *parameters_find(const word_list *assignments, const char *name)
{
    name = without_sigil(name);
    size_t length = strlen(name);
    for (size_t i = assignments->count; i-- > 0;) {
        const char *assignment = without_sigil(assignments->items[i]);
        if (starts_with(assignment, name) && assignment[length] == '=') {
            return assignment + length + 1;
        }
    }
    return NULL;
}

/* Only plain decimals: "0x10", "007" and "nan" are addresses and names. */
static bool looks_like_number(const char *value)
{
    const char *digits = value + (*value == '-' || *value == '+');
    return (isdigit((unsigned char)digits[0]) || digits[0] == '.') &&
           !(digits[0] == '0' && isdigit((unsigned char)digits[1])) &&
           !digits[strspn(digits, "0123456789.eE+-")];
}

static int bind_value(sqlite3_stmt *statement, int index, const char *value)
{
    if (looks_like_number(value)) {
        char *end;
        errno = 0;
        long long integer = strtoll(value, &end, 10);
        if (!*end && errno == 0) {
            return sqlite3_bind_int64(statement, index, integer);
        }
        /* An integer too large to hold keeps its digits, as text. */
        bool is_integer = !*end;
        double real = strtod(value, &end);
        if (!is_integer && !*end && isfinite(real)) {
            return sqlite3_bind_double(statement, index, real);
        }
    }
    int length = (int)strlen(value);
    bool is_quoted = length >= 2 && value[0] == '\'' && value[length - 1] == '\'';
    return sqlite3_bind_text(statement, index, value + is_quoted, length - 2 * is_quoted,
                             SQLITE_STATIC);
}

static bool has_bare_question_mark(const char *sql)
{
    for (struct token token; (token = token_next(&sql)).type != TOKEN_END;) {
        if (*token.start == '?' && token.text.length == 1) {
            return true;
        }
    }
    return false;
}

bool parameters_bind(sqlite3_stmt *statement, const word_list *assignments, struct error *error)
{
    for (int index = 1; index <= sqlite3_bind_parameter_count(statement); index++) {
        char numbered[16];
        snprintf(numbered, sizeof numbered, "?%d", index);
        const char *name = sqlite3_bind_parameter_name(statement, index);
        if (!name && !has_bare_question_mark(sqlite3_sql(statement))) {
            continue; /* a number that was passed over, as ?1 is by a lone ?2 */
        }
        name = name ? name : numbered;
        const char *value = parameters_find(assignments, name);
        if (!value) {
            return error_set(
                error,
                "the parameter %s has no value; add --param %s=VALUE, or use .param in the shell",
                name, without_sigil(name));
        }
        int status = bind_value(statement, index, value);
        if (status != SQLITE_OK) {
            return error_set(error, "cannot set %s: %s", name, sqlite3_errstr(status));
        }
    }
    return true;
}
