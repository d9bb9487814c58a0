#include "shell/terminal/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "shell/terminal/display.h"
#include "shell/terminal/suggestion.h"

enum {
    HELP_INDENT = 28,
};

static const struct option_spec help_option = {"help", .letter = 'h', .help = "Show this help."};

/* Visits every option of a syntax. It starts with only `syntax` set. */
struct option_walk {
    const struct syntax *syntax;
    size_t group;
    size_t next;
    const struct option_spec *option;
    size_t offset; /* of its member in the settings */
};

static bool next_option(struct option_walk *walk)
{
    for (; walk->group < MAX_OPTION_GROUPS; walk->group++, walk->next = 0) {
        const struct option_group *group = &walk->syntax->groups[walk->group];
        if (group->options && group->options[walk->next].name) {
            walk->option = &group->options[walk->next++];
            walk->offset = group->offset + walk->option->offset;
            return true;
        }
    }
    return false;
}

/* A word that begins with a dash, taken apart. */
struct option_word {
    bool is_long;
    struct text name;
    const char *value; /* NULL unless the word holds one too */
};

/* Fails for what is no option despite its dash: "-", "-2s", "-- a comment, then SQL". */
static bool split_option(const char *word, struct option_word *parts)
{
    if (starts_with(word, "--")) {
        struct text name = {word + 2, strcspn(word + 2, "= \t\r\n")};
        const char *end = name.data + name.length;
        *parts = (struct option_word){true, name, *end == '=' ? end + 1 : NULL};
        return name.length > 0 && (*end == '=' || !*end);
    }
    if (word[0] != '-' || !isalpha((unsigned char)word[1])) {
        return false;
    }
    const char *value = word[2] ? word + 2 + (word[2] == '=') : NULL;
    *parts = (struct option_word){false, {word + 1, 1}, value};
    return true;
}

static bool names_option(const struct option_word *parts, const struct option_spec *option)
{
    if (!parts->is_long) {
        return parts->name.data[0] == option->letter;
    }
    return strlen(option->name) == parts->name.length &&
           starts_with(parts->name.data, option->name);
}

static bool find_option(struct option_walk *walk, const struct option_word *parts)
{
    while (next_option(walk)) {
        if (names_option(parts, walk->option)) {
            return true;
        }
    }
    return false;
}

const struct option_spec *options_at(const struct syntax *syntax, size_t index)
{
    for (struct option_walk walk = {.syntax = syntax}; next_option(&walk); index--) {
        if (index == 0) {
            return walk.option;
        }
    }
    return index == 0 ? &help_option : NULL;
}

const struct option_spec *options_find(const struct syntax *syntax, const char *word,
                                       const char **value)
{
    struct option_word parts;
    struct option_walk walk = {.syntax = syntax};
    if (!split_option(word, &parts)) {
        return NULL;
    }
    *value = parts.value;
    if (find_option(&walk, &parts)) {
        return walk.option;
    }
    return names_option(&parts, &help_option) ? &help_option : NULL;
}

static bool refuse_unknown(const struct syntax *syntax, const char *word, struct error *error)
{
    const char *name = word + strspn(word, "-");
    struct suggestion suggestion = {.typed = {name, strcspn(name, "=")}};
    const struct option_spec *option;
    for (size_t i = 0; (option = options_at(syntax, i)); i++) {
        suggestion_consider(&suggestion, option->name);
    }
    error_set(error, "unknown option %.*s", (int)strcspn(word, "="), word);
    if (access(word, F_OK) == 0) {
        return error_set(error, "%s; did you mean the file ./%s?", error->message, word);
    }
    for (size_t i = 0; (option = options_at(syntax, i)); i++) {
        for (const char *const *choice = option->choices; choice && *choice; choice++) {
            if (strcmp(name, *choice) == 0) {
                return error_set(error, "%s; did you mean --%s %s?", error->message, option->name,
                                 name);
            }
        }
    }
    suggestion_add_to(&suggestion, "--", error);
    return false;
}

