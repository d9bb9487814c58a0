#include "shell/state/state.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/embedded.h"
#include "common/sql.h"
#include "shell/session/runner.h"
#include "shell/terminal/message.h"

extern const struct embedded_file state_files[];

#define IN_ORDER " ORDER BY place, iif(place <= 1, cpu, 0), tid;"
#define MARKED_STACK "mode_stack || iif(status = 'lost', ' (lost data)', '') AS mode_stack"

struct state_table {
    const char *columns;
    const char *condition;
    const char *if_empty; /* said in its place; may be NULL */
};

static const struct state_table for_people[] = {
    {"cpu, tid, thread_name, since, " MARKED_STACK, "kind = 'cpu'",
     "the trace does not show what any CPU was doing"},
    {"tid, thread_name, state, cpu, since, " MARKED_STACK, "kind = 'thread'",
     "the trace shows no thread at this time"},
    {"tid, thread_name,"
     " fmt_stack(stack_id, 12) || iif(stack_status = 'lost', ' (lost data)', '') AS stack",
     "stack_id IS NOT NULL", NULL},
};

static const struct state_table for_programs = {
    "kind, cpu, thread_id, tid, thread_name, process_id, pid, process_name, state, since, mode,"
    " syscall, mode_stack, status, stack_id, fmt_stack(stack_id, 0) AS stack, stack_status",
    "true", NULL};

static bool find_instant(struct session *session, const char *time, int64_t *ts,
                         struct error *error)
{
    const struct coverage *kept = helpers_coverage(session->helpers, error);
    if (!kept || !time_spec_resolve(time, &kept->span, ts, error)) {
        return false;
    }
    warnings_check_unit(&session->warnings, time);
    return (*ts >= kept->from_ts && *ts < kept->to_ts) ||
           error_set(error,
                     "%s is outside %s to %s, which is all that --from and --to kept in this file",
                     time, ts_format(kept->from_ts).text, ts_format(kept->to_ts).text);
}

static void append_select(struct buffer *sql, const struct state_table *table)
{
    buffer_printf(sql, "%sSELECT %s FROM stacked WHERE %s" IN_ORDER "\n", state_files[0].text,
                  table->columns, table->condition);
}

/* A table with no rows would seem to say that there was nothing, so it gives way to words. */
static bool append_for_people(struct buffer *sql, sqlite3 *connection, int64_t ts,
                              struct error *error)
{
    struct buffer counts = {0};
    for (size_t i = 0; i < COUNT_OF(for_people); i++) {
        buffer_printf(&counts, "%smax(%s)", i ? ", " : "", for_people[i].condition);
    }
    sqlite3_stmt *row = sql_prepare(connection, error, "%sSELECT %s FROM stacked",
                                    state_files[0].text, buffer_string(&counts));
    buffer_free(&counts);
    bool has_row =
        row && sqlite3_bind_int64(row, 1, ts) == SQLITE_OK && sqlite3_step(row) == SQLITE_ROW;
    for (size_t i = 0; has_row && i < COUNT_OF(for_people); i++) {
        if (sqlite3_column_int(row, (int)i)) {
            append_select(sql, &for_people[i]);
        } else if (for_people[i].if_empty) {
            print_message("%s", for_people[i].if_empty);
        }
    }
    return sql_finish(row, row != NULL, error);
}

bool state_print(struct session *session, const char *time, struct output *output,
                 struct error *error)
{
    int64_t ts;
    if (!find_instant(session, time, &ts, error)) {
        return false;
    }
    struct buffer sql = {0};
    bool done = true;
    if (output->style.format == FORMAT_TABLE || output->style.format == FORMAT_MARKDOWN) {
        done = append_for_people(&sql, session->connection, ts, error);
    } else {
        append_select(&sql, &for_programs);
    }
    if (done && sql.length > 0) {
        struct script script = {.sql = buffer_release(&sql), .source = state_files[0].name};
        char *instant = xasprintf("t=%" PRId64, ts);
        const word_list parameters = {(const char *[]){instant}, 1, 1};
        done = run_script(session, &script, &parameters, output, error);
        free(instant);
        free(script.sql);
    }
    buffer_free(&sql);
    return done;
}
