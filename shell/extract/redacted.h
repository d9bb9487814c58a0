/* For commands that show a trace to strangers. */
#pragma once

#include "shell/session/session.h"

/*
 * The path of a temporary database with the window of `path`, redacted and without raw events.
 * `window` may be NULL. Freed by temporary_remove().
 */
char *redacted_copy(const char *path, const struct window_settings *window, struct error *error);
