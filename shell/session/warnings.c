#include "shell/session/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/sql.h"
#include "shell/session/stacks.h"
#include "shell/sql/helper_calls.h"
#include "shell/sql/text_times.h"
#include "shell/sql/words.h"
#include "shell/terminal/display.h"
#include "shell/terminal/message.h"

/* What no window narrows. */
static const struct total {
    const char *relation;
    const char *column;  /* NULL for all of them */
    const char *instead; /* what does follow a window */
} totals[] = {
    {"threads", "cpu_dur", "cpu_time_in(a, b)"},
    {"processes", "cpu_dur", "cpu_time_in(a, b)"},
    {"process_tree", "cpu_dur", "cpu_time_in(a, b)"},
    {"event_types", "count", "count(*) on events"},
    {"relation_counts", NULL, "count(*)"},
    {"syscall_summary", NULL, "syscall_summary_in(a, b)"},
    {"latency_summary", NULL, "latency_summary_in(a, b)"},
    {"latency_histogram", NULL, "latency_histogram_in(a, b)"},
    {"cpu_summary", NULL, "cpu_usage(width)"},
};

PRINTF_LIKE(2) static void warn(struct warnings *warnings, const char *format, ...)
{
    char message[sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!text_map_get(&warnings->given, text_of(message))) {
        text_map_put(&warnings->given, text_of(message), warnings);
        print_message("warning: %s", message);
    }
}

void warnings_forget(struct warnings *warnings)
{
    text_map_free(&warnings->given, NULL);
}

static bool same_name(const char *a, const char *b)
{
    return same_word(text_of(a), text_of(b));
}

void warnings_note_failure(struct warnings *warnings, const struct error *failure)
{
    warn(warnings, "cannot tell whether data was lost or left out: %s", failure->message);
}

/* With no statement, `failure` is why it could not be prepared. */
static void finish_check(struct warnings *warnings, sqlite3_stmt *row, struct error *failure)
{
    if (!sql_finish(row, row != NULL, failure)) {
        warnings_note_failure(warnings, failure);
    }
}

char *warnings_look_up(struct warnings *warnings, const char *sql, const char *name)
{
    struct error failure;
    sqlite3_stmt *row = sql_prepare(warnings->connection, &failure, "%s", sql);
    if (row && name) {
        sqlite3_bind_text(row, 1, name, -1, SQLITE_STATIC);
    }
    const char *value = row && sqlite3_step(row) == SQLITE_ROW ? sql_text(row, 0) : NULL;
    char *copy = value ? xstrdup(value) : NULL;
    finish_check(warnings, row, &failure);
    return copy;
}

static bool exists(struct warnings *warnings, const char *sql, const char *name)
{
    char *value = warnings_look_up(warnings, sql, name);
    bool is_found = value != NULL;
    free(value);
    return is_found;
}

static const struct coverage *read_coverage(struct warnings *warnings)
{
    struct error failure;
    const struct coverage *kept = helpers_coverage(warnings->helpers, &failure);
    if (!kept) {
        warnings_note_failure(warnings, &failure);
    }
    return kept;
}

/* NULL unless the file was indexed with --from or --to. */
static const struct coverage *kept_part(struct warnings *warnings)
{
    const struct coverage *kept = read_coverage(warnings);
    return kept && (kept->from_ts > 0 || kept->to_ts <= kept->span.dur) ? kept : NULL;
}

static void check_kept(struct warnings *warnings, const char *subject, int64_t from_ts,
                       int64_t to_ts)
{
    const struct coverage *kept = kept_part(warnings);
    if (kept && (from_ts < kept->from_ts || to_ts > kept->to_ts)) {
        warn(warnings,
             "%s reaches past %s to %s, which is all that --from and --to kept in this file",
             subject, ts_format(kept->from_ts).text, ts_format(kept->to_ts).text);
    }
}

