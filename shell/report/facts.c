/* The head of a report: the machine, the span and the headline figures. */
#include <stdlib.h>

#include "schema/words.h"
#include "shell/report/report.h"
#include "shell/terminal/display.h"

static void add_fact(struct report *report, const char *label, const char *value, char *detail)
{
    struct fact *fact = ARRAY_ADD(report->facts);
    fact->label = label;
    fact->value = xstrdup(value);
    fact->detail = detail;
}

static void add_span(struct report *report, const struct source *source)
{
    int64_t end = source_end(source);
    bool is_whole = source->from_ts == 0 && end == source->span.dur;
    add_fact(report, "Span", duration_format(end - source->from_ts).text,
             is_whole ? xstrdup("the whole trace")
                      : xasprintf("%s to %s, of %s", ts_format(source->from_ts).text,
                                  ts_format(end).text, duration_format(source->span.dur).text));
}

/* Time that a loss may have touched counts as neither busy nor idle. */
static void add_cpu_use(struct report *report, struct source *source, int64_t cpus)
{
    char *certain = xasprintf("is_idle IS NOT NULL AND status_id <> %d", STATUS_LOST);
    sqlite3_stmt *row = source_scan(source, "min(ts + dur, :to) - max(ts, :from), is_idle",
                                    "cpu_slice_rows", "cpu_slices", certain);
    double seen = 0;
    double busy = 0;
    while (source_next(source, row)) {
        seen += sqlite3_column_double(row, 0);
        busy += sqlite3_column_int(row, 1) ? 0 : sqlite3_column_double(row, 0);
    }
    sqlite3_finalize(row);
    free(certain);

    double whole = (double)cpus * (double)(source_end(source) - source->from_ts);
    if (seen <= 0) {
        add_fact(report, "CPU use", "unknown",
                 xstrdup(source_has(source, "cpu_usage") ? "no switch shows it here"
                                                         : "switches were not recorded"));
    } else if (seen < 0.99 * whole) {
        add_fact(report, "CPU use", percentage(busy, seen).text,
                 xasprintf("of the %s that is certain", percentage(seen, whole).text));
    } else {
        add_fact(report, "CPU use", percentage(busy, seen).text,
                 xasprintf("of %s", counted(cpus, "CPU").text));
    }
}

static void add_threads(struct report *report, struct source *source)
{
    sqlite3_stmt *row = source_query(
        source, "SELECT count(*), count(DISTINCT process_id) FROM threads WHERE NOT is_idle"
                " AND coalesce(start_ts < :to, 1) AND coalesce(end_ts >= :from, 1)");
    if (source_next(source, row)) {
        int64_t threads = integer_at(row, 0);
        int64_t processes = integer_at(row, 1);
        add_fact(report, "Threads", threads ? count_format(threads).text : "unknown",
                 processes ? xasprintf("in %s known process%s", count_format(processes).text,
                                       processes == 1 ? "" : "es")
                           : xstrdup(threads ? "of unknown processes" : "no event names one"));
    }
    sqlite3_finalize(row);
}

static void add_losses(struct report *report, struct source *source)
{
    sqlite3_stmt *row =
        source_query(source, "SELECT count(*), sum(iif(kind = 'lost_events', count, NULL)),"
                             " sum(kind <> 'lost_events' OR count IS NULL)"
                             " FROM data_issues WHERE " IS_LOSS " AND " TOUCHES_WINDOW);
    int64_t places = source_next(source, row) ? integer_at(row, 0) : 0;
    if (places == 0) {
        add_fact(report, "Events lost", "none", xstrdup("that the tracer reported"));
    } else {
        int64_t events = integer_at(row, 1);
        char *least = xasprintf("%s%s", count_format(events).text, integer_at(row, 2) ? "+" : "");
        add_fact(report, "Events lost", events > 0 ? least : "some",
                 xasprintf("in %s", counted(places, "place").text));
        free(least);
        buffer_append_string(&report->caution,
                             STRESSED("Events were lost.") " Counts and totals may be off, and the "
                                                           "findings leave out every wait and call "
                                                           "that a loss may have touched. ");
    }
    sqlite3_finalize(row);
}

void gather_facts(struct report *report, struct source *source, bool is_redacted)
{
    enum {
        HOSTNAME,
        KERNEL,
        ARCH,
        TRACER,
        START_TIME,
        CPUS,
        EVENTS,
        KEPT_PID
    };
    static const char *const lead_ins[] = {
        [KERNEL] = "Kernel ", [ARCH] = "", [TRACER] = "traced by ", [START_TIME] = "began "};
    sqlite3_stmt *row = source_query(
        source,
        "SELECT hostname, kernel, arch, tracer, replace(substr(start_time, 1, 19), 'T', ' ')"
        " || ' UTC', cpus, events, kept_pid FROM trace");
    if (source_next(source, row)) {
        buffer_printf(&report->title, "Trace of %s",
                      quoted(sql_text(row, HOSTNAME), "an unnamed machine").text);
        for (int column = KERNEL; column <= START_TIME; column++) {
            if (sql_text(row, column)) {
                buffer_printf(&report->machine, "%s%s%s", report->machine.length ? " · " : "",
                              lead_ins[column], quoted(sql_text(row, column), "unknown").text);
            }
        }
        int64_t cpus = integer_at(row, CPUS);
        if (cpus > 0) {
            buffer_printf(&report->machine, "%s%s", report->machine.length ? " · " : "",
                          counted(cpus, "CPU").text);
        }
        add_span(report, source);
        if (integer_at(row, KEPT_PID) == NONE) {
            add_cpu_use(report, source, cpus);
        } else {
            add_fact(report, "CPU use", "unknown", xstrdup("other processes are left out"));
            buffer_printf(
                &report->caution,
                STRESSED(
                    "This is an extract of pid %lld.") " Other processes are left out, and their "
                                                       "time on a CPU is shown as unknown. ",
                (long long)integer_at(row, KEPT_PID));
        }
        add_threads(report, source);
        add_fact(report, "Events", count_format(integer_at(row, EVENTS)).text,
                 xstrdup("in the whole trace"));
        add_losses(report, source);
    }
    sqlite3_finalize(row);
    if (is_redacted) {
        buffer_append_string(&report->caution,
                             STRESSED("Redacted.") " Names, paths and other text are stand-ins. ");
    }
}
