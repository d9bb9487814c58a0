/* What holds for the file as a whole, checked on a real recording in a stock SQLite. */
#include "common/memory.h"
#include "tests/support/database.h"

#define RECORDING SOURCE_FOLDER "/tests/traces/lttng-workload.tar.xz"
#define COLUMNS                                          \
    " FROM sqlite_schema r, pragma_table_info(r.name) c" \
    " WHERE r.type IN ('table', 'view') AND r.name NOT LIKE 'sqlite_%'"

static const char *const large_relations[] = {
    "context_switches", "cpu_slices", "thread_states",  "wakeups",    "syscalls",
    "interrupts",       "events",     "block_requests", "lock_waits", "counters",
};

static struct db *recording(void)
{
    static struct db *db;
    if (!db) {
        db = index_trace(RECORDING, .reader = READER_NATIVE);
    }
    return db;
}

static void the_file_says_what_it_is_and_stands_alone(void **state)
{
    (void)state;
    struct db *db = recording();
    expect_rows(db,
                "SELECT application_id <> 0, user_version > 0, journal_mode"
                " FROM pragma_application_id, pragma_user_version, pragma_journal_mode",
                "1|1|delete");
    expect_rows(db, "SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL%'", "");
    expect_rows(db, "SELECT hostname, cpus, format, tracer, lost_events FROM trace",
                "demo|4|CTF 1.8|lttng-modules 2.13.9|0");
    expect_rows(db, "SELECT count(*), max(ts), min(ts) FROM events",
                query_rows(db, "SELECT events, dur, 0 FROM trace"));
    expect_rows(db, "SELECT sum(count) FROM event_types",
                query_rows(db, "SELECT events FROM trace"));
}

static void every_column_has_a_declared_type(void **state)
{
    (void)state;
    expect_rows(recording(),
                "SELECT r.name, c.name" COLUMNS
                " AND c.type NOT IN ('INTEGER', 'REAL', 'TEXT', 'BLOB')"
                " AND c.name NOT IN ('fields', 'args')",
                "");
}

static void every_value_has_its_columns_type(void **state)
{
    (void)state;
    struct db *db = recording();
    const char *queries = query_rows(
        db,
        "SELECT printf('SELECT %Q FROM \"%w\" WHERE %s LIMIT 1', r.name, r.name, group_concat("
        "printf('typeof(\"%w\") NOT IN (''null'', %Q)', c.name, lower(c.type)), ' OR '))" COLUMNS
        " AND c.name NOT IN ('fields', 'args') GROUP BY r.name");
    assert_true(*queries);
    for (const char *at = queries; *at; at += strspn(at, "; ")) {
        size_t length = strcspn(at, ";");
        expect_rows(db, formatted("%.*s", (int)length, at), "");
        at += length;
    }
}

static void every_column_has_a_comment(void **state)
{
    (void)state;
    /* The line that defines a column either begins with its name or ends with AS and its name. */
    expect_rows(recording(),
                "WITH line(relation, text) AS MATERIALIZED (SELECT r.name, replace(value, '\"', '')"
                " FROM sqlite_schema r, json_each('[' || replace(json_quote(r.sql), '\\n', '\",\"')"
                " || ']') WHERE value LIKE '%-- _%')"
                " SELECT r.name, c.name" COLUMNS " AND NOT EXISTS (SELECT 1 FROM line"
                " WHERE relation = r.name AND (ltrim(text) GLOB c.name || ' *'"
                " OR text GLOB '* AS ' || c.name || '[, ]*'))",
                "");
}

static void references_to_threads_and_processes_are_declared(void **state)
{
    (void)state;
    expect_rows(recording(),
                "SELECT r.name, c.name" COLUMNS " AND r.type = 'table'"
                " AND (c.name GLOB '*thread_id' OR c.name = 'process_id') AND c.name NOT IN"
                " (SELECT \"from\" FROM pragma_foreign_key_list(r.name))",
                "");
}

