#include "tests/support/program.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"

#define SWITCHES "0 cpu0 sw 0>10; 100 cpu0 call read 1; 1000 cpu0 sw 10>11; 2000 cpu0 sw 11>0;"

/* A trace laid out as LTTng lays out a session. */
static const char *session(const char *name, const char *script)
{
    const char *folder = scratch_path(name);
    assert_int_equal(mkdir(folder, 0700), 0);
    write_script_to(formatted("%s/kernel", folder), script);
    return folder;
}

static void a_trace_is_indexed_and_summed_up(void **state)
{
    (void)state;
    const char *output = scratch_path("it's.db");
    struct outcome run = tracelite("index", write_script(SWITCHES), "-o", output);
    assert_int_equal(run.status, 0);
    assert_string_equal(run.out, "");
    expect_contains(run.err, "Indexed 5 events over 2.00 us, with 3 threads.\nWrote ");
    expect_contains(run.err, "it'\\''s.db'\n");
    assert_null(strchr(run.err, '\r'));
    expect_output(tracelite("query", output, "SELECT cpu_dur FROM threads WHERE tid = 10"),
                  "cpu_dur\n1000\n");
    expect_contains(tracelite("info", output).out, "sched_switch");
}

static void the_summary_names_the_little_that_was_recorded(void **state)
{
    (void)state;
    expect_contains(tracelite("index", write_script(SWITCHES), "-o", scratch_path("few.db")).err,
                    "\nRecorded only: cpu_usage");
}

static void the_summary_tells_of_losses(void **state)
{
    (void)state;
    const char *trace = write_script(SWITCHES "2100..2200 cpu0 lose 1500 events; 3000 cpu0 mark;"
                                              "3100..3200 cpu0 lose 1 packets; 4000 cpu0 mark");
    struct outcome run = tracelite("index", trace, "-o", scratch_path("lossy.db"));
    assert_int_equal(run.status, 0);
    expect_contains(
        run.err,
        "The tracer lost 1,500 events.\nAn unknown number of events is missing in 1 place.\n");
}

static void the_default_output_is_named_after_the_session(void **state)
{
    (void)state;
    static const char *const spellings[] = {"run.1", "run.1/", "./run.1/kernel/",
                                            "run.1/kernel/metadata", "run.1/kernel/.."};
    session("run.1", SWITCHES);
    struct setting beside = {.folder = scratch_path(".")};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        expect_output(tracelite_with(beside, "index", spellings[i], "--quiet"), "");
        assert_int_equal(unlink(scratch_path("run.1.db")), 0);
    }
}

static void an_output_is_replaced_only_with_force(void **state)
{
    (void)state;
    const char *trace = write_script(SWITCHES);
    const char *output = scratch_path("taken.db");
    write_test_file(output, "mine", 4);
    expect_failure(tracelite("index", trace, "-o", output), 1, "--force");
    expect_failure(tracelite("info", output), 1, "not an SQLite database");
    expect_failure(tracelite("index", output, "-o", output, "--force"), 1, "it is the input");
    expect_failure(tracelite("index", trace, "-o", trace, "--force"), 1, "a folder");
    expect_output(tracelite("index", trace, "-o", output, "--force", "-q"), "");
    assert_int_equal(tracelite("info", output).status, 0);
}

static void options_reach_the_indexer(void **state)
{
    (void)state;
    const char *output = scratch_path("window.db");
    expect_output(tracelite("index", write_script(SWITCHES), "-q", "-o", output, "--from", "500",
                            "--to", "-0.5us", "--events", "sched_*, syscall_entry_*", "--events",
                            "*_read", "--arch", index_architectures[0], "--reader", "native",
                            "--checkpoint-every", "2", "--jobs", "1", "--strict"),
                  "");
    expect_output(tracelite("query", output, "SELECT kept_events, from_ts, to_ts FROM trace"),
                  "kept_events,from_ts,to_ts\n\"sched_*,syscall_entry_*,*_read\",500,1500\n");
}

static void bad_values_are_wrong_usage(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--from", "soon"},   {"--to", "1.5"},
        {"--reader", "fast"}, {"--arch", "vax"},
        {"--events", "a,,b"}, {"--events", "none,a"},
        {"--jobs", "0"},      {"--checkpoint-every", "-5"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_failure(tracelite("index", "trace", cases[i][0], cases[i][1]), 2, cases[i][0]);
    }
    expect_failure(tracelite("index"), 2, "needs TRACE");
}

static void a_failure_leaves_no_file(void **state)
{
    (void)state;
    const char *output = scratch_path("never.db");
    expect_failure(tracelite("index", scratch_path("absent"), "-o", output), 1, "absent");
    expect_failure(tracelite("index", write_script(SWITCHES), "-o", output, "--from", "1s"), 1,
                   "outside the trace");
    assert_int_equal(access(output, F_OK), -1);
}

static void damage_is_told_even_when_quiet_and_never_over_the_bar(void **state)
{
    (void)state;
    const char *trace =
        session("cut", "@channel chan;" SWITCHES "2100 cpu0 packet; 3000 cpu0 sw 0>10");
    const char *stream = formatted("%s/kernel/chan_0", trace);
    struct stat status;
    assert_int_equal(stat(stream, &status), 0);
    assert_int_equal(truncate(stream, status.st_size - 20), 0);

    const char *output = scratch_path("cut.db");
    assert_int_equal(tracelite("index", trace, "-o", output, "--strict").status, 1);
    struct setting terminal = {.columns = 60};
    struct outcome run = tracelite_with(terminal, "index", trace, "-o", output, "--quiet");
    assert_int_equal(run.status, 0);
    expect_contains(run.out, "chan_0");
    assert_null(strchr(run.out, '\r'));

    run = tracelite_with(terminal, "index", trace, "-o", output, "--force");
    expect_contains(run.out, "]   0%");
    expect_contains(run.out, "\r\033[Ktracelite: warning: ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_is_indexed_and_summed_up),
        cmocka_unit_test(the_summary_names_the_little_that_was_recorded),
        cmocka_unit_test(the_summary_tells_of_losses),
        cmocka_unit_test(the_default_output_is_named_after_the_session),
        cmocka_unit_test(an_output_is_replaced_only_with_force),
        cmocka_unit_test(options_reach_the_indexer),
        cmocka_unit_test(bad_values_are_wrong_usage),
        cmocka_unit_test(a_failure_leaves_no_file),
        cmocka_unit_test(damage_is_told_even_when_quiet_and_never_over_the_bar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
