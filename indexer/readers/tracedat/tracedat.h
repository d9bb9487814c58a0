/* An open trace.dat file, as its streams share it. */
#pragma once

#include "indexer/readers/format.h"
#include "indexer/readers/tracedat/exchange.h"
#include "indexer/readers/tracepoint/sandbox.h"
#include "indexer/readers/unpack/expand.h"

/* So far from the limit that no difference of two times overflows. */
#define DAT_MAX_TIME (UINT64_C(1) << 62)

enum {
    DAT_MAGIC_BYTES = 10,
};

struct dat_names {
    bool has_block[DAT_MAX_TIDS / DAT_BLOCK_TIDS];
    struct map by_tid; /* of struct text, in the pool */
    struct pool pool;
};

struct dat_trace {
    struct location location;
    uint64_t file_size;
    int version;
    enum compression compression; /* of the buffers that are compressed */
    struct sandbox sandbox;
    struct dat_exchange *exchange;      /* the sandbox's shared memory */
    struct dat_description description; /* a checked copy of the sandbox's */
    struct dat_clock clock;
    struct expander expander;
    uint64_t expanded_bytes; /* in this pass */

    struct catalog *catalog;
    const struct producer *producer;
    struct map tracepoints; /* by channel and event id, once an event of it has been met */
    struct dat_names names;
};

/* Starts the sandbox on the file at `location`, and fills in all that comes before `catalog`. */
bool dat_open(struct dat_trace *trace, struct opening *opening, struct error *error);

enum sandbox_outcome dat_ask(struct dat_trace *trace, enum dat_question question, uint64_t subject);

/* NULL if the sandbox is gone. */
const struct tracepoint *dat_tracepoint(struct dat_trace *trace, int32_t instance, uint16_t id);

/* Valid UTF-8, and empty if the file lists none. False if the sandbox is gone. */
bool dat_thread_name(struct dat_trace *trace, int64_t tid, struct text *name);

struct stream *dat_stream_new(struct dat_trace *trace, size_t buffer_index);
