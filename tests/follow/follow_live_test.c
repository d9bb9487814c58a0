/* index --follow on live sessions of a real relay daemon. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/programs/leaky.h"
#include "tests/support/follower.h"
#include "tests/support/growth.h"
#include "tests/support/relayd.h"

#define CONTEXTS "vpid vtid ip procname"
#define REQUESTS "SELECT count(*) FROM spans WHERE name = 'serve_request' AND status = 'complete'"
#define CHILDREN "SELECT count(*) FROM spans WHERE name = 'leak_in_child' AND status <> 'no_end'"
#define LEAKS                                                                  \
    "SELECT count(*), bytes FROM allocations JOIN stacks s ON s.id = stack_id" \
    " WHERE status <> 'complete' AND text = 'main;serve_request;leak_block' GROUP BY 2"

static const char *start_session(const char *name)
{
    const char *address = relayd_create(name);
    lttng_enable("", CONTEXTS);
    lttng("start");
    return address;
}

static struct follower attach(const char *address, const char *output)
{
    struct follower follower = follower_start(address, scratch_path(output), NULL);
    follower_await_words(&follower, "Attached");
    return follower;
}

static void run_leaky(void)
{
    static const char *leaky;
    leaky = leaky ? leaky : lttng_install("leaky");
    lttng_await(lttng_launch("liblttng-ust-cyg-profile.so " LTTNG_WRAPPERS, leaky));
}

static void run_and_await(const struct follower *follower, int runs_in_all)
{
    run_leaky();
    follower_await_rows(follower, CHILDREN, formatted("%d", runs_in_all));
}

static void expect_runs(const struct follower *follower, int runs)
{
    struct db *db = open_database(follower->output);
    expect_rows(db, REQUESTS, formatted("%d", runs * LEAKY_REQUESTS));
    expect_rows(db, LEAKS, formatted("%d|%d", runs * LEAKY_LEAKS, LEAKY_LEAK_BYTES));
    expect_sound(db);
}

/* The loss lasts until each CPU's first packet, so it may or may not touch the second run. */
static void expect_two_runs_around_a_loss(const struct follower *follower)
{
    struct db *db = open_database(follower->output);
    expect_rows(db, "SELECT count(*) FROM spans WHERE name = 'serve_request' GROUP BY process_id",
                formatted("%d; %d", LEAKY_REQUESTS, LEAKY_REQUESTS));
    expect_rows(db, REQUESTS " AND ts < (SELECT min(ts) FROM data_issues)",
                formatted("%d", LEAKY_REQUESTS));
    expect_sound(db);
}

static void a_session_gives_the_rows_of_the_relays_stored_trace(void **state)
{
    (void)state;
    const char *address = start_session("whole");
    struct follower follower = attach(address, "whole.db");
    /* This one has no function events, whose types come with the next. */
    lttng_await(lttng_launch(LTTNG_WRAPPERS, "true"));
    follower_await_words(&follower, " events (+");
    run_and_await(&follower, 1);
    expect_failure(tracelite("index", address, "--follow", "-o", scratch_path("second.db")), 1,
                   "has a viewer already");
    run_leaky();
    lttng("destroy");
    expect_contains(follower_end(&follower, 0, 0), "The session has ended");
    expect_runs(&follower, 2);
    expect_same_as_whole(follower.output, index_trace(relayd_folder("whole"))->path);

    expect_failure(tracelite("index", relayd_folder("whole"), "--append", "-o", follower.output), 1,
                   "made from a live session");
}

/* The relay lets go of a viewer some time after that has gone. */
static struct follower attach_again(const char *address, const char *output)
{
    for (unsigned polls = 0;;) {
        struct follower follower = follower_start(address, scratch_path(output), NULL);
        while (follower_is_running(&follower) && !strstr(file_text(follower.log), "Attached")) {
            assert_true(pause_patiently(&polls));
        }
        if (follower_is_running(&follower)) {
            return follower;
        }
        expect_contains(follower_end(&follower, 0, 1), "has a viewer already");
        assert_true(pause_patiently(&polls));
    }
}

