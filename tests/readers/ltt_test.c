/* The original LTT. No file of it was to be had, so these are written from its layout. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/io.h"
#include "common/temporary.h"
#include "indexer/readers/unpack/archive.h"
#include "tests/support/bytes.h"
#include "tests/support/corruption.h"
#include "tests/support/program.h"
#include "tests/support/transcript.h"

enum {
    SECONDS = 1058881616,
    BUFFER_BYTES = 256,
    /* Each buffer of the story spans 10 s, in which the counter wraps more than once. */
    BUFFER_SECONDS = 10,
    CYCLES_PER_SECOND = 1000000000,
};

struct variant {
    unsigned minor, tagged_minor;
    bool is_big_endian, logs_cpu, counts_microseconds;
    bool lacks_last_end; /* as a flight recorder's last buffer may */
};

struct writer {
    struct bytes out;
    struct variant variant;
    size_t buffer_size, buffer_start, record_start;
};

struct edge {
    uint64_t seconds, microseconds, cycles;
};

static void begin_record(struct writer *writer, unsigned cpu, unsigned id, uint64_t time)
{
    writer->record_start = writer->out.buffer.length;
    if (writer->variant.logs_cpu && id != 0 && id != 17) {
        bytes_put(&writer->out, 1, cpu);
        writer->record_start += id == 18;
    }
    bytes_put(&writer->out, 1, id);
    bytes_put(&writer->out, 4, time);
}

static void end_record(struct writer *writer)
{
    bytes_put(&writer->out, 2, writer->out.buffer.length + 2 - writer->record_start);
}

static void put_edge(struct writer *writer, unsigned id, struct edge edge)
{
    begin_record(writer, 0, id, edge.cycles);
    bytes_put(&writer->out, 4, edge.seconds);
    bytes_put(&writer->out, 4, edge.microseconds);
    bytes_put(&writer->out, 4, edge.cycles);
}

static void begin_buffer(struct writer *writer, struct edge edge)
{
    struct variant variant = writer->variant;
    writer->buffer_start = writer->out.buffer.length;
    put_edge(writer, 17, edge);
    bytes_put(&writer->out, 4, writer->buffer_start / writer->buffer_size);
    end_record(writer);
    if (writer->buffer_start > 0) {
        return;
    }
    const uint64_t fields[][2] = {
        {4, 0x00D6B7ED},
        {4, 1},
        {4, 0},
        {4, 1},
        {1, 2},
        {1, variant.tagged_minor},
        {4, writer->buffer_size},
        {8, UINT64_MAX},
        {8, UINT64_MAX},
        {1, variant.logs_cpu},
        {1, !variant.counts_microseconds},
        {variant.minor == 3, variant.lacks_last_end},
    };
    begin_record(writer, 0, 0, 0);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        bytes_put(&writer->out, fields[i][0], fields[i][1]);
    }
    end_record(writer);
}

static void end_buffer(struct writer *writer, struct edge edge)
{
    size_t end = writer->buffer_start + writer->buffer_size;
    size_t unused = end - writer->out.buffer.length;
    put_edge(writer, 18, edge);
    end_record(writer);
    assert_true(writer->out.buffer.length <= end - 4);
    bytes_pad_to(&writer->out, end - 4);
    bytes_put(&writer->out, 4, unused);
}

static void save(struct writer *writer, const char *path)
{
    write_test_file(path, writer->out.buffer.data, writer->out.buffer.length);
    buffer_free(&writer->out.buffer);
}

