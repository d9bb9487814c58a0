/* Text traces as shells, editors and terminals save them give what the clean text gives. */
#include <iconv.h>
#include <stdlib.h>

#include "tests/support/program.h"
#include "tests/support/transcript.h"

#define SWITCH                                                                                    \
    "sched_switch: prev_comm=z\xc3\xa4h prev_pid=10 prev_prio=120 prev_state=D ==> next_comm=sh " \
    "next_pid=11 next_prio=120\n"

static const char *const samples[] = {
    "# tracer: nop\n#\n"
    "            z\xc3\xa4h-10      [000] .....     5.000010: sys_enter: NR 0 (3, 0, 8, 0, 0, 0)\n"
    "CPU:0 [LOST 7 EVENTS]\n"
    "            z\xc3\xa4h-10      [000] d..2.     5.000040: " SWITCH,

    "cpus=2\n"
    "              sh-11    [001]     5.000020: print: mark: \xf0\x9f\x90\xa7\n"
    "              sh-11    [001]     5.000040: sched_switch:  sh:11 [120] S ==> a:10 [120]\n",

    "z\xc3\xa4h    10 [000]     5.000010:    1003009 cpu-clock: \n"
    "\tffffffff819a01e1 walk+0x111 ([kernel.kallsyms])\n"
    "\t          401000 main+0x4 (/bin/app)\n\n"
    "z\xc3\xa4h    10 [000]     5.000040: sched:" SWITCH
    "\tffffffff810d47be schedule+0x1e ([kernel.kallsyms])\n",
};

#define MARK "\xef\xbb\xbf"
#define PROMPT \
    "\033[?2004h\033]0;me@box: ~\a\033[01;32mme@box\033(B\033[m$ cat trace\n\033[?2004l\r"

struct saving {
    const char *name;
    const char *above, *line_start, *line_end; /* the last is "\n" if NULL */
    const char *from, *to;                     /* each occurrence is replaced */
    bool lacks_last_end;
    const char *encoding;
};

static const struct saving savings[] = {
    {"CRLF", .line_end = "\r\n"},
    {"adb shell", .line_end = "\r\r\n"},
    {"CR alone", .line_end = "\r"},
    {"byte order mark", .above = MARK},
    {"trailing blanks", .line_end = " \t \n"},
    {"no final newline", .lacks_last_end = true},
    {"title", .above = "Trace of 3 May, 12:00:01\n========\n\n"},
    {"prompt", .above = "root@box:/sys/kernel/tracing# cat trace\n"},
    {"decimal comma", .from = " 5.", .to = " 5,"},
    {"PowerShell", .above = MARK, .line_end = "\r\n", .encoding = "UTF-16LE"},
    {"UTF-16BE", .above = MARK, .encoding = "UTF-16BE"},
    {"UTF-16LE with no mark", .encoding = "UTF-16LE"},
    {"UTF-16BE with no mark", .encoding = "UTF-16BE", .lacks_last_end = true},
    {"UTF-32LE", .above = MARK, .encoding = "UTF-32LE"},
    {"UTF-32BE", .above = MARK, .encoding = "UTF-32BE"},
    {"script", .above = "Script started\r\n" PROMPT, .line_end = "\r\n"},
    {"coloured lines", .line_start = "\033[32m", .line_end = "\033[0m\n"},
    {"coloured names of events", .from = "sched_switch", .to = "\033[1msched_switch\033[0m"},
    {"grep --color", .from = "120", .to = "\033[01;31m\033[K120\033[m\033[K"},
    {"all at once", .above = MARK PROMPT, .line_end = " \r\n", .encoding = "UTF-16LE"},
};

static const char *or_else(const char *text, const char *otherwise)
{
    return text ? text : otherwise;
}

static void write_encoded(const char *path, struct buffer *text, const char *encoding)
{
    iconv_t converter = iconv_open(or_else(encoding, "UTF-8"), "UTF-8");
    size_t room = 4 * text->length;
    char *encoded = xmalloc(room);
    char *end = encoded;
    assert_int_equal(iconv(converter, &(char *){text->data}, &text->length, &end, &room), 0);
    write_test_file(path, encoded, (size_t)(end - encoded));
    iconv_close(converter);
    free(encoded);
    buffer_free(text);
}

