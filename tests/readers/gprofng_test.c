/* Experiments written here, for what no recording has. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/corruption.h"
#include "tests/support/gprofng_writer.h"
#include "tests/support/program.h"
#include "tests/support/transcript.h"

#define SAMPLED_STACKS "SELECT text FROM samples LEFT JOIN stacks s ON s.id = stack_id ORDER BY ts"
#define ISSUES "SELECT kind, count, substr(detail, instr(detail, '.er: ') + 5) FROM data_issues"

/* The highest bit of a 32-bit address must not become a sign. */
#define MAIN INT64_C(0x90000000)
#define WORK INT64_C(0x90001000)
#define WRAPPER INT64_C(0x90002000)

static void add_code(struct experiment_writer *writer)
{
    gprofng_add_function(writer, MAIN, "main");
    gprofng_add_function(writer, WORK, "work");
    gprofng_add_function(writer, WRAPPER, "wrapper");
    gprofng_stack(writer, .key = 1, .id = 11, .addresses = {WORK + 4, MAIN + 256});
    gprofng_stack(writer, .key = 2, .id = 12, .link = 11, .addresses = {WRAPPER});
}

static const char *write_everything(struct experiment_writer writer)
{
    add_code(&writer);
    gprofng_record(&writer, RECORD_CLOCK, 10, {3}, .stack = 1);
    gprofng_record(&writer, RECORD_HEAP, 20,
                   {0, 64, writer.is_32_bit ? -4096 : INT64_C(0xfffff000)}, 2);
    gprofng_record(&writer, RECORD_SYNC, 50, {30, 0x700}, 2, .tid = 101);
    gprofng_record(&writer, RECORD_IO, 70, {2, 3, 0, 60}, 2, .path = "/a");
    gprofng_record(&writer, RECORD_IO, 90, {0, 3, 512, 80}, 2);
    return gprofng_write(&writer);
}

static void every_word_size_and_byte_order_gives_the_same(void **state)
{
    (void)state;
    static const struct experiment_writer forms[] = {
        {.is_32_bit = false},
        {.is_32_bit = true},
        {.is_big_endian = true},
        {.is_32_bit = true, .is_big_endian = true, .system = "hostname=\"box\" arch=\"sparc\""},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct db *db = index_trace(write_everything(forms[i]));
        expect_rows(db, "SELECT ts, cpu, event, weight, unit FROM samples LIMIT 1",
                    "10|1|cpu-clock|3000000|ns");
        expect_rows(db, SAMPLED_STACKS, "main;work; main;work;wrapper; main;work;wrapper");
        expect_rows(db, "SELECT address, bytes, text FROM allocations JOIN stacks ON id = stack_id",
                    "0xfffff000|64|main;work");
        expect_rows(db, "SELECT ts, dur, tid, pid, address FROM lock_waits", "30|20|101|100|0x700");
        expect_rows(db, "SELECT ts, dur, name, fd, path, ret FROM syscalls",
                    "60|10|open|3|/a|3; 80|10|read|3|/a|512");
        expect_rows(db, "SELECT hostname, clock_ns, start_time FROM trace",
                    "box|5000000000|1970-01-02T00:00:00.000000000Z");
        expect_rows(db, "SELECT pid, end_ts FROM processes", "100|1000000");
        expect_rows(db, ISSUES, "");
    }
}

static void counters_are_sampled_under_their_names(void **state)
{
    (void)state;
    struct experiment_writer writer = {0};
    gprofng_record(&writer, RECORD_COUNTER, 1, {0, 5000});
    gprofng_record(&writer, RECORD_COUNTER, 2, {1, 7000});
    gprofng_record(&writer, RECORD_COUNTER, 3, {1, INT64_MIN + 7000});
    expect_rows(index_trace(gprofng_write(&writer)), "SELECT event, weight, unit FROM samples",
                "cycles|5000|count; insts|7000|count; insts|NULL|count");
}

