/* CTF that is past a limit, or made to be slow, under caps on memory and time. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/program.h"
#include "tests/support/raw_ctf2.h"
#include "tests/support/script.h"

#define TSDL                                                  \
    "/* CTF 1.8 */ typealias integer { size = 8; } := u8;"    \
    "typealias integer { size = 8; encoding = UTF8; } := ch;" \
    "typealias integer { size = 32; } := u32;"                \
    "trace { byte_order = le; packet.header := struct { u32 magic; }; };\n"
#define FIELDS TSDL "event { name = e; fields := struct { u8 n;"
#define END "}; };"
#define MAGIC "\xc1\x1f\xfc\xc1"

/* Some text, so many times. In it # is the count, @ is 1,000 letters, ~ is NUL and ' is ". */
struct run {
    const char *text;
    int times;
};

enum {
    MAX_RUNS = 5,
    LONG_NAME_BYTES = 1000,
};

struct limit_case {
    const char *message;
    struct run metadata[MAX_RUNS];
    struct run stream[MAX_RUNS]; /* after the magic number */
};

static void append_run(struct buffer *out, struct run run)
{
    for (int i = 0; i < run.times; i++) {
        for (const char *at = run.text; *at; at++) {
            if (*at == '#') {
                buffer_append_integer(out, i);
            } else if (*at == '@') {
                memset(buffer_reserve(out, LONG_NAME_BYTES), 'x', LONG_NAME_BYTES);
                out->length += LONG_NAME_BYTES;
            } else {
                buffer_append(out, *at == '\'' ? "\"" : *at == '~' ? "" : at, 1);
            }
        }
    }
}

static void write_runs(const char *path, const char *start, const struct run *runs)
{
    struct buffer out = {0};
    buffer_append_string(&out, start);
    for (size_t i = 0; i < MAX_RUNS && runs[i].text; i++) {
        append_run(&out, runs[i]);
    }
    write_test_file(path, out.data, out.length);
    buffer_free(&out);
}

/* No case has an event that can be read. */
static void expect_refusals(const struct limit_case *cases, size_t count)
{
    const char *trace = new_scratch_folder();
    for (size_t i = 0; i < count; i++) {
        write_runs(path_in(trace, "metadata"), "", cases[i].metadata);
        write_runs(path_in(trace, "stream"), MAGIC, cases[i].stream);
        expect_limit(trace, 1, cases[i].message);
    }
}

static const char too_deep[] = "types are nested more than 128 deep";
static const char too_many_parts[] = "more than 1000000 types, names and attributes";

static void tsdl_past_a_limit_is_refused(void **state)
{
    (void)state;
    static const struct limit_case cases[] = {
        {too_deep,
         .metadata = {{FIELDS, 1}, {"struct {", 128}, {"u8 x;", 1}, {"} s;", 128}, {END, 1}}},
        {too_deep,
         .metadata = {{FIELDS END "\nbad;\nevent { fields := ", 1}, {"struct {", 100000}}},
        {too_deep, .metadata = {{FIELDS "u8 a", 1}, {"[1]", 100000}}},
        {too_deep, .metadata = {{TSDL, 1}, {"enum :", 100000}}},
        {too_deep, .metadata = {{TSDL, 1}, {"typedef struct { u8 x; } u8;", 1000}}},
        {"a type has more than 100000 fields",
         .metadata = {{TSDL, 1}, {"typedef struct { u8 a, b; } u8;", 60}}},
        {"a name is longer than 1024 bytes", .metadata = {{FIELDS "u8 @@;" END, 1}}},
        {"a name is longer than 1024 bytes", .metadata = {{TSDL "event { name = @@; };", 1}}},
        {"is larger than the limit of 32 MiB", .metadata = {{FIELDS END, 1}, {"//@\n", 34000}}},
        {too_many_parts, .metadata = {{FIELDS, 1}, {"u8 a[1][1][1][1][1][1][1][1];", 110000}}},
        {too_many_parts, .metadata = {{TSDL "env {", 1}, {"a=1;", 1100000}}},
        {too_many_parts, .metadata = {{FIELDS "u8 a[", 1}, {"a.", 1100000}, {"a];", 1}}},
        {"more than 100000 kinds of event",
         .metadata = {{TSDL, 1}, {"event{name=e;id=#;};", 100001}}},
        {"the events have more than 1000000 fields",
         .metadata = {{TSDL "struct s {", 1},
                      {"u8 a#;", 10000},
                      {"};", 1},
                      {"event{name=e;id=#;fields:=struct s;};", 10000}}},
        {"fields take more than 32 MiB",
         .metadata = {{TSDL "struct s {", 1},
                      {"u8 @#;", 1000},
                      {"};", 1},
                      {"event{name=e;id=#;fields:=struct s;};", 1000}}},
    };
    expect_refusals(cases, COUNT_OF(cases));
}