static void check_losses(struct warnings *warnings, const char *subject, int64_t from_ts,
                         int64_t to_ts)
{
    enum {
        KINDS,
        PLACES,
        CPUS,
        FIRST_TS,
        LAST_TS,
        EVENTS
    };
    struct error failure;
    sqlite3_stmt *row = sql_prepare(
        warnings->connection, &failure,
        "SELECT replace(group_concat(DISTINCT kind), ',', ', '), count(*),"
        " replace(group_concat(DISTINCT cpu), ',', ', '), min(ts), max(end_ts),"
        " sum(iif(kind = 'lost_events', count, 0)) "
        "FROM (SELECT *, ts + coalesce(dur, 0) AS end_ts FROM main.data_issues ORDER BY cpu) "
        "WHERE kind IN ('lost_events', 'lost_packets', 'damaged_input', 'unparsed_input')"
        " AND ts < %lld AND (end_ts > %lld OR ts >= %lld)",
        (long long)to_ts, (long long)from_ts, (long long)from_ts);
    if (row && sqlite3_step(row) == SQLITE_ROW && sql_text(row, KINDS)) {
        int64_t places = sqlite3_column_int64(row, PLACES);
        int64_t events = sqlite3_column_int64(row, EVENTS);
        struct buffer loss = {0};
        buffer_printf(&loss, "%s in %s place%s", sql_text(row, KINDS), count_format(places).text,
                      places == 1 ? "" : "s");
        if (events > 0) {
            buffer_printf(&loss, " (%s event%s)", count_format(events).text,
                          events == 1 ? "" : "s");
        }
        if (sql_text(row, CPUS)) {
            buffer_printf(&loss, " on CPU %.200s", sql_text(row, CPUS));
        }
        warn(warnings, "%s overlaps lost data: %s, from %s to %s; see data_issues", subject,
             buffer_string(&loss), ts_format(sqlite3_column_int64(row, FIRST_TS)).text,
             ts_format(sqlite3_column_int64(row, LAST_TS)).text);
        buffer_free(&loss);
    }
    finish_check(warnings, row, &failure);
}

/* Whether a number, read as seconds, would be within the trace. */
static bool could_be_seconds(struct warnings *warnings, const char *number)
{
    const struct coverage *kept =
        number[strspn(number, "0123456789.")] || !strpbrk(number, "123456789")
            ? NULL
            : read_coverage(warnings);
    return kept && strtoll(number, NULL, 10) <= kept->span.dur / NS_PER_SECOND;
}

void warnings_check_unit(struct warnings *warnings, const char *time)
{
    if (time && could_be_seconds(warnings, time + (*time == '-'))) {
        warn(warnings, "the time %s is in nanoseconds; for seconds, write %ss", time, time);
    }
}

static void check_literal_unit(struct warnings *warnings, struct text literal)
{
    char *time = xstrndup(literal.data, literal.length);
    if (could_be_seconds(warnings, time)) {
        warn(warnings, "the time %s is in nanoseconds; for seconds, write '%ss'", time, time);
    }
    free(time);
}

void warnings_check_window(struct warnings *warnings)
{
    int64_t from_ts;
    int64_t to_ts;
    if (helpers_get_window(warnings->helpers, &from_ts, &to_ts)) {
        check_kept(warnings, "the window", from_ts, to_ts);
        check_losses(warnings, "the window", from_ts, to_ts);
    }
}

void warnings_check_whole(struct warnings *warnings)
{
    int64_t from_ts;
    int64_t to_ts;
    const struct coverage *kept = read_coverage(warnings);
    if (kept && !helpers_get_window(warnings->helpers, &from_ts, &to_ts)) {
        check_losses(warnings, "the time asked for", kept->from_ts, kept->to_ts);
    }
}

static void check_helper_calls(struct warnings *warnings, const char *sql,
                               const word_list *parameters)
{
    int64_t from_ts;
    int64_t to_ts;
    bool has_window = helpers_get_window(warnings->helpers, &from_ts, &to_ts);
    for (struct helper_call call;
         helper_call_next(warnings->connection, &sql, parameters, &call);) {
        /* Whoever writes the end in billions knows the unit. */
        if (call.literals[1].length == 0 ||
            strtoll(call.literals[1].data, NULL, 10) < NS_PER_SECOND) {
            check_literal_unit(warnings, call.literals[0]);
            check_literal_unit(warnings, call.literals[1]);
        }
        /* The window had its own warnings when it was set. */
        bool is_in_window = has_window && call.from_ts >= from_ts && call.to_ts <= to_ts;
        if (!is_in_window && call.from_ts < call.to_ts) {
            check_kept(warnings, "the time asked for", call.from_ts, call.to_ts);
            check_losses(warnings, "the time asked for", call.from_ts, call.to_ts);
        }
    }
}

