/* What the shell remembers between commands, and how lines become commands. */
#pragma once

#include <sys/types.h>

#include "shell/interactive/redirection.h"
#include "shell/output/output.h"
#include "shell/session/session.h"

struct shell_settings {
    struct window_settings window;
    word_list parameters;
    struct output_settings output;
};

struct file_identity {
    dev_t device;
    ino_t inode;
};

/* It must not move while it is open. */
struct shell {
    struct session session;
    const char *path;
    ARRAY(struct file_identity) databases;
    word_list parameters; /* NAME=VALUE, each its own */
    struct output_settings format;
    struct output output;
    FILE *screen; /* takes the results unless there is a redirection */
    struct redirection redirection;
    unsigned script_depth;
    bool error_has_place; /* the error on its way up already names a line */
    bool shows_times;
    bool is_quitting;
};

bool shell_open(struct shell *shell, const char *path, const struct shell_settings *settings,
                struct error *error);
void shell_close(struct shell *shell);

/* Lines on their way to being a statement. It starts as all zeros, but for `source`. */
struct input {
    const char *source; /* for messages; NULL for what is typed */
    size_t line_count;
    size_t lines_before; /* the unfinished statement */
    struct buffer unfinished;
};

/* Adds a line. Gives the SQL or dot command that it completes, which the caller frees, or NULL. */
char *input_add(struct input *input, struct text line);

/* Runs what input_add() just gave. */
bool shell_execute(struct shell *shell, const struct input *input, char *entry,
                   struct error *error);

/* Runs a file, or standard input if `path` is "-", up to its first error. */
bool shell_read(struct shell *shell, const char *path, struct error *error);

/* Keeps results from ever being sent over this database. */
void shell_protect(struct shell *shell, const char *path);

/* Sends results to a file, or back to the screen if `path` is NULL. */
bool shell_redirect(struct shell *shell, const char *path, struct error *error);

/* Gives `text`, which is inert, as a result of its own, and frees it. */
bool shell_print(struct shell *shell, struct buffer *text, struct error *error);

/* The columns that prose may take. */
size_t shell_width(const struct shell *shell);

/* Takes NAME=VALUE, or NAME alone to forget it. Returns whether it had a value. */
bool shell_assign(struct shell *shell, const char *assignment);
