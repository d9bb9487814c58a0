/* Ends of the program that do not return through main(). */
#pragma once

#include <signal.h>

/* Says why, deletes the temporary files and exits with 1. Safe in a signal handler. */
_Noreturn void end_abruptly(const char *cause);

/* Makes each signal that would end the program delete the temporary files first. */
void end_cleanly_on_signals(void);

/* Around a step that must not be cut in two: a signal that comes meanwhile acts afterwards. */
sigset_t signals_hold(void);
void signals_release(const sigset_t *before);
