/* What the files that translate events share. */
#pragma once

#include "indexer/dialects/binding.h"
#include "indexer/dialects/call_names.h"
#include "indexer/dialects/dialect.h"
#include "indexer/dialects/prev_state.h"

struct translator {
    struct machine *machine;
    struct action action;
    struct event_context context;
    struct buffer joined_text;
    struct recorded_stack stack;
    ARRAY(struct stack_entry) stack_entries;
    int64_t stacks_without_user_callers;
    ARRAY(int64_t) integers;
    struct memory_request memory_request;

    const struct producer *decoder_producer;
    struct state_decoder state_decoder;

    const struct architecture *architecture; /* or NULL */
    struct map numbered_calls;
    int64_t unnamed_calls;
    bool has_raw_calls;
};

/* The fields of one event, by role. */
struct fields {
    const struct event_type *type;
    const struct event_batch *batch;
    const union value *values;
    const int32_t *slots;
};

static inline int64_t integer_of(const struct fields *fields, enum role role)
{
    int32_t slot = fields->slots[role];
    return slot == NO_SLOT ? UNKNOWN : fields->values[slot].integer;
}

/* For what is an int in the kernel, such as a tid. Tracers record it as signed, unsigned or long.
 */
static inline int64_t int_of(const struct fields *fields, enum role role)
{
    int32_t slot = fields->slots[role];
    return slot == NO_SLOT ? UNKNOWN : (int32_t)fields->values[slot].integer;
}

static inline struct text text_in(const struct fields *fields, enum role role)
{
    int32_t slot = fields->slots[role];
    return slot == NO_SLOT ? (struct text){0} : batch_text(fields->batch, fields->values[slot]);
}

static inline struct text path_in(const struct fields *fields, enum role role)
{
    struct text path = text_in(fields, role);
    return path.length <= MAX_PATH_BYTES ? path : (struct text){0};
}

/* Reads the first integers in a field's JSON, and returns how many there were. */
size_t json_integers(struct text json, int64_t *integers, size_t capacity);

void translate_call_entry(struct translator *translator, struct binding *binding,
                          const struct fields *fields, int64_t event_id);
void translate_call_exit(struct translator *translator, struct binding *binding,
                         const struct fields *fields);

/* Of the kinds from ACTION_SPAN_ENTRY on. It may change the action's kind. */
void translate_program(struct translator *translator, const struct fields *fields);

/* `contexts` has the slots of the binding's contexts. NULL if they give no frame. */
const struct recorded_stack *translate_stack(struct translator *translator,
                                             const struct fields *contexts);

/* For a sample that has nothing else. */
const struct recorded_stack *stack_of_address(struct translator *translator, int64_t address);

void report_partial_stacks(struct translator *translator);

/* Sets `maps_memory` where the trace has addresses in programs, and calls with their paths. */
void bind_mapping_calls(const struct catalog *catalog);
const struct memory_request *translate_memory_request(struct translator *translator,
                                                      const struct fields *fields);

/* All the integers of a field's JSON, in `translator->integers`. */
void translate_integers(struct translator *translator, struct text json);
