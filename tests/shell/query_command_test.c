#include "tests/support/program.h"

#include <signal.h>

#include "common/memory.h"
#include "common/text.h"
#include "tests/support/sample_database.h"

#define ENDLESS "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"

static const char *path;

static void a_pipe_gets_raw_csv_and_a_terminal_a_table(void **state)
{
    (void)state;
    const char *sql = "SELECT name, start_ts, cpu_dur FROM threads";
    expect_output(tracelite("query", path, sql),
                  "name,start_ts,cpu_dur\ninit,,1500000\nworker,1000000001,42\n");
    const char *table = "name        start_ts  cpu_dur\n"
                        "------  ------------  -------\n"
                        "init            NULL  1.50 ms\n"
                        "worker  1.000000001s    42 ns\n";
    expect_output(tracelite_with((struct setting){.columns = 80}, "query", path, sql), table);
    expect_output(tracelite("query", "--format=table", "--units=readable", path, sql), table);
    struct setting styled = {.columns = 80, .has_styles = true};
    expect_contains(tracelite_with(styled, "query", path, sql).out, "\033[2mNULL\033[0m");
}

static void each_statement_gives_its_own_result(void **state)
{
    (void)state;
    const char *sql = "-- two results\nCREATE TEMP TABLE t AS SELECT tid FROM threads;"
                      "CREATE TEMP VIEW v AS SELECT max(tid) AS m FROM t;;"
                      "SELECT * FROM v; SELECT 1 AS a WHERE 0; -- done";
    expect_output(tracelite("query", path, sql, "--format", "json"), "[{\"m\":200}]\n[]\n");
    expect_output(tracelite("query", path, sql), "m\n200\n\na\n");
}

static void parameters_have_the_type_they_look_like(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"-12", "-12"},
        {"1.5", "1.5"},
        {"1e3", "1000.0"},
        {"1.5s", "\"1.5s\""},
        {"007", "\"007\""},
        {"0x10", "\"0x10\""},
        {"nan", "\"nan\""},
        {"'12'", "\"12\""},
        {"", "\"\""},
        {"a=b", "\"a=b\""},
        {"18446744073709551616", "\"18446744073709551616\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_output(tracelite("query", path, "SELECT :v AS v", "--format", "ndjson", "--param",
                                formatted("v=%s", cases[i][0])),
                      formatted("{\"v\":%s}\n", cases[i][1]));
    }
    expect_output(tracelite("query", path, "SELECT ? + @a + $b AS n", "--param", "1=1", "--param",
                            ":a=2", "--param", "b=4"),
                  "n\n7\n");
    expect_output(tracelite("query", path, "SELECT ?2 AS n", "--param", "2=5"), "n\n5\n");
    expect_failure(tracelite("query", path, "SELECT ?"), 1, "?1 has no value");
    expect_failure(tracelite("query", path, "SELECT :tid", "--param", "t=1"), 1,
                   ":tid has no value");
    expect_failure(tracelite("query", path, "SELECT 1", "--param", "tid"), 2, "NAME=VALUE");
}

static struct outcome query_file(const char *bytes, size_t length)
{
    const char *file = scratch_path("q.sql");
    write_test_file(file, bytes, length);
    return tracelite("query", path, "-f", file);
}

#define QUERY_FILE(literal) query_file(literal, sizeof(literal) - 1)

static void a_file_of_sql_is_checked_and_its_lines_are_counted(void **state)
{
    (void)state;
    expect_output(QUERY_FILE("SELECT 'é\r\n' a"), "a\n\"é\n\"\n");
    expect_failure(QUERY_FILE("\xff\xfeS\0E"), 1, "not valid UTF-16LE");
    expect_failure(QUERY_FILE("SELECT\n'\xe9'"), 1, "line 2 is not valid UTF-8");
    expect_failure(QUERY_FILE("-- nothing\n"), 1, "holds no SQL");
    expect_failure(QUERY_FILE("SELECT 1,\r\n  2 3"), 1, "q.sql, line 2, column 5: near \"3\"");
    expect_failure(tracelite("query", path, scratch_path("q.sql")), 2, "did you mean -f");
    expect_failure(tracelite("query", path, "-f", scratch_path("none.sql")), 1, "No such file");
}

