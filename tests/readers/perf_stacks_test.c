/* Samples, chains and mappings from perf. No binary exists, so each name is object+offset. */
#include <linux/perf_event.h>

#include "tests/support/database.h"
#include "tests/support/perf_writer.h"
#include "tests/support/transcript.h"

#define AT(time, tid) ((struct perf_moment){time, 0, tid})
#define CHAIN(...) ((const uint64_t[]){__VA_ARGS__, 0})
#define STACKS "SELECT text FROM samples LEFT JOIN stacks s ON s.id = stack_id ORDER BY ts"

#define KERNEL PERF_CONTEXT_KERNEL
#define USER PERF_CONTEXT_USER

enum {
    IN_KERNEL = PERF_RECORD_MISC_KERNEL,
    IN_USER = PERF_RECORD_MISC_USER,
};

static void a_sample_without_a_chain_has_its_ip(void **state)
{
    (void)state;
    struct perf_writer writer = {0};
    perf_add_chain(&writer, AT(1, 10), IN_KERNEL, 0xc1000010, NULL);
    perf_add_chain(&writer, AT(2, 10), IN_USER, 0xc1000010, NULL);
    perf_add_chain(&writer, AT(3, 10), PERF_RECORD_MISC_GUEST_KERNEL, 0xc1000010, NULL);
    struct db *db = index_trace(perf_write(&writer));
    expect_rows(db, STACKS, "[kernel]+0xc1000010; 0xc1000010; NULL");
    expect_rows(db, "SELECT DISTINCT event, weight, unit FROM samples", "cpu-clock|1000|ns");
}

static void a_chain_is_split_by_its_marks(void **state)
{
    (void)state;
    for (int is_big_endian = 0; is_big_endian <= 1; is_big_endian++) {
        struct perf_writer writer = {.has_chains = true, .is_big_endian = is_big_endian};
        perf_add_chain(&writer, AT(1, 10), IN_KERNEL, 0x10, CHAIN(KERNEL, 0x10, 0x21, USER, 3, 5));
        perf_add_chain(&writer, AT(2, 10), IN_KERNEL, 0x10, CHAIN(USER, 3));
        perf_add_chain(&writer, AT(3, 10), IN_USER | PERF_RECORD_MISC_EXACT_IP, 2,
                       CHAIN(USER, 3, 5));
        expect_rows(index_trace(perf_write(&writer)), STACKS,
                    "0x4;0x3;[kernel]+0x20;[kernel]+0x10; 0x3;[kernel]+0x10; 0x4;0x2");
    }
}

static void a_chain_keeps_its_innermost_4096_frames(void **state)
{
    (void)state;
    struct perf_writer writer = {.has_chains = true};
    static uint64_t chain[4099] = {USER};
    for (uint64_t frames = 1; frames <= 4097; frames++) {
        chain[frames] = frames + 1;
        if (frames >= 4096) {
            perf_add_chain(&writer, AT(frames, 10), IN_USER, 2, chain);
        }
    }
    expect_rows(index_trace(perf_write(&writer)),
                "SELECT substr(text, 1, 16), substr(text, -7) FROM (" STACKS ")",
                "0x1000;0xfff;0xf|0x2;0x2; [unknown];0x1000|0x2;0x2");
}

static void a_chain_at_its_limit_is_cut(void **state)
{
    (void)state;
    static const uint16_t limits[][2] = {{0, 127}, {3, 3}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct perf_writer writer = {.has_chains = true, .max_frames = limits[i][0]};
        uint64_t chain[130] = {USER};
        for (uint64_t frames = 1; frames <= limits[i][1]; frames++) {
            chain[frames] = 7;
            perf_add_chain(&writer, AT(frames, 10), IN_USER, 7, chain);
        }
        expect_rows(index_trace(perf_write(&writer)),
                    "SELECT ts + 1 FROM samples JOIN stacks s ON s.id = stack_id"
                    " WHERE text LIKE '[unknown];%'",
                    formatted("%d", limits[i][1]));
    }
}

