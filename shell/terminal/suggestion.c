#include "shell/terminal/suggestion.h"

#include <ctype.h>
#include <strings.h>
#include <sys/param.h>

enum {
    SHORTEST_ABBREVIATION = 3,
};

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours. Case is ignored. */
static size_t edit_distance(struct text a, struct text b)
{
    size_t rows[3][SUGGESTION_MAX_LENGTH] = {{0}};
    for (size_t i = 0; i <= a.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b.length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
                         above[j - 1] + !same_letter(a.data[i - 1], b.data[j - 1]));
            if (i > 1 && j > 1 && same_letter(a.data[i - 1], b.data[j - 2]) &&
                same_letter(a.data[i - 2], b.data[j - 1])) {
                row[j] = MIN(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return rows[a.length % 3][b.length];
}

/* "duration" for "dur", or "sched_switch" for "event_sched_switch". */
static bool one_abbreviates_the_other(struct text a, struct text b)
{
    size_t length = MIN(a.length, b.length);
    return length >= SHORTEST_ABBREVIATION &&
           (strncasecmp(a.data, b.data, length) == 0 ||
            strncasecmp(a.data + a.length - length, b.data + b.length - length, length) == 0);
}

void suggestion_consider(struct suggestion *suggestion, const char *name)
{
    struct text typed = suggestion->typed;
    struct text real = text_of(name);
    if (real.length == 0 || MAX(typed.length, real.length) >= SUGGESTION_MAX_LENGTH) {
        return;
    }
    size_t distance = edit_distance(typed, real);
    bool is_close = distance <= (typed.length + 1) / 3 || one_abbreviates_the_other(typed, real);
    if (is_close && (!suggestion->best[0] || distance < suggestion->distance)) {
        memcpy(suggestion->best, name, real.length + 1);
        suggestion->distance = distance;
    }
}

bool suggestion_add_to(const struct suggestion *suggestion, const char *prefix, struct error *error)
{
    if (suggestion->best[0]) {
        error_set(error, "%s; did you mean %s%s?", error->message, prefix, suggestion->best);
    }
    return suggestion->best[0];
}
