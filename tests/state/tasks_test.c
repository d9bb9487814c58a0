/* Which thread is which: births, deaths, execs, names, processes and namespaces. */
#include "common/memory.h"
#include "tests/support/database.h"

#define LIVES_OF_50 "SELECT pid, start_ts, end_ts, cpu_dur FROM threads WHERE tid = 50 ORDER BY id"

static void a_reused_tid_is_a_new_thread(void **state)
{
    (void)state;
    static const char *const frees[] = {"", "45 cpu0 free 50;"};
    for (size_t i = 0; i < COUNT_OF(frees); i++) {
        struct db *db = index_script(formatted("0 cpu0 sw 0>10; 10 cpu0 spawn 10>50;"
                                               "20 cpu0 sw 10>50; 30 cpu0 exit 50;"
                                               "40 cpu0 sw 50>20 X; %s"
                                               "50 cpu0 spawn 20>50; 60 cpu0 sw 20>50;"
                                               "160 cpu0 sw 50>0;",
                                               frees[i]));
        expect_rows(db, LIVES_OF_50, "10|10|40|20; 20|50|NULL|100");
        expect_rows(db, "SELECT pid, dur FROM cpu_slices WHERE tid = 50 ORDER BY ts",
                    "10|20; 20|100");
    }
}

static void a_fork_starts_a_new_thread_even_if_the_last_was_not_seen_to_end(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>10; 10 cpu0 fork 10>50; 20 cpu0 sw 10>50;"
                                 "40 cpu0 sw 50>20; 50 cpu0 fork 20>50; 60 cpu0 sw 20>50;"
                                 "160 cpu0 sw 50>0;");
    expect_rows(db, LIVES_OF_50, "50|10|NULL|20; 50|50|NULL|100");
    expect_rows(db,
                "SELECT parent.pid FROM processes p JOIN processes parent"
                " ON parent.id = p.parent_id WHERE p.pid = 50 ORDER BY p.start_ts",
                "10; 20");
}

static void a_tid_that_runs_after_its_death_is_a_new_thread(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>50; 40 cpu0 sw 50>0 X; 60 cpu0 sw 0>50;"
                                 "160 cpu0 sw 50>0;");
    expect_rows(db, "SELECT end_ts, cpu_dur FROM threads WHERE tid = 50 ORDER BY id",
                "40|40; NULL|100");
}

static void a_zombie_does_not_run_again_after_a_loss(void **state)
{
    (void)state;
    static const char *const signs_of_life[] = {"sw 50>0", "fork 50>51", "exit 50"};
    for (size_t i = 0; i < COUNT_OF(signs_of_life); i++) {
        struct db *db = index_script(formatted("0 cpu0 sw 0>50; 40 cpu0 sw 50>0 Z; 45 cpu0 free 7;"
                                               "50..60 cpu0 lose 1 packets; 70 cpu0 %s;",
                                               signs_of_life[i]));
        expect_rows(db, "SELECT end_ts FROM threads WHERE tid = 50 ORDER BY id", "40; NULL");
    }
}

static void a_late_state_dump_describes_the_present_holder_of_a_tid(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>10; 10 cpu0 spawn 10>50; 20 cpu0 sw 10>50;"
                                 "30 cpu0 exit 50; 40 cpu0 sw 50>20 X; 50 cpu0 spawn 20>50;"
                                 "55 cpu0 dump 50 20; 60 cpu0 sw 20>50; 160 cpu0 sw 50>0;");
    expect_rows(db, LIVES_OF_50, "10|10|40|20; 20|50|NULL|100");
    expect_rows(db, "SELECT state, dur, status FROM thread_states WHERE tid = 50 AND ts = 50",
                "runnable|10|complete");
}

static void a_state_dump_does_not_revive_a_zombie(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>50; 30 cpu0 exit 50; 40 cpu0 sw 50>20 Z;"
                                 "50 cpu0 dump 50 50 status=4; 70 cpu0 free 50; 90 cpu0 mark;");
    expect_rows(db, LIVES_OF_50, "50|NULL|40|40");
    expect_rows(db, "SELECT ts, dur, state FROM thread_states WHERE tid = 50 ORDER BY ts",
                "0|40|running; 40|30|zombie");
}

