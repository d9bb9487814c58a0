/* Each analysis's answer on the scene of tests/support/scene.c, and on a real trace. */
#include "shell/analysis/analysis.h"
#include "tests/support/scene.h"

/* The rows for the whole trace, and for each side of the time that cuts it. */
static const struct answer {
    const char *analysis;
    const char *parameter;
    const char *cut;
    const char *whole, *before, *after;
} answers[] = {
    {"cpu_by_process", NULL, "120ms",
     "20|app|2|202ms|101.0; |(unknown)|1|20ms|10.0; 10|sh|1|10ms|5.0",
     "20|app|2|91ms|75.8; |(unknown)|1|10ms|8.3; 10|sh|1|10ms|8.3",
     "20|app|2|111ms|138.8; |(unknown)|1|10ms|12.5"},
    {"cpu_by_thread", "pid=20", "100ms", "21|worker|20|app|125ms|62.5; 20|app|20|app|77ms|38.5",
     "21|worker|20|app|60ms|60.0; 20|app|20|app|21ms|21.0",
     "21|worker|20|app|65ms|65.0; 20|app|20|app|56ms|56.0"},
    {"cpu_over_time", "width=100ms", "100ms", "0|91ms|0|45.5; 100ms|141ms|0|70.5", "0|91ms|0|45.5",
     "100ms|141ms|0|70.5"},
    {"sched_latency", NULL, "120ms",
     "21|worker|4|35ms|8750000|110ms|20ms; 30|hog|1|10ms|10ms|100ms|10ms; "
     "20|app|3|14ms|4666666|5ms|5ms",
     "21|worker|3|25ms|8333333|110ms|20ms; 30|hog|1|10ms|10ms|100ms|10ms; 20|app|1|5ms|5ms|5ms|5ms",
     "21|worker|1|10ms|15ms|110ms|20ms; 20|app|2|9ms|4500000|170ms|5ms"},
    {"sched_histogram", NULL, "120ms",
     "1048576|2097152|1; 2097152|4194304|2; 4194304|8388608|2; 8388608|16777216|2; "
     "16777216|33554432|1",
     "1048576|2097152|1; 2097152|4194304|1; 4194304|8388608|1; 8388608|16777216|1; "
     "16777216|33554432|1",
     "2097152|4194304|1; 4194304|8388608|1; 8388608|16777216|1"},
    {"sched_histogram", "tid=30", "105ms", "8388608|16777216|1", "8388608|16777216|1", ""},
    {"off_cpu", "tid=20", "60ms",
     "20|app|sleeping|futex|1|104ms|104ms|0; 20|app|runnable||2|10ms|5ms|0; "
     "20|app|runnable|futex|1|4ms|4ms|0",
     "20|app|sleeping|futex|1|29ms|104ms|0; 20|app|runnable||1|5ms|5ms|0",
     "20|app|sleeping|futex|0|75ms|104ms|0; 20|app|runnable||1|5ms|5ms|0; "
     "20|app|runnable|futex|1|4ms|4ms|0"},
    {"off_cpu", "state=blocked", "60ms", "21|worker|blocked|write|1|20ms|20ms|0",
     "21|worker|blocked|write|1|17ms|20ms|0", "21|worker|blocked|write|0|3ms|20ms|0"},
    {"preemption", NULL, "118ms", "21|worker|30|hog|1|20ms|20ms|0; 20|app|21|worker|1|5ms|5ms|0",
     "21|worker|30|hog|1|8ms|20ms|0",
     "21|worker|30|hog|0|12ms|20ms|0; 20|app|21|worker|1|5ms|5ms|0"},
    {"migrations", NULL, "172ms", "20|app|3|1; 21|worker|4|1", "21|worker|4|1", "20|app|1|1"},
    {"wakers", "tid=21", "100ms", "thread|20|app|21|worker|2|10ms; softirq||BLOCK|21|worker|1|3ms",
     "softirq||BLOCK|21|worker|1|3ms; thread|20|app|21|worker|1|2ms",
     "thread|20|app|21|worker|1|10ms"},
    {"syscalls", "limit=3", "60ms",
     "wait4|1|0|1||||191ms; futex|1|0|0|110ms|110ms|110ms|110ms; write|1|0|0|30ms|30ms|30ms|30ms",
     "wait4|1|0|1||||51ms; futex|1|0|0|110ms|110ms|110ms|30ms; write|1|0|0|30ms|30ms|30ms|20ms",
     "wait4|0|0|0||||140ms; futex|0|0|0|110ms|110ms|110ms|80ms; write|0|0|0|30ms|30ms|30ms|10ms"},
    {"syscalls", "tid=20", "25ms",
     "futex|1|0|0|110ms|110ms|110ms|110ms; read|2|0|0|3ms|4960000|5ms|6ms; "
     "openat|2|1|0|1500000|1990000|2ms|3ms",
     "openat|2|1|0|1500000|1990000|2ms|3ms",
     "futex|1|0|0|110ms|110ms|110ms|110ms; read|2|0|0|3ms|4960000|5ms|6ms"},
    {"syscall_histogram", "name=read", "147ms",
     "524288|1048576|1; 1048576|2097152|0; 2097152|4194304|0; 4194304|8388608|1",
     "4194304|8388608|1", "524288|1048576|1"},
    {"slowest_syscalls", "tid=21", "60ms",
     "40ms|21|worker|write|30ms|20ms|3ms|7ms|/data|4096|\"{\"\"fd\"\":3}\"",
     "40ms|21|worker|write|30ms|20ms|3ms|7ms|/data|4096|\"{\"\"fd\"\":3}\"",
     "40ms|21|worker|write|30ms|20ms|3ms|7ms|/data|4096|\"{\"\"fd\"\":3}\""},
    {"slowest_syscalls", "name=read", "151ms",
     "145ms|20|app|read|5ms|0|0|5ms|/data|100|\"{\"\"fd\"\":3}\"; "
     "152ms|20|app|read|1ms|0|0|1ms||7|\"{\"\"fd\"\":77}\"",
     "145ms|20|app|read|5ms|0|0|5ms|/data|100|\"{\"\"fd\"\":3}\"",
     "152ms|20|app|read|1ms|0|0|1ms||7|\"{\"\"fd\"\":77}\""},
    {"syscall_errors", NULL, "20500us", "20|app|openat|ENOENT|/missing|1",
     "20|app|openat|ENOENT|/missing|1", ""},
    {"file_io", NULL, "60ms", "/data|1|100|1|4096|35ms|30ms; (unknown)|1|7|0|0|1ms|1ms",
     "/data|0|0|1|4096|20ms|30ms", "/data|1|100|0|0|15ms|30ms; (unknown)|1|7|0|0|1ms|1ms"},
    {"file_io", "tid=20", "60ms", "/data|1|100|0|0|5ms|5ms; (unknown)|1|7|0|0|1ms|1ms", "",
     "/data|1|100|0|0|5ms|5ms; (unknown)|1|7|0|0|1ms|1ms"},
    {"disk_latency", NULL, "60ms", "8:0|write|1|4096|0|20ms|20ms|20ms",
     "8:0|write|1|4096|0|20ms|20ms|20ms", "8:0|write|0|0|0|20ms|20ms|20ms"},
    {"disk_histogram", "device=8:0", "60ms", "16777216|33554432|1", "16777216|33554432|1", ""},
    {"interrupts", NULL, "60ms", "softirq|4|BLOCK|1|6ms|4ms; irq|9|ahci|2|2ms|3ms",
     "irq|9|ahci|1|2ms|1ms; softirq|4|BLOCK|1|6ms|1ms",
     "softirq|4|BLOCK|0|6ms|3ms; irq|9|ahci|1|2ms|2ms"},
    {"lock_contention", NULL, "60ms", "20|app|0x1000|1|1|30ms|110ms|110ms|0|futex",
     "20|app|0x1000|1|1|30ms|110ms|30ms|0|futex", "20|app|0x1000|1|0|30ms|110ms|80ms|0|futex"},
    {"process_tree", NULL, "4ms", "10|sh|||10ms||0; 20|  app|5ms||202ms|/bin/app|1",
     "10|sh|||4ms||0", "10|sh|||6ms||0; 20|  app|5ms||202ms|/bin/app|1"},
    {"kernel_log", "match=disk", "180ms", "180ms|0|Disk on fire", "", "180ms|0|Disk on fire"},
    {"modules", NULL, "186ms", "185ms|load|vfat||21|worker", "185ms|load|vfat||21|worker", ""},
    {"modules", "action=get", "186ms", "186ms|get|vfat|2|21|worker", "",
     "186ms|get|vfat|2|21|worker"},
    {"why", "tid=21", "100ms",
     "21|worker|running|its own work|125ms|67.6; "
     "21|worker|blocked in write|waiting for the disk|20ms|10.8; "
     "21|worker|runnable|CPU held by hog (30)|20ms|10.8; "
     "21|worker|runnable|CPU held by app (20)|10ms|5.4; 20|app|running|its own work|5ms|2.7; "
     "21|worker|runnable in write|its CPU was idle|3ms|1.6; "
     "21|worker|runnable|its CPU was idle|2ms|1.1",
     "21|worker|running|its own work|60ms|70.6; "
     "21|worker|blocked in write|waiting for the disk|20ms|23.5; "
     "21|worker|runnable in write|its CPU was idle|3ms|3.5; "
     "21|worker|runnable|its CPU was idle|2ms|2.4",
     "21|worker|running|its own work|65ms|65.0; 21|worker|runnable|CPU held by hog (30)|20ms|20.0; "
     "21|worker|runnable|CPU held by app (20)|10ms|10.0; 20|app|running|its own work|5ms|5.0"},
};

