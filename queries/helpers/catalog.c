/* Every table function, and the SQL of those that cut a window from a relation. */
#include "queries/helpers/table_function.h"

#include <stdlib.h>

#include "common/embedded.h"
#include "common/text.h"

extern const struct embedded_file helper_files[];

#define WINDOW "a, b"
#define OF_WINDOW                  \
    {                              \
        ARGUMENT_FROM, ARGUMENT_TO \
    }
#define INSTANTS(name) \
#name "_in", WINDOW, "the rows of " #name " in [a, b)", OF_WINDOW, .relation = #name
#define INTERVALS(name)                                                                         \
#name "_in", WINDOW, "the rows of " #name " that overlap [a, b), clipped to it", OF_WINDOW, \
        .relation = #name, .has_intervals = true

const struct table_function table_functions[] = {
    {INTERVALS(cpu_slices), .open_rows = "slice_ts AS ts FROM main.checkpoint_cpus"},
    {INTERVALS(thread_states), .open_rows = "state_ts AS ts FROM main.checkpoint_threads",
     .has_thread_index = true},
    {INTERVALS(syscalls), .json_column = "args",
     .open_rows = "syscall_ts AS ts FROM main.checkpoint_threads", .has_thread_index = true},
    {INTERVALS(interrupts), .open_rows = "interrupt_ts AS ts FROM main.checkpoint_interrupts"},
    {INTERVALS(spans), .open_rows = "span_ts AS ts FROM main.checkpoint_spans"},
    {INTERVALS(allocations)},
    {INTERVALS(lock_waits), .open_rows = "lock_ts AS ts FROM main.checkpoint_threads"},
    {INTERVALS(block_requests)},
    {INSTANTS(events), .json_column = "fields"},
    {INSTANTS(context_switches)},
    {INSTANTS(wakeups)},
    {INSTANTS(modules)},
    {INSTANTS(kernel_messages)},
    {INSTANTS(signals)},
    {INSTANTS(counters)},
    {INSTANTS(samples)},

    {"threads_at", "t", "each live thread's state, mode and stack", .kinds = {ARGUMENT_INSTANT}},
    {"cpus_at", "t", "each CPU's thread and mode", .kinds = {ARGUMENT_INSTANT}},
    {"cpu_time_in", WINDOW, "each thread's time on a CPU", .kinds = OF_WINDOW},
    {"cpu_usage",
     "width",
     "each CPU's busy time, in buckets over the window",
     {ARGUMENT_DURATION},
     .generator = &cpu_usage_generator},
    {"syscall_summary_in", WINDOW, "the count and latency of each system call", .kinds = OF_WINDOW},
    {"latency_summary_in", WINDOW, "each thread's waits for a CPU", .kinds = OF_WINDOW},
    {"latency_histogram_in", WINDOW, "waits for a CPU, counted by power of two",
     .kinds = OF_WINDOW},
    {"critical_path", "thread_id, a, b", "what a thread was waiting for, through its wakers",
     .kinds = {ARGUMENT_ID, ARGUMENT_FROM, ARGUMENT_TO}},
    {"critical_path_steps",
     "thread_id, a, b",
     NULL,
     {ARGUMENT_ID, ARGUMENT_FROM, ARGUMENT_TO},
     .generator = &critical_path_generator},
    {"process_tree", "process_id", "a process and its descendants", .kinds = {ARGUMENT_ID}},
    {"profiles_in", WINDOW, "the events that profile_in can add up", .kinds = OF_WINDOW},
    {"profile_in", "a, b, event", "the spans, or one event's samples, by thread and stack",
     .kinds = {ARGUMENT_FROM, ARGUMENT_TO, ARGUMENT_TEXT}},
    {"span_totals_in", WINDOW, NULL, OF_WINDOW, .generator = &span_totals_generator},
    {"call_tree", "weights", "weighted stacks, added up towards their callers",
     .kinds = {ARGUMENT_TEXT}, .generator = &call_tree_generator},
    {0},
};

/* A row with no length is in the window that holds its instant. */
static char *window_sql(const struct table_function *function, const char *rows)
{
    if (!function->has_intervals) {
        return xasprintf("SELECT *, ts AS full_ts FROM %s WHERE ts >= :from AND ts < :to", rows);
    }
    char *ranges =
        function->open_rows
            ? xasprintf("SELECT ts AS first, ts AS last FROM (SELECT %s"
                        " WHERE checkpoint_id = :from_checkpoint) WHERE ts < :from_checkpoint_ts"
                        " UNION SELECT :from_checkpoint_ts, :to - 1",
                        function->open_rows)
            : xasprintf("SELECT :from - max_dur AS first, :to - 1 AS last"
                        " FROM main.relation_counts WHERE name = '%s'",
                        function->relation);
    char *sql = xasprintf("SELECT r.*, max(r.ts, :from), min(r.ts + r.dur, :to) - max(r.ts, :from)"
                          " FROM (%s) k CROSS JOIN %s r WHERE r.ts BETWEEN k.first AND k.last"
                          " AND (r.ts + r.dur > :from OR +r.ts >= :from) AND :from < :to",
                          ranges, rows);
    free(ranges);
    return sql;
}

static char *file_sql(const struct table_function *function, struct error *error)
{
    for (const struct embedded_file *file = helper_files; file->name; file++) {
        if (starts_with(file->name, function->name) &&
            strcmp(file->name + strlen(function->name), ".sql") == 0) {
            return xstrdup(file->text);
        }
    }
    error_set(error, "its SQL was not built into the program");
    return NULL;
}

char *table_function_sql(const struct table_function *function, struct error *error)
{
    if (!function->relation) {
        return file_sql(function, error);
    }
    char *definition = function->json_column ? file_sql(function, error) : NULL;
    char *rows =
        definition ? xasprintf("(%s)", definition) : xasprintf("main.%s", function->relation);
    char *sql = definition || !function->json_column ? window_sql(function, rows) : NULL;
    free(definition);
    free(rows);
    return sql;
}
