/* The typed table of each event name: its name, its columns, and the SQL that declares them. */
#pragma once

#include "common/codec.h"
#include "common/map.h"
#include "indexer/readers/catalog.h"
#include "indexer/store/bulk/tree.h"

enum {
    /* _id, _ts, _cpu and _thread_id come before the fields. */
    OWN_COLUMNS = 4,
    /* What a column holds for a layout, other than one of its fields. */
    NO_FIELD = -1,
    WHOLE_PAYLOAD = -2,
};

struct event_column {
    char *name;
    const struct field *field; /* the first that it was made for; NULL for the whole payload */
};

/* One event name. */
struct event_table {
    int64_t id;
    const struct event_type *first_type; /* which gives the name */
    uint64_t count;                      /* of events read, kept or not */
    bool is_selected;

    /* These are set once one of its events is kept. */
    char *name;
    struct tree *tree;
    uint64_t earlier_rows; /* before the resume point that this run began at */
    ARRAY(struct event_column) columns;
    struct text_map column_names; /* in lower case */
    struct text_map field_names;  /* of those that have a column */
};

/* Which encoder a layout's rows can take, from the slowest. */
enum layout_shape {
    SHAPE_ANY,
    SHAPE_MIXED,    /* a few integers and texts */
    SHAPE_INTEGERS, /* a few integers, whose columns are in the order of the fields */
};

/* One event type, as it is stored. */
struct event_layout {
    const struct event_type *type;
    struct event_table *table;
    int64_t id;                   /* 0 until one of its events is kept */
    ARRAY(int32_t) column_fields; /* the field in each column, up to the last that it fills */
    bool stores_payload;          /* SQL could not build its JSON from the columns */
    enum layout_shape shape;
    struct encoded encoded_id;
};

/* Starts as all zeros, and ends with event_tables_free(). */
struct event_tables {
    ARRAY(struct event_table *) tables; /* in the order first seen */
    struct text_map by_event_name;
    struct text_map table_names;               /* in lower case */
    ARRAY(struct event_layout *) by_type;      /* by the type's id; NULL if not seen */
    ARRAY(struct event_layout *) kept_layouts; /* by id, less one */
};

/* For a type that has not been seen before. */
struct event_layout *event_tables_add_layout(struct event_tables *tables,
                                             const struct event_type *type, const char *selection);

/* Before its first event is stored: gives the layout an id, a table and columns, up to the limits.
 */
bool event_tables_keep_layout(struct event_tables *tables, struct event_layout *layout,
                              size_t page_size, struct error *error);

static inline uint64_t event_table_rows(const struct event_table *table)
{
    return table->earlier_rows + (table->tree ? table->tree->rows + table->tree->count : 0);
}

void event_tables_save(const struct event_tables *tables, struct codec *codec);

/* Into empty tables, which then have the same ids, names and columns as the saved ones. */
void event_tables_load(struct event_tables *tables, struct codec *codec,
                       const struct catalog *catalog, const char *selection, size_t page_size);

/* The first is the sum of the second over the tables' CREATE statements. */
uint32_t event_tables_checksum(const struct event_tables *tables);
uint32_t event_sql_checksum(const char *sql);

/* CREATE statements, which the caller frees. */
char *event_table_sql(const struct event_table *table);
char *event_fields_view_sql(const struct event_tables *tables);

/* The value of event_layouts.field_columns, which may be NULL. The caller frees it. */
char *event_layout_field_columns(const struct event_layout *layout);

void event_tables_free(struct event_tables *tables);