/* Always under one name, which the database has. */
static const char *save(const char *sample, struct saving saving)
{
    struct buffer text = {0};
    buffer_append_string(&text, or_else(saving.above, ""));
    for (const char *at = sample; *at; at++) {
        buffer_append_string(&text,
                             at == sample || at[-1] == '\n' ? or_else(saving.line_start, "") : "");
        if (saving.from && starts_with(at, saving.from)) {
            buffer_append_string(&text, saving.to);
            at += strlen(saving.from) - 1;
        } else if (*at != '\n') {
            buffer_append_char(&text, *at);
        } else if (at[1] || !saving.lacks_last_end) {
            buffer_append_string(&text, or_else(saving.line_end, "\n"));
        }
    }
    const char *path = scratch_path("trace.txt");
    write_encoded(path, &text, saving.encoding);
    return path;
}

static void every_way_of_saving_gives_the_same(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        const char *clean = transcribe(save(samples[i], (struct saving){0}), SHOW_ALL);
        expect_contains(clean, "sched_switch ctx.tid=1");
        assert_null(strstr(clean, "FAULT"));
        for (size_t j = 0; j < COUNT_OF(savings); j++) {
            const char *saved = transcribe(save(samples[i], savings[j]), SHOW_ALL);
            assert_string_equal(formatted("%s: %s", savings[j].name, saved),
                                formatted("%s: %s", savings[j].name, clean));
        }
    }
}

/* Long enough that characters and codes lie across the blocks in which it is copied. */
static void a_long_text_gives_the_same_database(void **state)
{
    (void)state;
    struct buffer text = {0};
    for (int i = 0; i < 3000; i++) {
        buffer_printf(&text, "sh-11 [001] 5.%06d: tick: n=%d s=\xf0\x9f\x90\xa7\xf0\x9f\x90\xa7\n",
                      i, i);
    }
    const struct saving saving = {.line_start = "\033[32m", "\033[0m\r\n", .encoding = "UTF-16LE"};
    struct db *clean = index_trace(save(buffer_string(&text), (struct saving){0}));
    expect_same_relations(clean, index_trace(save(buffer_string(&text), saving)), "'trace'");
    buffer_free(&text);
}

static void a_colour_can_begin_after_a_lines_leading_blanks(void **state)
{
    (void)state;
    static const char *const resets[] = {"\033[0m", "\033[m", "\033[39m"};
    for (size_t i = 0; i < COUNT_OF(resets); i++) {
        const char *text = formatted("    \033[32msh 11 [001] 5.0: a:tick: n=1%s\n", resets[i]);
        expect_rows(index_trace(save(text, (struct saving){0})),
                    "SELECT thread_name, fields FROM events", "sh|{\"n\":1}");
    }
}

static void a_threads_own_codes_are_kept(void **state)
{
    (void)state;
    const char *text =
        "     \033[31mx\033[0m-11 [001] 5.0: tracing_mark_write: \033[1mhello\033[0m\n";
    expect_rows(index_trace(save(text, (struct saving){0})),
                "SELECT thread_name, fields ->> 'buf' FROM events",
                "\033[31mx\033[0m|\033[1mhello\033[0m");
}

static void bad_utf16_is_marked(void **state)
{
    (void)state;
    static const char lone_half[] =
        "\xfe\xff\0a\0-\0\x31\0 \0[\0\x30\0]\0 \0\x31\0.\0\x30\0:\0 \0t\0:"
        "\0 \xd8\0\0!\0\n";
    write_test_file(scratch_path("half"), lone_half, sizeof lone_half); /* and an odd byte */
    expect_rows(index_trace(scratch_path("half")), "SELECT fields ->> 'text' FROM events",
                "\xef\xbf\xbd!");
}

static void other_utf16_beside_a_trace_is_no_trace(void **state)
{
    (void)state;
    const char *folder = new_scratch_folder();
    write_test_file(path_in(folder, "notes"), "\xff\xfeh\0i\0", 6);
    expect_contains(index_refusal(path_in(folder, "notes")), "not a trace in a known format");
    write_test_file(path_in(folder, "trace"), samples[0], strlen(samples[0]));
    expect_rows(index_trace(folder), "SELECT events FROM trace", "2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same),
        cmocka_unit_test(a_long_text_gives_the_same_database),
        cmocka_unit_test(a_colour_can_begin_after_a_lines_leading_blanks),
        cmocka_unit_test(a_threads_own_codes_are_kept),
        cmocka_unit_test(bad_utf16_is_marked),
        cmocka_unit_test(other_utf16_beside_a_trace_is_no_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