static void append_choices(struct buffer *out, const char *const *choices)
{
    for (size_t i = 0; choices[i]; i++) {
        buffer_printf(out, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    }
}

static bool parse_choice(const char *value, const char *const *choices, struct choice *choice,
                         struct error *error)
{
    for (int i = 0; choices[i]; i++) {
        if (strcmp(value, choices[i]) == 0) {
            *choice = (struct choice){choices[i], i};
            return true;
        }
    }
    struct buffer names = {0};
    append_choices(&names, choices);
    error_set(error, "expected %s, not '%s'", buffer_string(&names), value);
    buffer_free(&names);
    return false;
}

static bool parse_count(const char *value, uint64_t maximum, uint64_t *count, struct error *error)
{
    char *end;
    errno = 0;
    *count = strtoull(value, &end, 10);
    if (!isdigit((unsigned char)*value) || *end || errno || *count < 1 || *count > maximum) {
        return error_set(error, "expected a whole number from 1 to %" PRIu64 ", not '%s'", maximum,
                         value);
    }
    return true;
}

static bool store_value(const struct option_spec *option, const char *value, void *member,
                        struct error *error)
{
    if (option->check && !option->check(value, error)) {
        return false;
    }
    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)member = true;
        break;
    case OPTION_TEXT:
        *(const char **)member = value;
        break;
    case OPTION_LIST:
        *ARRAY_ADD(*(word_list *)member) = value;
        break;
    case OPTION_CHOICE:
        return parse_choice(value, option->choices, member, error);
    case OPTION_COUNT:
        return parse_count(value, option->maximum, member, error);
    }
    return true;
}

/* Takes its value from the word after `*words` if it needs one. */
static bool read_option(const struct option_spec *option, const char *value,
                        const char *const **words, void *member, struct error *error)
{
    if (option->type == OPTION_FLAG) {
        return value ? error_set(error, "--%s takes no value", option->name)
                     : store_value(option, NULL, member, error);
    }
    const char *next = (*words)[1];
    struct option_word unused;
    if (!value && next && !split_option(next, &unused)) {
        value = *++*words;
    }
    if (!value || !*value) {
        return error_set(error, "--%s needs a value (%s)", option->name, option->value_name);
    }
    return store_value(option, value, member, error) || error_wrap(error, "--%s", option->name);
}

bool options_parse(const struct syntax *syntax, const char *const *words, void *settings,
                   struct command_line *line, struct error *error)
{
    for (bool options_ended = false; *words && !line->wants_help; words++) {
        struct option_word parts;
        struct option_walk walk = {.syntax = syntax};
        bool may_be_option = !options_ended && split_option(*words, &parts);
        if (!options_ended && strcmp(*words, "--") == 0) {
            options_ended = true;
        } else if (may_be_option && find_option(&walk, &parts)) {
            void *member = (char *)settings + walk.offset;
            if (!read_option(walk.option, parts.value, &words, member, error)) {
                return false;
            }
        } else if (!may_be_option || strchr(*words, '\n')) {
            *ARRAY_ADD(line->arguments) = *words;
        } else if (names_option(&parts, &help_option)) {
            line->wants_help = true;
        } else {
            line->unknown_name = parts.is_long ? parts.name : line->unknown_name;
            return refuse_unknown(syntax, *words, error);
        }
    }
    return true;
}

void options_free(const struct syntax *syntax, void *settings, struct command_line *line)
{
    for (struct option_walk walk = {.syntax = syntax}; next_option(&walk);) {
        if (walk.option->type == OPTION_LIST) {
            free(((word_list *)((char *)settings + walk.offset))->items);
        }
    }
    free(line->arguments.items);
}

void option_append_description(struct buffer *out, const struct option_spec *option)
{
    if (option->choices) {
        append_choices(out, option->choices);
        buffer_append_string(out, ". ");
    }
    buffer_append_string(out, option->help);
}

static void append_option_help(struct buffer *out, const struct option_spec *option)
{
    size_t start = out->length;
    if (option->letter) {
        buffer_printf(out, "  -%c, --%s", option->letter, option->name);
    } else {
        buffer_printf(out, "      --%s", option->name);
    }
    buffer_printf(out, " %s ", option->value_name ? option->value_name : "");
    size_t used = out->length - start;
    append_repeated(out, ' ', used < HELP_INDENT ? HELP_INDENT - used : 0);

    struct buffer help = {0};
    option_append_description(&help, option);
    append_wrapped(out, buffer_string(&help), HELP_INDENT, HELP_WIDTH);
    buffer_free(&help);
}

void options_append_help(struct buffer *out, const struct syntax *syntax)
{
    const struct option_spec *option;
    for (size_t i = 0; (option = options_at(syntax, i)); i++) {
        append_option_help(out, option);
    }
}
