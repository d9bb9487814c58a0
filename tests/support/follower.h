/* Runs `index --follow` beside a test, which waits on what it says and on what its database holds.
 */
#pragma once

#include "tests/support/program.h"

struct follower {
    pid_t pid;
    const char *output;
    const char *log; /* the file that takes what it prints */
};

/* `option` may be NULL. It is killed if the test program ends first. */
struct follower follower_start(const char *trace, const char *output, const char *option);

bool follower_is_running(const struct follower *follower);

/* These fail the test if the follower ends first. The rows are as for expect_rows(). */
void follower_await_words(const struct follower *follower, const char *words);
void follower_await_rows(const struct follower *follower, const char *sql, const char *expected);

/* Sends a signal, unless that is 0, and expects this exit status. Gives all that it printed. */
const char *follower_end(const struct follower *follower, int signal, int status);

/* One step of a wait for a condition. False once that has taken minutes. */
bool pause_patiently(unsigned *polls);
