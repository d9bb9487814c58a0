#include "shell/each/workers.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/ending.h"
#include "shell/each/spool.h"
#include "shell/terminal/message.h"

enum {
    TASKS_PER_WORKER = 8,     /* how far the others may run ahead of a slow file */
    DESCRIPTORS_PER_TASK = 4, /* two of its own, and as many left for other uses */
};

struct task {
    pid_t worker; /* 0 once it has ended */
    int status;
    FILE *rows;
    FILE *messages;
};

struct workers {
    const struct question *question;
    const path_list *paths;
    size_t jobs;
    size_t running;
    size_t started;
    size_t given;
    size_t task_count;
    struct task tasks[]; /* a ring */
};

static size_t core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

struct workers *workers_new(const struct question *question, const path_list *paths, size_t jobs)
{
    jobs = jobs ? jobs : core_count();
    size_t task_count = jobs * TASKS_PER_WORKER;
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        task_count = MAX(1, MIN(task_count, descriptors.rlim_cur / DESCRIPTORS_PER_TASK));
    }
    struct workers *workers = xcalloc(1, sizeof *workers + task_count * sizeof(struct task));
    *workers = (struct workers){question, paths, jobs, .task_count = task_count};
    /* If our parent left it ignored, there would be no statuses to wait for. */
    signal(SIGCHLD, SIG_DFL);
    return workers;
}

static const char *without_prefix(const char *text, const char *prefix)
{
    return starts_with(text, prefix) ? text + strlen(prefix) : text;
}

static _Noreturn void work(const struct question *question, const char *path,
                           const struct task *task, pid_t parent)
{
    signal(SIGTERM, SIG_DFL);
    end_cleanly_on_signals();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent) {
        _exit(EXIT_FAILURE);
    }
    dup2(fileno(task->messages), STDOUT_FILENO);
    dup2(fileno(task->messages), STDERR_FILENO);
    clearerr(stderr);

    struct error error;
    if (question_answer(question, path, task->rows, &error)) {
        /* An answer without its warnings could mislead. */
        _exit(ferror(stderr) ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    /* The path will be put before every line. */
    char *opening = xasprintf("cannot open %s: ", path);
    print_message("%s", without_prefix(error.message, opening));
    free(opening);
    _exit(EXIT_FAILURE);
}

static bool start_task(struct workers *workers, struct error *error)
{
    struct task *task = &workers->tasks[workers->started % workers->task_count];
    const char *path = workers->paths->items[workers->started];
    task->rows = scratch_open(error);
    task->messages = task->rows ? scratch_open(error) : NULL;
    if (!task->messages) {
        return false;
    }
    pid_t parent = getpid();
    pid_t worker = fork();
    if (worker < 0) {
        return error_set_errno(error, "cannot start a process for %s", path);
    }
    if (worker == 0) {
        work(workers->question, path, task, parent);
    }
    task->worker = worker;
    workers->started++;
    workers->running++;
    return true;
}

static bool start_tasks(struct workers *workers, struct error *error)
{
    size_t end = MIN(workers->paths->count, workers->given + workers->task_count);
    while (workers->started < end && workers->running < workers->jobs) {
        if (!start_task(workers, error)) {
            return false;
        }
    }
    return true;
}

static bool await_any(struct workers *workers, struct error *error)
{
    if (terminal_at(STDERR_FILENO).has_control) {
        print_status("%s of %s files", count_format((int64_t)workers->given).text,
                     count_format((int64_t)workers->paths->count).text);
    }
    int status = 0;
    pid_t ended = wait(&status);
    clear_status();
    if (ended < 0) {
        return errno == EINTR || error_set_errno(error, "cannot wait for a process");
    }
    for (size_t i = 0; i < workers->task_count; i++) {
        struct task *task = &workers->tasks[i];
        if (task->worker == ended) {
            task->worker = 0;
            task->status = status;
            workers->running--;
        }
    }
    return true;
}

static bool print_messages(const struct task *task, const char *path, struct error *error)
{
    char *line = NULL;
    size_t capacity = 0;
    rewind(task->messages);
    while (getline(&line, &capacity, task->messages) > 0) {
        *strchrnul(line, '\n') = '\0';
        print_message("%s: %s", path, without_prefix(line, "tracelite: "));
    }
    bool is_read = !ferror(task->messages) || error_set_errno(error, "cannot read a scratch file");
    if (WIFSIGNALED(task->status)) {
        print_message("%s: its process died: %s", path, strsignal(WTERMSIG(task->status)));
    } else if (task->status != 0 && ftell(task->messages) <= 0) {
        print_message("%s: it failed, and the scratch folder had no room to say why", path);
    }
    free(line);
    return is_read;
}

static void end_task(struct task *task)
{
    if (task->worker) {
        kill(task->worker, SIGTERM);
        waitpid(task->worker, NULL, 0);
    }
    if (task->rows) {
        fclose(task->rows);
    }
    if (task->messages) {
        fclose(task->messages);
    }
    *task = (struct task){0};
}

bool workers_next(struct workers *workers, FILE **rows, struct error *error)
{
    if (workers->given > 0) {
        end_task(&workers->tasks[(workers->given - 1) % workers->task_count]);
    }
    struct task *task = &workers->tasks[workers->given % workers->task_count];
    bool is_well = start_tasks(workers, error);
    while (is_well && task->worker) {
        is_well = await_any(workers, error) && start_tasks(workers, error);
    }
    if (is_well) {
        is_well = print_messages(task, workers->paths->items[workers->given++], error);
        rewind(task->rows);
        *rows = task->status == 0 ? task->rows : NULL;
    }
    return is_well;
}

void workers_free(struct workers *workers)
{
    for (size_t i = 0; i < workers->task_count; i++) {
        end_task(&workers->tasks[i]);
    }
    free(workers);
}