static void an_interrupt_keeps_all_and_the_time_away_is_a_loss(void **state)
{
    (void)state;
    const char *address = start_session("twice");
    struct follower follower = attach(address, "twice.db");
    run_and_await(&follower, 1);
    follower_end(&follower, SIGINT, 0);
    expect_runs(&follower, 1);
    expect_rows(open_database(follower.output), "SELECT kind FROM data_issues", "");

    follower = attach_again(address, "twice.db");
    run_and_await(&follower, 2);
    follower_end(&follower, SIGTERM, 0);
    expect_two_runs_around_a_loss(&follower);
    expect_rows(open_database(follower.output),
                "SELECT kind, dur > 0 FROM data_issues WHERE detail LIKE '%not being followed'",
                "lost_packets|1");
    lttng_finish();

    follower = attach(start_session("other"), "twice.db");
    run_leaky();
    expect_contains(follower_end(&follower, 0, 1), "it holds another session, twice of ");
    expect_two_runs_around_a_loss(&follower);
    lttng_finish();
}

static size_t times_attached(const struct follower *follower)
{
    size_t count = 0;
    for (const char *at = file_text(follower->log); (at = strstr(at, "Attached")); at++) {
        count++;
    }
    return count;
}

static void a_viewer_that_dies_is_replaced_and_the_gap_is_a_loss(void **state)
{
    (void)state;
    struct follower follower = attach(start_session("again"), "again.db");
    run_and_await(&follower, 1);
    const char *children = formatted("/proc/%d/task/%d/children", follower.pid, follower.pid);
    pid_t viewer = (pid_t)strtol(file_text(children), NULL, 10);
    assert_true(viewer > 0);
    assert_int_equal(kill(viewer, SIGKILL), 0);
    follower_await_words(&follower, "connecting again, which leaves a gap");
    for (unsigned polls = 0; times_attached(&follower) < 2;) {
        assert_true(follower_is_running(&follower) && pause_patiently(&polls));
    }
    run_and_await(&follower, 2);
    follower_end(&follower, SIGINT, 0);
    expect_two_runs_around_a_loss(&follower);
    expect_rows(open_database(follower.output),
                "SELECT kind FROM data_issues WHERE detail LIKE '%not being followed'",
                "lost_packets");
    lttng_finish();
}

static void a_missing_session_or_relay_is_named(void **state)
{
    (void)state;
    const char *output = scratch_path("none.db");
    const char *address = start_session("present");
    struct outcome run = tracelite("index", formatted("%s-not", address), "--follow", "-o", output);
    expect_failure(run, 1, "present-not; it has ");
    expect_contains(run.err, "must be created with --trace-format=ctf-1.8");
    expect_failure(tracelite("index", address, "-o", output), 2, "add --follow");
    expect_failure(tracelite("index", address, address, "--follow", "-o", output), 2, "merged");
    lttng_finish();

    unsigned port = reserve_port();
    expect_failure(tracelite("index", formatted("net4://127.0.0.1:%u/host/a/b", port), "--follow",
                             "-o", output),
                   1, "no relay daemon answers");
    expect_failure(
        tracelite("index", formatted("net://127.0.0.1:%u/b", port), "--follow", "-o", output), 1,
        "has the form");
    assert_int_not_equal(access(output, F_OK), 0);
}

static void a_dropped_connection_keeps_what_was_read(void **state)
{
    (void)state;
    struct follower follower = attach(start_session("dropped"), "dropped.db");
    run_and_await(&follower, 1);
    relayd_end();
    expect_contains(follower_end(&follower, 0, 1), "the connection to the relay was lost");
    expect_runs(&follower, 1);
}

static int end_relay(void **state)
{
    (void)state;
    relayd_end();
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_session_gives_the_rows_of_the_relays_stored_trace),
        cmocka_unit_test(an_interrupt_keeps_all_and_the_time_away_is_a_loss),
        cmocka_unit_test(a_viewer_that_dies_is_replaced_and_the_gap_is_a_loss),
        cmocka_unit_test(a_missing_session_or_relay_is_named),
        cmocka_unit_test(a_dropped_connection_keeps_what_was_read),
    };
    return cmocka_run_group_tests(tests, NULL, end_relay);
}
