/* The metadata and fields of CTF 1.8, on bytes that are written out here. */
#include <stdlib.h>

#include "tests/support/script.h"
#include "tests/support/transcript.h"

#define ALIASES                                             \
    "typealias integer { size = 8; } := u8;"                \
    "typealias integer { size = 16; } := u16;"              \
    "typealias integer { size = 64; } := unsigned long;"    \
    "typealias integer { size = 8; signed = true; } := s8;" \
    "typealias integer { size = 8; encoding = UTF8; } := ch;"
#define PRELUDE(order) \
    "/* CTF 1.8 */\n" ALIASES "trace { major = 1; minor = 8; byte_order = " order "; };\n"
#define EVENT(fields) "event { name = e; fields := struct { " fields " }; };\n"
#define TIMED(clock, bits)                                             \
    PRELUDE("le")                                                      \
    "clock { name = c; " clock " }; stream { event.header := struct {" \
    "integer { size = " #bits "; map = clock.c.value; } timestamp; }; };" EVENT("")

#define expect_events(metadata, hex, expected) \
    assert_string_equal(transcribe_with_both(write_raw_trace(metadata, hex), SHOW_EVENTS), expected)
#define expect_native_events(metadata, hex, expected) \
    assert_string_equal(transcribe(write_raw_trace(metadata, hex), SHOW_EVENTS), expected)

static void integers_follow_the_byte_order(void **state)
{
    (void)state;
#define FIELDS \
    EVENT("u16 a; s8 b; integer { size = 24; signed = 1; byte_order = be; } c; unsigned long d;")
    expect_events(PRELUDE("le") FIELDS, "0102 ff fffffe feffffffffffffff",
                  "0 e a=513 b=-1 c=-2 d=-2");
    expect_events(PRELUDE("be") FIELDS, "0102 80 000100 0000000100000000",
                  "0 e a=258 b=-128 c=256 d=4294967296");
}

static void bit_fields_cross_bytes(void **state)
{
    (void)state;
#define BITS                                                              \
    EVENT("integer { size = 3; } a; integer { size = 64; align = 1; } b;" \
          "integer { size = 5; signed = true; } c;")
    expect_events(PRELUDE("le") BITS, "0d00000000000000 f4", "0 e a=5 b=-9223372036854775807 c=-2");
    expect_events(PRELUDE("be") BITS, "b000000000000000 3e", "0 e a=5 b=-9223372036854775807 c=-2");
}

static void fields_are_aligned_within_the_packet(void **state)
{
    (void)state;
    expect_events(PRELUDE("le") EVENT("u8 a; integer { size = 16; align = 32; } b; string s;"
                                      "integer { size = 8; align = 16; } c;"),
                  "01 eeeeee 0200 'ab' 00 ee 03 ee  04 eeeeee 0500 00 ee 06",
                  "0 e a=1 b=2 s=ab c=3; 0 e a=4 b=5 s= c=6");
}

static void reals_have_two_sizes(void **state)
{
    (void)state;
    expect_events(PRELUDE("be") EVENT("floating_point { exp_dig = 8; mant_dig = 24; } f;"
                                      "floating_point { exp_dig = 11; mant_dig = 53; } d[1];"),
                  "3fc00000 c004000000000000", "0 e f=1.5 d=[-2.5]");
}

static void text_stops_at_nul_and_is_valid_utf8(void **state)
{
    (void)state;
    expect_events(
        PRELUDE("le") EVENT("ch _a[10]; u8 __b_length; ch _b[__b_length];"),
        "'ab' 00 ff 'junk__' 03 'xyz'  '0123456789' 00  'caf' c3a9 'tea' e282 04 5c 'xff'",
        "0 e a=ab _b_length=3 b=xyz; 0 e a=0123456789 _b_length=0 b=; "
        "0 e a=caf\xc3\xa9tea\\xe2\\x82 _b_length=4 b=\\x5cxff");
}

static void compound_fields_are_json(void **state)
{
    (void)state;
    expect_events(PRELUDE("le") EVENT("u8 n; struct { u8 _m[2][n]; string s; struct {} z; } t;"),
                  "01 07 08 'a\"' 00", "0 e n=1 t={\"m\":[[7],[8]],\"s\":\"a\\\"\",\"z\":{}}");
}

static void a_variant_is_its_selected_value(void **state)
{
    (void)state;
    static const char metadata[] =
        PRELUDE("le") "enum kind : s8 { LOW = -3 ... 1, \"TEXT\", _PAIR = 0x10 };"
                      "variant body { u8 LOW; string TEXT; struct { u8 x, y; } _PAIR; };" EVENT(
                          "enum kind k; variant body <k> v;");
    expect_native_events(metadata, "fe 09  02 'hi' 00  10 0102",
                         "0 e k=-2 v=9; 0 e k=2 v=\"hi\"; 0 e k=16 v={\"x\":1,\"y\":2}");
    /* This metadata makes libbabeltrace2 2.0.4 abort, which must not end the program. */
    const char *trace = write_raw_trace(metadata, "fe 09");
    const char *result = transcribe_paths(&trace, 1, READER_BABELTRACE, SHOW_EVENTS);
    assert_true(strstr(result, "libbabeltrace2 crashes") || strcmp(result, "0 e k=-2 v=9") == 0);
    expect_mention(write_raw_trace(metadata, "00 09 05 00"), "offset 2: a variant's selector");
}

