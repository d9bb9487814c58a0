/* The slowest system calls, apart from those whose job is to wait, and the failing ones. */
#include <stdlib.h>

#include "common/map.h"
#include "schema/words.h"
#include "shell/report/lengths.h"

/* A long one of these is a program with nothing to do. Futexes have their own section. */
#define WAITING_CALLS                                                                         \
    "('accept', 'accept4', 'clock_nanosleep', 'clock_nanosleep_time64', 'epoll_pwait',\n"     \
    "  'epoll_pwait2', 'epoll_wait', 'futex', 'futex_time64', 'futex_wait', 'futex_waitv',\n" \
    "  'io_getevents', 'io_pgetevents', 'io_uring_enter', 'mq_timedreceive', 'msgrcv',\n"     \
    "  'nanosleep', '_newselect', 'pause', 'poll', 'ppoll', 'ppoll_time64', 'pselect6',\n"    \
    "  'pselect6_time64', 'restart_syscall', 'rt_sigsuspend', 'rt_sigtimedwait',\n"           \
    "  'rt_sigtimedwait_time64', 'sched_yield', 'select', 'sigsuspend', 'vfork', 'wait4',\n"  \
    "  'waitid', 'waitpid')"

/* These wait for input too, unless they read a file. */
#define RECEIVING_CALLS \
    "('read', 'readv', 'recv', 'recvfrom', 'recvmmsg', 'recvmsg', 'splice', 'syslog')"

/* Errors that only mean "not yet" or "no more". */
#define ROUTINE_FAILURE                                                                \
    "(error IN ('EAGAIN', 'EINTR', 'EINPROGRESS', 'ECHILD') OR error GLOB 'ERESTART*'" \
    " OR (error = 'ETIMEDOUT' AND name GLOB 'futex*'))"

enum {
    MAX_FAILURES = 5,
};

struct call_scan {
    struct source *source;
    struct map receivers; /* the ids of RECEIVING_CALLS */
    sqlite3_stmt *wait_for_input;
    struct lengths lengths;
    struct ranking slowest;
    struct ranking input; /* has one key */
};

/* A sleep on a disk is uninterruptible; one on a pipe, a socket or a terminal is not. */
static sqlite3_stmt *prepare_wait_for_input(struct source *source)
{
    return source_query(
        source,
        "SELECT coalesce((SELECT state_id = %d AND 2 * dur > ?3 FROM thread_state_rows"
        " WHERE thread_id = ?1 AND ts >= ?2 AND ts < ?2 + ?3 AND (ts > ?2 OR state_id <> %d)"
        " ORDER BY dur DESC LIMIT 1), ?4 IS NULL AND coalesce((SELECT text NOT GLOB '/*' OR text"
        " GLOB '/dev/[pt]t[sy]*' FROM strings WHERE id = ?5), 1))",
        STATE_SLEEPING, STATE_RUNNING);
}

enum {
    SCAN_TS,
    SCAN_DUR,
    SCAN_THREAD,
    SCAN_CALL,
    SCAN_STATUS,
    SCAN_BLOCKED,
    SCAN_PATH
};

static bool waits_for_input(struct call_scan *scan, sqlite3_stmt *call)
{
    static const int columns[] = {SCAN_THREAD, SCAN_TS, SCAN_DUR, SCAN_BLOCKED, SCAN_PATH};
    if (!map_get(&scan->receivers, (uint64_t)integer_at(call, SCAN_CALL))) {
        return false;
    }
    for (int i = 0; i < (int)COUNT_OF(columns); i++) {
        sqlite3_bind_value(scan->wait_for_input, i + 1, sqlite3_column_value(call, columns[i]));
    }
    bool is_waiting = source_next(scan->source, scan->wait_for_input) &&
                      sqlite3_column_int(scan->wait_for_input, 0);
    sqlite3_reset(scan->wait_for_input);
    return is_waiting;
}

