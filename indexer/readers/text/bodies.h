/*
 * The values that a payload gives, ready to be copied into a batch. Most payloads repeat a recent
 * one letter for letter, so the recent ones are kept, and are not parsed again.
 */
#pragma once

#include "indexer/readers/text/heading.h"
#include "indexer/readers/text/payload.h"

enum {
    BODY_SLOT_BITS = 8,
};

struct body {
    const struct event_type *type; /* NULL in a slot that was never used */
    struct buffer printed;         /* the `rest` of the heading */
    unsigned parts;                /* of the heading, which the type depends on */

    ARRAY(union value) values;
    uint64_t text_values; /* a bit for each value that points into `text` */
    struct buffer text;
};

/* Starts as all zeros, and ends with bodies_free(). A body holds until the next body_fill(). */
struct bodies {
    struct body slots[1 << BODY_SLOT_BITS];
    struct body long_body; /* so that no slot grows large */
};

/* The one place where the body of this line may be. */
struct body *bodies_slot(struct bodies *bodies, const struct heading *heading);
void bodies_free(struct bodies *bodies);

bool body_is_of(const struct body *body, const struct heading *heading);
void body_fill(struct body *body, const struct heading *heading, const struct event_type *type,
               const struct payload *payload);
void body_append(const struct body *body, struct event_batch *batch);
