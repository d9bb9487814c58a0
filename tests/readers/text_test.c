/* ftrace, trace-cmd, systrace and perf script text, as tools print it and as people save it. */
#include <inttypes.h>
#include <sys/stat.h>
#include <zlib.h>

#include "common/memory.h"
#include "tests/support/program.h"

#define HEADER "# tracer: nop\n#\n"
#define SWITCH(from, state, to)                                                             \
    "sched_switch: prev_comm=t" #from " prev_pid=" #from " prev_prio=120 prev_state=" state \
    " ==> next_comm=t" #to " next_pid=" #to " next_prio=120\n"
#define FIRST "          <idle>-0       [000] d..2.     5.000000: " SWITCH(0, "R", 10)
#define ENTER                                                                                     \
    "             t10-10      [000] .....     5.000010: sys_enter: NR 0 (3, 7ffd00001000, 8, 0, " \
    "0, 0)\n"
#define LEAVE "             t10-10      [000] .....     5.000030: sys_exit: NR 0 = -11\n"
#define LAST "             t10-10      [000] d..2.     5.000040: " SWITCH(10, "D", 0)
#define STORY FIRST ENTER LEAVE LAST

static const char *write_bytes(const void *bytes, size_t length)
{
    static int count;
    const char *path = scratch_path(formatted("text%d", count++));
    write_test_file(path, bytes, length);
    return path;
}

static const char *write_text(const char *text)
{
    return write_bytes(text, strlen(text));
}

static struct db *index_text(const char *text)
{
    return index_trace(write_text(text), .arch = "x86_64");
}

static void expect_story(struct db *db)
{
    expect_rows(db, "SELECT ts, prev_tid, prev_state, tid FROM context_switches",
                "0|0|runnable|10; 40000|10|blocked|0");
    expect_rows(db, "SELECT tid, thread_name, name, fd, ts, dur, error FROM syscalls",
                "10|t10|read|3|10000|20000|EAGAIN");
}

static void expect_clean_story(const char *text)
{
    struct db *db = index_text(text);
    expect_story(db);
    expect_rows(db, "SELECT detail FROM data_issues WHERE kind <> 'missing_context'", "");
}

static void optional_columns_change_nothing(void **state)
{
    (void)state;
    expect_clean_story("cpus=1\n"
                       " <idle>-0 [000] 5.000000: sched_switch: t0:0 [120] R ==> t10:10 [120] "
                       "Latency: 2.5 usecs\n" ENTER LEAVE
                       " t10-10 [000] 5.000040: sched_switch: t10:10 [120] D ==> t0:0 [120]\n"
                       "\nAverage wakeup latency: 2.500 usecs\n"
                       "Maximum Latency: 2.500 usecs at timestamp: 5.000000\n"
                       "Minimum Latency: 2.500 usecs at timestamp: 5.000000\n\nRT task timings:\n");
    expect_clean_story(" swapper 0 [000] K     5.000000: sched:" SWITCH(
        0, "R",
        10) " t10 10 [000] U     5.000010: raw_syscalls:sys_enter: NR 0 (3, 0, 8, 0, 0, 0)\n"
            " t10 10 [000]       5.000030: raw_syscalls:sys_exit: NR 0 = -11\n"
            " t10 10 [000] KSp   5.000040: sched:" SWITCH(10, "D", 0));
}

static void every_tool_tells_the_same_story(void **state)
{
    (void)state;
    expect_clean_story(HEADER STORY);
    expect_clean_story("capturing trace... done\nTRACE:\n" HEADER FIRST "\n  \n" ENTER LEAVE LAST);
    expect_clean_story("<idle>-0 (-----) [000] 5.000000: " SWITCH(
        0, "R", 10) "<...>-10 (   10) [000] 5.000010: sys_read(fd: 3, buf: 8000, count: 8)\n"
                    "<...>-10 (   10) [000] 5.000030: sys_read -> 0xfffffff5\n"
                    "<...>-10 (   10) [000] 5.000040: " SWITCH(10, "D", 0));
    expect_clean_story(
        "CPU 1 is empty\ncpus=2\n"
        " <idle>-0 [000] 5.000000000: sched_switch:   t0:0 [120] R ==> t10:10 [120]\n"
        " t10-10 [000] 5.000010000: sys_enter_read:  fd: 0x00000003, buf: 0x8000\n"
        " t10-10 [000] 5.000030000: sys_exit_read:   0xfffffffffffffff5\n"
        " t10-10   0d..2 5.000040000: sched_switch: t10:10 [120] D ==> t0:0 [120]\n");
    expect_clean_story(
        "# ========\n# arch : x86_64\n"
        " t10 0/0 [000] 0.000000: PERF_RECORD_COMM: t10:10/10\n"
        " swapper 0/0 [000] 5.000000: sched:" SWITCH(
            0, "R",
            10) "\tffffffff810d47be schedule ([kernel.kallsyms])\n\n"
                " t10 10/10 [000] 5.000010: raw_syscalls:sys_enter: NR 0 (3, 0, 8, 0, 0, 0)\n"
                " t10 10/10 [000] 5.000030:  raw_syscalls:sys_exit: NR 0 = -11\n"
                " :-1 10/-1 [000] 5.000040: sched:" SWITCH(10, "D", 0));
    expect_clean_story("<!DOCTYPE html>\n<script>\n# tracer: of the viewer\nvar x;\n</script>\n"
                       "<!-- BEGIN TRACE -->\n<script class=\"trace-data\">\n" HEADER STORY
                       "  </script>\n<script>\n{\"traceEvents\": []}</script>\n</html>\n");
}