static void scan_calls(struct call_scan *scan)
{
    struct source *source = scan->source;
    sqlite3_stmt *row =
        source_query(source, "SELECT id FROM syscall_names WHERE name IN " RECEIVING_CALLS);
    while (source_next(source, row)) {
        map_put(&scan->receivers, (uint64_t)integer_at(row, 0), scan);
    }
    sqlite3_finalize(row);
    scan->wait_for_input = prepare_wait_for_input(source);

    char *condition = xasprintf("status_id IN (%d, %d) AND syscall_id NOT IN"
                                " (SELECT id FROM syscall_names WHERE name IN " WAITING_CALLS ")",
                                STATUS_COMPLETE, STATUS_NO_END);
    row = source_scan(source, "ts, dur, thread_id, syscall_id, status_id, blocked_dur, path_id",
                      "syscall_rows", "syscalls", condition);
    while (source_next(source, row)) {
        struct place call = place_at(row);
        bool is_whole = sqlite3_column_int(row, SCAN_STATUS) == STATUS_COMPLETE;
        if (is_whole) {
            lengths_add(&scan->lengths, call);
        }
        if (!ranking_admits(&scan->slowest, call.dur)) {
            continue;
        }
        if (!waits_for_input(scan, row)) {
            ranking_offer(&scan->slowest, call, integer_at(row, SCAN_CALL));
        } else if (is_whole) {
            ranking_offer(&scan->input, call, 0);
        }
    }
    sqlite3_finalize(row);
    free(condition);
    sqlite3_finalize(scan->wait_for_input);
    map_free(&scan->receivers, NULL);
}

enum {
    CALL_NAME,
    CALL_PATH,
    CALL_ERROR,
    CALL_STATUS,
    CALL_DUR,
    RUNNING,
    RUNNABLE,
    BLOCKED
};

static void append_where_time_went(struct item *item, struct source *source, sqlite3_stmt *call)
{
    static const char *const doings[] = {
        [RUNNING] = "working on a CPU", [RUNNABLE] = "waiting for a CPU", [BLOCKED] = "blocked"};
    if (integer_at(call, RUNNING) == NONE) {
        buffer_append_string(&item->text, " The trace does not show whether it worked or waited.");
        return;
    }
    int most = RUNNING;
    for (int part = RUNNABLE; part <= BLOCKED; part++) {
        most = integer_at(call, part) > integer_at(call, most) ? part : most;
    }
    double whole = (double)item->place.dur;
    buffer_printf(&item->text, " It was %s for %s of that time", doings[most],
                  percentage(sqlite3_column_double(call, most), whole).text);
    bool has_other = false;
    for (int part = RUNNING; part <= BLOCKED; part++) {
        if (part != most && sqlite3_column_double(call, part) >= 0.1 * whole) {
            buffer_printf(&item->text, ", and %s for %s", doings[part],
                          percentage(sqlite3_column_double(call, part), whole).text);
            has_other = true;
        }
    }
    if (most == BLOCKED && !has_other) {
        append_waker(&item->text, source, item->place);
    } else {
        buffer_append_char(&item->text, '.');
    }
}

static void describe_call(struct section *section, struct source *source, struct place call,
                          const char *lead_in)
{
    struct item *item = section_add(
        section, call,
        shown_sql("SELECT name, path, error, status, dur, running_dur, runnable_dur, blocked_dur\n"
                  "FROM syscalls WHERE thread_id = %lld AND ts = %lld ORDER BY dur DESC",
                  (long long)call.thread_id, (long long)call.ts));
    sqlite3_stmt *row = source_query(source, "%s", item->sql);
    if (source_next(source, row)) {
        const char *status = sql_text(row, CALL_STATUS);
        bool is_whole = status && strcmp(status, "complete") == 0;
        buffer_printf(&item->text, "%s%s spent " STRESSED("%s%s") " in %s%s%s", lead_in,
                      source_thread(source, call.thread_id).text, is_whole ? "" : "at least ",
                      duration_format(call.dur).text,
                      quoted(sql_text(row, CALL_NAME), "an unknown call").text,
                      sql_text(row, CALL_PATH) ? " on " : "",
                      sql_text(row, CALL_PATH) ? quoted(sql_text(row, CALL_PATH), "no path").text
                                               : "");
        if (sql_text(row, CALL_ERROR)) {
            buffer_printf(&item->text, ", which failed with %s",
                          quoted(sql_text(row, CALL_ERROR), "an error").text);
        }
        buffer_append_string(&item->text, is_whole ? "." : ", and was not seen to return.");
        append_where_time_went(item, source, row);
    }
    sqlite3_finalize(row);
}

