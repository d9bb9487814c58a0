#include "shell/session/stacks.h"

#include <stdlib.h>

const char *const stack_kind_names[STACK_KINDS + 1] = {
    [STACKS_SAMPLES] = "samples", [STACKS_SPANS] = "spans",
    [STACKS_OFF_CPU] = "off_cpu", [STACKS_ALLOCATED] = "allocated",
    [STACKS_LEAKED] = "leaked",   [STACKS_LOCK_WAITS] = "lock_waits",
};

const struct stack_kind_info stack_kinds[STACK_KINDS] = {
    [STACKS_SAMPLES] = {"Samples", "samples", NULL},
    [STACKS_SPANS] = {"Spans", "spans", NULL},
    [STACKS_OFF_CPU] = {"Off the CPU", "off_cpu_stacks", "ns"},
    [STACKS_ALLOCATED] = {"Allocated", "allocations", "bytes"},
    [STACKS_LEAKED] = {"Leaked", "allocations", "bytes"},
    [STACKS_LOCK_WAITS] = {"Lock waits", "lock_waits", "ns"},
};

#define PROFILE "SELECT thread_id, stack_id, weight FROM profile_in(?1, ?2, ?3)"
#define BLOCKS                                                                    \
    "SELECT thread_id, stack_id, CAST(total(max(bytes, 0)) AS INTEGER) AS weight" \
    " FROM main.allocations WHERE ts >= ?1 AND ts < ?2 AND NOT is_inherited"
#define TIME_IN "SELECT thread_id, stack_id, sum(dur) AS weight FROM "
#define BY_STACK " GROUP BY stack_id, thread_id"

static const char *const weights_sql[STACK_KINDS] = {
    [STACKS_SAMPLES] = PROFILE,
    [STACKS_SPANS] = PROFILE,
    [STACKS_OFF_CPU] = TIME_IN "thread_states_in(?1, ?2) WHERE stack_id IS NOT NULL"
                               " AND state NOT IN ('running', 'idle', 'zombie')" BY_STACK,
    [STACKS_ALLOCATED] = BLOCKS BY_STACK,
    [STACKS_LEAKED] = BLOCKS " AND freed_ts IS NULL AND status <> 'lost'" BY_STACK,
    [STACKS_LOCK_WAITS] = TIME_IN "lock_waits_in(?1, ?2) WHERE stack_id IS NOT NULL" BY_STACK,
};

static void add_set(struct stack_sets *sets, enum stack_kind kind, const char *event,
                    const char *unit)
{
    *ARRAY_ADD(sets->list) = (struct stack_set){kind, event ? xstrdup(event) : NULL, xstrdup(unit)};
}

static bool add_recorded(struct stack_sets *sets, enum stack_kind kind, struct error *error)
{
    int64_t is_recorded = 0;
    /* This spares a trace with no stacks the scan of its futex waits. */
    bool done = sql_integer(sets->connection, &is_recorded, error,
                            "SELECT available AND (name = 'allocations' OR"
                            " EXISTS (SELECT 1 FROM main.stack_rows))"
                            " FROM main.capabilities WHERE name = %Q",
                            stack_kinds[kind].capability);
    if (done && is_recorded) {
        add_set(sets, kind, NULL, stack_kinds[kind].unit);
    }
    return done;
}

bool stack_sets_find(struct stack_sets *sets, struct error *error)
{
    sqlite3_stmt *row =
        sql_prepare(sets->connection, error, "SELECT event, unit FROM profiles_in(%lld, %lld)",
                    (long long)sets->from_ts, (long long)sets->to_ts);
    bool has_row = row && sqlite3_step(row) == SQLITE_ROW;
    for (; has_row && strcmp(sql_text(row, 1), "event") != 0;
         has_row = sqlite3_step(row) == SQLITE_ROW) {
        add_set(sets, strcmp(sql_text(row, 0), "spans") == 0 ? STACKS_SPANS : STACKS_SAMPLES,
                sql_text(row, 0), sql_text(row, 1));
    }
    bool done = row != NULL;
    for (enum stack_kind kind = STACKS_OFF_CPU; done && kind < STACK_KINDS; kind++) {
        done = add_recorded(sets, kind, error);
    }
    /* Counts of traced events say least about where time went. */
    for (; has_row; has_row = sqlite3_step(row) == SQLITE_ROW) {
        add_set(sets, STACKS_SAMPLES, sql_text(row, 0), sql_text(row, 1));
    }
    return sql_finish(row, done, error);
}

void stack_sets_free(struct stack_sets *sets)
{
    for (size_t i = 0; i < sets->list.count; i++) {
        free(sets->list.items[i].event);
        free(sets->list.items[i].unit);
    }
    free(sets->list.items);
}

bool stack_set_read(const struct stack_sets *sets, const struct stack_set *set,
                    struct call_tree *tree, struct error *error)
{
    sqlite3_stmt *row =
        call_tree_open(tree, sets->connection, false, error)
            ? sql_prepare(
                  sets->connection, error,
                  "SELECT coalesce(t.process_name, t.name, 'pid ' || t.pid, 'tid ' || t.tid,"
                  " %Q), stack_id, weight FROM (%s)"
                  " LEFT JOIN main.threads t ON t.id = thread_id WHERE weight > 0",
                  UNKNOWN_FRAME, weights_sql[set->kind])
            : NULL;
    bool done = row != NULL;
    if (row) {
        sqlite3_bind_int64(row, 1, sets->from_ts);
        sqlite3_bind_int64(row, 2, sets->to_ts);
    }
    if (row && set->event) {
        sqlite3_bind_text(row, 3, set->event, -1, SQLITE_STATIC);
    }
    while (done && sqlite3_step(row) == SQLITE_ROW) {
        done = call_tree_add(tree, sql_text(row, 0), sqlite3_column_int64(row, 1),
                             sqlite3_column_int64(row, 2), error);
    }
    call_tree_finish(tree);
    return sql_finish(row, done, error);
}
