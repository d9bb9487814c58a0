/* The ready answers: the .sql files of queries/, whose header docs/architecture.md describes. */
#pragma once

#include "shell/output/output.h"
#include "shell/session/session.h"

enum parameter_type {
    PARAMETER_TEXT,
    PARAMETER_INTEGER,
    PARAMETER_DURATION,
    PARAMETER_ROWS, /* a limit, or "all" */
    PARAMETER_TID,
    PARAMETER_PID,
    PARAMETER_THREAD,   /* a threads.id */
    PARAMETER_FUNCTION, /* a name in frames */
    PARAMETER_EVENT,    /* one of profiles_in() */
};

struct analysis_parameter {
    const char *name;
    const char *default_value; /* NULL if it has none */
    const char *help;
    enum parameter_type type;
    word_list choices; /* the values that it takes; empty for any */
};

/* It lives as long as the program. */
struct analysis {
    const char *name;
    const char *summary; /* one sentence */
    const char *details; /* a paragraph; may be empty */
    /* Each must be met by one of its words: a row of `capabilities`, or a *_rows that has rows. */
    ARRAY(word_list) needs;
    ARRAY(struct analysis_parameter) parameters;
    word_list one_of; /* exactly one of these parameters must be given */
    struct presentation presentation;
    const char *sql; /* the whole file */
};

/* Gives each in the order of their names, counting from 0, and then NULL. */
const struct analysis *analysis_at(size_t index);

/* NULL if there is none. */
const struct analysis *analysis_named(const char *name);

/* The error suggests what may have been meant. */
const struct analysis *analysis_find(const char *name, struct error *error);

/* What it answers and its parameters, in lines of `width`. */
void analysis_append_help(struct buffer *out, const struct analysis *analysis, size_t width);

/* With a session, which may be NULL, it marks those whose events were not recorded. */
bool analysis_list(struct output *output, struct session *session, struct error *error);

/*
 * Runs it over the session's window, with `parameters` written NAME=VALUE. Standard error is told
 * if there are no rows, or if any rows or columns were left out.
 */
bool analysis_run(struct session *session, const char *name, const word_list *parameters,
                  struct output *output, struct error *error);

/* Prints the statement with its parameters and window in place. The session may be NULL. */
bool analysis_show_sql(struct session *session, const char *name, const word_list *parameters,
                       FILE *stream, struct error *error);