void gather_calls(struct report *report, struct source *source)
{
    struct section *slowest = &report->sections[SECTION_CALLS];
    struct section *histogram = &report->sections[SECTION_CALL_LENGTHS];
    section_needs(histogram, source, "syscalls");
    if (!section_needs(slowest, source, "syscalls")) {
        return;
    }
    struct call_scan scan = {.source = source};
    scan_calls(&scan);
    lengths_describe(&scan.lengths, histogram, source, "call", "syscalls",
                     " AND name NOT IN\n " WAITING_CALLS);
    histogram->remark = "Without the calls whose job is to wait.";
    for (size_t i = 0; i < scan.slowest.count; i++) {
        describe_call(slowest, source, scan.slowest.entries[i].place, "");
    }
    if (scan.input.count > 0 && ranking_admits(&scan.slowest, scan.input.entries[0].place.dur)) {
        describe_call(slowest, source, scan.input.entries[0].place,
                      "The longest wait for input, which may be harmless: ");
    }
    if (slowest->items.count == 0) {
        section_say(slowest, "No such call was seen whole.");
    }
    slowest->remark = "The slowest of each kind, without those whose job is to wait, such as poll.";
}

static void describe_failure(struct section *section, const struct source *source,
                             sqlite3_stmt *row)
{
    enum {
        FIRST_TS,
        DUR,
        THREAD,
        PROGRAM,
        NAME,
        ERROR,
        PATH,
        MOST_CALLS,
        CALLS
    };
    struct item *item = section_add(
        section, place_at(row),
        shown_sql("SELECT path, count(*) AS calls, min(ts) AS first_ts FROM syscalls\n"
                  "WHERE ts >= %lld AND ts < %lld AND name IS %Q AND error = %Q\n"
                  "  AND coalesce(process_name, thread_name) IS\n"
                  "    (SELECT coalesce(process_name, name) FROM threads WHERE id = %lld)\n"
                  "GROUP BY path ORDER BY calls DESC",
                  (long long)source->from_ts, (long long)source->to_ts, sql_text(row, NAME),
                  sql_text(row, ERROR), (long long)integer_at(row, THREAD)));
    int64_t calls = integer_at(row, CALLS);
    buffer_printf(&item->text, "%s in %s failed " STRESSED("%s") " with %s",
                  quoted(sql_text(row, NAME), "An unknown call").text,
                  quoted(sql_text(row, PROGRAM), "an unknown program").text,
                  calls == 1 ? "once" : counted(calls, "time").text,
                  quoted(sql_text(row, ERROR), "an error").text);
    if (sql_text(row, PATH) && integer_at(row, MOST_CALLS) == calls) {
        buffer_printf(&item->text, ", on %s", quoted(sql_text(row, PATH), "an empty path").text);
    } else if (sql_text(row, PATH)) {
        buffer_printf(&item->text, ", including %s on %s",
                      counted(integer_at(row, MOST_CALLS), "call").text,
                      quoted(sql_text(row, PATH), "an empty path").text);
    }
    buffer_append_char(&item->text, '.');
}

void gather_failures(struct report *report, struct source *source)
{
    struct section *section = &report->sections[SECTION_FAILURES];
    if (!section_needs(section, source, "syscall_errors")) {
        return;
    }
    /* Plain columns come from the row that min() or max() picks: the commonest path's first. */
    sqlite3_stmt *row = source_query(
        source,
        "SELECT first_ts, dur, thread_id, program, name, error, path, max(calls), sum(calls) FROM ("
        " SELECT min(ts) AS first_ts, dur, thread_id, name, error, path, count(*) AS calls,"
        "  coalesce(process_name, thread_name) AS program"
        " FROM syscalls WHERE ts >= :from AND ts < :to AND ret < 0 AND NOT " ROUTINE_FAILURE
        " AND error IS NOT NULL GROUP BY program, name, error, path)"
        " GROUP BY program, name, error ORDER BY sum(calls) DESC, program, name, error LIMIT %d",
        MAX_FAILURES);
    while (source_next(source, row)) {
        describe_failure(section, source, row);
    }
    sqlite3_finalize(row);
    if (section->items.count == 0) {
        section_say(section, "No call was seen to fail.");
    }
    section->remark = "The most frequent, without routine results such as EAGAIN and EINTR.";
}
