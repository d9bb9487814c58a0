/* Function calls and marked regions. */
#include "tests/support/user_script.h"

static void a_span_has_its_own_time_apart_from_its_childrens(void **state)
{
    (void)state;
    struct db *db = index_script(USER_SPACE "0 cpu0 " ENTER "0xa ctx.vpid=5 ctx.vtid=5;"
                                            "10 cpu0 " ENTER "0xb;"
                                            "20 cpu0 " ENTER "0xb;"
                                            "25 cpu0 " LEAVE "0xb;"
                                            "40 cpu0 " LEAVE "0xb;"
                                            "50 cpu0 " ENTER "0xc;"
                                            "57 cpu0 " LEAVE "0xc;"
                                            "100 cpu0 " LEAVE "0xa");
    expect_rows(db, "SELECT ts, dur, self_dur, depth, running_dur FROM spans",
                "0|100|63|0|NULL; 10|30|25|1|NULL; 20|5|5|2|NULL; 50|7|7|1|NULL");
    expect_rows(db, "SELECT " STACK_TEXT " FROM spans", "0xa; 0xa;0xb; 0xa;0xb;0xb; 0xa;0xc");
    expect_rows(db, "SELECT count(*) FROM frames", "3");
}

static void the_fast_form_ends_the_innermost_call(void **state)
{
    (void)state;
    struct db *db =
        index_script(USER_SPACE "0 cpu0 lttng_ust_cyg_profile_fast:func_exit ctx.vpid=5 ctx.vtid=5;"
                                "10 cpu0 lttng_ust_cyg_profile_fast:func_entry addr=0xa;"
                                "20 cpu0 lttng_ust_cyg_profile_fast:func_entry addr=0xb;"
                                "30 cpu0 lttng_ust_cyg_profile_fast:func_exit;"
                                "50 cpu0 lttng_ust_cyg_profile_fast:func_exit");
    expect_rows(db, "SELECT ts, dur, name, status FROM spans",
                "0|0|NULL|no_start; 10|40|0xa|complete; 20|10|0xb|complete");
}

static void a_span_is_split_by_its_threads_states(void **state)
{
    (void)state;
    struct db *db =
        index_kernel_and_user("0 cpu0 sw 0>5; 20 cpu0 sw 5>0; 50 cpu0 waking 5; 60 cpu0 sw 0>5;"
                              "80 cpu0 sw 5>6 R; 85 cpu0 sw 6>5; 200 cpu0 mark",
                              USER_SPACE "10 cpu0 " ENTER "0xa ctx.vpid=5 ctx.vtid=5;"
                                         "15 cpu0 " ENTER "0xb;"
                                         "70 cpu0 " LEAVE "0xb;"
                                         "100 cpu0 " LEAVE "0xa;"
                                         "200 cpu0 mark");
    expect_rows(db, "SELECT name, dur, running_dur, runnable_dur, blocked_dur FROM spans",
                "0xa|90|45|15|30; 0xb|55|15|10|30");
    expect_rows(db, "SELECT ts, state, " STACK_TEXT " FROM thread_states WHERE stack_id",
                "20|sleeping|0xa;0xb; 50|runnable|0xa;0xb; 80|runnable|0xa");
}

static void without_wake_ups_a_sleep_is_not_split(void **state)
{
    (void)state;
    struct db *db =
        index_kernel_and_user("0 cpu0 sw 0>5; 20 cpu0 sw 5>0; 60 cpu0 sw 0>5; 100 cpu0 mark",
                              USER_SPACE "10 cpu0 " ENTER "0xa ctx.vpid=5 ctx.vtid=5;"
                                         "100 cpu0 " LEAVE "0xa");
    expect_rows(db, "SELECT running_dur, runnable_dur, blocked_dur FROM spans", "50|NULL|NULL");
}

static void a_kernel_loss_takes_the_split_and_leaves_the_span(void **state)
{
    (void)state;
    struct db *db = index_kernel_and_user(
        "0 cpu0 sw 0>5; 30..40 cpu0 lose 3 events; 60 cpu0 sw 5>6 R; 70 cpu0 sw 6>5; 100 cpu0 mark",
        USER_SPACE "10 cpu0 " ENTER "0xa ctx.vpid=5 ctx.vtid=5;"
                   "50 cpu0 " LEAVE "0xa;"
                   "80 cpu0 " ENTER "0xb;"
                   "100 cpu0 " LEAVE "0xb");
    expect_rows(db, "SELECT name, running_dur, status FROM spans",
                "0xa|NULL|complete; 0xb|20|complete");
}