static void the_planner_has_statistics_for_every_index(void **state)
{
    (void)state;
    expect_rows(recording(),
                "SELECT name FROM sqlite_schema WHERE type = 'index'"
                " AND tbl_name IN ('threads', 'syscall_rows', 'thread_state_rows')"
                " AND name NOT IN (SELECT idx FROM sqlite_stat1 WHERE idx IS NOT NULL)",
                "");
    expect_rows(
        recording(),
        "SELECT DISTINCT round(1.0 * CAST(stat AS INTEGER) / (SELECT count(*) FROM syscalls), 1)"
        " FROM sqlite_stat1 WHERE tbl = 'syscall_rows'",
        "1.0");
}

static void expect_seek(const char *relation, const char *filter, const char *key)
{
    const char *plan = query_rows(
        recording(), formatted("EXPLAIN QUERY PLAN SELECT * FROM %s WHERE %s", relation, filter));
    expect_contains(plan, key);
    if (strstr(plan, "SCAN")) {
        fail_msg("%s WHERE %s is planned as %s", relation, filter, plan);
    }
}

static void a_filter_on_time_is_a_seek(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(large_relations); i++) {
        expect_seek(large_relations[i], "ts BETWEEN 1000 AND 2000", "(ts>? AND ts<?)");
    }
    expect_seek("thread_states", "thread_id = 5 AND ts > 1000", "(thread_id=? AND ts>?)");
    expect_seek("syscalls", "thread_id = 5 AND ts > 1000", "(thread_id=? AND ts>?)");
}

static void a_scan_reads_the_table_in_time_order(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(large_relations); i++) {
        const char *plan = query_rows(
            recording(), formatted("EXPLAIN QUERY PLAN SELECT * FROM %s", large_relations[i]));
        assert_null(strstr(plan, "by_thread"));
    }
}

static void relations_about_threads_carry_all_the_thread_columns(void **state)
{
    (void)state;
    expect_rows(recording(),
                "SELECT r.name" COLUMNS " AND r.type = 'view' AND c.name IN ('thread_id', 'tid',"
                " 'thread_name', 'process_id', 'pid', 'process_name') AND r.name IN"
                " ('context_switches', 'cpu_slices', 'thread_states', 'wakeups', 'syscalls',"
                " 'interrupts', 'events', 'block_requests', 'modules', 'signals', 'lock_waits')"
                " GROUP BY 1 HAVING count(*) = 6 ORDER BY 1",
                "block_requests; context_switches; cpu_slices; events; interrupts; lock_waits; "
                "modules; signals; syscalls; thread_states; wakeups");
}

static void totals_agree_with_the_rows(void **state)
{
    (void)state;
    struct db *db = recording();
    const char *totals =
        query_rows(db, "SELECT id, cpu_dur FROM threads WHERE cpu_dur > 0 AND NOT is_idle");
    assert_true(*totals);
    expect_rows(
        db, "SELECT thread_id, sum(dur) FROM cpu_slices WHERE dur > 0 AND NOT is_idle GROUP BY 1",
        totals);
    expect_rows(db,
                "SELECT thread_id, sum(dur) FROM thread_states WHERE dur > 0 AND state = 'running'"
                " GROUP BY 1",
                totals);
    expect_rows(db,
                "SELECT pid FROM processes p"
                " WHERE cpu_dur <> (SELECT sum(cpu_dur) FROM threads WHERE process_id = p.id)",
                "");
}

static void both_readers_give_the_same_rows(void **state)
{
    (void)state;
    expect_same_relations(recording(), index_trace(RECORDING, .reader = READER_BABELTRACE), "");
}

static void one_job_gives_the_same_rows_as_several(void **state)
{
    (void)state;
    expect_same_relations(recording(), index_trace(RECORDING, .jobs = 1), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_file_says_what_it_is_and_stands_alone),
        cmocka_unit_test(every_column_has_a_declared_type),
        cmocka_unit_test(every_value_has_its_columns_type),
        cmocka_unit_test(every_column_has_a_comment),
        cmocka_unit_test(references_to_threads_and_processes_are_declared),
        cmocka_unit_test(the_planner_has_statistics_for_every_index),
        cmocka_unit_test(a_filter_on_time_is_a_seek),
        cmocka_unit_test(a_scan_reads_the_table_in_time_order),
        cmocka_unit_test(relations_about_threads_carry_all_the_thread_columns),
        cmocka_unit_test(totals_agree_with_the_rows),
        cmocka_unit_test(both_readers_give_the_same_rows),
        cmocka_unit_test(one_job_gives_the_same_rows_as_several),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