static void json_past_a_limit_is_refused(void **state)
{
    (void)state;
    static const struct limit_case cases[] = {
        {too_deep, .metadata = {{PREAMBLE "\x1e", 1}, {"[", 100000}}},
        {too_deep,
         .metadata = {{PREAMBLE, 1},
                      {FRAGMENT("field-class-alias",
                                "'name':'u8','field-class':" STRUCTURE(MEMBER("a", "'u8'"))),
                       1000}}},
        {"a fragment has more than 250000 values",
         .metadata = {{PREAMBLE "\x1e[", 1}, {"{},", 3000000}}},
        {"more than 100000 kinds of event",
         .metadata = {{PAYLOAD(""), 1}, {FRAGMENT("event-record-class", "'id':1#"), 100000}}},
    };
    expect_refusals(cases, COUNT_OF(cases));
}

static void an_event_past_a_limit_is_damage(void **state)
{
    (void)state;
    static const char too_many_empty[] = "more than 1024 fields of no width";
    static const struct limit_case cases[] = {
        {"an event is larger than 16 MiB", {{FIELDS "string s;" END, 1}}, {{"@", 17000}}},
        {"an event's values take more than 64 MiB",
         {{FIELDS "struct { u8 @; } a[70000];" END, 1}},
         {{"1", 70001}}},
        {"more than 16777216 elements", {{FIELDS "u32 l; u8 a[l];" END, 1}}, {{"\xff", 5}}},
        {too_many_empty, {{FIELDS "struct {} a[9999999][9999999];" END, 1}}, {{"1", 1}}},
        {too_many_empty, {{FIELDS, 1}, {"ch a#[0];", 1025}, {END, 1}}, {{"1", 1}}},
        {too_many_empty, {{FIELDS, 1}, {"ch a#[n];", 1025}, {END, 1}}, {{"~", 1}}},
        {"has more than 1024 choices",
         {{FIELDS "enum : u32 {", 1}, {"a,", 1025}, {"} k; variant <k> { u8 a; } v;" END, 1}},
         {{"1", 9}}},
        {"is in more than 1024 places",
         {{FIELDS "variant <n> {", 1}, {"struct { u8 l; } a#;", 1025}, {"} v; u8 a[v.l];" END, 1}},
         {{"1", 9}}},
        {"come to more than 1000000 fields",
         {{FIELDS, 1}, {"u8 a#[n];", 40000}, {END, 1}},
         {{"1", 1}}},
        {"a power of two, up to 1048576",
         .metadata = {{FIELDS "struct { u8 a; } align(2097152) s;" END, 1}}},
        {"must have 32 or 64 bits",
         .metadata = {{FIELDS "floating_point { exp_dig = 15; mant_dig = 113; } f;" END, 1}}},
        {"CPU number 65536 is over the limit of 65535",
         {{FIELDS END "stream { packet.context := struct { u32 cpu_id; }; };", 1}},
         {{"~~\1~1", 1}}},
    };
    expect_refusals(cases, COUNT_OF(cases));
}

