#include "tests/support/program.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/io.h"
#include "tests/support/sample_database.h"

#define in_scratch(...) tracelite_with((struct setting){.folder = scratch_path(".")}, __VA_ARGS__)
#define HOST "SELECT hostname FROM trace"
#define COUNT_TO(end) \
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " end ") "

static void make_database(const char *name, const char *host, const char *sql)
{
    sample_database(name, formatted("UPDATE trace SET hostname = '%s'; %s", host, sql));
}

static void compress_file(const char *from, const char *to)
{
    struct buffer bytes = {0};
    struct error error;
    assert_true(read_file(scratch_path(from), 1 << 24, &bytes, &error));
    gzFile stream = gzopen(scratch_path(to), "wb");
    assert_int_equal(gzwrite(stream, bytes.data, (unsigned)bytes.length), bytes.length);
    assert_int_equal(gzclose(stream), Z_OK);
    buffer_free(&bytes);
}

static int make_files(void **state)
{
    (void)state;
    static const char *const folders[] = {"x", "x/[y]", "x/[y]/z.db", "x/.hidden", "many"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        assert_int_equal(mkdir(scratch_path(folders[i]), 0700), 0);
    }
    make_database("a.db", "ant", "CREATE TABLE t (n); INSERT INTO t VALUES (1), (2)");
    make_database("b.db", "bee",
                  "CREATE TABLE t (m); INSERT INTO capabilities (name, available, missing_events)"
                  " VALUES ('syscalls', 0, 'system calls')");
    make_database("c.db", "cat", "CREATE TABLE t (n); INSERT INTO t VALUES (3)");
    compress_file("a.db", "x/[y]/z.db/deep.db.gz");
    assert_int_equal(link(scratch_path("b.db"), scratch_path("x/[y]/b.db")), 0);
    assert_int_equal(link(scratch_path("c.db"), scratch_path("x/.hidden/c.db")), 0);
    assert_int_equal(symlink("..", scratch_path("x/circle")), 0);
    write_test_file(scratch_path("a.txt"), "no database", strlen("no database"));
    return 0;
}

static void every_format_has_one_result(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"csv", "source,hostname\na.db,ant\nb.db,bee\n"},
        {"json", "[{\"source\":\"a.db\",\"hostname\":\"ant\"},\n"
                 " {\"source\":\"b.db\",\"hostname\":\"bee\"}]\n"},
        {"table", "source  hostname\n------  --------\na.db    ant\nb.db    bee\n"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        expect_output(in_scratch("query", "--each", "[ba].db", HOST, "--format", cases[i][0]),
                      cases[i][1]);
    }
    expect_output(in_scratch("query", "--each", "*.db", "SELECT 1 AS n WHERE 0"), "source,n\n");
    expect_contains(in_scratch("query", "--each=a.db", "SELECT dur AS total FROM trace",
                               "--format=table", "--units=readable")
                        .out,
                    "2.00 s");
}

static void patterns_reach_any_depth_and_no_file_twice(void **state)
{
    (void)state;
    expect_output(in_scratch("query", "--each", "x/**/*.db*", "--each", "x/[y]/b.db", "--each",
                             "{c,a}.db", HOST),
                  "source,hostname\na.db,ant\nc.db,cat\nx/[y]/b.db,bee\n"
                  "x/[y]/z.db/deep.db.gz,ant\n");
    expect_output(in_scratch("query", "--each", "**/b.db", HOST),
                  "source,hostname\nb.db,bee\nx/[y]/b.db,bee\n");
    expect_output(in_scratch("query", "--each", "c.db", "a.db", HOST),
                  "source,hostname\na.db,ant\nc.db,cat\n");
    expect_failure(in_scratch("query", "--each", "*.db", "--each", "*.bd", HOST), 1,
                   "no file matches *.bd");
    expect_failure(in_scratch("query", "--each", "x", HOST), 1, "did you mean 'x/**/*.db'?");
}

static void wrong_usage_is_refused_before_any_file(void **state)
{
    (void)state;
    expect_failure(in_scratch("query", "--each", "a.db", "b.db"), 2, "query needs SQL");
    expect_failure(in_scratch("query", "--each", "a*", "b*", HOST), 2, "its own --each");
    expect_failure(in_scratch("query", HOST, "--each", "a.db", "b.db\r"), 2,
                   "'b.db\\r' names a file");
    expect_failure(in_scratch("query", "a.db", HOST, "--then", "SELECT 1"), 2, "need --each");
    expect_failure(in_scratch("run", "--each", "*.db"), 2, "needs an analysis");
    expect_failure(in_scratch("run", "--each", "*.db", "cpu_by_proces"), 2, "cpu_by_process");
}

