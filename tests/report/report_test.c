/* What a report says, read from its Markdown, and how the command treats its files. */
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/profiled.h"
#include "tests/support/sample_database.h"
#include "tests/support/scene.h"

#define report(name, ...)       \
    written(scratch_path(name), \
            tracelite("report", "--force", "-o", scratch_path(name), __VA_ARGS__))
#define summary(...) report("r.md", __VA_ARGS__)

static const char *written(const char *path, struct outcome run)
{
    if (run.status != 0) {
        fail_msg("%s", run.err);
    }
    assert_string_equal(run.out, "");
    return file_text(path);
}

static const char *indexed(const char *script)
{
    return index_script(in_nanoseconds(script))->path;
}

static void expect_absent(const char *text, const char *part)
{
    if (strstr(text, part)) {
        fail_msg("did not expect '%s' in:\n%.4000s", part, text);
    }
}

static void findings_are_sentences_with_their_causes(void **state)
{
    (void)state;
    const char *text = summary(scene()->path);
    expect_contains(text, "## Trace of `stage`");
    expect_contains(text, "Span: **200 ms** (the whole trace)");
    expect_contains(text,
                    "At 0.110000000s: `worker` (tid 21) waited **20.0 ms** for a CPU after it "
                    "was preempted. CPU 1, where it next ran, was held by `hog` (tid 30) "
                    "for 100% of that time.");
    expect_contains(text, "`worker` (tid 21) spent **30.0 ms** in `write` on `/data`. It was "
                          "blocked for 67% of that time, and working on a CPU for 23%");
    expect_contains(text, "`openat` in `app` failed **once** with `ENOENT`, on `/missing`.");
    expect_contains(text, "Of 1 request, the longest took **");
    text = summary(workload_database());
    expect_contains(text, "Of 126 requests, half took under 524 us. The longest took **11.2 ms**.");
    expect_contains(text, "half took under 131 us and 99% under 16.8 ms. The longest took **194");
}

static void idle_waits_do_not_crowd_out_real_ones(void **state)
{
    (void)state;
    const char *text = summary(indexed(
        "0 cpu0 sw 0>10; 1ms cpu0 enter epoll_wait; 2ms cpu0 sw 10>11;"
        "3ms cpu0 enter read fd=0; 4ms cpu0 sw 11>12;"
        "5ms cpu0 enter futex uaddr=4096 op=265 val=13; 6ms cpu0 sw 12>13;"
        "7ms cpu0 enter futex uaddr=8192 op=128 val=2; 8ms cpu0 sw 13>14;"
        "10ms cpu0 enter read fd=5; 11ms cpu0 sw 14>15 D; 18ms cpu0 waking 14; 18ms cpu0 waking 13;"
        "19ms cpu0 sw 15>14; 19ms cpu0 leave read -11; 20ms cpu0 sw 14>13; 20ms cpu0 leave futex 0;"
        "900ms cpu0 sw 13>10; 900ms cpu0 leave epoll_wait 1; 901ms cpu0 sw 10>11;"
        "901ms cpu0 leave read 1; 902ms cpu0 sw 11>12; 902ms cpu0 leave futex 0"));
    expect_contains(text, "### Slowest system calls\n\n"
                          "- At 0.010000000s: `t14` (tid 14) spent **9.00 ms** in `read`");
    expect_contains(text, "wait for input, which may be harmless: `t11` (tid 11) spent **898 ms**");
    expect_absent(text, "`epoll_wait`");
    expect_contains(text, "`t13` (tid 13) waited **13.0 ms** for the lock at `0x2000`");
    expect_contains(text, "until `t15` (tid 15) woke it.");
    expect_absent(text, "0x1000");
    expect_contains(text, "No call was seen to fail.");
}

static void what_never_ended_is_a_lower_bound(void **state)
{
    (void)state;
    const char *text =
        summary(indexed("0 cpu0 sw 0>10; 0 cpu0 call getpid 10; 1ms cpu0 enter fsync;"
                        "2ms cpu0 sw 10>11 D; 3ms cpu0 waking 12; 503ms cpu0 mark"));
    expect_contains(text,
                    "waited **at least 500 ms** for a CPU after it was woken, and was not seen");
    expect_contains(text, "spent **at least 502 ms** in `fsync`, and was not seen to return.");
}

