#include "tests/faults/sweep.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/io.h"
#include "common/map.h"
#include "common/memory.h"
#include "common/text.h"
#include "tests/faults/failing_allocator.h"

enum {
    USUAL_STEPS = 1,
    /* A run under a sanitizer is slow, so there a fault strikes one job in so many. */
    SANITIZED_SHARE = 2,
    SIZE_STEPS = 40,
};

struct call_log {
    ARRAY(enum call_kind) kinds;
    size_t before_victim; /* so many, up to its first read */
};

/* What a job does when nothing goes wrong. */
struct usual {
    struct outcome run;
    const char *before, *after; /* out/, as listing() gives it */
    struct call_log log;
};

/* One job under one fault. */
struct trial {
    const struct job *job;
    const struct fault *fault;
    uint64_t step; /* the one that is struck, from 1; 0 for none */
    uint64_t steps_seen;
    struct call_log *log; /* if the calls are to be noted */
    bool was_stopped;
    bool has_read_victim;
    struct outcome rival;
    struct buffer victim;
    const struct usual *usual;
};

const char *stage_path(const char *name)
{
    static const char *stage;
    if (!stage) {
        assert_int_equal(mkdir(scratch_path("stage"), 0700), 0);
        char *real = realpath(scratch_path("stage"), NULL);
        stage = formatted("%s", real);
        free(real);
        assert_int_equal(mkdir(formatted("%s/in", stage), 0700), 0);
    }
    return *name ? formatted("%s/%s", stage, name) : stage;
}

static struct buffer contents_of(const char *path)
{
    struct buffer bytes = {0};
    struct error error;
    assert_true(read_file(path, SIZE_MAX, &bytes, &error));
    return bytes;
}

static int is_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

enum walk {
    WALK_LIST,
    WALK_LIST_RESULTS, /* without the temporary files and journals that a kill may leave */
    WALK_REMOVE,
    WALK_COPY,
};

/* Lists or removes what a folder holds, or copies it to `other`. */
static void walk(const char *folder, enum walk task, const char *other, struct buffer *list)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_entry, alphasort);
    for (int i = 0; i < count; free(entries[i++])) {
        const char *name = entries[i]->d_name;
        if (task == WALK_LIST_RESULTS && (strstr(name, ".tmp") || strstr(name, "-journal"))) {
            continue;
        }
        char *path = xasprintf("%s/%s", folder, name);
        char *copy = xasprintf("%s/%s", other, name);
        struct stat status;
        struct buffer bytes = {0};
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
            assert_true(task != WALK_COPY || mkdir(copy, 0700) == 0);
            walk(path, task, copy, list);
        } else if (task != WALK_REMOVE) {
            bytes = contents_of(path);
        }
        if (task == WALK_REMOVE) {
            assert_int_equal(remove(path), 0);
        } else if (task != WALK_COPY) {
            buffer_printf(list, "%s:%zu:%lx ", name, bytes.length,
                          crc32_z(0, (const Bytef *)bytes.data, bytes.length));
        } else if (!S_ISDIR(status.st_mode)) {
            write_test_file(copy, bytes.data, bytes.length);
        }
        buffer_free(&bytes);
        free(copy);
        free(path);
    }
    free(entries);
}

static const char *listing(const char *name, enum walk task)
{
    struct buffer list = {0};
    walk(stage_path(name), task, "", &list);
    const char *text = formatted("%s", buffer_string(&list));
    buffer_free(&list);
    return text;
}

static void set_stage(const struct trial *trial)
{
    const char *const folders[] = {stage_path("out"), stage_path("tmp")};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        mkdir(folders[i], 0700);
        walk(folders[i], WALK_REMOVE, "", NULL);
    }
    /* The clock that stamps files is coarse. */
    if (trial->job->victim) {
        const struct timespec long_ago[] = {{.tv_sec = 1}, {.tv_sec = 1}};
        assert_int_equal(utimensat(AT_FDCWD, stage_path(trial->job->victim), long_ago, 0), 0);
    }
    if (trial->job->old) {
        walk(stage_path(trial->job->old), WALK_COPY, folders[0], NULL);
    }
}

