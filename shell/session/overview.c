#include "shell/session/overview.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/sql.h"
#include "common/time_spec.h"
#include "shell/terminal/display.h"
#include "shell/terminal/message.h"

#define UNKNOWN "unknown"
#define FILE_SIZE "(SELECT page_count * page_size FROM pragma_page_count, pragma_page_size)"
#define SIZE_OF(relation)                                                        \
    "coalesce((SELECT count FROM relation_counts WHERE name = '" relation "'), " \
    "(SELECT count(*) FROM " relation "))"

enum {
    VALUE_COLUMN = 22,
    NARROWEST_VALUE = 20,
    MAX_UNNAMED_OBJECTS = 5,
};

/* Text being written from queries. The first failure is kept, and later queries do nothing. */
struct page {
    sqlite3 *connection;
    struct buffer *out;
    size_t width;       /* of the full overview */
    int64_t elapsed_ns; /* for the summary */
    struct error *error;
    bool has_failed;
};

/* Returns how many rows there were. */
static int64_t for_each_row(struct page *page, const char *sql,
                            void (*show)(struct page *page, sqlite3_stmt *row))
{
    if (page->has_failed) {
        return 0;
    }
    sqlite3_stmt *row = sql_prepare(page->connection, page->error, "%s", sql);
    int64_t count = 0;
    for (; row && sqlite3_step(row) == SQLITE_ROW; count++) {
        show(page, row);
    }
    page->has_failed = !sql_finish(row, row != NULL, page->error);
    return count;
}

static bool is_known(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) != SQLITE_NULL;
}

static const char *text_at(sqlite3_stmt *row, int column)
{
    const char *text = sql_text(row, column);
    return text ? text : UNKNOWN;
}

static struct number_text count_at(sqlite3_stmt *row, int column)
{
    return is_known(row, column) ? count_format(sqlite3_column_int64(row, column))
                                 : (struct number_text){UNKNOWN};
}

static struct time_text ts_at(sqlite3_stmt *row, int column)
{
    return is_known(row, column) ? ts_format(sqlite3_column_int64(row, column))
                                 : (struct time_text){UNKNOWN};
}

static const char *plural_at(sqlite3_stmt *row, int column)
{
    return sqlite3_column_int64(row, column) == 1 ? "" : "s";
}

/* Indents a label and moves to the column of values, on the next line if need be. */
static void put_label(struct page *page, const char *label)
{
    struct buffer *out = page->out;
    size_t start = out->length;
    buffer_append_string(out, "  ");
    append_inert_text(out, text_of(label));
    size_t used = display_width((struct text){out->data + start, out->length - start});
    if (used >= VALUE_COLUMN) {
        buffer_append_char(out, '\n');
        used = 0;
    }
    append_repeated(out, ' ', VALUE_COLUMN - used);
}

static void put_field(struct page *page, const char *label, const char *value)
{
    struct buffer inert = {0};
    append_inert_text(&inert, text_of(value));
    put_label(page, label);
    bool has_room = page->width >= VALUE_COLUMN + NARROWEST_VALUE;
    append_wrapped(page->out, buffer_string(&inert), VALUE_COLUMN,
                   has_room ? page->width : SIZE_MAX);
    buffer_free(&inert);
}

static void put_field_and_free(struct page *page, const char *label, char *value)
{
    put_field(page, label, value);
    free(value);
}

static void put_heading(struct page *page, const char *heading)
{
    buffer_printf(page->out, "%s%s\n", page->out->length > 0 ? "\n" : "", heading);
}

static void show_field(struct page *page, sqlite3_stmt *row)
{
    put_field(page, text_at(row, 0), text_at(row, 1));
}

static void show_issues(struct page *page, sqlite3_stmt *row)
{
    enum {
        KIND,
        CPU,
        PLACES,
        UNSIZED,
        COUNT,
        FIRST_TS,
        LAST_TS,
        DETAIL
    };
    struct buffer line = {0};
    if (is_known(row, CPU)) {
        buffer_printf(&line, "CPU %d: ", sqlite3_column_int(row, CPU));
    }
    bool has_unsized = sqlite3_column_int64(row, UNSIZED) > 0;
    if (is_known(row, COUNT)) {
        buffer_printf(&line, "%s%s", has_unsized ? "at least " : "", count_at(row, COUNT).text);
    } else {
        buffer_append_string(&line, "an unknown number");
    }
    buffer_printf(&line, " in %s place%s", count_at(row, PLACES).text, plural_at(row, PLACES));
    if (is_known(row, FIRST_TS)) {
        buffer_printf(&line, ", %s to %s", ts_at(row, FIRST_TS).text, ts_at(row, LAST_TS).text);
    }
    put_field_and_free(page, text_at(row, KIND), buffer_release(&line));
    if (is_known(row, DETAIL)) {
        put_field(page, "", text_at(row, DETAIL));
    }
}