static void names_cannot_imitate_the_syntax(void **state)
{
    (void)state;
    static const char *const names[] = {"a-12 [003] x:1",
                                        "x pid=7 ==> y",
                                        "a-1 [0] 1.0: x:",
                                        "1 [0] 1.0: x: y",
                                        " prev_pid=1",
                                        "b:1 [1] R ==> c",
                                        "#",
                                        "12"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *name = names[i];
        const char *plain = formatted("sched_switch: prev_comm=%s prev_pid=10 prev_prio=120 "
                                      "prev_state=S ==> next_comm=%s next_pid=11 next_prio=120\n",
                                      name, name);
        const char *texts[] = {
            formatted(HEADER "%16s-10      [002] d..2. 5.000000: %s", name, plain),
            formatted("%16s    10 [002] 5.000000: sched:%s", name, plain),
            formatted(
                "cpus=4\n%16s-10 [002] 5.000000: sched_switch: t:10 [120] S ==> %s:11 [120]\n",
                name, name),
        };
        for (size_t j = 0; j < COUNT_OF(texts); j++) {
            expect_rows(index_text(texts[j]),
                        "SELECT cpu, prev_tid, tid, thread_name FROM context_switches",
                        formatted("2|10|11|%s", name));
        }
    }
}

static void the_name_of_an_instance_is_not_the_threads(void **state)
{
    (void)state;
    struct db *db = index_text("cpus=2\n"
                               "my-buffer: CPU 1 is empty\n"
                               "                        top-1     [000] 1.000000: tick:\n"
                               "my-buffer:             bash-2     [000] 2.000000: tick:\n"
                               "        b: CPU:0 [7 EVENTS DROPPED]\n"
                               "        b:  a-1 [0] 1.0: x:-3     [000] 3.000000: tick:\n"
                               "        b:       sh-4       0d..2 4.000000: tick:\n"
                               "                b: 8 column-5     [000] 5.000000: tick:\n");
    expect_rows(db, "SELECT tid, name FROM threads WHERE tid > 0 ORDER BY tid",
                "1|top; 2|bash; 3|a-1 [0] 1.0: x:; 4|sh; 5|b: 8 column");
    expect_rows(db, "SELECT kind, count FROM data_issues WHERE kind <> 'missing_context'",
                "lost_events|7");
}

/* More threads and payloads than the reader remembers, which differ in a digit or two. */
static void lines_that_look_alike_keep_their_own_values(void **state)
{
    (void)state;
    struct buffer text = {0};
    struct buffer rows = {0};
    uint64_t seed = 11;
    for (int i = 0; i < 4000; i++) {
        int tid = 1 + (int)random_below(&seed, i % 2 ? 3 : 200);
        int cpu = (int)random_below(&seed, 2);
        int number = (int)random_below(&seed, i % 3 ? 3 : 600);
        const char *event = random_below(&seed, 2) ? "tick" : "tock";
        buffer_printf(&text, "%16s-%-7d [%03d] %s%5d.%03d: %s: what=%090dx%d n=%d\n", "t", tid, cpu,
                      i % 7 ? "..... " : "", i / 1000, i % 1000, event, 0, number, number % 2);
        buffer_printf(&rows, "%s%d|%d|%d|%s|x%d|%d", i ? "; " : "", i, tid, cpu, event, number,
                      number % 2);
    }
    expect_rows(index_text(buffer_string(&text)),
                "SELECT ts / 1000000, tid, cpu, name, substr(fields ->> 'what', 91), fields ->> 'n'"
                " FROM events ORDER BY id",
                buffer_string(&rows));
    buffer_free(&text);
    buffer_free(&rows);
}