static struct outcome run_plainly(const struct job *job)
{
    const struct setting setting = {.folder = stage_path(""),
                                    .input_path =
                                        job->input_path ? stage_path(job->input_path) : NULL};
    return run_program(setting, job->arguments);
}

static void spoil_victim(const struct trial *trial)
{
    if (!trial->job->victim) {
        fail_msg("%s has no input to spoil", trial->job->name);
        return;
    }
    const char *path = stage_path(trial->job->victim);
    off_t size = (off_t)trial->victim.length;
    enum blow blow = trial->fault->blow;
    if (blow == BLOW_REMOVE) {
        assert_int_equal(unlink(path), 0);
    } else if (blow == BLOW_REPLACE) {
        write_test_file(stage_path("zeros"), "", 0);
        assert_int_equal(truncate(stage_path("zeros"), size), 0);
        assert_int_equal(rename(stage_path("zeros"), path), 0);
    } else {
        assert_int_equal(truncate(path, size / 2), 0);
        assert_true(blow == BLOW_SHRINK || truncate(path, size) == 0);
    }
}

/* Such a fault waits for the first read of the file. Before that, it only makes another input. */
static bool changes_input(const struct fault *fault)
{
    return fault->blow >= BLOW_SHRINK && fault->blow <= BLOW_OVERWRITE;
}

static int on_call(void *context, enum call_kind kind, const char *path, pid_t program)
{
    struct trial *trial = context;
    const struct fault *fault = trial->fault;
    /* ThreadSanitizer's own file, which it makes before main(). */
    if (strstr(path, "/tsan.rodata")) {
        return 0;
    }
    if (kind == CALL_REST && trial->job->follows && !trial->was_stopped) {
        trial->was_stopped = true;
        kill(program, SIGTERM);
    }
    bool had_read_victim = trial->has_read_victim;
    trial->has_read_victim |=
        trial->job->victim && kind == CALL_READ && strstr(path, trial->job->victim);
    if (trial->log) {
        *ARRAY_ADD(trial->log->kinds) = kind;
        trial->log->before_victim += !had_read_victim;
    }
    if (changes_input(fault) && !had_read_victim) {
        return 0;
    }
    if (!(kind & fault->calls) || ++trial->steps_seen < trial->step || trial->step == 0 ||
        (trial->steps_seen > trial->step && fault->blow != BLOW_FAIL_ON)) {
        return 0;
    }
    switch (fault->blow) {
    case BLOW_FAIL:
    case BLOW_FAIL_ON:
        return fault->number;
    case BLOW_SIGNAL:
        kill(program, fault->number);
        return 0;
    case BLOW_RIVAL:
        trial->rival = run_plainly(trial->job);
        return 0;
    default:
        spoil_victim(trial);
        return 0;
    }
}

static struct outcome run_trapped(struct trial *trial, uint64_t step)
{
    enum blow blow = trial->fault->blow;
    struct allocation_plan plan = {.failing = step};
    const struct trap trap = {
        .folder = stage_path(""),
        .arguments = trial->job->arguments,
        .input_path = trial->job->input_path,
        .size_limit = blow == BLOW_SIZE_LIMIT && step ? step * step * step * 10 : 0,
        .allocation_plan = blow == BLOW_ALLOCATION ? scratch_path("plan") : NULL,
        .on_call = on_call,
        .context = trial,
    };
    trial->step = step;
    trial->steps_seen = 0;
    trial->was_stopped = trial->has_read_victim = false;
    trial->rival = (struct outcome){1, "", "tracelite: it never ran"};
    if (trap.allocation_plan) {
        write_test_file(trap.allocation_plan, &plan, sizeof plan);
    }
    struct outcome run = trap_run(&trap);
    if (trap.allocation_plan) {
        struct buffer bytes = contents_of(trap.allocation_plan);
        trial->steps_seen = ((struct allocation_plan *)bytes.data)->count;
        buffer_free(&bytes);
    }
    return run;
}

static bool is_explained(struct outcome run)
{
    const char *last_line = memrchr(run.err, '\n', *run.err ? strlen(run.err) - 1 : 0);
    last_line = last_line ? last_line + 1 : run.err;
    return run.status == 1 && starts_with(last_line, "tracelite: ") &&
           !starts_with(last_line, "tracelite: warning");
}