static void put_losses(struct page *page)
{
    put_heading(page, "Lost or damaged");
    int64_t count =
        for_each_row(page,
                     "SELECT kind, cpu, count(*), count(*) - count(count), sum(count), min(ts),"
                     " max(ts + coalesce(dur, 0)),"
                     " CASE WHEN kind NOT LIKE 'lost%' THEN"
                     "  iif(count(DISTINCT detail) > 1, 'among them: ', '') || min(detail) END "
                     "FROM data_issues WHERE kind <> 'missing_symbols'"
                     " GROUP BY kind, cpu ORDER BY kind NOT LIKE 'lost%', kind, cpu",
                     show_issues);
    buffer_append_string(page->out, count ? "  The relation data_issues has each one.\n"
                                          : "  No loss or damage was found.\n");
}

static void show_missing_symbols(struct page *page, sqlite3_stmt *row)
{
    enum {
        DETAIL,
        NUMBER,
        COUNT
    };
    int64_t number = sqlite3_column_int64(row, NUMBER);
    if (number == 1) {
        put_heading(page, "Missing symbols");
        put_field_and_free(page, "frames with no name",
                           xasprintf("in %s object%s; no event is lost. Index again with --sysroot "
                                     "or --kallsyms to name them.",
                                     count_at(row, COUNT).text, plural_at(row, COUNT)));
    }
    put_field(page, "",
              number <= MAX_UNNAMED_OBJECTS ? text_at(row, DETAIL)
                                            : "The relation data_issues has the rest.");
}

static void put_missing_symbols(struct page *page)
{
    char *sql = xasprintf("SELECT detail, row_number() OVER (ORDER BY detail), count(*) OVER ()"
                          " FROM data_issues WHERE kind = 'missing_symbols' ORDER BY 2 LIMIT %d",
                          MAX_UNNAMED_OBJECTS + 1);
    for_each_row(page, sql, show_missing_symbols);
    free(sql);
}

static void show_missing_capability(struct page *page, sqlite3_stmt *row)
{
    put_field_and_free(page, text_at(row, 0), xasprintf("needs %s", text_at(row, 1)));
    if (is_known(row, 2)) {
        /* Never wrapped, so that it can be copied. */
        put_label(page, "");
        append_inert_text(page->out, text_of(text_at(row, 2)));
        buffer_append_char(page->out, '\n');
    }
}

static void put_never_recorded(struct page *page)
{
    put_heading(page, "Never recorded");
    const char *sql =
        "SELECT name, missing_events, how_to_record FROM capabilities WHERE NOT available";
    if (for_each_row(page, sql, show_missing_capability) == 0) {
        buffer_append_string(page->out, "  No analysis lacks its events.\n");
    }
}

static void show_machine(struct page *page, sqlite3_stmt *row)
{
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        put_field(page, sqlite3_column_name(row, i), text_at(row, i));
    }
}

static void show_span(struct page *page, sqlite3_stmt *row)
{
    put_field(page, "start", text_at(row, 0));
    put_field_and_free(page, "length",
                       xasprintf("%s, from 0 to %s",
                                 duration_format(sqlite3_column_int64(row, 1)).text,
                                 ts_at(row, 1).text));
}

static void show_count(struct page *page, sqlite3_stmt *row)
{
    put_label(page, text_at(row, 0));
    buffer_printf(page->out, "%13s\n", count_at(row, 1).text);
}