static void a_thread_freed_just_before_its_last_switch_is_one_thread(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu1 sw 0>50; 10 cpu1 exit 50; 19 cpu0 free 50;"
                                 "20 cpu1 sw 50>0 X; 90 cpu0 mark;");
    expect_rows(db, "SELECT end_ts, cpu_dur FROM threads WHERE tid = 50", "20|20");
    expect_rows(db, "SELECT ts, dur, state, status FROM thread_states", "0|20|running|complete");
    expect_rows(db, "SELECT end_state, status FROM cpu_slices WHERE tid = 50", "dead|complete");
}

static void a_thread_lives_on_between_its_exit_event_and_its_last_switch(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>50; 10 cpu0 exit 50; 20 cpu0 sw 50>0 D;"
                                 "30 cpu0 waking 50; 40 cpu0 sw 0>50; 45 cpu0 sw 50>0 Z;"
                                 "70 cpu0 free 50; 90 cpu0 mark;");
    expect_rows(db, "SELECT end_ts, cpu_dur FROM threads WHERE tid = 50", "45|25");
    expect_rows(db, "SELECT ts, dur, state, status FROM thread_states ORDER BY ts",
                "0|20|running|complete; 20|10|blocked|complete; 30|10|runnable|complete; "
                "40|5|running|complete; 45|25|zombie|complete");
}

static void a_process_ends_with_its_last_thread(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>5; 10 cpu0 fork 5>10; 20 cpu0 sw 5>10;"
                                 "30 cpu0 spawn 10>11; 40 cpu0 sw 10>11 Z; 70 cpu0 sw 11>0 X;"
                                 "90 cpu0 mark;");
    expect_rows(db, "SELECT pid, name, start_ts, end_ts, cpu_dur FROM processes ORDER BY pid",
                "5|t5|NULL|NULL|20; 10|t10|10|70|50");
}

#define SECOND_THREAD_STARTS_EXEC                           \
    "0 cpu0 sw 0>10; 10 cpu0 spawn 10>11; 20 cpu1 sw 0>11;" \
    "30 cpu1 enter execve filename=/bin/new; 40 cpu0 exit 10; 50 cpu0 sw 10>0 Z;"

static void expect_one_survivor_of_exec(struct db *db)
{
    expect_rows(db, "SELECT tid, pid, start_ts, name FROM threads WHERE end_ts IS NULL AND tid > 0",
                "10|10|10|new");
    expect_rows(db, "SELECT pid, end_ts, cpu_dur FROM threads WHERE end_ts IS NOT NULL",
                "10|50|50");
    expect_rows(db, "SELECT pid, name, exe, end_ts FROM processes", "10|new|/bin/new|NULL");
    expect_rows(db, "SELECT tid, name, ts, dur, ret, status FROM syscalls",
                "10|execve|30|60|0|complete");
    expect_rows(db, "SELECT * FROM data_issues WHERE kind = 'inconsistent_state'", "");
}

static void exec_by_another_thread_takes_the_leaders_tid(void **state)
{
    (void)state;
    static const char *const frees[][2] = {
        {"", ""}, {"70 cpu0 free 11 comm=t10;", ""}, {"", "95 cpu0 free 11 comm=t10;"}};
    for (size_t i = 0; i < COUNT_OF(frees); i++) {
        expect_one_survivor_of_exec(index_script(formatted(SECOND_THREAD_STARTS_EXEC
                                                           "%s 80 cpu1 exec 10 /bin/new old_tid=11;"
                                                           "90 cpu1 leave execve; %s @name 10 new;"
                                                           "100 cpu1 sw 10>0;",
                                                           frees[i][0], frees[i][1])));
    }
}

static void a_displaced_leader_can_be_freed_before_the_exec_event(void **state)
{
    (void)state;
    struct db *db = index_script(SECOND_THREAD_STARTS_EXEC
                                 "70 cpu0 free 11 comm=t10;"
                                 "80 cpu1 exec 10 /bin/new old_tid=11; 900 cpu0 mark;");
    expect_rows(db, "SELECT ts, dur, status FROM thread_states WHERE state = 'zombie'",
                "50|20|complete");
}

