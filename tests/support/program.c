#include "tests/support/program.h"

#include <fcntl.h>
#include <pty.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/io.h"
#include "common/memory.h"
#include "common/text.h"

#define PROGRAM BUILD_FOLDER "/tracelite"

enum {
    MAX_ARGUMENTS = 64,
    READ_STEP = 4096,
    CANNOT_START = 127,
    SANITIZER_SLOWDOWN = 20,
};

static int file_holding(const char *text)
{
    int fd = memfd_create("captured", MFD_CLOEXEC);
    assert_true(fd >= 0 && write_all_at(fd, text, strlen(text), 0));
    return fd;
}

/* Gives the side that reads what the program writes to `*program_side`, byte for byte. */
static int open_terminal(unsigned short columns, int *program_side)
{
    struct termios modes = {0};
    cfmakeraw(&modes);
    struct winsize size = {.ws_row = 24, .ws_col = columns};
    int reading_side = -1;
    assert_int_equal(openpty(&reading_side, program_side, NULL, &modes, &size), 0);
    return reading_side;
}

static int open_output(const struct setting *setting)
{
    if (setting->has_closed_pipe) {
        int ends[2];
        assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
        close(ends[0]);
        return ends[1];
    }
    return setting->output_path ? open(setting->output_path, O_WRONLY | O_CLOEXEC)
                                : file_holding("");
}

static const char *read_all_and_close(int fd)
{
    struct buffer text = {0};
    lseek(fd, 0, SEEK_SET);
    for (ssize_t step; (step = read(fd, buffer_reserve(&text, READ_STEP), READ_STEP)) > 0;) {
        text.length += (size_t)step;
    }
    close(fd);
    const char *kept = formatted("%s", buffer_string(&text));
    buffer_free(&text);
    return kept;
}

const char *file_text(const char *path)
{
    return read_all_and_close(open(path, O_RDONLY | O_CLOEXEC));
}

static void apply_caps(void)
{
    rlim_t seconds = CAPPED_CPU_SECONDS;
    if (IS_SANITIZED) {
        seconds *= SANITIZER_SLOWDOWN;
    } else {
        const rlim_t bytes = (rlim_t)CAPPED_MEBIBYTES << 20;
        setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes});
        /* Or each thread's own heap would reserve 64 MiB that it never uses. */
        setenv("MALLOC_ARENA_MAX", "1", 1);
    }
    setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

pid_t start_program(const struct setting *setting, const char *const *arguments, const int fds[3])
{
    const char *words[MAX_ARGUMENTS] = {PROGRAM};
    for (size_t i = 0; arguments[i]; i++) {
        assert_true(i + 2 < MAX_ARGUMENTS);
        words[i + 1] = arguments[i];
    }
    setenv("TERM", "xterm", 1);
    setenv("NO_COLOR", setting->has_styles ? "" : "1", 1);
    pid_t child = fork();
    if (child == 0) {
        for (int fd = 0; fd < 3; fd++) {
            dup2(fds[fd], fd);
        }
        if (isatty(STDIN_FILENO)) {
            setsid();
            ioctl(STDIN_FILENO, TIOCSCTTY, 0);
        }
        if (setting->is_capped) {
            apply_caps();
        }
        if (!setting->folder || chdir(setting->folder) == 0) {
            execv(PROGRAM, (char *const *)words);
        }
        _exit(CANNOT_START);
    }
    assert_true(child > 0);
    return child;
}

int await_program(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

struct outcome run_program(struct setting setting, const char *const *arguments)
{
    int in = setting.input_path ? open(setting.input_path, O_RDONLY | O_CLOEXEC)
                                : file_holding(setting.input ? setting.input : "");
    int err = file_holding("");
    int out = -1;
    int terminal = -1;
    if (setting.columns) {
        terminal = open_terminal(setting.columns, &out);
    } else {
        out = open_output(&setting);
    }
    assert_true(in >= 0 && out >= 0);
    pid_t child = start_program(&setting, arguments, (int[]){in, out, setting.columns ? out : err});
    close(in);

    struct outcome run = {0};
    if (setting.columns) {
        /* A terminal holds little, so it is read while the program runs. */
        close(out);
        run.out = read_all_and_close(terminal);
    }
    run.status = await_program(child);
    run.out = setting.columns ? run.out : read_all_and_close(out);
    run.err = read_all_and_close(err);
    return run;
}

void expect_output(struct outcome run, const char *expected)
{
    assert_string_equal(run.err, "");
    assert_string_equal(run.out, expected);
    assert_int_equal(run.status, 0);
}

void expect_limit(const char *input, int status, const char *message)
{
    const char *output = scratch_path("capped.db");
    unlink(output);
    struct outcome run = tracelite_with((struct setting){.is_capped = true}, "index", input, "-o",
                                        output, "--jobs", "2");
    expect_contains(run.err, message);
    assert_int_equal(run.status, status);
}

void expect_failure(struct outcome run, int status, const char *cause)
{
    expect_contains(run.err, cause);
    assert_true(starts_with(run.err, "tracelite: "));
    assert_string_equal(strchrnul(run.err, '\n'), "\n");
    assert_string_equal(run.out, "");
    assert_int_equal(run.status, status);
}

const char *unpack_recording(const char *name)
{
    const char *archive = formatted(SOURCE_FOLDER "/tests/traces/%s.tar.xz", name);
    const char *const tar[] = {"tar", "-xf", archive, "-C", scratch_path("."), NULL};
    pid_t child = 0;
    assert_int_equal(posix_spawnp(&child, "tar", NULL, NULL, (char *const *)tar, environ), 0);
    assert_int_equal(await_program(child), 0);
    return scratch_path(name);
}
