/*
 * The rows of frames and stack_rows, each written once. Past a bound on memory, those written are
 * forgotten, and one that comes again gets another row.
 */
#pragma once

#include "indexer/state/model.h"

struct frame {
    uint32_t id;
    int64_t into_function; /* bytes from its start, or UNKNOWN */
};

/* A file of code, with the frames found in it. It lives as long as the machine. */
struct binary {
    struct binary_identity identity; /* owns its text */
    enum origin origin;
    struct map frames;     /* by position */
    struct map call_sites; /* how far each is into its function, by position */
    bool was_reported;
};

struct binary *binary_of(struct machine *machine, const struct binary_identity *identity,
                         enum origin origin);

struct frame frame_in_binary(struct machine *machine, struct binary *binary, uint64_t position);
uint32_t frame_in_kernel(struct machine *machine, uint64_t address);

/* What a frame there would have as `into_function`. */
int64_t bytes_into_function(struct machine *machine, struct binary *binary, uint64_t position);

/* Of a marked region, or of an entry that the tracer has named. */
uint32_t frame_of_name(struct machine *machine, struct text name);
uint32_t frame_of_named_entry(struct machine *machine, const struct stack_entry *entry);

/* Of an address in a process that nothing is known of. */
uint32_t frame_of_bare_address(struct machine *machine, uint64_t address);

/* An id for a frame that cannot be named yet. One of the two that follow must write its row. */
uint32_t frame_reserve(struct machine *machine);
void frame_settle_in_binary(struct machine *machine, uint32_t id, struct binary *binary,
                            uint64_t position);
void frame_settle_unnamed(struct machine *machine, uint32_t id, uint64_t address);

/* The stack with one more frame. */
struct stack stack_push(struct machine *machine, struct stack callers, uint32_t frame_id);

/* The stack that stands for callers that were not recorded. */
struct stack stack_of_unknown_callers(struct machine *machine);

static inline int64_t id_or_unknown(uint32_t id)
{
    return id ? id : UNKNOWN;
}

void frames_free(struct machine *machine);
