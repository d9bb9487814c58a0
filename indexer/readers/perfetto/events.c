#include "indexer/readers/perfetto/events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "indexer/readers/perfetto/layouts.h"
#include "indexer/readers/pool.h"
#include "indexer/readers/values.h"

enum {
    MAX_GENERIC_FIELDS = 64,
    KERNEL_MINOR_BITS = 20,
    /* Beyond this many types, events of new ones share one that has no name. */
    MAX_TYPES = 2048,
};

/* What an event leaves out: a bit for each field of its layout, and then these. */
enum {
    WITHOUT_TID = 1 << MAX_LAYOUT_FIELDS,
    WITHOUT_FLAGS = WITHOUT_TID << 1,
    WITHOUT_BITS = MAX_LAYOUT_FIELDS + 2,
    /* The outgoing thread's name, tid and priority come first in a switch. */
    WITHOUT_PREV_TID = 2,
    WITHOUT_PREV_DETAILS = 1 | 4,
};

static void add_field(struct event_maker *maker, const char *name, enum field_kind kind,
                      uint8_t bits)
{
    *ARRAY_ADD(maker->fields) = (struct field){name, kind, false, bits};
}

static void begin_fields(struct event_maker *maker, unsigned without)
{
    maker->fields.count = 0;
    if (!(without & WITHOUT_TID)) {
        *ARRAY_ADD(maker->fields) = (struct field){"tid", FIELD_INTEGER, true, 32};
    }
    if (!(without & WITHOUT_FLAGS)) {
        *ARRAY_ADD(maker->fields) = (struct field){"flags", FIELD_INTEGER, true, 8};
    }
}

static const struct event_type *end_fields(struct event_maker *maker, const char *name)
{
    return catalog_add_type(maker->catalog, maker->producer, name, maker->fields.items,
                            maker->fields.count);
}

static const struct event_type *type_of(struct event_maker *maker, const struct layout *layout,
                                        unsigned without)
{
    static const struct field shapes[] = {
        [PROTO_INT32] = {.kind = FIELD_INTEGER, .bits = 32},
        [PROTO_UINT32] = {.kind = FIELD_INTEGER, .bits = 32},
        [PROTO_INT64] = {.kind = FIELD_INTEGER, .bits = 64},
        [PROTO_DEVICE] = {.kind = FIELD_INTEGER, .bits = 32},
        [PROTO_TEXT] = {.kind = FIELD_TEXT},
        [PROTO_LIST] = {.kind = FIELD_JSON, .bits = 64},
        [PROTO_WORDS] = {.kind = FIELD_TEXT},
        [PROTO_BASE_NAME] = {.kind = FIELD_TEXT},
    };
    uint64_t key = (uint64_t)(uintptr_t)layout << WITHOUT_BITS | without;
    const struct event_type *type = map_get(&maker->types, key);
    if (type) {
        return type;
    }
    begin_fields(maker, without);
    for (unsigned i = 0; layout->fields[i].name; i++) {
        const struct field *shape = &shapes[layout->fields[i].kind];
        const char *name = layout->fields[i].name;
        if (!(without & 1U << i)) {
            add_field(maker, name + (name[0] == '?'), shape->kind, shape->bits);
        }
    }
    type = end_fields(maker, layout->name);
    map_put(&maker->types, key, (void *)type);
    return type;
}

static void add_integer(struct event_batch *batch, int64_t integer)
{
    ARRAY_ADD(batch->values)->integer = integer;
}

static void append_text(struct buffer *out, struct text text)
{
    if (text.length > 0) {
        text_append_utf8(out, text.data, strnlen(text.data, text.length));
    }
}

static void add_text(struct event_batch *batch, struct text text)
{
    size_t offset = batch->text.length;
    append_text(&batch->text, text);
    *ARRAY_ADD(batch->values) = text_since(&batch->text, offset);
}

