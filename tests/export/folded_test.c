/* Stacks as they leave the program: folded, in CSV and in a report. */
#include <unistd.h>

#include "tests/support/profiled.h"
#include "tests/support/scene.h"

#define fold(path, ...) tracelite("export", path, "--to-format=folded", "-o-", __VA_ARGS__)
#define expect_folded(lines, ...) \
    assert_string_equal(fold(profiled_program(), __VA_ARGS__).out, lines)

static void each_kind_has_its_own_weights(void **state)
{
    (void)state;
    expect_folded("zqapp;zqmain 30\nzqapp;zqmain;zqleaf 20\nzqapp;zqmain;zqwalk 10\n"
                  "zqapp;zqmain;zqwalk;zqwalk 10\nzqapp;zqmain;zqwalk;zqwalk;zqleaf 10\n",
                  "--stacks=spans");
    expect_folded("zqapp;zqmain;zqwalk;zqwalk;zqleaf 7\n", "--event=zqmisses");
    expect_folded("zqapp;zqmain;zqleaf 10\n", "--stacks=off_cpu", "--from=65");
    expect_folded("zqapp;zqmain;zqleaf 15\n", "--stacks=lock_waits");
    expect_folded("zqapp;zqmain;zqleaf 30\nzqapp;zqmain;zqwalk 100\n", "--stacks=leaked");
    expect_folded("zqapp;zqmain;zqwalk 100\nzqapp;zqmain;zqwalk;zqwalk;zqleaf 1000\n",
                  "--stacks=allocated", "--to=50");
}

static void the_default_is_the_profiler_and_is_named(void **state)
{
    (void)state;
    struct outcome run = fold(profiled_program(), "--from=70");
    assert_string_equal(run.out, "zqapp;[unknown] 10\nzqapp;zqmain;zqleaf 10\n");
    expect_contains(run.err, "--stacks samples --event cpu-clock, weighted in ns");
}

static void no_name_breaks_a_line(void **state)
{
    (void)state;
    const char *path = edited_copy(
        profiled_program(), "UPDATE frames SET name = iif(name = 'zqmain', 'a;b' || char(13, 10),"
                            " 'frame 12'); UPDATE threads SET process_name = ''");
    assert_string_equal(fold(path, "--stacks=lock_waits").out, "[unknown];a:b\\r\\n;frame_12 15\n");
}

static void nothing_is_written_without_stacks(void **state)
{
    (void)state;
    const char *output = scratch_path("none.folded");
    expect_failure(tracelite("export", scene()->path, "--to-format=folded", "-o", output), 1,
                   "record with: perf record -g");
    assert_int_not_equal(access(output, F_OK), 0);
    expect_failure(fold(scene()->path, "--stacks=lock_waits"), 1, "callstack-user");
    expect_failure(fold(profiled_program(), "--stacks=leaked", "--to=9"), 1, "no such stacks");
    expect_failure(fold(profiled_program(), "--event=x"), 1, "only of cpu-clock");
    expect_failure(fold(profiled_program(), "--event=x", "--stacks=leaked"), 2, "--event is for");
    expect_failure(fold(profiled_program(), "--to-format=csv", "--stacks=spans"), 2, "for folded");
}

static void the_other_exports_have_the_stacks(void **state)
{
    (void)state;
    const char *folder = scratch_path("tables");
    assert_int_equal(
        tracelite("export", profiled_program(), "--to-format=csv", "-o", folder).status, 0);
    static const char *const contents[][2] = {{"stacks", "zqmain;zqwalk"},
                                              {"frames", "/zq/app.c"},
                                              {"samples", "zqmisses"},
                                              {"spans", "zqleaf"},
                                              {"allocations", "0x7f1234561000"}};
    for (size_t i = 0; i < COUNT_OF(contents); i++) {
        expect_contains(file_text(formatted("%s/%s.csv", folder, contents[i][0])), contents[i][1]);
    }
}

static const char *report_of(const char *path, const char *name)
{
    assert_int_equal(tracelite("report", path, "--force", "-o", scratch_path(name)).status, 0);
    return file_text(scratch_path(name));
}

static void a_report_names_functions_leaks_and_contended_calls(void **state)
{
    (void)state;
    const char *text = report_of(profiled_program(), "r.md");
    expect_contains(text, "`zqleaf` took **40%** of `cpu-clock` itself (20 ns), and 40% with");
    expect_contains(text, "never freed **100 bytes** in 1 block, from `zqwalk:7 < zqmain:7`.");
    expect_contains(text, "No wait was recognised as one for a lock.");
    text =
        report_of(edited_copy(profiled_program(), "UPDATE lock_wait_rows SET dur = 2e6"), "r.md");
    expect_contains(text, "for the lock at `0x7f1234567000` in `zqapp`, over 1 call.");
    assert_null(strstr(report_of(scene()->path, "r.md"), "Top functions"));
}

static void a_flame_graph_is_bounded(void **state)
{
    (void)state;
    const char *path = edited_copy(
        profiled_program(),
        "CREATE TEMP TABLE n AS WITH n (i) AS (SELECT 1000 UNION ALL SELECT i + 1 FROM n LIMIT "
        "5000)"
        " SELECT i FROM n; DELETE FROM sample_rows;"
        "INSERT INTO frames (id, name, has_symbol, is_kernel) SELECT i, format('%0150d', i), 1, 0"
        " FROM n; INSERT INTO stack_rows SELECT i, NULL, i, 0 FROM n;"
        "INSERT INTO sample_rows SELECT 1, i, 0, NULL, 901, 100, 902, i FROM n");
    const char *page = report_of(path, "r.html");
    assert_true(strlen(page) < 400000);
    expect_contains(page, "[2,-1,500000,5000]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_has_its_own_weights),
        cmocka_unit_test(the_default_is_the_profiler_and_is_named),
        cmocka_unit_test(no_name_breaks_a_line),
        cmocka_unit_test(nothing_is_written_without_stacks),
        cmocka_unit_test(the_other_exports_have_the_stacks),
        cmocka_unit_test(a_report_names_functions_leaks_and_contended_calls),
        cmocka_unit_test(a_flame_graph_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
