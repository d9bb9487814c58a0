/* Whose a user-space event is, beside a kernel trace and without one. */
#include "tests/support/user_script.h"

#define WITH_NAMESPACE "@userspace; @context vpid vtid pid_ns:u32;"
#define WITH_NAME "@userspace; @context vpid vtid procname:comm;"
#define ROOT "4026531836"

#define TWO_CONTAINERS                                                            \
    "0 cpu0 sw 0>10; 1 cpu0 fork 10>800 vtids:sequence=[800,1] child_ns_inum=41;" \
    "2 cpu0 fork 10>850 vtids:sequence=[850,1] child_ns_inum=42;"

/* The tids of the events named app:a, in order. */
static void expect_tids(const char *kernel_script, const char *user_script, const char *tids)
{
    struct db *db = kernel_script ? index_kernel_and_user(kernel_script, user_script)
                                  : index_script(user_script);
    expect_rows(db, "SELECT tid FROM events WHERE name = 'app:a' ORDER BY ts", tids);
}

static void namesakes_are_told_apart_by_their_cpus(void **state)
{
    (void)state;
    const char *user = USER_SPACE "20 cpu0 app:a ctx.vpid=1 ctx.vtid=1;"
                                  "21 cpu1 app:a ctx.vpid=1 ctx.vtid=1; 100000 cpu0 app:a";
    expect_tids(TWO_CONTAINERS "10 cpu0 sw 10>800; 11 cpu1 sw 0>850; 30 cpu0 sw 800>1;"
                               "31 cpu1 sw 850>800; 200000 cpu0 mark",
                user, "800; 850; 1");
    expect_tids("0 cpu0 sw 0>800; 0 cpu1 sw 0>850; 200000 cpu0 mark", user, "800; 850; 800");
}

static void a_thread_that_moved_as_it_logged_keeps_its_event(void **state)
{
    (void)state;
    const char *user = USER_SPACE "30 cpu0 app:a ctx.vpid=5 ctx.vtid=5;"
                                  "40 cpu0 app:a ctx.vpid=6 ctx.vtid=6";
    expect_tids("0 cpu0 sw 0>5; 10 cpu0 sw 5>6 R; 20 cpu1 sw 0>5; 50 cpu0 mark", user, "5; 6");
    expect_tids("0 cpu0 sw 0>5; 10 cpu0 sw 5>0 R; 20 cpu1 sw 0>5; 35 cpu0 sw 0>6; 50 cpu0 mark",
                user, "5; 6");
    expect_tids(TWO_CONTAINERS "3 cpu2 sw 0>850; 4 cpu0 sw 10>800; 10 cpu0 sw 800>0 R;"
                               "20 cpu1 sw 0>800; 50 cpu0 mark",
                USER_SPACE "30 cpu0 app:a ctx.vpid=1 ctx.vtid=1", "800");
}

static void the_namespace_context_overrules_the_cpu(void **state)
{
    (void)state;
    expect_tids(TWO_CONTAINERS "4 cpu0 sw 10>800; 10 cpu0 sw 800>850 R; 20 cpu1 sw 0>800;"
                               "50 cpu0 mark",
                WITH_NAMESPACE "30 cpu0 app:a ctx.vpid=1 ctx.vtid=1 ctx.pid_ns=41;"
                               "40 cpu0 app:a ctx.pid_ns=42",
                "800; 850");
}

static void a_skewed_clock_gives_no_event_to_a_neighbour(void **state)
{
    (void)state;
    const char *kernel = "0 cpu0 sw 0>5; 100000 cpu0 sw 5>6 R; 200000 cpu0 sw 6>5;"
                         "300000 cpu0 mark";
    expect_tids(kernel, USER_SPACE "101000 cpu0 app:a ctx.vpid=5 ctx.vtid=5; 199000 cpu0 app:a",
                "NULL; NULL");
    expect_tids(kernel,
                WITH_NAME "101000 cpu0 app:a ctx.vpid=5 ctx.vtid=5 ctx.procname=t5;"
                          "199000 cpu0 app:a",
                "5; 5");
    expect_tids(kernel,
                WITH_NAMESPACE "101000 cpu0 app:a ctx.vpid=5 ctx.vtid=5 ctx.pid_ns=" ROOT ";"
                               "199000 cpu0 app:a",
                "5; 5");
    expect_tids(formatted("0 cpu0 dump 6 6 vtid=6; 0 cpu0 dump 5 5 vtid=5; %s", kernel),
                USER_SPACE "99000 cpu0 app:a ctx.vpid=6 ctx.vtid=6; 150000 cpu0 app:a;"
                           "201000 cpu0 app:a",
                "6; 6; 6");
}

