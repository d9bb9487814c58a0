/* The limits of ftrace and perf text, perf.data and trace.dat, under caps on memory and time. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <zstd.h>

#include "common/text.h"
#include "tests/support/bytes.h"
#include "tests/support/perf_writer.h"
#include "tests/support/program.h"
#include "tests/support/tracedat_writer.h"
#include "tests/support/transcript.h"

#define EVENT "a-1 [000] 1.0: tick:\n"

enum {
    RECORD_ATTRIBUTE = 64,
    RECORD_BUILD_ID = 67,
    RECORD_COMPRESSED = 81,
    LARGE_RECORD_BYTES = 65528,
};

/* `part` is written so many times, with each # as its number. */
static const char *repeated(const char *part, int times)
{
    struct buffer text = {0};
    for (int i = 0; i < times; i++) {
        for (const char *at = part; *at; at++) {
            *at == '#' ? buffer_append_integer(&text, i) : buffer_append_char(&text, *at);
        }
    }
    const char *kept = formatted("%s", buffer_string(&text));
    buffer_free(&text);
    return kept;
}

static const char *write_text(const char *start, const char *middle, const char *end)
{
    const char *path = path_in(new_scratch_folder(), "trace.txt");
    const char *text = formatted("%s%s%s", start, middle, end);
    write_test_file(path, text, strlen(text));
    return path;
}

