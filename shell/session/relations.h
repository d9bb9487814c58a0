/* The relations that SQL can name, and their columns. All text is as stored. */
#pragma once

#include <sqlite3.h>

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"

enum relation_kind {
    RELATION_EVERYDAY,
    RELATION_TYPED_EVENTS,
    RELATION_STORAGE,
    RELATION_KIND_COUNT,
};

struct relation {
    char *schema;
    char *name;
    char *full_name; /* with the schema, if it is attached */
    char *sql;
    enum relation_kind kind;
    bool is_attached;
};

/* By schema and name. A window's views are left out, for the relations that they stand for. */
typedef ARRAY(struct relation) relation_list;

/* The list ends with relations_free(), even if this fails. */
bool relations_load(sqlite3 *connection, relation_list *relations, struct error *error);
void relations_free(relation_list *relations);

/* By its full name, with or without "main."; or NULL. */
const struct relation *relations_find(const relation_list *relations, const char *name);

/*
 * The name and type of each column of a relation or table helper, or NULL if there is none. With
 * no schema, the name means what it would in a query. The caller steps and finalizes the result.
 */
sqlite3_stmt *relation_columns(sqlite3 *connection, struct text schema, struct text name);
