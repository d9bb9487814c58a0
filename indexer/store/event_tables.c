#include "indexer/store/event_tables.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "indexer/store/store.h"

enum {
    /* SQLite's default limit is 2,000. Payload fields past the first are in `_fields` alone. */
    MAX_PAYLOAD_COLUMNS = 1900,
    MAX_FIELD_COLUMNS = 1990,
    /* The time to prepare a query on `events` grows with the square of this. */
    MAX_KEPT_LAYOUTS = 16384,
    /* json_object() takes 127 arguments. */
    MAX_JSON_OBJECT_FIELDS = 63,
    MAX_NAME_LENGTH = 200,
};

bool keeps_event(const char *selection, const char *name)
{
    if (strcmp(selection, "all") == 0 || strcmp(selection, "none") == 0) {
        return selection[0] == 'a';
    }
    bool matches = false;
    for (const char *at = selection; *at && !matches;) {
        at += strspn(at, ", ");
        char *glob = xstrndup(at, strcspn(at, ", "));
        matches = fnmatch(glob, name, 0) == 0;
        at += strlen(glob);
        free(glob);
    }
    return matches;
}

/* Enters a name in `taken`. If it was there in any case, gives the last suffix tried on it. */
static unsigned *take_name(struct text_map *taken, const char *name)
{
    char *lower = xstrdup(name);
    for (char *at = lower; *at; at++) {
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    }
    unsigned *suffix = text_map_get(taken, text_of(lower));
    if (!suffix) {
        unsigned *first = xmalloc(sizeof *first);
        *first = 1;
        text_map_put(taken, text_of(lower), first);
    }
    free(lower);
    return suffix;
}

/* A name of letters, digits and underscores that is not yet taken. The caller frees it. */
static char *take_safe_name(struct text_map *taken, const char *prefix, const char *wanted)
{
    struct buffer name = {0};
    buffer_append_string(&name, prefix);
    for (const char *at = wanted; *at && name.length < MAX_NAME_LENGTH; at++) {
        buffer_append_char(&name, (char)(isascii(*at) && isalnum(*at) ? *at : '_'));
    }
    if (name.length == 0) {
        buffer_append_char(&name, '_');
    }
    size_t stem = name.length;
    unsigned *suffix = take_name(taken, buffer_string(&name));
    for (bool is_taken = suffix; is_taken; is_taken = take_name(taken, buffer_string(&name))) {
        name.length = stem;
        buffer_printf(&name, "_%u", ++*suffix);
    }
    return buffer_release(&name);
}

static struct event_layout *new_layout(struct event_tables *tables, const struct event_type *type,
                                       const char *selection)
{
    struct event_table *table = text_map_get(&tables->by_event_name, text_of(type->name));
    if (!table) {
        table = xcalloc(1, sizeof *table);
        *ARRAY_ADD(tables->tables) = table;
        table->id = (int64_t)tables->tables.count;
        table->first_type = type;
        table->is_selected = keeps_event(selection, type->name);
        text_map_put(&tables->by_event_name, text_of(type->name), table);
    }
    struct event_layout *layout = xcalloc(1, sizeof *layout);
    layout->type = type;
    layout->table = table;
    return layout;
}

struct event_layout *event_tables_add_layout(struct event_tables *tables,
                                             const struct event_type *type, const char *selection)
{
    const struct event_type *general = type->general ? type->general : type;
    struct event_layout *layout = *ARRAY_AT(tables->by_type, general->id);
    if (!layout) {
        layout = tables->by_type.items[general->id] = new_layout(tables, general, selection);
    }
    *ARRAY_AT(tables->by_type, type->id) = layout;
    return layout;
}

static void begin_table(struct event_tables *tables, struct event_table *table, size_t page_size)
{
    static const char *const own_tables[] = {"event_fields", "event_layouts", "event_rows",
                                             "event_types"};
    static const char *const own_columns[] = {"_id", "_ts", "_cpu", "_thread_id", "_fields"};
    for (size_t i = 0; i < COUNT_OF(own_tables); i++) {
        take_name(&tables->table_names, own_tables[i]);
    }
    for (size_t i = 0; i < COUNT_OF(own_columns); i++) {
        take_name(&table->column_names, own_columns[i]);
    }
    table->name = take_safe_name(&tables->table_names, "event_", table->first_type->name);
    table->tree = tree_new(TREE_ROWID, page_size);
}

/* A column has one storage class, so a field whose kind changes gets another. */
static bool column_suits(const struct event_column *column, const struct field *field)
{
    if (!column->field || !field) {
        return column->field == field;
    }
    return column->field->is_context == field->is_context && column->field->kind == field->kind &&
           strcmp(column->field->name, field->name) == 0;
}

