#include "indexer/copies.h"

#include <endian.h>
#include <stdlib.h>
#include <zlib.h>

#include "indexer/dialects/dialect.h"

enum {
    /* Only an interrupt's events come between an event and its copy. */
    MAX_NAMES_PER_PLACE = 64,
    /* A program can change CPUs between the two, so its threads have places of their own. */
    THREAD_PLACES = 4096,
    MAX_PLACES = THREAD_PLACES + MAX_CPUS,
};

struct original {
    uint32_t name, payload; /* as checksums */
    int64_t tid;            /* from its context, or UNKNOWN */
    uint64_t channels;      /* a bit for each that has shown it */
    uint32_t thread_id;
    bool has_stack;
};

/* The latest event of each name in a thread, or on a CPU since its last switch. */
struct place {
    ARRAY(struct original) originals;
};

struct copies {
    ARRAY(bool) has_one_channel; /* by type; one that is found later may have more */
    ARRAY(struct place) places;
};

/* Returns whether any name has several. */
static bool find_names_of_one_channel(struct copies *copies, const struct catalog *catalog)
{
    struct text_map first_types = {0};
    struct text_map shared_names = {0};
    for (size_t id = 0; id < catalog->types.count; id++) {
        struct event_type *type = catalog->types.items[id];
        const struct event_type *first = text_map_get(&first_types, text_of(type->name));
        if (!first) {
            text_map_put(&first_types, text_of(type->name), type);
        } else if (first->channel != type->channel) {
            text_map_put(&shared_names, text_of(type->name), type);
        }
    }
    bool any_is_shared = false;
    for (size_t id = 0; id < catalog->types.count; id++) {
        bool is_shared = text_map_get(&shared_names, text_of(catalog->types.items[id]->name));
        *ARRAY_ADD(copies->has_one_channel) = !is_shared;
        any_is_shared |= is_shared;
    }
    text_map_free(&first_types, NULL);
    text_map_free(&shared_names, NULL);
    return any_is_shared;
}

struct copies *copies_new(const struct catalog *catalog, bool hides_channels)
{
    struct copies *copies = xcalloc(1, sizeof *copies);
    if (hides_channels || find_names_of_one_channel(copies, catalog)) {
        return copies;
    }
    copies_free(copies);
    return NULL;
}

void copies_free(struct copies *copies)
{
    if (!copies) {
        return;
    }
    for (size_t i = 0; i < copies->places.count; i++) {
        free(copies->places.items[i].originals.items);
    }
    free(copies->places.items);
    free(copies->has_one_channel.items);
    free(copies);
}

static uint32_t add_to_checksum(uint32_t checksum, const void *bytes, size_t length)
{
    return length ? (uint32_t)crc32_z(checksum, bytes, length) : checksum;
}

static uint32_t add_number(uint32_t checksum, int64_t number)
{
    uint64_t bytes = htole64((uint64_t)number);
    return add_to_checksum(checksum, &bytes, sizeof bytes);
}

static uint32_t payload_checksum(const struct event_batch *batch, const struct event *event)
{
    const union value *values = batch_values(batch, event);
    /* Another CPU can change the outgoing thread's state between a switch and its copy. */
    if (dialect_action_kind(event->type) == ACTION_SWITCH) {
        return add_number(add_number(0, dialect_outgoing_tid(event->type, values)),
                          dialect_incoming_tid(event->type, values));
    }
    uint32_t checksum = 0;
    for (uint32_t i = 0; i < event->type->field_count; i++) {
        const struct field *field = &event->type->fields[i];
        if (field->is_context) {
            continue;
        }
        if (field->kind == FIELD_TEXT || field->kind == FIELD_JSON) {
            struct text text = batch_text(batch, values[i]);
            checksum = add_to_checksum(checksum, text.data, text.length);
        } else {
            checksum = add_number(checksum, values[i].integer);
        }
    }
    return checksum;
}

static struct original describe(const struct event_batch *batch, const struct event *event)
{
    const struct event_type *type = event->type;
    return (struct original){
        .name = add_to_checksum(0, type->name, strlen(type->name)),
        .payload = payload_checksum(batch, event),
        .tid = UNKNOWN,
        .channels = UINT64_C(1) << type->channel,
    };
}

static int64_t tid_of(const struct action *action)
{
    const struct event_context *context = action->context;
    if (!context) {
        return UNKNOWN;
    }
    return context->is_user_space ? context->vtid : context->tid;
}

static struct place *place_of(struct copies *copies, int32_t cpu, const struct action *action)
{
    int64_t tid = tid_of(action);
    bool follows_thread = cpu == NO_CPU || (tid != UNKNOWN && action->context->is_user_space);
    size_t index = follows_thread ? (uint64_t)tid % THREAD_PLACES : THREAD_PLACES + (size_t)cpu;
    return ARRAY_AT(copies->places, index);
}

