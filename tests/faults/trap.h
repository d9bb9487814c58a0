/*
 * Runs the program under a seccomp filter that stops it at each system call on a file, so that a
 * test can fail the call, send a signal or change a file at that very point. Unlike a preloaded
 * library, this sees the calls of libc itself, and works under the sanitizers.
 */
#pragma once

#include "tests/support/program.h"

enum call_kind {
    CALL_OPEN = 1 << 0,
    CALL_CREATE = 1 << 1, /* of a file, a folder or a link */
    CALL_READ = 1 << 2,
    CALL_WRITE = 1 << 3,
    CALL_SYNC = 1 << 4,
    CALL_CLOSE = 1 << 5,
    CALL_RENAME = 1 << 6,
    CALL_REMOVE = 1 << 7,
    CALL_SPAWN = 1 << 8, /* of a thread or a process */
    CALL_REST = 1 << 9,  /* a poll() of nothing */
};

struct trap {
    const char *folder; /* to run in; calls on files outside of it are left alone */
    const char *const *arguments;
    const char *input_path;      /* of standard input, or NULL */
    uint64_t size_limit;         /* on each file; 0 for none */
    const char *allocation_plan; /* the path of one, or NULL: see failing_allocator.h */

    /* Runs while the caller waits. Gives the errno with which the call fails, or 0. */
    int (*on_call)(void *context, enum call_kind kind, const char *path, pid_t program);
    void *context;
};

/* Skips the test, with the reason, where the kernel cannot do this. */
void trap_require(void);

/* Returns once the program and all of its descendants have ended. $TMPDIR is `folder`/tmp. */
struct outcome trap_run(const struct trap *trap);