static void add_list(struct event_batch *batch, struct proto_list list)
{
    size_t offset = batch->text.length;
    buffer_append_char(&batch->text, '[');
    for (uint64_t value; proto_list_next(&list, &value);) {
        buffer_append_string(&batch->text, batch->text.length > offset + 1 ? "," : "");
        buffer_append_integer(&batch->text, (int64_t)value);
    }
    buffer_append_char(&batch->text, ']');
    *ARRAY_ADD(batch->values) = text_since(&batch->text, offset);
}

static void add_words(struct event_batch *batch, struct text message, uint64_t number)
{
    size_t offset = batch->text.length;
    for (struct proto_field word; proto_find(&message, number, &word);) {
        buffer_append_string(&batch->text, batch->text.length > offset ? " " : "");
        append_text(&batch->text, word.bytes);
    }
    *ARRAY_ADD(batch->values) = text_since(&batch->text, offset);
}

/*
 * A kernel thread's name, such as kworker/0:1, is no path. A program that rewrites its command
 * line leaves the arguments in the first word.
 */
static struct text base_name(struct text path)
{
    if (path.length == 0 || path.data[0] != '/') {
        return path;
    }
    const char *option = memmem(path.data, path.length, " -", 2);
    path.length = option ? (size_t)(option - path.data) : path.length;
    const char *name = (const char *)memrchr(path.data, '/', path.length) + 1;
    return (struct text){name, path.length - (size_t)(name - path.data)};
}

static uint32_t kernel_device(dev_t device)
{
    return major(device) << KERNEL_MINOR_BITS | minor(device);
}

static void add_value(struct event_batch *batch, struct text message,
                      const struct layout_field *field)
{
    switch (field->kind) {
    case PROTO_INT32:
        add_integer(batch, (int32_t)proto_number(message, field->number));
        break;
    case PROTO_UINT32:
        add_integer(batch, (uint32_t)proto_number(message, field->number));
        break;
    case PROTO_INT64:
        add_integer(batch, (int64_t)proto_number(message, field->number));
        break;
    case PROTO_DEVICE:
        add_integer(batch, kernel_device(proto_number(message, field->number)));
        break;
    case PROTO_TEXT:
        add_text(batch, proto_bytes(message, field->number));
        break;
    case PROTO_LIST:
        add_list(batch, (struct proto_list){.message = message, .number = field->number});
        break;
    case PROTO_WORDS:
        add_words(batch, message, field->number);
        break;
    case PROTO_BASE_NAME:
        add_text(batch, base_name(proto_bytes(message, field->number)));
        break;
    }
}

static const struct event_type *make_known(struct event_maker *maker, const struct layout *layout,
                                           struct text message, unsigned without,
                                           struct event_batch *batch)
{
    for (unsigned i = 0; layout->fields[i].name; i++) {
        const struct layout_field *field = &layout->fields[i];
        if (field->name[0] == '?' && !proto_has(message, field->number)) {
            without |= 1U << i;
        } else {
            add_value(batch, message, field);
        }
    }
    return type_of(maker, layout, without);
}

static void add_named_value(struct event_maker *maker, struct pool *names, struct text name,
                            struct proto_field value, struct event_batch *batch)
{
    bool is_text = value.bytes.data != NULL;
    add_field(maker, name.length ? pool_text(names, name.data, name.length) : "unnamed",
              is_text ? FIELD_TEXT : FIELD_INTEGER, is_text ? 0 : 64);
    if (is_text) {
        add_text(batch, value.bytes);
    } else {
        add_integer(batch, (int64_t)value.value);
    }
}

/* Numbers must rise, or one value could be given many times over. */
static bool is_within_limits(struct text description, bool has_numbers)
{
    bool is_within = proto_bytes(description, GENERIC_NAME).length <= MAX_NAME_BYTES;
    uint64_t last_number = 0;
    struct proto_field field;
    for (size_t count = 0; is_within && proto_find(&description, GENERIC_FIELD, &field); count++) {
        uint64_t number = proto_number(field.bytes, DESCRIPTOR_FIELD_NUMBER);
        is_within = count < MAX_GENERIC_FIELDS && (!has_numbers || number > last_number) &&
                    proto_bytes(field.bytes, GENERIC_FIELD_NAME).length <= MAX_NAME_BYTES;
        last_number = number;
    }
    return is_within;
}

