/* Who ran where, who waited, and who woke them. */
#include "common/memory.h"
#include "tests/support/database.h"

#define STATES_OF(tid)                                                               \
    "SELECT ts, dur, state, reason, cpu, status FROM thread_states WHERE tid = " tid \
    " ORDER BY ts, dur"
#define WAKEUPS "SELECT tid, ts, latency, waker_kind, waker_name FROM wakeups ORDER BY ts"

/* Thread 10 sleeps from 10 on, and thread 20 runs on CPU 1. */
#define ONE_ASLEEP "0 cpu0 sw 0>10; 0 cpu1 sw 0>20; 10 cpu0 sw 10>0;"

static void each_cpu_has_its_own_idle_thread(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 10>0; 10 cpu1 sw 20>0; 50 cpu0 sw 0>20;"
                                 "90 cpu1 sw 0>10; 100 cpu0 mark;");
    expect_rows(db,
                "SELECT name, is_idle, process_id, cpu_dur FROM threads WHERE tid = 0"
                " ORDER BY name",
                "swapper/0|1|NULL|50; swapper/1|1|NULL|80");
    expect_rows(db, "SELECT cpu, ts, dur, thread_name FROM cpu_slices WHERE is_idle ORDER BY cpu",
                "0|0|50|swapper/0; 1|10|80|swapper/1");
    expect_rows(db, "SELECT tid FROM threads WHERE NOT is_idle ORDER BY cpu_dur DESC", "20; 10");
    expect_rows(db, "SELECT * FROM processes WHERE pid = 0", "");
}

static void the_first_switch_tells_who_ran_before_it(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 mark; 5 cpu1 enter sync; 15 cpu1 leave sync;"
                                 "20 cpu0 sw 10>0; 30 cpu1 sw 20>10; 40 cpu1 mark;");
    expect_rows(db, "SELECT ts, tid FROM events ORDER BY id",
                "0|10; 5|20; 15|20; 20|10; 30|20; 40|10");
    expect_rows(db, "SELECT tid, dur, running_dur, status FROM syscalls", "20|10|10|complete");
}

static void the_first_switch_may_come_late(void **state)
{
    (void)state;
    struct buffer script = {0};
    for (int ts = 0; ts < 20000; ts++) {
        buffer_printf(&script, "%d cpu0 mark;", ts);
    }
    buffer_append_string(&script, "20000 cpu0 sw 10>0;");
    struct db *db = index_trace(write_script(buffer_string(&script)));
    buffer_free(&script);
    expect_rows(db, "SELECT tid, count(*) FROM events GROUP BY 1", "10|20001");
}

static void a_cpu_that_never_switches_runs_an_unknown_thread(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>10; 10 cpu1 mark; 50 cpu0 sw 10>0;");
    expect_rows(db, "SELECT thread_id FROM events WHERE cpu = 1", "NULL");
    expect_rows(db, "SELECT * FROM cpu_slices WHERE cpu = 1 AND thread_id IS NOT NULL", "");
}

static void a_cpus_slices_start_where_its_stream_begins(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 mark; 30 cpu1 begin; 50 cpu1 sw 20>0; 60 cpu0 sw 10>0;"
                                 "100 cpu0 mark;");
    expect_rows(db, "SELECT cpu, ts, dur, tid, end_state, status FROM cpu_slices ORDER BY cpu, ts",
                "0|0|60|10|sleeping|no_start; 0|60|40|0|NULL|no_end; "
                "1|30|20|20|sleeping|no_start; 1|50|50|0|NULL|no_end");
}

static void intervals_open_at_either_end_have_their_observed_length(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 mark; 10 cpu0 leave read 1; 20 cpu0 enter poll;"
                                 "30 cpu0 sw 10>20; 40 cpu0 enter fsync fd=3; 70 cpu0 softirq 1;"
                                 "100 cpu0 mark;");
    expect_rows(db, STATES_OF("10"),
                "0|30|running|NULL|0|no_start; 30|70|sleeping|NULL|NULL|no_end");
    expect_rows(db, "SELECT name, ts, dur, ret, status FROM syscalls ORDER BY ts",
                "read|0|10|1|no_start; poll|20|80|NULL|no_end; fsync|40|60|NULL|no_end");
    expect_rows(db, "SELECT ts, dur, status FROM interrupts", "70|30|no_end");
    expect_rows(db, "SELECT tid, start_ts, end_ts, cpu_dur FROM threads WHERE tid > 0 ORDER BY 1",
                "10|NULL|NULL|30; 20|NULL|NULL|70");
}