static void stacks_are_followed_as_far_as_they_are_known(void **state)
{
    (void)state;
    struct experiment_writer writer = {.is_32_bit = true};
    add_code(&writer);
    gprofng_stack(&writer, .key = 3, .id = 20);
    gprofng_stack(&writer, .id = 20, .link = 21, .addresses = {WORK});
    gprofng_stack(&writer, .id = 21, .link = 11, .addresses = {WRAPPER + 1});
    gprofng_stack(&writer, .key = 4, .id = 30, .link = 31, .addresses = {WORK});
    gprofng_stack(&writer, .id = 31, .link = 30, .addresses = {MAIN + 1});
    gprofng_stack(&writer, .key = 5, .id = 40, .link = 99, .addresses = {WORK});
    gprofng_stack(&writer, .key = 6, .id = 50, .addresses = {MAIN, -3});
    gprofng_stack(&writer, .key = 7, .id = 60, .addresses = {WORK, -1, WRAPPER + 1, MAIN + 1});
    for (int key = 3; key <= 8; key++) {
        gprofng_record(&writer, RECORD_CLOCK, key, {1}, (uint64_t)key);
    }
    struct db *db = index_trace(gprofng_write(&writer));
    expect_rows(db, SAMPLED_STACKS,
                "main;work;wrapper;work; [unknown];main;work; [unknown];work; [unknown];main; "
                "main;work; NULL");
    expect_rows(db, ISSUES, "damaged_input|1|1 record has a stack that is not in data.frameinfo");
}

static void code_is_named_as_it_was_mapped_at_the_time(void **state)
{
    (void)state;
    struct experiment_writer writer = {.command = "./a&b < \xff &lt;%c3%%a9%%41%"};
    buffer_append_string(
        &writer.map,
        "<event kind=\"map\" object=\"segment\" tstamp=\"0.000000500\" vaddr=\"0x1000\" "
        "size=\"4096\""
        " foffset=\"+0x00002000\" modes=\"0x005\" name=\"/no/a&b <\"\xc3\xa9\"\"/>\r\n"
        "<event kind=\"map\" object=\"dynfunc\" name=\"[vdso]\" vaddr=\"0x8010\" size=\"16\""
        " funcname=\"__vdso_time\" />\n"
        "<event kind=\"map\" object=\"function\" tstamp=\"0.000000600\" vaddr=\"0x8000\""
        " size=\"4096\" name=\"[vdso]\" />\n"
        "<event kind=\"unmap\" tstamp=\"0.000000700\" vaddr=\"0x1000\"/>\n");
    gprofng_stack(&writer, .key = 1, .id = 11, .addresses = {0x1004});
    gprofng_stack(&writer, .key = 2, .id = 12, .addresses = {0x8014});
    gprofng_record(&writer, RECORD_CLOCK, 100, {1}, 1);
    gprofng_record(&writer, RECORD_CLOCK, 650, {1}, 2);
    gprofng_record(&writer, RECORD_CLOCK, 800, {1}, 1);
    struct db *db = index_trace(gprofng_write(&writer));
    expect_rows(db, SAMPLED_STACKS, "a&b <\"\xc3\xa9\"+0x2004; __vdso_time; 0x1004");
    expect_rows(db, "SELECT fields ->> 'command' FROM events WHERE name = 'gprofng:start'",
                "./a&b < \\xff <\xc3\xa9%41%");
}

/* More than are sorted in memory at once. */
static void records_are_put_in_time_order(void **state)
{
    (void)state;
    enum {
        EACH = 70000,
    };
    struct experiment_writer writer = {0};
    for (int64_t i = EACH; i > 0; i--) {
        gprofng_record(&writer, RECORD_HEAP, 2 * i + 1, {1, 0, 0x1000}, .tid = 101);
    }
    gprofng_end_block(&writer);
    for (int64_t i = 1; i <= EACH; i++) {
        gprofng_record(&writer, RECORD_HEAP, 2 * i, {0, i, 0x1000});
    }
    expect_rows(index_trace(gprofng_write(&writer), .events = "none"),
                "SELECT count(*), sum(freed_ts = ts + 1 AND ts = 2 * bytes) FROM allocations",
                "70000|70000");
}

