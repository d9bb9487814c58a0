#include "shell/interactive/dot_commands.h"

#include <stdlib.h>

#include "shell/sql/words.h"
#include "shell/terminal/suggestion.h"

#define BLANKS " \t\n"

enum {
    HELP_INDENT = 28,
    MAX_ARGUMENTS = 64,
};

static dot_action dot_help;
static void complete_command_name(struct completion *completion);

static const char *const off[] = {"off", NULL};
static const char *const on_or_off[] = {"on", "off", NULL};

static const struct dot_command {
    const char *name;
    const char *arguments;
    const char *summary; /* NULL for another name of a command */
    dot_action *run;
    size_t min_arguments;
    size_t max_arguments;
    void (*complete)(struct completion *completion);
    const char *const *words; /* to complete, in place of that */
    bool is_timed;
} commands[] = {
    {".tables", "[PATTERN]", "List the relations, or those that match, as event_sched_* would.",
     dot_tables, 0, 1, .complete = complete_relation},
    {".helpers", "", "List the time-range helpers and other functions.", dot_helpers, 0,
     .max_arguments = 0},
    {".describe", "NAME", "Explain each column of a relation or helper.", dot_describe, 1, 1,
     .complete = complete_relation_or_helper},
    {".schema", "[PATTERN]", "Show the SQL that defines relations.", dot_schema, 0, 1,
     .complete = complete_relation},
    {".info", "", "Show the machine, the span, and what was lost or never recorded.", dot_info, 0,
     .max_arguments = 0},
    {".run", "[NAME [NAME=VALUE]...]", "Run an analysis, or list them. --help explains one.",
     dot_run, 0, MAX_ARGUMENTS, complete_analysis, .is_timed = true},
    {".state", "T", "Show every CPU and thread at an instant.", dot_state, 1, 1, .is_timed = true},
    {".window", "[A [B] | off]",
     "Clip every relation to the times from A to B, such as 1.5s 1.6s; - is the trace's own start "
     "or end.",
     dot_window, 0, 2, .words = off},
    {".param", "[NAME=VALUE]...",
     "Give :NAME a value, or list them all. '.param unset NAME' forgets one.", dot_param, 0,
     MAX_ARGUMENTS, .complete = complete_parameter},
    {".mode", "[FORMAT] [OPTION]...",
     "Choose table, csv, tsv, json, ndjson or markdown, with --units, --raw or --crlf.", dot_mode,
     0, MAX_ARGUMENTS, .complete = complete_mode},
    {".output", "[FILE]", "Write results to a file, or with no FILE to the screen again.",
     dot_output, 0, 1, .complete = complete_path},
    {".read", "FILE", "Run the SQL and dot commands in a file.", dot_read, 1, 1,
     .complete = complete_path},
    {".attach", "FILE AS NAME",
     "Open another database, whose relations are then NAME.threads and so on.", dot_attach, 2, 3,
     .complete = complete_path},
    {".timer", "on|off", "Show how long each query takes.", dot_timer, 1, 1, .words = on_or_off},
    {".help", "[COMMAND]", "Show this list, or one line of it.", dot_help, 0, 1,
     .complete = complete_command_name},
    {".quit", "", "Leave, as Ctrl-D does.", dot_quit, 0, .max_arguments = 0},
    {".exit", "", NULL, dot_quit, 0, .max_arguments = 0},
};

/* With or without its dot. */
static const struct dot_command *find_command(const char *name, struct error *error)
{
    struct suggestion suggestion = {.typed = text_of(name + (*name == '.'))};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (same_word(suggestion.typed, text_of(commands[i].name + 1))) {
            return &commands[i];
        }
        suggestion_consider(&suggestion, commands[i].name + 1);
    }
    error_set(error, "unknown command .%.200s", suggestion.typed.data);
    if (!suggestion_add_to(&suggestion, ".", error)) {
        error_set(error, "%s; .help lists them", error->message);
    }
    return NULL;
}

static const struct dot_command *command_of_line(const char *line)
{
    line += strspn(line, BLANKS);
    char *name = xstrndup(line, strcspn(line, BLANKS));
    struct error unknown;
    const struct dot_command *command = find_command(name, &unknown);
    free(name);
    return command;
}

bool dot_is_known(const char *line)
{
    return is_dot_command(line) && command_of_line(line);
}

