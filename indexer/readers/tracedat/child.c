/*
 * The child opens the file once, then forks a worker to answer questions. A worker that crashes
 * is replaced, and so is one that has read a lot, since the library keeps what it has mapped.
 */
#include "indexer/readers/tracedat/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "indexer/readers/folder.h"
#include "indexer/readers/tracedat/container.h"

enum {
    /* These are of CPU time, so that a slow disk is not taken for an endless loop. */
    OPENING_SECONDS = 10,
    ANSWER_SECONDS = 1,
    MEMORY_BYTES = 512 * 1024 * 1024,
    WORKER_BYTES = 16 * 1024 * 1024,
    EXIT_RETIRED = 3,
};

static bool send_byte(int socket, uint8_t byte)
{
    return TEMP_FAILURE_RETRY(send(socket, &byte, 1, MSG_NOSIGNAL)) == 1;
}

static enum dat_outcome receive_byte(int socket)
{
    uint8_t byte;
    return TEMP_FAILURE_RETRY(recv(socket, &byte, 1, 0)) == 1 ? byte : DAT_GONE;
}

static int await(pid_t pid)
{
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status;
}

static void allow_seconds(time_t seconds)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
}

static void limit_memory(void)
{
    char sizes[64] = "";
    struct rlimit limit;
    if (read_file_start("/proc/self/statm", sizes, sizeof sizes - 1) > 0 &&
        getrlimit(RLIMIT_DATA, &limit) == 0) {
        rlim_t wanted = strtoull(sizes, NULL, 10) * (rlim_t)getpagesize() + MEMORY_BYTES;
        limit.rlim_cur = wanted < limit.rlim_cur ? wanted : limit.rlim_cur;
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

/* Leaves only these two descriptors open, under new numbers. */
static void confine(int *socket, int *file)
{
    *socket = fcntl(*socket, F_DUPFD, STDERR_FILENO + 1);
    *file = fcntl(*file, F_DUPFD, *socket + 1);
    int nowhere = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < *file; fd++) {
        if (fd <= STDERR_FILENO) {
            dup2(nowhere, fd);
        } else if (fd != *socket && fd != nowhere) {
            close(fd);
        }
    }
    closefrom(*file + 1);
    reset_signals();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    limit_memory();
}

static _Noreturn void work(struct container *container, int socket)
{
    while (container->bytes_read < WORKER_BYTES) {
        if (receive_byte(socket) == DAT_GONE) {
            _exit(EXIT_SUCCESS);
        }
        enum dat_question question = container->exchange->question;
        allow_seconds(question == DAT_ASK_CLOCK ? OPENING_SECONDS : ANSWER_SECONDS);
        container_answer(container);
        allow_seconds(0);
        send_byte(socket, DAT_ANSWERED);
    }
    _exit(EXIT_RETIRED);
}

/* Any other end may have come between two questions, when nobody waits for an answer. */
static bool is_crash(int status)
{
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGABRT || number == SIGPROF ||
           (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE);
}

static _Noreturn void supervise(struct dat_exchange *exchange, struct dat_source source, int socket)
{
    confine(&socket, &source.fd);
    allow_seconds(OPENING_SECONDS);
    struct container container = {.exchange = exchange, .source = source};
    bool goes_on = container_open(&container) && send_byte(socket, DAT_ANSWERED);
    allow_seconds(0);
    while (goes_on) {
        pid_t worker = fork();
        if (worker == 0) {
            work(&container, socket);
        }
        int status = worker > 0 ? await(worker) : 0;
        goes_on = is_crash(status) ? send_byte(socket, DAT_CRASHED)
                                   : WIFEXITED(status) && WEXITSTATUS(status) == EXIT_RETIRED;
    }
    _exit(EXIT_SUCCESS);
}

bool dat_child_start(struct dat_child *child, struct dat_source source, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return error_set_errno(error, "cannot start a process for libtracecmd");
    }
    struct dat_exchange *exchange =
        mmap(NULL, sizeof *exchange, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t pid = exchange == MAP_FAILED ? -1 : fork();
    if (pid == 0) {
        supervise(exchange, source, ends[1]);
    }
    if (pid < 0) {
        error_set_errno(error, "cannot start a process for libtracecmd");
        close(ends[0]);
        close(ends[1]);
        if (exchange != MAP_FAILED) {
            munmap(exchange, sizeof *exchange);
        }
        return false;
    }
    close(ends[1]);
    *child = (struct dat_child){pid, ends[0], exchange};
    receive_byte(child->socket);
    return true;
}

enum dat_outcome dat_child_ask(struct dat_child *child, enum dat_question question,
                               uint64_t subject)
{
    child->exchange->question = question;
    child->exchange->subject = subject;
    child->exchange->entry_bytes = 0;
    return send_byte(child->socket, 0) ? receive_byte(child->socket) : DAT_GONE;
}

void dat_child_stop(struct dat_child *child)
{
    if (child->pid > 0) {
        shutdown(child->socket, SHUT_RDWR);
        close(child->socket);
        await(child->pid);
        munmap(child->exchange, sizeof *child->exchange);
    }
    *child = (struct dat_child){0};
}
