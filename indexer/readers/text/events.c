#include "indexer/readers/text/events.h"

#include <stdlib.h>

#include "indexer/readers/text/arguments.h"
#include "indexer/readers/text/printings.h"
#include "indexer/readers/text/scan.h"
#include "indexer/readers/values.h"

enum {
    MAX_KINDS = 4096,
    MAX_LABEL_BYTES = 1024,
    /* Past either number, free text that merely looks like pairs is kept whole. */
    MAX_LAYOUTS = 16,
    MAX_TYPES = 4096,
    MAX_CONTEXTS = 7,
    MAX_ERROR_NUMBER = 4095,
};

struct layout {
    struct layout *next;
    const struct pattern *pattern; /* NULL if the fields come from the line */
    unsigned parts;
    size_t context_count;
    const struct event_type *type;
};

struct parsed_line {
    struct heading heading;
    struct payload payload;
    const struct event_type *type;
};

/* The events that have one label. */
struct kind {
    const char *name;
    const char *essential;
    const struct pattern *patterns[MAX_PRINTINGS + 1];
    bool is_switch, is_named_entry, is_named_exit;
    bool is_in_parentheses;
    struct layout *layouts;
    size_t layout_count;
};

/* The kernel prints the event sys_enter_read as "sys_read(", and sys_exit_read as "sys_read ->". */
static const char *name_of_label(struct text label, struct pool *pool)
{
    struct scan scan = scan_of(label);
    bool is_entry = text_ends_with(label, "(");
    if ((is_entry || text_ends_with(label, " ->")) && scan_literal(&scan, "sys_")) {
        struct text call = scan_name(&scan);
        return pool_adopt(pool, xasprintf("sys_%s_%.*s", is_entry ? "enter" : "exit",
                                          (int)call.length, call.data));
    }
    return pool_text(pool, label.data, label.length - text_ends_with(label, ":"));
}

static struct kind *add_kind(struct event_kinds *kinds, struct text label, const char **cause)
{
    if (kinds->kind_count == MAX_KINDS || label.length > MAX_LABEL_BYTES) {
        *cause = "the names of events are over the limit of 4,096, of 1 KiB each";
        return NULL;
    }
    struct kind *kind = pool_allocate(&kinds->pool, sizeof *kind);
    kind->name = name_of_label(label, &kinds->pool);
    const char *colon = strchr(kind->name, ':');
    const char *bare_name = colon ? colon + 1 : kind->name;
    kind->is_switch = strcmp(bare_name, "sched_switch") == 0;
    kind->is_named_entry = starts_with(bare_name, "sys_enter_");
    kind->is_named_exit = starts_with(bare_name, "sys_exit_");
    kind->is_in_parentheses = text_ends_with(label, "(");
    const struct printings *printings = printings_of(bare_name);
    for (size_t i = 0; printings && i < MAX_PRINTINGS && printings->patterns[i]; i++) {
        kind->patterns[i] = pattern_compile(printings->patterns[i], &kinds->pool);
        kind->essential = printings->essential;
    }
    text_map_put(&kinds->by_label, label, kind);
    kinds->kind_count++;
    return kind;
}

static bool has_fields_of(const struct layout *layout, const struct payload *payload)
{
    if (layout->type->field_count != layout->context_count + payload->count) {
        return false;
    }
    const struct field *fields = layout->type->fields + layout->context_count;
    for (size_t i = 0; i < payload->count; i++) {
        if (fields[i].kind != payload->fields[i].kind ||
            !text_equals(text_of(fields[i].name), payload->fields[i].name)) {
            return false;
        }
    }
    return true;
}

static const struct event_type *find_type(const struct kind *kind, const struct pattern *pattern,
                                          const struct parsed_line *event)
{
    for (const struct layout *layout = kind->layouts; layout; layout = layout->next) {
        if (layout->pattern == pattern && layout->parts == event->heading.parts &&
            (pattern || has_fields_of(layout, &event->payload))) {
            return layout->type;
        }
    }
    return NULL;
}