static void ids_that_stay_on_a_cpu_are_its_threads(void **state)
{
    (void)state;
    expect_tids("0 cpu0 sw 0>1; 10 cpu0 sw 1>800 R; 90000 cpu0 mark",
                USER_SPACE
                "20 cpu0 app:a ctx.vpid=1 ctx.vtid=1; 20000 cpu0 app:a; 40000 cpu0 app:a",
                "NULL; NULL; 800");
}

static void a_child_that_logs_under_its_parents_ids_is_not_its_parent(void **state)
{
    (void)state;
    struct db *db = index_kernel_and_user(
        "0 cpu0 sw 0>5; 20 cpu0 fork 5>6; 30 cpu1 sw 0>6; 90 cpu0 mark",
        USER_SPACE "10 cpu0 app:a ctx.vpid=5 ctx.vtid=5; 40 cpu1 app:a ctx.vpid=5 ctx.vtid=5;"
                   "50 cpu0 app:a");
    expect_rows(db, "SELECT tid FROM events WHERE name = 'app:a' ORDER BY ts", "5; 6; 5");
    expect_rows(db, "SELECT vtid FROM threads WHERE tid = 6 AND vtid <> tid", "");
}

static void without_switches_the_kernels_contexts_give_the_tid(void **state)
{
    (void)state;
    const char *kernel =
        "@context tid pid vtid vpid pid_ns:u32;"
        "0 cpu0 call sync ctx.tid=800 ctx.pid=800 ctx.vtid=1 ctx.vpid=1 ctx.pid_ns=41;"
        "20 cpu0 call sync ctx.tid=850 ctx.pid=850 ctx.pid_ns=42; 90 cpu0 mark";
    expect_tids(kernel,
                USER_SPACE
                "10 cpu0 app:a ctx.vpid=1 ctx.vtid=1; 30 cpu1 app:a ctx.vpid=1 ctx.vtid=1;"
                "40 cpu0 app:a ctx.vpid=800 ctx.vtid=800",
                "800; NULL; NULL");
    expect_tids(kernel,
                WITH_NAMESPACE "30 cpu0 app:a ctx.vpid=1 ctx.vtid=1 ctx.pid_ns=41;"
                               "40 cpu0 app:a ctx.pid_ns=42",
                "800; 850");
}

static void in_a_kernel_loss_only_the_ids_count(void **state)
{
    (void)state;
    const char *kernel = "0 cpu0 sw 0>1; 1 cpu0 sw 1>10; 2 cpu0 fork 10>800 vtids:sequence=[800,2];"
                         "3 cpu0 sw 10>5; 20..80 cpu0 lose 9 events; 90 cpu0 sw 5>0";
    expect_tids(kernel,
                USER_SPACE
                "10 cpu0 app:a ctx.vpid=5 ctx.vtid=5; 30 cpu0 app:a ctx.vtid=7;"
                "40 cpu0 app:a ctx.vpid=2 ctx.vtid=2; 50 cpu0 app:a ctx.vpid=1 ctx.vtid=1;"
                "60 cpu0 app:a ctx.vpid=5 ctx.vtid=5",
                "5; 7; 800; NULL; 5");
    expect_tids(kernel, "@userspace; 10 cpu0 app:a; 30 cpu0 app:a", "5; NULL");
}

static void a_reused_tid_is_the_new_threads(void **state)
{
    (void)state;
    const char *user = USER_SPACE "10 cpu0 app:a ctx.vpid=5 ctx.vtid=6; 60 cpu0 app:a ctx.vpid=6";
    const char *sql = "SELECT count(DISTINCT thread_id), count(DISTINCT pid) FROM events"
                      " WHERE name = 'app:a'";
    expect_rows(index_script(user), sql, "2|2");
    expect_rows(index_kernel_and_user("0 cpu0 sw 0>6; 20 cpu0 exit 6; 21 cpu0 sw 6>9 X;"
                                      "40 cpu0 fork 9>6; 50 cpu0 sw 9>6; 90 cpu0 mark",
                                      user),
                sql, "2|2");
    expect_rows(index_script(USER_SPACE
                             "0 cpu0 app:a ctx.vpid=5 ctx.vtid=5; 1 cpu0 app:a ctx.vtid=6;"
                             "2 cpu0 app:a ctx.vpid=4 ctx.vtid=5;"
                             "3 cpu0 app:a ctx.vpid=5 ctx.vtid=6"),
                "SELECT pid, count(*) FROM processes GROUP BY 1", "4|1; 5|2");
}