static const char *judge_status(const struct trial *trial, struct outcome run)
{
    const struct fault *fault = trial->fault;
    if (run.status == 0 || is_explained(run) ||
        (fault->blow == BLOW_SIGNAL && run.status == 128 + fault->number)) {
        return NULL;
    }
    return "it ended with no clear error";
}

/* The fault left no way to tidy up, so the next commands must. */
static bool may_leave_files(const struct trial *trial)
{
    const struct fault *fault = trial->fault;
    return (fault->blow == BLOW_SIGNAL && fault->number == SIGKILL) ||
           (trial->job->changes_in_place && fault->blow != BLOW_SIGNAL &&
            fault->blow != BLOW_ALLOCATION && fault->blow != BLOW_RIVAL);
}

static const char *judge_recovery(struct trial *trial)
{
    if (trial->job->changes_in_place &&
        tracelite("query", stage_path("out/result.db"), "SELECT 1").status != 0) {
        return "the database cannot be opened";
    }
    const char *results = listing("out", WALK_LIST_RESULTS);
    if (strcmp(results, trial->usual->after) == 0) {
        return NULL;
    }
    if (strcmp(results, trial->usual->before) != 0) {
        return "the output is neither the old nor the new";
    }
    bool is_clean = run_trapped(trial, 0).status == 0 && !*listing("tmp", WALK_LIST) &&
                    strcmp(listing("out", WALK_LIST), trial->usual->after) == 0;
    return is_clean ? NULL : "the next run failed, or did not clear the leftovers away";
}

static const char *judge_files(struct trial *trial, struct outcome run)
{
    const char *found = listing("out", WALK_LIST);
    bool is_new = strcmp(found, trial->usual->after) == 0;
    bool is_tidy = !*listing("tmp", WALK_LIST);
    if (run.status == 0 && (!is_new || strcmp(run.out, trial->usual->run.out) != 0)) {
        return "it succeeded with another result";
    }
    if (run.status == 0 && strstr(trial->usual->run.err, "warning") &&
        !strstr(run.err, "warning")) {
        return "it succeeded without its warning";
    }
    if (is_tidy && (is_new || strcmp(found, trial->usual->before) == 0)) {
        return NULL;
    }
    return run.status != 0 && may_leave_files(trial) ? judge_recovery(trial)
                                                     : "it left a partial or temporary file";
}

/* One of the two may lose, but not both, and without --force not neither. */
static const char *judge_rivalry(const struct trial *trial, struct outcome run)
{
    if (trial->fault->blow != BLOW_RIVAL) {
        return NULL;
    }
    if (trial->rival.status != 0 && !is_explained(trial->rival)) {
        return "its rival ended with no clear error";
    }
    if (run.status != 0 && trial->rival.status != 0) {
        return "both runs failed";
    }
    return !trial->job->old && run.status == trial->rival.status
               ? "one run replaced the other's file"
               : NULL;
}

/* Gives whether all was as promised. */
static bool strike(struct trial *trial, uint64_t step, unsigned *failed_runs)
{
    set_stage(trial);
    struct outcome run = run_trapped(trial, step);
    if (trial->job->victim) {
        write_test_file(stage_path(trial->job->victim), trial->victim.data, trial->victim.length);
    }
    *failed_runs += run.status != 0;
    const char *verdict = judge_status(trial, run);
    verdict = verdict ? verdict : judge_rivalry(trial, run);
    verdict = verdict ? verdict : judge_files(trial, run);
    if (verdict) {
        print_error("%s, with %s at step %" PRIu64
                    ": %s\n  status %d, out/ %.200s, tmp/ %.200s\n  %.600s\n",
                    trial->job->name, trial->fault->name, step, verdict, run.status,
                    listing("out", WALK_LIST), listing("tmp", WALK_LIST), run.err);
    }
    return !verdict;
}