static void after_a_loss_the_callers_are_unknown(void **state)
{
    (void)state;
    struct db *db = index_script(USER_SPACE "0 cpu0 " ENTER "0xa ctx.vpid=5 ctx.vtid=5;"
                                            "10..20 cpu0 lose 2 events;"
                                            "30 cpu0 " ENTER "0xb;"
                                            "35 cpu0 " ENTER "0xc;"
                                            "40 cpu0 " LEAVE "0xc;"
                                            "45 cpu0 " LEAVE "0xb;"
                                            "50 cpu0 " LEAVE "0xa");
    expect_rows(db, "SELECT status, " STACK_TEXT " FROM spans",
                "lost|0xa; complete|[unknown];0xb; complete|[unknown];0xb;0xc");
}

static void a_child_begins_in_its_parents_calls_and_an_exec_ends_them(void **state)
{
    (void)state;
    struct db *db =
        index_kernel_and_user("0 cpu0 sw 0>5; 20 cpu0 fork 5>6; 22 cpu0 spawn 5>7; 30 cpu0 sw 5>6;"
                              "60 cpu0 exec 6 /bin/true; 100 cpu0 mark",
                              USER_SPACE "10 cpu0 " ENTER "0xa ctx.vpid=5 ctx.vtid=5;"
                                         "40 cpu0 " ENTER "0xb ctx.vpid=6 ctx.vtid=6;"
                                         "100 cpu0 mark");
    expect_rows(db, "SELECT tid, ts, dur, status, " STACK_TEXT " FROM spans",
                "5|10|90|no_end|0xa; 6|20|40|no_start|0xa; 6|40|20|no_end|0xa;0xb");
}

static void begin_and_end_markers_are_spans(void **state)
{
    (void)state;
    static const char text[] = "# tracer: nop\n"
                               "app-5 [000] .... 1.000000: tracing_mark_write: E|5\n"
                               "app-5 [000] .... 1.000001: tracing_mark_write: B|5|draw|frame 1\n"
                               "app-5 [000] .... 1.000002: tracing_mark_write: B|5|layout\n"
                               "other-6 [001] .... 1.000003: tracing_mark_write: B|5|decode\n"
                               "app-5 [000] .... 1.000004: tracing_mark_write: End of the world\n"
                               "app-5 [000] .... 1.000005: tracing_mark_write: C|5|queue|3\n"
                               "app-5 [000] .... 1.000006: tracing_mark_write: E\n"
                               "app-5 [000] .... 1.000009: tracing_mark_write: E|5\n";
    const char *path = scratch_path("markers.txt");
    write_test_file(path, text, sizeof text - 1);
    struct db *db = index_trace(path);
    expect_rows(db, "SELECT tid, ts, dur, self_dur, depth, name, status FROM spans",
                "5|0|0|0|0|NULL|no_start; 5|1000|8000|4000|0|draw|frame 1|complete; "
                "5|2000|4000|4000|1|layout|complete; 6|3000|6000|6000|0|decode|no_end");
    expect_rows(db, "SELECT available FROM capabilities WHERE name = 'spans'", "1");
}

static void calls_of_no_known_thread_are_counted(void **state)
{
    (void)state;
    struct db *db = index_script("@userspace; 0 cpu0 " ENTER "0xa; 5 cpu0 " LEAVE "0xa");
    expect_rows(db, "SELECT count(*) FROM spans", "0");
    expect_rows(db, "SELECT kind, count FROM data_issues", "missing_context|2");
}

static void a_call_after_a_loss_does_not_pass_for_outermost(void **state)
{
    (void)state;
    struct db *db = index_script(
        USER_SPACE "0 cpu0 lttng_ust_cyg_profile_fast:func_entry addr=0xa ctx.vpid=5 ctx.vtid=5;"
                   "10..20 cpu0 lose 1 events; 30 cpu0 lttng_ust_cyg_profile_fast:func_exit;"
                   "40 cpu0 lttng_ust_cyg_profile_fast:func_entry addr=0xb");
    expect_rows(db, "SELECT " STACK_TEXT " FROM spans WHERE ts = 40", "[unknown];0xb");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_span_has_its_own_time_apart_from_its_childrens),
        cmocka_unit_test(the_fast_form_ends_the_innermost_call),
        cmocka_unit_test(a_span_is_split_by_its_threads_states),
        cmocka_unit_test(without_wake_ups_a_sleep_is_not_split),
        cmocka_unit_test(a_kernel_loss_takes_the_split_and_leaves_the_span),
        cmocka_unit_test(after_a_loss_the_callers_are_unknown),
        cmocka_unit_test(a_child_begins_in_its_parents_calls_and_an_exec_ends_them),
        cmocka_unit_test(begin_and_end_markers_are_spans),
        cmocka_unit_test(calls_of_no_known_thread_are_counted),
        cmocka_unit_test(a_call_after_a_loss_does_not_pass_for_outermost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
