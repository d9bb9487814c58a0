/* What the files of the helpers share. */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"
#include "common/sql.h"
#include "queries/helpers.h"

struct helpers {
    sqlite3 *db;
    bool has_coverage;
    unsigned data_version; /* of the file, when that was read */
    struct coverage coverage;
    bool has_window;
    int64_t window_from, window_to;
    unsigned compiling; /* counts nested preparations */
};

static inline int64_t clamp(int64_t value, int64_t lowest, int64_t highest)
{
    if (value > highest) {
        value = highest;
    }
    return value < lowest ? lowest : value;
}

/* The sum stops at the greatest or least number, since a file can hold any. */
static inline void add_to(int64_t *sum, int64_t amount)
{
    if (__builtin_add_overflow(*sum, amount, sum)) {
        *sum = amount > 0 ? INT64_MAX : INT64_MIN;
    }
}

/* Ids fall towards the outermost frame, so that every walk ends whatever the file holds. */
static inline int64_t stack_parent(int64_t id, int64_t parent_id)
{
    return parent_id < id ? parent_id : 0;
}

/* Compiles a helper's own SQL. The caller finalizes the result. */
sqlite3_stmt *helpers_prepare(struct helpers *helpers, const char *sql, struct error *error);

/* A time in any form. An integer is clamped to the trace, with `span.dur` + 1 for its end. */
bool time_of_value(struct helpers *helpers, sqlite3_value *value, int64_t *ts, struct error *error);

/* The same, kept within the part that the file holds. */
bool bound_of_value(struct helpers *helpers, sqlite3_value *value, int64_t *ts,
                    struct error *error);

/* The window, or else all that the file holds. */
bool current_window(struct helpers *helpers, int64_t *from_ts, int64_t *to_ts, struct error *error);

struct scalar_helper {
    const char *name;
    const char *arguments;
    const char *description;
    int argument_count;
    void (*call)(sqlite3_context *context, int count, sqlite3_value **arguments);
    void (*finish)(sqlite3_context *context); /* makes it an aggregate, with `call` as its step */
};

/* After a helper's own SQL has failed: SQLITE_INTERRUPT if that is why, else SQLITE_ERROR. */
int failure_code(sqlite3 *db);

void give_error(sqlite3_context *context, const struct error *error);

void format_stack(sqlite3_context *context, int count, sqlite3_value **arguments);

/* These end with a NULL name. */
extern const struct scalar_helper scalar_helpers[];
extern const struct scalar_helper aggregate_helpers[];