static bool dot_help(struct shell *shell, const char *const *arguments, struct error *error)
{
    const struct dot_command *wanted = arguments[0] ? find_command(arguments[0], error) : NULL;
    if (arguments[0] && !wanted) {
        return false;
    }
    struct buffer text = {0};
    for (const struct dot_command *command = commands; command < commands + COUNT_OF(commands);
         command++) {
        if (command->summary && (!wanted || wanted->run == command->run)) {
            char *usage = xasprintf("%s %s", command->name, command->arguments);
            append_definition(&text, usage, command->summary, HELP_INDENT + 1, shell_width(shell));
            free(usage);
        }
    }
    if (!wanted) {
        buffer_append_char(&text, '\n');
        append_wrapped(
            &text,
            "All else is SQL, and ends with a semicolon. A time is 1.5s or 120ms from the "
            "start, -2s from the end, 17:46:23.001 on the wall clock, or @5231.004211 on "
            "the trace's. Tab completes, Ctrl-R searches the history, and Ctrl-C cancels.",
            0, shell_width(shell));
    }
    return shell_print(shell, &text, error);
}

/* Single quotes inside a word stay, since name='12' is how a parameter is made text. */
char *dot_next_word(const char **line)
{
    struct buffer word = {0};
    const char *start = *line + strspn(*line, BLANKS);
    const char *at = start;
    const char *home = getenv("HOME");
    if (home && starts_with(at, "~/")) {
        buffer_append_string(&word, home);
        at++;
    }
    while (*at && !strchr(BLANKS, *at)) {
        if (*at != '"' && *at != '\'') {
            at += *at == '\\' && at[1] && strchr(DOT_ESCAPED, at[1]);
            buffer_append_char(&word, *at++);
            continue;
        }
        const char *closing = strchr(at + 1, *at);
        if (!closing) {
            buffer_free(&word);
            *line = at + strlen(at);
            return NULL;
        }
        size_t dropped = *at == '"' || at == start;
        buffer_append(&word, at + dropped, (size_t)(closing + 1 - at) - 2 * dropped);
        at = closing + 1;
    }
    *line = at;
    return buffer_release(&word);
}

/* A semicolon or an SQL comment at the end is habit, and no argument. */
static bool is_at_end(const char *line)
{
    line += strspn(line, BLANKS ";");
    return !*line || starts_with(line, "-- ");
}

static bool split_words(const char *line, word_list *words, struct error *error)
{
    while (!is_at_end(line)) {
        char *word = dot_next_word(&line);
        if (!word) {
            return error_set(error, "a quote is not closed");
        }
        if (line[-1] == ';' && is_at_end(line)) {
            word[strlen(word) - 1] = '\0';
        }
        *ARRAY_ADD(*words) = word;
    }
    return true;
}

static bool check_argument_count(const struct dot_command *command, size_t count,
                                 struct error *error)
{
    if (count >= command->min_arguments && count <= command->max_arguments) {
        return true;
    }
    if (command->max_arguments == 0) {
        return error_set(error, "%s takes no arguments", command->name);
    }
    return error_set(error, "%s takes %s%s", command->name, command->arguments,
                     count > command->max_arguments ? "; an argument with spaces goes in quotes"
                                                    : "");
}

bool dot_execute(struct shell *shell, const char *line, bool *is_timed, struct error *error)
{
    word_list words = {0};
    bool is_split = split_words(line, &words, error);
    *ARRAY_ADD(words) = NULL;
    const struct dot_command *command =
        is_split && words.items[0] ? find_command(words.items[0], error) : NULL;
    bool done = false;
    if (command) {
        *is_timed = command->is_timed;
        done = check_argument_count(command, words.count - 2, error) &&
               command->run(shell, words.items + 1, error);
    }
    for (size_t i = 0; i < words.count; i++) {
        free((char *)words.items[i]);
    }
    free(words.items);
    return done;
}

static void complete_command_name(struct completion *completion)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (commands[i].summary) {
            completion_offer(completion, commands[i].name + (*completion->word.data != '.'), "");
        }
    }
}

void dot_complete(struct completion *completion, const char *typed)
{
    typed += strspn(typed, BLANKS);
    const char *word = typed + strlen(typed);
    while (word > typed && (word[-1] != ' ' || word[-2] == '\\')) {
        word--;
    }
    completion->word = text_of(word);
    completion->arguments = typed + strcspn(typed, BLANKS);
    if (word == typed) {
        complete_command_name(completion);
        return;
    }
    const struct dot_command *command = command_of_line(typed);
    if (command && command->complete) {
        command->complete(completion);
    } else if (command && command->words) {
        completion_offer_all(completion, command->words);
    }
}