static void an_interval_open_at_both_ends_has_no_start(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>10; 5 cpu0 dump 30 30; 100 cpu0 mark;");
    expect_rows(db, "SELECT ts + dur, status FROM thread_states WHERE tid = 30", "100|no_start");
}

static void a_thread_turns_runnable_at_its_waking(void **state)
{
    (void)state;
    struct db *db = index_script(ONE_ASLEEP "50 cpu1 waking 10; 55 cpu0 wakeup 10;"
                                            "70 cpu0 sw 0>10; 100 cpu0 mark;");
    expect_rows(db, STATES_OF("10"),
                "0|10|running|NULL|0|complete; 10|40|sleeping|NULL|NULL|complete; "
                "50|20|runnable|wakeup|0|complete; 70|30|running|NULL|0|no_end");
    expect_rows(db, WAKEUPS, "10|50|20|thread|t20");
    expect_rows(db, "SELECT ready_dur, wait_dur FROM context_switches WHERE ts = 70", "20|40");
}

static void a_waking_that_races_with_the_switch_out_still_names_the_waker(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>10; 0 cpu1 sw 0>20; 8 cpu1 waking 10;"
                                 "10 cpu0 sw 10>0; 15 cpu0 wakeup 10; 22 cpu0 sw 0>10;");
    expect_rows(db, "SELECT ts, dur, state FROM thread_states WHERE ts IN (10, 15) ORDER BY ts",
                "10|5|sleeping; 15|7|runnable");
    expect_rows(db, WAKEUPS, "10|15|7|thread|t20");
}

static void a_waking_of_a_running_thread_is_no_latency(void **state)
{
    (void)state;
    static const char *const wakeups[] = {"", "6 cpu1 wakeup 10;"};
    for (size_t i = 0; i < COUNT_OF(wakeups); i++) {
        struct db *db = index_script(
            formatted("0 cpu0 sw 0>10; 0 cpu1 sw 0>20; 5 cpu1 waking 10; %s 10 cpu0 sw 10>0;"
                      "20 cpu1 sw 20>30; 9000 cpu1 waking 10; 9004 cpu0 sw 0>10;",
                      wakeups[i]));
        expect_rows(db, WAKEUPS, "10|9000|4|thread|t30");
        expect_rows(db, "SELECT ready_dur, wait_dur FROM context_switches WHERE ts = 9004",
                    "4|8990");
    }
}

static void a_second_wakeup_does_not_restart_the_wait(void **state)
{
    (void)state;
    struct db *db = index_script(ONE_ASLEEP "50 cpu1 waking 10; 60 cpu1 waking 10;"
                                            "70 cpu0 sw 0>10;");
    expect_rows(db, WAKEUPS, "10|50|20|thread|t20");
}

static void where_switches_are_missing_a_second_waking_shows_a_run(void **state)
{
    (void)state;
    struct db *db = index_script(ONE_ASLEEP "30 cpu1 sw 21>20; 50 cpu1 waking 10;"
                                            "60 cpu1 waking 10; 70 cpu0 sw 0>10;");
    expect_rows(db, "SELECT ts, latency FROM wakeups ORDER BY ts", "50|NULL; 60|10");
}

static void a_wait_for_a_cpu_that_is_not_recorded_is_no_latency(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"2000000 cpu0 sw 0>10", "50|lost"},
        {"2000000 cpu0 wakeup 10 target_cpu=0; 2000010 cpu0 sw 0>10", "50|lost"},
        {"2000000 cpu0 sched_migrate_task tid=10 dest_cpu=0; 2000010 cpu0 sw 0>10", "50|lost"},
        {"2000000 cpu0 mark", "50|lost"},
        {"60 cpu1 waking 10 target_cpu=0; 70 cpu0 sw 0>10", "50|lost; 60|complete"},
        /* The CPU is recorded after all, or the waker chose another. */
        {"2000000 cpu3 sw 0>10", "50|complete"},
        {"55 cpu0 wakeup 10 target_cpu=0; 2000000 cpu0 sw 0>10", "50|complete"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct db *db =
            index_script(formatted(ONE_ASLEEP "50 cpu1 waking 10 target_cpu=3; %s;", cases[i][0]));
        expect_rows(db, "SELECT ts, status FROM thread_states WHERE state = 'runnable' ORDER BY ts",
                    cases[i][1]);
        expect_rows(db, "SELECT kind, ts FROM data_issues WHERE cpu = 3",
                    strstr(cases[i][1], "lost") ? "missing_context|50" : "");
    }
}

