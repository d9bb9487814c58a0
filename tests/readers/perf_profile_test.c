/* One real profile in its three forms, against perf's own reports of it. */
#include <stdlib.h>

#include "tests/support/program.h"
#include "tests/support/transcript.h"

/* A kernel function may have several names, of which perf does not always take ours. */
#define ONE_ALIAS(name)           \
    "ltrim(replace(replace(" name \
    ", '__ia32_', '__x64_'), '__sched_text_start', 'io_schedule_timeout'), '_')"

static const char *in_recording(const char *name)
{
    static const char *folder;
    folder = folder ? folder : unpack_recording("perf-cpu-clock");
    return path_in(folder, name);
}

static struct db *index_form(const char *name)
{
    return index_trace(in_recording(name), .sysroot = in_recording("symbols"),
                       .kallsyms = in_recording("symbols/kallsyms"), .events = "none");
}

static struct db *profile(void)
{
    static struct db *db;
    db = db ? db : index_form("perf.data");
    return db;
}

/* Makes a temporary table of a report's lines: the samples, and the two words after them. */
static void load_report(struct db *db, const char *name, const char *table)
{
    query_rows(db, formatted("CREATE TEMP TABLE %s (samples, first, last)", table));
    struct text report = contents_of(in_recording(name));
    char *lines = xstrndup(report.data, report.length);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        char *after = strchr(line, '%');
        if (line[0] != '#' && after) {
            long samples = strtol(after + 1, &after, 10);
            const char *first = strtok_r(after, " :", &after);
            char *insert = sqlite3_mprintf("INSERT INTO %s VALUES (%ld, %Q, trim(%Q))", table,
                                           samples, first, after);
            query_rows(db, insert);
            sqlite3_free(insert);
        }
    }
    free(lines);
}

static void functions_have_the_samples_that_perf_gives_them(void **state)
{
    (void)state;
    struct db *db = profile();
    load_report(db, "report-self.txt", "functions");
    /* The C library and the loader are not among the recording's files, so they count as wholes. */
    const char *theirs =
        query_rows(db, "SELECT iif(first LIKE '%.so.%', first, " ONE_ALIAS(
                           "substr(last, 5)") "),"
                                              " sum(samples) FROM functions GROUP BY 1 ORDER BY 1");
    expect_contains(theirs, "; hot_one_part|323; hot_three_parts|971; ");
    expect_rows(db,
                "SELECT ifnull((SELECT first FROM functions WHERE object LIKE '%/' || first"
                " AND first LIKE '%.so.%'), " ONE_ALIAS(
                    "f.name") "), count(*)"
                              " FROM samples JOIN stacks s ON s.id = stack_id JOIN frames f ON "
                              "f.id = frame_id"
                              " GROUP BY 1 ORDER BY 1",
                theirs);
    expect_rows(db, "SELECT event, sum(weight), unit FROM samples", "cpu-clock|2874623794|ns");
}

static void threads_have_the_samples_that_perf_gives_them(void **state)
{
    (void)state;
    struct db *db = profile();
    load_report(db, "report-threads.txt", "tids");
    expect_rows(db, "SELECT sum(samples) FROM tids", "2866");
    /* perf counts by the tid of the moment, and wl-execer takes its leader's in an exec. */
    expect_rows(db, "SELECT tid, count(*) FROM samples GROUP BY 1 ORDER BY 1",
                query_rows(db, "SELECT iif(first = '2045', 2044, first + 0), sum(samples) FROM tids"
                               " GROUP BY 1 ORDER BY 1"));
    expect_rows(db, "SELECT name FROM threads WHERE pid = 2044 ORDER BY id",
                "wl-leader; after-exec");
}

/*
 * Each sample's weight and stack, in order, with each frame as `frame` shows it. Those within an
 * exec are left out: perf still has the old program's mappings there, and we do not.
 */
static const char *stacks_of(struct db *db, const char *frame)
{
    return query_rows(db,
                      formatted("WITH RECURSIVE up (ts, seq, weight, id, text) AS ("
                                " SELECT ts, seq, weight, stack_id, '' FROM sample_rows UNION ALL"
                                " SELECT ts, seq, weight, parent_id, text || ' ' || %s FROM up"
                                " JOIN stack_rows s USING (id) JOIN frames f ON f.id = s.frame_id)"
                                " SELECT weight, text FROM up WHERE id IS NULL"
                                " AND text NOT LIKE '%% load_elf_binary %%' ORDER BY ts, seq",
                                frame));
}

static void every_form_has_the_same_stacks(void **state)
{
    (void)state;
    const char *named =
        "iif(is_kernel, " ONE_ALIAS("name") ", iif(object LIKE '/opt/%', name, '')"
                                            " || '@' || ifnull(object, '') || '+' || address)";
    const char *from_text = stacks_of(index_form("script.txt"), named);
    expect_contains(from_text, "hot_three_parts@/opt/demo/workload+0x");
    assert_string_equal(stacks_of(profile(), named), from_text);

    /* The conversion has no mappings, so of a program's address only its place in a page is left.
     */
    const char *paged = "iif(is_kernel, name, substr('00' || substr(address, 3), -3))";
    assert_string_equal(stacks_of(profile(), paged), stacks_of(index_form("ctf"), paged));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_have_the_samples_that_perf_gives_them),
        cmocka_unit_test(threads_have_the_samples_that_perf_gives_them),
        cmocka_unit_test(every_form_has_the_same_stacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