static uint64_t steps_wanted(uint64_t count)
{
    const char *setting = getenv("FAULT_STEPS");
    uint64_t wanted = !setting                      ? USUAL_STEPS
                      : strcmp(setting, "all") == 0 ? count
                                                    : strtoull(setting, NULL, 10);
    return wanted < count ? wanted : count;
}

static const struct usual *learn_usual(struct trial *trial)
{
    static struct map by_job;
    struct usual *usual = map_get(&by_job, (uintptr_t)trial->job);
    if (usual) {
        return usual;
    }
    usual = xcalloc(1, sizeof *usual);
    map_put(&by_job, (uintptr_t)trial->job, usual);
    set_stage(trial);
    usual->before = listing("out", WALK_LIST);
    trial->log = &usual->log;
    usual->run = run_trapped(trial, 0);
    trial->log = NULL;
    usual->after = listing("out", WALK_LIST);
    if (usual->run.status != 0 || (!*usual->run.out && strcmp(usual->before, usual->after) == 0)) {
        fail_msg("%s does nothing even without a fault: %s", trial->job->name, usual->run.err);
    }
    return usual;
}

static uint64_t count_steps(struct trial *trial)
{
    const struct fault *fault = trial->fault;
    if (fault->blow == BLOW_SIZE_LIMIT) {
        return SIZE_STEPS;
    }
    if (fault->blow == BLOW_ALLOCATION) {
        set_stage(trial);
        run_trapped(trial, 0);
        assert_true(trial->steps_seen > 0);
        return trial->steps_seen;
    }
    const struct call_log *log = &trial->usual->log;
    uint64_t count = 0;
    for (size_t i = changes_input(fault) ? log->before_victim : 0; i < log->kinds.count; i++) {
        count += (log->kinds.items[i] & fault->calls) != 0;
    }
    return count;
}

static bool sweep_job(const struct job *job, const struct fault *fault, uint64_t *seed)
{
    struct trial trial = {.job = job, .fault = fault};
    if (job->victim) {
        trial.victim = contents_of(stage_path(job->victim));
    }
    trial.usual = learn_usual(&trial);
    uint64_t count = count_steps(&trial);
    uint64_t wanted = steps_wanted(count);
    unsigned failed_runs = 0;
    bool is_sound = true;
    /* One step is drawn from each of so many equal stretches. */
    for (uint64_t i = 0; i < wanted; i++) {
        uint64_t first = count * i / wanted;
        uint64_t step = 1 + first + random_below(seed, count * (i + 1) / wanted - first);
        is_sound &= strike(&trial, step, &failed_runs);
    }
    if (getenv("FAULT_STEPS")) {
        printf("%s, with %s: %" PRIu64 " of %" PRIu64 " steps, and %u ended the run\n", job->name,
               fault->name, wanted, count, failed_runs);
    }
    buffer_free(&trial.victim);
    return is_sound;
}

void sweep(const struct job *jobs, size_t job_count, const struct fault *fault)
{
    trap_require();
    if (IS_SANITIZED && fault->blow == BLOW_ALLOCATION) {
        printf("a sanitizer's allocator cannot be made to fail\n");
        skip();
    }
    setenv("TRACELITE_LOCK_WAIT", "0", 1);
    setenv("TMPDIR", stage_path("tmp"), 1);
    const char *chosen = getenv("FAULT_JOB");
    uint64_t seed = crc32_z(0, (const Bytef *)fault->name, strlen(fault->name));
    bool is_sound = true;
    for (const struct job *job = jobs; job < jobs + job_count; job++) {
        /* A follower tries again for seconds, and a rival of a note adds a second one. */
        bool is_lasting = fault->blow == BLOW_FAIL_ON || fault->blow == BLOW_SIZE_LIMIT;
        bool is_unsuited = fault->blow == BLOW_RIVAL
                               ? job->follows || strcmp(job->arguments[0], "note") == 0
                               : job->follows && is_lasting;
        bool is_drawn =
            !IS_SANITIZED || getenv("FAULT_STEPS") || random_below(&seed, SANITIZED_SHARE) == 0;
        if (is_drawn && !is_unsuited && (!chosen || strstr(job->name, chosen))) {
            is_sound &= sweep_job(job, fault, &seed);
        }
    }
    assert_true(is_sound);
}
