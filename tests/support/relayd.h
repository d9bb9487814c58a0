/* A real lttng-relayd that is a test's own, with all of its ports on the loopback address. */
#pragma once

#include "tests/support/lttng.h"

/* A port of 127.0.0.1 on which nothing listens, and which no other program will be given. */
unsigned reserve_port(void);

/*
 * Makes the current session, a live one with no channel yet, and gives its live address. The relay
 * starts on first use.
 */
const char *relayd_create(const char *session);

/* The folder in which the relay stores a session. */
const char *relayd_folder(const char *session);

/* Kills the relay, if it is running. */
void relayd_end(void);