/* In the order of append_event(). */
static size_t describe_contexts(unsigned parts, bool is_in_namespace, struct field *fields)
{
    size_t count = 0;
    fields[count++] = (struct field){is_in_namespace ? "vtid" : "tid", FIELD_INTEGER, true, 32};
    fields[count++] = (struct field){"procname", FIELD_TEXT, true, 0};
    if (parts & HAS_PID) {
        fields[count++] = (struct field){is_in_namespace ? "vpid" : "pid", FIELD_INTEGER, true, 32};
    }
    if (parts & HAS_FLAGS) {
        fields[count++] = (struct field){"flags", FIELD_INTEGER, true, 8};
    }
    if (parts & HAS_PERIOD) {
        fields[count++] = (struct field){"period", FIELD_INTEGER, true, 64};
    }
    if (parts & HAS_WEIGHT) {
        fields[count++] = (struct field){"weight", FIELD_INTEGER, true, 64};
    }
    if (parts & HAS_CHAIN) {
        fields[count++] = (struct field){"callchain", FIELD_TEXT, true, 0};
    }
    return count;
}

static const struct event_type *add_type(struct event_kinds *kinds, struct kind *kind,
                                         const struct pattern *pattern,
                                         const struct parsed_line *event)
{
    struct field fields[MAX_CONTEXTS + MAX_PAYLOAD_FIELDS];
    size_t context_count =
        describe_contexts(event->heading.parts, kinds->document->has_namespace_ids, fields);
    for (size_t i = 0; i < event->payload.count; i++) {
        const struct payload_field *field = &event->payload.fields[i];
        fields[context_count + i] = (struct field){
            .name = pool_text(&kinds->pool, field->name.data, field->name.length),
            .kind = field->kind,
            .bits = field->kind == FIELD_JSON      ? kinds->document->word_bits
                    : field->kind == FIELD_INTEGER ? 64
                                                   : 0,
        };
    }
    struct layout *layout = pool_allocate(&kinds->pool, sizeof *layout);
    *layout = (struct layout){kind->layouts, pattern, event->heading.parts, context_count,
                              catalog_add_type(kinds->catalog, kinds->producer, kind->name, fields,
                                               context_count + event->payload.count)};
    kind->layouts = layout;
    kind->layout_count++;
    kinds->type_count++;
    return layout->type;
}

static void correct_state(enum state_letters fault, struct payload *payload)
{
    /* Text is copied a word at a time, so it needs room after it. */
    static const struct {
        char printed[16], meant[16 + WINDOW_PADDING];
    } letters[] = {
        [LETTERS_OF_OLD_PLUGIN] = {"WXZx", "IZXP"},
        [LETTERS_SHIFTED] = {"SDTtXZPI", "RSDTtXZP"},
    };
    struct payload_field *state = payload_find(payload, text_of("prev_state"));
    if (state && state->kind == FIELD_TEXT && state->text.length == 1) {
        const char *printed = letters[fault].printed;
        const char *letter = strchr(printed, state->text.data[0]);
        state->text.data = letter ? letters[fault].meant + (letter - printed) : state->text.data;
    }
}

static void correct_payload(const struct document *document, const struct kind *kind,
                            struct payload *payload)
{
    int64_t *result = &payload->fields[0].integer;
    if (kind->is_switch && document->state_letters != LETTERS_RIGHT) {
        correct_state(document->state_letters, payload);
    } else if (kind->is_named_exit && document->word_bits != 64 && *result <= UINT32_MAX &&
               *result > UINT32_MAX - MAX_ERROR_NUMBER) {
        *result = (int32_t)*result;
    }
}

/* For a payload that matches no pattern. */
static bool split_payload(const struct kind *kind, struct text text, struct payload *payload)
{
    if (kind->is_in_parentheses && text_ends_with(text, ")")) {
        text.length--;
    }
    if (!(kind->is_named_entry && split_arguments(text, payload)) &&
        !payload_split_pairs(text, payload)) {
        payload_keep_whole(text, payload);
    }
    const struct payload_field *essential =
        kind->essential ? payload_find(payload, text_of(kind->essential)) : NULL;
    return !kind->essential || (essential && essential->kind == FIELD_INTEGER);
}

