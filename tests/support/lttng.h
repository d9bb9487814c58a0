/*
 * Records with real LTTng-UST, through a session daemon that is this test program's own.
 *
 *     const char *trace = lttng_create("demo", "--buffers-uid", "vpid vtid ip");
 *     lttng("start");
 *     lttng_await(lttng_launch(LTTNG_WRAPPERS, lttng_install("leaky")));
 *     lttng_finish();
 *
 * The daemon starts on first use and ends with the program. Root has just one daemon, the system's,
 * so root runs all of this as an unprivileged user.
 */
#pragma once

#include "tests/support/program.h"

#define LTTNG_WRAPPERS                                                                 \
    "liblttng-ust-libc-wrapper.so liblttng-ust-pthread-wrapper.so liblttng-ust-dl.so " \
    "liblttng-ust-fork.so"

/* A path in the folder that the daemon and the traced programs may use. */
const char *lttng_path(const char *name);

/* Copies a file that was built in tests/programs to that folder, and gives the copy's path. */
const char *lttng_install(const char *name);

/* Runs the lttng command, and fails the test if it fails. Arguments are parted by spaces. */
PRINTF_LIKE(1) void lttng(const char *format, ...);

/*
 * Makes the current session, with the helper libraries' events in a channel that waits when it is
 * full. Gives the folder of its trace.
 */
const char *lttng_create(const char *name, const char *channel_options, const char *contexts);

/* The same for a session that has been created in another way. */
void lttng_enable(const char *channel_options, const char *contexts);

/* Ends the current session, once all of its trace is written. */
void lttng_finish(void);

/* Starts a program as the daemon's user, with these libraries preloaded, which may be "". */
pid_t lttng_launch(const char *libraries, const char *command);

/* Fails the test unless that program succeeds. */
void lttng_await(pid_t program);

/* Starts another daemon, such as lttng-relayd, that ends with the test program. */
void lttng_start_daemon(const char *command);

/* Waits until the file is there, as long as every daemon lives. */
void lttng_await_file(const char *path);
