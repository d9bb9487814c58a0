/* Makes typed events of a bundle's items, under the kernel's names for them and their fields. */
#pragma once

#include "indexer/readers/catalog.h"
#include "indexer/readers/perfetto/bundle.h"

/* Starts with the rest as zeros, and ends with event_maker_free(). */
struct event_maker {
    struct catalog *catalog;
    const struct producer *producer;
    const struct map *descriptions; /* the scan's */
    struct map types;               /* by layout and by which of its fields are left out */
    ARRAY(struct field) fields;
    struct buffer scratch;
};

enum {
    NO_TID = -1,
};

/* The thread of a CPU, which a compact event leaves to the events before it. */
struct running {
    bool has_tid, has_switched;
    int32_t tid;
    int32_t switched_in, switched_out; /* by the last switch; the second may be NO_TID */
};

/* `names` are those of the item's bundle. Appends the event's values to the batch. */
const struct event_type *make_event(struct event_maker *maker, const struct item *item,
                                    const struct names *names, struct running *running,
                                    struct event_batch *batch);
void event_maker_free(struct event_maker *maker);
