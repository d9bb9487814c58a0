#include "tests/support/program.h"

#include <unistd.h>
#include <zlib.h>

#include "common/io.h"
#include "common/memory.h"
#include "common/text.h"
#include "queries/helpers.h"
#include "shell/session/schema_comments.h"
#include "tests/support/sample_database.h"

static const char *path;
static const char *traced;

static struct outcome script_on(const char *database, const char *script)
{
    struct setting setting = {.input = script, .folder = scratch_path("")};
    return tracelite_with(setting, "shell", database);
}

static void write_text(const char *name, const char *text)
{
    write_test_file(scratch_path(name), text, strlen(text));
}

static void a_script_prints_only_its_results(void **state)
{
    (void)state;
    expect_output(script_on(path, "\xef\xbb\xbf-- first\r\n.mode json\r\n/* not\r\n.quit */\r\n"
                                  "SELECT 1 AS a; SELECT\r\n2 AS b;\r\n  .mode tsv;\r\n"
                                  ".mode ndjson -- last\r\nSELECT 3 AS c"),
                  "[{\"a\":1}]\n[{\"b\":2}]\n{\"c\":3}\n");
    expect_output(script_on(path, ""), "");
    expect_output(script_on(path, ".quit\nnonsense;"), "");
    expect_output(tracelite_with((struct setting){.input = "SELECT :n AS n, window_end() AS e;"},
                                 "shell", path, "--param", "n=4", "--to", "9", "--format",
                                 "ndjson"),
                  "{\"n\":4,\"e\":9}\n");
}