/* Without a pattern to go by, a whole line shows in having the fields of an earlier one. */
static bool seems_cut(const struct kind *kind, const struct parsed_line *event)
{
    if (kind->is_in_parentheses) {
        return !text_ends_with(event->heading.payload, ")");
    }
    return !event->type && (kind->patterns[0] || kind->layouts);
}

static bool parse_payload(struct event_kinds *kinds, bool may_be_cut, struct parsed_line *event,
                          const char **cause)
{
    struct kind *kind = text_map_get(&kinds->by_label, event->heading.label);
    kind = kind ? kind : add_kind(kinds, event->heading.label, cause);
    if (!kind) {
        return false;
    }
    const struct text text = event->heading.payload;
    const struct pattern *const *pattern = kind->patterns;
    while (*pattern && !payload_match(text, *pattern, &event->payload)) {
        pattern++;
    }
    if (*pattern) {
        correct_payload(kinds->document, kind, &event->payload);
    } else if (!split_payload(kind, text, &event->payload)) {
        return false;
    }
    event->type = find_type(kind, *pattern, event);
    if (may_be_cut && !*pattern && seems_cut(kind, event)) {
        return false;
    }
    if (!event->type && !*pattern &&
        (kind->layout_count >= MAX_LAYOUTS || kinds->type_count >= MAX_TYPES)) {
        if (kind->essential) {
            *cause = "the lists of fields are over the limit of 16 for an event and 4,096 in all";
            return false;
        }
        payload_keep_whole(text, &event->payload);
        event->type = find_type(kind, NULL, event);
    }
    event->type = event->type ? event->type : add_type(kinds, kind, *pattern, event);
    return true;
}

bool parse_event(struct event_kinds *kinds, bool may_be_cut, struct line_event *event,
                 const char **cause)
{
    struct parsed_line line;
    line.heading = event->heading;
    if (!parse_payload(kinds, may_be_cut, &line, cause)) {
        return false;
    }
    struct body *body = bodies_slot(&kinds->bodies, &line.heading);
    body_fill(body, &line.heading, line.type, &line.payload);
    event->body = body;
    return true;
}

static union value *append_perf_contexts(const struct line_event *event, union value *value,
                                         struct buffer *text)
{
    const struct heading *heading = &event->heading;
    if (heading->parts & HAS_PERIOD) {
        (value++)->integer = heading->period;
    }
    if (heading->parts & HAS_WEIGHT) {
        (value++)->integer = heading->parts & HAS_PERIOD ? heading->period : -1;
    }
    if (heading->parts & HAS_CHAIN) {
        size_t offset = text->length;
        buffer_append(text, event->chain.data, event->chain.length);
        *value++ = text_since(text, offset);
    }
    return value;
}

void append_event(const struct line_event *event, int64_t ts, struct event_batch *batch)
{
    const struct heading *heading = &event->heading;
    const struct event_type *type = event->body->type;
    batch->events[batch->count++] =
        (struct event){ts, type, (uint32_t)batch->values.count, heading->cpu};
    if (!type->needs_values) {
        return;
    }
    ARRAY_RESERVE(batch->values, batch->values.count + MAX_CONTEXTS);
    union value *value = batch->values.items + batch->values.count;
    (value++)->integer = heading->tid;
    *value++ = append_padded_text(&batch->text, (const uint8_t *)heading->thread_name.data,
                                  heading->thread_name.length);
    if (heading->parts & HAS_PID) {
        (value++)->integer = heading->pid;
    }
    if (heading->parts & HAS_FLAGS) {
        (value++)->integer = heading->flags;
    }
    if (heading->parts >= HAS_PERIOD) {
        value = append_perf_contexts(event, value, &batch->text);
    }
    batch->values.count = (size_t)(value - batch->values.items);
    body_append(event->body, batch);
}

void event_kinds_free(struct event_kinds *kinds)
{
    text_map_free(&kinds->by_label, NULL);
    bodies_free(&kinds->bodies);
    pool_free(&kinds->pool);
}
