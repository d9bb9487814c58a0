/* The field classes of CTF 2. */
#include "tests/support/raw_ctf2.h"

#define expect_events(metadata, hex, expected) \
    assert_string_equal(transcribe(write_raw_ctf2(metadata, hex), SHOW_EVENTS), expected)
#define expect_field(class, hex, expected) \
    expect_events(PAYLOAD(MEMBER("_v", class)), hex, "0 e _v=" expected)

static void fixed_length_classes_are_numbers(void **state)
{
    (void)state;
    expect_field(FIXED("boolean", 16, ""), "0080", "1");
    expect_field(FIXED("bit-array", 16, ""), "0180", "32769");
    expect_field(FIXED("bit-map", 8, ",'flags':{'a':[[0,0]]}"), "03", "3");
    expect_field(FIXED("signed-integer", 8, ",'bit-order':'last-to-first'"), "03", "-64");
    expect_field(FIXED("floating-point-number", 32, ""), "0000c03f", "1.5");
    expect_field(FIXED("unsigned-integer", 5, ""), "ff", "31");
}

static void variable_length_integers_are_leb128(void **state)
{
    (void)state;
#define UNSIGNED "{'type':'variable-length-unsigned-integer'}"
    expect_field(UNSIGNED, "e58e26", "624485");
    expect_field(UNSIGNED, "ffffffffffffffffff01", "-1");
    expect_field("{'type':'variable-length-signed-integer'}", "c0bb78", "-123456");
    expect_mention(write_raw_ctf2(PAYLOAD(MEMBER("v", UNSIGNED)), "8080808080808080808001"),
                   "more than 64 bits");
}

static void strings_of_any_encoding_become_utf8(void **state)
{
    (void)state;
    expect_field("{'type':'null-terminated-string','encoding':'utf-16le'}", "4100 3dd8 00de 0000",
                 "A\xf0\x9f\x98\x80");
    expect_field("{'type':'null-terminated-string','encoding':'utf-16be'}", "d800 00e9 0000",
                 "\xef\xbf\xbd\xc3\xa9");
    expect_field("{'type':'static-length-string','length':12,'encoding':'utf-32be'}",
                 "000020ac 00000000 00000041", "\xe2\x82\xac");
    expect_field("{'type':'static-length-blob','length':2}", "ff00", "[255,0]");
}

static void options_are_selected_by_number(void **state)
{
    (void)state;
#define BY_K "'selector-field-location':{'path':['k']}"
#define OPTION(ranges, class) "{'selector-field-ranges':" ranges ",'field-class':" class "}"
#define OPTIONS OPTION("[[0,0],[5,9]]", "'u8'") "," OPTION("[[1,4]]", STRUCTURE(""))
    expect_events(
        PAYLOAD(BYTE("k") MEMBER("v", "{'type':'variant'," BY_K ",'options':[" OPTIONS "]}")),
        "07 2a 02", "0 e k=7 v=42; 0 e k=2 v={}");
    expect_events(PAYLOAD(MEMBER("k", FIXED("boolean", 8, "")) "," MEMBER(
                      "v", "{'type':'optional','field-class':'u8'," BY_K "}")),
                  "00 08 2a", "0 e k=0 v=null; 0 e k=1 v=42");
}

static void locations_go_up_and_through_variants(void **state)
{
    (void)state;
#define TEXT(location) "{'type':'dynamic-length-string','length-field-location':" location "}"
    expect_events(PAYLOAD(BYTE("n") MEMBER(
                      "s", STRUCTURE(MEMBER("t", TEXT("{'path':['x',null,null,'n']}"))))),
                  "02 'ab'", "0 e n=2 s={\"t\":\"ab\"}");
    expect_mention(
        write_raw_ctf2(
            PAYLOAD(BYTE("n") MEMBER("s", STRUCTURE(MEMBER("t", TEXT("{'path':['n']}"))))), "00"),
        "field 't' is not found");
#define NARROW OPTION("[[0,0]]", STRUCTURE(MEMBER("n", "'u8'")))
#define WIDE OPTION("[[1,1]]", STRUCTURE(MEMBER("n", FIXED("unsigned-integer", 16, ""))))
#define EITHER MEMBER("v", "{'type':'variant'," BY_K ",'options':[" NARROW "," WIDE "]}")
    expect_events(PAYLOAD(BYTE("k") EITHER "," MEMBER(
                      "t", TEXT("{'origin':'event-record-payload','path':['v','n']}"))),
                  "01 0200 'ab' 00 01 'c'", "0 e k=1 v={\"n\":2} t=ab; 0 e k=0 v={\"n\":1} t=c");
}

static void roles_take_the_place_of_names(void **state)
{
    (void)state;
#define CLOCK "'id':'c','frequency':1000,'offset-from-origin':{'seconds':2,'cycles':1}"
#define WHEN MEMBER("when", FIXED("unsigned-integer", 8, ",'roles':['default-clock-timestamp']"))
#define STREAM \
    "'default-clock-class-id':'c','event-record-header-field-class':" STRUCTURE(BYTE("id") WHEN)
    expect_events(PREAMBLE FRAGMENT("clock-class", CLOCK) FRAGMENT("data-stream-class", STREAM)
                      EVENT(""),
                  "09 ff 09 00", "2256000000 e; 2257000000 e");
}

static void what_is_not_understood_is_named(void **state)
{
    (void)state;
    expect_mention(write_raw_ctf2(FRAGMENT("preamble", "'version':2,'extensions':{'x':{}}"), ""),
                   "metadata, offset 0: 'extensions' are declared");
    expect_mention(write_raw_ctf2(FRAGMENT("trace-class", "'name':'x'"), ""), "must come first");
    expect_mention(write_raw_ctf2(PAYLOAD(MEMBER("v", FIXED("unsigned-enumeration", 8, ""))), ""),
                   "it may be from a draft");
    expect_mention(write_raw_ctf2(PAYLOAD(MEMBER("v", "'u9'")), ""),
                   "'u9' is not a declared alias");
    const char *cut = write_raw_ctf2(PAYLOAD(MEMBER("v", "'u8'")) "\x1e{'type':'eve", "05");
    expect_mention(cut, "it is cut short); 0 BEGIN; 0 e v=5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fixed_length_classes_are_numbers),
        cmocka_unit_test(variable_length_integers_are_leb128),
        cmocka_unit_test(strings_of_any_encoding_become_utf8),
        cmocka_unit_test(options_are_selected_by_number),
        cmocka_unit_test(locations_go_up_and_through_variants),
        cmocka_unit_test(roles_take_the_place_of_names),
        cmocka_unit_test(what_is_not_understood_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