static void exec_leaves_alone_a_stranger_who_has_the_old_tid(void **state)
{
    (void)state;
    struct db *db = index_script(SECOND_THREAD_STARTS_EXEC
                                 "60 cpu0 free 11 comm=t10; 65 cpu0 sw 0>20;"
                                 "70 cpu0 fork 20>11; 80 cpu1 exec 10 /bin/new old_tid=11;");
    expect_rows(db, "SELECT tid, pid, name FROM threads WHERE start_ts > 0 ORDER BY start_ts",
                "10|10|new; 11|11|t11");
}

static void the_leaders_tid_can_appear_before_the_exec_event(void **state)
{
    (void)state;
    struct db *db = index_script(SECOND_THREAD_STARTS_EXEC
                                 "60 cpu1 sw 10>0 D; 65 cpu0 waking 10; 70 cpu0 sw 0>10;"
                                 "80 cpu0 exec 10 /bin/new old_tid=11; 90 cpu0 leave execve;"
                                 "@name 10 new; 100 cpu0 sw 10>0;");
    expect_one_survivor_of_exec(db);
    expect_rows(db, "SELECT running_dur, runnable_dur, blocked_dur FROM syscalls", "50|5|5");
}

static void a_thread_keeps_the_history_of_its_names(void **state)
{
    (void)state;
    struct db *db = index_script("@name 10 sh; @name 11 sh; 0 cpu0 sw 0>10; 10 cpu0 fork 10>11;"
                                 "20 cpu0 sw 10>11; 30 cpu0 exec 11 /usr/bin/make;"
                                 "@name 11 make; 40 cpu0 sw 11>10 R; 50 cpu0 sw 10>11;"
                                 "@name 11 worker; 60 cpu0 sw 11>0;");
    expect_rows(db,
                "SELECT n.name FROM thread_names n JOIN threads t ON t.id = n.thread_id"
                " WHERE t.tid = 11 ORDER BY n.ts",
                "sh; make; worker");
    expect_rows(db, "SELECT ts FROM thread_names WHERE name = 'worker'", "60");
    expect_rows(db, "SELECT DISTINCT thread_name, process_name FROM cpu_slices WHERE tid = 11",
                "worker|worker");
    expect_rows(db, "SELECT exe FROM processes WHERE pid = 11", "/usr/bin/make");
}

static void a_process_is_named_after_its_main_thread(void **state)
{
    (void)state;
    struct db *db = index_script("@name 10 server; @name 11 pool; 0 cpu0 sw 0>10;"
                                 "10 cpu0 spawn 10>11; 20 cpu0 sw 10>11; 30 cpu0 sw 11>0;");
    expect_rows(db, "SELECT thread_name, pid, process_name FROM cpu_slices WHERE tid = 11",
                "pool|10|server");
}

static void the_state_dump_gives_processes_their_parents_in_any_order(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 dump 31 30 20; 1 cpu0 dump 30 30 20; 2 cpu0 dump 20 20 1;"
                                 "3 cpu0 dump 1 1 0;");
    expect_rows(db,
                "SELECT p.pid, p.name, parent.pid, p.start_ts FROM processes p"
                " LEFT JOIN processes parent ON parent.id = p.parent_id ORDER BY 1",
                "1|t1|NULL|NULL; 20|t20|1|NULL; 30|t30|20|NULL");
    expect_rows(db, "SELECT tid FROM threads WHERE pid = 30 ORDER BY 1", "30; 31");
}

#define NAMESPACES_OF_THREADS \
    "SELECT tid, pid, vtid, vpid, pid_ns FROM threads WHERE tid >= 800 ORDER BY tid"

static void host_ids_identify_threads_in_pid_namespaces(void **state)
{
    (void)state;
    struct db *db = index_script(
        "0 cpu0 sw 0>10; 10 cpu0 fork 10>800 vtids:sequence=[800,1] child_ns_inum=4001;"
        "20 cpu0 fork 10>850 vtids:sequence=[850,1] child_ns_inum=4002; 30 cpu0 sw 10>800;"
        "35 cpu0 call getpid 1; 40 cpu0 enter clone flags=17;"
        "50 cpu0 fork 800>900 vtids:sequence=[900,2] child_ns_inum=4001; 60 cpu0 leave clone 2;"
        "70 cpu0 sw 800>900; 80 cpu0 leave clone 0; 85 cpu0 call getpid 2; 90 cpu0 sw 900>0;");
    expect_rows(db, NAMESPACES_OF_THREADS, "800|800|1|1|4001; 850|850|1|1|4002; 900|900|2|2|4001");
    expect_rows(db, "SELECT pid, vpid FROM processes WHERE pid <> 10 ORDER BY 1",
                "800|1; 850|1; 900|2");
    expect_rows(db, "SELECT tid FROM threads WHERE tid IN (1, 2)", "");
}