static void alone_the_namespace_context_keeps_namesakes_apart(void **state)
{
    (void)state;
    struct db *db =
        index_script(WITH_NAMESPACE "0 cpu0 " ENTER "0xa ctx.vpid=1 ctx.vtid=1 ctx.pid_ns=41;"
                                    "10 cpu0 " ENTER "0xa ctx.pid_ns=42;"
                                    "20 cpu0 " LEAVE "0xa ctx.pid_ns=41;"
                                    "50 cpu0 " LEAVE "0xa ctx.pid_ns=42");
    expect_rows(db, "SELECT dur, depth, tid, pid FROM spans", "20|0|1|1; 40|0|1|1");
    expect_rows(db, "SELECT pid, vpid, pid_ns FROM processes ORDER BY 3", "1|1|41; 1|1|42");
}

static void with_few_ids_the_cpus_thread_must_be_able_to_log(void **state)
{
    (void)state;
    const char *kernel = "0 cpu0 dump 5 5; 0 cpu0 dump 6 6; 1 cpu0 sw 0>5; 20 cpu0 sw 5>6 R;"
                         "25 cpu1 sw 0>5; 40 cpu0 sw 6>0; 90 cpu0 mark";
    expect_tids(kernel,
                "@userspace; @context vpid; 10 cpu0 app:a ctx.vpid=5; 30 cpu0 app:a;"
                "50 cpu0 app:a ctx.vpid=7",
                "5; 5; NULL");
    expect_tids(kernel, "@userspace; 10 cpu0 app:a; 50 cpu0 app:a", "5; NULL");
    expect_tids(NULL, "@userspace; @context vpid; 0 cpu0 app:a ctx.vpid=5", "NULL");
}

static void without_vtids_each_process_still_has_its_own_heap(void **state)
{
    (void)state;
    expect_rows(index_script("@userspace; @context vpid;"
                             "0 cpu0 lttng_ust_libc:malloc size=1 ptr=16 ctx.vpid=5;"
                             "10 cpu0 lttng_ust_libc:malloc size=2 ptr=16 ctx.vpid=6;"
                             "20 cpu0 lttng_ust_libc:free ptr=16 ctx.vpid=5"),
                "SELECT bytes, status FROM allocations", "1|complete; 2|no_end");
}

static void an_event_of_no_known_thread_counts_as_lost(void **state)
{
    (void)state;
    expect_rows(index_kernel_and_user("0 cpu0 sw 0>5; 0 cpu1 sw 9>0; 90 cpu0 mark",
                                      "@userspace; 10 cpu0 lttng_ust_libc:malloc size=1 ptr=16;"
                                      "20 cpu1 lttng_ust_cyg_profile_fast:func_exit"),
                "SELECT status FROM allocations", "lost");
}

static void the_old_names_of_lock_events_are_known(void **state)
{
    (void)state;
    expect_rows(index_script(USER_SPACE
                             "0 cpu0 ust_pthread:pthread_mutex_lock_req mutex=16 ctx.vtid=5;"
                             "9 cpu0 ust_pthread:pthread_mutex_lock_acq mutex=16"),
                "SELECT dur, status FROM lock_waits", "9|complete");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(namesakes_are_told_apart_by_their_cpus),
        cmocka_unit_test(a_thread_that_moved_as_it_logged_keeps_its_event),
        cmocka_unit_test(the_namespace_context_overrules_the_cpu),
        cmocka_unit_test(a_skewed_clock_gives_no_event_to_a_neighbour),
        cmocka_unit_test(ids_that_stay_on_a_cpu_are_its_threads),
        cmocka_unit_test(a_child_that_logs_under_its_parents_ids_is_not_its_parent),
        cmocka_unit_test(without_switches_the_kernels_contexts_give_the_tid),
        cmocka_unit_test(in_a_kernel_loss_only_the_ids_count),
        cmocka_unit_test(a_reused_tid_is_the_new_threads),
        cmocka_unit_test(alone_the_namespace_context_keeps_namesakes_apart),
        cmocka_unit_test(with_few_ids_the_cpus_thread_must_be_able_to_log),
        cmocka_unit_test(without_vtids_each_process_still_has_its_own_heap),
        cmocka_unit_test(an_event_of_no_known_thread_counts_as_lost),
        cmocka_unit_test(the_old_names_of_lock_events_are_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
