/* Reads the header comment of each analysis that was built into the program. */
#include "shell/analysis/analysis.h"

#include <stdlib.h>

#include "queries/analyses.h"
#include "shell/terminal/message.h"
#include "shell/terminal/suggestion.h"

static const char *const type_names[] = {
    [PARAMETER_TEXT] = "text",         [PARAMETER_INTEGER] = "integer",
    [PARAMETER_DURATION] = "duration", [PARAMETER_ROWS] = "rows",
    [PARAMETER_TID] = "tid",           [PARAMETER_PID] = "pid",
    [PARAMETER_THREAD] = "thread",     [PARAMETER_EVENT] = "event",
    [PARAMETER_FUNCTION] = "function",
};

struct entry {
    struct analysis analysis;
    char *header; /* a copy, cut up into the strings of the analysis */
};

static ARRAY(struct entry) catalog;

/* Ends `*rest` at the separator and moves past that. Without one, `*rest` becomes NULL. */
static char *cut(char **rest, const char *separator)
{
    char *start = *rest;
    char *end = start ? strstr(start, separator) : NULL;
    *rest = end ? end + strlen(separator) : NULL;
    if (end) {
        *end = '\0';
    }
    return start;
}

/* NAME TYPE [= DEFAULT], HELP */
static bool read_parameter(struct analysis *analysis, char *rest)
{
    char *declaration = cut(&rest, ", ");
    const char *name = cut(&declaration, " ");
    const char *type = cut(&declaration, " = ");
    for (size_t i = 0; type && rest && i < COUNT_OF(type_names); i++) {
        if (strcmp(type, type_names[i]) == 0) {
            *ARRAY_ADD(analysis->parameters) = (struct analysis_parameter){
                name, declaration, rest, .type = (enum parameter_type)i};
            return true;
        }
    }
    return false;
}

static void read_words(word_list *words, char *rest)
{
    while (rest) {
        *ARRAY_ADD(*words) = cut(&rest, " ");
    }
}

/* NAME VALUE... */
static bool read_choices(struct analysis *analysis, char *rest)
{
    const char *name = cut(&rest, " ");
    for (size_t i = 0; i < analysis->parameters.count; i++) {
        if (strcmp(analysis->parameters.items[i].name, name) == 0) {
            read_words(&analysis->parameters.items[i].choices, rest);
            return true;
        }
    }
    return false;
}

static bool read_setting(struct analysis *analysis, const char *key, char *value)
{
    if (strcmp(key, "needs") == 0) {
        read_words(ARRAY_ADD(analysis->needs), value);
    } else if (strcmp(key, "choices") == 0) {
        return read_choices(analysis, value);
    } else if (strcmp(key, "one of") == 0) {
        read_words(&analysis->one_of, value);
    } else if (strcmp(key, "spare") == 0) {
        read_words(&analysis->presentation.spare_columns, value);
    } else if (strcmp(key, "bars") == 0) {
        analysis->presentation.bar_column = cut(&value, " ");
        analysis->presentation.full_bar = value ? strtod(value, NULL) : 0;
    } else {
        return strcmp(key, "param") == 0 && read_parameter(analysis, value);
    }
    return true;
}

/* The lines of the opening comment, without their stars. */
static char *copy_header(const char *sql)
{
    struct buffer header = {0};
    for (const char *at = strchrnul(sql, '\n'); starts_with(at, "\n *") && at[3] != '/';) {
        const char *start = at + 3 + (at[3] == ' ');
        at = strchrnul(start, '\n');
        buffer_printf(&header, "%.*s\n", (int)(at - start), start);
    }
    return buffer_release(&header);
}

/* A summary, perhaps a paragraph of details, and then a setting a line. */
static bool read_header(struct analysis *analysis, char *rest)
{
    analysis->summary = cut(&rest, "\n\n");
    char *details = rest && strstr(rest, "\n\n") ? cut(&rest, "\n\n") : NULL;
    for (char *at = details; at && (at = strchr(at, '\n'));) {
        *at = ' ';
    }
    analysis->details = details ? details : "";
    while (rest && *rest) {
        char *value = cut(&rest, "\n");
        const char *key = cut(&value, ": ");
        if (!value || !read_setting(analysis, key, value)) {
            return false;
        }
    }
    return analysis->needs.count > 0;
}

static void load_catalog(void)
{
    for (const struct embedded_file *file = analysis_files; file->name; file++) {
        struct entry *entry = ARRAY_ADD(catalog);
        entry->header = copy_header(file->text);
        entry->analysis.name = xstrndup(file->name, strcspn(file->name, "."));
        entry->analysis.sql = file->text;
        if (!read_header(&entry->analysis, entry->header)) {
            print_message("this build is faulty: cannot read the header of queries/%s", file->name);
            exit(EXIT_FAILURE);
        }
    }
}

const struct analysis *analysis_at(size_t index)
{
    if (catalog.count == 0) {
        load_catalog();
    }
    return index < catalog.count ? &catalog.items[index].analysis : NULL;
}

const struct analysis *analysis_named(const char *name)
{
    size_t index = 0;
    while (analysis_at(index) && strcmp(analysis_at(index)->name, name) != 0) {
        index++;
    }
    return analysis_at(index);
}

const struct analysis *analysis_find(const char *name, struct error *error)
{
    const struct analysis *analysis = analysis_named(name);
    if (analysis) {
        return analysis;
    }
    struct suggestion suggestion = {.typed = text_of(name)};
    struct buffer longer_names = {0};
    for (size_t i = 0; (analysis = analysis_at(i)); i++) {
        suggestion_consider(&suggestion, analysis->name);
        if (strlen(name) > 1 && strcasestr(analysis->name, name)) {
            buffer_printf(&longer_names, "%s%s", longer_names.length ? " or " : "", analysis->name);
        }
    }
    error_set(error, "unknown analysis '%s'", name);
    if (longer_names.length > 0) {
        error_set(error, "%s; did you mean %s?", error->message, buffer_string(&longer_names));
    } else if (!suggestion_add_to(&suggestion, "", error)) {
        error_set(error, "%s; 'tracelite run' lists them", error->message);
    }
    buffer_free(&longer_names);
    return NULL;
}
