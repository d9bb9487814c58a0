/* A database of a later release is refused, and left alone, by every route. */
#include "common/memory.h"
#include "schema/format.h"
#include "shell/session/database.h"
#include "tests/support/every_command.h"
#include "tests/support/growth.h"
#include "tests/support/packing.h"
#include "tests/support/profiled.h"
#include "tests/support/scene.h"
#include "tests/support/with_helpers.h"

#define ADVICE "use a newer tracelite"

static const char *raising(void)
{
    return formatted("PRAGMA user_version = %d", format_version() + 1);
}

static void expect_refusal(struct outcome run, const char *line)
{
    if (run.status != 1 || !strstr(run.err, ADVICE) ||
        !strstr(run.err, formatted("format version %d", format_version() + 1))) {
        fail_msg("%s: status %d: %s", line, run.status, run.err);
    }
}

static void every_command_refuses_it(void **state)
{
    (void)state;
    const char *path = edited_copy(scene()->path, raising());
    const char *before = copy_of_file(path, "before.db");
    const char *trace = write_script("0 cpu0 mark");
    run_every_reader(path, expect_refusal);
    run_every_reader(gzipped(path), expect_refusal);
    run_every_writer(path, trace, expect_refusal);
    expect_refusal(tracelite("index", trace, "--follow", "-o", path), "--follow");

    /* As when it changes between two appends of --follow. */
    struct error error;
    const struct index_options options = INDEX_OPTIONS(trace, .output = path, .append = true);
    assert_int_equal(index_traces(&options, &error), INDEX_FAILED);
    expect_contains(error.message, ADVICE);
    assert_true(have_same_bytes(path, before));
}

static void a_version_that_is_only_in_the_wal_counts(void **state)
{
    (void)state;
    const char *path = edited_copy(scene()->path, "PRAGMA journal_mode = WAL");
    sqlite3 *writer = connect_and_run(path, raising());
    expect_refusal(tracelite("info", path), "info");
    expect_refusal(tracelite("note", path, "a remark"), "note");
    sqlite3_close(writer);
}

static void an_open_shell_notices_a_migration(void **state)
{
    (void)state;
    const char *path = edited_copy(scene()->path, "");
    struct error error;
    sqlite3 *shell = database_open(path, &error);
    database_let_go(shell);
    sqlite3_close(connect_and_run(path, raising()));
    assert_false(database_catch_up(shell, &error));
    expect_contains(error.message, ADVICE);
    sqlite3_close(shell);
}

static void the_extension_refuses_it(void **state)
{
    (void)state;
    static const char *const uses[] = {
        "* FROM syscalls_in(0, 9)",
        "* FROM cpu_usage(9)",
        "* FROM process_tree(1)",
        "* FROM call_tree('{}')",
        "fmt_stack(1, 0)",
        "to_ts('1ns')",
        "wall_time(0)",
        "window_end()",
    };
    const char *path = edited_copy(scene()->path, "");
    struct db *db = open_database(path);
    sqlite3_enable_load_extension(db->sql, 1);
    query_rows(db, "SELECT load_extension('" BUILD_FOLDER "/tracelite')");
    expect_rows(db, "SELECT count(*) FROM syscalls_in(0, 9)", "0");
    sqlite3_close(connect_and_run(path, raising()));
    expect_rows(db, "SELECT count(*) FROM trace", "1");
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        expect_sql_error(db, formatted("SELECT %s", uses[i]), ADVICE);
    }
}

static void a_version_that_never_was_is_refused(void **state)
{
    (void)state;
    expect_failure(tracelite("info", edited_copy(scene()->path, "PRAGMA user_version = 0")), 1,
                   "user_version is 0");
    expect_failure(tracelite("info", edited_copy(scene()->path, "PRAGMA user_version = -1")), 1,
                   "user_version is -1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_refuses_it),
        cmocka_unit_test(a_version_that_is_only_in_the_wal_counts),
        cmocka_unit_test(an_open_shell_notices_a_migration),
        cmocka_unit_test(the_extension_refuses_it),
        cmocka_unit_test(a_version_that_never_was_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