static void callers_left_to_an_unwinder_are_marked(void **state)
{
    (void)state;
    struct perf_writer writer = {.has_chains = true, .lacks_user_chain = true};
    perf_add_chain(&writer, AT(1, 10), IN_USER, 7, CHAIN(0));
    perf_add_chain(&writer, AT(2, 10), IN_KERNEL, 8, CHAIN(KERNEL, 8));
    perf_add_chain(&writer, AT(3, 0), IN_KERNEL, 8, CHAIN(KERNEL, 8));
    struct db *db = index_trace(perf_write(&writer), .strict = true);
    expect_rows(db, STACKS, "[unknown];0x7; [unknown];[kernel]+0x8; [kernel]+0x8");
    expect_rows(db, "SELECT count FROM data_issues WHERE detail LIKE '%--call-graph fp%'", "2");
    expect_contains(buffer_string(&db->warnings), "lack their callers");
}

static void a_switch_gives_its_chain_to_the_sleep(void **state)
{
    (void)state;
    struct perf_writer writer = {0};
    perf_add_sched_switch(&writer, AT(1, 10), 20);
    perf_add_sched_switch(&writer, AT(9, 20), 10);
    struct db *db = index_trace(perf_write(&writer));
    expect_rows(db, "SELECT tid, weight, unit FROM samples", "10|1|event; 20|1|event");
    expect_rows(db,
                "SELECT dur, text FROM thread_states JOIN stacks s ON s.id = stack_id"
                " WHERE tid = 10",
                "8|0xabc");
}

static void mappings_follow_forks_and_execs(void **state)
{
    (void)state;
    struct perf_writer writer = {0};
    perf_add_comm(&writer, AT(0, 10), "shell");
    perf_add_mapping(&writer, AT(0, 10), 0x1000, "/no/shell", 0);
    /* That perf lists 11 as a child of 10 does not give it the same mappings. */
    perf_add_task(&writer, AT(0, 10), PERF_RECORD_FORK, 11, 11);
    perf_add_sample(&writer, AT(1, 11), 0x1001);
    perf_add_task(&writer, AT(2, 10), PERF_RECORD_FORK, 12, 12);
    perf_add_sample(&writer, AT(3, 12), 0x1002);
    perf_add_exec(&writer, AT(4, 12), "tool");
    perf_add_mapping(&writer, AT(5, 12), 0x5000, "/no/tool", 0);
    perf_add_sample(&writer, AT(6, 12), 0x1003);
    perf_add_sample(&writer, AT(7, 12), 0x5004);
    perf_add_sample(&writer, AT(8, 10), 0x1005);
    perf_add_mapping(&writer, AT(9, 10), 0x1000, "//anon", 0);
    perf_add_sample(&writer, AT(10, 10), 0x1006);
    expect_rows(index_trace(perf_write(&writer)), STACKS,
                "0x1001; shell+0x2002; 0x1003; tool+0x2004; shell+0x2005; 0x1006");
}

static void build_ids_come_from_the_header_or_the_record(void **state)
{
    (void)state;
    for (int is_pipe = 0; is_pipe <= 1; is_pipe++) {
        struct perf_writer writer = {.is_pipe = is_pipe};
        perf_add_mapping(&writer, AT(1, 10), 0x1000, PERF_IDENTIFIED_FILE, 0);
        perf_add_mapping(&writer, AT(2, 10), 0x2000, PERF_IDENTIFIED_FILE, 0xcd);
        perf_add_mapping(&writer, AT(3, 10), 0x3000, "/no/other", 0);
        expect_rows(index_trace(perf_write(&writer)),
                    "SELECT quote(fields ->> 'build_id') FROM events", "'abab'; 'cdcd'; ''");
    }
}

static void the_kernels_mapping_moves_a_table_from_another_boot(void **state)
{
    (void)state;
    static const char table[] = "c1000000 T _text\nc1000100 T idle\nc1000200 T _etext\n";
    const char *path = scratch_path("kallsyms");
    write_test_file(path, table, strlen(table));
    struct perf_writer writer = {0};
    perf_add_mapping(&writer, AT(0, -1), 0xc2000000, "[kernel.kallsyms]_text", 0);
    perf_add_chain(&writer, AT(1, 10), IN_KERNEL, 0xc2000110, NULL);
    expect_rows(index_trace(perf_write(&writer), .kallsyms = path), STACKS, "idle");
}