static void a_script_stops_at_its_first_error(void **state)
{
    (void)state;
    struct outcome run = script_on(path, "SELECT 1 AS a;\n\nSELECT\n  nope;\nSELECT 2;\n");
    assert_string_equal(run.out, "a\n1\n");
    expect_contains(run.err, "standard input, line 4, column 3: no such column: nope");
    assert_int_equal(run.status, 1);

    static const char *const cases[][2] = {
        {"\n.zzz", "standard input, line 2: unknown command .zzz; .help lists them"},
        {".", "unknown command"},
        {".state", ".state takes T"},
        {".quit now", ".quit takes no arguments"},
        {".read 'open", "a quote is not closed"},
        {".read my file.sql", "an argument with spaces goes in quotes"},
        {".read absent.sql", "absent.sql"},
        {".mode yaml", "not 'yaml'"},
        {".mode column", ".mode: expected table"},
        {".mode csv tsv", ".mode takes a format"},
        {".timer maybe", "on or off"},
        {".param lone", "expected NAME=VALUE"},
        {".param unset x", "x has no value"},
        {".window 1s 0.5s", "the window is empty"},
        {".describe thread_state", "did you mean thread_states?"},
        {".describe critcal_path", "did you mean critical_path?"},
        {".tables zzz*", "no relation matches"},
        {".describe why", "'.run why --help' explains it"},
        {".schema sycalls", "did you mean syscalls?"},
        {".run whyy", "did you mean why?"},
        {".output absent/out.csv", "cannot create absent/out.csv"},
        {".output /dev/full\nSELECT 1;", "line 2: cannot write the results"},
        {".attach t.db AS 'a b'", "cannot name a database"},
        {".attach t.db AS", "FILE AS NAME"},
        {"SELECT 'open", "unrecognized token"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_failure(script_on(path, cases[i][0]), 1, cases[i][1]);
    }
}

static void parameters_are_set_listed_and_forgotten(void **state)
{
    (void)state;
    expect_output(script_on(path, ".param a=1 b='12' c=\"x y\"\n.param :a 2\n.param set d 'p q'\n"
                                  "SELECT :a + 1 AS a, typeof(:b) AS b, :c AS c, :d AS d;\n"
                                  ".param unset b c d\n.param"),
                  "a,b,c,d\n3,text,x y,p q\n\na=2\n");
}

static void a_window_clips_until_it_is_lifted(void **state)
{
    (void)state;
    const char *sum = "SELECT sum(dur) AS d FROM cpu_slices WHERE tid = 10;";
    expect_output(script_on(traced, formatted(".window 50 80\n.window\n%s\n.window 90\n%s\n"
                                              ".window off\n%s",
                                              sum, sum, sum)),
                  "0.000000050s to 0.000000080s (30 ns)\n\nd\n30\n\nd\n10\n\nd\n100\n");
}

static void tables_are_listed_by_kind(void **state)
{
    (void)state;
    const char *listed = script_on(traced, ".tables").out;
    expect_contains(listed, "\nthread_names,everyday,One row per name");
    expect_contains(listed, "\nevent_sched_switch,typed_events,");
    expect_contains(listed, "\nstate_names,storage,");
    assert_null(strstr(strstr(listed, ",typed_events,"), ",everyday,"));

    const char *shown = script_on(traced, ".mode table\n.tables *switch*").out;
    assert_string_equal(shown, "context_switches     One row per recorded switch.\n\n"
                               "Events, with a column per field:\n  event_sched_switch\n\n"
                               "Storage:\n  context_switch_rows\n");
    assert_string_equal(script_on(traced, ".window 0 9\n.tables").out, listed);
    expect_contains(script_on(traced, ".schema threads").out, ");\nCREATE INDEX threads_by_tid");
    expect_contains(script_on(traced, ".helpers").out, "\ncpus_at,t,");
    expect_contains(script_on(traced, ".help window").out, ".window [A [B] | off]");
    expect_contains(script_on(traced, ".info").out, "Never recorded");
}

static void every_column_of_every_relation_and_helper_is_described(void **state)
{
    (void)state;
    expect_contains(script_on(traced, ".describe Syscalls").out,
                    "\nret,INTEGER,its return value\n");
    expect_contains(script_on(traced, ".window 0 9\n.describe syscalls").out,
                    "\nfull_dur,INTEGER,dur before");
    struct buffer script = {0};
    const char *listed = strchr(script_on(traced, ".tables").out, '\n');
    for (; listed[1]; listed = strchr(listed + 1, '\n')) {
        buffer_printf(&script, ".describe %.*s\n", (int)strcspn(listed + 1, ","), listed + 1);
    }
    struct helper_summary helper;
    for (size_t i = 0; helper_summary_at(i, &helper); i++) {
        buffer_printf(&script, ".describe %s\n", helper.name);
    }
    struct outcome run = script_on(traced, buffer_string(&script));
    buffer_free(&script);
    assert_string_equal(run.err, "");
    expect_contains(run.out, "\ncause_tid,");
    assert_null(strstr(run.out, ",\"\"\n"));
}

static void comments_belong_to_the_column_before_them(void **state)
{
    (void)state;
    struct schema_comments table = schema_comments_parse(
        "CREATE TABLE t (\n -- Two\n -- lines.\n a TEXT DEFAULT '--,', -- first, (of two\n"
        " \"b c\" DECIMAL(1, 2), /* -- no */ d INT, -- last\r\n PRIMARY KEY (a, d) -- key\n)");
    assert_string_equal(table.relation, "Two lines.");
    assert_int_equal(table.columns.count, 3);
    assert_string_equal(schema_comment_of(&table, "A"), "first, (of two");
    assert_string_equal(schema_comment_of(&table, "b c"), "");
    assert_string_equal(schema_comment_of(&table, "d"), "last");
    schema_comments_free(&table);

    struct schema_comments view = schema_comments_parse(
        "CREATE VIEW v AS SELECT -- A view.\n (SELECT x FROM y) AS a, -- one\n t.b -- two\nFROM t");
    assert_string_equal(schema_comment_of(&view, "a"), "one");
    assert_string_equal(schema_comment_of(&view, "b"), "two");
    schema_comments_free(&view);
}

static void scripts_nest_up_to_a_limit(void **state)
{
    (void)state;
    write_text("outer.sql", ".param n=5\n.read inner.sql\n");
    write_text("inner.sql", "SELECT :n AS n");
    write_text("broken.sql", "\n\nSELECT nope;");
    write_text("loop.sql", ".read loop.sql");
    expect_output(script_on(path, ".read outer.sql"), "n\n5\n");
    expect_failure(script_on(path, ".read broken.sql"), 1,
                   "tracelite: broken.sql, line 3, column 8");
    expect_failure(script_on(path, ".read loop.sql"), 1,
                   "tracelite: loop.sql, line 1: scripts are nested more than 16 deep");
}

static void output_never_replaces_an_open_database(void **state)
{
    (void)state;
    expect_output(script_on(path, ".output 'a b.csv'\nSELECT 1 AS a;\n.output\nSELECT 2 AS b;"),
                  "b\n2\n");
    assert_string_equal(file_text(scratch_path("a b.csv")), "a\n1\n");
    assert_int_equal(symlink(path, scratch_path("link.csv")), 0);
    expect_failure(script_on(path, ".output link.csv"), 1, "is an open database");
    expect_failure(script_on(traced, ".attach t.db AS b\n.output t.db"), 1, "is an open database");
    expect_output(script_on(path, "SELECT hostname FROM trace"), "hostname\nbox\n");
}

static void another_database_is_attached_with_the_same_checks(void **state)
{
    (void)state;
    struct buffer bytes = {0};
    struct error error;
    assert_true(read_file(path, SIZE_MAX / 2, &bytes, &error));
    gzFile packed = gzopen(scratch_path("t.db.gz"), "wb");
    assert_int_equal(gzwrite(packed, bytes.data, (unsigned)bytes.length), bytes.length);
    gzclose(packed);
    buffer_free(&bytes);
    expect_output(script_on(traced, ".attach t.db.gz AS b\nSELECT name FROM b.threads;"),
                  "name\ninit\nworker\n");
    expect_contains(script_on(traced, ".attach t.db b\n.describe b.threads").out, "its last name");

    write_text("text.db", "not a database");
    expect_failure(script_on(traced, ".attach text.db AS b"), 1, "not an SQLite database");
    expect_failure(script_on(traced, ".attach t.db AS main"), 1, "already in use");
    expect_failure(script_on(traced, ".attach t.db AS b\nDELETE FROM b.threads;"), 1, "readonly");
    expect_failure(script_on(traced, ".attach t.db AS b\nATTACH 't.db' AS c;"), 1,
                   "not authorized");
    expect_contains(script_on(traced, ".attach t.db b\n.window 0 9\nSELECT dur FROM b.trace;").err,
                    "the window does not apply to the attached database b");
}

static void run_and_state_answer_as_their_commands_do(void **state)
{
    (void)state;
    struct outcome run =
        tracelite("run", traced, "cpu_by_thread", "--to", "60", "--param", "limit=5");
    expect_contains(run.out, "t10");
    expect_output(script_on(traced, ".window 0 60\n.run cpu_by_thread limit=5"), run.out);
    expect_output(script_on(traced, ".run"), tracelite("run", traced).out);
    expect_output(script_on(traced, ".state 50"), tracelite("state", traced, "50").out);
}

static void the_timer_speaks_on_standard_error(void **state)
{
    (void)state;
    struct outcome run = script_on(path, ".timer on\nSELECT 1 AS a;\n.timer off\nSELECT 2 AS b;");
    assert_string_equal(run.out, "a\n1\n\nb\n2\n");
    assert_true(starts_with(run.err, "Time: "));
    assert_string_equal(strchrnul(run.err, '\n'), "\n");
}

int main(void)
{
    path = sample_database("t.db", "");
    traced = index_script("0 cpu0 sw 0>10; 10 cpu0 call getpid 10; 100 cpu0 sw 10>0; 200 cpu0 mark")
                 ->path;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_script_prints_only_its_results),
        cmocka_unit_test(a_script_stops_at_its_first_error),
        cmocka_unit_test(parameters_are_set_listed_and_forgotten),
        cmocka_unit_test(a_window_clips_until_it_is_lifted),
        cmocka_unit_test(tables_are_listed_by_kind),
        cmocka_unit_test(every_column_of_every_relation_and_helper_is_described),
        cmocka_unit_test(comments_belong_to_the_column_before_them),
        cmocka_unit_test(scripts_nest_up_to_a_limit),
        cmocka_unit_test(output_never_replaces_an_open_database),
        cmocka_unit_test(another_database_is_attached_with_the_same_checks),
        cmocka_unit_test(run_and_state_answer_as_their_commands_do),
        cmocka_unit_test(the_timer_speaks_on_standard_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
