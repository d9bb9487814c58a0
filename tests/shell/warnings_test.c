#include "tests/support/program.h"

#include "common/memory.h"
#include "tests/support/profiled.h"
#include "tests/support/user_script.h"

static const char script[] = "0 cpu0 sw 0>10; 10 cpu0 enter read fd=3; 20 cpu0 leave read 1;"
                             "100 cpu0 sw 10>0; 500..600 cpu0 lose 7 events;"
                             "700 cpu0 sw 0>10; 1000 cpu0 sw 10>0";

static const char *whole;

/* `warning` is part of the only one, or NULL if there is to be none. */
static void expect_warning(struct outcome run, const char *warning)
{
    if (warning) {
        expect_contains(run.err, "tracelite: warning: ");
        expect_contains(run.err, warning);
    }
    assert_string_equal(warning ? strchrnul(run.err, '\n') + 1 : run.err, "");
    assert_int_equal(run.status, 0);
}

static void a_window_clips_and_is_checked(void **state)
{
    (void)state;
    const char *sql = "SELECT ts, dur, full_dur FROM cpu_slices WHERE tid = 10";
    expect_output(tracelite("query", whole, sql, "--from", "30", "--to", "50"),
                  "ts,dur,full_dur\n30,20,100\n");
    expect_failure(tracelite("query", whole, sql, "--from", "soon"), 2, "--from");
    expect_failure(tracelite("query", whole, sql, "--to", "5s"), 1, "outside");
}

static void a_window_over_a_loss_warns_once(void **state)
{
    (void)state;
    const char *sql = "SELECT * FROM cpu_slices; SELECT * FROM cpus_at(560)";
    expect_warning(tracelite("query", whole, sql, "--from", "550", "--to", "800"),
                   "the window overlaps lost data: lost_events in 1 place (7 events) on CPU 0, "
                   "from 0.000000500s to 0.000000600s");
    expect_warning(tracelite("query", whole, "SELECT 1", "--to", "500"), NULL);
    expect_warning(tracelite("query", whole, "SELECT 1", "--from", "601"), NULL);
    struct setting typed = {.input =
                                ".window 550 800\nSELECT * FROM events;\nSELECT * FROM events;"};
    expect_warning(tracelite_with(typed, "shell", whole), "the window overlaps lost data");
}

static void a_helper_over_a_loss_warns(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"SELECT * FROM cpu_slices_in(max(0, 1), '550ns')", "lost data"},
        {"SELECT * FROM threads_at(:t)", "lost data"},
        {"SELECT * FROM critical_path((SELECT min(id) FROM threads), 0, 900)", "lost data"},
        {"SELECT * FROM profile_in(0, 900, 'spans')", "lost data"},
        {"SELECT * FROM cpu_slices_in(0, 400), cpus_at(800)", NULL},
        {"SELECT 'cpus_at(550)' -- cpus_at(550)", NULL},
        {"SELECT * FROM syscalls s, cpu_slices_in(s.ts, s.ts + s.dur)", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_warning(tracelite("query", whole, cases[i][0], "--param", "t=550"), cases[i][1]);
    }
}

static void totals_warn_under_a_window_if_they_are_used(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"SELECT cpu_dur FROM threads ORDER BY cpu_dur", "threads.cpu_dur covers the whole trace"},
        {"SELECT * FROM processes", "processes.cpu_dur"},
        {"SELECT cpu_dur FROM process_tree(1)", "process_tree.cpu_dur"},
        {"SELECT count FROM event_types", "event_types.count"},
        {"SELECT count(*) FROM relation_counts", "relation_counts"},
        {"SELECT name FROM syscall_summary", "use syscall_summary_in(a, b)"},
        {"SELECT * FROM latency_summary", "latency_summary"},
        {"SELECT * FROM latency_histogram", "latency_histogram"},
        {"WITH c AS (SELECT busy FROM cpu_summary) SELECT * FROM c", "cpu_summary"},
        {"CREATE TEMP VIEW v AS SELECT * FROM threads; SELECT cpu_dur FROM v", "threads.cpu_dur"},
        {"CREATE TEMP VIEW v AS SELECT * FROM threads; SELECT name FROM v", NULL},
        {"SELECT t.name, e.name FROM threads t, event_types e", NULL},
        {"SELECT * FROM syscalls, block_requests, event_sched_switch", NULL},
        {"SELECT * FROM cpus_at(5), cpu_time_in(0, 9), syscall_summary_in(0, 9)", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_warning(tracelite("query", whole, cases[i][0], "--to", "400"), cases[i][1]);
        expect_warning(tracelite("query", whole, cases[i][0]), NULL);
    }
}

