/*
 * The process in which libtraceevent and libtracecmd run. They trust their input and print as they
 * like, so the process has no output, and limited time and memory. It starts with a copy of the
 * program's memory, and answers through a part that the two share, which outlasts a crash.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "common/error.h"

/* These are of CPU time, so that a slow disk is not taken for an endless loop. */
enum sandbox_seconds {
    SANDBOX_ANSWER_SECONDS = 1,
    SANDBOX_OPENING_SECONDS = 10,
};

enum {
    SANDBOX_MAX_CRASHES = 32, /* then it is gone */
};

/* The functions run in the sandbox. */
struct sandbox_job {
    size_t shared_bytes;
    int fd; /* the one file that stays open, or -1 */
    void *context;
    /* Runs once, and is given the file under a new number. False ends the sandbox. */
    bool (*open)(void *context, void *shared, int fd);
    /* After false or a crash, the next answer starts again from what `open` left. */
    bool (*answer)(void *context, void *shared);
};

/* Starts as all zeros, and ends with sandbox_stop(). */
struct sandbox {
    pid_t pid; /* 0 if there is none */
    int socket;
    void *shared;
    size_t shared_bytes;
    unsigned crashes;
};

enum sandbox_outcome {
    SANDBOX_ANSWERED,
    SANDBOX_CRASHED, /* or ran out of time; it can be asked again */
    SANDBOX_GONE,
};

/* Returns once the job's `open` has ended, in whatever way. */
bool sandbox_start(struct sandbox *sandbox, const struct sandbox_job *job, struct error *error);
enum sandbox_outcome sandbox_ask(struct sandbox *sandbox, enum sandbox_seconds seconds);
/* Sets the error after SANDBOX_GONE, and returns false. */
bool sandbox_explain_end(const struct sandbox *sandbox, const char *library, struct error *error);
void sandbox_stop(struct sandbox *sandbox);