static void put_counts(struct page *page)
{
    put_heading(page, "Counts");
    for_each_row(page, "SELECT 'events read', events FROM trace", show_count);
    for_each_row(page, "SELECT 'processes', nullif(" SIZE_OF("processes") ", 0)", show_count);
    for_each_row(page, "SELECT 'threads', nullif(" SIZE_OF("threads") ", 0)", show_count);
    for_each_row(page,
                 "SELECT name, count FROM relation_counts"
                 " WHERE count > 0 AND name NOT IN ('processes', 'threads')",
                 show_count);
    /* These get no 0, since their events may never have been recorded. */
    for_each_row(page,
                 "SELECT 'no rows in', names FROM (SELECT group_concat(name, ', ') AS names "
                 "FROM relation_counts WHERE count = 0) WHERE names IS NOT NULL",
                 show_field);
}

static void show_left_out(struct page *page, sqlite3_stmt *row)
{
    const char *kept = text_at(row, 0);
    if (strcmp(kept, "none") == 0) {
        put_field(page, "--events", "every raw event");
    } else if (strcmp(kept, "all") != 0) {
        put_field_and_free(page, "--events", xasprintf("raw events other than %s", kept));
    }
    if (is_known(row, 1)) {
        put_field_and_free(page, "--from", xasprintf("what ended before %s", ts_at(row, 1).text));
    }
    if (is_known(row, 2)) {
        put_field_and_free(page, "--to",
                           xasprintf("what began at or after %s", ts_at(row, 2).text));
    }
    if (is_known(row, 3)) {
        put_field_and_free(page, "--pid",
                           xasprintf("every process other than pid %s, with idle time, counters "
                                     "and the kernel's log",
                                     text_at(row, 3)));
    }
    if (sqlite3_column_int(row, 4)) {
        put_field(page, "--redact",
                  "names, paths, messages, addresses and notes, which have stand-ins");
    }
}

static void put_left_out(struct page *page)
{
    put_heading(page, "Left out of this file");
    size_t start = page->out->length;
    for_each_row(page, "SELECT kept_events, from_ts, to_ts, kept_pid, is_redacted FROM trace",
                 show_left_out);
    if (page->out->length == start) {
        buffer_append_string(page->out, "  Nothing.\n");
    }
}

static void show_note(struct page *page, sqlite3_stmt *row)
{
    enum {
        TS,
        END_TS,
        TEXT,
        NUMBER
    };
    if (sqlite3_column_int64(row, NUMBER) == 1) {
        put_heading(page, "Notes");
    }
    char *range = xasprintf("%s to %s", ts_at(row, TS).text, ts_at(row, END_TS).text);
    put_field(page,
              is_known(row, END_TS) ? range
              : is_known(row, TS)   ? ts_at(row, TS).text
                                    : "the whole trace",
              text_at(row, TEXT));
    free(range);
}

static void show_event_type(struct page *page, sqlite3_stmt *row)
{
    buffer_printf(page->out, "  %13s  %5.1f%%  ", count_at(row, 1).text,
                  sqlite3_column_double(row, 2));
    append_inert_text(page->out, text_of(text_at(row, 0)));
    buffer_append_char(page->out, '\n');
}

bool overview_append(struct buffer *out, sqlite3 *connection, size_t width, struct error *error)
{
    struct page page = {connection, out, .width = width, .error = error};
    put_losses(&page);
    put_missing_symbols(&page);
    put_never_recorded(&page);
    put_heading(&page, "Recording");
    for_each_row(
        &page,
        "SELECT hostname AS host, kernel, arch AS architecture, cpus AS CPUs, tracer, format,"
        " replace(source, char(10), ', ') AS source FROM trace",
        show_machine);
    for_each_row(&page, "SELECT start_time, dur FROM trace", show_span);
    for_each_row(&page,
                 "SELECT 'extracted from', replace(extracted_from, char(10), ', then ') FROM trace"
                 " WHERE extracted_from IS NOT NULL",
                 show_field);
    for_each_row(&page,
                 "SELECT ts, ts + nullif(dur, 0), text, row_number() OVER (ORDER BY ts, rowid)"
                 " FROM notes ORDER BY 4",
                 show_note);
    put_counts(&page);
    put_left_out(&page);
    put_heading(&page, "Most frequent events");
    if (for_each_row(
            &page,
            "SELECT name, count, 100.0 * count / (SELECT events FROM trace) FROM event_types "
            "WHERE count > 0 ORDER BY count DESC, name LIMIT 10",
            show_event_type) == 0) {
        buffer_append_string(out, "  The trace holds no events.\n");
    }
    return !page.has_failed;
}

