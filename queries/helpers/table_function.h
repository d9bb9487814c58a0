/*
 * Table-valued functions, as eponymous virtual tables. Most are one SELECT with parameters; those
 * that SQL cannot do well are a generator in C.
 */
#pragma once

#include "queries/helpers/internal.h"

enum {
    MAX_ARGUMENTS = 3,
    MAX_GENERATED_COLUMNS = 12,
};

/* A generated row's NULL. */
#define NO_VALUE INT64_MIN

enum argument_kind {
    ARGUMENT_NONE,
    ARGUMENT_FROM,     /* :from, with :from_checkpoint and :from_checkpoint_ts */
    ARGUMENT_TO,       /* :to, and the same */
    ARGUMENT_INSTANT,  /* :from, with :to just after it */
    ARGUMENT_ID,       /* :id */
    ARGUMENT_DURATION, /* :width */
    ARGUMENT_TEXT,     /* :text; it comes last */
};

/* Rows of integers. `arguments` are in the order declared, as nanoseconds and ids. */
struct generator {
    const char *columns; /* as CREATE TABLE takes them */
    void *(*begin)(struct helpers *helpers, const int64_t *arguments, struct error *error);
    /* SQLITE_ROW, SQLITE_DONE, or another code with `error` set. */
    int (*next)(void *state, int64_t *row, struct error *error);
    void (*end)(void *state);
    /* In place of `begin`, if its one argument is text. */
    void *(*begin_with_text)(struct helpers *helpers, sqlite3_value *text, struct error *error);
    bool is_sorted; /* by its first column */
};

struct table_function {
    const char *name;
    const char *arguments;   /* for people */
    const char *description; /* NULL if it is only for other helpers */
    enum argument_kind kinds[MAX_ARGUMENTS];
    bool has_intervals;
    bool has_thread_index;

    /* One of these two; with neither, its SQL is the file NAME.sql. */
    const struct generator *generator;
    const char *relation; /* that it cuts a window from */

    /* For a relation of intervals: the `ts` of the rows open at a checkpoint, as "X AS ts FROM
     * table". */
    const char *open_rows;

    /*
     * The view event_fields takes milliseconds to compile, even where its column is not used. So a
     * relation with such a column is defined again in NAME.sql, and the JSON is fetched on demand.
     */
    const char *json_column;
};

/* Ends with a NULL name. */
extern const struct table_function table_functions[];

extern const struct generator cpu_usage_generator;
extern const struct generator critical_path_generator;
extern const struct generator span_totals_generator;
extern const struct generator call_tree_generator;

/*
 * The SELECT of a function that has no generator. The caller frees it. Where there are intervals,
 * it has their uncut ts and dur first and the clipped ones last, and the two pairs change places.
 */
char *table_function_sql(const struct table_function *function, struct error *error);

bool table_function_register(struct helpers *helpers, const struct table_function *function);
