#include "indexer/store/event_store.h"

#include <stdlib.h>

enum {
    /* A row within these bounds has a one-byte size and one-byte serial types. */
    MAX_SHORT_COLUMNS = 48,
    MAX_SHORT_TEXT = (MAX_ONE_BYTE_VARINT - SERIAL_TEXT) / 2,
    /* Most text is a thread's name, which one fixed-size copy moves. */
    NAME_BYTES = 16,
    EVENT_ROW_COLUMNS = 5,
};

_Static_assert((int)NAME_BYTES <= (int)BATCH_TEXT_PADDING, "the copy may read past the text");

/* An event, as its two rows have it. */
struct stored_event {
    int64_t ts, id, cpu, thread_id;
    const struct event_batch *batch;
    const union value *values;
};

void event_store_init(struct event_store *store, const struct store_options *options,
                      size_t page_size)
{
    *store = (struct event_store){
        .all_events = tree_new(TREE_KEYED, page_size),
        .options = options,
    };
}

void event_store_free(struct event_store *store)
{
    event_tables_free(&store->tables);
    tree_free(store->all_events);
    record_free(&store->record);
    buffer_free(&store->payload);
}

/* Returns the body's new end, or NULL if the row turns out not to be short. */
static uint8_t *put_mixed_fields(const struct event_layout *layout,
                                 const struct stored_event *event, uint8_t *types, uint8_t *end)
{
    const uint8_t *limit = types + MAX_ONE_BYTE_VARINT;
    const struct field *fields = layout->type->fields;
    const union value *values = event->values;
    const int32_t *column = layout->column_fields.items;
    for (const int32_t *last = column + layout->column_fields.count; column < last;
         column++, types++) {
        if (*column == NO_FIELD) {
            *types = SERIAL_NULL;
            continue;
        }
        union value value = values[*column];
        if (fields[*column].kind == FIELD_INTEGER) {
            end = put_encoded(types, end, encode_integer(value.integer));
            continue;
        }
        struct text text = batch_text(event->batch, value);
        if (text.length > MAX_SHORT_TEXT || end > limit) {
            return NULL;
        }
        *types = (uint8_t)(SERIAL_TEXT + 2 * text.length);
        memcpy(end, text.data, NAME_BYTES);
        if (text.length > NAME_BYTES) {
            memcpy(end, text.data, text.length);
        }
        end += text.length;
    }
    return end;
}

/*
 * Encodes both rows straight into their leaves, sharing the columns that they have in common.
 * False if the typed row is not short, and so is still to be added.
 */
static ALWAYS_INLINE bool add_short_rows(struct tree *all_events, const struct event_layout *layout,
                                         const struct stored_event *event, struct page_run *run)
{
    struct encoded ts = encode_natural(event->ts);
    struct encoded cpu = encode_integer_or_null(event->cpu);
    struct encoded thread = encode_integer_or_null(event->thread_id);

    uint8_t *cell = tree_next_cell(all_events);
    uint8_t *end = cell + 2 + EVENT_ROW_COLUMNS;
    cell[1] = 1 + EVENT_ROW_COLUMNS;
    end = put_encoded(&cell[2], end, ts);
    end = put_encoded(&cell[3], end, encode_natural(event->id));
    end = put_encoded(&cell[4], end, cpu);
    end = put_encoded(&cell[5], end, layout->encoded_id);
    end = put_encoded(&cell[6], end, thread);
    cell[0] = (uint8_t)(end - cell - 1);
    tree_commit_cell(all_events, run, (size_t)(end - cell), 0);
    if (layout->shape == SHAPE_ANY) {
        return false;
    }

    struct tree *tree = layout->table->tree;
    size_t count = layout->column_fields.count;
    cell = tree_next_cell(tree);
    uint8_t *header = put_varint(cell + 1, (uint64_t)event->id);
    uint8_t *types = header + 1 + OWN_COLUMNS;
    header[0] = (uint8_t)(1 + OWN_COLUMNS + count);
    header[1] = SERIAL_NULL;
    end = put_encoded(&header[2], types + count, ts);
    end = put_encoded(&header[3], end, cpu);
    end = put_encoded(&header[4], end, thread);
    if (layout->shape == SHAPE_INTEGERS) {
        const union value *values = event->values;
        for (size_t i = 0; i < count; i++) {
            end = put_encoded(&types[i], end, encode_integer(values[i].integer));
        }
    } else {
        end = put_mixed_fields(layout, event, types, end);
    }
    if (!end || end - header > MAX_ONE_BYTE_VARINT) {
        return false;
    }
    cell[0] = (uint8_t)(end - header);
    tree_commit_cell(tree, run, (size_t)(end - cell), event->id);
    return true;
}

static enum layout_shape shape_of(const struct event_layout *layout)
{
    if (layout->stores_payload || layout->column_fields.count > MAX_SHORT_COLUMNS) {
        return SHAPE_ANY;
    }
    enum layout_shape shape = SHAPE_INTEGERS;
    for (size_t column = 0; column < layout->column_fields.count; column++) {
        int32_t field = layout->column_fields.items[column];
        enum field_kind kind = field < 0 ? FIELD_INTEGER : layout->type->fields[field].kind;
        if (kind == FIELD_REAL) {
            return SHAPE_ANY;
        }
        shape = kind == FIELD_INTEGER && field == (int32_t)column ? shape : SHAPE_MIXED;
    }
    return shape;
}

static void prepare_layout(struct event_layout *layout)
{
    layout->shape = shape_of(layout);
    layout->encoded_id = encode_integer(layout->id);
}

