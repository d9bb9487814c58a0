#include "shell/interactive/conversation.h"

#include <locale.h>
#include <stdlib.h>

#include "common/sql.h"
#include "shell/interactive/activity.h"
#include "shell/interactive/dot_commands.h"
#include "shell/interactive/editor.h"
#include "shell/session/runner.h"
#include "shell/sql/words.h"
#include "shell/terminal/message.h"

static void greet(struct shell *shell)
{
    struct error failure;
    sqlite3_stmt *trace = sql_prepare(shell->session.connection, &failure,
                                      "SELECT dur, events, EXISTS (SELECT 1 FROM main.data_issues"
                                      " WHERE kind <> 'missing_symbols') FROM main.trace");
    if (trace && sqlite3_step(trace) == SQLITE_ROW) {
        print_note("%s: %s events in %s.%s", shell->path,
                   count_format(sqlite3_column_int64(trace, 1)).text,
                   duration_format(sqlite3_column_int64(trace, 0)).text,
                   sqlite3_column_int(trace, 2) ? " It has losses or faults: see .info." : "");
    }
    if (!sql_finish(trace, trace != NULL, &failure)) {
        warnings_note_failure(&shell->session.warnings, &failure);
    }
    print_note("SQL ends with ';'. Tab completes, .help lists the commands, and Ctrl-D quits.");
}

/* Exact, but without the zeros that end its fraction. */
static void append_short_time(struct buffer *out, int64_t ts)
{
    buffer_append_string(out, ts_format(ts).text);
    do {
        out->length--;
    } while (out->data[out->length - 1] == '0');
    out->length -= out->data[out->length - 1] == '.';
    buffer_append_char(out, 's');
}

static char *prompt_for(const struct shell *shell, const struct input *input)
{
    if (input->unfinished.length > 0) {
        return xstrdup("      ...> ");
    }
    struct buffer prompt = {0};
    buffer_append_string(&prompt, "tracelite");
    int64_t from_ts;
    int64_t to_ts;
    if (helpers_get_window(shell->session.helpers, &from_ts, &to_ts)) {
        buffer_append_char(&prompt, ' ');
        append_short_time(&prompt, from_ts);
        buffer_append_string(&prompt, "..");
        append_short_time(&prompt, to_ts);
    }
    buffer_append_string(&prompt, "> ");
    return buffer_release(&prompt);
}

static char *entry_for(struct input *input, struct text line)
{
    /* These are what people try first, and no SQL begins with them. */
    static const char *const bare_commands[] = {"help", "quit", "exit", NULL};
    if (input->unfinished.length == 0 && word_is_listed(line, bare_commands)) {
        return xasprintf(".%.*s", (int)line.length, line.data);
    }
    if (input->unfinished.length > 0 && dot_is_known(line.data)) {
        print_message("a statement is unfinished; end it with ';', or drop it with Ctrl-C");
        return NULL;
    }
    return input_add(input, line);
}

static void answer(struct shell *shell, const struct input *input, char *entry)
{
    struct error error;
    shell->output.result_count = shell->redirection.file ? shell->output.result_count : 0;
    activity_begin();
    bool done = shell_execute(shell, input, entry, &error);
    activity_end();
    /* At the prompt, the user looks for the results in the file at once. */
    done = done &&
           (shell->redirection.whole_size <= 0 || redirection_publish(&shell->redirection, &error));
    if (!done) {
        print_message("%s", error.message);
    }
}

static void take_turn(struct shell *shell, struct editor *editor, struct input *input,
                      struct saved_history *saved)
{
    char *prompt = prompt_for(shell, input);
    struct text line;
    enum editor_result result = editor_read(editor, prompt, &line);
    free(prompt);
    if (result != EDITOR_LINE) {
        /* Lines that were given up can still be recalled and mended. */
        if (input->unfinished.length > 0) {
            input->unfinished.length--;
            saved_history_add(saved, buffer_string(&input->unfinished));
        }
        input->unfinished.length = 0;
        activity_forget_cancel();
        shell->is_quitting = result == EDITOR_END;
        return;
    }
    char *entry = entry_for(input, line);
    if (entry && has_statement(entry)) {
        saved_history_add(saved, entry);
        answer(shell, input, entry);
    }
    free(entry);
}

bool converse(struct shell *shell, struct error *error)
{
    /* All text here is UTF-8, whatever the user's locale says. */
    if (!setlocale(LC_CTYPE, "C.UTF-8")) {
        setlocale(LC_CTYPE, "");
    }
    FILE *screen = activity_open_screen();
    if (!screen) {
        return error_set_errno(error, "cannot set up the terminal");
    }
    struct input input = {0};
    struct saved_history saved = saved_history_open();
    struct editor *editor = editor_open(shell, &input, saved.entries, error);
    bool has_editor = editor != NULL;
    if (has_editor) {
        shell->screen = screen;
        activity_watch(shell->session.connection);
        greet(shell);
        while (!shell->is_quitting) {
            take_turn(shell, editor, &input, &saved);
        }
        activity_unwatch();
        shell->screen = stdout;
        editor_close(editor);
    }
    saved_history_close(&saved);
    buffer_free(&input.unfinished);
    fclose(screen);
    return has_editor;
}
