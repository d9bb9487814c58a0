/* Perfetto traces past the limits, and small ones that would be costly, under caps. */
#include <zstd.h>

#include "common/perfetto_fields.h"
#include "common/protobuf.h"
#include "tests/support/perfetto_writer.h"
#include "tests/support/program.h"
#include "tests/support/transcript.h"

enum {
    MEBIBYTE = 1024 * 1024,
};

static void append_hex(struct buffer *out, const char *hex, size_t times)
{
    struct text bytes = contents_of(perfetto_write(hex));
    while (times-- > 0) {
        buffer_append(out, bytes.data, bytes.length);
    }
}

static void append_zeros(struct buffer *out, size_t length)
{
    memset(buffer_reserve(out, length), 0, length);
    out->length += length;
}

/* Makes all that is in the buffer one field. */
static void wrap(struct buffer *contents, unsigned field)
{
    struct buffer out = {0};
    size_t start = proto_begin(&out, field);
    buffer_append(&out, contents->data, contents->length);
    proto_end(&out, start);
    buffer_free(contents);
    *contents = out;
}

static void compress_packets(struct buffer *packets, size_t copies)
{
    struct buffer out = {0};
    size_t room = ZSTD_compressBound(packets->length);
    out.length = ZSTD_compress(buffer_reserve(&out, room), room, packets->data, packets->length, 1);
    wrap(&out, PACKET_ZSTD);
    wrap(&out, TRACE_PACKET);
    for (packets->length = 0; copies > 0; copies--) {
        buffer_append(packets, out.data, out.length);
    }
    buffer_free(&out);
}

static void long_packet(struct buffer *out)
{
    append_zeros(out, 32 * MEBIBYTE + 1);
    wrap(out, TRACE_PACKET);
}

static void long_expansion(struct buffer *out)
{
    long_packet(out);
    compress_packets(out, 1);
}

static void many_expansions(struct buffer *out)
{
    append_zeros(out, 16 * MEBIBYTE);
    compress_packets(out, 200);
}

static void nested_expansion(struct buffer *out)
{
    append_hex(out, BUNDLE(0, perfetto_switch(1000, 0, 7)), 1);
    compress_packets(out, 1);
    compress_packets(out, 1);
}

static void high_cpu(struct buffer *out)
{
    append_hex(out, BUNDLE(4096, perfetto_switch(1000, 0, 7)), 1);
}

static void wrap_as_compact(struct buffer *out)
{
    wrap(out, BUNDLE_COMPACT);
    wrap(out, PACKET_BUNDLE);
    wrap(out, TRACE_PACKET);
}

static void many_names(struct buffer *out)
{
    append_hex(out, hex_string(COMPACT_NAME, ""), 65537);
    wrap_as_compact(out);
}

static void long_name(struct buffer *out)
{
    append_hex(out, hex_string(COMPACT_NAME, formatted("%256s", "")), 1);
    wrap_as_compact(out);
}

static void wide_disorder(struct buffer *out)
{
    for (int i = 0; i < 5; i++) {
        struct buffer bundle = {0};
        append_zeros(&bundle, 30 * MEBIBYTE);
        wrap(&bundle, 99);
        append_hex(&bundle, perfetto_switch(900 - i, 0, 7), 1);
        wrap(&bundle, PACKET_BUNDLE);
        wrap(&bundle, TRACE_PACKET);
        compress_packets(&bundle, 1);
        buffer_append(out, bundle.data, bundle.length);
        buffer_free(&bundle);
    }
}

static void many_trees_in_one_packet(struct buffer *out)
{
    append_hex(out, MESSAGE(PACKET_PROCESS_TREE, ""), 500000);
    wrap(out, TRACE_PACKET);
}