static void both_forms_of_state_dump_give_the_innermost_namespace(void **state)
{
    (void)state;
    static const char *const scripts[] = {
        "0 cpu0 dump 801 800;"
        "1 cpu0 lttng_statedump_process_pid_ns tid=801 vtid=2 vpid=1 vppid=0 ns_level=1"
        " ns_inum=4001;"
        "2 cpu0 lttng_statedump_process_pid_ns tid=801 vtid=801 vpid=800 vppid=0 ns_level=0"
        " ns_inum=4000;",
        "@tracer 2.10.0;"
        "0 cpu0 dump 801 800 -file_table_address vtid=2 vpid=1 vppid=0 ns_level=1 ns_inum=4001;"
        "1 cpu0 dump 801 800 -file_table_address vtid=801 vpid=800 vppid=0 ns_level=0"
        " ns_inum=4000;",
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        expect_rows(index_script(scripts[i]), NAMESPACES_OF_THREADS " DESC LIMIT 1",
                    "801|800|2|1|4001");
    }
}

static void contexts_tell_apart_processes_with_one_vpid(void **state)
{
    (void)state;
    struct db *db =
        index_script("@context tid pid vtid vpid pid_ns:u32;"
                     "0 cpu0 call sync ctx.tid=800 ctx.pid=800 ctx.vtid=1 ctx.vpid=1 ctx.pid_ns=41;"
                     "9 cpu0 call sync ctx.tid=850 ctx.pid=850 ctx.pid_ns=42;");
    expect_rows(db, NAMESPACES_OF_THREADS, "800|800|1|1|41; 850|850|1|1|42");
}

#define BARE_FORK "fork 10>11 -parent_pid -child_pid;"
#define PIDS "SELECT tid, pid FROM threads WHERE tid > 0 ORDER BY tid"

static void a_pid_that_is_never_told_is_null(void **state)
{
    (void)state;
    struct db *db = index_script("@tracer 2.0.0; 0 cpu0 sw 0>10; 10 cpu0 " BARE_FORK
                                 "20 cpu0 sw 10>11; 30 cpu0 sw 11>0;");
    expect_rows(db, "SELECT tid, pid, process_id FROM threads WHERE tid > 0 ORDER BY tid",
                "10|NULL|NULL; 11|NULL|NULL");
}

static void the_flags_of_clone_tell_a_process_from_a_thread(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"clone clone_flags=17", "10|NULL; 11|11"},
        {"clone flags=0x4111", "10|NULL; 11|11"},
        {"clone flags:clone_flags=0x1200011", "10|NULL; 11|11"},
        {"fork", "10|NULL; 11|11"},
        {"vfork", "10|NULL; 11|11"},
        {"clone clone_flags=0x3d0f00", "10|NULL; 11|NULL"},
        {"clone flags:clone_flags=0x3d0f00", "10|NULL; 11|NULL"},
        {"clone3 uargs=0x7ffc0000 size=88", "10|NULL; 11|NULL"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *script =
            formatted("0 cpu0 sw 0>10; 5 cpu0 enter %s; 10 cpu0 " BARE_FORK, cases[i][0]);
        expect_rows(index_script(script), PIDS, cases[i][1]);
    }
}

static void a_pid_learnt_late_holds_for_earlier_rows_and_for_sibling_threads(void **state)
{
    (void)state;
    static const char *const evidence[] = {
        "call getpid 7",
        "dump 11 7",
        "fork 11>12 parent_pid=7",
    };
    for (size_t i = 0; i < COUNT_OF(evidence); i++) {
        struct db *db = index_script(
            formatted("0 cpu0 sw 0>10; 5 cpu0 enter clone clone_flags=0x3d0f00; 10 cpu0 " BARE_FORK
                      "15 cpu0 leave clone 11; 20 cpu0 sw 10>11; 25 cpu0 call sync;"
                      "30 cpu0 %s; 40 cpu0 sw 11>0;",
                      evidence[i]));
        expect_rows(db, "SELECT tid, pid, name FROM syscalls WHERE ts < 30 ORDER BY ts",
                    "10|7|clone; 11|7|sync");
        expect_rows(db, "SELECT count(DISTINCT process_id) FROM threads WHERE pid = 7", "1");
    }
}