static void bad_sql_gets_its_place_and_a_suggestion(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"SELECT 1 FROM\n thread",
         "line 2, column 2: no such table: thread; did you mean threads?"},
        {"SELECT * FROM Sched_Latency", "sched_latency is an analysis, for 'tracelite run'"},
        {"SELECT t.nmae FROM threads t", "column 8: no such column: t.nmae; did you mean name?"},
        {"SELECT \"nmae\" FROM threads", "did you mean name?"},
        {"SELECT duration FROM cpu_slices", "did you mean dur?"},
        {"SELECT 1 FROM threads WHERE name = \"bash\"", "text goes in single quotes"},
        {"SELECT cuont(*) FROM threads", "did you mean count?"},
        {"SELECT 1 FROM threads WHERE name = \u2018a\u2019", "a curly quote"},
        {"SELECT\u00a01", "a no-break space"},
        {"SELECT 1 FROM  ", "column 14: the statement is incomplete"},
        {"SELECT json('{')", "malformed JSON"},
        {"SELECT 1 FROM \"\033[2J\n\"", "\\x1b[2J\\n"},
        {"SELCT 1", "did you mean SELECT?"},
        {".tables", "in 'tracelite shell'"},
        {"\\d threads", "in 'tracelite shell'"},
        {"SELECT * FROM critical_path(999, 0, 100)", "column 1: critical_path: no thread has"},
        {"show tables", "in 'tracelite shell'"},
        {"SELECT 1 FROM syscalls WHERE ts > 1.5s", "to_ts('1.5s')"},
        {"DELETE FROM threads", "never changed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_failure(tracelite("query", path, cases[i][0]), 1, cases[i][1]);
    }
}

static void a_result_that_fails_part_way_is_not_closed(void **state)
{
    (void)state;
    struct outcome run = tracelite("query", path, "--format=json",
                                   "SELECT json(iif(id = 1, '1', '{')) j FROM threads; SELECT 2");
    assert_int_equal(run.status, 1);
    assert_string_equal(run.out, "[{\"j\":\"1\"}\n");
}

static void every_format_streams_and_notices_a_failed_write(void **state)
{
    (void)state;
    static const char *const formats[] = {"table", "csv", "tsv", "json", "ndjson", "markdown"};
    struct setting full = {.output_path = "/dev/full"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        expect_failure(tracelite_with(full, "query", path, ENDLESS, "--format", formats[i]), 1,
                       "No space left");
    }
    expect_failure(tracelite_with(full, "query", path, "SELECT 1"), 1, "No space left");
    expect_failure(tracelite_with(full, "--help"), 1, "No space left");
    struct outcome run =
        tracelite_with((struct setting){.has_closed_pipe = true}, "query", path, ENDLESS);
    assert_string_equal(run.err, "");
    assert_int_equal(run.status, 128 + SIGPIPE);
}

static void wrong_usage_exits_with_2(void **state)
{
    (void)state;
    expect_failure(tracelite(NULL), 2, "no command");
    expect_failure(tracelite("qeury"), 2, "did you mean query?");
    expect_failure(tracelite("--verison"), 2, "did you mean --version?");
    expect_failure(tracelite("query"), 2, "see 'tracelite query --help'");
    expect_failure(tracelite("query", path), 2, "needs SQL");
    expect_failure(tracelite("query", path, "SELECT 2", "1"), 2, "unexpected argument '1'");
    expect_failure(tracelite("query", path, "SELECT 1", "-f", "q.sql"), 2, "not both");
    expect_failure(tracelite("query", path, "SELECT 1", "--format", "xml"), 2, "not 'xml'");
}

static void help_and_version_are_results(void **state)
{
    (void)state;
    assert_true(starts_with(tracelite("--version").out, "tracelite " TRACELITE_VERSION));
    expect_output(tracelite("-V"), tracelite("--version").out);
    expect_output(tracelite("version"), tracelite("--version").out);
    expect_contains(tracelite("--help").out, "\n  query ");
    expect_output(tracelite("help"), tracelite("--help").out);
    struct outcome help = tracelite("query", "--help");
    expect_contains(help.out, "--param NAME=VALUE");
    expect_output(tracelite("help", "query"), help.out);
}

int main(void)
{
    path = sample_database("sample.db", "");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pipe_gets_raw_csv_and_a_terminal_a_table),
        cmocka_unit_test(each_statement_gives_its_own_result),
        cmocka_unit_test(parameters_have_the_type_they_look_like),
        cmocka_unit_test(a_file_of_sql_is_checked_and_its_lines_are_counted),
        cmocka_unit_test(bad_sql_gets_its_place_and_a_suggestion),
        cmocka_unit_test(a_result_that_fails_part_way_is_not_closed),
        cmocka_unit_test(every_format_streams_and_notices_a_failed_write),
        cmocka_unit_test(wrong_usage_exits_with_2),
        cmocka_unit_test(help_and_version_are_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
