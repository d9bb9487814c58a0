/* The owner of the event types and producers of one run. Equal ones are stored once. */
#pragma once

#include "common/codec.h"
#include "common/map.h"
#include "indexer/readers/event.h"

/* Starts as all zeros, apart from the hook. Only the thread that is reading may use it. */
struct catalog {
    /* Sees each new type before any event has it, and sets its last three members. */
    void (*hook)(void *context, struct event_type *type);
    void *hook_context;
    ARRAY(struct event_type *) types; /* by id: all that the trace declares, seen or not */
    struct text_map types_by_signature;
    struct text_map producers_by_signature;
};

/* These copy what they are given. The result lives as long as the catalog. */
const struct producer *catalog_add_producer(struct catalog *catalog,
                                            const struct producer *producer);
const struct event_type *catalog_add_type(struct catalog *catalog, const struct producer *producer,
                                          const char *name, const struct field *fields,
                                          size_t field_count);
/* For an input with several channels. The function above is for the first. */
const struct event_type *catalog_add_channel_type(struct catalog *catalog,
                                                  const struct producer *producer, uint64_t channel,
                                                  const char *name, const struct field *fields,
                                                  size_t field_count);

/* The type for one process alone, if `vpid` is positive and its events do not name a process. */
const struct event_type *catalog_type_in_buffers_of(struct catalog *catalog,
                                                    const struct event_type *type, int32_t vpid);

/* The equal of a type of another catalog. */
const struct event_type *catalog_copy_type(struct catalog *catalog, const struct event_type *type);

/* Adds "lttng-ust 2.13" to a list that is parted by commas. */
void append_tracer(struct buffer *list, const struct producer *producer);

/* Loading is into an empty catalog, and gives each type the id that it had. */
void catalog_transfer(struct catalog *catalog, struct codec *codec);

void catalog_free(struct catalog *catalog);