static void events_that_were_left_out_are_named(void **state)
{
    (void)state;
    const char *path = index_script(script, .events = "sched_*")->path;
    static const char *const cases[][2] = {
        {"SELECT count(*) FROM events", "--events sched_*, so events lacks"},
        {"SELECT name FROM events_in(0, 50)", "events lacks"},
        {"SELECT args FROM syscalls", "syscalls.args is NULL"},
        {"SELECT * FROM syscalls_in(0, 50)", "syscalls.args is NULL"},
        {"SELECT name, dur FROM syscalls", NULL},
        {"SELECT count(*) FROM syscalls", NULL},
        {"SELECT * FROM event_sched_switch", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_warning(tracelite("query", path, cases[i][0]), cases[i][1]);
        expect_warning(tracelite("query", path, cases[i][0], "--to", "400"), cases[i][1]);
    }
    expect_failure(tracelite("query", path, "SELECT * FROM event_syscall_entry_read"), 1,
                   "the trace has syscall_entry_read events, but");
    const char *calls_kept = index_script(script, .events = "syscall_*")->path;
    expect_warning(tracelite("query", calls_kept, "SELECT args FROM syscalls"), NULL);
}

static const char *summary_of(const char *path)
{
    struct outcome run = tracelite("report", path, "--format", "markdown", "-o", "-");
    assert_int_equal(run.status, 0);
    return run.out;
}

static void blocks_look_leaked_where_free_was_not_recorded(void **state)
{
    (void)state;
    static const char mallocs[] =
        USER_SPACE "0 cpu0 lttng_ust_libc:malloc size=10 ptr=0x10 ctx.vpid=5 ctx.vtid=5;"
                   "5 cpu0 lttng_ust_libc:malloc size=20 ptr=0x20;";
    const char *path = index_script(mallocs)->path;
    expect_warning(tracelite("run", path, "leaks"), "no call of free");
    expect_warning(tracelite("query", path, "SELECT status FROM allocations"), "no call of free");
    expect_warning(tracelite("query", path, "SELECT sum(bytes) FROM allocations"), NULL);
    expect_warning(tracelite("export", path, "--to-format", "folded", "--stacks", "leaked", "-q",
                             "-o", scratch_path("leaked.folded")),
                   "no call of free");
    expect_contains(summary_of(path), "no call of free");
    path = index_script(formatted("%s 9 cpu0 lttng_ust_libc:free ptr=0x20", mallocs))->path;
    expect_warning(tracelite("run", path, "leaks"), NULL);
    assert_null(strstr(summary_of(path), "no call of free"));
}

static void a_file_that_keeps_a_window_says_so(void **state)
{
    (void)state;
    const char *path = index_script(script, .from = "5", .to = "200")->path;
    static const char *const cases[][2] = {
        {"SELECT count(*) FROM syscalls", "syscalls reaches past 0.000000005s to 0.000000200s"},
        {"SELECT count(*) FROM event_sched_switch", "event_sched_switch reaches past"},
        {"SELECT ts FROM cpu_slices_in(0, 50)", "the time asked for reaches past"},
        {"SELECT cpu_dur FROM threads", "not the part that this file keeps"},
        {"SELECT ts FROM cpu_slices_in(5, 200)", NULL},
        {"SELECT name FROM threads", NULL},
        {"SELECT ts FROM syscalls WHERE ts >= window_start() AND ts < window_end()", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_warning(tracelite("query", path, cases[i][0]), cases[i][1]);
    }
    assert_null(strstr(tracelite("run", path, "slowest_syscalls").err, "reaches past"));
    const char *sql = "SELECT * FROM syscalls";
    expect_warning(tracelite("query", path, sql, "--from", "5", "--to", "100"), NULL);
    expect_warning(tracelite("query", path, sql, "--to", "100"), "the window reaches past");
}

/* It compiles, and fails at its first row. */
#define UNREADABLE(table)                                                             \
    "ALTER TABLE " table " RENAME TO old; CREATE VIEW " table " AS SELECT * FROM old" \
    " WHERE abs(-9223372036854775807 - 1)"

static void a_check_that_cannot_read_says_so(void **state)
{
    (void)state;
    const char *warning = "cannot tell whether data was lost or left out: ";
    static const char *const edits[] = {"DROP TABLE data_issues", UNREADABLE("data_issues")};
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        const char *path = edited_copy(whole, edits[i]);
        expect_warning(tracelite("query", path, "SELECT 1", "--from", "550"), warning);
        expect_warning(tracelite("query", path, "SELECT * FROM cpus_at(550)"), warning);
        expect_warning(tracelite("run", path, "syscalls"), warning);
    }
    const char *path = edited_copy(whole, UNREADABLE("trace"));
    expect_contains(tracelite("query", path, "SELECT name FROM threads").err, warning);
    path = edited_copy(whole, "ALTER TABLE trace RENAME COLUMN kept_pid TO other");
    expect_contains(tracelite("export", path, "--to-format=perfetto", "-o", "-").err, warning);
}

static void a_list_of_relations_that_cannot_be_read_is_an_error(void **state)
{
    (void)state;
    const char *path = edited_copy(whole, UNREADABLE("event_types"));
    static const char *const commands[] = {".tables", ".schema", ".describe threads"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        expect_failure(tracelite_with((struct setting){.input = commands[i]}, "shell", path), 1,
                       "cannot list the relations");
    }
}

int main(void)
{
    whole = index_script(script)->path;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_clips_and_is_checked),
        cmocka_unit_test(a_window_over_a_loss_warns_once),
        cmocka_unit_test(a_helper_over_a_loss_warns),
        cmocka_unit_test(totals_warn_under_a_window_if_they_are_used),
        cmocka_unit_test(events_that_were_left_out_are_named),
        cmocka_unit_test(blocks_look_leaked_where_free_was_not_recorded),
        cmocka_unit_test(a_file_that_keeps_a_window_says_so),
        cmocka_unit_test(a_check_that_cannot_read_says_so),
        cmocka_unit_test(a_list_of_relations_that_cannot_be_read_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
