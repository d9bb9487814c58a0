/*
 * The helpers read only a connection's main database, so each side is measured on a connection of
 * its own, and the totals meet in a third.
 */
#include "shell/diff/diff.h"

#include <math.h>
#include <sys/param.h>

#include "common/embedded.h"
#include "common/sql.h"
#include "shell/session/runner.h"
#include "shell/session/session.h"
#include "shell/terminal/message.h"

extern const struct embedded_file diff_files[];

enum {
    BEFORE,
    AFTER,
    SIDES
};

/* Of changes.sql. */
enum {
    AREA,
    SUBJECT,
    MEASURE,
    OLD,
    NEW,
    CHANGE,
    PERCENT,
    EFFECT,
    NOTE,
    COLUMNS
};

static const struct area {
    const char *file;
    const char *capability;
    const char *title;
} areas[] = {
    {"cpu.sql", "cpu_usage", "CPU time"},
    {"scheduling.sql", "scheduling_latency", "scheduling latency"},
    {"syscalls.sql", "syscalls", "system calls"},
    {"files.sql", "file_io", "file I/O"},
    {"disk.sql", "block_io", "disk I/O"},
};

struct side {
    const char *path;
    struct session session;
    int64_t dur;      /* of the part that the file keeps */
    int64_t kept_pid; /* 0 unless it is an extract of one process */
    int64_t is_redacted;
    bool has_area[COUNT_OF(areas)];
};

static bool survey_side(struct side *side, struct error *error)
{
    sqlite3 *connection = side->session.connection;
    const struct coverage *kept = helpers_coverage(side->session.helpers, error);
    int64_t losses = 0;
    if (!kept || !sql_integer(connection, &side->kept_pid, error, "SELECT kept_pid FROM trace") ||
        !sql_integer(connection, &side->is_redacted, error, "SELECT is_redacted FROM trace") ||
        !sql_integer(connection, &losses, error, "%s", embedded_text(diff_files, "losses.sql"))) {
        return false;
    }
    side->dur = MIN(kept->to_ts, kept->span.dur) - kept->from_ts;
    if (losses > 0) {
        print_message("warning: %s lost data in %s place%s, so its figures may be too low; "
                      "see data_issues",
                      side->path, count_format(losses).text, losses == 1 ? "" : "s");
    }
    for (size_t i = 0; i < COUNT_OF(areas); i++) {
        int64_t available = 0;
        if (!sql_integer(connection, &available, error,
                         "SELECT available FROM capabilities WHERE name = %Q",
                         areas[i].capability)) {
            return false;
        }
        side->has_area[i] = available;
    }
    return true;
}

static bool open_side(struct side *side, struct error *error)
{
    return session_open(&side->session, side->path, NULL, error) &&
           (survey_side(side, error) || error_wrap(error, "cannot read %s", side->path));
}

/* What an extract left out or renamed would read as gone. */
static bool check_extracts(const struct side *sides, struct error *error)
{
    for (int i = 0; i < SIDES; i++) {
        const struct side *other = &sides[SIDES - 1 - i];
        if (sides[i].kept_pid && !other->kept_pid) {
            return error_set(error, "%s keeps one process and %s all; extract that with --pid too",
                             sides[i].path, other->path);
        }
        if (sides[i].is_redacted) {
            print_message("warning: %s is redacted, so its processes, paths and disks match no "
                          "other file's",
                          sides[i].path);
        }
    }
    return true;
}

static sqlite3_stmt *prepare_insert(sqlite3 *totals, int side, sqlite3_stmt *rows,
                                    struct error *error)
{
    struct buffer names = {0};
    struct buffer values = {0};
    for (int i = 0; i < sqlite3_column_count(rows); i++) {
        buffer_printf(&names, ", %s", sqlite3_column_name(rows, i));
        buffer_append_string(&values, ", ?");
    }
    sqlite3_stmt *insert = sql_prepare(totals, error, "INSERT INTO totals (side%s) VALUES (%d%s)",
                                       buffer_string(&names), side, buffer_string(&values));
    buffer_free(&names);
    buffer_free(&values);
    return insert;
}

