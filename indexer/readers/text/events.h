/* Makes typed events of lines, and adds each layout to the catalog when it is first met. */
#pragma once

#include "indexer/readers/text/bodies.h"
#include "indexer/readers/text/document.h"

/* Starts as all zeros apart from the first three members, and ends with event_kinds_free(). */
struct event_kinds {
    const struct document *document;
    const struct producer *producer;
    struct catalog *catalog;
    struct text_map by_label;
    struct bodies bodies;
    size_t kind_count, type_count;
    struct pool pool;
};

/* It holds until the next line is read. */
struct line_event {
    struct heading heading;
    const struct body *body;
    struct text chain; /* with HAS_CHAIN; see chains.h */
};

/* Completes an event from a heading without its label, if a recent line had the same rest. */
static inline bool recall_event(struct event_kinds *kinds, struct line_event *event)
{
    event->body = bodies_slot(&kinds->bodies, &event->heading);
    return body_is_of(event->body, &event->heading);
}

/*
 * Completes an event from its heading. False if the payload is not what that event prints, and then
 * `*cause` is set if there is more to say.
 */
bool parse_event(struct event_kinds *kinds, bool may_be_cut, struct line_event *event,
                 const char **cause);
void append_event(const struct line_event *event, int64_t ts, struct event_batch *batch);
void event_kinds_free(struct event_kinds *kinds);
