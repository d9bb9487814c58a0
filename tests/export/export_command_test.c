/* The folder of CSV files, and what both formats do with an output. */
#include <glob.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/sample_database.h"
#include "tests/support/scene.h"

#define to_csv(...) tracelite("export", "-q", "--to-format", "csv", __VA_ARGS__)
#define to_perfetto(...) tracelite("export", "-q", "--to-format", "perfetto", __VA_ARGS__)

static bool exists(const char *name)
{
    return access(scratch_path(name), F_OK) == 0;
}

static void expect_nothing_partial(void)
{
    glob_t found;
    assert_int_equal(glob(scratch_path(".tracelite-*"), 0, NULL, &found), GLOB_NOMATCH);
    assert_false(exists("refused"));
}

static void each_file_is_what_query_prints(void **state)
{
    (void)state;
    const char *path = scene()->path;
    struct outcome run = to_csv(path, "-o", scratch_path("cut/"), "--from=45ms", "--to=150ms");
    assert_int_equal(run.status, 0);
    expect_contains(run.err, "summaries cover the whole trace");
    const char *names[] = {"trace", "threads", "syscalls", "events", "event_sched_switch"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *sql = formatted("SELECT * FROM %s", names[i]);
        assert_string_equal(file_text(scratch_path(formatted("cut/%s.csv", names[i]))),
                            tracelite("query", path, sql, "--from=45ms", "--to=150ms").out);
    }
    assert_false(exists("cut/syscall_rows.csv"));
    assert_false(exists("cut/resume_point.csv"));
}

static void names_stay_text_and_stay_in_the_folder(void **state)
{
    (void)state;
    const char *path =
        sample_database("odd.db", "CREATE VIEW event_fields AS SELECT 0 ts, 0 id, NULL fields;"
                                  "UPDATE threads SET name = '=1+1';"
                                  "CREATE TABLE \"../x\" (a); CREATE TABLE \"___X\" (b)");
    expect_output(to_csv(path, "-o", scratch_path("guarded")), "");
    expect_contains(file_text(scratch_path("guarded/threads.csv")), ",'=1+1,");
    assert_string_equal(file_text(scratch_path("guarded/___x.csv")), "a\n");
    assert_string_equal(file_text(scratch_path("guarded/___X_2.csv")), "b\n");
    expect_output(to_csv(path, "-o", scratch_path("raw"), "--raw"), "");
    expect_contains(file_text(scratch_path("raw/threads.csv")), ",=1+1,");
}

static void only_an_earlier_export_is_replaced(void **state)
{
    (void)state;
    const char *path = scene()->path;
    const char *folder = scratch_path("again");
    assert_int_equal(mkdir(folder, 0777), 0);
    expect_output(to_csv(path, "-o", folder), "");
    expect_failure(to_csv(path, "-o", folder), 1, "--force");
    expect_output(to_csv(index_script("0 cpu0 mark")->path, "-o", folder, "--force"), "");
    assert_false(exists("again/event_sched_switch.csv"));
    write_test_file(scratch_path("again/mine.csv"), "1", 1);
    expect_failure(to_csv(path, "-o", folder, "--force"), 1, "mine.csv");
    assert_true(exists("again/mine.csv"));

    const char *file = scratch_path("again.pftrace");
    write_test_file(file, "old", 3);
    expect_failure(to_perfetto(path, "-o", file), 1, "--force");
    assert_string_equal(file_text(file), "old");
    expect_output(to_perfetto(path, "-o", file, "--force"), "");
    assert_int_equal(*file_text(file), '\n');
    expect_failure(to_perfetto(path, "-o", folder, "--force"), 1, "it is a folder");
    expect_failure(to_perfetto(path, "-o", path, "--force"), 1, "it is the input");
    expect_failure(to_csv(path, "-o", path, "--force"), 1, "Not a directory");
    expect_nothing_partial();
}

static void bad_requests_leave_nothing(void **state)
{
    (void)state;
    const char *path = scene()->path;
    const char *out = scratch_path("refused");
    const char *late = index_script("0 cpu0 sw 0>10; 90 cpu0 sw 10>0", .from = "50")->path;
    expect_failure(tracelite("export", path, "-o", out), 2, "--to-format");
    expect_failure(tracelite("export", path, "-o", out, "--to-format=pprof"), 2, "perfetto");
    expect_failure(to_csv(path), 2, "-o");
    expect_failure(to_perfetto(path, "-o", out, "--raw"), 2, "csv");
    expect_failure(to_csv(path, "-o", out, "--from=9ms", "--to=9ms"), 1, "window is empty");
    expect_contains(to_perfetto(late, "-o", out, "--to=20").err, "window is empty");
    expect_failure(to_perfetto(index_script("0 cpu0 mark")->path, "-o", out), 1, "nothing to");
    expect_failure(to_csv(path, "-o", scratch_path("refused/a")), 1, "cannot create");
    expect_failure(to_perfetto(path, "-o", scratch_path("refused/a")), 1, "cannot create");
    expect_nothing_partial();
}

static void a_write_that_fails_leaves_nothing(void **state)
{
    (void)state;
    const char *path = scene()->path;
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){512, usual.rlim_max}), 0);
    struct outcome csv = to_csv(path, "-o", scratch_path("refused"));
    struct outcome perfetto = to_perfetto(path, "-o", scratch_path("refused"));
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    expect_failure(csv, 1, "File too large");
    expect_failure(perfetto, 1, "File too large");
    expect_nothing_partial();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_file_is_what_query_prints),
        cmocka_unit_test(names_stay_text_and_stay_in_the_folder),
        cmocka_unit_test(only_an_earlier_export_is_replaced),
        cmocka_unit_test(bad_requests_leave_nothing),
        cmocka_unit_test(a_write_that_fails_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
