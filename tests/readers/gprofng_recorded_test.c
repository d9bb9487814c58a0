/*
 * Real experiments: four that are kept with gprofng's own reports of them, and one that is recorded
 * here. Of the binaries that the four archived, only the program's is kept.
 */
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/temporary.h"
#include "indexer/readers/unpack/archive.h"
#include "tests/programs/leaky.h"
#include "tests/support/program.h"
#include "tests/support/transcript.h"

#define RECORDINGS SOURCE_FOLDER "/tests/traces/gprofng.tar.xz"

/* The rows of a relation that have the function %s anywhere in their stack. */
#define UNDER_FUNCTION " JOIN stacks s ON s.id = stack_id WHERE instr(';' || text || ';', ';%s;')"

static char *recordings;

static int unpack(void **state)
{
    (void)state;
    struct error error;
    return unpack_archive(RECORDINGS, RECORDINGS, &recordings, &error) != UNPACKED;
}

static int remove_unpacked(void **state)
{
    (void)state;
    temporary_remove(recordings);
    return 0;
}

static struct db *index_recording(const char *name)
{
    return index_trace(path_in(recordings, name), .sysroot = new_scratch_folder());
}

/* The numbers on the first line that has `marker`, up to its end, as one expected row. */
static const char *numbers_before(const char *text, const char *marker)
{
    const char *end = strstr(text, marker);
    assert_non_null(end);
    const char *at = memrchr(text, '\n', (size_t)(end - text));
    const char *row = "";
    for (char *next = NULL; (at += strcspn(at, "0123456789")) < end; at = next) {
        row = formatted("%s%s%.3f", row, *row ? "|" : "", strtod(at, &next));
    }
    return row;
}

static const char *report_row(const char *report, const char *function)
{
    return numbers_before(file_text(path_in(recordings, report)), formatted(" %s\n", function));
}

/* The number after the first `label` that follows `heading`. */
static double figure_in(const char *report, const char *heading, const char *label)
{
    const char *section = strstr(file_text(path_in(recordings, report)), heading);
    const char *at = section ? strstr(section, label) : NULL;
    assert_non_null(at);
    return at ? strtod(at + strlen(label), NULL) : 0;
}

static void cpu_time_is_as_in_the_function_report(void **state)
{
    (void)state;
    static const char *const functions[] = {"main", "child_work", "hot_three_parts",
                                            "hot_one_part"};
    struct db *db = index_recording("clock");
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        const char *sql = formatted(
            "SELECT printf('%%.3f|%%.3f|%%.3f|%%.3f', own / 1e9, round(100 * own / whole, 2),"
            " total / 1e9, round(100 * total / whole, 2)) FROM (SELECT total(weight) AS total,"
            " total(weight * (s.name = '%s')) AS own, (SELECT total(weight) FROM samples) AS whole"
            " FROM samples" UNDER_FUNCTION ")",
            functions[i], functions[i]);
        expect_rows(db, sql, report_row("clock/functions.txt", functions[i]));
    }
    expect_contains(buffer_string(&db->warnings), "clock samples are unreliable");
    expect_rows(db, "SELECT tracer, cpus, kernel, arch FROM trace",
                "gprofng 2.40.00|2|6.1.0-50-cloud-amd64|x86_64");
    expect_rows(db, "SELECT how_to_record FROM capabilities WHERE name = 'file_io'",
                "gprofng collect app -i on PROGRAM");
    expect_rows(db, "SELECT count(*) FROM capabilities WHERE how_to_record GLOB 'trace-cmd*'", "0");
}

/* Both count the block of 301 bytes that leak_grown() resized, as its realloc does not name it. */
static void the_heap_is_as_in_the_leak_report(void **state)
{
    (void)state;
    static const char *const functions[] = {
        "main", "leak_small", "leak_zeroed", "leak_grown", "leak_in_child", "churn", "worker"};
    struct db *db = index_recording("heap");
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        const char *sql = formatted(
            "SELECT printf('%%.3f|%%.3f|%%.3f|%%.3f', total(bytes * (freed_ts IS NULL)),"
            " total(freed_ts IS NULL), total(bytes), count(*)) FROM allocations" UNDER_FUNCTION,
            functions[i]);
        expect_rows(db, sql, report_row("heap/functions.txt", functions[i]));
    }
    expect_rows(db,
                "SELECT count(DISTINCT stack_id), count(*), sum(bytes) FROM allocations"
                " WHERE freed_ts IS NULL",
                formatted("%.0f|%.0f|%.0f", figure_in("heap/leaks.txt", "Summary", "Leaks ="),
                          figure_in("heap/leaks.txt", "Summary", "Instances ="),
                          figure_in("heap/leaks.txt", "Summary", "Leaked =")));
    expect_contains(buffer_string(&db->warnings), "which block a realloc replaced (1 call)");
}