/*
 * An event that Perfetto has no message for. Either it names itself and its fields, and is its own
 * `description`, or a DescriptorProto does.
 */
static const struct event_type *make_generic(struct event_maker *maker, struct text description,
                                             struct text message, unsigned without,
                                             struct event_batch *batch)
{
    struct pool names = {0};
    bool describes_itself = description.data == message.data;
    struct text name = proto_bytes(description, GENERIC_NAME);
    struct proto_field field;
    begin_fields(maker, without);
    while (proto_find(&description, GENERIC_FIELD, &field)) {
        struct proto_field value = {
            .value = proto_number(field.bytes, GENERIC_FIELD_SIGNED) |
                     proto_number(field.bytes, GENERIC_FIELD_UNSIGNED),
            .bytes = proto_bytes(field.bytes, GENERIC_FIELD_TEXT),
        };
        struct text rest = message;
        if (describes_itself ||
            proto_find(&rest, proto_number(field.bytes, DESCRIPTOR_FIELD_NUMBER), &value)) {
            add_named_value(maker, &names, proto_bytes(field.bytes, GENERIC_FIELD_NAME), value,
                            batch);
        }
    }
    const struct event_type *type =
        end_fields(maker, name.length ? pool_text(&names, name.data, name.length) : "generic");
    pool_free(&names);
    return type;
}

/* Its fields go by their numbers, in one JSON object. */
static const struct event_type *make_unknown(struct event_maker *maker, struct proto_field payload,
                                             unsigned without, struct event_batch *batch)
{
    struct buffer *json = &batch->text;
    size_t offset = json->length;
    buffer_append_char(json, '{');
    for (struct proto_field field; proto_next(&payload.bytes, &field);) {
        buffer_printf(json, "%s\"%" PRIu64 "\":", json->length > offset + 1 ? "," : "",
                      field.number);
        if (field.bytes.data) {
            maker->scratch.length = 0;
            append_text(&maker->scratch, field.bytes);
            json_append_string(json, buffer_string(&maker->scratch), maker->scratch.length);
        } else {
            buffer_append_integer(json, (int64_t)field.value);
        }
    }
    buffer_append_char(json, '}');
    *ARRAY_ADD(batch->values) = text_since(json, offset);

    begin_fields(maker, without);
    add_field(maker, "by_number", FIELD_JSON, 0);
    maker->scratch.length = 0;
    buffer_append_string(&maker->scratch, "ftrace_event");
    if (maker->catalog->types.count < MAX_TYPES) {
        buffer_printf(&maker->scratch, "_%" PRIu64, payload.number);
    }
    return end_fields(maker, buffer_string(&maker->scratch));
}

static void switch_in(struct running *running, uint64_t tid)
{
    int32_t outgoing = running->has_tid ? running->tid : NO_TID;
    *running = (struct running){true, true, (int32_t)tid, (int32_t)tid, outgoing};
}