static void lengths_come_from_any_earlier_scope(void **state)
{
    (void)state;
    expect_native_events(
        PRELUDE("le") "env { n = 1; };"
                      "stream { packet.context := struct { u8 p; };"
                      "  event.header := struct { u8 h; }; event.context := struct { u8 c; }; };"
                      "event { name = e; context := struct { u8 own; }; fields := struct {"
                      "  u8 a[stream.packet.context.p]; u8 b[stream.event.header.h]; u8 d[c];"
                      "  u8 f[event.context.own]; u8 g[env.n]; }; };",
        "01  02 00 01  0a 0b0c 0d 0e", "0 e ctx.c=0 ctx.own=1 a=[10] b=[11,12] d=[] f=[13] g=[14]");
}

static void declarations_take_every_form(void **state)
{
    (void)state;
    expect_native_events(PRELUDE("le") "// a comment\ntypedef u8 pair[2]; typealias u16 := int;"
                                       "callsite { name = \"e\"; line = 3; };"
                                       "event { name = \"a\\x3ab\"; stream_id = 07; loglevel = -1;"
                                       "  fields := struct { typealias s8 := u8; u8 a; pair b;"
                                       "                     enum { X } c; } align(8); };"
                                       "stream { id = 7; };",
                         "ff 01ff 0500", "0 a:b a=-1 b=[1,255] c=5");
}

static void clocks_are_scaled_offset_and_extended(void **state)
{
    (void)state;
    const char *trace =
        write_raw_trace(TIMED("freq = 1000; offset_s = 5; offset = 1500;", 8), "01 ff 02 02");
    assert_string_equal(transcribe_with_both_until_2_1(trace, SHOW_EVENTS),
                        "6501000000 e; 6755000000 e; 6758000000 e; 6758000000 e");
    expect_native_events(TIMED("freq = 3; offset = -1;", 16), "0100 0500", "-1 e; 1333333332 e");
    expect_native_events(TIMED("offset_s = 1351530929945824323;", 8), "07", "7 e");
}

static void saved_metadata_opens_as_clean_metadata_does(void **state)
{
    (void)state;
#define CLEAN ALIASES "trace { byte_order = le; };\r\n" EVENT("u8 a;")
    const char *const forms[] = {CLEAN, "\xef\xbb\xbf" CLEAN, CLEAN "\x1a", CLEAN "%",
                                 "// a lone CR\r" CLEAN};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        assert_string_equal(transcribe(write_raw_trace(forms[i], "07"), SHOW_ALL),
                            "0 BEGIN; 0 e a=7");
    }
    expect_mention(write_raw_trace("\xff\xfe/", "c11ffcc1"), "the text is in UTF-16");
}

static void bad_metadata_names_its_line(void **state)
{
    (void)state;
    expect_mention(write_raw_trace("/* CTF 1.8 */\ntrace {\nmajor = 1 };", "00"),
                   "/metadata, line 3, offset 32: expected ';' before '}'");
    expect_mention(write_raw_trace("/* CTF 1.8 */\xc2\xa0trace {", "00"),
                   "before '\xc2\xa0trace', which is not ASCII");
    expect_mention(write_raw_trace(PRELUDE("le") EVENT("u8\xc2\xa0x y;"), "00"),
                   "it has a no-break space");
    expect_mention(write_raw_trace(PRELUDE("le") EVENT("u9 a;"), "00"),
                   "type 'u9' is not declared");
    expect_mention(write_raw_trace(PRELUDE("le") EVENT("integer { size = 65; } a;"), "00"),
                   "1 to 64 bits");
    expect_mention(write_raw_trace(PRELUDE("le") EVENT("struct { u8 a; } align(3) s;"), "00"),
                   "power of two");
    expect_mention(write_raw_trace(PRELUDE("le") EVENT("u8 a[nowhere];"), "00"),
                   "the length or selector of field 'a' is not found");
    expect_mention(write_raw_trace(TIMED("freq = 0;", 8), "00"), "frequency of 0");
    expect_mention(write_raw_trace(ALIASES EVENT("u8 a;"), "00"), "there is no trace block");
}

static void fields_of_no_width_cannot_stall_the_reader(void **state)
{
    (void)state;
    expect_mention(write_raw_trace(PRELUDE("le") EVENT(""), "00"), "an event takes up no space");
    expect_mention(write_raw_trace(PRELUDE("le") EVENT("u8 a; struct {} b[9999][9999];"), "00"),
                   "more than 1024 fields of no width");
    expect_mention(
        write_raw_trace(PRELUDE("le") EVENT("unsigned long n; u8 a[n];"), "ffffffffffffffff"),
        "more than 16777216 elements");
}

