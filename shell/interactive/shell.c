#include "shell/interactive/shell.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "shell/interactive/activity.h"
#include "shell/interactive/dot_commands.h"
#include "shell/session/database.h"
#include "shell/session/runner.h"
#include "shell/terminal/message.h"

enum {
    MAX_SCRIPT_DEPTH = 16,
};

bool shell_open(struct shell *shell, const char *path, const struct shell_settings *settings,
                struct error *error)
{
    *shell = (struct shell){.path = path, .format = settings->output, .screen = stdout};
    if (!session_open(&shell->session, path, &settings->window, error)) {
        return false;
    }
    database_let_go(shell->session.connection);
    shell_protect(shell, path);
    for (size_t i = 0; i < settings->parameters.count; i++) {
        shell_assign(shell, settings->parameters.items[i]);
    }
    return true;
}

void shell_close(struct shell *shell)
{
    redirection_close(&shell->redirection);
    for (size_t i = 0; i < shell->parameters.count; i++) {
        free((char *)shell->parameters.items[i]);
    }
    free(shell->parameters.items);
    free(shell->databases.items);
    session_close(&shell->session);
}

bool shell_assign(struct shell *shell, const char *assignment)
{
    assignment += strspn(assignment, ":@$?");
    size_t length = strcspn(assignment, "=");
    word_list *list = &shell->parameters;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (strncmp(list->items[i], assignment, length) == 0 && list->items[i][length] == '=') {
            free((char *)list->items[i]);
        } else {
            list->items[kept++] = list->items[i];
        }
    }
    bool had_value = kept < list->count;
    list->count = kept;
    if (assignment[length]) {
        *ARRAY_ADD(*list) = xstrdup(assignment);
    }
    return had_value;
}

void shell_protect(struct shell *shell, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        *ARRAY_ADD(shell->databases) = (struct file_identity){status.st_dev, status.st_ino};
    }
}

static bool is_protected(const struct shell *shell, const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    for (size_t i = 0; exists && i < shell->databases.count; i++) {
        const struct file_identity *database = &shell->databases.items[i];
        if (database->device == status.st_dev && database->inode == status.st_ino) {
            return true;
        }
    }
    return false;
}

bool shell_redirect(struct shell *shell, const char *path, struct error *error)
{
    if (path && is_protected(shell, path)) {
        return error_set(error, "%s is an open database, and will not be overwritten", path);
    }
    struct redirection next = {0};
    if (path && !redirection_open(&next, path, error)) {
        return false;
    }
    bool is_published = redirection_publish(&shell->redirection, error);
    redirection_close(&shell->redirection);
    shell->redirection = next;
    shell->output.result_count = 0;
    return is_published;
}

size_t shell_width(const struct shell *shell)
{
    return shell->output.style.terminal.width ? shell->output.style.terminal.width : HELP_WIDTH;
}

bool shell_print(struct shell *shell, struct buffer *text, struct error *error)
{
    if (shell->output.result_count++ > 0) {
        fputc('\n', shell->output.stream);
    }
    bool written = write_results(shell->output.stream, text, error);
    buffer_free(text);
    return written;
}

/* sqlite3_complete() wants a semicolon even where there are only comments. */
static bool is_finished(struct buffer *sql)
{
    char *marked = xasprintf(";%s", buffer_string(sql));
    bool is_complete = sqlite3_complete(marked);
    free(marked);
    return is_complete;
}

char *input_add(struct input *input, struct text line)
{
    struct buffer *sql = &input->unfinished;
    bool is_first = sql->length == 0;
    input->lines_before = is_first ? input->line_count : input->lines_before;
    input->line_count++;
    buffer_append(sql, line.data, line.length);
    const char *text = buffer_string(sql);
    const char *added = text + sql->length - line.length;
    bool may_end = is_first || strchr(added, ';') || strstr(added, "*/");
    if (is_dot_command(text) || (may_end && is_finished(sql))) {
        return buffer_release(sql);
    }
    buffer_append_char(sql, '\n');
    return NULL;
}

static bool execute_sql(struct shell *shell, const struct input *input, char *sql,
                        struct error *error)
{
    struct script script = {.source = input->source,
                            .lines_before = input->source ? input->lines_before : 0};
    script.sql = sql;
    bool done = run_script(&shell->session, &script, &shell->parameters, &shell->output, error);
    shell->error_has_place = !done && input->source && starts_with(error->message, input->source);
    return done;
}

bool shell_execute(struct shell *shell, const struct input *input, char *entry, struct error *error)
{
    if (!has_statement(entry)) {
        return true;
    }
    /* Worked out each time, since a terminal can be resized. */
    FILE *file = shell->redirection.file;
    shell->output.stream = file ? file : shell->screen;
    shell->output.style = output_style_for(&shell->format, file ? fileno(file) : STDOUT_FILENO);
    shell->error_has_place = false;
    int64_t start_ns = monotonic_ns();
    bool is_timed = true;
    bool done = database_catch_up(shell->session.connection, error) &&
                (is_dot_command(entry) ? dot_execute(shell, entry, &is_timed, error)
                                       : execute_sql(shell, input, entry, error));
    database_let_go(shell->session.connection);
    redirection_settle(&shell->redirection, done);
    if (done && is_timed && shell->shows_times) {
        print_note("Time: %s", duration_format(monotonic_ns() - start_ns).text);
    }
    if (!done && input->source && !shell->error_has_place) {
        error_wrap(error, "%s, line %zu", input->source, input->lines_before + 1);
        shell->error_has_place = true;
    }
    return done;
}

static bool execute_lines(struct shell *shell, const struct script *script, struct error *error)
{
    struct input input = {.source = script->source};
    bool done = true;
    for (const char *at = script->sql; done && *at && !shell->is_quitting;) {
        struct text line = {at, strcspn(at, "\n")};
        at += line.length + (at[line.length] != '\0');
        char *entry = input_add(&input, line);
        if (!entry && !*at) {
            entry = buffer_release(&input.unfinished); /* the last may lack its semicolon */
        }
        done = activity_is_cancelled() ? error_set(error, "cancelled")
                                       : !entry || shell_execute(shell, &input, entry, error);
        free(entry);
    }
    buffer_free(&input.unfinished);
    return done;
}

bool shell_read(struct shell *shell, const char *path, struct error *error)
{
    if (shell->script_depth == MAX_SCRIPT_DEPTH) {
        return error_set(error, "scripts are nested more than %d deep; does %s read itself?",
                         MAX_SCRIPT_DEPTH, path);
    }
    struct script script;
    shell->script_depth++;
    bool done = script_load(path, &script, error) && execute_lines(shell, &script, error);
    shell->script_depth--;
    free(script.sql);
    return done;
}
