#include "tests/faults/jobs.h"

#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/arrivals.h"
#include "tests/support/profiled.h"
#include "tests/support/simulator.h"

#define SOME_ROWS "SELECT * FROM syscalls LIMIT 200"

static const struct job writing_jobs[] = {
    {"index", {"index", "in/trace", "-o", "out/result.db"}, .old = NULL},
    {"index --force, of an archive",
     {"index", "in/trace.tar.gz", "-o", "out/result.db", "--force", "-q"},
     .old = "in/old-database"},
    {"index of standard input",
     {"index", "-", "-o", "out/result.db", "-q"},
     .input_path = "in/trace.tar.gz"},
    {"index --append",
     {"index", "in/chunks", "--append", "-o", "out/result.db", "-q"},
     .old = "in/old-database",
     .changes_in_place = true},
    {"index --follow",
     {"index", "in/chunks", "--follow", "-o", "out/result.db", "-q"},
     .old = "in/old-database",
     .changes_in_place = true,
     .follows = true},
    {"note",
     {"note", "out/result.db", "a remark"},
     .old = "in/old-database",
     .changes_in_place = true},
    {"extract to .db",
     {"extract", "in/t.db", "-o", "out/result.db", "--force"},
     .old = "in/old-database"},
    {"extract to .gz", {"extract", "in/t.db", "--redact", "-o", "out/result.db.gz"}, .old = NULL},
    {"export to perfetto",
     {"export", "in/t.db", "--to-format=perfetto", "-o", "out/result.gz"},
     .old = NULL},
    {"export to folded",
     {"export", "in/profile.db", "--to-format=folded", "-o", "out/result.md", "--force"},
     .old = "in/old-text"},
    {"export to csv",
     {"export", "in/profile.db", "--to-format=csv", "-o", "out/result", "--force"},
     .old = "in/old-export"},
    {"report to .html", {"report", "in/t.db", "-o", "out/result.html"}, .old = NULL},
    {"report --redact",
     {"report", "in/profile.db", "--redact", "-o", "out/result.md", "--force"},
     .old = "in/old-text"},
    {"query --each --save",
     {"query", "--each=in/t.db*", SOME_ROWS, "--jobs=1", "--save=out/result.db", "--force"},
     .old = "in/old-database"},
    {"the shell's .output", {"shell", "in/t.db"}, .old = "in/old-text", .input_path = "in/script"},
    {"a query of a gzipped database", {"query", "in/t.db.gz", SOME_ROWS}, .old = "in/old-text"},
};

void stage_run(const char *line)
{
    const char *script = formatted("set -e; cd \"$1\"; PATH=\"$2:$PATH\"; %s", line);
    const char *const words[] = {"sh", "-c", script, "sh", stage_path(""), BUILD_FOLDER, NULL};
    pid_t child = 0;
    assert_int_equal(posix_spawnp(&child, "sh", NULL, NULL, (char *const *)words, environ), 0);
    if (await_program(child) != 0) {
        fail_msg("this failed: %s", line);
    }
}

void stage_simulate(const char *name)
{
    struct sim_options options = {.seed = 1, .events = 600, .threads = 4, .processes = 3};
    options.trace = ctf_default_options();
    options.trace.cpus = 2;
    options.trace.packet_bytes = 1000;
    struct sim_totals totals;
    struct error error;
    assert_true(simulate(stage_path(formatted("in/%s", name)), &options, &totals, &error));
}

/* SQLite goes on when it cannot read them, and may then give the same rows in another order. */
static void stage_copy_without_statistics(const char *path, const char *name)
{
    stage_run(formatted("cp '%s' in/%s", edited_copy(path, "DELETE FROM sqlite_stat1"), name));
}

static int make_inputs(void **state)
{
    (void)state;
    stage_simulate("trace");
    stage_copy_without_statistics(index_trace(stage_path("in/trace"))->path, "t.db");
    stage_copy_without_statistics(profiled_program(), "profile.db");
    stage_run("cd in; tar -czf trace.tar.gz trace; gzip -k t.db;"
              "printf '.output out/result.md\\n%s;\\nSELECT 2;\\n' '" SOME_ROWS "' > script;"
              "mkdir -p old-database old-text old-export/result; echo old > old-text/result.md;"
              "cd old-export/result; echo old > old.csv;"
              "printf 'Written by tracelite export:\\nold.csv\\n' > .tracelite-export");
    struct arrivals *arrivals = arrivals_plan(stage_path("in/trace"), ARRIVE_IN_CHUNKS, 2, 3);
    stage_run(formatted("tracelite index '%s' -q -o in/old-database/result.db 2>/dev/null",
                        arrivals_next(arrivals)));
    stage_run(formatted("cp -r '%s' in/chunks", arrivals_next(arrivals)));
    arrivals_free(arrivals);
    return 0;
}

static const struct job *swept_jobs;
static size_t swept_job_count;

static void sweep_fault(void **fault)
{
    sweep(swept_jobs, swept_job_count, *fault);
}

int sweep_jobs(const struct job *jobs, size_t job_count, CMFixtureFunction set_up,
               const struct fault *faults, size_t fault_count)
{
    swept_jobs = jobs;
    swept_job_count = job_count;
    struct CMUnitTest *tests = xcalloc(fault_count, sizeof *tests);
    for (size_t i = 0; i < fault_count; i++) {
        tests[i] =
            (struct CMUnitTest){faults[i].name, sweep_fault, .initial_state = (void *)&faults[i]};
    }
    if (getenv("FAULT")) {
        cmocka_set_test_filter(formatted("*%s*", getenv("FAULT")));
    }
    int failures = _cmocka_run_group_tests("faults", tests, fault_count, set_up, NULL);
    free(tests);
    return failures;
}

int sweep_writing_jobs(const struct fault *faults, size_t fault_count)
{
    return sweep_jobs(writing_jobs, COUNT_OF(writing_jobs), make_inputs, faults, fault_count);
}
