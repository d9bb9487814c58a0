/* Outputs that are no plain files, and a standard output that takes nothing. */
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "tests/faults/jobs.h"
#include "tests/support/profiled.h"

/* Each writes out.md, which a report needs to be called. */
static const char *const writers[][8] = {
    {"index", "in/trace", "-q", "-o", "out.md", "--force"},
    {"extract", "in/t.db", "-o", "out.md", "--force"},
    {"export", "in/t.db", "--to-format=perfetto", "-o", "out.md", "--force"},
    {"export", "in/t.db", "--to-format=folded", "-o", "out.md", "--force"},
    {"report", "in/t.db", "-o", "out.md", "--force"},
    {"query", "--each=in/t.db", "SELECT 1", "--save=out.md", "--force"},
};

static const char *const csv_export[] = {"export",  "in/t.db", "--to-format=csv", "-o", "out.md",
                                         "--force", NULL};

static int make_inputs(void **state)
{
    (void)state;
    stage_simulate("trace");
    stage_run(formatted("cp '%s' in/t.db; cp -r in original", profiled_program()));
    return 0;
}

static struct outcome run_after(const char *preparation, const char *const *arguments)
{
    stage_run(formatted("rm -rf out.md; %s", preparation));
    return run_program((struct setting){.folder = stage_path("")}, arguments);
}

static void what_is_no_file_is_refused_and_left_alone(void **state)
{
    (void)state;
    static const struct {
        const char *preparation, *cause, *check;
    } outputs[] = {
        {"mkdir out.md; echo mine > out.md/a", "is a folder", "grep -q mine out.md/a"},
        {"mkfifo out.md", "not a regular file", "test -p out.md"},
        {"ln -s /dev/null out.md", "not a regular file", "test -L out.md -a -c /dev/null"},
        {"ln -s nowhere out.md", "leads nowhere", "test -L out.md -a ! -e nowhere"},
    };
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        for (size_t k = 0; k < COUNT_OF(writers); k++) {
            expect_failure(run_after(outputs[i].preparation, writers[k]), 1, outputs[i].cause);
            stage_run(outputs[i].check);
        }
        expect_failure(run_after(outputs[i].preparation, csv_export), 1, "out.md");
        stage_run(outputs[i].check);
    }
}

static void the_input_is_refused_under_any_name(void **state)
{
    (void)state;
    static const char *const linkers[] = {"ln", "ln -s"};
    for (size_t i = 0; i < COUNT_OF(linkers); i++) {
        for (size_t k = 0; k < COUNT_OF(writers); k++) {
            const char *input = k == 0 ? "in/trace/channel0_0" : "in/t.db";
            expect_failure(run_after(formatted("%s %s out.md", linkers[i], input), writers[k]), 1,
                           "the input");
        }
    }
    const struct setting reading = {.input_path = stage_path("in/t.db")};
    expect_failure(tracelite_with(reading, "index", "-", "--force", "-o", reading.input_path), 1,
                   "it is the input");
    stage_run("diff -r in original");
}

static void a_link_is_written_through_and_a_private_file_stays_so(void **state)
{
    (void)state;
    for (size_t k = 0; k < COUNT_OF(writers); k++) {
        struct outcome run = run_after(
            "mkdir -p far; echo old > far/file; chmod 600 far/file; ln -s far/file out.md",
            writers[k]);
        assert_int_equal(run.status, 0);
        stage_run("test -L out.md; test \"$(ls -A far)\" = file; ! grep -qx old far/file");
        struct stat status;
        assert_int_equal(stat(stage_path("far/file"), &status), 0);
        assert_int_equal(status.st_mode & ALLPERMS, 0600);
    }
}

static void the_output_may_lie_among_the_files_of_the_trace(void **state)
{
    (void)state;
    stage_run("cp -r in/trace mixed; for option in -q --force --append; do"
              " tracelite index mixed -q -o mixed/t.db $option 2>/dev/null; done");
}

static void a_script_that_fails_leaves_the_old_results(void **state)
{
    (void)state;
    stage_run("rm -rf out.md; echo old > out.md");
    struct setting script = {".output out.md\nSELECT 1;\nSELECT absent;", .folder = stage_path("")};
    expect_failure(tracelite_with(script, "shell", "in/t.db"), 1, "no such column");
    assert_string_equal(file_text(stage_path("out.md")), "old\n");
}

static void standard_output_that_takes_nothing_is_never_a_success(void **state)
{
    (void)state;
    static const char *const printers[] = {
        "--version",
        "index --help",
        "info in/t.db",
        "query in/t.db 'SELECT 1'",
        "query --each in/t.db 'SELECT 1'",
        "run",
        "run in/t.db functions",
        "state in/t.db 50",
        "diff in/t.db in/t.db",
        "note in/t.db",
        "export in/t.db --to-format=folded -o -",
        "shell in/t.db < listing",
    };
    stage_run("echo .tables > listing; mkfifo pipe");
    for (size_t i = 0; i < COUNT_OF(printers); i++) {
        /* Descriptor 4 is a pipe whose reader has gone. */
        stage_run(formatted("exec 3<>pipe 4>pipe 3<&-; run() { s=0; tracelite %s 2>err || s=$?; };"
                            "run >/dev/full; test $s = 1; grep -q 'No space left' err;"
                            "run >&-; test $s = 1; grep -q 'cannot write' err;"
                            "run >&4; test $s = %d",
                            printers[i], 128 + SIGPIPE));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_no_file_is_refused_and_left_alone),
        cmocka_unit_test(the_input_is_refused_under_any_name),
        cmocka_unit_test(a_link_is_written_through_and_a_private_file_stays_so),
        cmocka_unit_test(the_output_may_lie_among_the_files_of_the_trace),
        cmocka_unit_test(a_script_that_fails_leaves_the_old_results),
        cmocka_unit_test(standard_output_that_takes_nothing_is_never_a_success),
    };
    return cmocka_run_group_tests(tests, make_inputs, NULL);
}
