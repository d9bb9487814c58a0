/* `tracelite run`: its list, its messages, and what it draws on a terminal. */
#include <stdlib.h>

#include "tests/support/scene.h"

#define run_scene(...) tracelite("run", scene()->path, __VA_ARGS__)
#define show_scene(width, ...) \
    tracelite_with((struct setting){.columns = (width)}, "run", scene()->path, __VA_ARGS__).out

static void the_list_marks_what_a_file_cannot_answer(void **state)
{
    (void)state;
    expect_contains(tracelite("run").out, "\ncpu_by_thread,CPU time of each thread.,pid limit\n");
    const char *list = tracelite("run", index_script("0 cpu0 sw 0>10; 9 cpu0 mark;")->path).out;
    expect_contains(list, "\ncpu_by_thread,CPU time of each thread.,pid limit,yes\n");
    expect_contains(list, "\nkernel_log,What the kernel printed.,match limit,no\n");
}

static void a_mistake_gets_one_clear_line(void **state)
{
    (void)state;
    expect_failure(run_scene("migratoins"), 2, "did you mean migrations?");
    expect_failure(run_scene("disk"), 2, "did you mean disk_histogram or disk_latency?");
    expect_failure(run_scene("zzzzzz"), 2, "'tracelite run' lists them");
    expect_failure(run_scene("wakers", "--param", "limt=1"), 2, "did you mean limit?");
    expect_failure(run_scene("wakers", "--param", "limit=0"), 2, "a number from 1, or all");
    expect_failure(run_scene("wakers", "--param", "tid=app"), 2, "tid takes a whole number");
    expect_failure(run_scene("cpu_over_time", "--param", "width=0"), 2, "a length of time");
    expect_failure(run_scene("why"), 2, "why needs the parameter tid or thread");
    expect_failure(run_scene("why", "--param=tid=20", "--param=thread=1"), 2, "takes only");
    expect_failure(run_scene("why", "--param=tid=99"), 1, "no thread in this trace has the tid 99");
    expect_failure(run_scene("syscalls", "pid=99"), 1, "no process in this trace has the pid 99\n");
    expect_failure(run_scene("syscalls", "pid=21"), 1, "it is the tid of a thread in pid 20");
    expect_failure(run_scene("why", "thread=21"), 1, "has the id 21; did you mean tid=21?");
    expect_failure(run_scene("off_cpu", "state=D"), 2, "blocked, stopped or unknown, not 'D'");
    expect_failure(run_scene("off_cpu_stacks", "state=running"), 2, "state takes runnable, ");
    expect_failure(run_scene("modules", "action=loaded"), 2, "action takes load, ");
    expect_failure(run_scene("disk_histogram", "operation=R"), 2, "operation takes read, ");
    expect_failure(run_scene("--show-sql"), 2, "need an analysis");
    expect_failure(tracelite("run", "wakers"), 2, "needs a database");
    expect_failure(tracelite("run", "wakers", scene()->path), 2, "the database comes first");
}

static void rows_past_the_limit_are_mentioned(void **state)
{
    (void)state;
    struct outcome run = run_scene("cpu_by_thread", "--param", "limit=3");
    expect_contains(run.err, "more rows than these 3");
    assert_null(strstr(run.out, "10,sh"));
    run = run_scene("cpu_by_thread", "--param", "limit=4");
    expect_contains(run.out, "10,sh");
    expect_output(run_scene("cpu_by_thread", "--param", "limit=all"), run.out);
    assert_string_equal(run.err, "");
}

static void an_empty_answer_says_so(void **state)
{
    (void)state;
    struct outcome run = run_scene("kernel_log", "--to", "1ms", "--format", "json");
    assert_int_equal(run.status, 0);
    assert_string_equal(run.out, "[]\n");
    expect_contains(run.err, "found nothing in this window, though its events were recorded");
    expect_contains(run_scene("file_io", "path=data", "pid=20", "limit=5").err,
                    "found nothing with path=data pid=20 in this trace");
    struct db *cut =
        index_script("0 cpu0 mark; 5 cpu0 module_load name=a; 9 cpu0 mark;", .to = "4");
    expect_contains(tracelite("run", cut->path, "modules").err, "that this file keeps");
}