/* The last of the options may be NULL. */
static struct outcome ask(const char *path, const struct answer *answer, const char *first,
                          const char *second)
{
    const char *words[8] = {"run", path, answer->analysis, first};
    size_t count = 4;
    if (answer->parameter) {
        words[count++] = formatted("--param=%s", answer->parameter);
    }
    words[count] = second;
    return run_program((struct setting){0}, words);
}

static bool differs(const struct answer *answer, const char *option, const char *expected)
{
    const char *rows = printed_rows(ask(scene()->path, answer, "--format=csv", option));
    bool is_wrong = strcmp(rows, in_nanoseconds(expected)) != 0;
    if (is_wrong) {
        print_error("%s %s\n  gave     %s\n  expected %s\n", answer->analysis, option ? option : "",
                    rows, in_nanoseconds(expected));
    }
    return is_wrong;
}

static void each_answers_for_the_trace_and_for_each_side_of_a_cut(void **state)
{
    (void)state;
    int wrong = 0;
    for (const struct answer *answer = answers; answer < answers + COUNT_OF(answers); answer++) {
        wrong += differs(answer, NULL, answer->whole);
        wrong += differs(answer, formatted("--to=%s", answer->cut), answer->before);
        wrong += differs(answer, formatted("--from=%s", answer->cut), answer->after);
    }
    assert_int_equal(wrong, 0);
}

