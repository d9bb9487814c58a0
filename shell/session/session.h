/* An open database with its helpers, its window, and the warnings that these call for. */
#pragma once

#include "queries/helpers.h"
#include "shell/session/warnings.h"
#include "shell/terminal/options.h"

/* Times as they were typed. NULL stands for that end of the trace. */
struct window_settings {
    const char *from;
    const char *to;
};

/* --from and --to. The group's offset is that of a struct window_settings. */
extern const struct option_spec window_options[];

/* It must not move while it is open. */
struct session {
    sqlite3 *connection;
    struct helpers *helpers;
    struct warnings warnings;
    bool is_attaching;
};

/* `window` may be NULL. session_close() is harmless after a failure. */
bool session_open(struct session *session, const char *path, const struct window_settings *window,
                  struct error *error);
void session_close(struct session *session);

/* Warns if the window holds lost data, or reaches past what the file keeps. */
bool session_set_window(struct session *session, const struct window_settings *window,
                        struct error *error);

/* Opens another database as the schema `name`, with the same checks as the first. */
bool session_attach(struct session *session, const char *path, const char *name,
                    struct error *error);
