#include "tests/support/with_helpers.h"

#include "common/io.h"

static struct db *with_helpers(const char *script)
{
    struct db *db = index_script(script, .checkpoint_every = 3);
    add_helpers(db);
    return db;
}

static const char two_threads[] =
    "0    cpu0 sw 0>10;"
    "100  cpu0 enter read fd=3;"
    "200  cpu0 sw 10>11;"
    "300  cpu0 softirq 3; 320 cpu0 irq 30 eth0;"
    "340  cpu0 irq_end 30; 350 cpu0 waking 10; 360 cpu0 softirq_end 3;"
    "400  cpu0 sw 11>10 R;"
    "500  cpu0 leave read 5;"
    "2000 cpu0 mark";

static void windows_clip_rows_and_keep_their_full_values(void **state)
{
    (void)state;
    struct db *db = with_helpers(two_threads);
    expect_rows(db, "SELECT ts, dur, full_ts, full_dur, name FROM syscalls_in(150, 250)",
                "150|100|100|400|read");
    expect_rows(db, "SELECT tid FROM cpu_slices_in(200, 400)", "11");
    expect_rows(db, "SELECT count(*) FROM cpu_slices_in(300, 300)", "0");
    expect_rows(db, "SELECT count(*) FROM cpu_slices_in(400, 300)", "0");
    expect_rows(db, "SELECT count(*) FROM cpu_slices_in(NULL, 300)", "0");
}

static void a_window_has_all_the_columns_of_its_relation(void **state)
{
    (void)state;
    struct db *db = with_helpers(two_threads);
    expect_rows(db, "SELECT * FROM syscalls_in(0, 9999)",
                query_rows(db, "SELECT *, ts, dur FROM syscalls"));
    expect_rows(db, "SELECT * FROM events_in(0, 9999)", query_rows(db, "SELECT *, ts FROM events"));
    expect_rows(db, "SELECT args ->> 'fd' FROM syscalls_in(150, 160)", "3");
}

static void times_come_in_every_form(void **state)
{
    (void)state;
    struct db *db = with_helpers(two_threads);
    expect_rows(db, "SELECT to_ts('1.5us'), to_ts('-1us'), to_ts('250'), to_ts(1e3), to_ts(NULL)",
                "1500|1000|250|1000|NULL");
    expect_rows(db, "SELECT to_ts(-5), to_ts(99999), to_ts(wall_time(340))", "0|2000|340");
    expect_rows(db, "SELECT min(ts), max(ts) FROM events_in(-100, 9e99)", "0|2000");
    expect_rows(db, "SELECT tid FROM cpus_at('0.3us')", "11");
    expect_sql_error(db, "SELECT * FROM cpus_at('3s')", "outside the trace");
    expect_sql_error(db, "SELECT * FROM cpus_at('soon')", "soon");
    expect_sql_error(db, "SELECT * FROM syscalls_in(1)", "syscalls_in(a, b)");
}

static void arguments_can_be_columns_of_an_outer_row(void **state)
{
    (void)state;
    struct db *db = with_helpers(two_threads);
    expect_rows(db,
                "SELECT w.tid, s.tid, s.dur FROM thread_states w,"
                " cpu_slices_in(w.ts, w.ts + w.dur) s WHERE w.state = 'runnable' ORDER BY w.ts",
                "10|11|50; 11|10|1600");
    expect_rows(db,
                "SELECT (SELECT tid FROM cpus_at(e.ts)), (SELECT count(*) FROM cpus_at(e.ts + 1))"
                " FROM events_in(200, 310) e",
                "11|1; 11|1");
}

static void instants_show_the_innermost_mode(void **state)
{
    (void)state;
    struct db *db = with_helpers(two_threads);
    expect_rows(db,
                "SELECT tid, mode, syscall, interrupt FROM"
                " (SELECT value AS t FROM json_each('[50, 100, 250, 310, 330, 2000]')), cpus_at(t)",
                "10|user|NULL|NULL; 10|syscall|read|NULL; 11|unknown|NULL|NULL;"
                " 11|softirq|NULL|NET_RX; 11|irq|NULL|eth0; 10|user|NULL|NULL");
    expect_rows(db, "SELECT tid, state, mode, syscall, since FROM threads_at(330) ORDER BY tid",
                "10|sleeping|syscall|read|200; 11|running|irq|NULL|200");
}

