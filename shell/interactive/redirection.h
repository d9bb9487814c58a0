/* The file that `.output` names. It replaces an old one only with whole results. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "common/error.h"

/* All zeros while there is none. */
struct redirection {
    FILE *file;
    char *path;
    char *draft;      /* the temporary file that is written, until it is published */
    off_t whole_size; /* where the last whole result ends; -1 for a device or a pipe */
    bool has_failure;
};

bool redirection_open(struct redirection *redirection, const char *path, struct error *error);

/* After each entry of the shell. What a failed one wrote is taken back. */
void redirection_settle(struct redirection *redirection, bool has_succeeded);

/* Gives the file its name, unless all that it has had is a failure. Later results go on in it. */
bool redirection_publish(struct redirection *redirection, struct error *error);

/* Deletes what was never published. */
void redirection_close(struct redirection *redirection);