/* The one of that name, or else room for it. */
static struct original *original_named(struct place *place, uint32_t name)
{
    for (size_t i = 0; i < place->originals.count; i++) {
        if (place->originals.items[i].name == name) {
            return &place->originals.items[i];
        }
    }
    struct original *room = place->originals.count < MAX_NAMES_PER_PLACE
                                ? ARRAY_ADD(place->originals)
                                : &place->originals.items[name % MAX_NAMES_PER_PLACE];
    *room = (struct original){.name = name};
    return room;
}

static bool is_copy_of(const struct original *event, const struct original *earlier)
{
    return earlier->channels != 0 && !(earlier->channels & event->channels) &&
           earlier->name == event->name && earlier->payload == event->payload &&
           (earlier->tid == event->tid || earlier->tid == UNKNOWN || event->tid == UNKNOWN);
}

/* A call of no known thread changed nothing, so a record that names one still can. */
static bool is_first_with_thread(const struct action *action, const struct original *event,
                                 const struct original *earlier)
{
    return action_is_call(action) && earlier->thread_id == 0 && earlier->tid == UNKNOWN &&
           event->tid != UNKNOWN;
}

static uint32_t apply_copy(struct machine *machine, const struct event *event, struct action copy,
                           struct original *original)
{
    copy.stack = original->has_stack ? NULL : copy.stack;
    original->has_stack |= copy.stack != NULL;
    original->channels |= UINT64_C(1) << event->type->channel;
    return machine_apply_copy(machine, event->ts, event->cpu, &copy, original->thread_id);
}

uint32_t copies_apply(struct copies *copies, struct machine *machine,
                      const struct event_batch *batch, const struct event *event,
                      const struct action *action)
{
    const struct event_type *type = event->type;
    struct place *place = place_of(copies, event->cpu, action);
    if ((action->kind == ACTION_NONE && !action->stack) ||
        (type->id < copies->has_one_channel.count && copies->has_one_channel.items[type->id])) {
        place->originals.count = action->kind == ACTION_SWITCH ? 0 : place->originals.count;
        return machine_apply(machine, event->ts, event->cpu, action);
    }
    struct original seen = describe(batch, event);
    seen.tid = tid_of(action);
    seen.has_stack = action->stack != NULL;
    struct original *earlier = original_named(place, seen.name);
    if (is_copy_of(&seen, earlier)) {
        if (!is_first_with_thread(action, &seen, earlier)) {
            return apply_copy(machine, event, *action, earlier);
        }
        seen.channels |= earlier->channels;
    }
    if (action->kind == ACTION_SWITCH) {
        place->originals.count = 0;
        earlier = ARRAY_ADD(place->originals);
    }
    /* Noted first, since the machine may look ahead and meet the copy. */
    *earlier = seen;
    earlier->thread_id = machine_apply(machine, event->ts, event->cpu, action);
    return earlier->thread_id;
}

bool copies_repeats_last_switch(const struct copies *copies, const struct event_batch *batch,
                                const struct event *event)
{
    size_t index = THREAD_PLACES + (size_t)event->cpu;
    if (!copies || index >= copies->places.count ||
        copies->places.items[index].originals.count == 0) {
        return false;
    }
    const struct original seen = describe(batch, event);
    return is_copy_of(&seen, &copies->places.items[index].originals.items[0]);
}

TRANSFERS_ALL_OF(original, 29);

static void transfer_place(struct place *place, struct codec *codec)
{
    size_t count =
        (size_t)codec_number_within(codec, (int64_t)place->originals.count, 0, MAX_NAMES_PER_PLACE);
    for (size_t i = 0; i < count && !codec->has_failed; i++) {
        struct original *original = ARRAY_AT(place->originals, i);
        TRANSFER_WITHIN(codec, original->name, 0, UINT32_MAX);
        TRANSFER_WITHIN(codec, original->payload, 0, UINT32_MAX);
        TRANSFER(codec, original->tid);
        TRANSFER(codec, original->channels);
        TRANSFER_WITHIN(codec, original->thread_id, 0, UINT32_MAX);
        TRANSFER_FLAG(codec, original->has_stack);
    }
}

void copies_transfer(struct copies *copies, struct codec *codec)
{
    size_t count = (size_t)codec_number_within(codec, copies ? (int64_t)copies->places.count : 0, 0,
                                               copies ? MAX_PLACES : 0);
    for (size_t i = 0; copies && i < count && !codec->has_failed; i++) {
        transfer_place(ARRAY_AT(copies->places, i), codec);
    }
}
