#include "tests/support/follower.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_MICROSECONDS = 20 * 1000,
    MAX_POLLS = 6000,
    MAX_FOLLOWERS = 64,
};

static pid_t started[MAX_FOLLOWERS];
static size_t started_count;

/* False too of one that has been waited for, whose id may be another's by now. */
static bool is_running(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0;
}

bool follower_is_running(const struct follower *follower)
{
    return is_running(follower->pid);
}

static void kill_the_rest(void)
{
    for (size_t i = 0; i < started_count; i++) {
        if (is_running(started[i])) {
            kill(started[i], SIGKILL);
            waitpid(started[i], NULL, 0);
        }
    }
}

bool pause_patiently(unsigned *polls)
{
    usleep(POLL_MICROSECONDS);
    return ++*polls < MAX_POLLS;
}

struct follower follower_start(const char *trace, const char *output, const char *option)
{
    assert_true(started_count < MAX_FOLLOWERS);
    if (started_count == 0) {
        atexit(kill_the_rest);
    }
    const char *log = formatted("%s.%zu.log", output, started_count);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int printed = open(log, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    pid_t pid =
        start_program(&(struct setting){0},
                      (const char *[]){"index", trace, "--follow", "-o", output, option, NULL},
                      (int[]){nothing, printed, printed});
    close(nothing);
    close(printed);
    started[started_count++] = pid;
    return (struct follower){pid, output, log};
}

void follower_await_words(const struct follower *follower, const char *words)
{
    for (unsigned polls = 0; !strstr(file_text(follower->log), words);) {
        if (!is_running(follower->pid) || !pause_patiently(&polls)) {
            fail_msg("it never said '%s', but:\n%s", words, file_text(follower->log));
        }
    }
}

void follower_await_rows(const struct follower *follower, const char *sql, const char *expected)
{
    const char *rows = "no database";
    struct db *db = NULL;
    for (unsigned polls = 0; strcmp(rows, expected) != 0;) {
        if (!is_running(follower->pid) || !pause_patiently(&polls)) {
            fail_msg("%s\ngave %s, not %s. It said:\n%s", sql, rows, expected,
                     file_text(follower->log));
        }
        if (!db && access(follower->output, F_OK) == 0) {
            db = open_database(follower->output);
            sqlite3_busy_timeout(db->sql, MAX_POLLS * (POLL_MICROSECONDS / 1000));
        }
        rows = db ? query_rows(db, sql) : rows;
    }
}

const char *follower_end(const struct follower *follower, int signal, int status)
{
    kill(follower->pid, signal);
    for (unsigned polls = 0; is_running(follower->pid);) {
        if (!pause_patiently(&polls)) {
            fail_msg("it never ended. It said:\n%s", file_text(follower->log));
        }
    }
    int found = await_program(follower->pid);
    if (found != status) {
        fail_msg("it ended with %d, not %d. It said:\n%s", found, status, file_text(follower->log));
    }
    return file_text(follower->log);
}