static void io_is_as_in_the_io_report(void **state)
{
    (void)state;
    static const char *const calls[][2] = {{"read", "Read Statistics"},
                                           {"write", "Write Statistics"}};
    struct db *db = index_recording("io");
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        const char *heading = calls[i][1];
        expect_rows(db,
                    formatted("SELECT count(*), sum(ret), printf('%%.6f', sum(dur) / 1e9)"
                              " FROM syscalls WHERE name = '%s'",
                              calls[i][0]),
                    formatted("%.0f|%.0f|%.6f", figure_in("io/iostat.txt", heading, "Total calls"),
                              figure_in("io/iostat.txt", heading, "Total bytes"),
                              figure_in("io/iostat.txt", heading, "Total time")));
    }
    expect_contains(tracelite("run", db->path, "file_io").out, "/data/app.dat,14,50000,50,50000,");
}

static void waits_are_as_in_the_lock_report(void **state)
{
    (void)state;
    static const char *const functions[] = {"main", "bump_counter", "wait_for_slow_lock",
                                            "slow_holder"};
    struct db *db = index_recording("sync");
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        const char *sql = formatted(
            "SELECT printf('%%.3f|%%.3f', sum(dur) / 1e9, count(*)) FROM lock_waits" UNDER_FUNCTION,
            functions[i]);
        expect_rows(db, sql, report_row("sync/functions.txt", functions[i]));
    }
}

static void experiments_in_an_archive_are_merged_and_named(void **state)
{
    (void)state;
    struct db *db = index_trace(RECORDINGS, .sysroot = new_scratch_folder());
    expect_rows(db,
                "SELECT count(*), count(parent_id), count(end_ts) FROM processes"
                " WHERE name = 'app-plain'",
                "8|4|8");
    expect_rows(db, formatted("SELECT count(*) FROM allocations" UNDER_FUNCTION, "leak_in_child"),
                "10");
}

static void an_archive_gives_the_rows_of_its_folder(void **state)
{
    (void)state;
    const char *sysroot = new_scratch_folder();
    struct db *db = index_trace(RECORDINGS, .sysroot = sysroot);
    expect_same_relations(db, index_trace(recordings, .sysroot = sysroot),
                          "'trace', 'data_issues'");
    expect_rows(db,
                "SELECT detail FROM data_issues WHERE detail GLOB '*tracelite-*.tmp*' AND kind <> "
                "'missing_symbols'",
                "");
    expect_rows(
        db,
        "SELECT count(DISTINCT copy), sum(copy GLOB '*/*') FROM event_gprofng_map WHERE copy <> ''",
        "4|0");
}

static void a_planted_leak_is_found_in_a_new_recording(void **state)
{
    (void)state;
    const char *experiment = scratch_path("leaky.er");
    const char *program = BUILD_FOLDER "/tests/programs/leaky";
    const char *const command[] = {"gprofng", "collect", "app",      "-p",    "off", "-H",
                                   "on",      "-O",      experiment, program, NULL};
    pid_t child = 0;
    assert_int_equal(posix_spawnp(&child, *command, NULL, NULL, (char *const *)command, environ),
                     0);
    assert_int_equal(await_program(child), 0);

    expect_rows(index_trace(experiment),
                "SELECT s.name, count(*), max(bytes), process_name FROM allocations"
                " JOIN stacks s ON s.id = stack_id WHERE freed_ts IS NULL AND s.name GLOB 'leak*'"
                " GROUP BY 1",
                formatted("leak_block|%d|%d|leaky; leak_in_child|1|%d|leaky", LEAKY_LEAKS,
                          LEAKY_LEAK_BYTES, LEAKY_CHILD_LEAK_BYTES));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_time_is_as_in_the_function_report),
        cmocka_unit_test(the_heap_is_as_in_the_leak_report),
        cmocka_unit_test(io_is_as_in_the_io_report),
        cmocka_unit_test(waits_are_as_in_the_lock_report),
        cmocka_unit_test(experiments_in_an_archive_are_merged_and_named),
        cmocka_unit_test(an_archive_gives_the_rows_of_its_folder),
        cmocka_unit_test(a_planted_leak_is_found_in_a_new_recording),
    };
    return cmocka_run_group_tests(tests, unpack, remove_unpacked);
}
