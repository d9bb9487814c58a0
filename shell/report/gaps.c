/* What the trace lost, and what it never recorded. */
#include "shell/report/report.h"

enum {
    MAX_ISSUE_KINDS = 16,
    MAX_CAPABILITIES = 32,
};

static void describe_issue(struct section *section, sqlite3_stmt *row)
{
    enum {
        KIND,
        PLACES,
        COUNT,
        UNSIZED,
        CPUS,
        FIRST_TS,
        LAST_TS,
        DETAIL
    };
    const char *kind = sql_text(row, KIND) ? sql_text(row, KIND) : "";
    int64_t first_ts = integer_at(row, FIRST_TS);
    struct place place = {first_ts, first_ts < 0 ? 0 : integer_at(row, LAST_TS) - first_ts, NONE};
    struct buffer *text =
        &section_add(section, place, shown_sql("SELECT * FROM data_issues WHERE kind = %Q", kind))
             ->text;
    bool is_of_events = strcmp(kind, "lost_events") == 0;
    bool is_loss = is_of_events || strcmp(kind, "lost_packets") == 0;
    if (is_loss && integer_at(row, COUNT) > 0) {
        buffer_printf(text, "The tracer lost %s" STRESSED("%s"),
                      integer_at(row, UNSIZED) ? "at least " : "",
                      counted(integer_at(row, COUNT), is_of_events ? "event" : "packet").text);
    } else if (is_loss) {
        buffer_append_string(text, STRESSED("An unknown number of events") " is missing");
    } else if (strcmp(kind, "missing_symbols") == 0) {
        buffer_printf(text, "No symbols were found for %s, which loses names but no events: %s.",
                      counted(integer_at(row, PLACES), "object").text,
                      quoted(sql_text(row, DETAIL), "unknown").text);
        return;
    } else {
        buffer_printf(text, "The data has %s", quoted(kind, "a problem").text);
    }
    buffer_printf(text, " in %s", counted(integer_at(row, PLACES), "place").text);
    if (integer_at(row, CPUS) > 0) {
        buffer_printf(text, ", on %s", counted(integer_at(row, CPUS), "CPU").text);
    }
    if (!is_loss) {
        buffer_printf(text, "%s %s", integer_at(row, PLACES) == 1 ? ":" : ", such as",
                      quoted(sql_text(row, DETAIL), "unknown").text);
    }
    buffer_append_char(text, '.');
}

static void gather_issues(struct section *section, struct source *source)
{
    sqlite3_stmt *row = source_query(
        source,
        "SELECT kind, count(*), sum(count), sum(count IS NULL), count(DISTINCT cpu), min(ts),"
        " max(ts + coalesce(dur, 0)), min(detail) FROM data_issues WHERE " TOUCHES_WINDOW
        " GROUP BY kind ORDER BY " IS_LOSS " DESC, kind LIMIT %d",
        MAX_ISSUE_KINDS);
    while (source_next(source, row)) {
        describe_issue(section, row);
    }
    sqlite3_finalize(row);
    if (section->items.count == 0) {
        section_say(section, "No loss or damage was found.");
    }
}

static void gather_unrecorded(struct section *section, struct source *source)
{
    sqlite3_stmt *row = source_query(
        source,
        "SELECT group_concat(name, ', '), how_to_record FROM capabilities WHERE NOT available"
        " GROUP BY how_to_record ORDER BY min(rowid) LIMIT %d",
        MAX_CAPABILITIES);
    while (source_next(source, row)) {
        struct item *item = section_add(section, NOWHERE, NULL);
        buffer_printf(&item->text, "No events for %s.", quoted(sql_text(row, 0), "unknown").text);
        item->command = sql_text(row, 1) ? xstrdup(sql_text(row, 1)) : NULL;
    }
    sqlite3_finalize(row);
    if (section->items.count == 0) {
        section_say(section, "Nothing: every analysis has the events that it needs.");
    }
}

void gather_gaps(struct report *report, struct source *source)
{
    gather_issues(&report->sections[SECTION_LOSSES], source);
    gather_unrecorded(&report->sections[SECTION_UNRECORDED], source);
}
