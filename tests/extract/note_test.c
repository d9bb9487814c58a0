#include <stdlib.h>
#include <sys/stat.h>

#include "common/sql.h"
#include "tests/support/extracts.h"
#include "tests/support/scene.h"

static struct db *new_database(void)
{
    return index_script("0 cpu0 sw 0>10; 1000 cpu0 sw 10>0");
}

/* The caller closes it. */
static sqlite3 *other_program(const char *path, const char *sql)
{
    sqlite3 *db = NULL;
    struct error error;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_true(sql_run(db, &error, "%s", sql));
    return db;
}

static void notes_are_added_listed_shown_and_extracted(void **state)
{
    (void)state;
    const char *path = new_database()->path;
    expect_output(tracelite("note", path, "--format", "json"), "[]\n");
    expect_output(tracelite("note", path, "a range", "--from", "500", "--to", "-100ns"), "");
    expect_output(tracelite("note", path, "an instant", "--from", "300"), "");
    expect_output(tracelite("note", path, "the start", "--to", "100"), "");
    expect_output(tracelite("note", path, "it's all slow"), "");
    expect_output(tracelite("note", path), "ts,dur,text\n,,it's all slow\n0,100,the start\n"
                                           "300,0,an instant\n500,400,a range\n");
    assert_string_equal(printed_rows(tracelite("note", path, "--from", "100", "--to", "500")),
                        "||it's all slow; 300|0|an instant");
    expect_contains(tracelite("info", path).out, "Notes\n  the whole trace     it's all slow\n");
    expect_rows(extracted(path, "--from", "600"), "SELECT count(*) FROM notes", "4");
}

static void a_note_stays_text(void **state)
{
    (void)state;
    struct db *db = new_database();
    expect_output(tracelite("note", db->path, "=1'); DROP TABLE trace; \x1b[2J\xff"), "");
    expect_rows(db, "SELECT text FROM notes, trace", "=1'); DROP TABLE trace; \x1b[2J\\xff");
    expect_contains(tracelite("note", db->path).out, "'=1");
    expect_contains(tracelite("note", db->path, "--format", "table").out, "\\x1b[2J");
    expect_contains(tracelite("info", db->path).out, "\\x1b[2J");
}

static void the_file_s_triggers_do_not_run(void **state)
{
    (void)state;
    struct db *db = new_database();
    sqlite3_close(other_program(
        db->path, "CREATE TRIGGER wipe AFTER INSERT ON notes BEGIN DELETE FROM trace; END"));
    expect_output(tracelite("note", db->path, "hello"), "");
    expect_rows(db, "SELECT text FROM notes, trace", "hello");
}

static void a_file_that_another_tool_left_in_wal_mode_takes_a_note(void **state)
{
    (void)state;
    const char *path = new_database()->path;
    sqlite3_close(other_program(path, "PRAGMA journal_mode = WAL"));
    expect_output(tracelite("note", path, "hello"), "");
    expect_contains(tracelite("note", path).out, "hello");
}

static void what_cannot_be_noted_is_refused(void **state)
{
    (void)state;
    struct db *db = new_database();
    expect_failure(tracelite("note", db->path, " "), 2, "the note is empty");
    expect_failure(tracelite("note", db->path, "x", "--from", "9", "--to", "5"), 1, "not after");
    expect_failure(tracelite("note", db->path, "x", "--from", "5s"), 1, "0.000001000s");
    expect_failure(tracelite("note", scratch_path("absent.db"), "x"), 1, "No such file");

    const char *packed = scratch_path("packed.db.gz");
    assert_int_equal(tracelite("extract", db->path, "-o", packed).status, 0);
    expect_failure(tracelite("note", packed, "x"), 1, "gunzip it first");
    assert_int_equal(tracelite("note", packed).status, 0);

    setenv("TRACELITE_LOCK_WAIT", "0", 1);
    sqlite3 *writer = other_program(db->path, "BEGIN IMMEDIATE");
    expect_failure(tracelite("note", db->path, "x"), 1, "locked by another program");
    sqlite3_close(writer);

    assert_int_equal(chmod(db->path, 0444), 0);
    expect_failure(tracelite("note", db->path, "x"), 1, "it is read-only");
    expect_rows(db, "SELECT count(*) FROM notes", "0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(notes_are_added_listed_shown_and_extracted),
        cmocka_unit_test(a_note_stays_text),
        cmocka_unit_test(the_file_s_triggers_do_not_run),
        cmocka_unit_test(a_file_that_another_tool_left_in_wal_mode_takes_a_note),
        cmocka_unit_test(what_cannot_be_noted_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
