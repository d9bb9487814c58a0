/* The actions of what happens inside a program. */
#include "indexer/dialects/translator.h"

static int64_t address_or_none(const struct fields *fields, enum role role)
{
    int64_t address = integer_of(fields, role);
    return address == UNKNOWN ? 0 : address;
}

static struct heap_action heap_change_of(const struct fields *fields)
{
    int64_t count = integer_of(fields, ROLE_NUMBER);
    int64_t error = integer_of(fields, ROLE_STATE);
    struct heap_action change = {
        .freed_address = address_or_none(fields, ROLE_OTHER_ADDRESS),
        .address = error == UNKNOWN || error == 0 ? address_or_none(fields, ROLE_ADDRESS) : 0,
        .bytes = integer_of(fields, ROLE_BYTES),
    };
    /* A realloc that fails keeps its block, but one to no bytes is a free. */
    if (!change.address && change.bytes != UNKNOWN && change.bytes != 0) {
        change.freed_address = 0;
    }
    if (change.bytes < 0 ||
        (count != UNKNOWN && __builtin_mul_overflow(change.bytes, count, &change.bytes))) {
        change.bytes = UNKNOWN;
    }
    return change;
}

/* From bytes, or from text that is in hex already. */
static struct text build_id_of(struct translator *translator, const struct fields *fields)
{
    if (fields->slots[ROLE_LIST] == NO_SLOT) {
        return text_in(fields, ROLE_LETTERS);
    }
    translate_integers(translator, text_in(fields, ROLE_LIST));
    struct buffer *hex = &translator->joined_text;
    hex->length = 0;
    for (size_t i = 0; i < translator->integers.count; i++) {
        buffer_printf(hex, "%02x", (unsigned)(translator->integers.items[i] & 0xff));
    }
    return (struct text){hex->data, hex->length};
}

static struct map_action mapping_of(struct translator *translator, const struct fields *fields)
{
    int64_t offset = integer_of(fields, ROLE_VALUE);
    return (struct map_action){
        .pid = int_of(fields, ROLE_PID),
        .start = integer_of(fields, ROLE_ADDRESS),
        .bytes = integer_of(fields, ROLE_BYTES),
        .origin = offset == UNKNOWN ? ORIGIN_IMAGE : ORIGIN_FILE,
        .position = offset == UNKNOWN ? 0 : offset,
        .binary = {path_in(fields, ROLE_PATH), build_id_of(translator, fields),
                   path_in(fields, ROLE_OTHER_NAME), path_in(fields, ROLE_NAME)},
        .awaits_build_id = integer_of(fields, ROLE_STATE) > 0,
    };
}

static struct text after_bar(struct text text)
{
    const char *bar = memchr(text.data, '|', text.length);
    return bar ? (struct text){bar + 1, text.length - (size_t)(bar + 1 - text.data)}
               : (struct text){0};
}

/* atrace writes "B|pid|name", and "E" with or without more after a bar. */
static void read_marker(struct action *action, struct text marker)
{
    while (marker.length > 0 && marker.data[marker.length - 1] == '\n') {
        marker.length--;
    }
    if (marker.length == 0 || (marker.length > 1 && marker.data[1] != '|')) {
        return;
    }
    action->span = (struct span_action){.address = UNKNOWN, .is_marked = true};
    if (marker.data[0] == 'E') {
        action->kind = ACTION_SPAN_EXIT;
    } else if (marker.data[0] == 'B' && marker.length > 1) {
        action->kind = ACTION_SPAN_ENTRY;
        action->span.name = after_bar((struct text){marker.data + 2, marker.length - 2});
    }
}

void translate_program(struct translator *translator, const struct fields *fields)
{
    struct action *action = &translator->action;
    switch (action->kind) {
    case ACTION_SPAN_ENTRY:
    case ACTION_SPAN_EXIT:
        action->span =
            (struct span_action){.address = integer_of(fields, ROLE_ADDRESS),
                                 .call_site = address_or_none(fields, ROLE_OTHER_ADDRESS)};
        break;
    case ACTION_MARKER:
        read_marker(action, text_in(fields, ROLE_NAME));
        ((struct binding *)fields->type->binding)->has_begun_span |=
            action->kind == ACTION_SPAN_ENTRY;
        break;
    case ACTION_SAMPLE:
        action->sample = (struct sample_action){.event = text_of(fields->type->name),
                                                .weight = integer_of(fields, ROLE_VALUE)};
        if (!action->stack && fields->slots[ROLE_ADDRESS] != NO_SLOT) {
            action->stack = stack_of_address(translator, integer_of(fields, ROLE_ADDRESS));
        }
        break;
    case ACTION_HEAP:
        action->heap = heap_change_of(fields);
        break;
    case ACTION_LOCK_REQUEST:
    case ACTION_LOCK_GRANT:
        action->lock_address = integer_of(fields, ROLE_ADDRESS);
        break;
    default:
        action->map = mapping_of(translator, fields);
    }
}
