#include "shell/report/report.h"

#include <stdlib.h>

#include "shell/report/lengths.h"

enum {
    MAX_NOTES = 200,
    MAX_NOTE_BYTES = 1000,
    MAX_PROCESSES = 8,
};

const char *const section_titles[SECTION_COUNT] = {
    [SECTION_NOTES] = "Notes",
    [SECTION_WAITS] = "Worst waits for a CPU",
    [SECTION_CALLS] = "Slowest system calls",
    [SECTION_FAILURES] = "Failing system calls",
    [SECTION_LOCKS] = "Contended locks",
    [SECTION_FUNCTIONS] = "Top functions",
    [SECTION_LEAKS] = "Leaks",
    [SECTION_PROCESSES] = "CPU time by program",
    [SECTION_WAIT_LENGTHS] = "Scheduling latency",
    [SECTION_CALL_LENGTHS] = "System call latency",
    [SECTION_DISK_LENGTHS] = "Disk latency",
    [SECTION_LOSSES] = "Lost or damaged",
    [SECTION_UNRECORDED] = "Never recorded",
};

struct item *section_add(struct section *section, struct place place, char *sql)
{
    struct item *item = ARRAY_ADD(section->items);
    item->place = place;
    item->sql = sql;
    return item;
}

void section_say(struct section *section, const char *words)
{
    buffer_append_string(&section_add(section, NOWHERE, NULL)->text, words);
}

bool section_needs(struct section *section, struct source *source, const char *capability)
{
    if (source_has(source, capability)) {
        return true;
    }
    struct item *item = section_add(section, NOWHERE, NULL);
    buffer_append_string(&item->text, "Not known: the events were never recorded.");
    sqlite3_stmt *row =
        source_query(source, "SELECT how_to_record FROM capabilities WHERE name = %Q", capability);
    if (source_next(source, row) && sql_text(row, 0)) {
        item->command = xstrdup(sql_text(row, 0));
    }
    sqlite3_finalize(row);
    return false;
}

void append_waker(struct buffer *out, struct source *source, struct place sleep)
{
    sqlite3_stmt *row = source_query(
        source,
        "SELECT w.waker_thread_id, w.waker_name FROM (SELECT ts + dur AS end_ts"
        " FROM thread_state_rows WHERE thread_id = %lld AND ts >= %lld AND ts < %lld"
        " AND state_id IN (SELECT id FROM state_names WHERE name IN ('sleeping', 'blocked'))"
        " ORDER BY dur DESC LIMIT 1) CROSS JOIN wakeups w ON w.ts = end_ts AND w.thread_id = %lld",
        (long long)sleep.thread_id, (long long)sleep.ts, (long long)end_of(sleep.ts, sleep.dur),
        (long long)sleep.thread_id);
    bool is_found = source_next(source, row);
    if (is_found && integer_at(row, 0) != NONE) {
        buffer_printf(out, ", until %s woke it", source_thread(source, integer_at(row, 0)).text);
    } else if (is_found && sql_text(row, 1)) {
        buffer_printf(out, ", until the interrupt %s woke it", quoted(sql_text(row, 1), "").text);
    }
    buffer_append_char(out, '.');
    sqlite3_finalize(row);
}

static void gather_notes(struct section *section, struct source *source)
{
    sqlite3_stmt *row = source_query(
        source, "SELECT ts, coalesce(dur, 0), coalesce(text, ''), count(*) OVER () FROM notes"
                " WHERE " TOUCHES_WINDOW " ORDER BY ts, rowid");
    while (source_next(source, row)) {
        if (section->items.count == MAX_NOTES) {
            buffer_printf(&section_add(section, NOWHERE, shown_sql("SELECT * FROM notes"))->text,
                          "And %s.", counted(integer_at(row, 3) - MAX_NOTES, "more note").text);
            break;
        }
        struct place place = {integer_at(row, 0), integer_at(row, 1), NONE};
        char *text = xstrdup(sql_text(row, 2));
        for (char *at = text; (at = strpbrk(at, "\r\n\t"));) {
            *at = ' ';
        }
        append_quoted(&section_add(section, place, NULL)->text, text, MAX_NOTE_BYTES);
        free(text);
    }
    sqlite3_finalize(row);
}

static void gather_processes(struct section *section, struct source *source)
{
    if (!section_needs(section, source, "cpu_usage")) {
        return;
    }
    char *sql = shown_sql("SELECT coalesce(process_name, thread_name) AS program,"
                          " sum(cpu_dur) AS cpu_dur\nFROM cpu_time_in(%lld, %lld)\n"
                          "GROUP BY 1 ORDER BY 2 DESC, 1",
                          (long long)source->from_ts, (long long)source->to_ts);
    int64_t total = 0;
    int64_t programs = 0;
    bool has_unnamed = false;
    sqlite3_stmt *row = source_query(source, "%s", sql);
    while (source_next(source, row)) {
        int64_t dur = sqlite3_column_int64(row, 1);
        total = end_of(total, dur);
        programs += sql_text(row, 0) != NULL;
        has_unnamed |= !sql_text(row, 0);
        if (section->bars.count < MAX_PROCESSES) {
            *ARRAY_ADD(section->bars) = (struct bar){quoted(sql_text(row, 0), "unnamed threads"),
                                                     quoted(NULL, duration_format(dur).text), dur};
        }
    }
    sqlite3_finalize(row);
    struct buffer *text = &section_add(section, NOWHERE, sql)->text;
    if (programs > 0) {
        buffer_printf(text, "%s%s", counted(programs, "program").text,
                      has_unnamed ? " and threads with no name" : "");
    } else if (has_unnamed) {
        buffer_append_string(text, "Threads with no name");
    } else {
        buffer_append_string(text, "No thread was seen on a CPU.");
        return;
    }
    buffer_printf(text, " used " STRESSED("%s") " of CPU time.", duration_format(total).text);
}

static void gather_disks(struct section *section, struct source *source)
{
    if (!section_needs(section, source, "block_io")) {
        return;
    }
    struct lengths lengths = {0};
    sqlite3_stmt *row = source_query(
        source, "SELECT full_ts, full_dur, thread_id FROM block_requests_in(:from, :to)"
                " WHERE status = 'complete'");
    while (source_next(source, row)) {
        lengths_add(&lengths, place_at(row));
    }
    sqlite3_finalize(row);
    lengths_describe(&lengths, section, source, "request", "block_requests", "");
}

void report_gather(struct report *report, struct source *source, bool is_redacted)
{
    gather_gaps(report, source);
    gather_facts(report, source, is_redacted);
    gather_notes(&report->sections[SECTION_NOTES], source);
    gather_waits(report, source);
    gather_calls(report, source);
    gather_failures(report, source);
    gather_locks(report, source);
    gather_programs(report, source);
    gather_processes(&report->sections[SECTION_PROCESSES], source);
    gather_disks(&report->sections[SECTION_DISK_LENGTHS], source);
}

void report_free(struct report *report)
{
    for (struct section *section = report->sections; section < report->sections + SECTION_COUNT;
         section++) {
        for (size_t i = 0; i < section->items.count; i++) {
            buffer_free(&section->items.items[i].text);
            free(section->items.items[i].sql);
            free(section->items.items[i].command);
        }
        free(section->items.items);
        free(section->bars.items);
    }
    for (size_t i = 0; i < report->facts.count; i++) {
        free(report->facts.items[i].value);
        free(report->facts.items[i].detail);
    }
    free(report->facts.items);
    buffer_free(&report->flames);
    buffer_free(&report->title);
    buffer_free(&report->machine);
    buffer_free(&report->caution);
}