static void without_switches_threads_show_by_their_calls(void **state)
{
    (void)state;
    struct db *db =
        with_helpers("@context tid; 0 cpu0 enter read ctx.tid=10;"
                     "50 cpu0 call getppid ctx.tid=11; 90 cpu0 leave read 1 ctx.tid=10");
    expect_rows(db, "SELECT tid, state, mode, syscall FROM threads_at(60) ORDER BY tid",
                "10|unknown|syscall|read; 11|unknown|unknown|NULL");
    expect_rows(db, "SELECT cpu, tid, mode FROM cpus_at(60)", "0|NULL|unknown");
    expect_rows(db, "SELECT busy, unknown FROM cpu_usage(1000)", "NULL|90");
}

static void a_critical_path_names_the_end_of_the_chain(void **state)
{
    (void)state;
    struct db *db = with_helpers(
        "0   cpu0 sw 0>10; 0 cpu1 sw 0>11;"
        "10  cpu0 enter read; 20 cpu0 sw 10>0; 30 cpu1 enter fsync; 40 cpu1 sw 11>0 D;"
        "100 cpu1 softirq 4; 110 cpu1 waking 11; 115 cpu1 softirq_end 4; 120 cpu1 sw 0>11;"
        "130 cpu1 leave fsync; 140 cpu1 sw 11>12 R+; 200 cpu1 sw 12>11;"
        "210 cpu1 sw 11>0; 250 cpu1 softirq 1; 260 cpu1 waking 11; 261 cpu1 softirq_end 1;"
        "262 cpu1 sw 0>11; 300 cpu1 waking 10; 310 cpu0 sw 0>10; 400 cpu0 mark");
    expect_rows(db,
                "SELECT ts, dur, depth, tid, state, syscall, cause, cause_name"
                " FROM critical_path((SELECT id FROM threads WHERE tid = 10), 15, 320)",
                "15|5|0|10|running|NULL|NULL|NULL; 20|20|1|11|running|NULL|NULL|NULL;"
                " 40|70|1|11|blocked|fsync|disk|BLOCK; 110|10|1|11|runnable|fsync|idle_cpu|NULL;"
                " 120|20|1|11|running|NULL|NULL|NULL; 140|60|1|11|runnable|NULL|preempted|t12;"
                " 200|10|1|11|running|NULL|NULL|NULL; 210|50|1|11|sleeping|NULL|timer|TIMER;"
                " 260|2|1|11|runnable|NULL|idle_cpu|NULL; 262|38|1|11|running|NULL|NULL|NULL;"
                " 300|10|0|10|runnable|read|idle_cpu|NULL; 310|10|0|10|running|NULL|NULL|NULL");
    expect_sql_error(db, "SELECT * FROM critical_path(999, 0, 1)", "no thread has the id 999");
    expect_rows(
        with_helpers(two_threads),
        "SELECT cause FROM critical_path((SELECT id FROM threads WHERE tid = 10), 250, 260)",
        "network");
}

static void a_wait_for_an_unborn_waker_goes_to_its_parent(void **state)
{
    (void)state;
    struct db *db = with_helpers("0 cpu0 sw 0>10; 10 cpu0 sw 10>11; 50 cpu0 fork 11>12;"
                                 "60 cpu0 sw 11>12; 80 cpu0 waking 10; 90 cpu0 sw 12>10");
    expect_rows(db,
                "SELECT ts, depth, tid, state"
                " FROM critical_path((SELECT id FROM threads WHERE tid = 10), 10, 80)",
                "10|2|11|running; 50|1|12|runnable; 60|1|12|running");
}

