#include <dirent.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/sql.h"
#include "common/text.h"
#include "shell/extract/extract.h"
#include "tests/support/extracts.h"
#include "tests/support/scene.h"

static const char small_story[] = "0 cpu0 sw 0>10; 5 cpu0 enter read fd=3; 20 cpu0 sw 10>0";

static const char *changed_copy(const char *sql)
{
    const char *path = index_script(small_story)->path;
    sqlite3 *db = NULL;
    struct error error;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_true(sql_run(db, &error, "%s", sql));
    sqlite3_close(db);
    return path;
}

/* This fails if the schema gains a table that extracts do not know. */
static void with_nothing_left_out_it_has_every_row(void **state)
{
    (void)state;
    expect_same_relations(extracted(scene()->path), scene(), "'trace', 'sqlite_stat1'");
    struct db *odd = index_script("0 cpu0 app:a x=1 X=two list=[1,2]; 1 cpu0 app:a x=one;"
                                  "2 cpu0 app:b real:f64=0.1; 3 cpu0 app_a; 4 cpu0 rows _id=1");
    expect_same_relations(extracted(odd->path), odd, "'trace', 'sqlite_stat1'");
}

static void a_window_keeps_its_rows_and_says_where_it_came_from(void **state)
{
    (void)state;
    struct db *first = extracted(scene()->path, "--from", "35ms", "--to", "120ms");
    struct db *db = extracted(first->path, "--from", "50ms", "--to", "150ms");
    expect_rows(
        db, "SELECT from_ts, to_ts, kept_pid, is_redacted, extracted_from FROM trace",
        formatted("%s|NULL|0|%s\n%s", in_nanoseconds("50ms|120ms"), scene()->path, first->path));
    expect_rows(db, "SELECT ts, name, args ->> 'fd' FROM syscalls WHERE tid = 21",
                in_nanoseconds("40ms|write|3"));
    expect_rows(db, "SELECT text FROM strings WHERE text IN ('/data', '/missing')", "/data");
    expect_rows(db, "SELECT table_name FROM event_types WHERE name = 'module_load'", "NULL");
    expect_rows(db, "SELECT count FROM relation_counts WHERE name = 'syscalls'", "3");
    expect_contains(tracelite("info", db->path).out, "extracted from");
    expect_contains(tracelite("query", db->path, "SELECT count(*) FROM syscalls").err,
                    "reaches past 0.050000000s to 0.120000000s");
    expect_analyses_run(scene()->path, db->path, "20");
}

static void analyses_that_look_back_agree_with_the_whole(void **state)
{
    (void)state;
    static const char *const names[] = {"migrations", "preemption", "process_tree", "file_io"};
    struct db *db = extracted(scene()->path, "--from", "120ms");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *expected =
            printed_rows(tracelite("run", scene()->path, names[i], "--from", "120ms"));
        assert_string_not_equal(expected, "");
        assert_string_equal(printed_rows(tracelite("run", db->path, names[i])), expected);
    }
}

static void raw_events_can_be_thinned_again_and_again(void **state)
{
    (void)state;
    struct db *db = extracted(scene()->path, "--events", "sched_s*, *_read");
    expect_rows(db, "SELECT DISTINCT name FROM syscalls WHERE args IS NOT NULL", "read");
    db = extracted(db->path, "--events", "sched_*");
    expect_rows(db, "SELECT DISTINCT name, kept_events FROM events, trace",
                "sched_switch|sched_switch");
    db = extracted(db->path, "--events", "none");
    expect_rows(db, "SELECT kept_events, (SELECT count(*) FROM events) FROM trace", "none|0");
    expect_rows(db, "SELECT count(*), count(event_id) FROM syscall_rows", "7|0");
}