static void aliases_cannot_multiply_without_bound(void **state)
{
    (void)state;
    struct buffer metadata = {0};
    buffer_append_string(&metadata, PRELUDE("le") "typedef u8 t0;");
    for (int i = 0; i < 40; i++) {
        buffer_printf(&metadata, "typedef struct { t%d a, b; } t%d;", i, i + 1);
    }
    buffer_append_string(&metadata, EVENT("t40 x;"));
    const char *trace = write_raw_trace(buffer_string(&metadata), "00");
    assert_non_null(strstr(transcribe_paths(&trace, 1, READER_BABELTRACE, SHOW_ALL),
                           "a type has more than 100000 fields"));
    expect_mention(trace, "a type has more than 100000 fields");
    buffer_free(&metadata);
}

static void deep_nesting_is_read_by_both(void **state)
{
    (void)state;
    enum {
        DEPTH = 127
    };
    struct buffer metadata = {0};
    buffer_append_string(&metadata, PRELUDE("le") "event { name = e; fields := struct {");
    for (int i = 0; i < 2 * DEPTH; i++) {
        buffer_append_string(&metadata, i < DEPTH    ? "struct {"
                                        : i == DEPTH ? "u8 x; } s;"
                                                     : "} s;");
    }
    buffer_append_string(&metadata, "}; };");
    const char *trace = write_raw_trace(buffer_string(&metadata), "2a");
    const char *transcript = transcribe_with_both(trace, SHOW_ALL);
    assert_true(starts_with(transcript, "0 BEGIN; 0 e s={\"s\":"));
    assert_non_null(strstr(transcript, "{\"x\":42}"));
    buffer_free(&metadata);
}

static void an_event_may_be_larger_than_the_window(void **state)
{
    (void)state;
    enum {
        LENGTH = 700000
    };
    char *bytes = xcalloc(1, LENGTH + 5);
    memset(bytes, 'x', LENGTH);
    memcpy(bytes + LENGTH + 1, "\1y\0\2", 4); // NOLINT(bugprone-not-null-terminated-result)
    const char *trace = write_raw_trace(PRELUDE("le") EVENT("string s; u8 n;"), "");
    write_test_file(path_in(trace, "stream"), bytes, LENGTH + 5);
    free(bytes);
    const char *transcript = transcribe_with_both(trace, SHOW_EVENTS);
    assert_string_equal(transcript + strlen("0 e s=") + LENGTH, " n=1; 0 e s=y n=2");
}

static void every_lttng_layout_gives_the_same_events(void **state)
{
    (void)state;
    static const char *const settings[] = {"@compact_headers;", "@big_endian;",
                                           "@metadata packets;", "@metadata ctf2;",
                                           "@tracer 2.5.0;"};
    for (unsigned chosen = 0; chosen < 1U << COUNT_OF(settings); chosen++) {
        struct buffer script = {0};
        for (size_t i = 0; i < COUNT_OF(settings); i++) {
            buffer_append_string(&script, chosen >> i & 1 ? settings[i] : "");
        }
        /* The steps wrap a 27-bit and a 32-bit timestamp, and then need a full one. */
        buffer_append_string(&script, "@context tid:s32; 0 cpu0 a ctx.tid=7 comm=sh n:s16=-2;"
                                      "130000000 cpu0 b l:sequence=[1,2]; 260000000 cpu0 c;"
                                      "4400000000 cpu0 c; 8600000000 cpu0 c; 99000000000 cpu0 c");
        assert_string_equal(transcribe(write_script(buffer_string(&script)), SHOW_ALL),
                            "0 cpu0 BEGIN; 0 cpu0 a ctx.tid=7 comm=sh n=-2; "
                            "130000000 cpu0 b ctx.tid=7 _l_length=2 l=[1,2]; "
                            "260000000 cpu0 c ctx.tid=7; 4400000000 cpu0 c ctx.tid=7; "
                            "8600000000 cpu0 c ctx.tid=7; 99000000000 cpu0 c ctx.tid=7");
        buffer_free(&script);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_follow_the_byte_order),
        cmocka_unit_test(bit_fields_cross_bytes),
        cmocka_unit_test(fields_are_aligned_within_the_packet),
        cmocka_unit_test(reals_have_two_sizes),
        cmocka_unit_test(text_stops_at_nul_and_is_valid_utf8),
        cmocka_unit_test(compound_fields_are_json),
        cmocka_unit_test(a_variant_is_its_selected_value),
        cmocka_unit_test(lengths_come_from_any_earlier_scope),
        cmocka_unit_test(declarations_take_every_form),
        cmocka_unit_test(clocks_are_scaled_offset_and_extended),
        cmocka_unit_test(saved_metadata_opens_as_clean_metadata_does),
        cmocka_unit_test(bad_metadata_names_its_line),
        cmocka_unit_test(fields_of_no_width_cannot_stall_the_reader),
        cmocka_unit_test(aliases_cannot_multiply_without_bound),
        cmocka_unit_test(deep_nesting_is_read_by_both),
        cmocka_unit_test(an_event_may_be_larger_than_the_window),
        cmocka_unit_test(every_lttng_layout_gives_the_same_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