static void payloads_become_typed_fields(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"irq_handler_exit: irq=9 ret=handled", "{'irq':9,'ret':1}"},
        {"softirq_raise: vec=9 [action=RCU]", "{'vec':9,'action':'RCU'}"},
        {"block_rq_complete: 1,2 WS () 64 + 8 be,0,4 [-5]",
         "{'dev':1048578,'rwbs':'WS','cmd':'','sector':64,'nr_sector':8,'ioprio':'be,0,4','error':-"
         "5}"},
        {"task_newtask: pid=7 comm=1 clone_flags=100 oom_score_adj=0",
         "{'pid':7,'comm':'1','clone_flags':256,'oom_score_adj':0}"},
        {"other: comm=a pid=1 b pid=2 at=0x10 p=0000000012345678 why=two words",
         "{'comm':'a pid=1 b','pid':2,'at':16,'p':'0000000012345678','why':'two words'}"},
        {"other: free text a=1", "{'text':'free text a=1'}"},
        {"other: comm=ARRAY[73, 68, 00, 7f] data=ARRAY[73, 68, 00, 7f]",
         "{'comm':'sh','data':'ARRAY[73, 68, 00, 7f]'}"},
        {"(+41)    other: n=1", "{'n':1}"},
        {"tracing_mark_write: a=1", "{'buf':'a=1'}"},
        {"schedule <-do_idle", "{'ip':'schedule','parent_ip':'do_idle'}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_rows(index_text(formatted("t-1 [000] 1.000000: %s\n", cases[i][0])),
                    "SELECT replace(fields, '\"', '''') FROM events", cases[i][1]);
    }
}

static void numbers_of_every_length_keep_their_value(void **state)
{
    (void)state;
    struct buffer text = {0};
    struct buffer rows = {0};
    uint64_t seed = 3;
    for (int i = 0; i < 640; i++) {
        uint64_t number = random_next(&seed) >> i % 64;
        buffer_printf(&text,
                      "a-1 [000] 1.0: sys_enter: NR 0 (%" PRIx64 ", 0, 0, 0, 0, 0)\n"
                      "a-1 [000] 1.0: n: n=%" PRIu64 "\n",
                      number, number);
        buffer_printf(&rows, "%s{\"id\":0,\"args\":[%" PRId64 ",0,0,0,0,0]}; {\"n\":%" PRId64 "}",
                      i ? "; " : "", (int64_t)number, (int64_t)number);
    }
    expect_rows(index_text(buffer_string(&text)), "SELECT fields FROM events ORDER BY id",
                buffer_string(&rows));
    buffer_free(&text);
    buffer_free(&rows);
}

static void wrong_state_letters_are_corrected(void **state)
{
    (void)state;
    const char *sql = "SELECT prev_state FROM context_switches";
    expect_rows(index_text("a-1 [000] 1.0: sched_switch: a:1 [120] X ==> b:2 [120]\n"
                           "b-2 [000] 2.0: sched_switch: b:2 [120] W ==> c:3 [120]\n"),
                sql, "zombie; idle");
    expect_rows(
        index_text("t0-0 [000] 1.0: " SWITCH(0, "S", 1) "t1-1 [000] 2.0: " SWITCH(1, "D", 0)), sql,
        "runnable; sleeping");
}

static void ids_of_a_namespace_are_not_taken_for_the_kernels(void **state)
{
    (void)state;
    struct db *db = index_text(" t10 1 [000] 1.0: sched:" SWITCH(
        10, "S", 11) " t11 2 [000] 2.0: sched:" SWITCH(11, "S", 10));
    expect_rows(db, "SELECT tid FROM threads WHERE tid > 0 ORDER BY 1", "10; 11");
}

static void the_call_that_exits_shows_the_architecture(void **state)
{
    (void)state;
    struct db *db =
        index_trace(write_text("a-1 [000] 1.0: sys_enter: NR 94 (0, ffff00001000, 0, 0, 0, 0)\n"
                               "a-1 [000] 2.0: sched_process_exit: comm=a pid=1 prio=120\n"));
    expect_rows(db, "SELECT arch, name FROM trace, syscalls", "arm64|exit_group");
    expect_rows(index_trace(write_text(STORY)), "SELECT name FROM syscalls", "syscall_0");
}