static void none_goes_untested(void **state)
{
    (void)state;
    const char *of_programs = file_text(SOURCE_FOLDER "/tests/queries/stacks_test.c");
    for (size_t i = 0; analysis_at(i); i++) {
        size_t found = 0;
        while (found < COUNT_OF(answers) &&
               strcmp(answers[found].analysis, analysis_at(i)->name) != 0) {
            found++;
        }
        if (found == COUNT_OF(answers) &&
            !strstr(of_programs, formatted("analysis(\"%s\"", analysis_at(i)->name))) {
            fail_msg("%s has no expected answer", analysis_at(i)->name);
        }
    }
}

static void each_refuses_a_trace_without_its_events(void **state)
{
    (void)state;
    const char *path = index_script("0 cpu0 mark; 10 cpu0 mark;")->path;
    for (const struct answer *answer = answers; answer < answers + COUNT_OF(answers); answer++) {
        expect_failure(ask(path, answer, "--format=table", NULL), 1,
                       "this trace lacks; record with: lttng enable-event --kernel");
    }
}

static void the_sql_shown_gives_the_same_answer_in_query_and_with_the_extension(void **state)
{
    (void)state;
    struct db *db = scene();
    sqlite3_enable_load_extension(db->sql, true);
    assert_int_equal(sqlite3_load_extension(db->sql, BUILD_FOLDER "/tracelite.so", NULL, NULL),
                     SQLITE_OK);
    for (const struct answer *answer = answers; answer < answers + COUNT_OF(answers); answer++) {
        const char *window = formatted("--from=%s", answer->cut);
        const char *sql = ask(db->path, answer, "--show-sql", window).out;
        assert_string_equal(printed_rows(tracelite("query", db->path, sql)),
                            in_nanoseconds(answer->after));
        assert_int_equal(*query_rows(db, sql) == '\0', *answer->after == '\0');
    }
}

