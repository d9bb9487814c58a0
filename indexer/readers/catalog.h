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

/* The same type for the events of one process alone. */
const struct event_type *catalog_add_type_of_process(struct catalog *catalog,
                                                     const struct event_type *general,
                                                     int32_t vpid);

/* Loading is into an empty catalog, and gives each type the id that it had. */
void catalog_transfer(struct catalog *catalog, struct codec *codec);

void catalog_free(struct catalog *catalog);