static void io_says_only_what_was_recorded(void **state)
{
    (void)state;
    struct experiment_writer writer = {0};
    gprofng_record(&writer, RECORD_IO, 2, {2, 3, 0, 1}, .path = "log");
    gprofng_record(&writer, RECORD_IO, 4, {2, 9, 0, 3, 3});
    gprofng_record(&writer, RECORD_IO, 6, {3, 3, 0, 5});
    gprofng_record(&writer, RECORD_IO, 8, {6, 9, -1, 7});
    gprofng_record(&writer, RECORD_IO, 10, {4, 9, 0, 9});
    gprofng_record(&writer, RECORD_IO, 12, {9, 0, 0, 11}, .path = "/gone");
    gprofng_record(&writer, RECORD_IO, 14, {2, 3, 0, 13});
    gprofng_record(&writer, RECORD_IO, 14, {2, 4, 0, 13});
    gprofng_record(&writer, RECORD_IO, 16, {0, 3, 1, 15});
    expect_rows(index_trace(gprofng_write(&writer)),
                "SELECT name, dur, fd, path, ret, error FROM syscalls WHERE status = 'complete'",
                "open|1|3|log|3|NULL; dup|1|3|log|9|NULL; close|1|3|log|0|NULL; "
                "write|1|9|log|-1|unknown; other_io|1|9|log|NULL|NULL; "
                "other_io|1|NULL|/gone|-1|unknown; open|1|3|NULL|3|NULL; open|0|4|NULL|4|NULL; "
                "read|1|3|NULL|1|NULL");
}

static void a_realloc_frees_its_block_if_that_is_known(void **state)
{
    (void)state;
    for (int has_origin = 0; has_origin < 2; has_origin++) {
        struct experiment_writer writer = {0};
        gprofng_record(&writer, RECORD_HEAP, 1, {0, 10, 0x100});
        gprofng_record(&writer, RECORD_HEAP, 2, {2, 20, 0x100, has_origin ? 0x100 : 0});
        gprofng_record(&writer, RECORD_HEAP, 3, {2, 30, 0x200, has_origin ? 0x100 : 0});
        gprofng_record(&writer, RECORD_HEAP, 4, {3, 4096, 0x7000});
        struct db *db = index_trace(gprofng_write(&writer));
        expect_rows(db, "SELECT bytes, freed_ts FROM allocations",
                    has_origin ? "10|2; 20|3; 30|NULL" : "10|2; 20|NULL; 30|NULL");
        assert_int_equal(!strstr(buffer_string(&db->warnings), "realloc"), has_origin);
    }
}

static void descendants_are_forked_and_executed(void **state)
{
    (void)state;
    struct experiment_writer founder = {0};
    gprofng_record(&founder, RECORD_HEAP, 10, {0, 64, 0x100});
    gprofng_record(&founder, RECORD_HEAP, 25, {1, 0, 0x100});
    buffer_append_string(&founder.log,
                         "<event kind=\"desc_start\" tstamp=\"0.000000020\" lineage=\"_f1\"/>\n"
                         "<event kind=\"desc_started\" tstamp=\"0.000000030\" lineage=\"_f1\""
                         " msg=\"pid=200\"/>\n");
    const char *folder = gprofng_write(&founder);

    struct experiment_writer child = {.pid = 200,
                                      .start = 40,
                                      .command = "(fork)",
                                      .has_no_exit = true,
                                      .name = path_in(folder, "_f1.er")};
    gprofng_record(&child, RECORD_HEAP, 5, {1, 0, 0x100});
    buffer_append_string(&child.log, "<event kind=\"exec_start\" tstamp=\"0.000000010\"/>\n");
    gprofng_write(&child);
    struct experiment_writer executed = {
        .pid = 200, .start = 60, .name = path_in(folder, "_f1_x1.er")};
    buffer_append_string(&executed.map, "<event kind=\"map\" object=\"segment\" vaddr=\"0x1000\""
                                        " size=\"4096\" modes=\"0x005\" name=\"/bin/tool\"/>\n");
    gprofng_write(&executed);
    gprofng_write(&(struct experiment_writer){
        .pid = 300, .ppid = 100, .start = 70, .name = path_in(folder, "_x1.er")});

    const char *const ways[] = {folder, path_in(folder, "log.xml")};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        struct db *db = index_trace(ways[i]);
        expect_rows(db,
                    "SELECT c.pid, p.pid, c.name, c.start_ts, c.end_ts FROM processes c"
                    " LEFT JOIN processes p ON p.id = c.parent_id ORDER BY c.pid",
                    "100|NULL|NULL|NULL|1000000; 200|100|tool|20|1000060; 300|100|NULL|70|1000070");
        expect_rows(db, "SELECT pid, ts, freed_ts, is_inherited FROM allocations",
                    "100|10|25|0; 200|20|45|1");
        expect_rows(db, ISSUES, "");
    }
}

