/*
 * A tracer writes an event once for each channel that has it enabled. All are events, but only the
 * first may change the state; the others are copies, and can add no more than a stack.
 */
#pragma once

#include "indexer/readers/catalog.h"
#include "indexer/state/machine.h"

struct copies;

/* NULL if no event can have a copy. See `struct input_info`. Freed by copies_free(). */
struct copies *copies_new(const struct catalog *catalog, bool hides_channels);
void copies_free(struct copies *copies);

/* In place of machine_apply(), for every event. */
uint32_t copies_apply(struct copies *copies, struct machine *machine,
                      const struct event_batch *batch, const struct event *event,
                      const struct action *action);

/* The functions below also take NULL. */

/* For a switch that lies ahead, on a known CPU. */
bool copies_repeats_last_switch(const struct copies *copies, const struct event_batch *batch,
                                const struct event *event);

void copies_transfer(struct copies *copies, struct codec *codec);