/* `sizes` has a digit for each value. No two seconds of a file are a counter's round apart. */
static const struct sample {
    unsigned second, cpu, id;
    const char *sizes;
    uint64_t values[4];
    const char *name;
} story[] = {
    {0, 0, 7, "444", {0, 10, 0}, NULL},    /* 10 runs */
    {1, 0, 1, "14", {2}, NULL},            /* 10 calls fork */
    {2, 0, 10, "144", {2, 11}, NULL},      /* which makes 11 */
    {3, 0, 2, "", {0}, NULL},              /* and returns */
    {4, 1, 7, "444", {0, 11, 0}, NULL},    /* 11 runs */
    {5, 1, 11, "1444", {3, 0, 2}, "ls"},   /* and executes */
    {6, 0, 5, "11", {14}, NULL},           /* an IRQ */
    {7, 0, 6, "", {0}, NULL},              /* ends */
    {8, 1, 3, "24", {14}, NULL},           /* a trap */
    {9, 1, 4, "", {0}, NULL},              /* ends */
    {11, 0, 9, "14", {2, 1}, NULL},        /* a softirq */
    {12, 0, 10, "144", {6, 12, 1}, NULL},  /* wakes 12, or else 10 does */
    {13, 1, 10, "144", {3}, NULL},         /* 11 exits */
    {14, 0, 7, "444", {999, 12, 1}, NULL}, /* with a wrong outgoing pid */
    {16, 1, 7, "444", {11, 0, 4}, NULL},   /* as a zombie of Linux 2.4 */
    {17, 0, 20, "444", {23, 3}, "hi"},     /* a custom event */
    {18, 1, 22, "", {0}, NULL},            /* a heartbeat */
};

static struct edge edge_of(unsigned second)
{
    return (struct edge){SECONDS + second, 0, 77 + (uint64_t)second * CYCLES_PER_SECOND};
}

static void put_sample(struct writer *writer, const struct sample *sample)
{
    begin_record(writer, sample->cpu, sample->id,
                 writer->variant.counts_microseconds
                     ? (uint64_t)(sample->second % BUFFER_SECONDS) * 1000000
                     : edge_of(sample->second).cycles);
    for (size_t i = 0; sample->sizes[i]; i++) {
        bytes_put(&writer->out, (size_t)(sample->sizes[i] - '0'), sample->values[i]);
    }
    if (sample->name) {
        bytes_put_string(&writer->out, sample->name);
    }
    end_record(writer);
}

static void write_cpu(const char *folder, struct variant variant, unsigned cpu)
{
    struct writer writer = {{.is_big_endian = variant.is_big_endian}, variant, BUFFER_BYTES, 0, 0};
    for (unsigned buffer = 0; buffer < 2; buffer++) {
        begin_buffer(&writer, edge_of(buffer * BUFFER_SECONDS));
        for (const struct sample *sample = story; sample < story + COUNT_OF(story); sample++) {
            if (sample->second / BUFFER_SECONDS == buffer &&
                (variant.logs_cpu || sample->cpu == cpu)) {
                put_sample(&writer, sample);
            }
        }
        end_buffer(&writer, buffer && variant.lacks_last_end
                                ? (struct edge){0}
                                : edge_of((buffer + 1) * BUFFER_SECONDS));
    }
    save(&writer, formatted("%s/out.trace%u", folder, cpu));
}

static void write_text(const char *folder, const char *name, const char *text)
{
    write_test_file(formatted("%s/%s", folder, name), text, strlen(text));
}

static const char *new_folder(void)
{
    static int count;
    const char *folder = scratch_path(formatted("trace%d", count++));
    assert_int_equal(mkdir(folder, 0777), 0);
    return folder;
}

static const char *write_trace(struct variant variant)
{
    const char *folder = new_folder();
    for (unsigned cpu = 0; cpu < (variant.logs_cpu ? 1U : 2U); cpu++) {
        write_cpu(folder, variant, cpu);
    }
    write_text(folder, "out.proc",
               "\xef\xbb\xbfPID: 10; PPID: 1; NAME: a; shell\r\n\nIRQ: 14; NAME: XT-PIC ide0");
    write_text(folder, "sysInfo.out", "node_name=old\r\ndomainname=\r\nkernel_release=2.4.19\r\n");
    return folder;
}

static const struct variant usual = {.minor = 2, .tagged_minor = 2};