static void a_group_is_read_whole(void **state)
{
    (void)state;
    const char *folder = new_scratch_folder();
    gprofng_write(&(struct experiment_writer){.name = path_in(folder, "a.er")});
    const char *again = gprofng_write(&(struct experiment_writer){.start = 2000000});
    write_text_in(
        folder, "all.erg",
        formatted("\xef\xbb\xbf#analyzer experiment group\r\n\r\na.er\r\n%s\r\ngone.er", again));
    struct db *db = index_trace(path_in(folder, "all.erg"));
    expect_rows(db, "SELECT pid, end_ts FROM processes ORDER BY 2", "100|1000000; 100|3000000");
    expect_contains(buffer_string(&db->warnings), "cannot open gone.er");

    gprofng_write(&(struct experiment_writer){.system = "hostname=\"other\"",
                                              .name = path_in(folder, "b.er")});
    expect_contains(index_refusal(folder), "name those of one machine");
}

static void notes_and_labels_become_notes(void **state)
{
    (void)state;
    const char *folder = write_everything((struct experiment_writer){0});
    write_text_in(folder, "notes", "first run\r\n\nwith -O2");
    write_text_in(
        folder, "labels.xml",
        "<id name=\"load\" comment=\"a &amp; b\"/>\n"
        "<id name=\"load\" cmd=\"start\" lbl_ts=\"100\" relative=\"0\"/>\n"
        "<id name=\"load\" cmd=\"stop\" lbl_ts=\"-50\" tstamp=\"5000000350\" relative=\"1\"/>\n"
        "<id name=\"rest\"\n cmd=\"start\" lbl_ts=\"400\" relative=\"0\"/>\n");
    expect_rows(index_trace(folder), "SELECT ts, dur, text FROM notes",
                "NULL|NULL|first run; NULL|NULL|with -O2; 100|200|load: a & b; 400|999600|rest");
}

static void a_pause_is_a_loss(void **state)
{
    (void)state;
    struct experiment_writer writer = {0};
    buffer_append_string(&writer.log, "<event kind=\"pause\" tstamp=\"0.000000100\"/>\n"
                                      "<event kind=\"resume\" tstamp=\"0.000000300\"/>\n");
    gprofng_record(&writer, RECORD_HEAP, 10, {0, 1, 0x100});
    gprofng_record(&writer, RECORD_IO, 30, {2, 3, 0, 20}, .path = "/before");
    gprofng_record(&writer, RECORD_IO, 410, {0, 3, 1, 400});
    gprofng_record(&writer, RECORD_HEAP, 500, {0, 2, 0x200});
    struct db *db = index_trace(gprofng_write(&writer));
    expect_rows(db, "SELECT kind, ts, dur FROM data_issues", "lost_events|100|200");
    expect_rows(db, "SELECT bytes, status FROM allocations", "1|lost; 2|no_end");
    expect_rows(db, "SELECT path FROM syscalls", "/before; NULL");
}

static void only_messages_that_matter_are_warnings(void **state)
{
    (void)state;
    struct experiment_writer writer = {0};
    buffer_append_string(&writer.log, "<event kind=\"cwarn\" id=\"202\">999 -> 1000</event>\n"
                                      "<event kind=\"comment\" id=\"400\">archived</event>\n"
                                      "<event kind=\"cerror\" id=\"14\">2 MB</event>\n");
    gprofng_record(&writer, RECORD_CLOCK, 10, {1});
    struct db *db = index_trace(gprofng_write(&writer), .strict = true);
    expect_rows(db, ISSUES,
                "tracer_warning|1|the profiling interval was rounded (gprofng warning 202: 999 -> "
                "1000); tracer_warning|1|the experiment reached its size limit (gprofng error 14: "
                "2 MB); lost_events|NULL|collection stopped before the program did");
    expect_contains(buffer_string(&db->warnings), "size limit");
    assert_null(strstr(buffer_string(&db->warnings), "rounded"));
}

static void an_unfinished_experiment_is_read_and_says_so(void **state)
{
    (void)state;
    struct experiment_writer writer = {.has_no_exit = true};
    buffer_append_string(&writer.log, "<event kind=\"sam");
    struct db *db = index_trace(write_everything(writer));
    expect_rows(db, "SELECT count(*), (SELECT end_ts FROM processes) FROM syscalls", "2|NULL");
    expect_contains(buffer_string(&db->warnings), "crashed, was killed or is still running");
    expect_contains(buffer_string(&db->warnings), "1 line of log.xml cannot be read");
}

