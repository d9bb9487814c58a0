/*
 * The process in which libtracecmd runs. The library trusts its file and prints as it likes, so
 * the process has no output, and limited time and memory.
 */
#pragma once

#include <sys/types.h>

#include "indexer/readers/tracedat/exchange.h"

struct dat_child {
    pid_t pid; /* 0 if there is none */
    int socket;
    struct dat_exchange *exchange;
};

enum dat_outcome {
    DAT_ANSWERED,
    DAT_CRASHED, /* or ran out of time; the child can be asked again */
    DAT_GONE,
};

/* Returns once the file is open or the child has given up: see the description's stage. */
bool dat_child_start(struct dat_child *child, struct dat_source source, struct error *error);
enum dat_outcome dat_child_ask(struct dat_child *child, enum dat_question question,
                               uint64_t subject);
void dat_child_stop(struct dat_child *child);
