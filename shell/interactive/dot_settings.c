/* The dot commands that change what later statements see, and how their results are shown. */
#include <stdlib.h>

#include "shell/interactive/dot_commands.h"
#include "shell/sql/parameters.h"

static bool is(const char *argument, const char *word)
{
    return argument && strcmp(argument, word) == 0;
}

static bool show_window(struct shell *shell, struct error *error)
{
    struct buffer text = {0};
    int64_t from_ts;
    int64_t to_ts;
    if (helpers_get_window(shell->session.helpers, &from_ts, &to_ts)) {
        buffer_printf(&text, "%s to %s (%s)\n", ts_format(from_ts).text, ts_format(to_ts).text,
                      duration_format(to_ts - from_ts).text);
    } else {
        buffer_append_string(&text, "No window is set.\n");
    }
    return shell_print(shell, &text, error);
}

bool dot_window(struct shell *shell, const char *const *arguments, struct error *error)
{
    if (!arguments[0]) {
        return show_window(shell, error);
    }
    struct window_settings window = {0};
    if (arguments[1] || !is(arguments[0], "off")) {
        window.from = is(arguments[0], "-") ? NULL : arguments[0];
        window.to = is(arguments[1], "-") ? NULL : arguments[1];
    }
    return session_set_window(&shell->session, &window, error);
}

/* The arguments are those of --format and the options that go with it. */
bool dot_mode(struct shell *shell, const char *const *arguments, struct error *error)
{
    if (!arguments[0]) {
        struct buffer text = {0};
        buffer_printf(&text, "%s\n", output_format_names[shell->output.style.format]);
        return shell_print(shell, &text, error);
    }
    word_list words = {0};
    bool begins_with_format = arguments[0][0] != '-';
    if (begins_with_format) {
        *ARRAY_ADD(words) = "--format";
    }
    do {
        *ARRAY_ADD(words) = *arguments;
    } while (*arguments++);

    const struct syntax syntax = {{{output_options, 0}}};
    struct output_settings settings = {.format = shell->format.format};
    struct command_line line = {0};
    bool done = options_parse(&syntax, words.items, &settings, &line, error) &&
                ((line.arguments.count == 0 && !line.wants_help) ||
                 error_set(error, ".mode takes a format, and then --units, --raw or --crlf"));
    if (done) {
        shell->format = settings;
    } else if (begins_with_format && starts_with(error->message, "--format:")) {
        error_set(error, ".mode%s", error->message + strlen("--format"));
    }
    options_free(&syntax, &settings, &line);
    free(words.items);
    return done;
}

void complete_mode(struct completion *completion)
{
    const char *const *choices = output_format_names;
    for (const struct option_spec *option = output_options; option->name; option++) {
        char *spelling = xasprintf("--%s", option->name);
        if (*completion->word.data == '-' && option->choices != output_format_names) {
            completion_offer(completion, spelling, "");
        }
        if (option->choices && strstr(completion->arguments, spelling)) {
            choices = option->choices;
        }
        free(spelling);
    }
    completion_offer_all(completion, choices);
}

bool dot_output(struct shell *shell, const char *const *arguments, struct error *error)
{
    bool is_screen = is(arguments[0], "stdout") || is(arguments[0], "-");
    return shell_redirect(shell, is_screen ? NULL : arguments[0], error);
}

static bool show_parameters(struct shell *shell, struct error *error)
{
    struct buffer text = {0};
    for (size_t i = 0; i < shell->parameters.count; i++) {
        append_inert_text(&text, text_of(shell->parameters.items[i]));
        buffer_append_char(&text, '\n');
    }
    buffer_append_string(&text, text.length > 0 ? "" : "No parameter is set.\n");
    return shell_print(shell, &text, error);
}

static bool unset_parameters(struct shell *shell, const char *const *names, struct error *error)
{
    for (; *names; names++) {
        if (strchr(*names, '=') || !shell_assign(shell, *names)) {
            return error_set(error, "the parameter %s has no value", *names);
        }
    }
    return true;
}

bool dot_param(struct shell *shell, const char *const *arguments, struct error *error)
{
    if (!arguments[0]) {
        return show_parameters(shell, error);
    }
    if (is(arguments[0], "unset") && arguments[1]) {
        return unset_parameters(shell, arguments + 1, error);
    }
    /* NAME VALUE, or set NAME VALUE as sqlite3 has it. */
    arguments += is(arguments[0], "set") && arguments[1];
    if (!strchr(arguments[0], '=') && arguments[1] && !arguments[2]) {
        char *assignment = xasprintf("%s=%s", arguments[0], arguments[1]);
        shell_assign(shell, assignment);
        free(assignment);
        return true;
    }
    if (!parameters_check(arguments, error)) {
        return false;
    }
    for (; *arguments; arguments++) {
        shell_assign(shell, *arguments);
    }
    return true;
}

void complete_parameter(struct completion *completion)
{
    const word_list *parameters = &completion->shell->parameters;
    for (size_t i = 0; i < parameters->count; i++) {
        char *name = xstrndup(parameters->items[i], strcspn(parameters->items[i], "="));
        completion_offer(completion, name, strstr(completion->arguments, " unset ") ? "" : "=");
        free(name);
    }
}

bool dot_timer(struct shell *shell, const char *const *arguments, struct error *error)
{
    if (!is(arguments[0], "on") && !is(arguments[0], "off")) {
        return error_set(error, ".timer takes on or off, not '%s'", arguments[0]);
    }
    shell->shows_times = is(arguments[0], "on");
    return true;
}
