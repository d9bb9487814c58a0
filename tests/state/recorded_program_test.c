/* A real recording of a program and the kernel, against what the program said of itself. */
#include "tests/support/scene.h"

#define TRACES SOURCE_FOLDER "/tests/traces/"

static const char *database(void)
{
    static const char *path;
    if (!path) {
        const char *folder = unpack_recording("lttng-contexts");
        path = scratch_path("app.db");
        assert_int_equal(tracelite("index", folder, "--sysroot",
                                   scratch_path("lttng-contexts/symbols"), "--events", "none", "-o",
                                   path)
                             .status,
                         0);
    }
    return path;
}

/* The statement has the program's own figures as :truth. */
static const char *rows_of(const char *sql)
{
    const char *truth = formatted("truth=%s", file_text(TRACES "lttng-contexts.app-truth.json"));
    return printed_rows(tracelite("query", database(), sql, "--param", truth, "--format", "csv"));
}

static void every_call_is_counted(void **state)
{
    (void)state;
    assert_string_equal(
        rows_of("SELECT count(*), sum(value = (SELECT count(*) FROM spans"
                " WHERE name = key AND status <> 'no_start')) FROM json_each(:truth, '$.calls')"),
        "16|16");
}

static void every_leak_is_found_in_its_function(void **state)
{
    (void)state;
    assert_string_equal(
        rows_of(
            "SELECT value ->> 'function', value ->> 'blocks' = ("
            "SELECT count(*) FROM allocations a JOIN stacks s ON s.id = a.stack_id"
            " WHERE status = 'no_end' AND pid = value ->> 'pid' AND bytes = value ->> 'bytes_each'"
            " AND s.text = 'main;' || (value ->> 'function')) FROM json_each(:truth, '$.leaks')"),
        "leak_small|1; leak_zeroed|1; leak_grown|1; leak_in_child|1");
}

static void the_wait_for_the_slow_lock_is_as_long_as_the_program_measured(void **state)
{
    (void)state;
    assert_string_equal(
        rows_of(
            "SELECT s.name, abs(dur - :truth ->> '$.slow_lock.main_waited_ns') < us(200)"
            " FROM lock_waits w JOIN stacks s ON s.id = w.stack_id"
            " WHERE address = format('0x%x', :truth ->> '$.addresses.slow_lock') AND dur > ms(1)"),
        "wait_for_slow_lock|1");
}

static void only_a_line_that_was_reached_is_shown_in_a_stack(void **state)
{
    (void)state;
    assert_string_equal(
        rows_of("SELECT DISTINCT fmt_stack(stack_id, 0) FROM allocations WHERE bytes = 7007"),
        "leak_zeroed:57 < main");
    assert_string_equal(rows_of("SELECT line FROM frames WHERE name = 'main' AND is_entry"), "123");
}

static void the_tutorial_finds_the_sleeping_holder(void **state)
{
    (void)state;
    const char *query = strstr(file_text(SOURCE_FOLDER "/docs/tutorial.md"), "SELECT f.name");
    assert_non_null(query);
    const char *rows = rows_of(formatted("%.*s", (int)strcspn(query, ";"), query));
    expect_contains(rows, "wait_for_slow_lock|51627557|312|sleeping|clock_nanosleep|50173749");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_call_is_counted),
        cmocka_unit_test(every_leak_is_found_in_its_function),
        cmocka_unit_test(the_wait_for_the_slow_lock_is_as_long_as_the_program_measured),
        cmocka_unit_test(only_a_line_that_was_reached_is_shown_in_a_stack),
        cmocka_unit_test(the_tutorial_finds_the_sleeping_holder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