static struct text payload_json(struct buffer *json, const struct event_type *type,
                                const struct stored_event *event)
{
    json->length = 0;
    buffer_append_char(json, '{');
    for (uint32_t i = 0; i < type->field_count; i++) {
        const struct field *field = &type->fields[i];
        if (field->is_context) {
            continue;
        }
        buffer_append_string(json, json->length > 1 ? "," : "");
        json_append_string(json, field->name, strlen(field->name));
        buffer_append_char(json, ':');
        if (field->kind == FIELD_INTEGER) {
            buffer_append_integer(json, event->values[i].integer);
        } else if (field->kind == FIELD_REAL) {
            json_append_real(json, event->values[i].real);
        } else {
            struct text text = batch_text(event->batch, event->values[i]);
            if (field->kind == FIELD_TEXT) {
                json_append_string(json, text.data, text.length);
            } else {
                buffer_append(json, text.data, text.length);
            }
        }
    }
    buffer_append_char(json, '}');
    return (struct text){json->data, json->length};
}

static void add_integer_or_null(struct record *record, int64_t number)
{
    if (number == NULL_INTEGER) {
        record_add_null(record);
    } else {
        record_add_integer(record, number);
    }
}

__attribute__((noinline)) static void add_any_row(struct event_store *store,
                                                  const struct event_layout *layout,
                                                  const struct stored_event *event,
                                                  struct page_run *run)
{
    struct record *record = &store->record;
    record_add_null(record);
    record_add_integer(record, event->ts);
    add_integer_or_null(record, event->cpu);
    add_integer_or_null(record, event->thread_id);
    for (size_t column = 0; column < layout->column_fields.count; column++) {
        int32_t field = layout->column_fields.items[column];
        if (field == NO_FIELD) {
            record_add_null(record);
        } else if (field == WHOLE_PAYLOAD) {
            record_add_text(record, payload_json(&store->payload, layout->type, event));
        } else if (layout->type->fields[field].kind == FIELD_INTEGER) {
            record_add_integer(record, event->values[field].integer);
        } else if (layout->type->fields[field].kind == FIELD_REAL) {
            record_add_real(record, event->values[field].real);
        } else {
            record_add_text(record, batch_text(event->batch, event->values[field]));
        }
    }
    tree_add_record(layout->table->tree, run, event->id, record_finish(record));
}

static inline struct event_layout *layout_of(struct event_store *store,
                                             const struct event_type *type)
{
    struct event_tables *tables = &store->tables;
    if (type->id < tables->by_type.count && tables->by_type.items[type->id]) {
        return tables->by_type.items[type->id];
    }
    return event_tables_add_layout(tables, type, store->options->kept_events);
}

bool event_store_add(struct event_store *store, const struct replayed_events *events,
                     struct page_run *run, struct error *error)
{
    const struct event_batch *batch = events->batch;
    const int64_t from_ts = store->options->from_ts;
    const int64_t to_ts = store->options->to_ts;
    int64_t next_id = events->first_id;
    const uint32_t *thread_id = events->thread_ids;
    for (const struct event *event = batch->events, *end = event + batch->count; event < end;
         event++, thread_id++) {
        if (!event->type) {
            continue;
        }
        int64_t id = next_id++;
        struct event_layout *layout = layout_of(store, event->type);
        layout->table->count++;
        if (!layout->table->is_selected || event->ts < from_ts || event->ts >= to_ts) {
            continue;
        }
        if (!layout->id) {
            if (!event_tables_keep_layout(&store->tables, layout, store->all_events->page_size,
                                          error)) {
                return false;
            }
            prepare_layout(layout);
        }
        const struct stored_event stored = {
            .ts = event->ts,
            .id = id,
            .cpu = event->cpu == NO_CPU ? NULL_INTEGER : event->cpu,
            .thread_id = *thread_id ? *thread_id : NULL_INTEGER,
            .batch = batch,
            .values = batch_values(batch, event),
        };
        if (!add_short_rows(store->all_events, layout, &stored, run)) {
            add_any_row(store, layout, &stored, run);
        }
    }
    return true;
}

void event_store_load(struct event_store *store, struct codec *codec, const struct catalog *catalog)
{
    event_tables_load(&store->tables, codec, catalog, store->options->kept_events,
                      store->all_events->page_size);
    for (size_t i = 0; i < store->tables.kept_layouts.count; i++) {
        prepare_layout(store->tables.kept_layouts.items[i]);
    }
}

uint64_t event_store_count(const struct event_store *store)
{
    uint64_t count = 0;
    for (size_t i = 0; i < store->tables.tables.count; i++) {
        count += event_table_rows(store->tables.tables.items[i]);
    }
    return count;
}

void event_store_close(struct event_store *store, struct page_run *run, struct row_batch *rows)
{
    tree_close(store->all_events, run);
    ADD_ROW(rows, TABLE_RELATION_COUNTS, relation_count_row) = (struct relation_count_row){
        row_string(rows, "events"), (int64_t)event_store_count(store), UNKNOWN};

    for (size_t i = 0; i < store->tables.tables.count; i++) {
        const struct event_table *table = store->tables.tables.items[i];
        if (table->tree) {
            tree_close(table->tree, run);
        }
        ADD_ROW(rows, TABLE_EVENT_TYPES, event_type_row) = (struct event_type_row){
            .id = table->id,
            .name = row_string(rows, table->first_type->name),
            .count = (int64_t)table->count,
            .table_name = row_string(rows, table->name),
        };
    }
    for (size_t i = 0; i < store->tables.kept_layouts.count; i++) {
        const struct event_layout *layout = store->tables.kept_layouts.items[i];
        char *field_columns = event_layout_field_columns(layout);
        ADD_ROW(rows, TABLE_EVENT_LAYOUTS, event_layout_row) = (struct event_layout_row){
            layout->id, layout->table->id, row_string(rows, layout->type->name),
            row_string(rows, field_columns)};
        free(field_columns);
    }
}