static void other_processes_are_unknown_and_never_idle(void **state)
{
    (void)state;
    struct db *db = extracted(scene()->path, "--pid", "20");
    expect_rows(db, "SELECT DISTINCT pid FROM cpu_slices UNION SELECT pid FROM syscalls", "20");
    expect_rows(db, "SELECT tid, cpu_dur FROM cpu_time_in('20ms', '160ms') ORDER BY 1",
                in_nanoseconds("20|32ms; 21|92ms"));
    expect_rows(db, "SELECT tid, mode FROM cpus_at('120ms')", "NULL|unknown; NULL|unknown");
    expect_rows(db, "SELECT busy, unknown = dur FROM cpu_usage(ms(100)) GROUP BY 1, 2", "NULL|1");
    expect_rows(db, "SELECT busy, unknown = dur FROM cpu_usage(77777) GROUP BY 1, 2", "NULL|1");
    expect_rows(db, "SELECT sum(calls) FROM syscall_summary", "6");
    expect_contains(printed_rows(tracelite("run", db->path, "process_tree")), "10|sh|||||0");
    expect_contains(tracelite("info", db->path).out, "every process other than pid 20");
    expect_contains(tracelite("query", db->path, "SELECT count(*) FROM cpu_slices").err,
                    "keeps only the process with pid 20");
    expect_analyses_run(scene()->path, db->path, "20");

    db = extracted(scene()->path, "--pid", "10", "--from", "50ms", "--to", "60ms");
    expect_rows(db, "SELECT tid, state, syscall FROM threads_at('55ms')", "10|sleeping|wait4");
    expect_rows(extracted(db->path, "--to", "55ms"), "SELECT kept_pid FROM trace", "10");
}

static void every_life_of_a_pid_is_kept(void **state)
{
    (void)state;
    struct db *whole = index_script("0 cpu0 sw 0>1; 1 cpu0 fork 1>5; 2 cpu0 sw 1>5; 3 cpu0 exit 5;"
                                    "4 cpu0 sw 5>1 X; 5 cpu0 free 5; 6 cpu0 fork 1>5;"
                                    "7 cpu0 sw 1>5; 9 cpu0 sw 5>1; 10 cpu0 mark");
    expect_rows(extracted(whole->path, "--pid", "5"),
                "SELECT count(DISTINCT process_id), sum(dur) FROM cpu_slices", "2|4");
}

static void a_gzipped_extract_is_read_like_any_other(void **state)
{
    (void)state;
    const char *packed = scratch_path("small.db.gz");
    expect_contains(tracelite("extract", scene()->path, "-o", packed).err, "kB to ");
    assert_memory_equal(file_text(packed), "\x1f\x8b", 2);
    expect_rows(extracted(packed), "SELECT hostname FROM trace", "stage");
}

static void none_of_the_input_s_sql_is_carried_over(void **state)
{
    (void)state;
    struct db *db = extracted(changed_copy("CREATE VIEW foreign_view AS SELECT 1;"
                                           "CREATE TRIGGER foreign_trigger AFTER INSERT ON notes"
                                           " BEGIN DELETE FROM trace; END"));
    expect_rows(db, "SELECT name FROM sqlite_schema WHERE name GLOB 'foreign*'", "");
}

static int files_in(const char *folder)
{
    DIR *entries = opendir(folder);
    int count = -2;
    while (entries && readdir(entries)) {
        count++;
    }
    assert_true(entries && closedir(entries) == 0);
    return count;
}

static void a_refusal_leaves_nothing_behind(void **state)
{
    (void)state;
    const char *folder = scratch_path("outputs");
    assert_int_equal(mkdir(folder, 0700), 0);
    const char *out = scratch_path("outputs/x.db.gz");
    const char *in = scene()->path;
    const char *part = extracted(in, "--pid", "20", "--from", "50ms", "--to", "60ms")->path;
#define REFUSED(cause, ...) expect_failure(tracelite("extract", "-o", out, __VA_ARGS__), 1, cause)
    REFUSED("the window is empty", in, "--from", "5ms", "--to", "5ms");
    REFUSED("keeps only 0.050000000s to 0.060000000s", part, "--from", "70ms");
    REFUSED("0.200000000s", in, "--from", "1s");
    REFUSED("no process has pid 21", in, "--pid", "21");
    REFUSED("alive in the window", in, "--pid", "20", "--to", "2ms");
    REFUSED("keeps only the process with pid 20", part, "--pid", "10");
    REFUSED("No such file", scratch_path("absent.db"));
    REFUSED("no such table", changed_copy("DROP TABLE signal_rows"));
    REFUSED("--events none",
            changed_copy("UPDATE event_layouts SET field_columns = '{\"a\":\"absent\"}'"));
    REFUSED("malformed JSON", changed_copy("UPDATE event_layouts SET field_columns = '{'"));
    REFUSED("not a name", changed_copy("ALTER TABLE event_sched_switch ADD COLUMN \"a\"\"); --\""));
    expect_failure(tracelite("extract", in), 2, "needs -o");
    expect_failure(tracelite("extract", in, "-o", out, "--events", "none,a"), 2, "part of a list");
    expect_failure(tracelite("extract", in, "-o", folder, "--force"), 1, "it is a folder");
    expect_failure(tracelite("extract", in, "-o", scratch_path("no/x.db")), 1, "cannot create");

    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){50000, usual.rlim_max}), 0);
    struct outcome run = tracelite("extract", in, "-o", out);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    expect_failure(run, 1, "while writing the output");
    assert_int_equal(files_in(folder), 0);
}

