/* The locks that threads waited for longest, told apart from joins and condition variables. */
#include <linux/futex.h>

#include "shell/report/lengths.h"

enum {
    MAX_LOCKS = 5,
    CONTENDED_MUTEX = 2, /* the word of a locked mutex with waiters, in glibc and in Rust */
    /* A library's call is recorded even if the lock was free. This long, it hardly was. */
    SHORTEST_LONE_WAIT_NS = 1000 * 1000,
};

enum futex_use {
    USE_LOCK,
    USE_SIGNAL, /* a join, a condition variable or an idle worker */
    USE_UNKNOWN,
};

enum {
    LONGEST_TS,
    LONGEST_DUR,
    LONGEST_THREAD,
    PROCESS,
    PROGRAM,
    ADDRESS,
    THREADS,
    WAITS,
    TOTAL,
    LONGEST_IS_WHOLE,
    KIND
};

/* Judged by the operation of one wait, and the value that it expected. */
static enum futex_use use_of(struct source *source, sqlite3_stmt *arguments, struct place wait)
{
    sqlite3_bind_int64(arguments, 1, wait.thread_id);
    sqlite3_bind_int64(arguments, 2, wait.ts);
    enum futex_use use = USE_UNKNOWN;
    if (source_next(source, arguments) && sqlite3_column_type(arguments, 0) == SQLITE_INTEGER &&
        sqlite3_column_type(arguments, 1) == SQLITE_INTEGER) {
        int operation = sqlite3_column_int(arguments, 0) & FUTEX_CMD_MASK;
        uint32_t value = (uint32_t)sqlite3_column_int64(arguments, 1);
        /* Robust mutexes and musl's set the top bit. All ones is a parked thread. */
        bool has_waiters = (value & FUTEX_WAITERS) && value != UINT32_MAX;
        bool is_lock = operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI2 ||
                       value == CONTENDED_MUTEX || has_waiters;
        use = is_lock && operation != FUTEX_WAIT_REQUEUE_PI ? USE_LOCK : USE_SIGNAL;
    }
    sqlite3_reset(arguments);
    return use;
}

/* Without the arguments: a join ends when a thread exits, but a lock is released by a futex call.
 */
static bool may_be_lock(struct source *source, sqlite3_stmt *release, sqlite3_stmt *lock)
{
    struct place wait = place_at(lock);
    sqlite3_bind_int64(release, 1, wait.thread_id);
    sqlite3_bind_int64(release, 2, wait.ts);
    sqlite3_bind_int64(release, 3, end_of(wait.ts, wait.dur));
    bool is_likely = source_next(source, release) ? sqlite3_column_int(release, 0)
                                                  : integer_at(lock, THREADS) > 1;
    sqlite3_reset(release);
    return is_likely;
}

static bool is_of_library(sqlite3_stmt *lock)
{
    return sql_text(lock, KIND) && strcmp(sql_text(lock, KIND), "library") == 0;
}

static void describe_lock(struct section *section, struct source *source, sqlite3_stmt *row,
                          enum futex_use use)
{
    struct item *item =
        section_add(section, place_at(row),
                    shown_sql("SELECT tid, thread_name, full_ts, full_dur, dur, status\n"
                              "FROM lock_waits_in(%lld, %lld)\n"
                              "WHERE process_id IS %s AND address IS %Q AND kind = %Q\n"
                              "AND status IN ('complete', 'no_end')\n"
                              "ORDER BY full_dur DESC",
                              (long long)source->from_ts, (long long)source->to_ts,
                              sql_text(row, PROCESS) ? sql_text(row, PROCESS) : "NULL",
                              sql_text(row, ADDRESS), sql_text(row, KIND)));
    struct phrase longest = source_thread(source, item->place.thread_id);
    bool is_alone = integer_at(row, THREADS) == 1;
    const char *at_least = sqlite3_column_int(row, LONGEST_IS_WHOLE) ? "" : "at least ";
    buffer_printf(&item->text, "%s waited " STRESSED("%s") " for the %s at %s in %s, over %s. ",
                  is_alone ? longest.text : counted(integer_at(row, THREADS), "thread").text,
                  duration_format(integer_at(row, TOTAL)).text,
                  use == USE_LOCK ? "lock" : "lock or condition variable",
                  quoted(sql_text(row, ADDRESS), "an unknown address").text,
                  quoted(sql_text(row, PROGRAM), "an unknown program").text,
                  counted(integer_at(row, WAITS), is_of_library(row) ? "call" : "wait").text);
    buffer_printf(&item->text, "%s %s%s%s", is_alone ? "The longest took" : longest.text,
                  is_alone ? "" : "waited longest, ", at_least,
                  duration_format(item->place.dur).text);
    append_waker(&item->text, source, item->place);
}

/* One thread that waits for many locks would otherwise fill the list. */
static bool is_listed(const struct section *section, int64_t thread_id)
{
    for (size_t i = 0; i < section->items.count; i++) {
        if (section->items.items[i].place.thread_id == thread_id) {
            return true;
        }
    }
    return false;
}

void gather_locks(struct report *report, struct source *source)
{
    struct section *section = &report->sections[SECTION_LOCKS];
    if (!section_needs(section, source, "lock_waits")) {
        return;
    }
    sqlite3_stmt *arguments = source_query(
        source, "SELECT json_extract(args, '$.op'), json_extract(args, '$.val') FROM syscalls"
                " WHERE thread_id = ?1 AND ts = ?2 AND name GLOB 'futex*' AND json_valid(args)");
    sqlite3_stmt *release = source_query(
        source,
        "SELECT (SELECT name GLOB 'futex*' FROM syscalls WHERE thread_id = w.waker_thread_id"
        " AND ts <= w.ts ORDER BY ts DESC LIMIT 1) FROM thread_state_rows s"
        " CROSS JOIN wakeup_rows w ON w.ts = s.ts AND w.thread_id = s.thread_id"
        " WHERE s.thread_id = ?1 AND s.ts BETWEEN ?2 AND ?3 ORDER BY s.ts DESC LIMIT 1");
    sqlite3_stmt *row = source_query(
        source, "SELECT full_ts, max(full_dur), thread_id, CAST(process_id AS INTEGER),"
                " process_name, address, count(DISTINCT thread_id), count(*), sum(dur),"
                " status = 'complete', kind FROM lock_waits_in(:from, :to)"
                " WHERE status IN ('complete', 'no_end') GROUP BY process_id, address, kind"
                " ORDER BY sum(dur) DESC, process_id, address");
    while (section->items.count < MAX_LOCKS && source_next(source, row)) {
        if (is_listed(section, integer_at(row, LONGEST_THREAD))) {
            continue;
        }
        if (is_of_library(row) && integer_at(row, THREADS) == 1 &&
            integer_at(row, LONGEST_DUR) < SHORTEST_LONE_WAIT_NS) {
            continue;
        }
        enum futex_use use =
            is_of_library(row) ? USE_LOCK : use_of(source, arguments, place_at(row));
        if (use == USE_LOCK || (use == USE_UNKNOWN && may_be_lock(source, release, row))) {
            describe_lock(section, source, row, use);
        }
    }
    sqlite3_finalize(row);
    sqlite3_finalize(arguments);
    sqlite3_finalize(release);
    if (section->items.count == 0) {
        section_say(section, "No wait was recognised as one for a lock.");
    }
    section->remark =
        "The worst of each thread, without futexes known to be joins or condition variables.";
}
