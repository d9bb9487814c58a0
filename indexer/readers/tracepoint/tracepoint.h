/* The kernel's binary tracepoint records, as trace.dat and perf.data hold them. */
#pragma once

#include "indexer/readers/catalog.h"

enum {
    TRACEPOINT_MAX_FIELDS = 256,
    TRACEPOINT_NAME_BYTES = 256,
};

enum format_state {
    FORMAT_DAMAGED,
    FORMAT_TOO_LARGE,
    FORMAT_SOUND,
};

/* For a message about FORMAT_TOO_LARGE. */
#define FORMAT_LIMITS "over the limit of 256 fields and 64 KiB"

struct format_field {
    char name[TRACEPOINT_NAME_BYTES];
    uint32_t offset, size, element_size;
    uint8_t is_common, is_text, is_signed, is_array, is_dynamic, is_relative;
};

/* What a format file says. It comes from a sandbox, so it has no pointers and may hold anything. */
struct tracepoint_format {
    enum format_state state;
    uint8_t is_big_endian;
    char name[TRACEPOINT_NAME_BYTES];
    uint32_t field_count;
    struct format_field fields[TRACEPOINT_MAX_FIELDS];
};

struct record {
    const uint8_t *bytes; /* from common_type on */
    size_t length;
};

/* An integer of `size` bytes in a record. The size is 0 if the event has none. */
struct record_integer {
    uint32_t offset;
    uint8_t size;
    bool is_signed;
};

/* How to decode one event's records. */
struct tracepoint {
    const struct event_type *type; /* NULL if its format is unsound, and no record fits */
    bool is_too_large;
    uint64_t min_length; /* of a record that holds all its numbers */
    bool is_big_endian;
    struct record_integer common_pid, common_flags;
    ARRAY(struct tracepoint_field) payload;
};

/*
 * Adds the event's type to the catalog: the contexts, then the payload without the common_ fields.
 * Its name begins with the system's, unless that is NULL. Freed by tracepoint_free().
 */
struct tracepoint *tracepoint_compile(const struct tracepoint_format *format, const char *system,
                                      struct catalog *catalog, const struct producer *producer,
                                      uint64_t channel, const struct field *contexts,
                                      size_t context_count);
void tracepoint_free(void *tracepoint);

/* The functions below take only a record that fits. */
static inline bool tracepoint_fits(const struct tracepoint *tracepoint, struct record record)
{
    return record.length >= tracepoint->min_length;
}

/* -1 if the event has no such field. */
int64_t tracepoint_pid(const struct tracepoint *tracepoint, struct record record);
/* 0 if the event has no such field. */
int64_t tracepoint_flags(const struct tracepoint *tracepoint, struct record record);

/*
 * Appends the payload's values to the batch, after the contexts' that the caller has appended.
 * Strings and arrays end where the record does, and together hold no more than it.
 */
void tracepoint_decode(const struct tracepoint *tracepoint, struct record record,
                       struct event_batch *batch);
