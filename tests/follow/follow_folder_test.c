/* index --follow on folders that grow. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/programs/leaky.h"
#include "tests/support/arrivals.h"
#include "tests/support/follower.h"
#include "tests/support/growth.h"
#include "tests/support/lttng.h"

#define SCRIPT "0 cpu0 sw 0>10; 100 cpu0 sw 10>0"
#define EVENTS "SELECT events FROM trace"
#define REQUESTS "SELECT count(*) FROM spans WHERE name = 'serve_request' AND status = 'complete'"

static void a_rotating_session_gives_the_rows_of_a_whole_index(void **state)
{
    (void)state;
    const char *output = scratch_path("rotating.db");
    struct follower follower = follower_start(lttng_path("rotating.trace"), output, NULL);
    follower_await_words(&follower, "Waiting for a CTF trace");
    const char *trace = lttng_create("rotating", "", "vpid vtid ip procname");
    const char *leaky = lttng_install("leaky");
    lttng("start");
    for (int runs = 1; runs <= 3; runs++) {
        lttng_await(lttng_launch("liblttng-ust-cyg-profile.so " LTTNG_WRAPPERS, leaky));
        lttng("rotate");
        follower_await_rows(&follower, REQUESTS, formatted("%d", runs * LEAKY_REQUESTS));
    }
    lttng("destroy");
    expect_contains(follower_end(&follower, SIGINT, 0), " events (+");
    expect_same_as_whole(output, index_trace(trace)->path);
}

static void files_cut_anywhere_are_followed_across_a_restart(void **state)
{
    (void)state;
    const char *output = scratch_path("bytes.db");
    struct arrivals *arrivals = arrivals_plan(rotated_chunk(0), ARRIVE_IN_BYTES, 3, 1);
    const char *trace = arrivals_next(arrivals);
    arrivals_next(arrivals);
    struct follower follower = follower_start(trace, output, NULL);
    follower_await_words(&follower, " events (+");
    follower_await_words(&follower, "warning: ");
    follower_end(&follower, SIGTERM, 0);

    follower = follower_start(trace, output, "--quiet");
    arrivals_next(arrivals);
    struct db *whole = index_trace(trace);
    follower_await_rows(&follower, EVENTS, query_rows(whole, EVENTS));
    assert_null(strstr(follower_end(&follower, SIGINT, 0), " events (+"));
    expect_same_as_whole(output, whole->path);
    arrivals_free(arrivals);
}

static void what_comes_just_before_a_stop_is_taken(void **state)
{
    (void)state;
    const char *folder = scratch_path("late");
    struct follower follower = follower_start(folder, scratch_path("late.db"), NULL);
    follower_await_words(&follower, "Waiting");
    assert_int_equal(rename(write_script(SCRIPT), folder), 0);
    follower_end(&follower, SIGINT, 0);
    expect_rows(open_database(follower.output), EVENTS, "2");

    follower = follower_start(scratch_path("never"), scratch_path("never.db"), NULL);
    follower_await_words(&follower, "Waiting");
    expect_contains(follower_end(&follower, SIGINT, 0), "never.db was not made");
}

static void a_second_interrupt_ends_a_wait_and_leaves_the_file_whole(void **state)
{
    (void)state;
    const char *output = index_trace(rotated_chunk(0))->path;
    const char *before = copy_of_file(output, "before.db");
    sqlite3 *reader = connect_and_run(output, "BEGIN; SELECT * FROM trace");
    struct follower follower = follower_start(rotated_chunk(1), output, NULL);
    follower_await_words(&follower, "waiting for other programs");
    for (unsigned polls = 0; kill(follower.pid, SIGINT) == 0 && follower_is_running(&follower);) {
        assert_true(pause_patiently(&polls));
    }
    follower_end(&follower, 0, 128 + SIGINT);
    sqlite3_close(reader);
    expect_rows(open_database(output), "PRAGMA quick_check", "ok");
    assert_true(have_same_bytes(output, before));
}

static void a_lasting_fault_ends_it_with_the_cause(void **state)
{
    (void)state;
    const char *output = index_script(SCRIPT)->path;
    expect_failure(tracelite("index", rotated_chunk(0), "--follow", "-o", output), 1, "another");
}

static void what_cannot_be_followed_is_wrong_usage(void **state)
{
    (void)state;
    const char *trace = write_script(SCRIPT);
    expect_failure(tracelite("index", trace, "--follow", "--force"), 2, "--force");
    expect_failure(tracelite("index", trace, "--follow", "--to=1s"), 2, "--to");
    expect_failure(tracelite("index", trace, "--follow", "--reader=babeltrace"), 2, "--reader");
    expect_failure(tracelite("index", "-", "--follow"), 2, "neither");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rotating_session_gives_the_rows_of_a_whole_index),
        cmocka_unit_test(files_cut_anywhere_are_followed_across_a_restart),
        cmocka_unit_test(what_comes_just_before_a_stop_is_taken),
        cmocka_unit_test(a_second_interrupt_ends_a_wait_and_leaves_the_file_whole),
        cmocka_unit_test(a_lasting_fault_ends_it_with_the_cause),
        cmocka_unit_test(what_cannot_be_followed_is_wrong_usage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
