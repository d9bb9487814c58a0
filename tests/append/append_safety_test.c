/* An append that is killed, fails or meets other programs leaves the file as before or as after. */
#include <errno.h>
#include <glob.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shell/session/database.h"
#include "tests/support/arrivals.h"
#include "tests/support/console.h"
#include "tests/support/growth.h"
#include "tests/support/simulator.h"

enum {
    KILLS = 16,
    FULL_DISK = -1,
};

static const char *new_chunk, *before, *after;

/* Counts SQLite's writes and unlinks from the replay on, and strikes at one of them. */
static struct {
    bool is_counting;
    uint64_t calls, fatal_call;
    int blow; /* a signal, or FULL_DISK */
} trap;

/* Whether the call is to fail. */
static bool pass_trap(void)
{
    if (!trap.is_counting || ++trap.calls != trap.fatal_call) {
        return false;
    }
    return trap.blow == FULL_DISK || raise(trap.blow) != 0;
}

static ssize_t trapped_write(int fd, const void *bytes, size_t length, off_t offset)
{
    if (pass_trap()) {
        errno = ENOSPC;
        return -1;
    }
    return pwrite(fd, bytes, length, offset);
}

static int trapped_unlink(const char *path)
{
    pass_trap();
    int status = unlink(path);
    pass_trap();
    return status;
}

static void begin_counting(void *context, const struct index_progress *progress)
{
    (void)context;
    trap.is_counting |= progress->is_finishing;
}

static enum index_outcome append_into_trap(const char *path, struct error *error)
{
    trap.calls = 0;
    enum index_outcome outcome = index_traces(
        &INDEX_OPTIONS(new_chunk, .output = path, .append = true, .on_progress = begin_counting),
        error);
    trap.is_counting = false;
    return outcome;
}

static uint64_t calls_of_an_append;

static int make_databases(void **state)
{
    (void)state;
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    vfs->xSetSystemCall(vfs, "pwrite", (sqlite3_syscall_ptr)trapped_write);
    vfs->xSetSystemCall(vfs, "pwrite64", (sqlite3_syscall_ptr)trapped_write);
    vfs->xSetSystemCall(vfs, "unlink", (sqlite3_syscall_ptr)trapped_unlink);

    struct sim_options options = {
        .seed = 1, .events = 20000, .threads = 4, .processes = 40, .trace = ctf_default_options()};
    options.trace.packet_bytes = 4000;
    struct sim_totals totals;
    struct error error;
    assert_true(simulate(scratch_path("trace"), &options, &totals, &error));
    struct arrivals *arrivals = arrivals_plan(scratch_path("trace"), ARRIVE_IN_CHUNKS, 2, 1);
    before = scratch_path("before.db");
    append_trace(arrivals_next(arrivals), .output = before);
    new_chunk = arrivals_next(arrivals);
    arrivals_free(arrivals);
    after = copy_of_file(before, "after.db");
    assert_int_equal(append_into_trap(after, &error), INDEX_EXTENDED);
    calls_of_an_append = trap.calls;
    return 0;
}

/* A copy of the first database, alone in its folder. */
static const char *new_victim(void)
{
    static unsigned count;
    const char *folder = formatted("victim-%u", ++count);
    assert_int_equal(mkdir(scratch_path(folder), 0700), 0);
    return copy_of_file(before, formatted("%s/t.db", folder));
}

static const char *folder_of(const char *path)
{
    return formatted("%.*s", (int)(strrchr(path, '/') - path), path);
}

static void expect_alone(const char *path)
{
    glob_t files;
    assert_int_equal(glob(formatted("%s/*", folder_of(path)), GLOB_PERIOD, NULL, &files), 0);
    size_t count = files.gl_pathc;
    globfree(&files);
    assert_int_equal(count, 3); /* with . and .. */
}

