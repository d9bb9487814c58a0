#include "tests/faults/trap.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/text.h"
#include "tests/faults/failing_allocator.h"

/* From Linux 6.6, and so not yet in every header. */
#define NOTIFY_SET_FLAGS SECCOMP_IOW(4, uint64_t)
#define NOTIFY_SYNC_WAKE_UP 1UL

enum {
    NOTIFY_API_LEVEL = 5,
    CANNOT_START = 127,
    HANG_MS = 5 * 60 * 1000,
    NONE = -1,
};

/* Which argument says what a call is on. Some names are not on every architecture. */
static const struct call {
    const char *name;
    enum call_kind kind;
    int fd_at, path_at;
} calls[] = {
    {"openat", CALL_OPEN, NONE, 1},     {"open", CALL_OPEN, NONE, 0},
    {"mkdir", CALL_CREATE, NONE, 0},    {"mkdirat", CALL_CREATE, NONE, 1},
    {"link", CALL_CREATE, NONE, 1},     {"symlink", CALL_CREATE, NONE, 1},
    {"read", CALL_READ, 0, NONE},       {"pread64", CALL_READ, 0, NONE},
    {"write", CALL_WRITE, 0, NONE},     {"pwrite64", CALL_WRITE, 0, NONE},
    {"ftruncate", CALL_WRITE, 0, NONE}, {"sendfile", CALL_WRITE, 0, NONE},
    {"fsync", CALL_SYNC, 0, NONE},      {"fdatasync", CALL_SYNC, 0, NONE},
    {"close", CALL_CLOSE, 0, NONE},     {"rename", CALL_RENAME, NONE, 0},
    {"renameat", CALL_RENAME, NONE, 1}, {"renameat2", CALL_RENAME, NONE, 1},
    {"unlink", CALL_REMOVE, NONE, 0},   {"unlinkat", CALL_REMOVE, NONE, 1},
    {"clone", CALL_SPAWN, NONE, NONE},  {"clone3", CALL_SPAWN, NONE, NONE},
    {"poll", CALL_REST, NONE, NONE},    {"ppoll", CALL_REST, NONE, NONE},
};

static int call_numbers[COUNT_OF(calls)];

void trap_require(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (seccomp_api_get() < NOTIFY_API_LEVEL) {
        printf("this kernel or container does not let a test supervise system calls\n");
        skip();
    }
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        call_numbers[i] = seccomp_syscall_resolve_name(calls[i].name);
    }
    /* Orphans become ours, so that their end can be awaited. */
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
}

/* Sends `fd`, or with -1 receives one. */
static int pass_descriptor(int socket, int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    struct iovec byte = {&(char){0}, 1};
    struct msghdr message = {.msg_iov = &byte,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (fd >= 0) {
        *header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(header), &fd, sizeof fd);
        sendmsg(socket, &message, 0);
    } else if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) == 1) {
        memcpy(&fd, CMSG_DATA(header), sizeof fd);
    }
    return fd;
}

static bool install_filter(int socket)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (call_numbers[i] >= 0) {
            seccomp_rule_add(filter, SCMP_ACT_NOTIFY, call_numbers[i], 0);
        }
    }
    return seccomp_load(filter) == 0 && pass_descriptor(socket, seccomp_notify_fd(filter)) >= 0;
}

