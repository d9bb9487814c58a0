/*
 * This program stands for a later release: its made-up steps take the place of
 * schema/migrations.c. The built program, which it runs, is then the earlier release.
 */
#include <stdlib.h>
#include <sys/stat.h>

#include "common/sql.h"
#include "schema/format.h"
#include "shell/session/database.h"
#include "shell/session/session.h"
#include "tests/support/growth.h"
#include "tests/support/packing.h"
#include "tests/support/profiled.h"
#include "tests/support/with_helpers.h"

const char *const format_migrations[] = {
    "CREATE TABLE census AS SELECT count(*) AS threads FROM threads",
    "ALTER TABLE census ADD COLUMN twice INTEGER; UPDATE census SET twice = 2 * threads;"
    "CREATE TABLE last_step (n)",
    NULL,
};

#define CENSUS "SELECT threads, twice, user_version FROM census, pragma_user_version"

static const char *temporaries;

/* A file of version 1, changed by some SQL. */
static const char *old_file(const char *sql)
{
    static const char *path;
    if (!path) {
        path = scratch_path("old.db");
        assert_int_equal(tracelite("index", first_part(), "-o", path).status, 0);
    }
    return edited_copy(path, formatted("PRAGMA user_version = 1; %s", sql));
}

static int set_up(void **state)
{
    (void)state;
    temporaries = scratch_path("temporaries");
    return mkdir(temporaries, 0700) || setenv("TMPDIR", temporaries, 1);
}

static void expect_read(const char *path, const char *census)
{
    const char *before = copy_of_file(path, "before");
    struct session session;
    struct error error;
    assert_true(session_open(&session, path, NULL, &error));
    struct db db = {.sql = session.connection};
    expect_rows(&db, CENSUS, census);
    expect_rows(&db, "SELECT tid, cpu_dur FROM cpu_time_in(0, 150) ORDER BY 1", "10|100; 11|50");
    assert_true(session_attach(&session, path, "other", &error));
    expect_rows(&db, "SELECT count(*) FROM census NATURAL JOIN other.census", "1");
    assert_int_equal(entries_in(temporaries), 0);
    session_close(&session);
    assert_true(have_same_bytes(path, before));
}

static void a_reader_migrates_a_private_copy(void **state)
{
    (void)state;
    expect_read(old_file(""), "3|6|3");
    expect_read(gzipped(old_file("")), "3|6|3");
    expect_read(old_file("PRAGMA journal_mode = WAL"), "3|6|3");
}

static void only_the_later_steps_are_run(void **state)
{
    (void)state;
    expect_read(old_file("CREATE TABLE census AS SELECT 7 AS threads; PRAGMA user_version = 2"),
                "7|14|3");
}

static void a_change_and_its_migration_are_one_transaction(void **state)
{
    (void)state;
    const char *path = old_file("");
    const char *before = copy_of_file(path, "before");
    struct error error;
    assert_true(database_check_writable(path, &error));
    sqlite3 *abandoned = database_begin_change(path, &error);
    expect_rows(&(struct db){.sql = abandoned}, CENSUS, "3|6|3");
    sqlite3_close(abandoned);
    assert_true(have_same_bytes(path, before));

    sqlite3 *db = database_begin_change(path, &error);
    assert_true(sql_run(db, &error, "INSERT INTO notes (text) VALUES ('a'); COMMIT"));
    sqlite3_close(db);
    expect_rows(open_database(path), CENSUS ", notes", "3|6|3");
    expect_failure(tracelite("info", path), 1, "use a newer tracelite");
}

static void an_append_migrates_the_file(void **state)
{
    (void)state;
    const char *path = old_file("");
    assert_int_equal(append_trace(second_part(), .output = path), INDEX_EXTENDED);
    struct db *db = open_database(path);
    expect_rows(db, CENSUS, "3|6|3");
    expect_rows(db, "SELECT count(*) FROM context_switches", "5");
    expect_sound(db);
}

static const char *refusal_to_append(const char *path)
{
    const char *before = copy_of_file(path, "before");
    struct error error;
    const struct index_options options =
        INDEX_OPTIONS(second_part(), .output = path, .append = true);
    assert_int_equal(index_traces(&options, &error), INDEX_FAILED);
    assert_true(have_same_bytes(path, before));
    return formatted("%s", error.message);
}

static void a_failing_step_leaves_the_file_whole(void **state)
{
    (void)state;
    static const char cause[] = "from format version 2 to 3: table last_step already exists";
    const char *path = old_file("CREATE TABLE last_step (mine)");
    const char *before = copy_of_file(path, "before");
    struct error error;
    assert_null(database_open(path, &error));
    expect_contains(error.message, cause);
    assert_int_equal(entries_in(temporaries), 0);
    assert_null(database_begin_change(path, &error));
    expect_contains(error.message, cause);
    assert_true(have_same_bytes(path, before));
    expect_contains(refusal_to_append(path), cause);
}

static void a_file_with_an_old_resume_point_opens_but_does_not_grow(void **state)
{
    (void)state;
    const char *path = old_file("UPDATE resume_point SET version = version - 1");
    expect_contains(refusal_to_append(path), "index the trace again");
    expect_read(path, "3|6|3");
}

static void a_step_sets_off_no_trigger(void **state)
{
    (void)state;
    expect_read(old_file("CREATE TABLE census AS SELECT 7 AS threads; PRAGMA user_version = 2;"
                         "CREATE TRIGGER t AFTER UPDATE ON census BEGIN DELETE FROM census; END"),
                "7|14|3");
}

static void the_helpers_in_another_client_say_how_to_migrate(void **state)
{
    (void)state;
    struct db *db = open_database(old_file(""));
    add_helpers(db);
    expect_sql_error(db, "SELECT * FROM cpus_at(0)", "tracelite extract OLD.db -o NEW.db");
}

static void a_new_file_has_the_last_version(void **state)
{
    (void)state;
    expect_rows(index_trace(first_part()), "PRAGMA user_version", "3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_migrates_a_private_copy),
        cmocka_unit_test(only_the_later_steps_are_run),
        cmocka_unit_test(a_change_and_its_migration_are_one_transaction),
        cmocka_unit_test(an_append_migrates_the_file),
        cmocka_unit_test(a_failing_step_leaves_the_file_whole),
        cmocka_unit_test(a_file_with_an_old_resume_point_opens_but_does_not_grow),
        cmocka_unit_test(a_step_sets_off_no_trigger),
        cmocka_unit_test(the_helpers_in_another_client_say_how_to_migrate),
        cmocka_unit_test(a_new_file_has_the_last_version),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
