/* Inside its window, an extract answers as the whole does, on random windows of many traces. */
#include <stdlib.h>

#include "shell/analysis/request.h"
#include "tests/support/extracts.h"
#include "tests/support/profiled.h"
#include "tests/support/scene.h"
#include "tests/support/simulator.h"
#include "tests/support/with_helpers.h"

enum {
    WINDOWS = 3,
};

#define ALL_OF(helper) "SELECT * FROM " helper "(:a, :b)"

/* :a and :b are inside the extract's window. */
static const char *const questions[] = {
    ALL_OF("cpu_slices_in"),
    ALL_OF("thread_states_in"),
    ALL_OF("syscalls_in"),
    ALL_OF("interrupts_in"),
    ALL_OF("lock_waits_in"),
    ALL_OF("block_requests_in"),
    ALL_OF("spans_in"),
    ALL_OF("samples_in"),
    ALL_OF("allocations_in"),
    ALL_OF("profiles_in"),
    "SELECT p.*, fmt_stack(stack_id, 0) FROM profiles_in(:a, :b), profile_in(:a, :b, event) p",
    ALL_OF("events_in"),
    ALL_OF("context_switches_in"),
    ALL_OF("wakeups_in"),
    ALL_OF("modules_in"),
    ALL_OF("kernel_messages_in"),
    ALL_OF("signals_in"),
    ALL_OF("counters_in"),
    ALL_OF("cpu_time_in"),
    ALL_OF("syscall_summary_in"),
    ALL_OF("latency_summary_in"),
    ALL_OF("latency_histogram_in"),
    "SELECT * FROM threads_at(:a)",
    "SELECT * FROM threads_at(:b - 1)",
    "SELECT * FROM cpus_at(:a)",
    "SELECT * FROM cpus_at(:b - 1)",
    "SELECT * FROM cpu_usage(1 + (:b - :a) / 3)",
    ("SELECT t.id, p.* FROM (SELECT DISTINCT thread_id AS id FROM thread_states_in(:a, :b)) t,"
     " critical_path(t.id, :a, :b) p"),
    ("SELECT p.* FROM (SELECT DISTINCT process_id AS id FROM threads_at(:a)) t,"
     " process_tree(t.id) p WHERE p.id IN (SELECT process_id FROM threads_at(:a))"),
};

struct range {
    int64_t from, to;
};

static const char *number(int64_t value)
{
    return formatted("%lld", (long long)value);
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static const char *answer(struct db *db, const char *question, struct range range)
{
    sqlite3_stmt *row = NULL;
    assert_int_equal(sqlite3_prepare_v2(db->sql, question, -1, &row, NULL), SQLITE_OK);
    sqlite3_bind_int64(row, sqlite3_bind_parameter_index(row, ":a"), range.from);
    sqlite3_bind_int64(row, sqlite3_bind_parameter_index(row, ":b"), range.to);
    ARRAY(char *) lines = {0};
    struct buffer text = {0};
    while (sqlite3_step(row) == SQLITE_ROW) {
        for (int i = 0; i < sqlite3_column_count(row); i++) {
            const unsigned char *value = sqlite3_column_text(row, i);
            buffer_printf(&text, "%s|", value ? (const char *)value : "NULL");
        }
        *ARRAY_ADD(lines) = buffer_release(&text);
    }
    assert_int_equal(sqlite3_finalize(row), SQLITE_OK);
    if (lines.count > 0) {
        qsort(lines.items, lines.count, sizeof(char *), compare_lines);
    }
    for (size_t i = 0; i < lines.count; i++) {
        buffer_printf(&text, "%s\n", lines.items[i]);
        free(lines.items[i]);
    }
    const char *sorted = formatted("%s", buffer_string(&text));
    free(lines.items);
    buffer_free(&text);
    return sorted;
}

/* Mostly on, or a nanosecond beside, an event or a checkpoint. */
static int64_t random_time(struct db *db, uint64_t *seed, struct range range)
{
    int64_t ts = range.from + (int64_t)random_below(seed, (uint64_t)(range.to - range.from));
    uint64_t kind = random_below(seed, 4);
    if (kind > 0) {
        const char *sql = formatted("SELECT max(ts) FROM %s WHERE ts <= %s",
                                    kind == 1 ? "checkpoints" : "event_rows", number(ts));
        ts = strtoll(query_rows(db, sql), NULL, 10) + (int64_t)random_below(seed, 3) - 1;
    }
    return ts < range.from ? range.from : ts < range.to ? ts : range.to - 1;
}

static struct range random_range(struct db *db, uint64_t *seed, struct range within)
{
    int64_t a = random_time(db, seed, within);
    int64_t b = random_time(db, seed, within);
    return a < b ? (struct range){a, b + 1} : (struct range){b, a + 1};
}

static void compare_answer(struct db *dbs[2], const char *question, struct range range)
{
    const char *expected = answer(dbs[0], question, range);
    const char *got = answer(dbs[1], question, range);
    size_t same = 0;
    while (got[same] && got[same] == expected[same]) {
        same++;
    }
    if (got[same] != expected[same]) {
        same = same > 100 ? same - 100 : 0;
        fail_msg("%s\nfrom %s to %s gave\n%.400s\ninstead of\n%.400s", question, number(range.from),
                 number(range.to), got + same, expected + same);
    }
}

static void compare_analysis(struct db *dbs[2], const char *name, const char *parameter,
                             struct range range)
{
    struct request request;
    struct error error;
    assert_true(request_parse(&request, name, &(word_list){&parameter, !!parameter, 0}, &error));
    char *sql = request_sql(&request);
    compare_answer(dbs, sql, range);
    free(sql);
    request_free(&request);
}

static void compare_answers(struct db *dbs[2], struct helpers *helpers[2], struct range range)
{
    for (size_t i = 0; i < 2; i++) {
        struct error error;
        assert_true(helpers_set_window(helpers[i], number(range.from), number(range.to), &error));
    }
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        compare_answer(dbs, questions[i], range);
    }
}

