#include <fcntl.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/ending.h"
#include "shell/commands/command.h"
#include "shell/commands/command_completion.h"
#include "shell/commands/usage.h"
#include "shell/output/output.h"
#include "shell/terminal/display.h"
#include "shell/terminal/message.h"
#include "shell/terminal/suggestion.h"

static enum exit_status print_and_free(struct buffer *text, struct error *error)
{
    bool written = write_results(stdout, text, error);
    buffer_free(text);
    return written ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status print_version(struct error *error)
{
    struct buffer text = {0};
    buffer_printf(&text, "tracelite %s (SQLite %s)\n", TRACELITE_VERSION, sqlite3_libversion());
    return print_and_free(&text, error);
}

static enum exit_status print_overview(struct error *error)
{
    struct buffer text = {0};
    buffer_append_string(&text, "Usage: tracelite COMMAND [ARGUMENT]... [OPTION]...\n\n"
                                "Index a Linux trace into one SQLite file, then query it.\n\n"
                                "Commands:\n");
    for (size_t i = 0; commands[i]; i++) {
        buffer_printf(&text, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    }
    buffer_append_string(&text,
                         "\nFor example:\n"
                         "  tracelite index ~/lttng-traces/my-session -o t.db\n"
                         "  tracelite info t.db\n"
                         "  tracelite query t.db 'SELECT name, cpu_dur FROM processes'\n\n"
                         "'tracelite help COMMAND' lists a command's options, 'man tracelite'\n"
                         "has them all, and 'tracelite --version' gives the version.\n");
    return print_and_free(&text, error);
}

static enum exit_status print_command_help(const struct command *command, struct error *error)
{
    struct buffer text = {0};
    buffer_printf(&text, "Usage: tracelite %s %s [OPTION]...\n\n%s.\n\nOptions:\n", command->name,
                  command->arguments, command->summary);
    options_append_help(&text, &command->syntax);
    buffer_printf(&text, "\n%s", command->details);
    return print_and_free(&text, error);
}

static enum exit_status print_completions(const char *const *words, struct error *error)
{
    struct buffer text = {0};
    complete_command_line(&text, words);
    return print_and_free(&text, error);
}

static bool check_argument_count(const struct command *command, const word_list *arguments,
                                 struct error *error)
{
    if (arguments->count < command->min_arguments) {
        return error_set(error, "%s needs %s", command->name, command->arguments);
    }
    if (arguments->count > command->max_arguments) {
        return error_set(error, "unexpected argument '%s': %s takes %s",
                         arguments->items[command->max_arguments], command->name,
                         command->arguments);
    }
    return true;
}

/* A suggestion, or another command to try, is help enough. */
static void point_to_help(const char *command_name, struct error *error)
{
    if (error->message[strlen(error->message) - 1] != '?' &&
        !strstr(error->message, "'tracelite ")) {
        error_set(error, "%s; see 'tracelite %s%s--help'", error->message, command_name,
                  *command_name ? " " : "");
    }
}

static enum exit_status start_command(const struct command *command, const char *const *words,
                                      struct error *error)
{
    void *settings = xcalloc(1, command->settings_size);
    struct command_line line = {0};
    enum exit_status status = EXIT_WRONG_USAGE;
    if (options_parse(&command->syntax, words, settings, &line, error)) {
        if (line.wants_help) {
            struct buffer text = {0};
            status = command->explain && command->explain(&text, &line.arguments)
                         ? print_and_free(&text, error)
                         : print_command_help(command, error);
        } else if (check_argument_count(command, &line.arguments, error)) {
            status = command->run(settings, &line.arguments, error);
        }
    } else if (line.unknown_name.data && command->explain_option) {
        command->explain_option(line.unknown_name, error);
    }
    if (status == EXIT_WRONG_USAGE) {
        point_to_help(command->name, error);
    }
    options_free(&command->syntax, settings, &line);
    free(settings);
    return status;
}

static const struct command *find_command(const char *name, struct error *error)
{
    const struct command *command = command_named(name);
    if (command) {
        return command;
    }
    struct suggestion suggestion = {.typed = text_of(name)};
    for (size_t i = 0; commands[i]; i++) {
        suggestion_consider(&suggestion, commands[i]->name);
    }
    suggestion_consider(&suggestion, "--help");
    suggestion_consider(&suggestion, "--version");
    error_set(error,
              name[0] == '-' ? "expected a command, not the option %s" : "unknown command '%s'",
              name);
    if (is_database_name(name)) {
        error_set(error, "the command comes first, as in 'tracelite info %s'", name);
    } else {
        suggestion_add_to(&suggestion, "", error);
    }
    point_to_help("", error);
    return NULL;
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static bool asks_for_version(const char *word)
{
    return strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0 ||
           strcmp(word, "version") == 0;
}

static enum exit_status dispatch(const char *const *words, struct error *error)
{
    if (!words[0]) {
        error_set(error, "no command was given");
        point_to_help("", error);
        return EXIT_WRONG_USAGE;
    }
    if (asks_for_version(words[0])) {
        return print_version(error);
    }
    if (strcmp(words[0], "--complete") == 0 && words[1]) {
        return print_completions(words + 1, error);
    }
    bool wants_help = asks_for_help(words[0]);
    if (wants_help && (!words[1] || asks_for_help(words[1]) || asks_for_version(words[1]))) {
        return print_overview(error);
    }
    const struct command *command = find_command(words[wants_help], error);
    if (!command) {
        return EXIT_WRONG_USAGE;
    }
    return wants_help ? print_command_help(command, error)
                      : start_command(command, words + 1, error);
}

/* Otherwise a database could be opened as descriptor 2, and take in the warnings. */
static void occupy_closed_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        /* Opened the wrong way round, so that using it still fails. */
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_RDONLY : O_WRONLY) < 0) {
            return;
        }
    }
}

int main(int argc, char **argv)
{
    occupy_closed_descriptors();
    /* A closed pipe ends the program quietly, even under a parent that ignores the signal. */
    signal(SIGPIPE, SIG_DFL);
    end_cleanly_on_signals();
    /* Counting its memory would cost SQLite a lock on every allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

    struct error error;
    enum exit_status status = dispatch((const char *const *)argv + (argc > 0), &error);
    if (status != EXIT_DONE) {
        print_message("%s", error.message);
    }
    return (int)status;
}
