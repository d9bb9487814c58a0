/* What all commands have in common, and the slips that people make on a command line. */
#include "tests/support/program.h"

#include <unistd.h>

#include "common/memory.h"
#include "common/text.h"
#include "tests/support/scene.h"

enum {
    MAX_WORDS = 10,
};

static struct setting here;

static void a_slip_is_named_with_its_cure(void **state)
{
    (void)state;
    static const struct {
        const char *words[MAX_WORDS];
        const char *cure;
    } cases[] = {
        {{"t.db", "info"}, "as in 'tracelite info t.db'"},
        {{"query", "SELECT 1", "t.db"}, "did you mean query t.db 'SELECT 1'?"},
        {{"state", "1s", "t.db"}, "did you mean state t.db 1s?"},
        {{"note", "slow", "t.db"}, "did you mean note t.db slow?"},
        {{"run", "why", "t.db"}, "did you mean run t.db why?"},
        {{"query", "t.db", "sched_latency"}, "is an analysis"},
        {{"query", "t.db", "absent.sql"}, "did you mean -f absent.sql?"},
        {{"index", ".", "new.db"}, "did you mean -o new.db?"},
        {{"index", ".", "-o", "-"}, "cannot go to standard output"},
        {{"extract", "t.db", "-o", "-"}, "cannot go to standard output"},
        {{"query", "--each", "t.db", "SELECT 1", "--save", "-"}, "cannot go to standard output"},
        {{"report", "t.db", "r.html"}, "takes FILE.db -o REPORT.html"},
        {{"report", "t.db", "-o", "r.txt"}, "--format"},
        {{"query", "t.db", "select", "1"}, "put it in quotes"},
        {{"query", "t.db", "SELECT 1", "--json"}, "did you mean --format json?"},
        {{"run", "t.db", "tid=1"}, "need an analysis"},
        {{"run", "t.db", "why"}, "; see 'tracelite run why --help'\n"},
        {{"run", "t.db", "why", "1062"}, "expected NAME=VALUE, not '1062'"},
        {{"run", "t.db", "why", "--tid", "1062"}, "as in tid=VALUE"},
        {{"run", "t.db", "wakers", "--limit", "0"}, "a number from 1, or all"},
        {{"diff", "t.db", "t.db", "--limit", "0"}, "a number from 1, or all"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_failure(run_program(here, cases[i].words), 2, cases[i].cure);
    }
    expect_failure(tracelite_with(here, "index", "t.db"), 1, "t.db is a database already");
    assert_int_not_equal(access(scratch_path("-"), F_OK), 0);
}

static void text_or_seconds_where_nanoseconds_belong_get_a_warning(void **state)
{
    (void)state;
    static const struct {
        const char *words[MAX_WORDS];
        const char *warning; /* NULL for none */
    } cases[] = {
        {{"query", "t.db", "SELECT 1 FROM notes WHERE ts >= '1.5s'"}, "write to_ts('1.5s')"},
        {{"query", "t.db", "SELECT 1 FROM notes n WHERE n.dur > '2ms'"}, "write 2000000"},
        {{"query", "t.db", "SELECT 1 FROM notes WHERE ts BETWEEN :a AND 9", "--param", "a=1s"},
         "write to_ts('1s')"},
        {{"query", "t.db", "SELECT 1 FROM notes WHERE ts > :a OR ts > '15'", "--param", "a=1"},
         NULL},
        {{"query", "t.db", "SELECT 1 FROM notes WHERE ts > to_ts('1s') OR text = '1s'"}, NULL},
        {{"query", "t.db", "SELECT * FROM notes WHERE ts BETWEEN 4.1 AND 4.2"}, "write sec(4.1)"},
        {{"query", "t.db", "SELECT 1 FROM notes n WHERE n.dur > 0.5"}, "write sec(0.5)"},
        {{"query", "t.db", "SELECT 1 FROM notes n WHERE 1.0 * n.ts / n.dur > 0.5"}, NULL},
        {{"query", "t.db", "SELECT 1 FROM notes WHERE ts > 0.5 * dur OR ts > 1.5e9 OR ts > 0.0"},
         NULL},
        {{"query", "t.db", "SELECT dur / 1e6 AS total_dur FROM notes WHERE total_dur > 0.5"}, NULL},
        {{"query", "t.db", "SELECT 1 FROM cpus_at( 4.8 )"}, "for seconds, write '4.8s'"},
        {{"query", "t.db", "SELECT 1 FROM critical_path(1, 0, 2)"}, "for seconds, write '2s'"},
        {{"query", "t.db", "SELECT 1 FROM cpu_time_in(1, '3s')"}, "for seconds, write '1s'"},
        {{"query", "t.db", "SELECT 1 FROM cpu_time_in(1, 3000000000)"}, NULL},
        {{"query", "t.db", "SELECT 1 FROM cpus_at(4.8 * 1e9), critical_path(1, 0, 1500)"}, NULL},
        {{"note", "t.db", "--from", "2"}, "for seconds, write 2s"},
        {{"extract", "t.db", "--to", "2", "-o", "instant.db"}, "for seconds, write 2s"},
        {{"state", "t.db", "2"}, "for seconds, write 2s"},
        {{"query", "t.db", "SELECT 1", "--to", "-3"}, "for seconds, write -3s"},
        {{"query", "t.db", "SELECT 1", "--from", "0", "--to", "1500"}, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome run = run_program(here, cases[i].words);
        assert_int_equal(run.status, 0);
        if (cases[i].warning) {
            expect_contains(run.err, cases[i].warning);
        } else {
            assert_string_equal(run.err, "");
        }
    }
}

static void an_analysis_takes_its_parameters_as_the_shell_does(void **state)
{
    (void)state;
    const char *rows =
        tracelite_with(here, "run", "t.db", "syscalls", "--param", "pid=1042", "--param", "limit=1")
            .out;
    expect_contains(rows, "\nfutex,");
    assert_string_equal(tracelite_with(here, "run", "t.db", "syscalls", "pid=1042", "limit=1").out,
                        rows);
    assert_string_equal(
        tracelite_with(here, "run", "t.db", "syscalls", "--limit", "1", "pid=1042").out, rows);
    assert_int_equal(symlink("t.db", scratch_path("day=1")), 0);
    const char *many =
        tracelite_with(here, "run", "--each", "t.db", "day=1", "syscalls", "pid=1042", "limit=1")
            .out;
    expect_contains(many, "\nday=1,futex,");
    expect_contains(many, "\nt.db,futex,");
}

static void an_analysis_has_its_own_help(void **state)
{
    (void)state;
    struct outcome help = tracelite("run", "why", "--help");
    expect_contains(help.out, "it needs tid or thread:\n");
    expect_contains(help.out, "by default 10\n");
    expect_output(tracelite("run", "t.db", "why", "-h"), help.out);
    struct setting script = {.folder = here.folder, .input = ".run why --help"};
    expect_contains(help.out, tracelite_with(script, "shell", "t.db").out);
    script.input = ".run why --from 1s";
    expect_failure(tracelite_with(script, "shell", "t.db"), 1, ".window sets the times");
}

static void what_writes_a_file_names_it_unless_quiet(void **state)
{
    (void)state;
    static const char *const cases[][MAX_WORDS] = {
        {"extract", "t.db", "--to=1ms", "-o", "small.db", "--force"},
        {"report", "t.db", "--to=1ms", "-o", "r.md", "--force"},
        {"export", "t.db", "--to=1ms", "-o", "t.pftrace", "--force", "--to-format=perfetto"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *const *words = cases[i];
        expect_contains(run_program(here, words).err, formatted("B to %s.\n", words[4]));
        expect_output(tracelite_with(here, words[0], "-q", words[1], words[2], words[3], words[4],
                                     words[5], words[6]),
                      "");
    }
}

static void a_dash_is_standard_input_or_output(void **state)
{
    (void)state;
    tracelite_with(here, "report", "t.db", "--to=1ms", "-o", "r.txt", "--format", "markdown");
    expect_output(tracelite_with(here, "report", "t.db", "--to=1ms", "-o", "-"),
                  file_text(scratch_path("r.txt")));
    expect_contains(tracelite_with(here, "report", "t.db", "--to=1ms", "-o-", "--format=html").out,
                    "</html>");

    const char *const export[] = {"export", "t.db", "--to=1ms", "--to-format=perfetto",
                                  "-o-",    NULL};
    assert_true(starts_with(run_program(here, export).out, "\n"));
    expect_contains(run_program((struct setting){.folder = here.folder, .columns = 80}, export).out,
                    "not written to a terminal");

    tracelite_with(here, "extract", "t.db", "--to=1ms", "-o", "noted.db");
    struct setting typed = {.folder = here.folder, .input = "two\r\nlines \r\n \r\n"};
    expect_output(tracelite_with(typed, "note", "noted.db", "-"), "");
    expect_output(tracelite_with(here, "note", "noted.db"), "ts,dur,text\n,,\"two\nlines\"\n");
}

static void info_gives_a_program_one_row(void **state)
{
    (void)state;
    struct outcome run = tracelite_with(here, "info", "t.db", "--format", "ndjson");
    expect_contains(run.out, "\"hostname\":\"demo\",");
    expect_contains(run.out, "\"threads\":189,\"issues\":0,\"issue_kinds\":null,"
                             "\"never_recorded\":\"spans,samples,");
    assert_string_equal(strchr(run.out, '\n'), "\n");
    expect_output(tracelite_with(here, "info", "t.db", "--format", "table"),
                  tracelite_with(here, "info", "t.db").out);
}

static void a_diff_is_still_a_table_in_80_columns(void **state)
{
    (void)state;
    tracelite_with(here, "extract", "t.db", "--to=1s", "-o", "start.db");
    const struct setting terminal = {.folder = here.folder, .columns = 80};
    const char *screen = tracelite_with(terminal, "diff", "t.db", "start.db").out;
    expect_contains(screen, "effect_dur\n---");
    expect_contains(screen, "a wider terminal would also show");
}

int main(void)
{
    here.folder = scratch_path(".");
    if (symlink(workload_database(), scratch_path("t.db")) != 0) {
        return 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slip_is_named_with_its_cure),
        cmocka_unit_test(text_or_seconds_where_nanoseconds_belong_get_a_warning),
        cmocka_unit_test(an_analysis_takes_its_parameters_as_the_shell_does),
        cmocka_unit_test(an_analysis_has_its_own_help),
        cmocka_unit_test(what_writes_a_file_names_it_unless_quiet),
        cmocka_unit_test(a_dash_is_standard_input_or_output),
        cmocka_unit_test(info_gives_a_program_one_row),
        cmocka_unit_test(a_diff_is_still_a_table_in_80_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