/* A connection has read its schema long before, so no damage to a file fails just this look-up. */
static int spoil_look_up(unsigned event, void *db, void *statement, void *detail)
{
    (void)detail;
    const char *sql = sqlite3_sql(statement);
    if (sql && starts_with(sql, "SELECT sql FROM main.sqlite_schema")) {
        sqlite3_limit(db, SQLITE_LIMIT_LENGTH, event == SQLITE_TRACE_STMT ? 1 : INT_MAX);
    }
    return 0;
}

static int watch_connection(sqlite3 *db, char **message, const struct sqlite3_api_routines *api)
{
    (void)message;
    (void)api;
    return sqlite3_trace_v2(db, SQLITE_TRACE_STMT | SQLITE_TRACE_PROFILE, spoil_look_up, db);
}

/* Without its comment, a column of JSON would pass for text. */
static void comments_that_cannot_be_read_are_an_error(void **state)
{
    (void)state;
    const char *input = index_script("0 cpu0 app:event_with_a_long_name list=[1,2]")->path;
    const char *out = scratch_path("uncommented.db");
    write_test_file(out, "", 0);
    struct error error;
    assert_int_equal(sqlite3_auto_extension((void (*)(void))watch_connection), SQLITE_OK);
    bool done = extract_into(&(struct extract_request){.input = input}, out, &error);
    sqlite3_cancel_auto_extension((void (*)(void))watch_connection);
    assert_false(done);
    expect_contains(error.message, "in event_app_event_with_a_long_name: string or blob too big");
}

static void only_force_replaces_and_never_the_input(void **state)
{
    (void)state;
    const char *out = scratch_path("taken.db");
    write_test_file(out, "mine", 4);
    expect_failure(tracelite("extract", scene()->path, "-o", out), 1, "--force");
    expect_failure(tracelite("extract", scene()->path, "-o", out, "--force", "--pid=9"), 1,
                   "pid 9");
    assert_string_equal(file_text(out), "mine");
    assert_int_equal(tracelite("extract", scene()->path, "-o", out, "--force").status, 0);
    const char *alias = scratch_path("alias.db");
    assert_int_equal(symlink(out, alias), 0);
    expect_failure(tracelite("extract", alias, "-o", out, "--force"), 1, "it is the input");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_nothing_left_out_it_has_every_row),
        cmocka_unit_test(a_window_keeps_its_rows_and_says_where_it_came_from),
        cmocka_unit_test(analyses_that_look_back_agree_with_the_whole),
        cmocka_unit_test(raw_events_can_be_thinned_again_and_again),
        cmocka_unit_test(other_processes_are_unknown_and_never_idle),
        cmocka_unit_test(every_life_of_a_pid_is_kept),
        cmocka_unit_test(a_gzipped_extract_is_read_like_any_other),
        cmocka_unit_test(none_of_the_input_s_sql_is_carried_over),
        cmocka_unit_test(a_refusal_leaves_nothing_behind),
        cmocka_unit_test(comments_that_cannot_be_read_are_an_error),
        cmocka_unit_test(only_force_replaces_and_never_the_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
