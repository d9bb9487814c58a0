/* Inside the programs: their costliest functions, their leaks, and the flame graphs. */
#include <stdlib.h>

#include "shell/report/flames.h"
#include "shell/report/report.h"
#include "shell/terminal/display.h"

enum {
    MAX_FUNCTIONS = 5,
    MAX_LEAKS = 5,
    LEAK_FRAMES = 4,
    MAX_STACK_BYTES = 400,
};

static int compare_own_weights(const void *a, const void *b)
{
    const struct function *first = *(struct function *const *)a;
    const struct function *second = *(struct function *const *)b;
    return first->self == second->self  ? strcmp(first->name, second->name)
           : first->self < second->self ? 1
                                        : -1;
}

static struct phrase amount_of(const struct stack_set *set, int64_t weight)
{
    return quoted(NULL, strcmp(set->unit, "ns") == 0 ? duration_format(weight).text
                                                     : count_format(weight).text);
}

static void describe_functions(struct section *section, const struct source *source,
                               const struct stack_set *set, struct call_tree *tree)
{
    struct function **functions = tree->functions.items;
    qsort(functions, tree->functions.count, sizeof(struct function *), compare_own_weights);
    double whole = (double)tree->root.total;
    for (size_t i = 0; i < tree->functions.count && i < MAX_FUNCTIONS && functions[i]->self; i++) {
        char *sql = i ? NULL
                      : shown_sql("SELECT s.name, sum(weight) AS own\n"
                                  "FROM profile_in(%lld, %lld, %Q) LEFT JOIN stacks s"
                                  " ON s.id = stack_id\nGROUP BY 1 ORDER BY 2 DESC",
                                  (long long)source->from_ts, (long long)source->to_ts, set->event);
        buffer_printf(&section_add(section, NOWHERE, sql)->text,
                      "%s took " STRESSED("%s") " of %s itself (%s), and %s with its callees.",
                      quoted(functions[i]->name, UNKNOWN_FRAME).text,
                      percentage((double)functions[i]->self, whole).text,
                      set->kind == STACKS_SPANS ? "the time in spans"
                                                : quoted(set->event, "samples").text,
                      amount_of(set, functions[i]->self).text,
                      percentage((double)functions[i]->total, whole).text);
    }
    section->remark = set->kind == STACKS_SPANS ? "By elapsed time, which includes sleep."
                                                : "By the profiler's samples.";
}

static void gather_flames(struct report *report, struct source *source)
{
    struct section *functions = &report->sections[SECTION_FUNCTIONS];
    struct stack_sets sets = {source->connection, source->from_ts, source->to_ts, {0}};
    source->has_failed = source->has_failed || !stack_sets_find(&sets, source->error);
    size_t graphs = 0;
    for (size_t i = 0; !source->has_failed && i < sets.list.count; i++) {
        const struct stack_set *set = &sets.list.items[i];
        if (set->kind == STACKS_SAMPLES && graphs++ >= MAX_SAMPLE_GRAPHS) {
            report->undrawn_events++;
            continue;
        }
        struct call_tree tree;
        source->has_failed = !stack_set_read(&sets, set, &tree, source->error);
        if (!source->has_failed && tree.root.total > 0) {
            buffer_append_string(&report->flames, report->flames.length ? "," : "");
            flame_append_json(&report->flames, set, &tree);
            if (functions->items.count == 0 && set->event && strcmp(set->unit, "event") != 0) {
                describe_functions(functions, source, set, &tree);
            }
        }
        call_tree_close(&tree);
    }
    stack_sets_free(&sets);
}

#define UNFREED                                                                  \
    "FROM allocations\nWHERE ts >= %lld AND ts < %lld AND freed_ts IS NULL AND " \
    "status %s 'lost'"

static void describe_leak(struct section *section, sqlite3_stmt *row, char *sql)
{
    struct buffer *text = &section_add(section, NOWHERE, sql)->text;
    buffer_printf(text, "%s never freed " STRESSED("%s") " in %s, from ",
                  quoted(sql_text(row, 0), "An unknown program").text,
                  counted(sqlite3_column_int64(row, 1), "byte").text,
                  counted(sqlite3_column_int64(row, 2), "block").text);
    if (sql_text(row, 3)) {
        append_quoted(text, sql_text(row, 3), MAX_STACK_BYTES);
    }
    buffer_append_string(text, sql_text(row, 3) ? "." : "an unknown stack.");
}

static void gather_leaks(struct section *section, struct source *source)
{
    if (source_integer(source, source_query(source, NO_FREES_SQL)) != NONE) {
        section_say(section, "This " NO_FREES ".");
    }
    long long from = source->from_ts;
    long long to = source->to_ts;
    char *sql =
        shown_sql("SELECT process_name, bytes, blocks, fmt_stack(stack_id, %d) AS stack FROM"
                  " (\nSELECT process_name, stack_id, total(bytes) AS bytes,"
                  " count(*) AS blocks " UNFREED
                  "\nGROUP BY process_id, stack_id ORDER BY 3 DESC, 2 LIMIT %d)",
                  LEAK_FRAMES, from, to, "<>", MAX_LEAKS);
    sqlite3_stmt *row = source_query(source, "%s", sql);
    while (source_next(source, row)) {
        describe_leak(section, row, section->items.count ? NULL : xstrdup(sql));
    }
    sqlite3_finalize(row);
    free(sql);
    int64_t doubtful =
        source_integer(source, source_query(source, "SELECT count(*) " UNFREED, from, to, "="));
    if (doubtful > 0) {
        buffer_printf(&section_add(section, NOWHERE, NULL)->text,
                      "Not counted: %s whose free may have been lost.",
                      counted(doubtful, "block").text);
    } else if (section->items.count == 0) {
        section_say(section, "No block that was allocated here was left unfreed.");
    }
    section->remark = "A block still in use when the recording stopped looks like a leak.";
}

void gather_programs(struct report *report, struct source *source)
{
    gather_flames(report, source);
    if (source_has(source, "allocations")) {
        gather_leaks(&report->sections[SECTION_LEAKS], source);
    }
}