/* Finds or makes a column for a field, or for WHOLE_PAYLOAD. False if there is no room. */
static bool place_in_column(struct event_layout *layout, int32_t field_index)
{
    struct event_table *table = layout->table;
    const struct field *field = field_index >= 0 ? &layout->type->fields[field_index] : NULL;
    bool is_new = field && !text_map_get(&table->field_names, text_of(field->name));
    size_t column = is_new ? table->columns.count : 0;
    while (column < table->columns.count && (!column_suits(&table->columns.items[column], field) ||
                                             (column < layout->column_fields.count &&
                                              layout->column_fields.items[column] != NO_FIELD))) {
        column++;
    }
    if (column == table->columns.count) {
        if (field && column >= (field->is_context ? MAX_FIELD_COLUMNS : MAX_PAYLOAD_COLUMNS)) {
            return false;
        }
        if (field) {
            text_map_put(&table->field_names, text_of(field->name), table);
        }
        char *name = field ? take_safe_name(&table->column_names, field->is_context ? "ctx_" : "",
                                            field->name)
                           : xstrdup("_fields");
        *ARRAY_ADD(table->columns) = (struct event_column){name, field};
    }
    while (layout->column_fields.count <= column) {
        *ARRAY_ADD(layout->column_fields) = NO_FIELD;
    }
    layout->column_fields.items[column] = field_index;
    return true;
}

bool event_tables_keep_layout(struct event_tables *tables, struct event_layout *layout,
                              size_t page_size, struct error *error)
{
    if (tables->kept_layouts.count == MAX_KEPT_LAYOUTS) {
        return error_set(
            error, "the trace is over the limit of %d kinds of event; --events can keep fewer",
            MAX_KEPT_LAYOUTS);
    }
    if (!layout->table->tree) {
        begin_table(tables, layout->table, page_size);
    }
    *ARRAY_ADD(tables->kept_layouts) = layout;
    layout->id = (int64_t)tables->kept_layouts.count;

    /* The payload goes first, so that its names are the ones that stay as they are. */
    const struct event_type *type = layout->type;
    size_t payload_fields = 0;
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (!type->fields[i].is_context) {
            bool has_column = place_in_column(layout, (int32_t)i);
            /* json_object() would round a real. */
            layout->stores_payload |= !has_column || type->fields[i].kind == FIELD_REAL ||
                                      ++payload_fields > MAX_JSON_OBJECT_FIELDS;
        }
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (type->fields[i].is_context && !place_in_column(layout, (int32_t)i)) {
            return error_set(error,
                             "the contexts of %s put its table over the limit of %d columns; "
                             "--events can leave it out",
                             type->name, MAX_FIELD_COLUMNS);
        }
    }
    if (layout->stores_payload) {
        place_in_column(layout, WHOLE_PAYLOAD);
    }
    return true;
}

/* All else follows from the order in which names were first seen, and layouts first kept. */
void event_tables_save(const struct event_tables *tables, struct codec *codec)
{
    codec_count(codec, tables->tables.count);
    for (size_t i = 0; i < tables->tables.count; i++) {
        const struct event_table *table = tables->tables.items[i];
        codec_number(codec, table->first_type->id);
        codec_number(codec, (int64_t)table->count);
        codec_number(codec, (int64_t)event_table_rows(table));
    }
    codec_count(codec, tables->kept_layouts.count);
    for (size_t i = 0; i < tables->kept_layouts.count; i++) {
        codec_number(codec, tables->kept_layouts.items[i]->type->id);
    }
}

static struct event_layout *load_layout(struct event_tables *tables, struct codec *codec,
                                        const struct catalog *catalog, const char *selection)
{
    int64_t id = codec_number_within(codec, 0, 0, (int64_t)catalog->types.count - 1);
    if (codec->has_failed) {
        return NULL;
    }
    struct event_layout *layout = *ARRAY_AT(tables->by_type, id);
    return layout ? layout : event_tables_add_layout(tables, catalog->types.items[id], selection);
}

void event_tables_load(struct event_tables *tables, struct codec *codec,
                       const struct catalog *catalog, const char *selection, size_t page_size)
{
    for (size_t left = codec_count(codec, 0); left > 0; left--) {
        struct event_layout *layout = load_layout(tables, codec, catalog, selection);
        if (layout) {
            TRANSFER_WITHIN(codec, layout->table->count, 0, INT64_MAX);
            TRANSFER_WITHIN(codec, layout->table->earlier_rows, 0, INT64_MAX);
        }
    }
    for (size_t left = codec_count(codec, 0); left > 0; left--) {
        struct event_layout *layout = load_layout(tables, codec, catalog, selection);
        if (layout && codec_require(codec, layout->id == 0)) {
            struct error excess;
            codec_require(codec, event_tables_keep_layout(tables, layout, page_size, &excess));
        }
    }
}

void event_tables_free(struct event_tables *tables)
{
    for (size_t i = 0; i < tables->tables.count; i++) {
        struct event_table *table = tables->tables.items[i];
        for (size_t column = 0; column < table->columns.count; column++) {
            free(table->columns.items[column].name);
        }
        free(table->columns.items);
        text_map_free(&table->column_names, free);
        text_map_free(&table->field_names, NULL);
        tree_free(table->tree);
        free(table->name);
        free(table);
    }
    /* Backwards, since a layout is its general type's, which comes before those that share it. */
    for (size_t i = tables->by_type.count; i-- > 0;) {
        if (tables->by_type.items[i] && tables->by_type.items[i]->type->id == i) {
            free(tables->by_type.items[i]->column_fields.items);
            free(tables->by_type.items[i]);
        }
    }
    free(tables->tables.items);
    free(tables->by_type.items);
    free(tables->kept_layouts.items);
    text_map_free(&tables->by_event_name, NULL);
    text_map_free(&tables->table_names, free);
}
