#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/sql.h"
#include "common/transaction.h"
#include "shell/commands/command.h"
#include "shell/commands/usage.h"
#include "shell/session/database.h"
#include "shell/session/runner.h"

#define BLANKS " \t\r\n"

struct note_settings {
    struct window_settings time;
    struct output_settings output;
};

static const struct option_spec note_options[] = {
    {"from", "T", "The time that the note is about, or the start of its range.",
     offsetof(struct window_settings, from), .type = OPTION_TEXT, .check = time_spec_check},
    {"to", "T", "The end of its range.", offsetof(struct window_settings, to), .type = OPTION_TEXT,
     .check = time_spec_check},
    {0},
};

/* Without --to, `to_ts` is just past the trace. */
static bool resolve_range(struct warnings *warnings, const struct window_settings *time,
                          int64_t *from_ts, int64_t *to_ts, struct error *error)
{
    if (!helpers_set_window(warnings->helpers, time->from, time->to, error)) {
        return false;
    }
    helpers_get_window(warnings->helpers, from_ts, to_ts);
    warnings_check_unit(warnings, time->from);
    warnings_check_unit(warnings, time->to);
    return true;
}

static bool list_notes(const char *path, const struct note_settings *settings, struct error *error)
{
    struct session session;
    int64_t from_ts;
    int64_t to_ts;
    bool done = session_open(&session, path, NULL, error) &&
                resolve_range(&session.warnings, &settings->time, &from_ts, &to_ts, error);
    if (done) {
        struct script script = {
            .sql = xasprintf("SELECT ts, dur, text FROM notes WHERE ts IS NULL OR (ts < %" PRId64
                             " AND (ts >= %" PRId64 " OR ts + dur > %" PRId64 "))"
                             " ORDER BY ts, rowid",
                             to_ts, from_ts, from_ts)};
        struct output output = {.stream = stdout,
                                .style = output_style_for(&settings->output, STDOUT_FILENO)};
        done = run_script(&session, &script, &(word_list){0}, &output, error);
        free(script.sql);
    }
    session_close(&session);
    return done;
}

static bool run_insert(const void *context, struct error *error)
{
    sqlite3_stmt *insert = (sqlite3_stmt *)context;
    return sqlite3_step(insert) == SQLITE_DONE || sql_error(sqlite3_db_handle(insert), error);
}

static bool insert_note(sqlite3 *connection, const struct window_settings *time, const char *text,
                        struct error *error)
{
    int64_t from_ts;
    int64_t to_ts;
    struct warnings warnings = {.connection = connection,
                                .helpers = helpers_register(connection, error)};
    bool is_resolved = warnings.helpers && resolve_range(&warnings, time, &from_ts, &to_ts, error);
    warnings_forget(&warnings);
    if (!is_resolved) {
        return false;
    }
    sqlite3_stmt *insert = sql_prepare(
        connection, error, "INSERT OR ABORT INTO main.notes (ts, dur, text) VALUES (?, ?, ?)");
    if (!insert) {
        return false;
    }
    if (time->from || time->to) {
        sqlite3_bind_int64(insert, 1, from_ts);
        sqlite3_bind_int64(insert, 2, time->to ? to_ts - from_ts : 0);
    }
    struct buffer valid = {0};
    append_valid_text(&valid, text_of(text));
    sqlite3_bind_text(insert, 3, buffer_release(&valid), -1, free);
    bool done = transaction_complete(connection, run_insert, insert, error);
    sqlite3_finalize(insert);
    return done;
}

static enum exit_status add_note(const char *path, const char *text,
                                 const struct window_settings *time, struct error *error)
{
    if (!text[strspn(text, BLANKS)]) {
        error_set(error, "the note is empty");
        return EXIT_WRONG_USAGE;
    }
    sqlite3 *connection = database_begin_change(path, error);
    bool done = connection && (insert_note(connection, time, text, error) ||
                               error_wrap(error, "cannot add the note to %s", path));
    sqlite3_close(connection);
    return done ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status add_note_from_input(const char *path, const struct window_settings *time,
                                            struct error *error)
{
    struct script input;
    if (!script_load("-", &input, error)) {
        return EXIT_FAILED;
    }
    for (char *end = strchr(input.sql, '\0'); end > input.sql && strchr(BLANKS, end[-1]);) {
        *--end = '\0';
    }
    enum exit_status status = add_note(path, input.sql, time, error);
    free(input.sql);
    return status;
}

static enum exit_status run_note(const void *given, const word_list *arguments, struct error *error)
{
    const struct note_settings *settings = given;
    const char *path = arguments->items[0];
    if (arguments->count == 1) {
        return list_notes(path, settings, error) ? EXIT_DONE : EXIT_FAILED;
    }
    if (!check_database_first("note", arguments, error)) {
        return EXIT_WRONG_USAGE;
    }
    const char *text = arguments->items[1];
    return strcmp(text, "-") == 0 ? add_note_from_input(path, &settings->time, error)
                                  : add_note(path, text, &settings->time, error);
}

const struct command note_command = {
    .name = "note",
    .arguments = "FILE.db [TEXT | -]",
    .summary = "Add a remark on a time or a range, or list the remarks",
    .details = "With no time, a note is about the whole trace; - reads it from standard input.\n"
               "Without TEXT, the notes are listed, and --from and --to choose among "
               "them.\n\n" TIME_FORMS_HELP,
    .min_arguments = 1,
    .max_arguments = 2,
    .syntax = {{{note_options, offsetof(struct note_settings, time)},
                {output_options, offsetof(struct note_settings, output)}}},
    .settings_size = sizeof(struct note_settings),
    .run = run_note,
};