static void a_call_is_lost_if_its_thread_may_have_run_unseen_while_it_waited(void **state)
{
    (void)state;
    static const char *const waits[] = {
        "50 cpu1 waking 10 target_cpu=3",
        "30 cpu1 sw 21>20; 50 cpu1 waking 10; 60 cpu1 waking 10",
    };
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        struct db *db = index_script(
            formatted("0 cpu0 sw 0>10; 0 cpu1 sw 0>20; 5 cpu0 enter sync; 10 cpu0 sw 10>0; %s;"
                      "2000000 cpu0 sw 0>10; 2000010 cpu0 leave sync;"
                      "2000020 cpu0 enter sync; 2000030 cpu0 leave sync;",
                      waits[i]));
        expect_rows(db, "SELECT ts, status FROM syscalls ORDER BY ts", "5|lost; 2000020|complete");
    }
}

static void the_innermost_interrupt_is_the_waker(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"20 cpu1 irq 9 ahci", "irq|ahci|NULL"},
        {"20 cpu1 softirq 3", "softirq|NET_RX|NULL"},
        {"20 cpu1 x86_irq_vectors_local_timer_entry vector=236", "irq|local_timer|NULL"},
        {"20 cpu1 softirq 3; 25 cpu1 irq 9 ahci", "irq|ahci|NULL"},
        {"20 cpu1 softirq 3; 25 cpu1 irq 9 ahci; 30 cpu1 irq_end 9", "softirq|NET_RX|NULL"},
        {"20 cpu1 irq 9 ahci; 30 cpu1 irq_end 9", "thread|t20|20"},
        {"20 cpu1 x86_exceptions_page_fault_user address=4096 ip=1 error_code=6", "thread|t20|20"},
        {"20 cpu0 irq 9 ahci", "thread|t20|20"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_rows(index_script(formatted(ONE_ASLEEP "%s; 50 cpu1 waking 10;", cases[i][0])),
                    "SELECT waker_kind, waker_name, t.tid FROM wakeups"
                    " LEFT JOIN threads t ON t.id = waker_thread_id",
                    cases[i][1]);
    }
}

static void an_idle_thread_is_never_the_waker(void **state)
{
    (void)state;
    struct db *db = index_script(ONE_ASLEEP "50 cpu0 waking 10; 70 cpu0 sw 0>10;");
    expect_rows(db, "SELECT latency, waker_thread_id, waker_kind <> 'thread' FROM wakeups",
                "20|NULL|1");
}

static void the_wait_is_charged_to_the_cpu_where_the_thread_ran(void **state)
{
    (void)state;
    struct db *db = index_script(ONE_ASLEEP "50 cpu1 waking 10 target_cpu=0;"
                                            "55 cpu1 wakeup 10 target_cpu=3; 70 cpu3 sw 0>10;");
    expect_rows(db, "SELECT cpu, dur FROM thread_states WHERE state = 'runnable'", "3|20");
    expect_rows(db, "SELECT cpu, waker_cpu FROM wakeups", "3|1");
}

static void a_preempted_thread_is_runnable_and_has_not_slept(void **state)
{
    (void)state;
    static const char *const states[] = {"R", "R+"};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        struct db *db = index_script(
            formatted("0 cpu0 sw 0>10; 10 cpu0 sw 10>20 %s; 45 cpu1 sw 0>10;", states[i]));
        expect_rows(db,
                    "SELECT dur, state, reason, cpu FROM thread_states WHERE ts = 10 AND tid = 10",
                    "35|runnable|preempted|1");
        expect_rows(db, "SELECT ready_dur, wait_dur FROM context_switches WHERE ts = 45", "35|0");
        expect_rows(db, WAKEUPS, "");
    }
}

static void a_new_thread_waits_from_its_fork(void **state)
{
    (void)state;
    static const char *const wakeups[] = {"", "15 cpu0 wakeup_new 11;"};
    for (size_t i = 0; i < COUNT_OF(wakeups); i++) {
        struct db *db = index_script(formatted(
            "0 cpu0 sw 0>10; 10 cpu0 fork 10>11; %s 40 cpu1 sw 0>11; 50 cpu1 mark;", wakeups[i]));
        expect_rows(db, STATES_OF("11"),
                    "10|30|runnable|new|1|complete; 40|10|running|NULL|1|no_end");
        expect_rows(db, WAKEUPS, "11|10|30|thread|t10");
    }
}

static void migrations_show_in_the_slices(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>10; 10 cpu0 sw 10>0 R; 20 cpu1 sw 0>10;"
                                 "30 cpu1 sw 10>0 R; 40 cpu1 sw 0>10; 50 cpu1 sw 10>0 R;"
                                 "60 cpu0 sw 0>10; 70 cpu0 mark;");
    expect_rows(db,
                "SELECT sum(moved) FROM (SELECT cpu <> lag(cpu) OVER"
                " (PARTITION BY thread_id ORDER BY ts) AS moved FROM cpu_slices WHERE NOT is_idle)",
                "2");
}

