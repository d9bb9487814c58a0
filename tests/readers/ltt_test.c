/* The original LTT. No file of it was to be had, so these are written from its layout. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/io.h"
#include "common/temporary.h"
#include "indexer/readers/unpack/archive.h"
#include "tests/support/corruption.h"
#include "tests/support/ltt_writer.h"
#include "tests/support/program.h"
#include "tests/support/transcript.h"

static const struct ltt_variant usual = {.minor = 2, .tagged_minor = 2};

static void records_become_threads_calls_and_interrupts(void **state)
{
    (void)state;
    struct db *db = index_trace(ltt_write(usual));
    expect_rows(db, "SELECT start_ns, dur, hostname, kernel FROM trace",
                "1058881616000000000|18000000000|old|2.4.19");
    expect_rows(db, "SELECT tid, pid, name FROM threads WHERE tid > 0 ORDER BY 1",
                "10|10|a; shell; 11|11|ls; 12|NULL|NULL");
    expect_rows(db, "SELECT ts / 1e9, prev_tid, prev_state, tid FROM context_switches",
                "0.0|0|runnable|10; 4.0|0|runnable|11; 14.0|10|sleeping|12; 16.0|11|zombie|0");
    expect_rows(db, "SELECT name, dur, ret, status FROM syscalls", "fork|2000000000|NULL|complete");
    expect_rows(db, "SELECT kind, number, name, dur, tid, status FROM interrupts",
                "irq|14|XT-PIC ide0|1000000000|10|complete; trap|14|NULL|1000000000|11|complete; "
                "softirq|1|NULL|0|10|no_end");
    expect_rows(db, "SELECT waker_kind FROM wakeups WHERE tid = 12", "unknown");
    expect_rows(db, "SELECT fields FROM events WHERE name = 'custom'",
                "{\"id\":23,\"data\":\"686900\"}");
}

static void what_the_format_lacks_is_not_zero(void **state)
{
    (void)state;
    const char *path = scratch_path("lacks.db");
    assert_int_equal(tracelite("index", ltt_write(usual), "-o", path).status, 0);
    const char *sql = "SELECT count(*) AS n, count(errors) AS known FROM (SELECT errors FROM"
                      " syscall_summary UNION ALL SELECT errors FROM"
                      " syscall_summary_in(1, 9000000000))";
    expect_output(tracelite("query", "--format", "csv", path, sql), "n,known\n2,0\n");
    expect_failure(tracelite("run", path, "syscall_errors"), 1,
                   "needs the return values of calls, which this format does not record\n");
    assert_null(strstr(tracelite("info", path).out, "lttng"));
    assert_int_equal(tracelite("report", path, "-o", scratch_path("lacks.md")).status, 0);
    expect_contains(file_text(scratch_path("lacks.md")), "Failing system calls\n\n- Not known");
}

static void every_layout_gives_the_same_rows(void **state)
{
    (void)state;
    const char *sql = "SELECT ts, cpu, tid, name, fields FROM events";
    const char *expected = query_rows(index_trace(ltt_write(usual)), sql);
    const struct ltt_variant variants[] = {
        {2, 2, .is_big_endian = true},
        {3, 3, .counts_microseconds = true},
        {3, 3, .is_big_endian = true, .logs_cpu = true},
        {3, 2, .is_big_endian = true},
        {3, 2, .lacks_last_end = true},
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        expect_rows(index_trace(ltt_write(variants[i])), sql, expected);
    }
}

static void the_converted_layout_gives_the_same_rows(void **state)
{
    (void)state;
    const char *sql = "SELECT ts, cpu, tid, name, fields FROM events WHERE cpu >= 0 AND ts <> 17e9";
    const char *expected = query_rows(index_trace(ltt_write(usual)), sql);
    for (int is_big = 0; is_big < 2; is_big++) {
        struct db *db = index_trace(
            ltt_write((struct ltt_variant){.is_converted = true, .is_big_endian = is_big}));
        expect_rows(db, sql, expected);
        expect_rows(db, "SELECT hostname, kernel FROM trace", "old|2.4.19");
    }
}

static void what_cannot_be_read_is_named(void **state)
{
    (void)state;
    expect_contains(index_refusal(ltt_write((struct ltt_variant){2, .tagged_minor = 9})),
                    "only 2.2 and 2.3");
    const char *folder = ltt_write(usual);
    assert_int_equal(rename(formatted("%s/out.trace1", folder), formatted("%s/other0", folder)), 0);
    expect_contains(index_refusal(folder), "are not two CPUs of one LTT trace");

    folder = ltt_write(usual);
    write_text_in(folder, "second", "\n\2\x40\1\n\2\x40\2");
    expect_contains(buffer_string(&index_trace(folder)->warnings),
                    "second was left out: Perfetto cannot be merged with LTT");
}

static void a_64_bit_trace_is_refused_and_not_misread(void **state)
{
    (void)state;
    struct text narrow = contents_of(formatted("%s/out.trace0", ltt_write(usual)));
    struct ltt_writer wide = {0};
    buffer_append(&wide.out.buffer, narrow.data, 13);
    bytes_put(&wide.out, 8, 0);
    buffer_append(&wide.out.buffer, narrow.data + 13, narrow.length - 13);
    ltt_save(&wide, scratch_path("wide"));
    expect_contains(index_refusal(scratch_path("wide")), "from a 64-bit machine");

    const char *folder = new_scratch_folder();
    assert_int_equal(mkdir(formatted("%s/cpu", folder), 0777), 0);
    assert_int_equal(mkdir(formatted("%s/info", folder), 0777), 0);
    write_text_in(folder, "info/system.xml", "<system arch_size=\"LP64\" ltt_block_size=\"256\">");
    expect_contains(index_refusal(folder), "from a 64-bit machine");
    write_text_in(folder, "info/system.xml", "<system arch_size=\"ILP32\" ltt_block_size=\"256\">");
    expect_contains(index_refusal(folder), "its folder cpu has no file");
}

static void limits_are_named_in_little_memory_and_time(void **state)
{
    (void)state;
    const struct ltt_variant converted = {.is_converted = true};
    const char *huge = formatted("ltt_block_size=256%5000000s", "");
    const struct {
        struct ltt_variant variant;
        const char *name, *text, *new_name;
        int status;
        const char *message;
    } cases[] = {
        {usual, "out.trace1", NULL, "out.trace256", 1, "its CPU, and is over the limit of 255"},
        {converted, "cpu/1", NULL, "cpu/256", 1, "its CPU, and is over the limit of 255"},
        {converted, "cpu/1", NULL, "cpu/00", 1, "are not two CPUs of one LTT trace"},
        {usual, "out.proc", formatted("PID: %s", huge), NULL, 0,
         "a line is over the limit of 1 KiB"},
        {usual, "sysInfo.out", huge, NULL, 0, "the limit of 65536 bytes"},
        {converted, "info/system.xml", huge, NULL, 1, "the limit of 65536 bytes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *folder = ltt_write(cases[i].variant);
        if (cases[i].text) {
            write_text_in(folder, cases[i].name, cases[i].text);
        } else {
            assert_int_equal(
                rename(path_in(folder, cases[i].name), path_in(folder, cases[i].new_name)), 0);
        }
        expect_limit(folder, cases[i].status, cases[i].message);
    }
}

static void a_record_holds_8_kib_of_data(void **state)
{
    (void)state;
    struct ltt_writer writer = {.variant = usual, .buffer_size = 16384};
    for (size_t second = 0; second < 2; second++) {
        size_t length = 8192 + second;
        ltt_begin_buffer(&writer, (struct ltt_edge){1000 + second, 0, 1000 * second});
        ltt_begin_record(&writer, 0, 20, 1000 * second + 1);
        bytes_put(&writer.out, 4, 23);
        bytes_put(&writer.out, 4, length);
        bytes_pad_to(&writer.out, writer.out.buffer.length + 4 + length);
        ltt_end_record(&writer);
        ltt_end_buffer(&writer, (struct ltt_edge){1001 + second, 0, 1000 * second + 1000});
    }
    ltt_save(&writer, scratch_path("long"));
    struct db *db = index_trace(scratch_path("long"));
    expect_rows(db, "SELECT length(fields ->> 'data') / 2 FROM events", "8192");
    expect_contains(buffer_string(&db->warnings), "a record's data is over the limit of 8 KiB");
}

static void damage_keeps_what_is_readable(void **state)
{
    (void)state;
    const char *folder = ltt_write(usual);
    assert_int_equal(truncate(formatted("%s/out.trace1", folder), 95), 0);
    struct db *db = index_trace(folder);
    expect_contains(buffer_string(&db->warnings), "out.trace1, at byte 89: a record is cut short");
    expect_rows(db, "SELECT ts, name FROM events WHERE cpu = 1", "4000000000|sched_change");
    expect_survives_damage(folder, formatted("%s/out.trace0", folder), 9);
}

static uint64_t little_endian(const char *bytes, size_t size)
{
    uint64_t value = 0;
    while (size-- > 0) {
        value = value << 8 | (uint8_t)bytes[size];
    }
    return value;
}

/* Turns one block of the converted layout back into one buffer. */
static void unconvert(const char *from, const char *to)
{
    static const size_t sizes[] = {0, 5, 0, 6, 0, 2, 0, 12, 0, 5, 9, 9, 10, 5, 9, 9, 5, 20, 20, 16};
    struct buffer file = {0};
    struct error error;
    assert_true(read_file(from, SIZE_MAX / 2, &file, &error));
    struct ltt_writer writer = {.variant = usual, .buffer_size = 2 * file.length};
    uint64_t id = 0;
    for (const char *at = file.data; id != 18;) {
        id = little_endian(at, 2);
        assert_in_range(id, 1, COUNT_OF(sizes) - 1);
        const char *payload = at + 6;
        const char *name = payload + sizes[id];
        if (id == 17 || id == 18) {
            (id == 17 ? ltt_begin_buffer : ltt_end_buffer)(
                &writer, (struct ltt_edge){little_endian(payload, 4), little_endian(payload + 4, 4),
                                           little_endian(payload + 8, 4)});
        } else {
            ltt_begin_record(&writer, 0, id == 19 ? 22 : (unsigned)id, little_endian(at + 2, 4));
            buffer_append(&writer.out.buffer, payload, id == 19 ? 0 : sizes[id]);
            bytes_put(&writer.out, id == 11 ? 4 : 0, 0);
            if (id == 11 && (payload[0] == 3 || payload[0] == 4)) {
                size_t end = writer.out.buffer.length + little_endian(payload + 5, 4) + 1;
                bytes_put_string(&writer.out, name);
                bytes_pad_to(&writer.out, end);
            }
            ltt_end_record(&writer);
        }
        at = name + (id == 11 ? strlen(name) + 1 : 0);
    }
    ltt_save(&writer, to);
    buffer_free(&file);
}

