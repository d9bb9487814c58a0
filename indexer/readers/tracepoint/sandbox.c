/*
 * The child opens its job once, then forks a worker to answer questions. A worker that crashes or
 * retires is replaced.
 */
#include "indexer/readers/tracepoint/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"

enum {
    MEMORY_BYTES = 512 * 1024 * 1024,
    EXIT_RETIRED = 3,
    /* Sent in place of an outcome. */
    MACHINE_LACKS_MEMORY = UINT8_MAX,
};

/* Set only in the sandbox. */
static struct {
    int socket;
    size_t bytes;
} allowance;

static bool send_byte(int socket, uint8_t byte)
{
    return TEMP_FAILURE_RETRY(send(socket, &byte, 1, MSG_NOSIGNAL)) == 1;
}

static bool receive_byte(int socket, uint8_t *byte)
{
    return TEMP_FAILURE_RETRY(recv(socket, byte, 1, 0)) == 1;
}

static int await(pid_t pid)
{
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status;
}

/* 0 if it is unknown. It allocates nothing, since it also runs when nothing is left. */
static size_t mapped_bytes(void)
{
    char sizes[64] = "";
    int fd = open("/proc/self/statm", O_RDONLY);
    if (fd >= 0) {
        (void)!read(fd, sizes, sizeof sizes - 1);
        close(fd);
    }
    return strtoull(sizes, NULL, 10) * (size_t)getpagesize();
}

/* Only a request past the allowance is the file's doing, and may pass for damage. */
static void report_shortage(size_t size)
{
    size_t mapped = mapped_bytes();
    if (mapped < allowance.bytes && size < allowance.bytes - mapped) {
        send_byte(allowance.socket, MACHINE_LACKS_MEMORY);
        _exit(EXIT_SUCCESS);
    }
}

static void limit_memory(int socket)
{
    size_t mapped = mapped_bytes();
    allowance.socket = socket;
    allowance.bytes = mapped + MEMORY_BYTES;
    memory_watch_failures(report_shortage);
    struct rlimit limit;
    if (mapped > 0 && getrlimit(RLIMIT_DATA, &limit) == 0 && allowance.bytes < limit.rlim_cur) {
        limit.rlim_cur = allowance.bytes;
        setrlimit(RLIMIT_DATA, &limit);
    }
}

static void reset_signals(void)
{
    for (int number = 1; number < SIGRTMIN; number++) {
        if (signal(number, SIG_DFL) == SIG_IGN && number != SIGCHLD && number != SIGPROF) {
            signal(number, SIG_IGN);
        }
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Leaves only these two descriptors open, under new numbers. `*file` may be -1. */
static void confine(int *socket, int *file)
{
    *socket = fcntl(*socket, F_DUPFD, STDERR_FILENO + 1);
    *file = fcntl(*file, F_DUPFD, *socket + 1);
    int last = *file > *socket ? *file : *socket;
    int nowhere = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < last; fd++) {
        if (fd <= STDERR_FILENO) {
            dup2(nowhere, fd);
        } else if (fd != *socket && fd != nowhere) {
            close(fd);
        }
    }
    closefrom(last + 1);
    reset_signals();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    limit_memory(*socket);
}

/* A question is one byte: the seconds that it may take. */
static _Noreturn void work(const struct sandbox_job *job, void *shared, int socket)
{
    for (uint8_t seconds; receive_byte(socket, &seconds);) {
        limit_cpu_seconds(seconds);
        bool goes_on = job->answer(job->context, shared);
        limit_cpu_seconds(0);
        send_byte(socket, SANDBOX_ANSWERED);
        if (!goes_on) {
            _exit(EXIT_RETIRED);
        }
    }
    _exit(EXIT_SUCCESS);
}

/* Any other end may have come between two questions, when nobody waits for an answer. */
static bool is_crash(int status)
{
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGABRT || number == SIGPROF ||
           (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE);
}

static _Noreturn void supervise(const struct sandbox_job *job, void *shared, int socket)
{
    int fd = job->fd;
    confine(&socket, &fd);
    limit_cpu_seconds(SANDBOX_OPENING_SECONDS);
    bool goes_on = job->open(job->context, shared, fd) && send_byte(socket, SANDBOX_ANSWERED);
    limit_cpu_seconds(0);
    while (goes_on) {
        pid_t worker = fork();
        if (worker == 0) {
            work(job, shared, socket);
        }
        int status = worker > 0 ? await(worker) : 0;
        goes_on = is_crash(status) ? send_byte(socket, SANDBOX_CRASHED)
                                   : WIFEXITED(status) && WEXITSTATUS(status) == EXIT_RETIRED;
    }
    _exit(EXIT_SUCCESS);
}

static enum sandbox_outcome receive_outcome(int socket)
{
    uint8_t outcome;
    if (!receive_byte(socket, &outcome)) {
        return SANDBOX_GONE;
    }
    if (outcome == MACHINE_LACKS_MEMORY) {
        out_of_memory();
    }
    return outcome;
}

bool sandbox_start(struct sandbox *sandbox, const struct sandbox_job *job, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return error_set_errno(error, "cannot start a process to read tracepoints");
    }
    void *shared =
        mmap(NULL, job->shared_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t pid = shared == MAP_FAILED ? -1 : fork();
    if (pid == 0) {
        supervise(job, shared, ends[1]);
    }
    if (pid < 0) {
        error_set_errno(error, "cannot start a process to read tracepoints");
        close(ends[0]);
        close(ends[1]);
        if (shared != MAP_FAILED) {
            munmap(shared, job->shared_bytes);
        }
        return false;
    }
    close(ends[1]);
    *sandbox = (struct sandbox){pid, ends[0], shared, .shared_bytes = job->shared_bytes};
    receive_outcome(sandbox->socket);
    return true;
}

enum sandbox_outcome sandbox_ask(struct sandbox *sandbox, enum sandbox_seconds seconds)
{
    if (sandbox->crashes >= SANDBOX_MAX_CRASHES || !send_byte(sandbox->socket, seconds)) {
        return SANDBOX_GONE;
    }
    enum sandbox_outcome outcome = receive_outcome(sandbox->socket);
    sandbox->crashes += outcome == SANDBOX_CRASHED;
    return outcome;
}

bool sandbox_explain_end(const struct sandbox *sandbox, const char *library, struct error *error)
{
    return sandbox->crashes == SANDBOX_MAX_CRASHES
               ? error_set(error, "%s has failed on it %d times, which is the limit", library,
                           SANDBOX_MAX_CRASHES)
               : error_set(error, "the process that runs %s has ended", library);
}

void sandbox_stop(struct sandbox *sandbox)
{
    if (sandbox->pid > 0) {
        shutdown(sandbox->socket, SHUT_RDWR);
        close(sandbox->socket);
        await(sandbox->pid);
        munmap(sandbox->shared, sandbox->shared_bytes);
    }
    *sandbox = (struct sandbox){0};
}