static void unreadable_lines_are_counted_and_shown(void **state)
{
    (void)state;
    const char *sql = "SELECT sum(count) FROM data_issues WHERE kind = 'unparsed_input'";
    struct db *db =
        index_text(formatted(HEADER FIRST "what is this\n%0200000d\n" ENTER LEAVE LAST
                                          "t0-0 [000] 5.000050: sched_switch: prev_comm=t0 prev_pi",
                             0));
    expect_story(db);
    expect_rows(db, sql, "3");
    expect_contains(buffer_string(&db->warnings), "2 lines cannot be read, from \"what is this\"");

    struct buffer many = {0};
    for (int i = 0; i < 500; i++) {
        buffer_printf(&many, "a-1 [000] %d.0: tick: n=1\nnoise\n", i);
    }
    expect_rows(index_text(buffer_string(&many)), sql, "500");
    buffer_free(&many);
}

static void marks_become_losses_of_their_cpu(void **state)
{
    (void)state;
    static const char *const marks[][2] = {{"CPU:0 [LOST 7 EVENTS]", "7"},
                                           {"CPU:0 [7 EVENTS DROPPED]", "7"},
                                           {"CPU:0 [LOST EVENTS]", "NULL"}};
    const char *sql =
        "SELECT kind, cpu, ts, dur, count FROM data_issues WHERE kind <> 'missing_context'";
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        struct db *db = index_text(
            formatted(FIRST ENTER "b-2 [001] 5.000020: tick:\n%s\n" LEAVE LAST, marks[i][0]));
        expect_rows(db, sql, formatted("lost_events|0|10000|20000|%s", marks[i][1]));
        expect_rows(db, "SELECT * FROM syscalls WHERE status = 'complete'", "");
    }
    expect_rows(index_text("a 1 [002] 1.0: 1 cycles:\na 1 [002] 1.5: PERF_RECORD_LOST lost 4\na 1 "
                           "[002] 2.0: 1 cycles:\n"),
                sql, "lost_events|2|0|1000000000|4");
    expect_rows(index_text(HEADER "# entries-in-buffer/entries-written: 5/105   #P:2\n" STORY
                                  "##### CPU 1 buffer started ####\nb-2 [001] 5.000050: tick:\n"),
                sql, "lost_events|NULL|0|0|100; lost_events|1|0|50000|NULL");
}

static void a_mark_is_found_wherever_it_lies(void **state)
{
    (void)state;
    /* The padding carries the mark across the middle of the file. */
    for (int padding = 0; padding < 160; padding += 8) {
        struct db *db = index_text(formatted("a-1 [000] 1.0: tick: %060d\nCPU:0 [LOST 7 EVENTS]\n"
                                             "a-1 [000] 2.0: tick:\n%*s",
                                             0, padding, ""));
        expect_rows(db, "SELECT count FROM data_issues WHERE kind = 'lost_events'", "7");
    }
}

static void compressed_and_piped_text_opens(void **state)
{
    (void)state;
    const char *path = scratch_path("story.gz");
    gzFile file = gzopen(path, "wb");
    assert_true(gzputs(file, STORY) > 0);
    gzclose(file);
    expect_story(index_trace(path, .arch = "x86_64"));

    uint8_t atrace[1024] = "TRACE:\n";
    const size_t start = strlen("TRACE:\n");
    uLongf length = sizeof atrace - start;
    assert_int_equal(compress(atrace + start, &length, (const Bytef *)STORY, strlen(STORY)), Z_OK);
    expect_story(index_trace(write_bytes(atrace, start + length), .arch = "x86_64"));
    struct db *cut = index_trace(write_bytes(atrace, start + length - 2), .arch = "x86_64");
    expect_story(cut);
    expect_contains(buffer_string(&cut->warnings), "the compressed data is damaged");

    const char *output = scratch_path("piped.db");
    expect_output(
        tracelite_with((struct setting){.input = STORY}, "index", "-", "-q", "-o", output), "");
    expect_output(tracelite("query", output, "SELECT events FROM trace", "--format", "csv"),
                  "events\n4\n");
}