static _Noreturn void become_program(const struct trap *trap, int socket, int out, int err)
{
    ARRAY(const char *) words = {0};
    *ARRAY_ADD(words) = "tracelite";
    for (const char *const *word = trap->arguments; *word; word++) {
        *ARRAY_ADD(words) = *word;
    }
    *ARRAY_ADD(words) = NULL;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < SIGRTMIN; number++) {
        signal(number, SIG_DFL);
    }
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (trap->size_limit) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){trap->size_limit, trap->size_limit});
    }
    if (trap->allocation_plan) {
        setenv("LD_PRELOAD", FAILING_ALLOCATOR, 1);
        setenv(ALLOCATION_PLAN_VARIABLE, trap->allocation_plan, 1);
    }
    setenv("TMPDIR", formatted("%s/tmp", trap->folder), 1);
    /* The leak checker needs threads and files of its own, which some faults deny it. */
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
    const char *input = trap->input_path ? trap->input_path : "/dev/null";
    if (chdir(trap->folder) == 0 && dup2(open(input, O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
        dup2(out, STDOUT_FILENO) >= 0 && dup2(err, STDERR_FILENO) >= 0 && install_filter(socket)) {
        execv(BUILD_FOLDER "/tracelite", (char *const *)words.items);
    }
    _exit(CANNOT_START);
}

static bool is_in_folder(const struct call *call, const struct seccomp_notif *request,
                         const char *folder, char path[PATH_MAX])
{
    char entry[64];
    if (call->fd_at != NONE) {
        snprintf(entry, sizeof entry, "/proc/%u/fd/%d", request->pid,
                 (int)request->data.args[call->fd_at]);
        return readlink(entry, path, PATH_MAX - 1) > 0 && starts_with(path, folder);
    }
    snprintf(entry, sizeof entry, "/proc/%u/mem", request->pid);
    int memory = open(entry, O_RDONLY | O_CLOEXEC);
    ssize_t length = pread(memory, path, PATH_MAX - 1, (off_t)request->data.args[call->path_at]);
    close(memory);
    return length > 0 && (path[0] != '/' || starts_with(path, folder));
}

/* 0 for a call that is to be left alone. */
static enum call_kind kind_of(const struct seccomp_notif *request, const char *folder,
                              char path[PATH_MAX])
{
    const struct call *call = calls;
    while (call_numbers[call - calls] != request->data.nr) {
        call++;
    }
    if (call->fd_at == NONE && call->path_at == NONE) {
        return call->kind == CALL_REST && request->data.args[1] != 0 ? 0 : call->kind;
    }
    if (!is_in_folder(call, request, folder, path)) {
        return 0;
    }
    bool creates = call->kind == CALL_OPEN &&
                   (request->data.args[call->path_at + 1] & (O_CREAT | (O_TMPFILE & ~O_DIRECTORY)));
    return creates ? CALL_OPEN | CALL_CREATE : call->kind;
}

/* Either ioctl fails if a signal has interrupted the caller. */
static void answer_call(const struct trap *trap, int listener, pid_t program)
{
    struct seccomp_notif request = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) {
        return;
    }
    char path[PATH_MAX] = "";
    enum call_kind kind = kind_of(&request, trap->folder, path);
    int failure = kind ? trap->on_call(trap->context, kind, path, program) : 0;
    /* A sync is taken as done, which spares the disk. */
    bool goes_on = !failure && kind != CALL_SYNC;
    struct seccomp_notif_resp response = {.id = request.id,
                                          .error = -failure,
                                          .flags = goes_on ? SECCOMP_USER_NOTIF_FLAG_CONTINUE : 0};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

/* Whether any is left. */
static bool reap(pid_t program, int *program_status)
{
    int status;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
        if (ended == program) {
            *program_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
    }
    return ended == 0;
}

static int supervise(const struct trap *trap, int listener, int endings, pid_t program)
{
    int status = NONE;
    for (bool is_any_left = true; is_any_left;) {
        struct pollfd fds[] = {{listener, POLLIN, 0}, {endings, POLLIN, 0}};
        if (poll(fds, COUNT_OF(fds), HANG_MS) == 0) {
            fail_msg("%s", status == NONE ? "the program hangs" : "a child outlives the program");
        }
        if (fds[0].revents & POLLIN) {
            answer_call(trap, listener, program);
        }
        if (fds[1].revents) {
            struct signalfd_siginfo ending;
            assert_true(read(endings, &ending, sizeof ending) > 0);
            is_any_left = reap(program, &status);
        }
        listener = fds[0].revents & POLLHUP ? NONE : listener;
    }
    return status;
}

/* A pipe is not subject to a limit on the size of files. It holds all that these runs print. */
static const char *drain(const int ends[2])
{
    char text[64 * 1024] = "";
    close(ends[1]);
    assert_true(read(ends[0], text, sizeof text - 1) >= 0);
    close(ends[0]);
    return formatted("%s", text);
}

struct outcome trap_run(const struct trap *trap)
{
    int sockets[2];
    int out[2];
    int err[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets), 0);
    assert_int_equal(pipe2(out, O_CLOEXEC), 0);
    assert_int_equal(pipe2(err, O_CLOEXEC), 0);
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, NULL);
    int endings = signalfd(NONE, &child_signal, SFD_CLOEXEC);

    pid_t program = fork();
    if (program == 0) {
        become_program(trap, sockets[1], out[1], err[1]);
    }
    close(sockets[1]);
    int listener = pass_descriptor(sockets[0], NONE);
    close(sockets[0]);
    if (listener < 0) {
        printf("a filter that notifies a supervisor cannot be installed here\n");
        skip();
    }
    /* Where the kernel has it, this makes each stop far cheaper. */
    ioctl(listener, NOTIFY_SET_FLAGS, NOTIFY_SYNC_WAKE_UP);
    int status = supervise(trap, listener, endings, program);
    close(listener);
    close(endings);
    sigprocmask(SIG_UNBLOCK, &child_signal, NULL);
    return (struct outcome){status, drain(out), drain(err)};
}