static bool measure(const struct side *sides, int side, const struct area *area, sqlite3 *totals,
                    struct error *error)
{
    sqlite3 *connection = sides[side].session.connection;
    sqlite3_stmt *rows =
        sql_prepare(connection, error, "%s", embedded_text(diff_files, area->file));
    sqlite3_stmt *insert = rows ? prepare_insert(totals, side, rows, error) : NULL;
    bool done = insert != NULL;
    while (done && sqlite3_step(rows) == SQLITE_ROW) {
        for (int i = 0; i < sqlite3_column_count(rows); i++) {
            sqlite3_bind_value(insert, i + 1, sqlite3_column_value(rows, i));
        }
        done = sqlite3_step(insert) == SQLITE_DONE || sql_error(totals, error);
        sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
    return sql_finish(rows, done, error) ||
           error_wrap(error, "cannot measure %s in %s", area->title, sides[side].path);
}

static bool measure_both(const struct side *sides, sqlite3 *totals, struct error *error)
{
    bool has_any = false;
    for (size_t i = 0; i < COUNT_OF(areas); i++) {
        bool in_before = sides[BEFORE].has_area[i];
        bool in_after = sides[AFTER].has_area[i];
        if (in_before && in_after) {
            has_any = true;
            if (!measure(sides, BEFORE, &areas[i], totals, error) ||
                !measure(sides, AFTER, &areas[i], totals, error)) {
                return false;
            }
        } else if (in_before || in_after) {
            print_message("warning: not compared: %s, which %s never recorded", areas[i].title,
                          sides[in_before ? AFTER : BEFORE].path);
        } else {
            print_message("not compared: %s, which neither trace recorded", areas[i].title);
        }
    }
    return has_any || error_set(error, "the traces recorded nothing in common to compare; "
                                       "'tracelite info' says what each lacks");
}

static bool bind_spans(sqlite3_stmt *changes, const struct side *sides, struct error *error)
{
    bool as_rates = sides[BEFORE].dur != sides[AFTER].dur;
    for (int i = 0; i < SIDES; i++) {
        if (as_rates && sides[i].dur == 0) {
            return error_set(error, "%s covers no time, so it has no rates to compare",
                             sides[i].path);
        }
        sqlite3_bind_double(changes, i + 1, as_rates ? (double)sides[i].dur / 1e9 : 1);
    }
    sqlite3_bind_int(changes, sqlite3_bind_parameter_index(changes, ":as_rates"), as_rates);
    if (as_rates) {
        print_message("the spans differ (%s and %s), so amounts and effects are per second",
                      duration_format(sides[BEFORE].dur).text,
                      duration_format(sides[AFTER].dur).text);
    }
    return true;
}

/* Whole nanoseconds; a count keeps the decimals that a low rate needs. */
static struct datum rounded(struct datum value, bool is_duration)
{
    if (value.type != DATUM_REAL || fabs(value.real) > 1e15) {
        return value;
    }
    double scale = fabs(value.real) < 1 ? 1e6 : 1e3;
    double number = is_duration ? round(value.real) : round(value.real * scale) / scale;
    return number == floor(number) ? (struct datum){DATUM_INTEGER, .integer = (int64_t)number}
                                   : (struct datum){DATUM_REAL, .real = number};
}

static bool print_change(sqlite3_stmt *change, struct output *output, struct error *error)
{
    bool is_duration = strstr(sql_text(change, MEASURE), "_dur") != NULL;
    struct datum values[COLUMNS];
    for (int i = 0; i < COLUMNS; i++) {
        bool is_time = i == EFFECT || (is_duration && i >= OLD && i <= CHANGE);
        values[i] = rounded(column_value(change, i), is_time);
        output->columns[i].quantity = is_time ? QUANTITY_DURATION : QUANTITY_PLAIN;
    }
    /* A person would take NULL for something unknown. */
    enum output_format format = output->style.format;
    if (values[NOTE].type == DATUM_NULL && (format == FORMAT_TABLE || format == FORMAT_MARKDOWN)) {
        values[NOTE] = (struct datum){DATUM_TEXT, .bytes = text_of("")};
    }
    return output_row(output, values, error);
}

static bool print_changes(sqlite3_stmt *changes, uint64_t limit, struct output *output,
                          struct error *error)
{
    struct column columns[COLUMNS] = {0};
    for (int i = 0; i < COLUMNS; i++) {
        columns[i].name = sqlite3_column_name(changes, i);
    }
    output_begin(output, columns, COLUMNS);
    uint64_t count = 0;
    bool done = true;
    while (done && sqlite3_step(changes) == SQLITE_ROW) {
        done = count++ >= limit || print_change(changes, output, error);
    }
    done = done &&
           (sqlite3_reset(changes) == SQLITE_OK || sql_error(sqlite3_db_handle(changes), error));
    done = output_end(output, done, error);
    if (done && count == 0) {
        print_message("no change in what was compared");
    } else if (done && count > limit) {
        print_message("these are the greatest of %s changes; --limit shows more",
                      count_format((int64_t)count).text);
    }
    return done;
}

static bool compare(const struct side *sides, uint64_t limit, struct output *output,
                    struct error *error)
{
    sqlite3 *totals = NULL;
    bool done = (sqlite3_open("", &totals) == SQLITE_OK || sql_error(totals, error)) &&
                sql_run(totals, error, "BEGIN; %s", embedded_text(diff_files, "totals.sql")) &&
                measure_both(sides, totals, error);
    sqlite3_stmt *changes =
        done ? sql_prepare(totals, error, "%s", embedded_text(diff_files, "changes.sql")) : NULL;
    done = changes && bind_spans(changes, sides, error) &&
           print_changes(changes, limit, output, error);
    sqlite3_finalize(changes);
    sqlite3_close(totals);
    return done;
}

bool diff_print(const char *before_path, const char *after_path, uint64_t limit,
                struct output *output, struct error *error)
{
    struct side sides[SIDES] = {{.path = before_path}, {.path = after_path}};
    bool done = open_side(&sides[BEFORE], error) && open_side(&sides[AFTER], error) &&
                check_extracts(sides, error) && compare(sides, limit, output, error);
    session_close(&sides[BEFORE].session);
    session_close(&sides[AFTER].session);
    return done;
}