static void what_cannot_be_read_is_refused_with_its_cause(void **state)
{
    (void)state;
    const char *refusal = index_refusal(write_text("Dear reader,\n"));
    expect_contains(refusal, "is not a trace in a known format: CTF, ");
    expect_contains(refusal, "perf script text");
    static const char *const causes[][2] = {
        {"# tracer: function_graph\n 0) 1.2 us | f();\n", "the function_graph tracer"},
        {HEADER, "no event that can be read"},
        {HEADER "a-1 [000] d..2. 4711: tick:\n", "times in ticks"},
        {"cpus=1\n a-b-1 [000] 21693354720: tick:\n", "times in ticks"},
        {"a-1 [000] 4711: tick:\n", "times in ticks"},
        {"cpus=1\n a-1 [000]514441738863: tick:\n", "times in ticks"},
        {HEADER "# latency: 0 us, #1/1, CPU#1\n sh 106 1 0 00000000 00000000 [0d6dbaeb] 8.038ms "
                "(+0.018ms): tick:\n",
         "latency-format"},
        {HEADER "  <idle>-0       3dNh1.   12us+: tick:\n", "latency-format"},
    };
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        expect_contains(index_refusal(write_text(causes[i][0])), causes[i][1]);
    }

    const char *folder = scratch_path("forms");
    assert_int_equal(mkdir(folder, 0700), 0);
    write_test_file(formatted("%s/a", folder), STORY, strlen(STORY));
    expect_story(index_trace(folder, .arch = "x86_64"));
    write_test_file(formatted("%s/b", folder), STORY, strlen(STORY));
    expect_contains(index_refusal(folder), "recording; name one of them");
}

static void damage_spares_the_lines_before_it(void **state)
{
    (void)state;
    static const char likely[] = "0123456789-:[]() \n=.\xff";
    uint64_t seed = 7;
    for (int round = 0; round < 25; round++) {
        char text[] = FIRST ENTER "CPU:0 [LOST 7 EVENTS]\n" LEAVE LAST;
        const size_t rest = sizeof text - sizeof FIRST;
        for (int i = 0; i < 4; i++) {
            text[strlen(FIRST) + random_below(&seed, rest)] =
                likely[random_below(&seed, sizeof likely - 1)];
        }
        struct db *db = index_trace(write_bytes(text, strlen(FIRST) + random_below(&seed, rest)));
        expect_rows(db, "SELECT prev_tid, tid FROM context_switches ORDER BY ts LIMIT 1", "0|10");
    }
}

/* From the start of the workload's first phase to the end of its last. */
#define DURING_WORKLOAD "ts + (SELECT clock_ns FROM trace) BETWEEN 24147339671 AND 30523083432"

static void lttng_and_ftrace_agree_on_one_run(void **state)
{
    (void)state;
    struct db *lttng =
        index_trace(SOURCE_FOLDER "/tests/traces/lttng-workload.tar.xz", .events = "none");
    struct db *ftrace =
        index_trace(SOURCE_FOLDER "/tests/traces/ftrace-workload.txt.xz", .events = "none");
    const char *switches = "SELECT cpu, prev_tid, prev_state, tid, prio FROM context_switches"
                           " WHERE " DURING_WORKLOAD " ORDER BY cpu, ts";
    expect_rows(ftrace, formatted("SELECT count(*) FROM (%s)", switches), "6382");
    expect_rows(ftrace, switches, query_rows(lttng, switches));

    /* ftrace takes a 32-bit getpid for writev, and LTTng records nothing of a call numbered 999. */
    const char *calls =
        "SELECT tid, name, count(*) FROM syscalls WHERE " DURING_WORKLOAD
        " AND (tid BETWEEN 1042 AND 1080 OR tid BETWEEN 300 AND 312)"
        " AND NOT (tid = 1042 AND name IN ('getpid', 'writev', 'syscall_999')) GROUP BY 1, 2";
    expect_contains(query_rows(ftrace, calls), "1043|getppid|3;");
    expect_rows(ftrace, calls, query_rows(lttng, calls));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(optional_columns_change_nothing),
        cmocka_unit_test(every_tool_tells_the_same_story),
        cmocka_unit_test(names_cannot_imitate_the_syntax),
        cmocka_unit_test(the_name_of_an_instance_is_not_the_threads),
        cmocka_unit_test(lines_that_look_alike_keep_their_own_values),
        cmocka_unit_test(payloads_become_typed_fields),
        cmocka_unit_test(numbers_of_every_length_keep_their_value),
        cmocka_unit_test(wrong_state_letters_are_corrected),
        cmocka_unit_test(ids_of_a_namespace_are_not_taken_for_the_kernels),
        cmocka_unit_test(the_call_that_exits_shows_the_architecture),
        cmocka_unit_test(unreadable_lines_are_counted_and_shown),
        cmocka_unit_test(marks_become_losses_of_their_cpu),
        cmocka_unit_test(a_mark_is_found_wherever_it_lies),
        cmocka_unit_test(compressed_and_piped_text_opens),
        cmocka_unit_test(what_cannot_be_read_is_refused_with_its_cause),
        cmocka_unit_test(damage_spares_the_lines_before_it),
        cmocka_unit_test(lttng_and_ftrace_agree_on_one_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
