#include "tests/support/console.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "tests/support/sample_database.h"

#define PROMPT "tracelite> "
#define MORE "...> "
#define UP "\033[A"
#define CTRL_C "\003"
#define CTRL_D "\004"
#define CTRL_R "\022"
#define ERASE "\r\033[K"
#define COUNTING "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

static const char *path;

static struct console *open_shell(void)
{
    struct console *console = console_start(200, "shell", path);
    console_await(console, PROMPT);
    return console;
}

/* What is shown between the line itself and the next prompt, which is included. */
static const char *enter(struct console *console, const char *line)
{
    console_type(console, formatted("%s\r", line));
    console_await(console, "\n");
    return console_await(console, "> ");
}

static void leave(struct console *console)
{
    console_type(console, CTRL_D);
    assert_int_equal(console_close(console), 0);
}

static void it_greets_answers_and_outlives_errors(void **state)
{
    (void)state;
    struct console *console = console_start(80, "shell", path);
    expect_contains(console_await(console, PROMPT), "12,000 events in 2.00 s");
    assert_string_equal(enter(console, "SELECT cpu_dur FROM threads WHERE tid = 10;"),
                        "cpu_dur\n-------\n1.50 ms\n" PROMPT);
    expect_contains(enter(console, "SELECT * FROM thraeds;"), "did you mean threads?");
    expect_contains(enter(console, "SELECT * FROM cpu_at(0);"), "did you mean cpus_at?");
    expect_contains(enter(console, "SELECT nmae FROM threads;"), "did you mean name?");
    expect_contains(enter(console, ".tabels"), "did you mean .tables?");
    expect_contains(enter(console, "help"), ".describe NAME");
    assert_string_equal(enter(console, "-- only a comment"), PROMPT);
    console_type(console, ".quit\r");
    assert_int_equal(console_close(console), 0);
}

static void a_greeting_that_cannot_read_the_losses_says_so(void **state)
{
    (void)state;
    /* The first fails to compile, and the second at its first row. */
    static const char *const edits[] = {
        "DROP TABLE data_issues",
        "DROP TABLE data_issues; CREATE VIEW data_issues AS SELECT 'lost_events' AS kind"
        " WHERE abs(-9223372036854775807 - 1)",
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        const char *damaged = sample_database(formatted("damaged-%zu.db", i), edits[i]);
        struct console *console = console_start(200, "shell", damaged);
        expect_contains(console_await(console, PROMPT),
                        "cannot tell whether data was lost or left out: ");
        assert_string_equal(enter(console, "SELECT 2 AS a;"), "a\n-\n2\n" PROMPT);
        leave(console);
    }
}

static void a_statement_runs_to_its_semicolon(void **state)
{
    (void)state;
    struct console *console = open_shell();
    assert_string_equal(enter(console, "SELECT length('a;"), "      " MORE);
    assert_string_equal(enter(console, "b') -- not yet;"), "      " MORE);
    expect_contains(enter(console, ".tables"), "a statement is unfinished");
    assert_string_equal(enter(console, "\tAS n;"), "n\n-\n4\n" PROMPT);
    leave(console);
}

static void utf8_is_typed_and_erased_by_character(void **state)
{
    (void)state;
    setenv("LC_ALL", "C", 1);
    struct console *console = open_shell();
    assert_string_equal(enter(console, "SELECT 'é日本\177' AS a, 1 AS b;"),
                        "a    b\n---  -\né日  1\n" PROMPT);
    leave(console);
}

static void history_is_private_and_outlasts_the_run(void **state)
{
    (void)state;
    struct console *first = open_shell();
    struct console *second = open_shell();
    enter(second, "SELECT 111 + 111 AS other;");
    enter(first, "SELECT 6 * -- six");
    enter(first, "7 AS product;");
    leave(first);
    leave(second);
    struct stat status;
    assert_int_equal(stat(scratch_path("state/tracelite/history"), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);

    struct console *console = open_shell();
    console_type(console, UP "\r");
    console_await(console, "product\n-------\n     42\n" PROMPT);
    console_type(console, CTRL_R "111\r");
    console_await(console, "  222\n" PROMPT);
    leave(console);
}

static void history_that_cannot_be_kept_is_one_warning(void **state)
{
    (void)state;
    setenv("XDG_STATE_HOME", path, 1);
    struct console *console = open_shell();
    setenv("XDG_STATE_HOME", scratch_path("state"), 1);
    expect_contains(enter(console, "SELECT 1 AS a;"), "cannot keep the history");
    assert_string_equal(enter(console, "SELECT 2 AS a;"), "a\n-\n2\n" PROMPT);
    leave(console);
}

static void tab_completes_what_fits_the_place(void **state)
{
    (void)state;
    write_test_file(scratch_path("two words.sql"), "SELECT 77;", strlen("SELECT 77;"));
    const char *const cases[][2] = {
        {".desc\tthread_s\t", "running, runnable"},
        {".mode mark\t", PROMPT},
        {".mo\t", "markdown\n"},
        {".mode csv --un\trea\t", PROMPT},
        {".run cpu_by_t\tli\t1 --show-sql", "LIMIT 1"},
        {formatted(".read %s\t", scratch_path("two")), "77\n77\n"},
        {"sel\tcount(*) FROM thread_st\t;", "count(*)\n0\n"},
        {"SELECT count(*) FROM threads_\t0);", "count(*)\n0\n"},
        {"SELECT fmt_d\t1500) AS d;", "d\n1.50 us\n"},
        /* Other relations have status and state. */
        {"SELECT tid FROM threads WHERE sta\t > 0;", "tid\n200\n"},
        {"SELECT count(*) AS n FROM threads t, trace x WHERE x.ho\t = 'box' AND t.is\t;", "n\n0\n"},
    };
    struct console *console = open_shell();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        console_type(console, formatted("%s\r", cases[i][0]));
        const char *shown = console_await(console, cases[i][1]);
        if (strcmp(cases[i][1], PROMPT) != 0) {
            console_await(console, PROMPT);
        }
        assert_null(strstr(shown, "tracelite: "));
    }
    leave(console);
}

