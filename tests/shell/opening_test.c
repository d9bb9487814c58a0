#include "tests/support/program.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/packing.h"
#include "tests/support/sample_database.h"

static struct outcome read_host(const char *path)
{
    return tracelite("query", path, "SELECT hostname FROM trace");
}

static const char *cut(const char *path, off_t bytes_lost)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(truncate(path, status.st_size - bytes_lost), 0);
    return path;
}

static void reading_leaves_no_side_files(void **state)
{
    (void)state;
    const char *folder = scratch_path("folder");
    assert_int_equal(mkdir(folder, 0700), 0);
    const char *odd = sample_database("folder/a b?mode=rw#%41 é'.db", "");
    const char *wal = sample_database("folder/wal.db", "PRAGMA journal_mode = WAL");
    expect_output(read_host(wal), "hostname\nbox\n");
    assert_int_equal(entries_in(folder), 2);
    assert_int_equal(chmod(folder, 0500), 0);
    struct outcome run = read_host(odd);
    assert_int_equal(chmod(folder, 0700), 0);
    expect_output(run, "hostname\nbox\n");

    sample_database(":memory:", "");
    struct setting inside = {.folder = scratch_path(".")};
    expect_output(tracelite_with(inside, "query", ":memory:", "SELECT events FROM trace"),
                  "events\n12000\n");
}

static void a_gzipped_database_is_read_and_leaves_nothing(void **state)
{
    (void)state;
    const char *packed = gzipped(sample_database("packed.db", ""));
    const char *temporaries = scratch_path("temporaries");
    assert_int_equal(mkdir(temporaries, 0700), 0);
    setenv("TMPDIR", temporaries, 1);
    expect_output(read_host(packed), "hostname\nbox\n");
    expect_contains(tracelite("info", packed).out, "box");
    expect_failure(read_host(cut(packed, 4)), 1, "gzip data is cut short");
    expect_failure(read_host(gzipped(cut(sample_database("short.db", ""), 4096))), 1,
                   "it is cut short");
    assert_int_equal(entries_in(temporaries), 0);
}

static void what_is_not_our_database_is_refused_with_the_cause(void **state)
{
    (void)state;
    const char *text = scratch_path("text");
    expect_failure(read_host(text), 1, "No such file");
    assert_int_equal(access(text, F_OK), -1);
    expect_failure(read_host(scratch_path(".")), 1, "it is a folder");
    write_test_file(text, "", 0);
    expect_failure(read_host(text), 1, "it is empty");
    write_test_file(text, "SQLite format 3\0\x10", 17);
    expect_failure(read_host(text), 1, "cut short");
    write_test_file(text, "hello", 5);
    expect_failure(read_host(text), 1, "not an SQLite database");
    expect_failure(read_host(gzipped(text)), 1, "not an SQLite database");
    expect_failure(read_host(sample_database("other.db", "PRAGMA application_id = 0")), 1,
                   "not a tracelite one");
    expect_failure(read_host(sample_database("newer.db", "PRAGMA user_version = 999")), 1,
                   "use a newer tracelite");
    expect_failure(read_host(cut(sample_database("cut.db", ""), 1)), 1, "it is cut short");
    expect_failure(tracelite("info", sample_database("part.db", "DROP TABLE capabilities")), 1,
                   "no such table: capabilities");
}

static void sql_can_neither_write_files_nor_load_code(void **state)
{
    (void)state;
    const char *path =
        sample_database("guarded.db", "CREATE VIEW trap AS SELECT load_extension('none');"
                                      "CREATE VIEW made AS SELECT json_object('a', 1) AS j");
    const char *target = scratch_path("target.db");
    expect_failure(tracelite("query", path, formatted("VACUUM INTO '%s'", target)), 1,
                   "other files");
    expect_failure(tracelite("query", path, formatted("ATTACH '%s' AS t", target)), 1,
                   "other files");
    assert_int_equal(access(target, F_OK), -1);
    expect_failure(tracelite("query", path, "PRAGMA journal_mode = WAL"), 1, "not authorized");
    expect_failure(tracelite("query", path, "SELECT * FROM trap"), 1, "load_extension");
    expect_failure(tracelite("query", path, "SELECT load_extension('none')"), 1, "not authorized");
    expect_output(tracelite("query", path, "SELECT key, value FROM made, json_each(j)"),
                  "key,value\na,1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_leaves_no_side_files),
        cmocka_unit_test(a_gzipped_database_is_read_and_leaves_nothing),
        cmocka_unit_test(what_is_not_our_database_is_refused_with_the_cause),
        cmocka_unit_test(sql_can_neither_write_files_nor_load_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