static void the_critical_path_explains_the_bundled_trace(void **state)
{
    (void)state;
    struct db *db =
        index_trace(SOURCE_FOLDER "/tests/traces/lttng-workload.tar.xz", .events = "none");
    add_helpers(db);
    struct buffer truth = {0};
    struct error error;
    assert_true(read_file(SOURCE_FOLDER "/tests/traces/lttng-workload.truth.json", 1 << 20, &truth,
                          &error));
    char *create =
        sqlite3_mprintf("CREATE TEMP TABLE truth AS SELECT %Q AS j", buffer_string(&truth));
    query_rows(db, create);
    sqlite3_free(create);
    buffer_free(&truth);

    expect_rows(db,
                "SELECT DISTINCT r.value ->> 'cause', (SELECT cause FROM critical_path(t.id,"
                "  (r.value ->> 'begin_ns') - clock_ns, (r.value ->> 'end_ns') - clock_ns)"
                "  WHERE cause IS NOT NULL GROUP BY cause ORDER BY sum(dur) DESC LIMIT 1)"
                " FROM truth, trace, json_each(j, '$.chain.requests') r, threads t"
                " WHERE t.tid = j ->> '$.chain.client_tid' AND r.value ->> 'cause' <> 'none'"
                " ORDER BY 1",
                "fsync|disk; sleep|timer");
    expect_rows(db,
                "SELECT i.value ->> 'priority_inheritance', total(iif(p.cause_tid = i.value ->>"
                "  'hog_tid' AND p.tid = i.value ->> 'low_tid', p.dur, 0)) / sum(p.dur) > 0.8"
                " FROM truth, trace, json_each(j, '$.inversion') i, threads t, critical_path(t.id,"
                "  (i.value ->> 'high_wait_begin_ns') - clock_ns,"
                "  (i.value ->> 'high_wait_end_ns') - clock_ns) p"
                " WHERE t.tid = i.value ->> 'high_tid' GROUP BY 1",
                "0|1; 1|0");
}

static void a_process_tree_is_depth_first(void **state)
{
    (void)state;
    struct db *db = with_helpers("0 cpu0 sw 0>10; 1 cpu0 fork 10>20; 2 cpu0 fork 10>30;"
                                 "3 cpu0 sw 10>20; 4 cpu0 fork 20>21; 5 cpu0 spawn 20>22");
    expect_rows(db,
                "SELECT depth, pid FROM process_tree((SELECT id FROM processes WHERE pid = 10))",
                "0|10; 1|20; 2|21; 1|30");
}

static void spans_and_disk_requests_that_began_earlier_are_found(void **state)
{
    (void)state;
    struct db *db =
        with_helpers("@userspace; @context vpid vtid;"
                     "0  cpu0 lttng_ust_cyg_profile:func_entry addr=0xa ctx.vpid=5 ctx.vtid=5;"
                     "10 cpu0 lttng_ust_cyg_profile:func_entry addr=0xb;"
                     "20 cpu0 lttng_ust_cyg_profile:func_exit addr=0xb;"
                     "30 cpu0 lttng_ust_cyg_profile:func_entry addr=0xc;"
                     "40 cpu0 lttng_ust_cyg_profile:func_entry addr=0xd;"
                     "60 cpu0 lttng_ust_cyg_profile:func_exit addr=0xc; 70 cpu0 mark");
    expect_rows(db, "SELECT full_ts, full_dur, depth, name, tid, status FROM spans_in(50, 55)",
                "0|70|0|0xa|5|no_end; 30|30|1|0xc|5|complete; 40|20|2|0xd|5|no_end");
    db = with_helpers("0 cpu0 block_rq_issue dev=1 sector=8 nr_sector=1 rwbs=4; 1 cpu0 mark;"
                      "2 cpu0 mark; 3 cpu0 mark; 4 cpu0 mark;"
                      "90 cpu0 block_rq_complete dev=1 sector=8 nr_sector=1 rwbs=4");
    expect_rows(db, "SELECT ts, dur, full_dur FROM block_requests_in(80, 200)", "80|10|90");
}

static void a_window_stands_in_for_each_relation(void **state)
{
    (void)state;
    struct db *db = index_script(two_threads);
    struct helpers *helpers = add_helpers(db);
    struct error error;
    assert_true(helpers_set_window(helpers, "100", "150", &error));
    assert_true(helpers_set_window(helpers, "150", "0.4us", &error));
    expect_rows(db, "SELECT window_start(), window_end(), dur, full_dur FROM syscalls",
                "150|400|250|400");
    expect_rows(db, "SELECT count(*) FROM events", "6");
    assert_true(helpers_extend_window(helpers, "FROM EVENT_sched_switch", &error));
    expect_rows(db, "SELECT _ts FROM event_sched_switch", "200");
    assert_false(helpers_set_window(helpers, "300", "200", &error));
    expect_rows(db, "SELECT ts FROM context_switches", "200");
    assert_true(helpers_set_window(helpers, NULL, NULL, &error));
    expect_rows(db, "SELECT window_start(), window_end(), count(*) FROM event_sched_switch",
                "0|2001|3");
}