static void damage_takes_linear_time(void **state)
{
    (void)state;
    /* A sanitizer checks all that a search might read, which is itself quadratic here. */
    if (IS_SANITIZED) {
        skip();
    }
    static const struct limit_case cases[] = {
        /* Each packet of metadata claims all the rest of the file. */
        {"offset 0: the file ends inside a packet",
         .metadata =
             {{"\x57\x1d\xd1\x75____________________\xf8\xff\xff\x7f\xf8\xff\xff\x7f~~~\1\x08",
               100000}}},
        /* Each statement fails only at the end of the file. */
        {"line 100002", .metadata = {{TSDL, 1}, {"event { /*\n", 100000}, {"*/ ?", 1}}},
        /* Each packet's context, or its first event, runs to the end of the file. */
        {"the file ends inside a packet",
         {{FIELDS END "stream { packet.context := struct { string s; }; };", 1}},
         {{MAGIC, 1000000}}},
        {"the file ends inside a packet", {{FIELDS "string s;" END, 1}}, {{MAGIC, 1000000}}},
    };
    expect_refusals(cases, COUNT_OF(cases));

    const char *trace = write_raw_trace(FIELDS "string s;" END, "");
    write_runs(path_in(trace, "stream"), MAGIC,
               (struct run[MAX_RUNS]){{"1a~", 1}, {MAGIC, 100000}});
    expect_limit(trace, 0, "given up, after reading more than 16 times the file's size");
}

static void the_highest_cpu_is_read(void **state)
{
    (void)state;
    const char *trace = write_raw_trace(
        FIELDS END "stream { packet.context := struct { u32 cpu_id; }; };", "c11ffcc1 ffff0000 07");
    expect_limit(trace, 0, "Indexed 1 event");
}

static void many_ruined_files_take_linear_time(void **state)
{
    (void)state;
    const char *trace = write_script("@channel c; 0 cpu0 a");
    const char *ruined = path_in(trace, "d_0");
    write_test_file(ruined, "ruined", strlen("ruined"));
    for (int i = 1; i < 10000; i++) {
        char *path = xasprintf("%s/d_%d", trace, i);
        assert_int_equal(link(ruined, path), 0);
        free(path);
    }
    expect_limit(trace, 0, "there is more damage");
}

/* Links to one that leads nowhere are the quickest to make and to read. */
static void add_stream_files(const char *trace, int first, int count)
{
    const int links_per_file = 10000;
    int folder = open(trace, O_DIRECTORY | O_CLOEXEC);
    char original[16];
    for (int i = 0; i < count; i++) {
        char name[sizeof original];
        snprintf(name, sizeof name, "d_%d", first + i);
        if (i % links_per_file == 0) {
            memcpy(original, name, sizeof name);
            assert_int_equal(symlinkat("absent", folder, name), 0);
        } else {
            assert_int_equal(linkat(folder, original, folder, name, 0), 0);
        }
    }
    close(folder);
}

static void too_many_files_are_refused(void **state)
{
    (void)state;
    const char *top = new_scratch_folder();
    const char *large = path_in(top, "a");
    const char *small = path_in(top, "b");
    write_script_to(large, "0 cpu0 a");
    write_script_to(small, "0 cpu0 a");
    add_stream_files(large, 0, 199990);
    add_stream_files(small, 0, 10);
    expect_limit(top, 1, "there are more than 200000 stream files");
    add_stream_files(large, 199990, 10);
    expect_limit(top, 0, "has more than 200000 entries");
}

static void a_trace_too_deep_to_be_searched_is_told_of(void **state)
{
    (void)state;
    const char *top = new_scratch_folder();
    const char *folder = top;
    for (int i = 0; i < 64; i++) {
        folder = path_in(folder, "d");
        assert_int_equal(mkdir(folder, 0755), 0);
    }
    write_script_to(path_in(folder, "trace"), "0 cpu0 a");
    expect_limit(top, 1, "a folder more than 64 deep was not searched");
    expect_limit(path_in(top, "d"), 0, "Indexed 1 event");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tsdl_past_a_limit_is_refused),
        cmocka_unit_test(json_past_a_limit_is_refused),
        cmocka_unit_test(an_event_past_a_limit_is_damage),
        cmocka_unit_test(damage_takes_linear_time),
        cmocka_unit_test(the_highest_cpu_is_read),
        cmocka_unit_test(many_ruined_files_take_linear_time),
        cmocka_unit_test(too_many_files_are_refused),
        cmocka_unit_test(a_trace_too_deep_to_be_searched_is_told_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