static void what_follows_a_stray_end_tag_is_not_lost_in_silence(void **state)
{
    (void)state;
    struct experiment_writer writer = {0};
    buffer_append_string(&writer.log, "</setting><event kind=\"pause\"/>\n</setting>\n");
    expect_rows(index_trace(gprofng_write(&writer)), ISSUES,
                "damaged_input|1|1 line of log.xml cannot be read");
}

static void invalid_packets_are_counted_and_skipped(void **state)
{
    (void)state;
    struct experiment_writer writer = {0};
    gprofng_record(&writer, RECORD_CLOCK, 1, {1});
    gprofng_record(&writer, 77, 2, {1});
    gprofng_record(&writer, RECORD_CLOCK, INT64_C(1) << 60, {1});
    gprofng_record(&writer, RECORD_CLOCK, 3, {1}, .tid = -5);
    gprofng_record(&writer, RECORD_HEAP, 4, {9});
    gprofng_record(&writer, RECORD_COUNTER, 5, {7, 1});
    gprofng_record(&writer, RECORD_SYNC, 6, {7});
    bytes_put(&writer.data, 4, RECORD_CLOCK << 16 | 4);
    gprofng_record(&writer, RECORD_CLOCK, 8, {1});
    bytes_put(&writer.data, 4, RECORD_CLOCK << 16 | 0xfffc);
    gprofng_end_block(&writer);
    gprofng_record(&writer, RECORD_CLOCK, 9, {1});
    const char *folder = gprofng_write(&writer);
    struct db *db = index_trace(folder);
    expect_rows(db, "SELECT ts FROM samples", "1; 8; 9");
    expect_rows(db, ISSUES,
                "damaged_input|8|records has 8 invalid packets, the first at offset 72");
    expect_contains(index_refusal(folder, .strict = true), "8 invalid packets");
}

static void missing_parts_are_named(void **state)
{
    (void)state;
    const char *folder = write_everything((struct experiment_writer){0});
    const char *records = path_in(folder, "records");
    assert_int_equal(truncate(records, 72), 0);
    expect_rows(index_trace(folder), ISSUES,
                "damaged_input|NULL|records is cut short, at offset 72");

    assert_int_equal(unlink(records) | mkfifo(records, 0600), 0);
    assert_int_equal(mkdir(path_in(folder, "_f1.er"), 0700), 0);
    const char *warnings = buffer_string(&index_trace(folder)->warnings);
    expect_contains(warnings, "the records of records are missing");
    expect_contains(warnings, "_f1.er has no log.xml");

    write_text_in(folder, "log.xml", "<experiment version=\"13.0\">\n");
    expect_contains(index_refusal(folder), "version 13.0; only version 12 is known");
}

static void no_damage_is_fatal(void **state)
{
    (void)state;
    static const char *const parts[] = {"log.xml", "map.xml", "data.frameinfo", "records"};
    /* So that the damage falls on what is read. */
    const char *folder = write_everything((struct experiment_writer){.is_unpadded = true});
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        assert_true(count_readable_parts(folder, path_in(folder, parts[i]), 60) > 0);
        expect_survives_damage(folder, path_in(folder, parts[i]), 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_word_size_and_byte_order_gives_the_same),
        cmocka_unit_test(counters_are_sampled_under_their_names),
        cmocka_unit_test(stacks_are_followed_as_far_as_they_are_known),
        cmocka_unit_test(code_is_named_as_it_was_mapped_at_the_time),
        cmocka_unit_test(records_are_put_in_time_order),
        cmocka_unit_test(io_says_only_what_was_recorded),
        cmocka_unit_test(a_realloc_frees_its_block_if_that_is_known),
        cmocka_unit_test(descendants_are_forked_and_executed),
        cmocka_unit_test(a_group_is_read_whole),
        cmocka_unit_test(notes_and_labels_become_notes),
        cmocka_unit_test(a_pause_is_a_loss),
        cmocka_unit_test(only_messages_that_matter_are_warnings),
        cmocka_unit_test(an_unfinished_experiment_is_read_and_says_so),
        cmocka_unit_test(what_follows_a_stray_end_tag_is_not_lost_in_silence),
        cmocka_unit_test(invalid_packets_are_counted_and_skipped),
        cmocka_unit_test(missing_parts_are_named),
        cmocka_unit_test(no_damage_is_fatal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