static void scalars_and_aggregates(void **state)
{
    (void)state;
    struct db *db = with_helpers(two_threads);
    expect_rows(db, "SELECT us(2), ms(1.5), sec(3), ms(NULL), fmt_dur(1500000), fmt_dur(NULL)",
                "2000|1500000|3000000000|NULL|1.50 ms|NULL");
    expect_rows(
        db,
        "SELECT overlap(10, 10, 15, 99), overlap(10, 10, 20, 30), overlap(0, 2000, '1us', '-500')",
        "5|0|500");
    expect_rows(db, "SELECT log2_bucket(value) FROM json_each('[0, 1, 3, 1024, 2047, null]')",
                "0; 1; 2; 1024; 1024; NULL");
    expect_rows(
        db,
        "SELECT median(value), percentile(value, 0), percentile(value, 100),"
        " percentile(value, 75), round(stddev(value), 3) FROM json_each('[4, null, 1, 2, 9]')",
        "3|1|9|5.25|3.559");
    expect_rows(db, "SELECT median(1), stddev(1) WHERE 0", "NULL|NULL");
    expect_sql_error(db, "SELECT percentile(1, 101)", "from 0 to 100");
    expect_sql_error(db, "SELECT median('many')", "only numbers");
    expect_sql_error(db, "SELECT sec(1e12)", "too long");
    expect_sql_error(db, "SELECT * FROM cpu_usage(0)", "more than 0");
}

static void stored_percentiles_are_within_a_64th(void **state)
{
    (void)state;
    struct db *db =
        index_trace(SOURCE_FOLDER "/tests/traces/lttng-workload.tar.xz", .events = "none");
    add_helpers(db);
    expect_rows(db,
                "SELECT count(*) > 30, max(abs(p50_dur - p50) / p50) < 1.0 / 64,"
                " max(abs(p99_dur - p99) / p99) < 1.0 / 64 FROM syscall_summary JOIN"
                " (SELECT name, median(dur) * 1.0 AS p50, percentile(dur, 99) * 1.0 AS p99"
                "  FROM syscalls WHERE status = 'complete' GROUP BY name) USING (name)",
                "1|1|1");
}

static void the_extension_loads_into_a_stock_connection(void **state)
{
    (void)state;
    struct db *db = index_script(two_threads);
    sqlite3_enable_load_extension(db->sql, 1);
    query_rows(db, "SELECT load_extension('" BUILD_FOLDER "/tracelite')");
    expect_rows(db, "SELECT tid, fmt_dur(cpu_dur) FROM cpu_time_in('0.1us', 300) ORDER BY tid",
                "10|100 ns; 11|100 ns");

    sqlite3 *other = NULL;
    sqlite3_open(":memory:", &other);
    sqlite3_enable_load_extension(other, 1);
    assert_int_equal(sqlite3_load_extension(other, BUILD_FOLDER "/tracelite", NULL, NULL),
                     SQLITE_OK);
    expect_sql_error(&(struct db){.sql = other}, "SELECT * FROM cpus_at(0)", "not a tracelite one");
    sqlite3_close(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_clip_rows_and_keep_their_full_values),
        cmocka_unit_test(a_window_has_all_the_columns_of_its_relation),
        cmocka_unit_test(times_come_in_every_form),
        cmocka_unit_test(arguments_can_be_columns_of_an_outer_row),
        cmocka_unit_test(instants_show_the_innermost_mode),
        cmocka_unit_test(without_switches_threads_show_by_their_calls),
        cmocka_unit_test(a_critical_path_names_the_end_of_the_chain),
        cmocka_unit_test(a_wait_for_an_unborn_waker_goes_to_its_parent),
        cmocka_unit_test(the_critical_path_explains_the_bundled_trace),
        cmocka_unit_test(a_process_tree_is_depth_first),
        cmocka_unit_test(spans_and_disk_requests_that_began_earlier_are_found),
        cmocka_unit_test(a_window_stands_in_for_each_relation),
        cmocka_unit_test(scalars_and_aggregates),
        cmocka_unit_test(stored_percentiles_are_within_a_64th),
        cmocka_unit_test(the_extension_loads_into_a_stock_connection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