static void each_column_that_a_header_names_exists(void **state)
{
    (void)state;
    for (const struct answer *answer = answers; answer < answers + COUNT_OF(answers); answer++) {
        struct error error;
        const struct presentation *shown = &analysis_find(answer->analysis, &error)->presentation;
        const char *json = ask(scene()->path, answer, "--format=json", NULL).out;
        if (shown->bar_column) {
            expect_contains(json, formatted("\"%s\":", shown->bar_column));
        }
        for (size_t i = 0; i < shown->spare_columns.count; i++) {
            expect_contains(json, formatted("\"%s\":", shown->spare_columns.items[i]));
        }
    }
}

static void time_that_a_loss_hides_is_marked(void **state)
{
    (void)state;
    const char *path = index_script("0 cpu0 sw 0>10; 10 cpu0 sw 10>20 R; 20..60 cpu0 lose 5 events;"
                                    "80 cpu0 sw 20>10 R; 90 cpu0 waking 30; 100 cpu0 mark;")
                           ->path;
    struct outcome run = tracelite("run", path, "preemption", "--param", "tid=10");
    assert_string_equal(printed_rows(run), "10|t10|20|t20|1|70||70");
    run = tracelite("run", path, "cpu_over_time", "--param", "width=20");
    expect_contains(printed_rows(run), "0|20|0|100.0; 20||20|; 40||20|; ");
    expect_contains(run.err, "overlaps lost data");
    run = tracelite("run", path, "why", "--param", "tid=10");
    expect_contains(run.out, "the trace does not tell; events were lost");
}

/* The times and threads are those of tests/traces/lttng-workload.truth.json. */
static const char *chief_cause(const char *tid, const char *from, const char *to)
{
    return printed_rows(tracelite("run", workload_database(), "why", "--param", tid, "--param",
                                  "limit=1", "--from", from, "--to", to));
}

static void why_explains_the_planted_lock_chain_and_priority_inversion(void **state)
{
    (void)state;
    expect_contains(chief_cause("tid=1062", "@27.412850871", "@27.614984485"),
                    "1060|wl-holder|sleeping in clock_nanosleep|"
                    "waiting for a timer; via wl-server in futex|200");
    expect_contains(chief_cause("tid=1063", "@28.185359058", "@28.365835668"),
                    "1065|wl-low|runnable|CPU held by wl-hog (1064)|15");
    expect_contains(chief_cause("tid=1066", "@28.391385335", "@28.418556765"),
                    "1068|wl-pi-low|running|its own work|");
}

static void byte_and_error_counts_are_those_that_the_workload_kept(void **state)
{
    (void)state;
    const char *path = workload_database();
    const char *file = printed_rows(tracelite("run", path, "file_io", "--param", "path=*vec*"));
    expect_contains(file, "|1357|");
    expect_contains(file, "|8920|");
    expect_contains(printed_rows(tracelite("run", path, "syscall_errors")),
                    "1042|workload|openat|ENOENT|/data/wl-missing.conf|17");
    const char *disk = printed_rows(tracelite("run", path, "disk_latency"));
    expect_contains(disk, "vdc|read|24|98304|0|");
    expect_contains(disk, "vdc|write|12|98304|0|");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_answers_for_the_trace_and_for_each_side_of_a_cut),
        cmocka_unit_test(none_goes_untested),
        cmocka_unit_test(each_refuses_a_trace_without_its_events),
        cmocka_unit_test(the_sql_shown_gives_the_same_answer_in_query_and_with_the_extension),
        cmocka_unit_test(each_column_that_a_header_names_exists),
        cmocka_unit_test(time_that_a_loss_hides_is_marked),
        cmocka_unit_test(why_explains_the_planted_lock_chain_and_priority_inversion),
        cmocka_unit_test(byte_and_error_counts_are_those_that_the_workload_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
