/* Turns each tracer's events into the state machine's actions. All version lore is here. */
#pragma once

#include "indexer/readers/catalog.h"
#include "indexer/state/machine.h"

/* Sets the type's `binding`, and returns whether its values are needed. See dialect_unbind(). */
bool dialect_bind(struct event_type *type, bool is_kept);
void dialect_unbind(struct event_type *type);

enum action_kind dialect_action_kind(const struct event_type *type);

/* Whether the loss of a producer's events can hide changes in the kernel. It may be NULL. */
bool dialect_is_kernel(const struct producer *producer);

/* Of an ACTION_SWITCH; UNKNOWN if it does not say. */
int64_t dialect_outgoing_tid(const struct event_type *type, const union value *values);
int64_t dialect_incoming_tid(const struct event_type *type, const union value *values);

/* The translation of one trace, which learns as it goes. */
struct translator;

/* `arch` may be NULL, for the trace's own evidence. Freed by translator_free(). */
struct translator *translator_new(const struct catalog *catalog, const char *arch,
                                  struct machine *machine);
void translator_free(struct translator *translator);

/* The result lasts until the next call. */
const struct action *translate(struct translator *translator, const struct event_batch *batch,
                               const struct event *event, int64_t event_id);

/* Saves what it has learnt, or loads that into a new one. The catalog may have grown in between. */
void translator_transfer(struct translator *translator, const struct catalog *catalog,
                         struct codec *codec);

/* Whose system call numbers the trace uses, or NULL. */
const char *translator_arch(const struct translator *translator);

/* Adds the rows of capabilities, and what else could not be understood. */
void translator_finish(struct translator *translator, const struct catalog *catalog,
                       struct row_batch *rows);
