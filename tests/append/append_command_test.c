/* index --append on a recording with rotation: what it gives, keeps and refuses. */
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/support/console.h"
#include "tests/support/growth.h"

#define append(trace, path, ...) tracelite("index", trace, "--append", "-o", path, __VA_ARGS__)

static const char *whole(void)
{
    const char *path = scratch_path("whole.db");
    append_trace(rotated_session(), .output = path);
    return path;
}

/* A database of the first chunk alone, made without --append. */
static const char *begun(const char *name)
{
    static const char *path;
    if (!path) {
        path = scratch_path("begun.db");
        expect_output(tracelite("index", rotated_chunk(0), "-o", path, "-q"), "");
    }
    return copy_of_file(path, name);
}

static const char *changed(const char *sql)
{
    const char *path = begun("changed.db");
    sqlite3_close(connect_and_run(path, sql));
    return path;
}

static void expect_refusal(const char *path, const char *cause)
{
    const char *before = copy_of_file(path, "before.db");
    expect_failure(append(rotated_chunk(1), path, "-q"), 1, cause);
    assert_true(have_same_bytes(path, before));
}

static void chunks_appended_one_by_one_give_the_rows_of_the_whole(void **state)
{
    (void)state;
    const char *path = scratch_path("one-by-one.db");
    expect_output(append(rotated_chunk(0), path, "-q"), "");
    expect_output(append(rotated_chunk(1), path, "-q"), "");
    const char *summary = append(rotated_chunk(2), path, "-j1").err;
    expect_contains(summary, "Appended to ");
    expect_contains(summary, "The file has ");
    assert_null(strstr(summary, "events/s"));
    expect_same_as_whole(path, whole());

    struct db *db = open_database(path);
    expect_rows(db, "SELECT source FROM trace",
                formatted("%s\n%s\n%s", rotated_chunk(0), rotated_chunk(1), rotated_chunk(2)));
    /* A plain index leaves the few longest intervals out of its counts. */
    const char *sizes = "SELECT tbl, idx, CAST(stat AS INTEGER), stat GLOB '* sz=*'"
                        " FROM sqlite_stat1 WHERE idx IS NOT 'syscall_rows' ORDER BY 1, 2";
    expect_rows(db, sizes, query_rows(open_database(whole()), sizes));
}

static void the_whole_folder_adds_only_what_is_new_and_keeps_what_users_added(void **state)
{
    (void)state;
    const char *path = changed("CREATE TABLE own_table AS SELECT 7 AS seven;"
                               "CREATE INDEX own_index ON syscall_rows (dur);"
                               "CREATE INDEX own_typed ON event_sched_switch (next_tid);"
                               "CREATE TRIGGER own_trigger AFTER DELETE ON threads"
                               " BEGIN DELETE FROM notes; END; VACUUM");
    expect_output(tracelite("note", path, "look here"), "");
    assert_int_equal(append_trace(rotated_session(), .output = path), INDEX_EXTENDED);
    expect_same_as_whole(path, whole());
    expect_rows(open_database(path),
                "SELECT text, seven, (SELECT count(*) FROM sqlite_schema WHERE name GLOB 'own_*')"
                " FROM notes, own_table",
                "look here|7|4");

    const char *before = copy_of_file(path, "before.db");
    assert_int_equal(append_trace(rotated_chunk(1), .output = path), INDEX_UNCHANGED);
    struct outcome run = append(rotated_session(), path, "--events=all");
    assert_int_equal(run.status, 0);
    expect_contains(run.err, "Nothing is new");
    assert_true(have_same_bytes(path, before));
}