static void a_wait_that_was_not_seen_is_null(void **state)
{
    (void)state;
    struct db *db = index_script(ONE_ASLEEP "70 cpu0 sw 0>10; 80 cpu1 waking 30; 90 cpu1 mark;");
    expect_rows(db, "SELECT ready_dur, wait_dur FROM context_switches WHERE ts = 0",
                "NULL|NULL; NULL|NULL");
    expect_rows(db, "SELECT ready_dur FROM context_switches WHERE ts = 70", "NULL");
    expect_rows(db, "SELECT tid, latency FROM wakeups", "30|NULL");
}

static void a_switch_from_the_wrong_thread_is_reported_and_not_trusted(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>10; 50 cpu0 sw 20>30; 80 cpu0 sw 30>0;");
    expect_rows(db, "SELECT tid, ts, dur FROM cpu_slices WHERE status = 'complete'", "30|50|30");
    expect_rows(db, "SELECT tid FROM thread_states WHERE status = 'complete'", "30");
    expect_rows(db, "SELECT count(*) > 0 FROM data_issues WHERE kind = 'inconsistent_state'", "1");
}

static void a_thread_is_never_on_two_cpus_at_once(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>10; 50 cpu1 sw 0>10; 80 cpu1 sw 10>0;"
                                 "90 cpu0 sw 0>20;");
    expect_rows(db, "SELECT cpu, ts FROM cpu_slices WHERE tid = 10 AND ts + dur > 50", "1|50");
    expect_rows(db, "SELECT cpu_dur <= 80 FROM threads WHERE tid = 10", "1");
}

static void without_scheduler_events_there_is_no_cpu_time(void **state)
{
    (void)state;
    struct db *db = index_script("@context tid pid; 0 cpu0 enter sync ctx.tid=10 ctx.pid=10;"
                                 "30 cpu0 leave sync;");
    expect_rows(db, "SELECT cpu_dur FROM threads WHERE tid = 10", "NULL");
    expect_rows(db, "SELECT cpu_dur FROM processes", "NULL");
    expect_rows(db, "SELECT dur, running_dur, runnable_dur, blocked_dur FROM syscalls",
                "30|NULL|NULL|NULL");
    expect_rows(db, "SELECT ts FROM cpu_slices UNION ALL SELECT ts FROM thread_states", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cpu_has_its_own_idle_thread),
        cmocka_unit_test(the_first_switch_tells_who_ran_before_it),
        cmocka_unit_test(the_first_switch_may_come_late),
        cmocka_unit_test(a_cpu_that_never_switches_runs_an_unknown_thread),
        cmocka_unit_test(a_cpus_slices_start_where_its_stream_begins),
        cmocka_unit_test(intervals_open_at_either_end_have_their_observed_length),
        cmocka_unit_test(an_interval_open_at_both_ends_has_no_start),
        cmocka_unit_test(a_thread_turns_runnable_at_its_waking),
        cmocka_unit_test(a_waking_that_races_with_the_switch_out_still_names_the_waker),
        cmocka_unit_test(a_waking_of_a_running_thread_is_no_latency),
        cmocka_unit_test(a_second_wakeup_does_not_restart_the_wait),
        cmocka_unit_test(where_switches_are_missing_a_second_waking_shows_a_run),
        cmocka_unit_test(a_wait_for_a_cpu_that_is_not_recorded_is_no_latency),
        cmocka_unit_test(a_call_is_lost_if_its_thread_may_have_run_unseen_while_it_waited),
        cmocka_unit_test(the_innermost_interrupt_is_the_waker),
        cmocka_unit_test(an_idle_thread_is_never_the_waker),
        cmocka_unit_test(the_wait_is_charged_to_the_cpu_where_the_thread_ran),
        cmocka_unit_test(a_preempted_thread_is_runnable_and_has_not_slept),
        cmocka_unit_test(a_new_thread_waits_from_its_fork),
        cmocka_unit_test(migrations_show_in_the_slices),
        cmocka_unit_test(a_wait_that_was_not_seen_is_null),
        cmocka_unit_test(a_switch_from_the_wrong_thread_is_reported_and_not_trusted),
        cmocka_unit_test(a_thread_is_never_on_two_cpus_at_once),
        cmocka_unit_test(without_scheduler_events_there_is_no_cpu_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