static void a_real_converted_trace_reads_the_same_turned_back(void **state)
{
    (void)state;
    const char *archive = SOURCE_FOLDER "/../shared/traces/public/pub-ltt-converted.tar.xz";
    if (access(archive, R_OK) != 0) {
        printf("skipped, for want of %s\n", archive);
        skip();
    }
    char *unpacked = NULL;
    struct error error;
    assert_int_equal(unpack_archive(archive, archive, &unpacked, &error), UNPACKED);
    const char *folder = new_scratch_folder();
    for (int cpu = 0; cpu < 2; cpu++) {
        unconvert(formatted("%s/pub-ltt-converted/cpu/%d", unpacked, cpu),
                  formatted("%s/cpu%d", folder, cpu));
    }
    struct db *converted = index_trace(unpacked);
    temporary_remove(unpacked);
    expect_rows(converted, "SELECT count(*) FROM context_switches", "962");
    expect_same_relations(converted, index_trace(folder), "'trace'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_become_threads_calls_and_interrupts),
        cmocka_unit_test(what_the_format_lacks_is_not_zero),
        cmocka_unit_test(every_layout_gives_the_same_rows),
        cmocka_unit_test(the_converted_layout_gives_the_same_rows),
        cmocka_unit_test(what_cannot_be_read_is_named),
        cmocka_unit_test(a_64_bit_trace_is_refused_and_not_misread),
        cmocka_unit_test(limits_are_named_in_little_memory_and_time),
        cmocka_unit_test(a_record_holds_8_kib_of_data),
        cmocka_unit_test(damage_keeps_what_is_readable),
        cmocka_unit_test(a_real_converted_trace_reads_the_same_turned_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
