/* Real programs, recorded here by LTTng-UST. */
#include <stdio.h>
#include <unistd.h>

#include "tests/programs/leaky.h"
#include "tests/support/lttng.h"

#define FULL "liblttng-ust-cyg-profile.so "
#define FAST "liblttng-ust-cyg-profile-fast.so "
#define CONTEXTS "vpid vtid pid_ns ip procname"

#define CALLS                                                                            \
    "SELECT text, status, count(*) FROM spans JOIN stacks s ON s.id = stack_id WHERE %s" \
    " GROUP BY 1, 2"
#define LEAKS                                                                        \
    "SELECT text, count(*), bytes FROM allocations JOIN stacks s ON s.id = stack_id" \
    " WHERE status <> 'complete' AND name LIKE 'leak%' GROUP BY 1, 3"

static const char *record(const char *libraries, const char *options, const char *contexts,
                          const char *command)
{
    static unsigned recordings;
    const char *trace = lttng_create(formatted("test%u", ++recordings), options, contexts);
    lttng("start");
    lttng_await(lttng_launch(libraries, command));
    lttng_finish();
    return trace;
}

static struct db *indexed(const char *libraries, const char *command)
{
    return index_trace(record(libraries, "", CONTEXTS, command));
}

static const char *leaky_command(void)
{
    return formatted("%s %s", lttng_install("leaky"), lttng_install("libfirst_plugin.so"));
}

static void expect_leaks(struct db *db)
{
    expect_rows(db, LEAKS,
                formatted("leak_in_child|1|%d; main;serve_request;leak_block|%d|%d",
                          LEAKY_CHILD_LEAK_BYTES, LEAKY_LEAKS, LEAKY_LEAK_BYTES));
}

static void expect_what_was_planted(struct db *db)
{
    expect_leaks(db);
    expect_rows(db,
                "SELECT bytes, status, count(*) FROM allocations JOIN stacks s ON s.id = stack_id"
                " WHERE name = 'use_block' GROUP BY 1, 2",
                formatted("%d|complete|%d; %d|complete|%d", LEAKY_USED_BYTES, LEAKY_REQUESTS,
                          LEAKY_GROWN_BYTES, LEAKY_REQUESTS));
    expect_rows(
        db, formatted(CALLS, "text LIKE '%serve_request%'"),
        formatted("main;serve_request|complete|%d; main;serve_request;leak_block|complete|%d;"
                  " main;serve_request;use_block|complete|%d",
                  LEAKY_REQUESTS, LEAKY_LEAKS, LEAKY_REQUESTS));
    expect_rows(db, formatted(CALLS, "s.name = 'first_work'"),
                "main;call_plugin;plugin_run;first_work|complete|1");
    expect_rows(db,
                formatted("SELECT dur >= %d, status, tid <> pid FROM lock_waits"
                          " JOIN stacks s ON s.id = stack_id WHERE text = 'wait_for_ledger'",
                          LEAKY_HOLD_NS),
                "1|complete|1");
    expect_rows(db,
                "SELECT count(DISTINCT process_id) FROM spans"
                " WHERE name IN ('leak_block', 'leak_in_child')",
                "2");
    expect_rows(db, "SELECT DISTINCT file LIKE '%/leaky.c' FROM frames WHERE name = 'leak_block'",
                "1");
    expect_rows(db, "SELECT kind, detail FROM data_issues", "");
}

static void planted_faults_are_found(void **state)
{
    (void)state;
    expect_what_was_planted(indexed(FULL LTTNG_WRAPPERS, leaky_command()));
}

static void they_are_found_from_fast_calls_in_buffers_of_each_process(void **state)
{
    (void)state;
    expect_what_was_planted(
        index_trace(record(FAST LTTNG_WRAPPERS, "--buffers-pid", "vtid ip", leaky_command())));
}

static void blocks_are_named_without_their_threads(void **state)
{
    (void)state;
    struct db *db = index_trace(record(LTTNG_WRAPPERS, "--buffers-pid", "ip", leaky_command()));
    expect_rows(db, LEAKS,
                formatted("leak_block|%d|%d; leak_in_child|1|%d", LEAKY_LEAKS, LEAKY_LEAK_BYTES,
                          LEAKY_CHILD_LEAK_BYTES));
    expect_rows(db, "SELECT count(thread_id) FROM allocations", "0");
    expect_rows(db, "SELECT count(*) FROM trace WHERE tracer LIKE '%,%'", "0");
}