static void threads_with_no_name_are_not_counted_as_a_program(void **state)
{
    (void)state;
    const char *path = indexed("0 cpu0 sw 0>10; 1ms cpu0 sw 10>11; 3ms cpu0 sw 11>0");
    expect_contains(summary(edited_copy(path, "UPDATE threads SET name = NULL WHERE tid = 10")),
                    "1 program and threads with no name used **3.00 ms**");
    expect_contains(summary(edited_copy(path, "UPDATE threads SET name = NULL")),
                    "Threads with no name used **3.00 ms**");
}

static void what_is_missing_is_said(void **state)
{
    (void)state;
    const char *path = indexed("0 cpu0 sw 0>10; 10ms cpu0 sw 10>0; 20ms cpu0 sw 0>10;"
                               "50ms..90ms cpu0 lose 3 events; 100ms cpu0 sw 10>0");
    const char *text = summary(path);
    expect_contains(text, "Events lost: **3** (in 1 place)");
    expect_contains(text, "that is certain)");
    expect_contains(text,
                    "### Slowest system calls\n\n- Not known: the events were never recorded.");
    expect_contains(text, "\nlttng enable-event --kernel --syscall --all\n");
    expect_contains(summary(path, "--to", "20ms"), "Events lost: **none**");
    expect_contains(summary(sample_database("bare.db", "")), "CPU use: **unknown**");
}

static void a_window_has_its_own_findings(void **state)
{
    (void)state;
    const char *text = summary(scene()->path, "--from", "120ms", "--to", "-55ms");
    expect_contains(text, "Span: **25.0 ms** (0.120000000s to 0.145000000s, of 200 ms)");
    expect_contains(text, "CPU use: **62%** (of 2 CPUs)");
    expect_contains(text, "`worker` (tid 21) waited **20.0 ms**");
    expect_absent(text, "`write`");
    expect_absent(text, "ENOENT");
}

static void all_the_sql_on_a_page_runs_and_finds_rows(void **state)
{
    (void)state;
    static const char opening[] = "<summary>SQL</summary><pre><code>";
    const char *at = report("r.html", workload_database());
    int count = 0;
    for (; (at = strstr(at, opening)); count++) {
        struct buffer sql = {0};
        for (at += strlen(opening); *at != '<'; at++) {
            char *end = (char *)at;
            buffer_append_char(&sql, (char)(*at == '&' ? strtol(at + 2, &end, 10) : *at));
            at = end;
        }
        const char *rows =
            printed_rows(tracelite("query", workload_database(), buffer_string(&sql)));
        assert_string_not_equal(rows, "");
        buffer_free(&sql);
    }
    assert_true(count >= 20);
}

static void text_from_the_trace_is_never_markup(void **state)
{
    (void)state;
    const char *text = summary(sample_database(
        "hostile.db", "UPDATE trace SET hostname = 'a`b' || char(10, 2, 27) || '# @you';"
                      "INSERT INTO notes VALUES (5, NULL, '``[x](y)' || char(10) || '<b>')"));
    expect_contains(text, "## Trace of `` a`b\\n\\x02\\x1b# @you ``\n");
    expect_contains(text, "- At 0.000000005s: ``` ``[x](y) <b> ```\n");
}

static void a_redacted_report_names_nothing(void **state)
{
    (void)state;
    static const char *const names[] = {"r.md", "r.html"};
    static const char *const secrets[] = {"secret", "/tmp"};
    const char *path = indexed("@host secret-host; @name 10 secret-app; 0 cpu0 sw 0>10;"
                               "1ms cpu0 enter openat dfd=-100 filename=/secret/file;"
                               "3ms cpu0 leave openat -2; 4ms cpu0 sw 10>0");
    assert_int_equal(symlink(path, scratch_path("secret.db")), 0);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        expect_contains(report(names[i], scratch_path("secret.db")), "/secret/file");
        const char *text = report(names[i], scratch_path("secret.db"), "--redact");
        expect_contains(text, "Redacted.");
        expect_contains(text, "ENOENT");
        for (size_t j = 0; j < COUNT_OF(secrets); j++) {
            expect_absent(text, secrets[j]);
        }
    }
}