static void names_are_distinct_and_values_keep_their_types(void **state)
{
    (void)state;
    const char *sql = "SELECT -9223372036854775808 AS Source, 1.0 AS n, x'00ff' AS N, '7' AS n_2,"
                      " x'' AS \"a\"\"b\", NULL AS e";
    expect_output(in_scratch("query", "--each", "a.db", sql),
                  "source_file,Source,n,N_3,n_2,\"a\"\"b\",e\n"
                  "a.db,-9223372036854775808,1.0,00ff,7,\"\",\n");
    const char *then = "SELECT quote(n) || quote(n_3) || quote(n_2) || quote(\"a\"\"b\") ||"
                       " quote(e) AS q FROM results";
    expect_output(in_scratch("query", "--each", "a.db", sql, "--then", then),
                  "q\n1.0X'00FF''7'X''NULL\n");
}

static void expect_partial(struct outcome run, const char *rows, const char *messages)
{
    assert_string_equal(run.err, messages);
    assert_string_equal(run.out, rows);
    assert_int_equal(run.status, 1);
}

static void a_failed_file_gives_no_rows_and_ends_no_other(void **state)
{
    (void)state;
    expect_partial(in_scratch("query", "--each", "?.*", "SELECT * FROM t"),
                   "source,n\na.db,1\na.db,2\nc.db,3\n",
                   "tracelite: a.txt: it is not an SQLite database; if it is a trace, "
                   "'tracelite index' makes one from it\n"
                   "tracelite: b.db: its columns (m) are not those of a.db (n)\n"
                   "tracelite: 2 of 4 files failed\n");
    const char *fails_late =
        COUNT_TO("iif((" HOST ") = 'ant', 50000, 1)") "SELECT abs(-9223372036854725808 - i) > 0"
                                                      " AS n FROM n";
    expect_partial(in_scratch("query", "--each", "[ab].db", fails_late, "--format=json"),
                   "[{\"source\":\"b.db\",\"n\":1}]\n",
                   "tracelite: a.db: line 1, column 1: integer overflow\n"
                   "tracelite: 1 of 2 files failed\n");
    expect_partial(in_scratch("query", "--each", "a.db", "SELECT 1; SELECT 2"), "",
                   "tracelite: a.db: with --each, only one statement may give a result\n"
                   "tracelite: 1 of 1 file failed\n");
}

static void the_order_is_that_of_the_paths_whatever_the_timing(void **state)
{
    (void)state;
    const char *expected = "source,n\na.db,300000\n";
    for (int i = 10; i < 50; i++) {
        const char *name = formatted("many/%d", i);
        assert_int_equal(link(scratch_path("b.db"), scratch_path(name)), 0);
        expected = formatted("%s%s,1\n", expected, name);
    }
    const char *sql = COUNT_TO("iif((" HOST ") = :slow, 300000, 1)") "SELECT max(i) AS n FROM n";
    expect_output(
        in_scratch("query", "--each=many/*", "--each=a.db", sql, "-j3", "--param=slow=ant"),
        expected);
}

static void gathered_rows_can_be_queried_and_saved(void **state)
{
    (void)state;
    const char *sql = "CREATE TEMP VIEW v AS SELECT n FROM t; SELECT * FROM v";
    const char *then = "SELECT count(DISTINCT source) AS files, median(n) * :k AS m FROM results";
    expect_output(in_scratch("query", "--each=[ac].db", sql, "--then", then, "--param=k=10"),
                  "files,m\n2,20\n");
    expect_failure(in_scratch("query", "--each=[ac].db", sql, "--then", "SELECT * FROM result"), 1,
                   "--then, line 1, column 15: no such table: result; did you mean results?");
    expect_failure(in_scratch("query", "--each=a.db", sql, "--then", "ATTACH 'b.db' AS b"), 1,
                   "not authorized");

    expect_output(in_scratch("query", "--each=[ac].db", sql, "--save=saved"), "");
    expect_failure(in_scratch("query", "--each=c.db", sql, "--save=saved"), 1, "already exists");
    expect_failure(in_scratch("query", "--each=c.db", sql, "--save=c.db", "--force"), 1, "input");
    expect_rows(open_database(scratch_path("saved")), "SELECT * FROM results",
                "a.db|1; a.db|2; c.db|3");

    /* The log of an earlier file of that name would be played into the new one. */
    write_test_file(scratch_path("resaved-wal"), "stale", 5);
    expect_output(in_scratch("query", "--each=c.db", sql, "--save=resaved"), "");
    assert_int_not_equal(access(scratch_path("resaved-wal"), F_OK), 0);
}

