#include "tests/support/growth.h"

#include <stdio.h>
#include <unistd.h>

#include <glob.h>

#include "common/io.h"

enum {
    MAX_FILE_BYTES = 256 * 1024 * 1024,
};

enum index_outcome append_with(struct index_options options)
{
    struct error error;
    enum index_outcome outcome = index_traces(&options, &error);
    if (outcome == INDEX_FAILED) {
        fail_msg("%s", error.message);
    }
    return outcome;
}

void expect_same_as_whole(const char *path, const char *whole_path)
{
    static const char *const questions[] = {
        "SELECT type, name, sql FROM sqlite_schema WHERE name NOT GLOB 'own_*' ORDER BY name",
        ("SELECT start_ns, clock_ns, start_time, dur, hostname, kernel, arch, tracer, format, cpus,"
         " events, lost_events, kept_events, from_ts, to_ts FROM trace"),
        "SELECT rowid, * FROM data_issues",
    };
    struct db *db = open_database(path);
    struct db *whole = open_database(whole_path);
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        expect_rows(db, questions[i], query_rows(whole, questions[i]));
    }
    /* Views of the same text over the same rows need no comparing. */
    expect_same_relations(db, whole,
                          "SELECT name FROM main.sqlite_schema WHERE type = 'view' OR name GLOB"
                          " 'own_*' OR name IN ('trace', 'notes', 'sqlite_stat1')");
    expect_rows(db, "PRAGMA integrity_check", "ok");
}

const char *rotated_session(void)
{
    static const char *path;
    return path = path ? path : unpack_recording("lttng-rotated");
}

const char *rotated_chunk(size_t number)
{
    glob_t chunks;
    assert_int_equal(glob(formatted("%s/archives/*", rotated_session()), 0, NULL, &chunks), 0);
    assert_true(number < chunks.gl_pathc);
    const char *path = formatted("%s", chunks.gl_pathv[number]);
    globfree(&chunks);
    return path;
}

static struct buffer bytes_of(const char *path)
{
    struct buffer bytes = {0};
    struct error error;
    assert_true(read_file(path, MAX_FILE_BYTES, &bytes, &error));
    return bytes;
}

/* A script's trace takes its identity from the folder that it is written in. */
static const char *part(const char *name, const char *script)
{
    const char *path = scratch_path(name);
    if (access(path, F_OK) != 0) {
        write_script_to(scratch_path("part"), script);
        assert_int_equal(rename(scratch_path("part"), path), 0);
    }
    return path;
}

const char *first_part(void)
{
    return part("first-part", "0 cpu0 sw 0>10; 100 cpu0 sw 10>11; 200 cpu0 sw 11>10");
}

const char *second_part(void)
{
    return part("second-part", "300 cpu0 sw 10>12; 400 cpu0 sw 12>10");
}

const char *copy_of_file(const char *path, const char *name)
{
    struct buffer bytes = bytes_of(path);
    write_test_file(scratch_path(name), bytes.data, bytes.length);
    buffer_free(&bytes);
    return scratch_path(name);
}

bool have_same_bytes(const char *path, const char *other_path)
{
    struct buffer one = bytes_of(path);
    struct buffer other = bytes_of(other_path);
    bool is_same = one.length == other.length && memcmp(one.data, other.data, one.length) == 0;
    buffer_free(&one);
    buffer_free(&other);
    return is_same;
}

sqlite3 *connect_and_run(const char *path, const char *sql)
{
    sqlite3 *connection = NULL;
    assert_int_equal(sqlite3_open(path, &connection), SQLITE_OK);
    if (sqlite3_exec(connection, sql, NULL, NULL, NULL) != SQLITE_OK) {
        fail_msg("%s: %s", sql, sqlite3_errmsg(connection));
    }
    return connection;
}
