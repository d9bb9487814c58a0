#include "tests/support/database.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"

enum {
    MAX_SHOWN_BYTES = 2000
};

static ARRAY(struct db *) databases;
static ARRAY(char *) strings;

__attribute__((destructor)) static void free_all(void)
{
    for (size_t i = 0; i < databases.count; i++) {
        sqlite3_close(databases.items[i]->sql);
        buffer_free(&databases.items[i]->warnings);
        free(databases.items[i]);
    }
    for (size_t i = 0; i < strings.count; i++) {
        free(strings.items[i]);
    }
    free(databases.items);
    free(strings.items);
}

const char *formatted(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    assert_true(length >= 0);
    return *ARRAY_ADD(strings) = text;
}

static const char *new_output_path(void)
{
    static unsigned count;
    return scratch_path(formatted("index-%u.db", ++count));
}

static void keep_warning(void *context, const char *message)
{
    buffer_printf(context, "%s\n", message);
}

struct db *open_database(const char *path)
{
    struct db *db = *ARRAY_ADD(databases) = xcalloc(1, sizeof *db);
    db->path = path;
    assert_int_equal(sqlite3_open_v2(path, &db->sql, SQLITE_OPEN_READONLY, NULL), SQLITE_OK);
    return db;
}

struct db *index_with(struct index_options options, const char *script)
{
    struct db *db = *ARRAY_ADD(databases) = xcalloc(1, sizeof *db);
    db->script = script;
    db->path = options.output = options.output ? options.output : new_output_path();
    options.on_warning = keep_warning;
    options.context = &db->warnings;
    struct error error;
    if (!index_traces(&options, &error)) {
        fail_msg("%s", error.message);
    }
    assert_int_equal(sqlite3_open_v2(db->path, &db->sql, SQLITE_OPEN_READONLY, NULL), SQLITE_OK);
    expect_sound(db);
    return db;
}

const char *refusal_with(struct index_options options)
{
    options.output = options.output ? options.output : new_output_path();
    int presence = access(options.output, F_OK);
    struct error error;
    assert_false(index_traces(&options, &error));
    assert_int_equal(access(options.output, F_OK), presence);
    return formatted("%s", error.message);
}

const char *query_rows(struct db *db, const char *sql)
{
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(db->sql, sql, -1, &statement, NULL) != SQLITE_OK) {
        fail_msg("%s: %s", sql, sqlite3_errmsg(db->sql));
    }
    struct buffer rows = {0};
    for (const char *separator = ""; sqlite3_step(statement) == SQLITE_ROW; separator = "; ") {
        for (int i = 0; i < sqlite3_column_count(statement); i++) {
            const char *value = (const char *)sqlite3_column_text(statement, i);
            buffer_printf(&rows, "%s%s", i == 0 ? separator : "|", value ? value : "NULL");
        }
    }
    const char *text = *ARRAY_ADD(strings) = buffer_release(&rows);
    if (sqlite3_finalize(statement) != SQLITE_OK) {
        fail_msg("%s: %s", sql, sqlite3_errmsg(db->sql));
    }
    return text;
}

static void show_lines(const char *title, const char *text)
{
    fprintf(stderr, "%s:\n    %s", title, *text ? "" : "(none)");
    for (const char *at = text; *at && at < text + MAX_SHOWN_BYTES; at++) {
        if (*at == ';') {
            fputs("\n    ", stderr);
            at += at[1] == ' ';
        } else {
            fputc(*at, stderr);
        }
    }
    fputs(strlen(text) > MAX_SHOWN_BYTES ? "...\n" : "\n", stderr);
}

void expect_rows_at(struct db *db, const char *sql, const char *expected, const char *file,
                    int line)
{
    const char *found = query_rows(db, sql);
    if (strcmp(found, expected) != 0) {
        if (db->script) {
            show_lines("trace", db->script);
        }
        show_lines("query", sql);
        show_lines("expected", expected);
        show_lines("found", found);
        _fail(file, line);
    }
}

void expect_contains_at(const char *text, const char *part, const char *file, int line)
{
    if (!strstr(text, part)) {
        fprintf(stderr, "\"%s\" is not in \"%s\"\n", part, text);
        _fail(file, line);
    }
}

#define UNTILED(relation, owner)                                                   \
    "SELECT * FROM (SELECT " owner ", ts, lag(ts + dur) OVER (PARTITION BY " owner \
    " ORDER BY ts, dur) AS previous_end FROM " relation ") WHERE ts <> previous_end"

void expect_sound(struct db *db)
{
    static const char *const intervals[] = {"cpu_slices",  "thread_states",  "syscalls",
                                            "interrupts",  "block_requests", "spans",
                                            "allocations", "lock_waits"};
    static const char *const faults[] = {
        UNTILED("cpu_slices", "cpu"),
        UNTILED("thread_states", "thread_id"),
        "SELECT * FROM thread_states WHERE tid = 0",
        ("SELECT * FROM syscalls WHERE status = 'complete'"
         " AND running_dur + runnable_dur + blocked_dur <> dur"),
        "SELECT * FROM interrupts WHERE self_dur NOT BETWEEN 0 AND dur",
        ("SELECT * FROM spans WHERE self_dur NOT BETWEEN 0 AND dur"
         " OR running_dur + runnable_dur + blocked_dur <> dur"),
        "SELECT * FROM allocations WHERE freed_ts <> ts + dur",
        "SELECT * FROM threads WHERE end_ts < start_ts OR cpu_dur < 0",
        "SELECT * FROM wakeups WHERE latency < 0",
        "PRAGMA foreign_key_check",
    };
    for (size_t i = 0; i < COUNT_OF(intervals); i++) {
        expect_rows(db,
                    formatted("SELECT * FROM %s WHERE NOT coalesce(dur >= 0 AND status IN"
                              " ('complete', 'lost', 'no_return', 'no_start', 'no_end'), 0)",
                              intervals[i]),
                    "");
    }
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        expect_rows(db, faults[i], "");
    }
    expect_rows(db, "PRAGMA integrity_check", "ok");
}

void expect_same_relations(struct db *db, const struct db *other, const char *skipped)
{
    const char *list = "SELECT name FROM %s.sqlite_schema WHERE type IN ('table', 'view')"
                       " AND name NOT IN (%s) AND name <> 'resume_point' ORDER BY 1";
    query_rows(db, formatted("ATTACH '%s' AS other", other->path));
    const char *names = query_rows(db, formatted(list, "main", skipped));
    expect_rows(db, formatted(list, "other", skipped), names);
    for (const char *at = names; *at; at += strspn(at, "; ")) {
        const char *name = formatted("\"%.*s\"", (int)strcspn(at, ";"), at);
        expect_rows(db, formatted("SELECT count(*) FROM other.%s", name),
                    query_rows(db, formatted("SELECT count(*) FROM main.%s", name)));
        expect_rows(
            db, formatted("SELECT * FROM main.%s EXCEPT SELECT * FROM other.%s", name, name), "");
        at += strcspn(at, ";");
    }
    query_rows(db, "DETACH other");
}