static void tab_lists_choices_but_none_that_could_drive_the_terminal(void **state)
{
    (void)state;
    struct console *console = open_shell();
    console_type(console, "SELECT * FROM odd_\t");
    const char *shown = console_await(console, "\n" PROMPT "SELECT * FROM odd_");
    expect_contains(shown, "\nodd_one  odd_two\n");
    assert_null(strstr(shown, "title"));
    console_type(console, CTRL_C);
    console_await(console, PROMPT);
    shown = enter(console, ".tables odd*");
    expect_contains(shown, "odd_\\x1b]0;title");
    expect_contains(shown, "clears \\x1b[2J");
    expect_contains(enter(console, ".describe odd_one"), "rings \\x07");
    expect_contains(enter(console, ".schema odd_one"), "rings \\x07");
    leave(console);
}

static void ctrl_c_drops_a_half_typed_statement(void **state)
{
    (void)state;
    struct console *console = open_shell();
    enter(console, "SELECT nonsense");
    console_type(console, "FROM");
    console_await(console, "FROM");
    console_type(console, CTRL_C);
    console_await(console, "^C\n" PROMPT);
    assert_string_equal(enter(console, "SELECT 1 AS a;"), "a\n-\n1\n" PROMPT);
    leave(console);
}

static void a_long_query_shows_that_it_is_working_until_it_is_cancelled(void **state)
{
    (void)state;
    struct console *console = open_shell();
    enter(console, "CREATE TEMP TABLE kept AS SELECT 5 AS a;");
    console_type(console, COUNTING "SELECT count(*) FROM n; SELECT 'never';\r");
    console_await(console, "Ctrl-C cancels");
    console_type(console, CTRL_C);
    console_await(console, ERASE "tracelite: cancelled\n" PROMPT);

    /* The rows so far are printed, on a line that has been cleared. */
    console_type(console, COUNTING "SELECT i FROM n WHERE i < 2;\r");
    console_await(console, "Ctrl-C cancels");
    console_type(console, CTRL_C);
    console_await(console, ERASE "i\n-\n1\n");
    console_await(console, PROMPT);
    assert_string_equal(enter(console, "SELECT a FROM kept;"), "a\n-\n5\n" PROMPT);
    leave(console);
}

static void tables_follow_the_width_of_the_terminal(void **state)
{
    (void)state;
    struct console *console = open_shell();
    enter(console, "CREATE TEMP VIEW v AS SELECT 'the quick brown fox jumps over it' AS a;");
    expect_contains(enter(console, "SELECT * FROM v;"), "\nthe quick brown fox jumps over it\n");
    console_resize(console, 30);
    console_await(console, PROMPT);
    expect_contains(enter(console, "SELECT * FROM v;"), "\nover it\n");
    leave(console);
}

static void the_prompt_shows_the_window(void **state)
{
    (void)state;
    struct console *console = console_start(80, "shell", path, "--from", "1s", "--to", "1.5s");
    console_await(console, "tracelite 1s..1.5s> ");
    assert_string_equal(enter(console, ".window - 20ms"), "tracelite 0s..0.02s> ");
    expect_contains(enter(console, ".window 1s 9s"), "\ntracelite 0s..0.02s> ");
    assert_string_equal(enter(console, ".window off"), PROMPT);
    leave(console);
}

static void a_file_gets_raw_results_while_the_terminal_gets_tables(void **state)
{
    (void)state;
    const char *sql = "SELECT cpu_dur FROM threads WHERE tid = 10;";
    struct console *console = open_shell();
    enter(console, formatted(".output %s", scratch_path("raw.csv")));
    assert_string_equal(enter(console, sql), PROMPT);
    enter(console, ".output");
    expect_contains(enter(console, sql), "1.50 ms");
    leave(console);
    assert_string_equal(file_text(scratch_path("raw.csv")), "cpu_dur\n1500000\n");
}

int main(void)
{
    setenv("XDG_STATE_HOME", scratch_path("state"), 1);
    setenv("EDITRC", scratch_path("no-editrc"), 1);
    path = sample_database("t.db", "CREATE TABLE odd_one ( -- clears \033[2J\n a -- rings \a\n);"
                                   "CREATE TABLE odd_two (a);"
                                   "CREATE TABLE \"odd_\033]0;title\a\" (a)");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_greets_answers_and_outlives_errors),
        cmocka_unit_test(a_greeting_that_cannot_read_the_losses_says_so),
        cmocka_unit_test(a_statement_runs_to_its_semicolon),
        cmocka_unit_test(utf8_is_typed_and_erased_by_character),
        cmocka_unit_test(history_is_private_and_outlasts_the_run),
        cmocka_unit_test(history_that_cannot_be_kept_is_one_warning),
        cmocka_unit_test(tab_completes_what_fits_the_place),
        cmocka_unit_test(tab_lists_choices_but_none_that_could_drive_the_terminal),
        cmocka_unit_test(ctrl_c_drops_a_half_typed_statement),
        cmocka_unit_test(a_long_query_shows_that_it_is_working_until_it_is_cancelled),
        cmocka_unit_test(tables_follow_the_width_of_the_terminal),
        cmocka_unit_test(the_prompt_shows_the_window),
        cmocka_unit_test(a_file_gets_raw_results_while_the_terminal_gets_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
