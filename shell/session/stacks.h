/* The weighted stacks that a flame graph or a folded export is made of. */
#pragma once

#include "queries/helpers/call_tree.h"

/* Gives a row if NO_FREES holds. Even a program that frees nothing has the tracer's own frees. */
#define NO_FREES_SQL                                                    \
    "SELECT 1 FROM main.event_types WHERE name GLOB 'lttng_ust_libc:*'" \
    " GROUP BY NULL HAVING NOT max(name = 'lttng_ust_libc:free')"
#define NO_FREES                                                                                 \
    "trace has no call of free, so every block looks leaked; record 'lttng_ust_libc:*' with no " \
    "filter"

enum stack_kind {
    STACKS_SAMPLES,
    STACKS_SPANS,
    STACKS_OFF_CPU,
    STACKS_ALLOCATED,
    STACKS_LEAKED,
    STACKS_LOCK_WAITS,
    STACK_KINDS,
};

struct stack_kind_info {
    const char *title;
    const char *capability;
    const char *unit; /* of its weights, unless it has an event's */
};

/* As the command line has them. It ends with NULL. */
extern const char *const stack_kind_names[STACK_KINDS + 1];
extern const struct stack_kind_info stack_kinds[STACK_KINDS];

struct stack_set {
    enum stack_kind kind;
    char *event; /* as profile_in() takes it; NULL unless it is of samples or spans */
    char *unit;  /* ns, bytes, count or event */
};

/* Starts as all zeros, and ends with stack_sets_free(). */
struct stack_sets {
    sqlite3 *connection;
    int64_t from_ts, to_ts;
    ARRAY(struct stack_set) list;
};

/* Lists what the window may have, the most telling first. A set may prove to be empty. */
bool stack_sets_find(struct stack_sets *sets, struct error *error);
void stack_sets_free(struct stack_sets *sets);

/* Each stack goes under its program's name. Whatever the result, call_tree_close() follows. */
bool stack_set_read(const struct stack_sets *sets, const struct stack_set *set,
                    struct call_tree *tree, struct error *error);
