/*
 * What a trace could otherwise make as large as it likes. Past a limit the machine goes on with
 * less known, and says so once. docs/inputs.md lists them.
 */
#pragma once

#include "indexer/state/model.h"

enum {
    /* Of what children are given at forks, for as long as they live. */
    MAX_INHERITED_BYTES = 128 * 1024 * 1024,
    /* Each free may search the whole line. */
    MAX_HEAP_ANCESTORS = 256,
    /* The kernel's usual limit for all mappings; only those of code are kept. */
    MAX_MAPPINGS = 64 * 1024,
    /* A stack this deep has lost its exits, and is begun afresh. */
    MAX_SPAN_DEPTH = 64 * 1024,
    /* On average, of the descriptors that forks, execs and the like go through. */
    MAX_SWEPT_PER_EVENT = 1024,
    /* Live threads that have one id, each in its PID namespace. An event may look at them all. */
    MAX_NAMESAKES = 4096,
};

enum limit {
    LIMIT_CALL_TYPES,
    LIMIT_INHERITED_BYTES,
    LIMIT_HEAP_ANCESTORS,
    LIMIT_MAPPINGS,
    LIMIT_SPAN_DEPTH,
    LIMIT_SWEPT_DESCRIPTORS,
    LIMIT_NAMESAKES,
    LIMIT_COUNT,
};

void note_limit(struct machine *machine, enum limit limit);

/* Whether a copy fits. If so it is added to its holder's `*account`, until release_inherited(). */
bool may_inherit(struct machine *machine, size_t *account, size_t bytes);

/* Whether there is time to go through so many descriptors. If so they are counted. */
bool may_sweep(struct machine *machine, size_t descriptors);

static inline void release_inherited(struct machine *machine, size_t *account)
{
    machine->inherited_bytes -= *account;
    *account = 0;
}