static void a_text_parameter_stays_text(void **state)
{
    (void)state;
    assert_string_equal(printed_rows(run_scene("modules", "--param", "name=x' OR 'a'='a")), "");
    expect_contains(run_scene("modules", "--param", "name='vfat'").out, "load,vfat");
    expect_contains(run_scene("modules", "action='load'").out, "load,vfat");
}

static void a_reused_tid_is_told_apart_by_the_window_or_the_id(void **state)
{
    (void)state;
    struct db *db =
        index_script("0 cpu0 sw 0>10; 1 cpu0 fork 10>20; 2 cpu0 sw 10>20; 3 cpu0 exit 20;"
                     "4 cpu0 waking 10; 5 cpu0 sw 20>10 X; 6 cpu0 fork 10>20; 9 cpu0 mark;");
    expect_contains(tracelite("run", db->path, "why", "--param=tid=20").err,
                    "covers all 2 threads with the tid 20");
    struct outcome early = tracelite("run", db->path, "why", "--param=tid=20", "--to=6");
    const char *id = query_rows(db, "SELECT min(id) FROM threads WHERE tid = 20");
    assert_string_equal(early.err, "");
    expect_output(tracelite("run", db->path, "why", formatted("--param=thread=%s", id)), early.out);
}

static void bars_fill_the_room_in_the_characters_of_the_locale(void **state)
{
    (void)state;
    setenv("LC_ALL", "C", 1);
    assert_string_equal(show_scene(36, "sched_histogram", "--param=pid=20", "--to=120ms"),
                        "low_dur  high_dur  waits\n"
                        "-------  --------  -----\n"
                        "1.05 ms   2.10 ms      1  ##########\n"
                        "2.10 ms   4.19 ms      1  ##########\n"
                        "4.19 ms   8.39 ms      1  ##########\n"
                        "8.39 ms   16.8 ms      0\n"
                        "16.8 ms   33.6 ms      1  ##########\n");
    setenv("LC_ALL", "C.UTF-8", 1);
    expect_contains(show_scene(33, "sched_histogram"),
                    " 1  ███▌\n2.10 ms   4.19 ms      2  ███████\n");
    expect_contains(show_scene(56, "cpu_over_time", "--param=width=100ms"), "45.5  ████▌\n");
    assert_null(strstr(show_scene(80, "sched_histogram", "--format=csv"), "█"));
    assert_null(strstr(run_scene("sched_histogram", "--format=table").out, "█"));
}

static void the_default_bucket_is_round(void **state)
{
    (void)state;
    expect_contains(printed_rows(run_scene("cpu_over_time")), "0|5000000|0|50.0; 5000000|");
}

static void buckets_past_the_limit_are_never_worked_out(void **state)
{
    (void)state;
    const struct setting capped = {.is_capped = true};
    const char *path = index_script("0 cpu0 sw 0>10; 1000000000000 cpu0 sw 10>0")->path;
    struct outcome run = tracelite_with(capped, "run", path, "cpu_over_time", "width=1", "limit=2");
    assert_string_equal(printed_rows(run), "0|1|0|100.0; 1|1|0|100.0");
    run = tracelite("query", path, "SELECT ts FROM cpu_usage('600s') ORDER BY ts DESC");
    expect_output(run, "ts\n600000000000\n0\n");
}

static void a_narrow_terminal_is_told_which_columns_it_lacks(void **state)
{
    (void)state;
    const char *narrow = show_scene(80, "slowest_syscalls");
    expect_contains(narrow, "a wider terminal would also show running_dur, path, ret, args\n");
    assert_null(strstr(narrow, "/data"));
    const char *wide = show_scene(200, "slowest_syscalls");
    expect_contains(wide, "/data");
    assert_null(strstr(wide, "wider"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_list_marks_what_a_file_cannot_answer),
        cmocka_unit_test(a_mistake_gets_one_clear_line),
        cmocka_unit_test(rows_past_the_limit_are_mentioned),
        cmocka_unit_test(an_empty_answer_says_so),
        cmocka_unit_test(a_text_parameter_stays_text),
        cmocka_unit_test(a_reused_tid_is_told_apart_by_the_window_or_the_id),
        cmocka_unit_test(bars_fill_the_room_in_the_characters_of_the_locale),
        cmocka_unit_test(the_default_bucket_is_round),
        cmocka_unit_test(buckets_past_the_limit_are_never_worked_out),
        cmocka_unit_test(a_narrow_terminal_is_told_which_columns_it_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