static const char *struck_at(uint64_t call, int signal_number)
{
    const char *path = new_victim();
    pid_t child = fork();
    if (child == 0) {
        struct error error;
        signal(SIGTERM, SIG_DFL);
        trap.fatal_call = call;
        trap.blow = signal_number;
        _exit(append_into_trap(path, &error));
    }
    assert_int_equal(await_program(child), 128 + signal_number);
    return path;
}

/* Killed with most of its pages written. */
static const char *with_hot_journal(void)
{
    const char *path = struck_at(calls_of_an_append - 5, SIGKILL);
    assert_int_equal(access(formatted("%s-journal", path), F_OK), 0);
    assert_false(have_same_bytes(path, before));
    return path;
}

static void a_kill_leaves_the_file_as_before_and_the_next_append_completes_it(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (unsigned i = 0; i < KILLS; i++) {
        uint64_t call =
            i ? 1 + random_below(&seed, calls_of_an_append - 1) : calls_of_an_append - 1;
        const char *path = struck_at(call, SIGKILL);
        expect_output(tracelite("query", path, "PRAGMA quick_check"), "quick_check\nok\n");
        assert_true(have_same_bytes(path, before));
        assert_int_equal(append_trace(new_chunk, .output = path), INDEX_EXTENDED);
        assert_true(have_same_bytes(path, after));
        expect_alone(path);
    }
}

static void a_kill_just_after_the_commit_leaves_it_as_after(void **state)
{
    (void)state;
    const char *path = struck_at(calls_of_an_append, SIGKILL);
    assert_true(have_same_bytes(path, after));
    expect_alone(path);
}

static void a_polite_signal_waits_for_the_commit(void **state)
{
    (void)state;
    const char *path = struck_at(calls_of_an_append - 5, SIGTERM);
    assert_true(have_same_bytes(path, after));
    expect_alone(path);
}

static void a_full_disk_leaves_it_as_before(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (unsigned i = 0; i < KILLS / 2; i++) {
        const char *path = new_victim();
        struct error error;
        trap.fatal_call = 1 + random_below(&seed, calls_of_an_append - 2);
        trap.blow = FULL_DISK;
        enum index_outcome outcome = append_into_trap(path, &error);
        trap.fatal_call = 0;
        assert_int_equal(outcome, INDEX_FAILED);
        expect_contains(error.message, "disk is full");
        assert_true(have_same_bytes(path, before));
        expect_alone(path);
    }
}

static void every_way_of_opening_rolls_a_journal_back(void **state)
{
    (void)state;
    const char *paths[] = {with_hot_journal(), with_hot_journal(), with_hot_journal()};
    assert_int_equal(tracelite("info", paths[0]).status, 0);
    assert_int_equal(tracelite("diff", before, paths[1]).status, 0);
    const struct setting attaching = {.input = formatted(".attach %s other\n", paths[2])};
    assert_int_equal(tracelite_with(attaching, "shell", before).status, 0);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_true(have_same_bytes(paths[i], before));
        expect_alone(paths[i]);
    }
    const char *path = with_hot_journal();
    expect_output(tracelite("index", new_chunk, "--append", "-q", "-o", path), "");
    assert_true(have_same_bytes(path, after));
}

static void a_stale_journal_is_not_applied_to_a_new_file(void **state)
{
    (void)state;
    const char *trace = write_script("0 cpu0 sw 0>10; 100 cpu0 sw 10>0");
    const char *paths[] = {with_hot_journal(), with_hot_journal(), with_hot_journal()};
    expect_output(tracelite("index", trace, "--force", "-q", "-o", paths[0]), "");
    assert_int_equal(unlink(paths[1]), 0);
    expect_output(tracelite("index", trace, "-q", "-o", paths[1]), "");
    assert_int_equal(tracelite("extract", paths[0], "--force", "-o", paths[2]).status, 0);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        expect_alone(paths[i]);
        expect_output(tracelite("query", paths[i], "SELECT events FROM trace"), "events\n2\n");
    }
}