static void an_analysis_gives_what_it_gives_for_one_file(void **state)
{
    (void)state;
    const char *path = scratch_path("workload");
    const char *trace = SOURCE_FOLDER "/tests/traces/lttng-workload.tar.xz";
    expect_output(
        tracelite("index", trace, "-q", "--events=none", "--from=2s", "--to=2.2s", "-o", path), "");
#define ASKED "syscalls", "--from=2.1s", "--to=2.2s", "--param=limit=2"
    struct outcome one = in_scratch("run", "workload", ASKED);
    struct outcome each = in_scratch("run", "--each=workload", "--each=b.db", ASKED);
    assert_int_equal(one.status, 0);
    const char *expected = "";
    for (const char *line = one.out; *line; line = strchr(line, '\n') + 1) {
        expected = formatted("%s%s,%.*s\n", expected, *expected ? "workload" : "source",
                             (int)strcspn(line, "\n"), line);
    }
    assert_string_equal(each.out, expected);
    expect_contains(each.err, "tracelite: workload: there are more rows than these 2");
    expect_contains(each.err, "tracelite: 1 of 2 files failed");

    expect_contains(in_scratch("run", "--each=b.db", "syscalls").err,
                    "tracelite: b.db: syscalls needs system calls");
    expect_contains(
        in_scratch("query", "--each=a.db", "SELECT cpu_dur FROM threads", "--to=1s").err,
        "tracelite: a.db: warning: ");
}

/* A run whose first file is a pipe, on which the worker waits for as long as the test likes. */
struct stalled_run {
    pid_t program;
    int pipe;
};

static struct stalled_run start_stalled(void)
{
    const char *path = scratch_path("0-pipe");
    unlink(path);
    assert_int_equal(mkfifo(path, 0600), 0);
    int out = open(scratch_path("output"), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    struct stalled_run run = {
        start_program(&(struct setting){.folder = scratch_path(".")},
                      (const char *[]){"query", "--each={0-pipe,a.db}", "-j1", HOST, NULL},
                      (int[]){STDIN_FILENO, out, out}),
        open(path, O_WRONLY | O_CLOEXEC),
    };
    close(out);
    return run;
}

/* The program's only child. */
static pid_t worker_of(pid_t program)
{
    const char *parent = formatted("\nPPid:\t%d\n", program);
    glob_t all;
    assert_int_equal(glob("/proc/[0-9]*/status", 0, NULL, &all), 0);
    pid_t worker = 0;
    for (size_t i = 0; i < all.gl_pathc; i++) {
        if (strstr(file_text(all.gl_pathv[i]), parent)) {
            worker = (pid_t)strtol(all.gl_pathv[i] + strlen("/proc/"), NULL, 10);
        }
    }
    globfree(&all);
    assert_true(worker > 0);
    return worker;
}

static void a_crash_costs_one_file(void **state)
{
    (void)state;
    struct stalled_run run = start_stalled();
    assert_int_equal(kill(worker_of(run.program), SIGKILL), 0);
    assert_int_equal(await_program(run.program), 1);
    assert_string_equal(file_text(scratch_path("output")),
                        "tracelite: 0-pipe: its process died: Killed\n"
                        "source,hostname\na.db,ant\ntracelite: 1 of 2 files failed\n");
    close(run.pipe);
}

static void an_interrupt_or_a_closed_pipe_ends_everything_quietly(void **state)
{
    (void)state;
    signal(SIGINT, SIG_DFL);
    struct stalled_run run = start_stalled();
    assert_int_equal(kill(run.program, SIGINT), 0);
    assert_int_equal(await_program(run.program), 128 + SIGINT);
    struct pollfd readers_gone = {.fd = run.pipe};
    assert_int_equal(poll(&readers_gone, 1, 120 * 1000), 1);
    assert_string_equal(file_text(scratch_path("output")), "");
    close(run.pipe);

    struct setting closed = {.folder = scratch_path("."), .has_closed_pipe = true};
    struct outcome outcome = tracelite_with(closed, "query", "--each=*.db", HOST);
    assert_string_equal(outcome.err, "");
    assert_int_equal(outcome.status, 128 + SIGPIPE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_has_one_result),
        cmocka_unit_test(patterns_reach_any_depth_and_no_file_twice),
        cmocka_unit_test(wrong_usage_is_refused_before_any_file),
        cmocka_unit_test(names_are_distinct_and_values_keep_their_types),
        cmocka_unit_test(a_failed_file_gives_no_rows_and_ends_no_other),
        cmocka_unit_test(the_order_is_that_of_the_paths_whatever_the_timing),
        cmocka_unit_test(gathered_rows_can_be_queried_and_saved),
        cmocka_unit_test(an_analysis_gives_what_it_gives_for_one_file),
        cmocka_unit_test(a_crash_costs_one_file),
        cmocka_unit_test(an_interrupt_or_a_closed_pipe_ends_everything_quietly),
    };
    return cmocka_run_group_tests(tests, make_files, NULL);
}
