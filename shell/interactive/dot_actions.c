/* The dot commands that do what a command of the program does, or that read another file. */
#include <stdlib.h>

#include "shell/analysis/analysis.h"
#include "shell/interactive/dot_commands.h"
#include "shell/session/overview.h"
#include "shell/sql/token.h"
#include "shell/state/state.h"

bool dot_attach(struct shell *shell, const char *const *arguments, struct error *error)
{
    const char *name = arguments[2] ? arguments[2] : arguments[1];
    if (same_word(text_of(arguments[1]), text_of("AS")) != (arguments[2] != NULL)) {
        return error_set(error, ".attach takes FILE AS NAME");
    }
    const char *rest = name;
    struct token word = token_next(&rest);
    if (word.type != TOKEN_WORD || word.text.length != strlen(name)) {
        return error_set(error, "'%s' cannot name a database; use letters, digits and _", name);
    }
    if (!session_attach(&shell->session, arguments[0], name, error)) {
        return false;
    }
    shell_protect(shell, arguments[0]);
    return true;
}

bool dot_info(struct shell *shell, const char *const *arguments, struct error *error)
{
    (void)arguments;
    struct buffer text = {0};
    bool done = overview_append(&text, shell->session.connection,
                                shell->output.style.terminal.width, error) &&
                shell_print(shell, &text, error);
    buffer_free(&text);
    return done;
}

bool dot_quit(struct shell *shell, const char *const *arguments, struct error *error)
{
    (void)arguments;
    (void)error;
    shell->is_quitting = true;
    return true;
}

bool dot_read(struct shell *shell, const char *const *arguments, struct error *error)
{
    return strcmp(arguments[0], "-") == 0
               ? error_set(error, ".read takes a file, since the shell already has standard input")
               : shell_read(shell, arguments[0], error);
}

static bool explain_analysis(struct shell *shell, const char *name, struct error *error)
{
    const struct analysis *analysis = analysis_find(name, error);
    if (!analysis) {
        return false;
    }
    struct buffer text = {0};
    analysis_append_help(&text, analysis, shell_width(shell));
    return shell_print(shell, &text, error);
}

/* The values of .param are not passed on: one set for a query would silently filter the answer. */
bool dot_run(struct shell *shell, const char *const *arguments, struct error *error)
{
    const char *name = arguments[0];
    if (!name) {
        return analysis_list(&shell->output, &shell->session, error);
    }
    word_list parameters = {0};
    bool shows_sql = false;
    bool wants_help = false;
    bool is_usable = true;
    while (is_usable && *++arguments) {
        if (strcmp(*arguments, "--show-sql") == 0) {
            shows_sql = true;
        } else if (strcmp(*arguments, "--help") == 0) {
            wants_help = true;
        } else if (**arguments != '-') {
            *ARRAY_ADD(parameters) = *arguments;
        } else if (strcmp(*arguments, "--param") != 0) {
            is_usable = error_set(error,
                                  ".run takes NAME=VALUE, --help and --show-sql, not %s; .window "
                                  "sets the times, and .mode the format",
                                  *arguments);
        }
    }
    struct session *session = &shell->session;
    bool done = false;
    if (is_usable && wants_help) {
        done = explain_analysis(shell, name, error);
    } else if (is_usable) {
        done = shows_sql
                   ? analysis_show_sql(session, name, &parameters, shell->output.stream, error)
                   : analysis_run(session, name, &parameters, &shell->output, error);
    }
    free(parameters.items);
    return done;
}

void complete_analysis(struct completion *completion)
{
    const char *first = completion->arguments + strspn(completion->arguments, " ");
    const struct analysis *analysis;
    for (size_t i = 0; (analysis = analysis_at(i)); i++) {
        if (first == completion->word.data) {
            completion_offer(completion, analysis->name, "");
        } else if (same_word((struct text){first, strcspn(first, " ")}, text_of(analysis->name))) {
            for (size_t j = 0; j < analysis->parameters.count; j++) {
                completion_offer(completion, analysis->parameters.items[j].name, "=");
            }
        }
    }
}

bool dot_state(struct shell *shell, const char *const *arguments, struct error *error)
{
    return state_print(&shell->session, arguments[0], &shell->output, error);
}
