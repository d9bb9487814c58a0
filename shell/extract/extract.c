#include "shell/extract/extract.h"

#include <inttypes.h>

#include "common/sql.h"
#include "shell/extract/selection.h"
#include "shell/extract/typed_tables.h"

static bool settle_window(struct session *input, const struct extract_request *request,
                          struct selection *selection, struct error *error)
{
    const struct coverage *kept = helpers_coverage(input->helpers, error);
    if (!kept ||
        !helpers_set_window(input->helpers, request->window.from, request->window.to, error)) {
        return false;
    }
    int64_t from_ts;
    int64_t to_ts;
    helpers_get_window(input->helpers, &from_ts, &to_ts);
    selection->from_ts = from_ts > kept->from_ts ? from_ts : kept->from_ts;
    selection->to_ts = to_ts < kept->to_ts ? to_ts : kept->to_ts;
    if (selection->from_ts >= selection->to_ts) {
        return error_set(error, "the window is empty: this file keeps only %s to %s",
                         ts_format(kept->from_ts).text, ts_format(kept->to_ts).text);
    }
    if (request->warns) {
        warnings_check_unit(&input->warnings, request->window.from);
        warnings_check_unit(&input->warnings, request->window.to);
        warnings_check_window(&input->warnings);
    }
    return true;
}

static bool check_pid(const struct selection *selection, struct error *error)
{
    enum {
        KEPT_PID,
        LIVES,
        LIVES_IN_WINDOW
    };
    int64_t pid = selection->request->pid;
    sqlite3_stmt *row =
        selection_prepare(selection,
                          "SELECT (SELECT kept_pid FROM main.trace), count(*),"
                          " sum(coalesce(start_ts < :to, true) AND coalesce(end_ts >= :from, true))"
                          " FROM main.processes WHERE pid = :pid",
                          NULL, error);
    bool is_there = false;
    if (!row) {
        return false;
    }
    if (sqlite3_step(row) != SQLITE_ROW) {
        sql_error(selection->input, error);
    } else if (sql_text(row, KEPT_PID) && sqlite3_column_int64(row, KEPT_PID) != pid) {
        error_set(error, "it keeps only the process with pid %" PRId64,
                  (int64_t)sqlite3_column_int64(row, KEPT_PID));
    } else if (sqlite3_column_int64(row, LIVES) == 0) {
        error_set(error, "no process has pid %" PRId64 "; the relation processes lists them", pid);
    } else if (sqlite3_column_int64(row, LIVES_IN_WINDOW) == 0) {
        error_set(error, "no process with pid %" PRId64 " is alive in the window", pid);
    } else {
        is_there = true;
    }
    sqlite3_finalize(row);
    return is_there;
}

static bool copy_selection(struct selection *selection, const char *path, struct error *error)
{
    struct redaction *redaction = selection->request->redacts ? redaction_new() : NULL;
    struct destination output = {.redaction = redaction};
    selection->output = &output;
    /* One transaction, so that the input is locked once and cannot change half way. */
    bool done = sql_run(selection->input, error, "BEGIN") &&
                destination_open(&output, path, error) && selection_copy(selection, error) &&
                typed_tables_copy(selection, error) && destination_finish(&output, error);
    selection->output = NULL;
    destination_close(&output);
    redaction_free(redaction);
    return done;
}

bool extract_into(const struct extract_request *request, const char *path, struct error *error)
{
    struct session input;
    if (!session_open(&input, request->input, NULL, error)) {
        return false;
    }
    struct selection selection = {.request = request, .input = input.connection};
    bool done = settle_window(&input, request, &selection, error) &&
                (!request->pid || check_pid(&selection, error)) &&
                copy_selection(&selection, path, error);
    session_close(&input);
    return done || error_wrap(error, "cannot extract from %s", request->input);
}