static void check_text_times(struct warnings *warnings, const char *sql,
                             const word_list *parameters)
{
    struct text_time_search search = {sql, .next = sql, .parameters = parameters};
    for (struct text_time found; text_time_next(&search, &found);) {
        if (found.is_decimal) {
            warn(warnings, "%.*s is in nanoseconds, and so is %s; for seconds, write sec(%s)",
                 (int)found.column.length, found.column.data, found.time, found.time);
            continue;
        }
        int64_t ns;
        struct error not_a_length;
        bool is_length =
            found.quantity == QUANTITY_DURATION && duration_parse(found.time, &ns, &not_a_length);
        char *instead =
            is_length ? xasprintf("%lld", (long long)ns) : xasprintf("to_ts('%s')", found.time);
        warn(warnings, "%.*s is a number of nanoseconds, which the text '%s' is not; write %s",
             (int)found.column.length, found.column.data, found.time, instead);
        free(instead);
    }
}

void warnings_note_read(struct warnings *warnings, const char *schema, const char *relation,
                        const char *column, const char *within)
{
    /* event_fields names every column of every typed table, which would be thousands. */
    if (warnings->is_watching && relation && !same_name(within, "event_fields")) {
        *ARRAY_ADD(warnings->reads) =
            (struct column_read){xstrdup(schema ? schema : "main"), xstrdup(relation),
                                 xstrdup(column ? column : ""), xstrdup(within ? within : "")};
    }
}

static bool is_of_this_file(const struct column_read *read)
{
    return same_name(read->schema, "main") || same_name(read->schema, "temp");
}

/*
 * SQLite reports all that a view defines. A column of the user's own view counts if it is read
 * under the same name; what the file's views and the window's read never does.
 */
static bool is_asked_for(struct warnings *warnings, const struct column_read *read, bool by_column)
{
    if (!*read->within) {
        return true;
    }
    if (exists(warnings, "SELECT 1 FROM main.sqlite_schema WHERE name = ?1 COLLATE NOCASE",
               read->within)) {
        return false;
    }
    for (size_t i = 0; i < warnings->reads.count; i++) {
        const struct column_read *outer = &warnings->reads.items[i];
        if (same_name(outer->relation, read->within) && same_name(outer->column, read->column)) {
            return true;
        }
    }
    return !by_column ||
           !exists(warnings, "SELECT 1 FROM temp.sqlite_schema WHERE name = ?1 COLLATE NOCASE",
                   read->within);
}

static void check_totals(struct warnings *warnings, const struct column_read *read,
                         const char *narrower)
{
    for (const struct total *total = totals; total < totals + COUNT_OF(totals); total++) {
        if (same_name(read->relation, total->relation) &&
            (!total->column || same_name(read->column, total->column)) &&
            is_asked_for(warnings, read, total->column)) {
            warn(warnings, "%s%s%s covers the whole trace, not %s; use %s", total->relation,
                 total->column ? "." : "", total->column ? total->column : "", narrower,
                 total->instead);
        }
    }
}

static void check_kept_events(struct warnings *warnings, const struct column_read *read)
{
    static const char *const of_events[] = {"events", "events_in", "event_rows", "event_fields",
                                            NULL};
    static const char *const of_calls[] = {"syscalls", "syscalls_in", NULL};
    /* count(*) reads no column, so a view may show only by what is read within it. */
    bool reads_events =
        (same_name(read->within, "events") && same_name(read->relation, "event_rows")) ||
        (word_is_listed(text_of(read->relation), of_events) && is_asked_for(warnings, read, false));
    bool reads_arguments = word_is_listed(text_of(read->relation), of_calls) &&
                           same_name(read->column, "args") && is_asked_for(warnings, read, true);
    if (!reads_events && !reads_arguments) {
        return;
    }
    char *kept =
        warnings_look_up(warnings,
                         "SELECT kept_events FROM main.trace WHERE kept_events <> 'all' AND EXISTS"
                         " (SELECT 1 FROM main.event_types WHERE table_name IS NULL"
                         " AND name GLOB ?1)",
                         reads_events ? "*" : "*sys*_ent[er][ry]*");
    if (kept) {
        warn(warnings, "this file was indexed with --events %s, so %s", kept,
             reads_events ? "events lacks those that were left out"
                          : "syscalls.args is NULL where a call's entry event was left out");
    }
    free(kept);
}

