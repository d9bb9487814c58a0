/* Copies a window or a process into a new database. docs/sharing.md says what that keeps. */
#pragma once

#include "shell/session/session.h"

struct extract_request {
    const char *input;
    struct window_settings window;
    int64_t pid;        /* 0 for every process */
    const char *events; /* all, none or patterns; NULL for all */
    bool redacts;
    bool warns; /* of the window, as a query would */
};

/* `path` is an empty file, which the caller removes after a failure. */
bool extract_into(const struct extract_request *request, const char *path, struct error *error);
