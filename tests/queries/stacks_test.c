/* The analyses of functions, heaps and stacks, on the program of tests/support/profiled.c. */
#include "tests/support/profiled.h"
#include "tests/support/scene.h"
#include "tests/support/with_helpers.h"

#define run_program_analysis(...) tracelite("run", profiled_program(), __VA_ARGS__)
#define expect_answer(run, rows) assert_string_equal(printed_rows(run), rows)
#define SPANS "--param=event=spans"

static void recursion_counts_once_and_a_lone_return_is_no_call(void **state)
{
    (void)state;
    expect_answer(run_program_analysis("functions", SPANS),
                  "zqmain|30|80|||37.5|100.0|1||67|5|8|0|spans|/zq/app; "
                  "zqleaf|30|30|||37.5|37.5|2||17|5|8|0|spans|/zq/app; "
                  "zqwalk|20|30|||25.0|37.5|2||30|0|0|0|spans|/zq/app");
}

static void a_window_cuts_own_time_and_its_split(void **state)
{
    (void)state;
    expect_answer(run_program_analysis("functions", SPANS, "--from=35", "--to=72"),
                  "zqleaf|17|17|||45.9|45.9|1||7|2|8|0|spans|/zq/app; "
                  "zqmain|10|37|||27.0|100.0|0||27|2|8|0|spans|/zq/app; "
                  "zqwalk|10|15|||27.0|40.5|0||15|0|0|0|spans|/zq/app");
}

static void samples_are_added_up_one_event_at_a_time(void **state)
{
    (void)state;
    struct outcome run = run_program_analysis("functions", "--param=by=total");
    expect_answer(run, "zqmain|10|40|||20.0|80.0||1|||||cpu-clock|/zq/app; "
                       "zqleaf|20|20|||40.0|40.0||2|||||cpu-clock|/zq/app; "
                       "zqwalk|10|20|||20.0|40.0||1|||||cpu-clock|/zq/app; "
                       "[unknown]|10|10|||20.0|20.0||1|||||cpu-clock|");
    expect_contains(run.err, "cpu-clock, zqmisses, spans");
    expect_answer(
        run_program_analysis("functions", "--param=event=zqmisses", "--param=function=*k"),
        "zqwalk|||0|7|0.0|100.0||0|||||zqmisses|/zq/app");
}

static void a_terminal_is_spared_the_columns_of_the_other_source(void **state)
{
    (void)state;
    struct outcome run =
        tracelite_with((struct setting){.columns = 200}, "run", profiled_program(), "functions");
    expect_contains(run.out, "samples");
    assert_null(strstr(run.out, "blocked_dur"));
    assert_null(strstr(run_program_analysis("functions", "--format=table").out, "blocked_dur"));
}

static void callers_and_callees_count_a_stack_once(void **state)
{
    (void)state;
    expect_answer(run_program_analysis("callers_callees", SPANS, "--param=function=zqwalk"),
                  "caller|zqmain|30||100.0|1|spans; caller|zqwalk|20||66.7|1|spans; "
                  "self|zqwalk|20||66.7|2|spans; callee|zqwalk|20||66.7|1|spans; "
                  "callee|zqleaf|10||33.3|1|spans");
    expect_answer(run_program_analysis("callers_callees", "--param=function=zqleaf", "--to=50"),
                  "caller|zqwalk|10||100.0||cpu-clock; self|zqleaf|10||100.0||cpu-clock");
}

static void a_call_that_repeats_in_a_stack_is_marked(void **state)
{
    (void)state;
    struct db *db = open_database(edited_copy(
        profiled_program(), "INSERT INTO stack_rows VALUES (91, NULL, 1, 0), (92, 91, 1, 1),"
                            " (93, 92, 1, 2), (94, 94, 1, 0)"));
    add_helpers(db);
    expect_rows(db,
                "SELECT stack_id, self, total, is_recursive, is_repeated FROM"
                " call_tree('{\"93\": 5, \"92\": 1, \"94\": 2}') ORDER BY 1",
                "91|0|6|0|0; 92|1|6|1|0; 93|5|5|1|1; 94|2|2|0|0");
    expect_rows(db, "SELECT fmt_stack(93, 1), fmt_stack(94, 0), fmt_stack(NULL, 0)",
                "zqleaf:7 < (2 more)|zqleaf:7|NULL");
    expect_rows(db, "SELECT count(*) FROM spans_in(0, 100) WHERE depth = 3 OR dur = 80", "2");
    expect_sql_error(db, "SELECT * FROM call_tree('[1]')", "json_group_object");
}

