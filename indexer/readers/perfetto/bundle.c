#include "indexer/readers/perfetto/bundle.h"

static const uint8_t switch_columns[COLUMN_COUNT] = {
    [COLUMN_PID] = COMPACT_SWITCH_PID,
    [COLUMN_PRIO] = COMPACT_SWITCH_PRIO,
    [COLUMN_NAME] = COMPACT_SWITCH_NAME,
    [COLUMN_STATE] = COMPACT_SWITCH_STATE,
};

static const uint8_t waking_columns[COLUMN_COUNT] = {
    [COLUMN_PID] = COMPACT_WAKING_PID,     [COLUMN_PRIO] = COMPACT_WAKING_PRIO,
    [COLUMN_NAME] = COMPACT_WAKING_NAME,   [COLUMN_TARGET_CPU] = COMPACT_WAKING_TARGET_CPU,
    [COLUMN_FLAGS] = COMPACT_WAKING_FLAGS,
};

static void open_rows(struct compact_rows *rows, struct text compact, uint64_t times,
                      const uint8_t columns[COLUMN_COUNT])
{
    rows->times = (struct proto_list){.message = compact, .number = times};
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        rows->columns[i] = (struct proto_list){.message = compact, .number = columns[i]};
    }
}

static void find_row(struct bundle *bundle, struct compact_rows *rows, struct item *item)
{
    uint64_t delta = 0;
    item->is_present = proto_list_next(&rows->times, &delta);
    item->ts += delta;
    for (size_t i = 0; item->is_present && i < COLUMN_FLAGS; i++) {
        item->is_present = proto_list_next(&rows->columns[i], &item->columns[i]);
        bundle->is_damaged |= !item->is_present;
    }
    item->has_flags = proto_list_next(&rows->columns[COLUMN_FLAGS], &item->columns[COLUMN_FLAGS]);
}

static void find_message(struct bundle *bundle, struct item *item)
{
    struct proto_field field;
    item->is_present = false;
    while (!item->is_present && proto_next(&bundle->rest, &field)) {
        if (bundle->is_process_tree) {
            item->is_present = field.number == TREE_PROCESS || field.number == TREE_THREAD;
            item->kind = field.number == TREE_PROCESS ? ITEM_PROCESS : ITEM_THREAD;
        } else if (field.number == BUNDLE_EVENT) {
            item->is_present = true;
            item->ts = proto_number(field.bytes, FTRACE_TIME);
        }
        item->message = field.bytes;
    }
    bundle->is_damaged |= item->is_present ? !proto_is_sound(item->message) : bundle->rest.length;
}

static void find_next(struct bundle *bundle, size_t source)
{
    if (source == ITEM_EVENT) {
        find_message(bundle, &bundle->next[source]);
    } else {
        find_row(bundle, source == ITEM_WAKING ? &bundle->wakings : &bundle->switches,
                 &bundle->next[source]);
    }
}

void bundle_open(struct bundle *bundle, struct text message, bool is_process_tree)
{
    *bundle = (struct bundle){.is_process_tree = is_process_tree, .rest = message};
    if (!is_process_tree) {
        bundle->compact = proto_bytes(message, BUNDLE_COMPACT);
        bundle->is_damaged = !proto_is_sound(bundle->compact);
    }
    open_rows(&bundle->switches, bundle->compact, COMPACT_SWITCH_TIME, switch_columns);
    open_rows(&bundle->wakings, bundle->compact, COMPACT_WAKING_TIME, waking_columns);
    for (enum item_kind kind = ITEM_EVENT; kind <= ITEM_SWITCH; kind++) {
        bundle->next[kind].kind = kind;
        find_next(bundle, kind);
    }
}

bool bundle_list_names(const struct bundle *bundle, struct names *names)
{
    names->all.count = 0;
    struct proto_field name;
    for (struct text rest = bundle->compact; proto_find(&rest, COMPACT_NAME, &name);) {
        if (names->all.count == MAX_NAMES || name.bytes.length > MAX_NAME_BYTES) {
            return false;
        }
        *ARRAY_ADD(names->all) = name.bytes;
    }
    return true;
}

bool bundle_next(struct bundle *bundle, struct item *item)
{
    size_t first = ITEM_EVENT;
    for (size_t i = ITEM_WAKING; i <= ITEM_SWITCH; i++) {
        const struct item *other = &bundle->next[i];
        if (other->is_present &&
            (!bundle->next[first].is_present || other->ts < bundle->next[first].ts)) {
            first = i;
        }
    }
    *item = bundle->next[first];
    if (item->is_present) {
        find_next(bundle, first);
    }
    return item->is_present;
}