static void an_exec_ends_the_old_program(void **state)
{
    (void)state;
    struct db *db = indexed(FULL LTTNG_WRAPPERS,
                            formatted("%s exec %s", lttng_install("awkward"), leaky_command()));
    expect_what_was_planted(db);
    expect_rows(db, formatted(CALLS, "text LIKE '%become%'"), "main;become|no_end|1");
    expect_rows(db,
                "SELECT ts + dur < (SELECT min(ts) FROM spans WHERE name = 'serve_request')"
                " FROM allocations JOIN stacks s ON s.id = stack_id WHERE name = 'become'",
                "1");
}

static void a_call_after_a_longjmp_has_its_true_caller(void **state)
{
    (void)state;
    expect_rows(indexed(FULL, formatted("%s jump", lttng_install("awkward"))),
                formatted(CALLS, "1"),
                "main|complete|1; main;catch_jump|complete|3;"
                " main;catch_jump;after_landing|complete|3; main;catch_jump;jump|no_end|3");
}

static void libraries_at_one_address_keep_their_names(void **state)
{
    (void)state;
    const char *first = lttng_install("libfirst_plugin.so");
    struct db *db = indexed(FULL "liblttng-ust-dl.so",
                            formatted("%s plugins %s %s %s", lttng_install("awkward"), first,
                                      lttng_install("libother_plugin.so"), first));
    expect_rows(db, "SELECT name FROM spans WHERE name LIKE '%work' ORDER BY ts",
                "first_work; other_work; first_work");
}

static void racing_reallocs_leak_nothing(void **state)
{
    (void)state;
    struct db *db =
        indexed(LTTNG_WRAPPERS, formatted("env GLIBC_TUNABLES=glibc.malloc.arena_max=1 %s race",
                                          lttng_install("awkward")));
    expect_rows(db,
                "SELECT status, count(*), sum(thread_id = freeing_thread_id) FROM allocations"
                " JOIN stacks s ON s.id = stack_id WHERE name = 'race' GROUP BY 1",
                "complete|3600|3600");
}

static void a_session_may_start_after_the_program(void **state)
{
    (void)state;
    const char *trace = lttng_create("late", "", CONTEXTS);
    pid_t program = lttng_launch(FULL, formatted("%s work ready done", lttng_install("awkward")));
    lttng_await_file(lttng_path("ready"));
    lttng("start");
    lttng("regenerate statedump");
    write_test_file(lttng_path("done"), "", 0);
    lttng_await(program);
    lttng_finish();
    expect_rows(index_trace(trace),
                "SELECT DISTINCT name, status FROM spans"
                " WHERE name IS NOT 'tick' OR status <> 'no_start' ORDER BY 1",
                "main|no_start; tick|complete; work_until|no_start");
}

static void a_rebuilt_program_gives_one_warning_and_no_names(void **state)
{
    (void)state;
    const char *trace = record(FULL, "", CONTEXTS, lttng_install("leaky"));
    assert_int_equal(rename(lttng_install("awkward"), lttng_path("leaky")), 0);
    struct db *db = index_trace(trace);
    expect_rows(db, "SELECT DISTINCT substr(name, 1, 8) FROM spans", "leaky+0x");
    expect_rows(db, "SELECT kind, detail LIKE '%leaky%' FROM data_issues", "missing_symbols|1");
    assert_string_equal(strchrnul(buffer_string(&db->warnings), '\n'), "\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planted_faults_are_found),
        cmocka_unit_test(they_are_found_from_fast_calls_in_buffers_of_each_process),
        cmocka_unit_test(blocks_are_named_without_their_threads),
        cmocka_unit_test(an_exec_ends_the_old_program),
        cmocka_unit_test(a_call_after_a_longjmp_has_its_true_caller),
        cmocka_unit_test(libraries_at_one_address_keep_their_names),
        cmocka_unit_test(racing_reallocs_leak_nothing),
        cmocka_unit_test(a_session_may_start_after_the_program),
        cmocka_unit_test(a_rebuilt_program_gives_one_warning_and_no_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