static struct db *index_printed(const char *text)
{
    const char *path = path_in(new_scratch_folder(), "script.txt");
    write_test_file(path, text, strlen(text));
    return index_trace(path);
}

static void printed_frames_keep_their_names(void **state)
{
    (void)state;
    struct db *db = index_printed("a 1 1.0: 5 cycles:ppp: \r\n"
                                  "\tffffffff81000010 halt+0x10 ([kernel.kallsyms])\r\n"
                                  "\t      20 f(int (*)(), long)+0x4 (/a (deleted))\r\n"
                                  "  a.c:12\r\n"
                                  "\t      20 g (inlined)\r\n"
                                  "\t      31 [unknown] (/lib/c.so)\r\n"
                                  "\tffffffff81000041 [unknown] ([unknown])\r\n\r\n"
                                  "a 1 2.0: 6 cycles:ppp: \n\t 50 whole (/a)\n\t 60 hal");
    expect_rows(db, STACKS,
                "0xffffffff81000040;c.so+0x30;g;f(int (*)(), long);halt; [unknown];whole");
    expect_rows(db, "SELECT object, is_kernel FROM frames WHERE name GLOB '[fh]*' ORDER BY name",
                "/a (deleted)|0; [kernel]|1");
    expect_rows(db, "SELECT weight, unit FROM samples", "5|count; 6|count");
    expect_rows(db, "SELECT * FROM data_issues WHERE kind = 'unparsed_input'", "");
}

static void a_printed_sample_is_told_from_a_tracepoint(void **state)
{
    (void)state;
    struct db *db = index_printed(
        "  a 1 1.0: 7 task-clock:u:             1199 add (/a)\n"
        "  a 1 2.0: 1 page-faults:     7ffd1230 [unknown] (//anon)             11a0 f+0x3 (/a)\n"
        "  a 1 3.0: 1 x:tick: 12\n"
        "  a 1 4.0: cpu/cycles/: 10 g (/a)\n"
        "  a 1 5.0: x:tock: n=1\n  a 1 6.0: x:tock: n=1\n\t10 h (/a)\n\n  a 1 7.0: x:tock: n=1\n");
    expect_rows(db,
                "SELECT event, weight, unit, name FROM samples JOIN stacks s ON s.id = stack_id",
                "task-clock:u|7|ns|add; page-faults|1|count|f; cpu/cycles/|NULL|count|g; "
                "x:tock|1|event|h");
}

static void a_printed_chain_is_whole_wherever_it_lies(void **state)
{
    (void)state;
    struct buffer text = {0};
    for (int i = 0; i < 12000; i++) {
        buffer_printf(&text, "t%d %d %d.0: x:tick: n=1\n\t1 f (/a)\n\t2 g (/a)\n\n", i % 7,
                      i % 7 + 1, i + 1);
    }
    struct db *db = index_printed(buffer_string(&text));
    buffer_free(&text);
    expect_rows(db,
                "SELECT count(*), max(depth), min(depth), sum(thread_name = 't' || (tid - 1))"
                " FROM samples JOIN stacks s ON s.id = stack_id",
                "12000|1|1|12000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_without_a_chain_has_its_ip),
        cmocka_unit_test(a_chain_is_split_by_its_marks),
        cmocka_unit_test(a_chain_keeps_its_innermost_4096_frames),
        cmocka_unit_test(a_chain_at_its_limit_is_cut),
        cmocka_unit_test(callers_left_to_an_unwinder_are_marked),
        cmocka_unit_test(a_switch_gives_its_chain_to_the_sleep),
        cmocka_unit_test(mappings_follow_forks_and_execs),
        cmocka_unit_test(build_ids_come_from_the_header_or_the_record),
        cmocka_unit_test(the_kernels_mapping_moves_a_table_from_another_boot),
        cmocka_unit_test(printed_frames_keep_their_names),
        cmocka_unit_test(a_printed_sample_is_told_from_a_tracepoint),
        cmocka_unit_test(a_printed_chain_is_whole_wherever_it_lies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