void warnings_check_frees(struct warnings *warnings)
{
    if (exists(warnings, NO_FREES_SQL, NULL)) {
        warn(warnings, "this " NO_FREES);
    }
}

static void check_frees(struct warnings *warnings, const struct column_read *read)
{
    static const char *const of_blocks[] = {"allocations", "allocations_in", NULL};
    static const char *const of_ends[] = {"freed_ts", "status", NULL};
    if (word_is_listed(text_of(read->relation), of_blocks) &&
        word_is_listed(text_of(read->column), of_ends) && is_asked_for(warnings, read, true)) {
        warnings_check_frees(warnings);
    }
}

/* With no window, a statement asks for the whole trace. */
static void check_kept_rows(struct warnings *warnings, const struct column_read *read)
{
    static const char typed_table[] =
        "SELECT 1 FROM main.event_types WHERE table_name = ?1 COLLATE NOCASE";
    const char *relation = NULL;
    if (has_window_helper(read->within) && strstr(read->relation, "_rows")) {
        relation = read->within;
    } else if (starts_with(read->relation, "event_") &&
               exists(warnings, typed_table, read->relation)) {
        relation = read->relation;
    }
    if (relation) {
        check_kept(warnings, relation, 0, INT64_MAX);
    }
}

static void check_kept_process(struct warnings *warnings)
{
    static const char *const descriptions[] = {"trace", "notes", "capabilities", "data_issues",
                                               NULL};
    bool reads_rows = false;
    for (size_t i = 0; i < warnings->reads.count; i++) {
        const struct column_read *read = &warnings->reads.items[i];
        reads_rows |= is_of_this_file(read) && !starts_with(read->relation, "sqlite_") &&
                      !word_is_listed(text_of(read->relation), descriptions);
    }
    char *pid =
        reads_rows ? warnings_look_up(warnings, "SELECT kept_pid FROM main.trace", NULL) : NULL;
    if (pid) {
        warn(warnings, "this file keeps only the process with pid %s; the others are left out",
             pid);
    }
    free(pid);
}

static void check_reads(struct warnings *warnings, const char *sql)
{
    int64_t from_ts;
    int64_t to_ts;
    bool has_window = helpers_get_window(warnings->helpers, &from_ts, &to_ts);
    /* The rows that --each gathers lie in a database with no trace, whose reads are not noted. */
    bool is_cut = warnings->reads.count > 0 && kept_part(warnings);
    bool bounds_itself = strstr(sql, "window_start()") && strstr(sql, "window_end()");
    for (size_t i = 0; i < warnings->reads.count; i++) {
        const struct column_read *read = &warnings->reads.items[i];
        if (!is_of_this_file(read)) {
            if (has_window) {
                warn(warnings, "the window does not apply to the attached database %s",
                     read->schema);
            }
            continue;
        }
        check_kept_events(warnings, read);
        check_frees(warnings, read);
        if (has_window || is_cut) {
            check_totals(warnings, read,
                         has_window ? "the window" : "the part that this file keeps");
        }
        if (is_cut && !has_window && !bounds_itself) {
            check_kept_rows(warnings, read);
        }
    }
}

static void forget_reads(struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->reads.count; i++) {
        struct column_read *read = &warnings->reads.items[i];
        free(read->schema);
        free(read->relation);
        free(read->column);
        free(read->within);
    }
    free(warnings->reads.items);
    memset(&warnings->reads, 0, sizeof warnings->reads);
}

int warnings_prepare(struct warnings *warnings, const char *sql, const word_list *parameters,
                     sqlite3_stmt **statement, const char **rest)
{
    warnings->is_watching = true;
    int status = sqlite3_prepare_v2(warnings->connection, sql, -1, statement, rest);
    warnings->is_watching = false;
    if (*statement) {
        check_kept_process(warnings);
        check_reads(warnings, sqlite3_sql(*statement));
        check_helper_calls(warnings, sqlite3_sql(*statement), parameters);
        check_text_times(warnings, sqlite3_sql(*statement), parameters);
    }
    forget_reads(warnings);
    return status;
}
