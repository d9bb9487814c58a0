/* The part of the schema that depends on which events a trace has. */
#include "indexer/store/event_tables.h"

#include <stdlib.h>
#include <zlib.h>

enum {
    /* Layouts are told apart by halving down to this many, and then one by one. */
    LAYOUTS_PER_CASE = 16,
};

static const char *declared_type(const struct field *field)
{
    if (field && field->kind == FIELD_INTEGER) {
        return "INTEGER";
    }
    return field && field->kind == FIELD_REAL ? "REAL" : "TEXT";
}

static const char *column_comment(const struct field *field)
{
    if (!field) {
        return "the whole payload as JSON";
    }
    if (field->is_context) {
        return field->kind == FIELD_JSON ? "context, as JSON" : "context";
    }
    return field->kind == FIELD_JSON ? "payload, as JSON" : "payload";
}

static void append_words(struct buffer *sql, const char *const *words)
{
    for (; *words; words++) {
        buffer_append_string(sql, *words);
    }
}

/* Hundreds of these are made in every run, where printf would show in the profile. */
char *event_table_sql(const struct event_table *table)
{
    static const char first_columns[] = " (\n"
                                        "    -- One row per event of one name.\n"
                                        "    _id INTEGER PRIMARY KEY, -- its id in events\n"
                                        "    _ts INTEGER NOT NULL, -- when\n"
                                        "    _cpu INTEGER, -- where\n"
                                        "    _thread_id INTEGER REFERENCES threads (id)";
    struct buffer sql = {0};
    append_words(&sql,
                 (const char *[]){"CREATE TABLE ", table->name, first_columns,
                                  table->columns.count ? "," : "", " -- who was running\n", NULL});
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct event_column *column = &table->columns.items[i];
        append_words(&sql,
                     (const char *[]){"    \"", column->name, "\" ", declared_type(column->field),
                                      i + 1 < table->columns.count ? ", -- " : " -- ",
                                      column_comment(column->field), "\n", NULL});
    }
    buffer_append_char(&sql, ')');
    return buffer_release(&sql);
}

uint32_t event_sql_checksum(const char *sql)
{
    return (uint32_t)crc32_z(0, (const Bytef *)sql, strlen(sql));
}

uint32_t event_tables_checksum(const struct event_tables *tables)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < tables->tables.count; i++) {
        if (tables->tables.items[i]->tree) {
            char *sql = event_table_sql(tables->tables.items[i]);
            sum += event_sql_checksum(sql);
            free(sql);
        }
    }
    return sum;
}

static void append_literal(struct buffer *sql, const char *text)
{
    buffer_append_char(sql, '\'');
    for (const char *at = text; *at; at++) {
        if (*at == '\'') {
            buffer_append_char(sql, '\'');
        }
        buffer_append_char(sql, *at);
    }
    buffer_append_char(sql, '\'');
}

static const char *column_of_field(const struct event_layout *layout, uint32_t field)
{
    size_t column = 0;
    while (layout->column_fields.items[column] != (int32_t)field) {
        column++;
    }
    return layout->table->columns.items[column].name;
}

char *event_layout_field_columns(const struct event_layout *layout)
{
    if (layout->stores_payload) {
        return NULL;
    }
    struct buffer json = {0};
    buffer_append_char(&json, '{');
    for (uint32_t i = 0; i < layout->type->field_count; i++) {
        const struct field *field = &layout->type->fields[i];
        if (!field->is_context) {
            buffer_append_string(&json, json.length > 1 ? "," : "");
            json_append_string(&json, field->name, strlen(field->name));
            append_words(&json, (const char *[]){":\"", column_of_field(layout, i), "\"", NULL});
        }
    }
    buffer_append_char(&json, '}');
    return buffer_release(&json);
}

static void append_payload(struct buffer *sql, const struct event_layout *layout)
{
    struct buffer pairs = {0};
    for (uint32_t i = 0; i < layout->type->field_count && !layout->stores_payload; i++) {
        const struct field *field = &layout->type->fields[i];
        if (!field->is_context) {
            buffer_append_string(&pairs, pairs.length ? ", " : "");
            append_literal(&pairs, field->name);
            buffer_printf(&pairs, field->kind == FIELD_JSON ? ", json(\"%s\")" : ", \"%s\"",
                          column_of_field(layout, i));
        }
    }
    if (layout->stores_payload) {
        buffer_printf(sql, "(SELECT _fields FROM %s WHERE _id = r.id)", layout->table->name);
    } else if (pairs.length) {
        buffer_printf(sql, "(SELECT json_object(%s) FROM %s WHERE _id = r.id)",
                      buffer_string(&pairs), layout->table->name);
    } else {
        buffer_append_string(sql, "'{}'");
    }
    buffer_free(&pairs);
}

static void append_choice(struct buffer *sql, struct event_layout *const *layouts, size_t count)
{
    if (count > LAYOUTS_PER_CASE) {
        size_t half = count / 2;
        buffer_printf(sql, "CASE WHEN r.layout_id < %lld THEN ", (long long)layouts[half]->id);
        append_choice(sql, layouts, half);
        buffer_append_string(sql, " ELSE ");
        append_choice(sql, layouts + half, count - half);
    } else {
        buffer_append_string(sql, "CASE r.layout_id");
        for (size_t i = 0; i < count; i++) {
            buffer_printf(sql, "\n        WHEN %lld THEN ", (long long)layouts[i]->id);
            append_payload(sql, layouts[i]);
        }
    }
    buffer_append_string(sql, "\n    END");
}

char *event_fields_view_sql(const struct event_tables *tables)
{
    struct buffer sql = {0};
    buffer_append_string(&sql, "CREATE VIEW event_fields AS SELECT\n"
                               "    -- The payload of each event, built from its typed table.\n"
                               "    r.ts AS ts, -- when\n"
                               "    r.id AS id, -- its id in events\n    ");
    if (tables->kept_layouts.count) {
        append_choice(&sql, tables->kept_layouts.items, tables->kept_layouts.count);
    } else {
        buffer_append_string(&sql, "NULL");
    }
    buffer_append_string(&sql, " AS fields -- a JSON object\nFROM event_rows r");
    return buffer_release(&sql);
}
