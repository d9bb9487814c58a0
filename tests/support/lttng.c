#include "tests/support/lttng.h"

#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/io.h"
#include "common/memory.h"
#include "common/temporary.h"

/* For a member of the tracing group, the command would turn to the system's daemon. */
#define NO_GROUP "--group=tracelite-no-group"

enum {
    NOBODY = 65534,
    MAX_WORDS = 64,
    MAX_PROGRAM_BYTES = 16 * 1024 * 1024,
    CANNOT_START = 127,
    POLL_MICROSECONDS = 10 * 1000,
    MAX_POLLS = 12 * 1000,
};

static char *home;
static ARRAY(pid_t) daemons;

static void end_daemons(void)
{
    for (size_t i = 0; i < daemons.count; i++) {
        kill(daemons.items[i], SIGTERM);
        waitpid(daemons.items[i], NULL, 0);
    }
    free(daemons.items);
    temporary_remove(home);
}

/* Not under $TMPDIR, which may be closed to the user, or too long for a socket's path. */
static void make_home(void)
{
    struct error error;
    home = temporary_folder_beside("/tmp/tracelite-lttng", &error);
    if (!home) {
        fail_msg("%s", error.message);
        return;
    }
    atexit(end_daemons);
    assert_true(geteuid() != 0 || chown(home, NOBODY, NOBODY) == 0);
}

static const char *home_path(const char *name)
{
    if (!home) {
        make_home();
    }
    return formatted("%s/%s", home, name);
}

static bool leave_root(void)
{
    return geteuid() != 0 ||
           (setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

static pid_t spawn(const char *libraries, const char *command)
{
    const char *environment[] = {
        formatted("LTTNG_HOME=%s", home_path("")),
        formatted("HOME=%s", home_path("")),
        formatted("LD_PRELOAD=%s", libraries),
        "LTTNG_UST_REGISTER_TIMEOUT=-1",
        "LTTNG_APP_SOCKET_TIMEOUT=600",
        /* A newer session daemon refuses to start with it. */
        starts_with(command, "lttng-sessiond") ? NULL : "LTTNG_UST_ALLOW_BLOCKING=1",
        NULL,
    };
    char *words[MAX_WORDS] = {0};
    char *rest = (char *)formatted("%s", command);
    for (size_t i = 0; (words[i] = strtok_r(rest, " ", &rest)); i++) {
        assert_true(i + 2 < MAX_WORDS);
    }
    int log = open(home_path("log"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    pid_t child = fork();
    if (child == 0) {
        dup2(log, STDOUT_FILENO);
        dup2(log, STDERR_FILENO);
        /* A change of user would clear the signal. */
        if (words[0] && leave_root() && prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && chdir(home) == 0) {
            execvpe(words[0], words, (char *const *)environment);
        }
        perror(command);
        _exit(CANNOT_START);
    }
    close(log);
    assert_true(child > 0);
    return child;
}

static void fail_with_log(const char *problem)
{
    fail_msg("%s:\n%s", problem, file_text(home_path("log")));
}

static void await_condition(bool (*holds)(const char *), const char *subject)
{
    for (unsigned polls = 0; !holds(subject); polls++) {
        for (size_t i = 0; i < daemons.count; i++) {
            if (waitpid(daemons.items[i], NULL, WNOHANG) != 0) {
                daemons.items[i] = daemons.items[--daemons.count];
                fail_with_log("a daemon has ended");
            }
        }
        if (polls == MAX_POLLS) {
            fail_with_log(formatted("%s never came", subject));
        }
        usleep(POLL_MICROSECONDS);
    }
}

static bool is_listening(const char *pattern)
{
    glob_t found;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (glob(pattern, 0, NULL, &found) != 0) {
        return false;
    }
    snprintf(address.sun_path, sizeof address.sun_path, "%s", found.gl_pathv[0]);
    globfree(&found);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool is_connected = connect(fd, (const struct sockaddr *)&address, sizeof address) == 0;
    close(fd);
    return is_connected;
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

void lttng_await_file(const char *path)
{
    await_condition(exists, path);
}

void lttng_start_daemon(const char *command)
{
    pid_t daemon = spawn("", command);
    *ARRAY_ADD(daemons) = daemon;
}

static void need_session_daemon(void)
{
    static bool was_started;
    if (!was_started) {
        was_started = true;
        /* Without --load, it would take up the sessions that are saved for the system. */
        lttng_start_daemon(
            formatted("lttng-sessiond --no-kernel " NO_GROUP " --load=%s", home_path("")));
        await_condition(is_listening, home_path(".lttng/lttng-ust-sock-*"));
        await_condition(is_listening, home_path(".lttng/client-lttng-sessiond"));
    }
}

const char *lttng_path(const char *name)
{
    return home_path(name);
}

const char *lttng_install(const char *name)
{
    const char *copy = home_path(name);
    struct buffer contents = {0};
    struct error error;
    if (!read_file(formatted(BUILD_FOLDER "/tests/programs/%s", name), MAX_PROGRAM_BYTES, &contents,
                   &error)) {
        fail_msg("%s", error.message);
    }
    unlink(copy);
    write_test_file(copy, contents.data, contents.length);
    buffer_free(&contents);
    assert_int_equal(chmod(copy, 0755), 0);
    return copy;
}

pid_t lttng_launch(const char *libraries, const char *command)
{
    need_session_daemon();
    return spawn(libraries, command);
}

void lttng_await(pid_t program)
{
    int status = await_program(program);
    if (status != 0) {
        fail_with_log(formatted("a program ended with status %d", status));
    }
}

void lttng(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *words = NULL;
    assert_true(vasprintf(&words, format, arguments) >= 0);
    va_end(arguments);
    const char *command = formatted("lttng --no-sessiond " NO_GROUP " %s", words);
    free(words);
    lttng_await(lttng_launch("", command));
}

const char *lttng_create(const char *name, const char *channel_options, const char *contexts)
{
    const char *trace = home_path(formatted("%s.trace", name));
    /*
     * Even a blocking channel discards when it laps a thread that was preempted within an event, so
     * the buffers are large, and may not fit in a container's /dev/shm.
     */
    lttng("create %s --output=%s --shm-path=%s.buffers", name, trace, trace);
    lttng_enable(channel_options, contexts);
    return trace;
}

void lttng_enable(const char *channel_options, const char *contexts)
{
    lttng("enable-channel --userspace --subbuf-size=256k --blocking-timeout=inf %s main",
          channel_options);
    lttng("enable-event --userspace --channel=main lttng_ust_*");
    struct buffer types = {0};
    char *rest = (char *)formatted("%s", contexts);
    for (const char *type; (type = strtok_r(rest, " ", &rest));) {
        buffer_printf(&types, " --type=%s", type);
    }
    if (types.length > 0) {
        lttng("add-context --userspace%s", buffer_string(&types));
    }
    buffer_free(&types);
}

void lttng_finish(void)
{
    lttng("stop");
    lttng("destroy --no-wait");
}
