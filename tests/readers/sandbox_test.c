/* Whatever a library does in the sandbox, the program goes on. */
#include "indexer/readers/tracepoint/sandbox.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/memory.h"
#include "tests/support/database.h"
#include "tests/support/perf_writer.h"

struct exchange {
    int signal; /* to be raised, or 0 */
    int answers;
    size_t refused_bytes; /* of an allocation that fails, or 0 */
};

static bool open_job(void *context, void *shared, int fd)
{
    (void)shared, (void)fd;
    return *(int *)context == 0;
}

static bool count_or_crash(void *context, void *shared)
{
    struct exchange *exchange = shared;
    exchange->answers = ++*(int *)context;
    if (exchange->refused_bytes > 0) {
        memory_failed_in_library(exchange->refused_bytes);
    }
    return raise(exchange->signal) == 0;
}

static struct sandbox start_counting_from(int count)
{
    struct sandbox sandbox = {0};
    struct error error;
    const struct sandbox_job job = {sizeof(struct exchange), -1, &count, open_job, count_or_crash};
    assert_true(sandbox_start(&sandbox, &job, &error));
    return sandbox;
}

static enum sandbox_outcome ask(struct sandbox *sandbox, int signal)
{
    ((struct exchange *)sandbox->shared)->signal = signal;
    return sandbox_ask(sandbox, SANDBOX_ANSWER_SECONDS);
}

static void a_crash_costs_one_answer(void **state)
{
    (void)state;
    struct sandbox sandbox = start_counting_from(0);
    const struct exchange *exchange = sandbox.shared;
    assert_int_equal(ask(&sandbox, 0), SANDBOX_ANSWERED);
    assert_int_equal(ask(&sandbox, SIGFPE), SANDBOX_CRASHED);
    assert_int_equal(exchange->answers, 2);
    assert_int_equal(ask(&sandbox, 0), SANDBOX_ANSWERED);
    assert_int_equal(exchange->answers, 1);
    for (int i = 1; i < SANDBOX_MAX_CRASHES; i++) {
        assert_int_equal(ask(&sandbox, SIGABRT), SANDBOX_CRASHED);
    }
    assert_int_equal(ask(&sandbox, 0), SANDBOX_GONE);
    struct error error;
    sandbox_explain_end(&sandbox, "it", &error);
    expect_contains(error.message, "32 times, which is the limit");
    sandbox_stop(&sandbox);
}

/* The exit status of a program that asks once, and ends with 0 if the answer is a crash. */
static int status_after_refusing(size_t bytes)
{
    pid_t program = fork();
    if (program == 0) {
        struct sandbox sandbox = start_counting_from(0);
        ((struct exchange *)sandbox.shared)->refused_bytes = bytes;
        _exit(ask(&sandbox, 0) == SANDBOX_CRASHED ? 0 : 2);
    }
    int status = -1;
    assert_int_equal(waitpid(program, &status, 0), program);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void only_a_request_past_its_allowance_passes_for_damage(void **state)
{
    (void)state;
    assert_int_equal(status_after_refusing((size_t)600 << 20), 0);
    assert_int_equal(status_after_refusing(100), 1);
}

static void one_that_cannot_open_is_gone(void **state)
{
    (void)state;
    struct sandbox sandbox = start_counting_from(1);
    assert_int_equal(ask(&sandbox, 0), SANDBOX_GONE);
    sandbox_stop(&sandbox);
}

static void a_bad_format_in_perf_data_costs_only_its_fields(void **state)
{
    (void)state;
    static const char *const fields[] = {
        "\tfield:int x[;\toffset:8;\tsize:4;\n",
        "\tfield:int x;\toffset:4294967295;\tsize:4;\n",
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        struct perf_writer writer = {.more_fields = fields[i]};
        perf_add_sched_switch(&writer, (struct perf_moment){50, 0, 0}, 10);
        perf_add_sample(&writer, (struct perf_moment){60, 0, 10}, 7);
        struct db *db = index_trace(perf_write(&writer));
        expect_rows(db, "SELECT name FROM events ORDER BY id", "tracepoint_300; cpu-clock");
        expect_contains(buffer_string(&db->warnings), "their formats are damaged");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_costs_one_answer),
        cmocka_unit_test(only_a_request_past_its_allowance_passes_for_damage),
        cmocka_unit_test(one_that_cannot_open_is_gone),
        cmocka_unit_test(a_bad_format_in_perf_data_costs_only_its_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