static void show_line(struct page *page, sqlite3_stmt *row)
{
    append_inert_text(page->out, text_of(text_at(row, 0)));
    buffer_append_char(page->out, '\n');
}

static void show_totals(struct page *page, sqlite3_stmt *row)
{
    enum {
        EVENTS,
        DUR,
        THREADS,
        BYTES
    };
    buffer_printf(page->out, "Indexed %s event%s over %s", count_at(row, EVENTS).text,
                  plural_at(row, EVENTS), duration_format(sqlite3_column_int64(row, DUR)).text);
    if (sqlite3_column_int64(row, THREADS) > 0) {
        buffer_printf(page->out, ", with %s thread%s", count_at(row, THREADS).text,
                      plural_at(row, THREADS));
    }
    if (page->elapsed_ns == 0) {
        buffer_printf(page->out, ".\nThe file has %s.\n",
                      size_format(sqlite3_column_double(row, BYTES)).text);
        return;
    }
    buffer_printf(
        page->out, ".\nWrote %s in %s (%s).\n", size_format(sqlite3_column_double(row, BYTES)).text,
        duration_format(page->elapsed_ns).text,
        rate_format(sqlite3_column_double(row, EVENTS) * 1e9 / (double)page->elapsed_ns).text);
}

static void show_loss_totals(struct page *page, sqlite3_stmt *row)
{
    enum {
        LOST,
        UNSIZED,
        OTHERS
    };
    size_t start = page->out->length;
    if (sqlite3_column_int64(row, LOST) > 0) {
        buffer_printf(page->out, "The tracer lost %s event%s.\n", count_at(row, LOST).text,
                      plural_at(row, LOST));
    }
    if (sqlite3_column_int64(row, UNSIZED) > 0) {
        buffer_printf(page->out, "An unknown number of events is missing in %s place%s.\n",
                      count_at(row, UNSIZED).text, plural_at(row, UNSIZED));
    }
    if (is_known(row, OTHERS)) {
        buffer_append_string(page->out, "Problems in the data: ");
        append_inert_text(page->out, text_of(text_at(row, OTHERS)));
        buffer_append_string(page->out, ".\n");
    }
    if (page->out->length == start) {
        buffer_append_string(page->out, "No loss or damage was found.\n");
    }
}

bool overview_append_summary(struct buffer *out, sqlite3 *connection, const char *path,
                             int64_t elapsed_ns, struct error *error)
{
    struct page page = {connection, out, .elapsed_ns = elapsed_ns, .error = error};
    for_each_row(&page, "SELECT events, dur, " SIZE_OF("threads") ", " FILE_SIZE " FROM trace",
                 show_totals);
    for_each_row(
        &page,
        "SELECT lost_events,"
        " (SELECT count(*) FROM data_issues WHERE kind = 'lost_packets'"
        "  OR (kind = 'lost_events' AND count IS NULL)),"
        " (SELECT group_concat(kind, ', ') FROM (SELECT DISTINCT kind FROM data_issues"
        "  WHERE kind NOT LIKE 'lost%' AND kind <> 'missing_symbols' ORDER BY kind)) FROM trace",
        show_loss_totals);
    for_each_row(&page,
                 "SELECT format('Functions in %d binar%s are shown by address; --sysroot or"
                 " --kallsyms can name them.', n, iif(n > 1, 'ies', 'y')) FROM (SELECT"
                 " count(*) AS n FROM data_issues WHERE kind = 'missing_symbols') WHERE n > 0",
                 show_line);
    /* Whichever list is shorter: a profile lacks nearly everything, and was meant to. */
    for_each_row(
        &page,
        "SELECT CASE WHEN had IS NULL THEN 'Recorded: nothing that a ready analysis needs'"
        " WHEN share < 0.5 THEN 'Recorded only: ' || had ELSE 'Never recorded: ' || lacked END"
        " || '.' FROM (SELECT group_concat(name, ', ') FILTER (WHERE available) AS had,"
        " group_concat(name, ', ') FILTER (WHERE NOT available) AS lacked,"
        " avg(available) AS share FROM capabilities) WHERE lacked IS NOT NULL",
        show_line);
    char *quoted = shell_quote_path(path);
    buffer_printf(out, "Next: tracelite info %s\n", quoted);
    free(quoted);
    return !page.has_failed;
}