static void records_become_threads_calls_and_interrupts(void **state)
{
    (void)state;
    struct db *db = index_trace(write_trace(usual));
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
    assert_int_equal(tracelite("index", write_trace(usual), "-o", path).status, 0);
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
    const char *expected = query_rows(index_trace(write_trace(usual)), sql);
    const struct variant variants[] = {
        {2, 2, .is_big_endian = true},
        {3, 3, .counts_microseconds = true},
        {3, 3, .is_big_endian = true, .logs_cpu = true},
        {3, 2, .is_big_endian = true},
        {3, 2, .lacks_last_end = true},
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        expect_rows(index_trace(write_trace(variants[i])), sql, expected);
    }
}

static void what_cannot_be_read_is_named(void **state)
{
    (void)state;
    expect_contains(index_refusal(write_trace((struct variant){2, .tagged_minor = 9})),
                    "only 2.2 and 2.3");
    const char *folder = write_trace(usual);
    assert_int_equal(rename(formatted("%s/out.trace1", folder), formatted("%s/other0", folder)), 0);
    expect_contains(index_refusal(folder), "are not two CPUs of one LTT trace");

    folder = write_trace(usual);
    write_text(folder, "second", "\n\2\x40\1\n\2\x40\2");
    expect_contains(buffer_string(&index_trace(folder)->warnings),
                    "second was left out: Perfetto cannot be merged with LTT");
}

static void a_64_bit_trace_is_refused_and_not_misread(void **state)
{
    (void)state;
    struct text narrow = contents_of(formatted("%s/out.trace0", write_trace(usual)));
    struct writer wide = {0};
    buffer_append(&wide.out.buffer, narrow.data, 13);
    bytes_put(&wide.out, 8, 0);
    buffer_append(&wide.out.buffer, narrow.data + 13, narrow.length - 13);
    save(&wide, scratch_path("wide"));
    expect_contains(index_refusal(scratch_path("wide")), "from a 64-bit machine");

    const char *folder = new_folder();
    assert_int_equal(mkdir(formatted("%s/cpu", folder), 0777), 0);
    assert_int_equal(mkdir(formatted("%s/info", folder), 0777), 0);
    write_text(folder, "info/system.xml", "<system arch_size=\"LP64\" ltt_block_size=\"256\">");
    expect_contains(index_refusal(folder), "from a 64-bit machine");
    write_text(folder, "info/system.xml", "<system arch_size=\"ILP32\" ltt_block_size=\"256\">");
    expect_contains(index_refusal(folder), "its folder cpu has no file");
}

static void damage_keeps_what_is_readable(void **state)
{
    (void)state;
    const char *folder = write_trace(usual);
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
    struct writer writer = {.variant = usual, .buffer_size = 2 * file.length};
    uint64_t id = 0;
    for (const char *at = file.data; id != 18;) {
        id = little_endian(at, 2);
        assert_in_range(id, 1, COUNT_OF(sizes) - 1);
        const char *payload = at + 6;
        const char *name = payload + sizes[id];
        if (id == 17 || id == 18) {
            (id == 17 ? begin_buffer : end_buffer)(
                &writer, (struct edge){little_endian(payload, 4), little_endian(payload + 4, 4),
                                       little_endian(payload + 8, 4)});
        } else {
            begin_record(&writer, 0, id == 19 ? 22 : (unsigned)id, little_endian(at + 2, 4));
            buffer_append(&writer.out.buffer, payload, id == 19 ? 0 : sizes[id]);
            bytes_put(&writer.out, id == 11 ? 4 : 0, 0);
            if (id == 11 && (payload[0] == 3 || payload[0] == 4)) {
                size_t end = writer.out.buffer.length + little_endian(payload + 5, 4) + 1;
                bytes_put_string(&writer.out, name);
                bytes_pad_to(&writer.out, end);
            }
            end_record(&writer);
        }
        at = name + (id == 11 ? strlen(name) + 1 : 0);
    }
    save(&writer, to);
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
    const char *folder = new_folder();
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
        cmocka_unit_test(what_cannot_be_read_is_named),
        cmocka_unit_test(a_64_bit_trace_is_refused_and_not_misread),
        cmocka_unit_test(damage_keeps_what_is_readable),
        cmocka_unit_test(a_real_converted_trace_reads_the_same_turned_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