static void options_are_those_that_the_file_was_made_with(void **state)
{
    (void)state;
    static const char *const others[][2] = {
        {"--events=none", "with --events 'irq_*', not 'none'"},
        {"--from=2s", "with --from '1s', not '2s'"},
        {"--checkpoint-every=9", "with --checkpoint-every '5000', not '9'"},
        {"--arch=x86_64", "without --arch"},
        {"--sysroot=.", "without --sysroot"},
        {"--kallsyms=k", "without --kallsyms"},
    };
    const char *paths[] = {scratch_path("options.db"), scratch_path("options-whole.db")};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        append_trace(i ? rotated_session() : rotated_chunk(0), .output = paths[i],
                     .events = "irq_*", .from = "1s", .checkpoint_every = 5000);
    }
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        expect_failure(append(rotated_session(), paths[0], others[i][0]), 1, others[i][1]);
    }
    expect_failure(append(rotated_session(), paths[0], "--force"), 2, "--force");
    expect_failure(append(rotated_session(), paths[0], "--to=5s"), 2, "--to");
    expect_output(append(rotated_session(), paths[0], "-q", "--from=1s"), "");
    expect_same_as_whole(paths[0], paths[1]);
}

static void a_file_that_cannot_grow_is_refused_with_the_cause(void **state)
{
    (void)state;
    const char *path = scratch_path("extract.db");
    assert_int_equal(tracelite("extract", begun("source.db"), "--to=1ms", "-o", path).status, 0);
    expect_rows(open_database(path), "SELECT count(*) FROM resume_point", "0");
    expect_refusal(path, "it is an extract");

    const char *trace = write_script("0 cpu0 sw 0>10; 100 cpu0 sw 10>0");
    expect_refusal(index_trace(trace, .to = "50")->path, "it was indexed with --to");
    expect_refusal(index_trace(trace, .reader = READER_BABELTRACE)->path, "the native reader");
    expect_refusal(index_trace(trace)->path, "another");
    expect_contains(append(trace, scratch_path("bt.db"), "--reader=babeltrace").err, "cannot grow");

    write_test_file(scratch_path("text.db"), "hello", 5);
    expect_refusal(scratch_path("text.db"), "not an SQLite database");
    assert_int_equal(chmod(begun("fixed.db"), 0444), 0);
    expect_refusal(scratch_path("fixed.db"), "it is read-only");
}

static void a_changed_point_or_table_is_refused(void **state)
{
    (void)state;
    static const char *const changes[][2] = {
        {"UPDATE resume_point SET version = 99", "version 99"},
        {"UPDATE resume_point SET state = substr(state, 1, length(state) - 4) || 'abcd'",
         "checksum"},
        {"UPDATE resume_point SET state = substr(state, 1, 500)", "cut short"},
        {"UPDATE resume_point SET state = NULL", "damaged"},
        {"DELETE FROM resume_point", "has been removed"},
        {"DROP TABLE resume_point", "no resume point"},
        {"ALTER TABLE event_sched_switch ADD mine", "altered or dropped"},
        {"ALTER TABLE threads ADD mine", "in threads"},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        expect_refusal(changed(changes[i][0]), changes[i][1]);
    }
}

static void an_open_shell_sees_the_new_rows_and_the_new_span(void **state)
{
    (void)state;
    const char *path = begun("watched.db");
    const char *question = "SELECT 'is ' || to_ts(1e18) || ' ' || (SELECT count(*)"
                           " FROM context_switches_in(0, 1e18)) || '!';\r";
    const char *answer = "SELECT 'is ' || dur || ' ' || (SELECT count(*) FROM context_switches)"
                         " || '!' FROM trace";
    struct console *console = console_start(200, "shell", path);
    for (size_t chunk = 0; chunk < 2; chunk++) {
        console_await(console, "tracelite> ");
        append_trace(rotated_chunk(chunk), .output = path);
        console_type(console, question);
        console_await(console, query_rows(open_database(path), answer));
    }
    console_await(console, "tracelite> ");
    console_type(console, ".quit\r");
    assert_int_equal(console_close(console), 0);
}

int main(void)
{
    setenv("XDG_STATE_HOME", scratch_path("state"), 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_appended_one_by_one_give_the_rows_of_the_whole),
        cmocka_unit_test(the_whole_folder_adds_only_what_is_new_and_keeps_what_users_added),
        cmocka_unit_test(options_are_those_that_the_file_was_made_with),
        cmocka_unit_test(a_file_that_cannot_grow_is_refused_with_the_cause),
        cmocka_unit_test(a_changed_point_or_table_is_refused),
        cmocka_unit_test(an_open_shell_sees_the_new_rows_and_the_new_span),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
