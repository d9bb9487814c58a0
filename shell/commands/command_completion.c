#include "shell/commands/command_completion.h"

#include <stdlib.h>

#include "shell/analysis/analysis.h"
#include "shell/commands/command.h"
#include "shell/sql/parameters.h"

/* What the words before the cursor say. */
struct typed_line {
    const struct command *command;
    const struct analysis *analysis;
    const struct option_spec *awaiting_value;
    size_t argument_count;
    bool has_each;
    bool options_ended;
};

static void offer_commands(struct buffer *out)
{
    buffer_append_string(out, "words\n");
    for (size_t i = 0; commands[i]; i++) {
        buffer_printf(out, "%s\t%s\n", commands[i]->name, commands[i]->summary);
    }
}

static void offer_options(struct buffer *out, const struct command *command)
{
    buffer_append_string(out, "words\n");
    const struct option_spec *option;
    for (size_t i = 0; (option = options_at(&command->syntax, i)); i++) {
        buffer_printf(out, "--%s\t", option->name);
        option_append_description(out, option);
        buffer_append_char(out, '\n');
    }
}

static void offer_analyses(struct buffer *out)
{
    buffer_append_string(out, "words\n");
    const struct analysis *analysis;
    for (size_t i = 0; (analysis = analysis_at(i)); i++) {
        buffer_printf(out, "%s\t%s\n", analysis->name, analysis->summary);
    }
}

/* Their names, and after the = of one, its choices. */
static void offer_parameters(struct buffer *out, const struct analysis *analysis, const char *typed)
{
    for (size_t i = 0; i < analysis->parameters.count; i++) {
        const struct analysis_parameter *parameter = &analysis->parameters.items[i];
        if (!strchr(typed, '=')) {
            buffer_printf(out, "%s=\t%s\n", parameter->name, parameter->help);
            continue;
        }
        for (size_t j = 0; j < parameter->choices.count; j++) {
            buffer_printf(out, "%s=%s\n", parameter->name, parameter->choices.items[j]);
        }
    }
}

/* Goes by how the help writes the value: FILE.sql, OUT, BEFORE.db, DIR. */
static bool offer_paths(struct buffer *out, const char *placeholder)
{
    static const char *const signs_of_files[] = {"FILE", "OUT", "TRACE", "GLOB", ".db"};
    for (size_t i = 0; i < COUNT_OF(signs_of_files); i++) {
        if (strstr(placeholder, signs_of_files[i])) {
            buffer_append_string(out, "files\n");
            return true;
        }
    }
    if (strstr(placeholder, "DIR")) {
        buffer_append_string(out, "folders\n");
        return true;
    }
    return false;
}

static void offer_values(struct buffer *out, const struct typed_line *line,
                         const struct option_spec *option, const char *typed)
{
    if (option->value_name && offer_paths(out, option->value_name)) {
        return;
    }
    buffer_append_string(out, "words\n");
    for (size_t i = 0; option->choices && option->choices[i]; i++) {
        buffer_printf(out, "%s\n", option->choices[i]);
    }
    if (option == parameter_options && line->analysis) {
        offer_parameters(out, line->analysis, typed);
    }
}

/* The word of the usage line that an argument stands for, or "". The caller frees it. */
static char *placeholder_at(const char *usage, size_t position)
{
    for (; position > 0 && *usage; position--) {
        const char *end = strchrnul(usage, ' ');
        if (!memmem(usage, (size_t)(end - usage), "...", 3)) {
            usage = end + (*end == ' ');
        }
    }
    return xasprintf("%.*s", (int)strcspn(usage, " "), usage);
}

static void offer_argument(struct buffer *out, const struct typed_line *line, const char *typed)
{
    /* --each takes the place of the database. */
    char *placeholder =
        placeholder_at(line->command->arguments, line->argument_count + line->has_each);
    if (line->analysis) {
        buffer_append_string(out, "words\n");
        offer_parameters(out, line->analysis, typed);
    } else if (strstr(placeholder, "ANALYSIS")) {
        offer_analyses(out);
    } else if (offer_paths(out, placeholder)) {
        /* The shell lists them. */
    } else if (!*typed && !line->options_ended && (!*placeholder || *placeholder == '-')) {
        offer_options(out, line->command);
    } else {
        buffer_append_string(out, "words\n");
    }
    free(placeholder);
}

static void take_word(struct typed_line *line, const char *word)
{
    const char *value = NULL;
    const struct option_spec *option =
        line->options_ended ? NULL : options_find(&line->command->syntax, word, &value);
    if (option) {
        line->awaiting_value = option->type != OPTION_FLAG && !value ? option : NULL;
        line->has_each |= strcmp(option->name, "each") == 0;
    } else if (line->awaiting_value) {
        line->awaiting_value = NULL;
    } else if (!line->options_ended && strcmp(word, "--") == 0) {
        line->options_ended = true;
    } else {
        if (line->command == &run_command && !line->analysis) {
            line->analysis = analysis_named(word);
        }
        line->argument_count++;
    }
}

static void complete_command(struct buffer *out, const struct command *command,
                             const char *const *words)
{
    struct typed_line line = {.command = command};
    for (; words[1]; words++) {
        take_word(&line, *words);
    }
    const char *typed = *words;
    const char *value = NULL;
    const struct option_spec *option = options_find(&command->syntax, typed, &value);
    if (line.awaiting_value) {
        offer_values(out, &line, line.awaiting_value, typed);
    } else if (line.options_ended || *typed != '-') {
        offer_argument(out, &line, typed);
    } else if (option && value) {
        offer_values(out, &line, option, value);
    } else {
        offer_options(out, command);
    }
}

void complete_command_line(struct buffer *out, const char *const *words)
{
    const struct command *command = command_named(words[0]);
    if (!words[1] && *words[0] == '-') {
        buffer_append_string(out,
                             "words\n--help\tList the commands\n--version\tShow the version\n");
    } else if (!words[1]) {
        offer_commands(out);
        buffer_append_string(out, "help\tList the commands, or the options of one\n");
    } else if (command) {
        complete_command(out, command, words + 1);
    } else if (strcmp(words[0], "help") == 0 && !words[2]) {
        offer_commands(out);
    } else {
        buffer_append_string(out, "words\n");
    }
}