static const struct event_type *make_ordinary(struct event_maker *maker, struct text event,
                                              struct running *running, struct event_batch *batch)
{
    struct proto_field payload = {0};
    struct proto_field flags = {0};
    int32_t tid = 0;
    for (struct proto_field field; proto_next(&event, &field);) {
        if (field.number == FTRACE_PID) {
            tid = (int32_t)field.value;
        } else if (field.number == FTRACE_FLAGS) {
            flags = field;
        } else if (field.number != FTRACE_TIME && field.bytes.data) {
            payload = field;
        }
    }
    add_integer(batch, tid);
    if (flags.number) {
        add_integer(batch, (uint8_t)flags.value);
    }
    const struct layout *layout = event_layout(payload.number);
    /*
     * An exec can change a tid between two switches. But an event that is not known may be one of
     * the few that follow a switch under the outgoing thread's.
     */
    if (layout || !running->has_switched ||
        (running->switched_out != NO_TID && running->switched_out != tid)) {
        running->has_tid = true;
        running->tid = tid;
    }
    if (payload.number == FTRACE_SWITCH) {
        switch_in(running, proto_number(payload.bytes, SWITCH_NEXT_PID));
    }
    unsigned without = flags.number ? 0 : WITHOUT_FLAGS;
    if (layout) {
        return make_known(maker, layout, payload.bytes, without, batch);
    }
    const struct text *description = payload.number == FTRACE_GENERIC
                                         ? &payload.bytes
                                         : map_get(maker->descriptions, payload.number);
    return description && maker->catalog->types.count < MAX_TYPES &&
                   is_within_limits(*description, payload.number != FTRACE_GENERIC)
               ? make_generic(maker, *description, payload.bytes, without, batch)
               : make_unknown(maker, payload, without, batch);
}

/* The outgoing thread's name and priority are left out: either may have changed as it ran. */
static const struct event_type *make_switch(struct event_maker *maker, const struct item *item,
                                            struct text name, struct running *running,
                                            struct event_batch *batch)
{
    unsigned without = WITHOUT_FLAGS | WITHOUT_PREV_DETAILS |
                       (running->has_tid ? 0 : WITHOUT_TID | WITHOUT_PREV_TID);
    if (running->has_tid) {
        add_integer(batch, running->tid);
    }
    add_integer(batch, (int64_t)item->columns[COLUMN_STATE]);
    switch_in(running, item->columns[COLUMN_PID]);
    add_text(batch, name);
    add_integer(batch, running->tid);
    add_integer(batch, (int32_t)item->columns[COLUMN_PRIO]);
    return type_of(maker, event_layout(FTRACE_SWITCH), without);
}

static const struct event_type *make_waking(struct event_maker *maker, const struct item *item,
                                            struct text name, const struct running *running,
                                            struct event_batch *batch)
{
    if (item->has_flags) {
        add_integer(batch, (uint8_t)item->columns[COLUMN_FLAGS]);
    }
    add_text(batch, name);
    add_integer(batch, (int32_t)item->columns[COLUMN_PID]);
    add_integer(batch, (int32_t)item->columns[COLUMN_PRIO]);
    add_integer(batch, (int32_t)item->columns[COLUMN_TARGET_CPU]);
    return type_of(maker, event_layout(FTRACE_WAKING),
                   (running->has_tid ? 0 : WITHOUT_TID) | (item->has_flags ? 0 : WITHOUT_FLAGS));
}

const struct event_type *make_event(struct event_maker *maker, const struct item *item,
                                    const struct names *names, struct running *running,
                                    struct event_batch *batch)
{
    if (item->kind == ITEM_EVENT) {
        return make_ordinary(maker, item->message, running, batch);
    }
    if (item->kind == ITEM_PROCESS || item->kind == ITEM_THREAD) {
        return make_known(maker, item->kind == ITEM_PROCESS ? &process_layout : &thread_layout,
                          item->message, WITHOUT_TID | WITHOUT_FLAGS, batch);
    }
    /* An event of the incoming thread comes first if it has the switch's very time. */
    if (item->kind == ITEM_SWITCH && running->has_switched &&
        running->tid == (int32_t)item->columns[COLUMN_PID]) {
        running->tid = running->switched_in;
    }
    if (running->has_tid) {
        add_integer(batch, running->tid);
    }
    uint64_t index = item->columns[COLUMN_NAME];
    struct text name = index < names->all.count ? names->all.items[index] : (struct text){0};
    return item->kind == ITEM_SWITCH ? make_switch(maker, item, name, running, batch)
                                     : make_waking(maker, item, name, running, batch);
}

void event_maker_free(struct event_maker *maker)
{
    map_free(&maker->types, NULL);
    free(maker->fields.items);
    buffer_free(&maker->scratch);
}