static void a_journal_that_cannot_be_rolled_back_is_named(void **state)
{
    (void)state;
    /* The programs that root starts from here on are bound by modes, as anyone's are. */
    if (geteuid() == 0 && prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE) != 0) {
        skip();
    }
    const char *path = with_hot_journal();
    assert_int_equal(chmod(path, 0444), 0);
    expect_failure(tracelite("info", path), 1, "t.db-journal");
    assert_int_equal(chmod(path, 0644), 0);
    assert_int_equal(chmod(folder_of(path), 0500), 0);
    expect_failure(tracelite("info", path), 1, "t.db-journal");
    assert_int_equal(chmod(folder_of(path), 0700), 0);
    assert_int_equal(tracelite("info", path).status, 0);

    assert_int_equal(chmod(folder_of(path), 0500), 0);
    assert_int_equal(tracelite("info", path).status, 0);
    expect_failure(tracelite("index", new_chunk, "--append", "-o", path), 1, "a file beside");
    assert_int_equal(chmod(folder_of(path), 0700), 0);
    assert_true(have_same_bytes(path, before));
}

static void let_a_rival_run(void *arguments, const struct index_progress *progress)
{
    if (progress->is_finishing) {
        assert_int_equal(run_program((struct setting){0}, arguments).status, 0);
    }
}

static void of_two_writers_at_once_only_one_applies(void **state)
{
    (void)state;
    const char *path = new_victim();
    const char *rival[] = {"index", new_chunk, "--append", "-o", path, NULL};
    const struct index_options options =
        INDEX_OPTIONS(new_chunk, .output = path, .append = true, .jobs = 1,
                      .on_progress = let_a_rival_run, .context = (void *)rival);
    expect_contains(refusal_with(options), "another append got there first");
    assert_true(have_same_bytes(path, after));

    copy_of_file(before, path + strlen(scratch_path("")));
    rival[2] = "--force";
    expect_contains(refusal_with(options), "replaced or removed meanwhile");
    expect_alone(path);
}

static void an_append_waits_for_a_reader_but_not_for_ever(void **state)
{
    (void)state;
    const char *path = new_victim();
    struct error error;
    sqlite3 *reader = database_open(path, &error);
    assert_non_null(reader);
    setenv("TRACELITE_LOCK_WAIT", "0", 1);
    expect_failure(tracelite("index", new_chunk, "--append", "-o", path), 1, "waits for its pager");
    unsetenv("TRACELITE_LOCK_WAIT");

    struct console *console = console_start(80, "index", new_chunk, "--append", "-q", "-o", path);
    console_await(console, "waiting for other programs");
    sqlite3_close(reader);
    assert_int_equal(console_close(console), 0);
    assert_true(have_same_bytes(path, after));
}

static void a_reader_waits_for_a_commit(void **state)
{
    (void)state;
    const char *path = new_victim();
    sqlite3 *writer = connect_and_run(path, "BEGIN EXCLUSIVE; UPDATE trace SET hostname = 'new!'");
    struct console *console = console_start(80, "query", path, "SELECT hostname FROM trace");
    console_await(console, "waiting for another program");
    assert_int_equal(sqlite3_exec(writer, "COMMIT", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(writer);
    console_await(console, "new!");
    assert_int_equal(console_close(console), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kill_leaves_the_file_as_before_and_the_next_append_completes_it),
        cmocka_unit_test(a_kill_just_after_the_commit_leaves_it_as_after),
        cmocka_unit_test(a_polite_signal_waits_for_the_commit),
        cmocka_unit_test(a_full_disk_leaves_it_as_before),
        cmocka_unit_test(every_way_of_opening_rolls_a_journal_back),
        cmocka_unit_test(a_stale_journal_is_not_applied_to_a_new_file),
        cmocka_unit_test(a_journal_that_cannot_be_rolled_back_is_named),
        cmocka_unit_test(of_two_writers_at_once_only_one_applies),
        cmocka_unit_test(an_append_waits_for_a_reader_but_not_for_ever),
        cmocka_unit_test(a_reader_waits_for_a_commit),
    };
    return cmocka_run_group_tests(tests, make_databases, NULL);
}
