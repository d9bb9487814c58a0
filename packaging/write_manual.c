/*
 * write_manual TEMPLATE PAGE
 *
 * Copies the template, with the program's own tables in place of the lines @SYNOPSIS, @COMMANDS
 * and @ANALYSES. So the manual page says what --help says.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "shell/analysis/analysis.h"
#include "shell/commands/command.h"

/* Escapes text, so that roff takes none of it for a request and a copied command still runs. */
static void put_text(FILE *page, struct text text)
{
    static const char *const escapes[] = {['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq",
                                          ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha"};
    if (text.length > 0 && *text.data == '.') {
        fputs("\\&", page);
    }
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte < COUNT_OF(escapes) && escapes[byte]) {
            fputs(escapes[byte], page);
        } else {
            fputc(byte, page);
        }
    }
}

static void put_between(FILE *page, const char *before, const char *text, const char *after)
{
    fputs(before, page);
    put_text(page, text_of(text));
    fputs(after, page);
}

static void put_usage(FILE *page, const struct command *command)
{
    put_between(page, "\\fBtracelite ", command->name, "\\fR ");
    put_between(page, "", command->arguments, " [OPTION]...\n");
}

static void put_synopsis(FILE *page)
{
    for (size_t i = 0; commands[i]; i++) {
        put_usage(page, commands[i]);
    }
}

static void put_option(FILE *page, const struct option_spec *option)
{
    fputs(".TP\n", page);
    if (option->letter) {
        fprintf(page, "\\fB\\-%c\\fR, ", option->letter);
    }
    put_between(page, "\\fB\\-\\-", option->name, "\\fR");
    if (option->value_name) {
        put_between(page, " \\fI", option->value_name, "\\fR");
    }
    struct buffer description = {0};
    option_append_description(&description, option);
    put_between(page, "\n", buffer_string(&description), "\n");
    buffer_free(&description);
}

/* Indented lines are examples. The forms of a time have a section of their own. */
static void put_details(FILE *page, const char *rest)
{
    while (*rest) {
        struct text line = {rest, strcspn(rest, "\n")};
        if (starts_with(rest, TIME_FORMS_HELP)) {
            fputs("T is a time, as under\n.BR TIMES .\n", page);
            line.length = strlen(TIME_FORMS_HELP) - 1;
        } else if (line.length == 0) {
            fputs(".PP\n", page);
        } else {
            bool is_example = *rest == ' ';
            fputs(is_example ? ".EX\n" : "", page);
            put_text(page, line);
            fputs(is_example ? "\n.EE\n" : "\n", page);
        }
        rest += line.length + (rest[line.length] == '\n');
    }
}

static void put_commands(FILE *page)
{
    for (size_t i = 0; commands[i]; i++) {
        put_between(page, ".SS ", commands[i]->name, "\n");
        put_usage(page, commands[i]);
        put_between(page, ".PP\n", commands[i]->summary, ".\n");
        put_details(page, commands[i]->details);
        const struct option_spec *option;
        for (size_t j = 0; (option = options_at(&commands[i]->syntax, j)); j++) {
            if (strcmp(option->name, "help") != 0) {
                put_option(page, option);
            }
        }
    }
}

static void put_analyses(FILE *page)
{
    const struct analysis *analysis;
    for (size_t i = 0; (analysis = analysis_at(i)); i++) {
        put_between(page, ".TP\n\\fB", analysis->name, "\\fR");
        size_t count = analysis->parameters.count;
        for (size_t j = 0; j < count; j++) {
            put_between(page, j == 0 ? " (" : ", ", analysis->parameters.items[j].name,
                        j + 1 == count ? ")" : "");
        }
        put_between(page, "\n", analysis->summary, "\n");
    }
}

static void put_line(FILE *page, const char *line)
{
    if (strcmp(line, "@SYNOPSIS\n") == 0) {
        put_synopsis(page);
    } else if (strcmp(line, "@COMMANDS\n") == 0) {
        put_commands(page);
    } else if (strcmp(line, "@ANALYSES\n") == 0) {
        put_analyses(page);
    } else {
        fputs(line, page);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        errx(EXIT_WRONG_USAGE, "needs TEMPLATE PAGE");
    }
    FILE *template = fopen(argv[1], "r");
    if (!template) {
        err(EXIT_FAILED, "cannot read %s", argv[1]);
    }
    FILE *page = fopen(argv[2], "w");
    if (!page) {
        err(EXIT_FAILED, "cannot write %s", argv[2]);
    }
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, template) >= 0;) {
        put_line(page, line);
    }
    free(line);
    if (ferror(template) || ferror(page) || fclose(page) != 0) {
        err(EXIT_FAILED, "cannot make %s from %s", argv[2], argv[1]);
    }
    fclose(template);
    return EXIT_DONE;
}