static void a_page_stays_under_ten_megabytes(void **state)
{
    (void)state;
    /* Each slice has a thread of its own, whose names grow sixfold when they are escaped. */
    const char *path = sample_database(
        "wide.db",
        "INSERT INTO capabilities VALUES ('cpu_usage', 1, NULL, NULL);"
        "CREATE TEMP TABLE n AS WITH s (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s LIMIT 25600)"
        " SELECT i, format('%.60c', '<') AS name FROM s;"
        "INSERT INTO threads (id, tid, name, process_name, is_idle, base_mode_id)"
        " SELECT 10 + i, 1000 + i, name, name, 0, 0 FROM n;"
        "INSERT INTO cpu_summary (ts, cpu, dur, unknown) SELECT 0, i, 1, 0 FROM n WHERE i < 256;"
        "INSERT INTO cpu_slice_rows (ts, seq, dur, cpu, thread_id, status_id, is_idle)"
        " SELECT i / 256 * 20000000, i, 20000000, i % 256, 10 + i, 0, 0 FROM n;"
        "INSERT INTO notes SELECT i, 1, format('%.3000c', '&') FROM n LIMIT 300");
    const char *page = report("r.html", path);
    assert_in_range(strlen(page), 4 * 1000 * 1000, 10 * 1000 * 1000);
    expect_contains(page, "{\"isCpu\":true,\"id\":255,\"rows\":[[0,");
    expect_contains(page, "And 100 more notes.");
}

static void bad_requests_leave_no_file(void **state)
{
    (void)state;
    const char *path = scene()->path;
    const char *out = scratch_path("none.html");
    expect_failure(tracelite("report", path), 2, "needs -o");
    expect_failure(tracelite("report", path, "-o", scratch_path("none.pdf")), 2, ".html or .md");
    expect_failure(tracelite("report", path, "-o", scratch_path("none/r.md")), 1, "No such file");
    expect_failure(tracelite("report", scratch_path("absent.db"), "-o", out), 1, "absent.db");
    expect_failure(tracelite("report", path, "-o", out, "--from", "9ms", "--to", "9ms"), 1,
                   "the window is empty");
    struct outcome outside =
        tracelite("report", sample_database("cut.db", "UPDATE trace SET to_ts = 1000"), "-o", out,
                  "--from", "1s");
    assert_int_equal(outside.status, 1);
    expect_contains(outside.err, "the window is empty: the file runs from");
    expect_failure(tracelite("report", sample_database("broken.db", "DROP TABLE notes"), "-o", out),
                   1, "notes");
    glob_t found;
    assert_int_equal(glob(scratch_path("{none*,.tracelite*}"), GLOB_BRACE, NULL, &found),
                     GLOB_NOMATCH);
}

static void only_force_replaces_and_never_the_input(void **state)
{
    (void)state;
    const char *out = scratch_path("kept.md");
    write_test_file(out, "mine", 4);
    expect_failure(tracelite("report", scene()->path, "-o", out), 1, "--force");
    assert_string_equal(file_text(out), "mine");
    expect_contains(report("kept.md", scene()->path), "Trace of");

    const char *input = sample_database("odd.html", "");
    expect_failure(tracelite("report", input, "-o", input, "--force"), 1, "it is the input");
    expect_output(tracelite("query", input, "SELECT hostname FROM trace"), "hostname\nbox\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(findings_are_sentences_with_their_causes),
        cmocka_unit_test(idle_waits_do_not_crowd_out_real_ones),
        cmocka_unit_test(what_never_ended_is_a_lower_bound),
        cmocka_unit_test(threads_with_no_name_are_not_counted_as_a_program),
        cmocka_unit_test(what_is_missing_is_said),
        cmocka_unit_test(a_window_has_its_own_findings),
        cmocka_unit_test(all_the_sql_on_a_page_runs_and_finds_rows),
        cmocka_unit_test(text_from_the_trace_is_never_markup),
        cmocka_unit_test(a_redacted_report_names_nothing),
        cmocka_unit_test(a_page_stays_under_ten_megabytes),
        cmocka_unit_test(bad_requests_leave_no_file),
        cmocka_unit_test(only_force_replaces_and_never_the_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
