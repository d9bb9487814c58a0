/* Scripts of events in no sensible order, which leave many odd states. See script.h. */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"

enum {
    RANDOM_SCRIPT_CPUS = 2,
};

/* Two scripts of one recording. */
struct author {
    uint64_t seed;
    bool has_losses;
    struct buffer kernel, user;
    int running[RANDOM_SCRIPT_CPUS];
};

/* By the seed: with losses or stacks, or without. Ended by author_publish(). */
struct author author_new(uint64_t seed);

/* Adds so many statements, 10 ns apart. */
void author_write(struct author *author, int first_ts, int count);

/* Writes the traces as "kernel" and "user" in a new folder, and gives its path. */
const char *author_publish(struct author *author);