static void compare_analyses(struct db *dbs[2], struct range range)
{
    for (size_t i = 0; analysis_at(i); i++) {
        compare_analysis(dbs, analysis_at(i)->name, NULL, range);
    }
    compare_analysis(dbs, "functions", "event=spans", range);
    compare_analysis(dbs, "callers_callees", "function=zqwalk", range);
}

/* Each window gets an extract, and that another. */
static void compare_extracts(const char *path, struct range span, uint64_t seed, int windows)
{
    struct db *dbs[2] = {open_database(path)};
    struct helpers *helpers[2] = {add_helpers(dbs[0])};
    for (int window = 0; window < windows; window++) {
        struct range range = span;
        const char *input = path;
        for (int depth = 0; depth < 2; depth++) {
            range = random_range(dbs[0], &seed, range);
            input = extracted(input, "--from", number(range.from), "--to", number(range.to))->path;
            dbs[1] = open_database(input);
            helpers[1] = add_helpers(dbs[1]);
            expect_sound(dbs[1]);
            compare_answers(dbs, helpers, range);
            compare_analyses(dbs, range);
            compare_answers(dbs, helpers, random_range(dbs[0], &seed, range));
        }
    }
}

static void compare_anywhere(struct db *db, uint64_t seed, int windows)
{
    int64_t dur = strtoll(query_rows(db, "SELECT dur FROM trace"), NULL, 10);
    compare_extracts(db->path, (struct range){0, dur}, seed, windows);
}

static void compare_simulated(uint64_t seed, unsigned loss_every)
{
    const char *trace = scratch_path(formatted("trace-%d", (int)seed));
    struct sim_options options = {
        seed, 2000, 5, 20, loss_every, loss_every, .trace = ctf_default_options()};
    options.trace.cpus = 3;
    options.trace.packet_bytes = 2000;
    struct sim_totals totals;
    struct error error;
    assert_true(simulate(trace, &options, &totals, &error));
    compare_anywhere(index_trace(trace, .checkpoint_every = 150), seed, WINDOWS);
    compare_anywhere(index_trace(trace), seed, 1);
}

static void on_a_simulated_kernel(void **state)
{
    (void)state;
    compare_simulated(1, 0);
}

static void around_losses(void **state)
{
    (void)state;
    compare_simulated(2, 600);
}

static void with_disks_locks_and_signals(void **state)
{
    (void)state;
    compare_anywhere(scene(), 3, WINDOWS);
}

static void without_switches(void **state)
{
    (void)state;
    compare_anywhere(index_script("@context tid pid; 0 cpu0 call getpid 1 ctx.tid=1 ctx.pid=1;"
                                  "10 cpu0 enter poll; 20 cpu0 call getpid 2 ctx.tid=2 ctx.pid=2;"
                                  "30 cpu0 enter read fd=1 ctx.tid=3; 60 cpu0 leave read 1;"
                                  "90 cpu0 leave poll 0 ctx.tid=1 ctx.pid=1; 100 cpu0 mark",
                                  .checkpoint_every = 5),
                     4, 2);
}

static void inside_nested_function_calls(void **state)
{
    (void)state;
#define SPAN(ts, edge, address) #ts " cpu0 lttng_ust_cyg_profile:func_" #edge " addr=" #address ";"
    struct db *db = index_script(
        "@userspace; @context vtid vpid; 0 cpu0 app:start ctx.vtid=5 ctx.vpid=5;" SPAN(1, entry, 16)
            SPAN(2, entry, 32) SPAN(40, entry, 48) SPAN(60, exit, 48) SPAN(98, exit, 32)
                SPAN(99, exit, 16));
    expect_rows(db, "SELECT count(*) FROM spans", "3");
    compare_anywhere(db, 5, 2);
}

static void with_samples_a_heap_and_stacks(void **state)
{
    (void)state;
    compare_anywhere(open_database(profiled_program()), 7, WINDOWS);
}

static void on_a_real_kernel(void **state)
{
    (void)state;
    compare_extracts(workload_database(), (struct range){4700000000, 4900000000}, 6, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_a_simulated_kernel),          cmocka_unit_test(around_losses),
        cmocka_unit_test(with_disks_locks_and_signals),   cmocka_unit_test(without_switches),
        cmocka_unit_test(inside_nested_function_calls),   cmocka_unit_test(on_a_real_kernel),
        cmocka_unit_test(with_samples_a_heap_and_stacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