static void limits_are_named_in_little_memory_and_time(void **state)
{
    (void)state;
    static const struct {
        void (*write)(struct buffer *out);
        int status;
        const char *message;
    } cases[] = {
        {long_packet, 0, "a packet is over the limit of 32 MiB"},
        {long_expansion, 0, "a packet is over the limit of 32 MiB"},
        {many_expansions, 1, "the limit of 256 MiB plus 200 times its size"},
        {nested_expansion, 0, "the limit of one level"},
        {high_cpu, 0, "a CPU number is over the limit of 4,095"},
        {many_names, 0, "the limit of 65,536 names of 255 bytes"},
        {long_name, 0, "the limit of 65,536 names of 255 bytes"},
        {wide_disorder, 1, "to put events in order are over the limit of 128 MiB"},
        {many_trees_in_one_packet, 0, ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer trace = {0};
        struct buffer rest = {0};
        append_hex(&trace, BUNDLE(0, perfetto_switch(1000, 0, 7)), 2);
        cases[i].write(&rest);
        buffer_append(&trace, rest.data, rest.length);
        write_test_file(scratch_path("trace"), trace.data, trace.length);
        buffer_free(&trace);
        buffer_free(&rest);
        expect_limit(scratch_path("trace"), cases[i].status, cases[i].message);
    }
}

static const char *described_event(const char *description)
{
    const char *hex = BUNDLE(0, MESSAGE(11, hex_number(1, 65536), MESSAGE(2, description)),
                             perfetto_event(1000, 7, MESSAGE(65536, hex_number(1, 4))));
    return query_rows(index_trace(perfetto_write(hex)), "SELECT name, fields FROM events");
}

static void an_event_past_the_limits_is_kept_by_number(void **state)
{
    (void)state;
    const char *by_number = "ftrace_event_65536|{\"by_number\":{\"1\":4}}";
    const char *fields = hex_string(1, "wide");
    for (int number = 1; number <= 64; number++) {
        fields = ALL(fields, MESSAGE(2, hex_string(1, "a"), hex_number(3, number)));
    }
    assert_string_equal(described_event(fields), "wide|{\"a\":4}");
    assert_string_equal(described_event(ALL(fields, MESSAGE(2, hex_number(3, 65)))), by_number);

    const char *long_name = hex_string(1, formatted("%256s", ""));
    const char *first = MESSAGE(2, hex_number(3, 1));
    assert_string_equal(described_event(ALL(long_name, first)), by_number);
    assert_string_equal(described_event(MESSAGE(2, long_name, hex_number(3, 1))), by_number);
    assert_string_equal(described_event(ALL(first, first)), by_number);
    const char *padding = hex_string(9, formatted("%4096s", ""));
    assert_string_equal(described_event(ALL(hex_string(1, "long"), first, padding)), by_number);
}

static void descriptions_past_the_limit_are_left_out(void **state)
{
    (void)state;
    struct buffer bundle = {0};
    const char *description = MESSAGE(2, hex_string(1, "told"), MESSAGE(2, hex_number(3, 1)));
    for (unsigned number = 70001; number <= 74097; number++) {
        buffer_append_string(&bundle, MESSAGE(11, hex_number(1, number), description));
    }
    const char *hex = BUNDLE(0, buffer_string(&bundle), perfetto_event(1000, 7, MESSAGE(74096, "")),
                             perfetto_event(2000, 7, MESSAGE(74097, "")));
    buffer_free(&bundle);
    expect_rows(index_trace(perfetto_write(hex)), "SELECT name FROM events ORDER BY id",
                "told; ftrace_event_74097");
}

static void too_many_overlapping_runs_come_late(void **state)
{
    (void)state;
    const char *bundles = "";
    for (unsigned run = 0; run <= 16; run++) {
        bundles =
            ALL(bundles, BUNDLE(0, perfetto_switch(2000 - run, 0, 7), perfetto_switch(3000, 7, 0)));
        expect_rows(index_trace(perfetto_write(bundles)),
                    "SELECT count(*) > 0 FROM data_issues WHERE kind = 'time_order'",
                    run < 16 ? "0" : "1");
    }
}

static void types_past_the_limit_share_one(void **state)
{
    (void)state;
    struct buffer trace = {0};
    for (unsigned number = 1000; number < 4000; number++) {
        size_t event = proto_begin(&trace, BUNDLE_EVENT);
        proto_integer(&trace, FTRACE_TIME, number);
        proto_string(&trace, number, "");
        proto_end(&trace, event);
    }
    wrap(&trace, PACKET_BUNDLE);
    wrap(&trace, TRACE_PACKET);
    write_test_file(scratch_path("types"), trace.data, trace.length);
    buffer_free(&trace);
    const char *events = transcribe(scratch_path("types"), SHOW_EVENTS);
    expect_contains(events, "ftrace_event_3047 ");
    expect_contains(events, "ftrace_event ");
    assert_null(strstr(events, "ftrace_event_3048"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(limits_are_named_in_little_memory_and_time),
        cmocka_unit_test(an_event_past_the_limits_is_kept_by_number),
        cmocka_unit_test(descriptions_past_the_limit_are_left_out),
        cmocka_unit_test(too_many_overlapping_runs_come_late),
        cmocka_unit_test(types_past_the_limit_share_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