static void exec_shows_that_a_thread_leads_its_process(void **state)
{
    (void)state;
    expect_rows(index_script("0 cpu0 sw 0>10; 10 cpu0 exec 10 /bin/true;"), PIDS, "10|10");
}

static void a_context_gives_the_pid_and_the_name(void **state)
{
    (void)state;
    struct db *db = index_script("@context pid procname; 0 cpu0 sw 0>11 -next_comm;"
                                 "10 cpu0 call sync ctx.pid=10 ctx.procname=pool;");
    expect_rows(db, "SELECT tid, pid, name FROM threads WHERE tid = 11", "11|10|pool");
}

static void getpid_does_not_make_a_containers_thread_one_of_init_or_kthreadd(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>800; 5 cpu0 call getpid 1; 10 cpu0 sw 800>801;"
                                 "15 cpu0 call getpid 2; 20 cpu0 sw 801>2;");
    expect_rows(db, "SELECT tid, pid, vpid FROM threads WHERE tid >= 800 ORDER BY tid",
                "800|NULL|1; 801|NULL|2");
}

static void one_pid_can_reach_a_process_by_two_ways(void **state)
{
    (void)state;
    struct db *db =
        index_script("0 cpu0 sw 0>10; 1 cpu0 sched_process_fork parent_tid=10 child_tid=11;"
                     "2 cpu0 sw 10>11; 3 cpu0 enter clone clone_flags=0x10600;"
                     "4 cpu0 sched_process_fork parent_tid=11 child_tid=12; 5 cpu0 dump 11 12");
    expect_rows(db, "SELECT tid, pid FROM threads WHERE tid ORDER BY tid", "10|12; 11|12; 12|12");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reused_tid_is_a_new_thread),
        cmocka_unit_test(a_fork_starts_a_new_thread_even_if_the_last_was_not_seen_to_end),
        cmocka_unit_test(a_tid_that_runs_after_its_death_is_a_new_thread),
        cmocka_unit_test(a_zombie_does_not_run_again_after_a_loss),
        cmocka_unit_test(a_late_state_dump_describes_the_present_holder_of_a_tid),
        cmocka_unit_test(a_state_dump_does_not_revive_a_zombie),
        cmocka_unit_test(a_thread_freed_just_before_its_last_switch_is_one_thread),
        cmocka_unit_test(a_thread_lives_on_between_its_exit_event_and_its_last_switch),
        cmocka_unit_test(a_process_ends_with_its_last_thread),
        cmocka_unit_test(exec_by_another_thread_takes_the_leaders_tid),
        cmocka_unit_test(a_displaced_leader_can_be_freed_before_the_exec_event),
        cmocka_unit_test(exec_leaves_alone_a_stranger_who_has_the_old_tid),
        cmocka_unit_test(the_leaders_tid_can_appear_before_the_exec_event),
        cmocka_unit_test(a_thread_keeps_the_history_of_its_names),
        cmocka_unit_test(a_process_is_named_after_its_main_thread),
        cmocka_unit_test(the_state_dump_gives_processes_their_parents_in_any_order),
        cmocka_unit_test(host_ids_identify_threads_in_pid_namespaces),
        cmocka_unit_test(both_forms_of_state_dump_give_the_innermost_namespace),
        cmocka_unit_test(contexts_tell_apart_processes_with_one_vpid),
        cmocka_unit_test(a_pid_that_is_never_told_is_null),
        cmocka_unit_test(the_flags_of_clone_tell_a_process_from_a_thread),
        cmocka_unit_test(a_pid_learnt_late_holds_for_earlier_rows_and_for_sibling_threads),
        cmocka_unit_test(exec_shows_that_a_thread_leads_its_process),
        cmocka_unit_test(a_context_gives_the_pid_and_the_name),
        cmocka_unit_test(getpid_does_not_make_a_containers_thread_one_of_init_or_kthreadd),
        cmocka_unit_test(one_pid_can_reach_a_process_by_two_ways),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
