/*
 * Command lines, from tables. A table says where in a command's settings each value goes, so one
 * row gives an option its parsing, its checks and its line of help.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "common/text.h"

typedef ARRAY(const char *) word_list;

/* Each says what type of member it fills. An option that is not given leaves it alone. */
enum option_type {
    OPTION_FLAG,   /* bool */
    OPTION_TEXT,   /* const char * */
    OPTION_LIST,   /* word_list, for an option that may be repeated */
    OPTION_CHOICE, /* struct choice */
    OPTION_COUNT,  /* uint64_t, from 1 to `maximum` */
};

struct choice {
    const char *name; /* NULL if none was made */
    int index;
};

struct option_spec {
    const char *name; /* without its dashes; NULL ends a table */
    const char *value_name;
    const char *help;
    size_t offset;
    const char *const *choices; /* ends with NULL */
    uint64_t maximum;
    bool (*check)(const char *value, struct error *error);
    enum option_type type;
    char letter;
};

/* A table whose offsets count from `offset` in the settings, so that commands can share it. */
struct option_group {
    const struct option_spec *options;
    size_t offset;
};

enum {
    MAX_OPTION_GROUPS = 4,
};

struct syntax {
    struct option_group groups[MAX_OPTION_GROUPS];
};

struct command_line {
    word_list arguments;
    bool wants_help;
    struct text unknown_name; /* of the long option that was refused, if one was */
};

/*
 * Reads `words`, which ends with NULL and must outlive the results. Whether or not it succeeds,
 * options_free() follows.
 */
bool options_parse(const struct syntax *syntax, const char *const *words, void *settings,
                   struct command_line *line, struct error *error);
void options_free(const struct syntax *syntax, void *settings, struct command_line *line);

/* Gives each option in the order of the help, counting from 0, and then NULL. */
const struct option_spec *options_at(const struct syntax *syntax, size_t index);

/* The option that `word` names, or NULL. `*value` is what follows the name in the word, or NULL. */
const struct option_spec *options_find(const struct syntax *syntax, const char *word,
                                       const char **value);

/* Its choices, if it has any, and its help. */
void option_append_description(struct buffer *out, const struct option_spec *option);

enum {
    HELP_WIDTH = 80,
};

void options_append_help(struct buffer *out, const struct syntax *syntax);