static void text_past_a_limit_is_named(void **state)
{
    (void)state;
    static const struct {
        const char *start, *part;
        int times, status;
        const char *message;
    } cases[] = {
        {"a-1 [000] 1.0: tick: ", "0123456789", 1000000, 0, "over the limit of 64 KiB"},
        {"", "a-1 [65536] 1.0: tick:\n", 1, 0, "over the limit of 65,535"},
        {"", "a-1" NO_BREAK_SPACE "[000] 1.0: tick:\n", 1, 0, "has no-break spaces"},
        {"", "a-1 [000] 1.0: tick#:\n", 4097, 0, "over the limit of 4,096"},
        {"a-1 [000] 1.0: ", "x: \na-1 [000] 1.0: sched_switch: next_pid=1 a#=1 ", 18, 0,
         "over the limit of 16 for an event"},
        {"", "CPU:0 [LOST 1 EVENTS]\na-1 [0] 1.0: t:\n", 500001, 1,
         "over the limit of 500000 losses"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *path = write_text(formatted(EVENT "%s", cases[i].start),
                                      repeated(cases[i].part, cases[i].times), "\n" EVENT);
        expect_limit(path, cases[i].status, cases[i].message);
    }
    expect_limit(write_text(EVENT "a-1 [000] 1.0: ", repeated("x", 1025), ":\n" EVENT), 0,
                 "of 1 KiB each");
}

static void text_keeps_what_does_not_fit_in_fields(void **state)
{
    (void)state;
    expect_rows(index_trace(write_text("a-1 [000] 1.0: tick:", repeated(" f#=#", 66), "\n")),
                "SELECT fields ->> 'f62', fields ->> 'f63' FROM events", "62|63 f64=64 f65=65");
    expect_rows(index_trace(write_text("", repeated("a-1 [000] 1.0: tick: f#=1\n", 17), "")),
                "SELECT fields FROM events WHERE id > 15 ORDER BY id",
                "{\"f15\":1}; {\"text\":\"f16=1\"}");
    const char *lists = repeated("a-1 [000] 1.0: t#: a=1\na-1 [000] 1.0: t#: b=1\n", 2049);
    expect_mention(write_text("", lists, ""), "t2048 ctx.tid=1 ctx.procname=a text=b=1");
}

static void the_highest_cpu_and_an_endless_stack_fit_the_caps(void **state)
{
    (void)state;
    const char *path = write_text("a 1 [65535] 1.0: 1 cycles:\n",
                                  repeated("\t401000 function (/bin/program)\n", 300000), "");
    const char *output = path_in(new_scratch_folder(), "out.db");
    const struct setting capped = {.is_capped = true};
    assert_int_equal(tracelite_with(capped, "index", path, "-o", output).status, 0);
    expect_rows(open_database(output),
                "SELECT cpu, substr(text, 1, 18) FROM samples JOIN stacks s ON s.id = stack_id",
                "65535|[unknown];function");
    const char *long_frames = repeated(formatted("\t401000 f%01000d (/bin/program)\n", 0), 300);
    expect_rows(index_trace(write_text("a 1 [0] 1.0: 1 cycles:\n", long_frames, "")),
                "SELECT substr(text, 1, 12) FROM samples JOIN stacks s ON s.id = stack_id",
                "[unknown];f0");
}

/* A record of zeros, but for its header and its first word. */
static void add_record(struct buffer *records, uint32_t type, size_t size, uint64_t word)
{
    struct bytes out = {*records, false};
    size_t start = records->length;
    memset(buffer_reserve(&out.buffer, size), 0, size);
    out.buffer.length += size;
    bytes_set(&out, start, 8, (uint64_t)size << 48 | type);
    bytes_set(&out, start + 8, 8, word);
    *records = out.buffer;
}

static void add_attributes(struct perf_writer *writer, int count, size_t ids)
{
    for (int i = 0; i < count; i++) {
        add_record(&writer->records, RECORD_ATTRIBUTE, 8 + 64 + 8 * ids, UINT64_C(64) << 32);
    }
}

static void with_many_attributes(struct perf_writer *writer)
{
    add_attributes(writer, 65536, 0);
}

static void with_many_ids(struct perf_writer *writer)
{
    add_attributes(writer, 263, 8000);
}

/* Frees the records, of which `to` gets so many compressed copies. */
static void add_compressed(struct perf_writer *to, struct buffer *records, int copies)
{
    char packed[4096];
    size_t length = ZSTD_compress(packed, sizeof packed, records->data, records->length, 1);
    assert_false(ZSTD_isError(length));
    for (int i = 0; i < copies; i++) {
        add_record(&to->records, RECORD_COMPRESSED, 8 + length, 0);
        memcpy(to->records.data + to->records.length - length, packed, length);
    }
    buffer_free(records);
}

static void with_a_bomb(struct perf_writer *writer)
{
    struct buffer records = {0};
    for (int i = 0; i < 16; i++) {
        add_record(&records, PERF_RECORD_READ, LARGE_RECORD_BYTES, 0);
    }
    add_compressed(writer, &records, 20000);
}

/* Every block of records has an early sample and a late one. */
static void with_tangled_times(struct perf_writer *writer)
{
    struct perf_writer block = {0};
    perf_add_sample(&block, (struct perf_moment){100, 0, 10}, 1);
    add_record(&block.records, PERF_RECORD_READ, LARGE_RECORD_BYTES - 64, 0);
    perf_add_sample(&block, (struct perf_moment){200, 0, 10}, 1);
    add_record(&block.records, PERF_RECORD_READ, 64, 0);
    add_compressed(writer, &block.records, 2200);
}

static void with_a_high_cpu(struct perf_writer *writer)
{
    perf_add_sample(writer, (struct perf_moment){100, 65536, 10}, 1);
}

static const char *many_fields(void)
{
    return repeated("\tfield:char f#;\toffset:8;\tsize:1;\tsigned:0;\n", 257);
}

static void with_many_fields(struct perf_writer *writer)
{
    writer->more_fields = many_fields();
}

static void with_a_huge_format(struct perf_writer *writer)
{
    writer->more_fields = formatted("%*s", 32 * 1024 * 1024, "");
}

static void perf_data_past_a_limit_is_named(void **state)
{
    (void)state;
    static const struct {
        void (*spoil)(struct perf_writer *writer);
        int status;
        const char *message;
    } cases[] = {
        {with_many_attributes, 1, "over the limit of 65536 kinds of event"},
        {with_many_ids, 1, "and 2097152 ids"},
        {with_a_bomb, 1, "past 1 GiB plus 200 times its size"},
        {with_tangled_times, 0, "over the limit of 128 MiB"},
        {with_a_high_cpu, 0, "names a CPU over the limit of 65535"},
        {with_many_fields, 0, "over the limit of 256 fields"},
        {with_a_huge_format, 0, "over the limit of 32 MiB"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct perf_writer writer = {.is_pipe = true};
        perf_add_sched_switch(&writer, (struct perf_moment){50, 0, 0}, 10);
        cases[i].spoil(&writer);
        expect_limit(perf_write(&writer), cases[i].status, cases[i].message);
    }
}

static void binaries_past_the_limit_have_no_build_id(void **state)
{
    (void)state;
    struct perf_writer writer = {.is_pipe = true};
    /* The writer has given one already. */
    for (int number = 2; number <= 65537; number++) {
        add_record(&writer.records, RECORD_BUILD_ID, 48, 0);
        snprintf(writer.records.data + writer.records.length - 12, 12, "/%d", number);
    }
    perf_add_mapping(&writer, (struct perf_moment){50, 0, 10}, 0x1000, "/65536", 0);
    perf_add_mapping(&writer, (struct perf_moment){60, 0, 10}, 0x2000, "/65537", 0);
    expect_rows(index_trace(perf_write(&writer)),
                "SELECT fields ->> 'filename', length(fields ->> 'build_id') FROM events",
                "/65536|40; /65537|0");
}

static void losses_past_the_limit_join_the_last(void **state)
{
    (void)state;
    struct perf_writer writer = {0};
    /* Those of CPU 0 fill the list, and meet, so that they make few rows. */
    perf_add_sample(&writer, (struct perf_moment){100, 0, 10}, 1);
    for (int i = 0; i < 1048576 - 2; i++) {
        perf_add_lost(&writer, (struct perf_moment){200, 0, 10}, 1);
    }
    for (uint64_t time = 1000; time <= 4000; time += 1000) {
        perf_add_sample(&writer, (struct perf_moment){time, 1, 11}, 1);
        perf_add_lost(&writer, (struct perf_moment){time + 10, 1, 11}, 1);
        perf_add_sample(&writer, (struct perf_moment){time + 10, 1, 11}, 1);
    }
    struct db *db = index_trace(perf_write(&writer));
    expect_rows(db, "SELECT ts, dur, count FROM data_issues WHERE cpu = 1", "901|9|1; 1901|2009|3");
    expect_rows(db, "SELECT lost_events FROM trace", "1048578");
}

static void trace_dat_past_a_limit_is_named(void **state)
{
    (void)state;
    const struct {
        struct dat_form form;
        int status;
        const char *message;
    } cases[] = {
        {{.page_size = 2 * 1024 * 1024}, 1, "over the limit of 1 MiB"},
        {{.cpu = 65536}, 1, "CPU 65536 is over the limit"},
        {{.cpu = 8191, .fills_lower_cpus = true}, 0, "Indexed 49,152 events"},
        {{.cpu = 8192, .fills_lower_cpus = true}, 1, "over the limit of 8192 buffers"},
        {{.cpu = 4096, .fills_lower_cpus = true, .has_instance = true}, 1, "limit of 8192 buffers"},
        {{.more_fields = many_fields()}, 0, "over the limit of 256 fields"},
        {{.compression = "zstd", .empty_chunks = 1, .cpu = 512, .fills_lower_cpus = true},
         1,
         "limit of 512 MiB"},
        {{.compression = "zstd", .empty_chunks = 1100}, 1, "past 1 GiB plus 200 times its size"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct dat_form form = cases[i].form;
        form.version = form.compression ? 7 : 6;
        form.long_size = 8;
        expect_limit(write_tracedat(form).path, cases[i].status, cases[i].message);
    }
}

static void fields_cannot_multiply_a_record(void **state)
{
    (void)state;
    struct perf_writer writer = {
        .more_fields = repeated("\tfield:u32 f#[5];\toffset:0;\tsize:20;\tsigned:0;\n", 2),
    };
    perf_add_sched_switch(&writer, (struct perf_moment){50, 0, 9}, 10);
    expect_mention(perf_write(&writer), "f0=[300,9,9,1,10] f1=[]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_past_a_limit_is_named),
        cmocka_unit_test(text_keeps_what_does_not_fit_in_fields),
        cmocka_unit_test(the_highest_cpu_and_an_endless_stack_fit_the_caps),
        cmocka_unit_test(perf_data_past_a_limit_is_named),
        cmocka_unit_test(binaries_past_the_limit_have_no_build_id),
        cmocka_unit_test(losses_past_the_limit_join_the_last),
        cmocka_unit_test(trace_dat_past_a_limit_is_named),
        cmocka_unit_test(fields_cannot_multiply_a_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