static void a_doubtful_block_and_an_inherited_one_are_no_leaks(void **state)
{
    (void)state;
    expect_contains(printed_rows(run_program_analysis("leaks")), "5|zqapp|1|100|0|0|1|100|");
    expect_contains(run_program_analysis("leaks", "--from=23").out, ",zqleaf:7 < zqmain:7\n");
    assert_null(strstr(run_program_analysis("leaks", "--from=23").out, "zqwalk"));
    const char *path = edited_copy(
        profiled_program(),
        "UPDATE allocation_rows SET stack_id = NULL, is_inherited = bytes = 1000;"
        "UPDATE allocation_rows SET status_id = (SELECT id FROM status_names WHERE name = 'lost')"
        " WHERE bytes = 100");
    expect_answer(tracelite("run", path, "leaks"), "5|zqapp|1|30|1|100|2|130||(unknown)");
    expect_answer(tracelite("run", path, "heap_over_time", "--param=width=50"),
                  "5|zqapp|0|1|100|100|100|100; 5|zqapp|50|1|30|130|100|130");
}

static void the_heap_carries_over_from_before_the_window(void **state)
{
    (void)state;
    expect_answer(run_program_analysis("heap_over_time", "--param=width=50"),
                  "5|zqapp|0|2|1100|1100|0|1100; 5|zqapp|50|1|30|130|0|1100");
    expect_answer(
        run_program_analysis("heap_over_time", "--param=width=10", "--from=40", "--to=70"),
        "5|zqapp|40|0|0|1100|0|1100; 5|zqapp|50|0|0|100|0|1100");
}

static void waits_have_the_stack_that_waited(void **state)
{
    (void)state;
    const char *locks = printed_rows(run_program_analysis("lock_stacks", "--from=66"));
    expect_contains(locks, "5|zqapp|library|1|0|10|15|0|");
    expect_contains(locks, "|zqleaf:7 < zqmain:7");
    expect_answer(run_program_analysis("lock_contention"),
                  "5|zqapp|0x7f1234567000|1|1|61|15|15|0|library");
    const char *off = printed_rows(run_program_analysis("off_cpu_stacks", "--param=frames=1"));
    expect_contains(off, "5|zqapp|sleeping|1|8|8|0|");
    expect_contains(off, "|zqleaf:7 < (1 more); 5|zqapp|runnable|1|5|5|0|");
}

static void what_is_lacking_is_refused_with_advice(void **state)
{
    (void)state;
    expect_failure(tracelite("run", scene()->path, "functions"), 1, "or with: perf record -g");
    expect_failure(tracelite("run", scene()->path, "leaks"), 1, "lttng_ust_libc");
    expect_failure(tracelite("run", scene()->path, "lock_stacks"), 1, "callstack-user");
    expect_failure(run_program_analysis("functions", "--param=event=x"), 1, "only of cpu-clock,");
    expect_failure(run_program_analysis("functions", "--param=by=x"), 2, "takes self or total");
    expect_failure(run_program_analysis("callers_callees"), 2, "as in function=main");
}

static void state_shows_each_stack(void **state)
{
    (void)state;
    expect_contains(tracelite("state", profiled_program(), "35", "--format=table").out,
                    "zqleaf:7 < zqwalk:7 < zqwalk:7 < zqmain:7\n");
    expect_contains(tracelite("state", profiled_program(), "65").out,
                    ",zqleaf:7 < zqmain:7,complete\n");
    assert_null(strstr(tracelite("state", profiled_program(), "95").out, "zqmain"));
}

static void a_misspelt_function_is_refused_with_the_nearest(void **state)
{
    (void)state;
    expect_failure(run_program_analysis("callers_callees", "--param=function=zqwakl"), 1, "zqwalk");
}

static void a_bucket_of_the_heap_begins_at_a_time(void **state)
{
    (void)state;
    expect_contains(run_program_analysis("heap_over_time", "--param=width=50", "--format=table",
                                         "--units=readable")
                        .out,
                    " 0.000000050s ");
}

static void missing_symbols_are_no_loss(void **state)
{
    (void)state;
    const char *path = edited_copy(profiled_program(),
                                   "DELETE FROM data_issues; INSERT INTO data_issues (kind, detail)"
                                   " VALUES ('missing_symbols', 'no /lib/a.so')");
    const char *info = tracelite("info", path).out;
    expect_contains(info, "No loss or damage was found.\n\nMissing symbols\n");
    expect_contains(info, "no /lib/a.so");
    expect_contains(info, "  allocations ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_counts_once_and_a_lone_return_is_no_call),
        cmocka_unit_test(a_window_cuts_own_time_and_its_split),
        cmocka_unit_test(samples_are_added_up_one_event_at_a_time),
        cmocka_unit_test(a_terminal_is_spared_the_columns_of_the_other_source),
        cmocka_unit_test(callers_and_callees_count_a_stack_once),
        cmocka_unit_test(a_call_that_repeats_in_a_stack_is_marked),
        cmocka_unit_test(a_doubtful_block_and_an_inherited_one_are_no_leaks),
        cmocka_unit_test(the_heap_carries_over_from_before_the_window),
        cmocka_unit_test(waits_have_the_stack_that_waited),
        cmocka_unit_test(what_is_lacking_is_refused_with_advice),
        cmocka_unit_test(state_shows_each_stack),
        cmocka_unit_test(a_misspelt_function_is_refused_with_the_nearest),
        cmocka_unit_test(a_bucket_of_the_heap_begins_at_a_time),
        cmocka_unit_test(missing_symbols_are_no_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
