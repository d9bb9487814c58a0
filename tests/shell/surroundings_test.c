/* Any name for a file or folder, any locale and any way of saving a script give the same result. */
#include <iconv.h>
#include <locale.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "tests/support/console.h"
#include "tests/support/transcript.h"
#include "tests/support/with_helpers.h"

#define STORY "0 cpu0 sw 0>10; 1500000 cpu0 sw 10>20; 4000000 cpu0 sw 20>0"
#define QUESTION "SELECT fmt_dur(max(cpu_dur)) AS d, 1.5 * 3 AS r, 'é' AS t FROM threads"
#define ANSWER "d,r,t\n2.50 ms,4.5,é\n"

enum {
    MAX_WORDS = 8,
};

static void run_tool(const char *const *words)
{
    pid_t child = 0;
    assert_int_equal(posix_spawnp(&child, words[0], NULL, NULL, (char *const *)words, environ), 0);
    assert_int_equal(await_program(child), 0);
}

/* An @ stands for the name. */
static const char *with_name(const char *pattern, const char *name)
{
    const char *mark = pattern ? strchr(pattern, '@') : NULL;
    return mark ? formatted("%.*s%s%s", (int)(mark - pattern), pattern, name,
                            with_name(mark + 1, name))
                : pattern;
}

/* Each may use what those before it made. */
static const struct step {
    const char *words[MAX_WORDS];
    const char *result; /* a part of standard output */
} steps[] = {
    {{"index", "-o=@", "--", "@.trace"}, ""},
    {{"index", "-o=@.packed", "--", "@.tgz"}, ""},
    {{"index", "-o=@.other", "--reader=babeltrace", "--", "@.trace"}, ""},
    {{"note", "--", "@", "slow"}, ""},
    {{"info", "--", "@"}, "slow"},
    {{"query", "-f=@.sql", "--", "@.packed"}, ANSWER},
    {{"run", "--", "@.other", "cpu_by_thread"}, ",2500000,62.5"},
    {{"state", "--", "@", "1.5ms"}, ",running,1500000,"},
    {{"extract", "-o=@.gz", "--", "@"}, ""},
    {{"diff", "--", "@", "@.gz"}, "effect_dur"},
    {{"report", "--redact", "-o-", "--", "@.gz"}, "**4.00 ms**"},
    {{"report", "-o=@.html", "--", "@"}, ""},
    {{"export", "--to-format=perfetto", "-o=@.pftrace", "--", "@"}, ""},
    {{"query", "--each=@", "--save=@.saved", QUESTION}, ""},
    {{"query", "--each=*.gz", "--then=SELECT d, r, t FROM results", QUESTION}, ANSWER},
};

static const char *as_dot_argument(const char *name)
{
    struct buffer escaped = {0};
    for (; *name; name++) {
        buffer_printf(&escaped, "%s%c", strchr(" '\"\\", *name) ? "\\" : "", *name);
    }
    const char *kept = formatted("%s", buffer_string(&escaped));
    buffer_free(&escaped);
    return kept;
}

static void use_the_shell(const char *folder, const char *name)
{
    const char *database = path_in(folder, name);
    struct setting setting = {.folder = folder, .input = ".read ~/home.sql"};
    expect_output(tracelite_with(setting, "shell", database), ANSWER);
    if (is_valid_utf8(text_of(name)) && !strchr(name, '\n')) {
        setting.input =
            with_name(".attach @.gz AS b\n.output @.csv\n.read @.sql", as_dot_argument(name));
        expect_output(tracelite_with(setting, "shell", database), "");
        assert_string_equal(file_text(formatted("%s.csv", database)), ANSWER);
    }
    struct console *console = console_start(80, "shell", database);
    console_await(console, "tracelite> ");
    console_type(console, ".TIMER on\r" QUESTION ";\r");
    console_await(console, "2.50 ms  4.5  é\nTime: ");
    console_await(console, "tracelite> ");
    console_type(console, ".QUIT\r");
    assert_int_equal(console_close(console), 0);
    expect_contains(file_text(path_in(folder, ".local/state/tracelite/history")), "fmt_dur");
}

/* The name is that of every input and output, of the working folder, of $HOME and of $TMPDIR. */
static void use_every_command(const char *name)
{
    const char *folder = path_in(new_scratch_folder(), name);
    const char *stem = path_in(folder, name);
    const char *temporary = formatted("%s.tmp", stem);
    assert_true(mkdir(folder, 0700) == 0 && mkdir(temporary, 0700) == 0);
    const char *trace = write_script(STORY);
    run_tool((const char *[]){"tar", "-czf", formatted("%s.tgz", stem), "-C", trace, ".", NULL});
    assert_int_equal(rename(trace, formatted("%s.trace", stem)), 0);
    write_test_file(formatted("%s.sql", stem), QUESTION, strlen(QUESTION));
    write_test_file(path_in(folder, "home.sql"), QUESTION, strlen(QUESTION));
    setenv("HOME", folder, 1);
    setenv("TMPDIR", temporary, 1);
    for (const struct step *step = steps; step < steps + COUNT_OF(steps); step++) {
        const char *words[MAX_WORDS];
        for (size_t i = 0; i < MAX_WORDS; i++) {
            words[i] = with_name(step->words[i], name);
        }
        struct outcome run = run_program((struct setting){.folder = folder}, words);
        if (run.status != 0 || !strstr(run.out, step->result) || !is_valid_utf8(text_of(run.out)) ||
            !is_valid_utf8(text_of(run.err))) {
            fail_msg("%s with the name %s gave:\n%s%s", words[0], name, run.out, run.err);
        }
    }
    use_the_shell(folder, name);
    unsetenv("TMPDIR");
    assert_int_equal(rmdir(temporary), 0);
    const char *source =
        query_rows(open_database(formatted("%s.saved", stem)), "SELECT source FROM results");
    assert_true(is_valid_utf8(text_of(source)));
}

static void a_file_may_have_any_name(void **state)
{
    (void)state;
    static const char *const names[] = {
        "-a b é 'c' \"d\" \\e",
        "file:f?mode=ro&g#h %41 %s [i]*",
        ":memory:",
        "latin\xe9\xff\n",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        use_every_command(names[i]);
    }
}

static void a_command_to_copy_names_its_file_as_a_shell_needs(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"-o=it's é", "info 'it'\\''s é'\n"},
        {"-o=-x", "info ./-x\n"},
        {"-o=\xe9'\n", "info $'\\xe9\\x27\\x0a'\n"},
    };
    const struct setting setting = {.folder = new_scratch_folder()};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_contains(tracelite_with(setting, "index", write_script(STORY), cases[i][0]).err,
                        cases[i][1]);
    }
    expect_failure(tracelite_with(setting, "info", "-x"), 2, "did you mean the file ./-x?");
}

/* Turkish has a decimal comma and an I that is not the capital of i, and here is not in UTF-8. */
static void the_locale_and_zone_change_nothing(void **state)
{
    (void)state;
    static const char turkish[] = "tr_TR.ISO-8859-9";
    const char *locales = new_scratch_folder();
    run_tool((const char *[]){"localedef", "-i", "tr_TR", "-f", "ISO-8859-9",
                              path_in(locales, turkish), NULL});
    setenv("LOCPATH", locales, 1);
    /* glibc's newlocale() never frees its copy of that. */
    const char *known_leak = scratch_path("known-leak");
    write_test_file(known_leak, "leak:argz_add_sep\n", strlen("leak:argz_add_sep\n"));
    setenv("LSAN_OPTIONS", formatted("print_suppressions=0:suppressions=%s", known_leak), 1);
    static const char *const cases[][2] = {{turkish, "IST-5:30"}, {"xx_YY.UTF-8", "No/Where"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        setenv("LC_ALL", cases[i][0], 1);
        setenv("TZ", cases[i][1], 1);
        use_every_command("t");
    }

    /* A program that loads the helpers may have taken up its user's locale. */
    struct db *db = index_script(STORY);
    add_helpers(db);
    assert_non_null(setlocale(LC_NUMERIC, turkish));
    assert_string_equal(localeconv()->decimal_point, ",");
    expect_rows(db, "SELECT fmt_dur(to_ts('1.5ms'))", "1.50 ms");
    setlocale(LC_NUMERIC, "C");
    unsetenv("LC_ALL");
    unsetenv("LOCPATH");
    unsetenv("LSAN_OPTIONS");
}

static const char *save_as(const char *text, const char *encoding)
{
    char bytes[1024];
    char *in = (char *)text;
    char *out = bytes;
    size_t in_left = strlen(text);
    size_t out_left = sizeof bytes;
    iconv_t converter = iconv_open(encoding, "UTF-8");
    assert_int_equal(iconv(converter, &in, &in_left, &out, &out_left), 0);
    iconv_close(converter);
    write_test_file(scratch_path("saved.sql"), bytes, sizeof bytes - out_left);
    return scratch_path("saved.sql");
}

static void a_script_is_the_same_however_it_was_saved(void **state)
{
    (void)state;
    static const struct {
        const char *encoding, *mark, *line_end;
        const char *refusal;
    } cases[] = {
        {"UTF-8", "", "\r\n", NULL},
        {"UTF-8", "", "\r", NULL},
        {"UTF-8", "\ufeff", "\n\ufeff", NULL},
        {"UTF-16LE", "\ufeff", "\r\n", NULL},
        {"UTF-16BE", "\ufeff", "\n", NULL},
        {"UTF-32LE", "\ufeff", "\n", NULL},
        {"UTF-16LE", "", "\r\n", "UTF-16 with no byte order mark"},
        {"UTF-16BE", "", "\n", "UTF-16 with no byte order mark"},
        {"ISO-8859-1", "", "\n", "is not valid UTF-8 (byte 0xe9)"},
    };
    const char *database = index_script(STORY)->path;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *end = cases[i].line_end;
        const char *sql = formatted("%s-- why%s" QUESTION ";%s", cases[i].mark, end, end);
        const char *path = save_as(sql, cases[i].encoding);
        const struct setting piped = {.input_path = path};
        const struct setting reading = {.input = ".read saved.sql", .folder = scratch_path(".")};
        struct outcome runs[4] = {tracelite("query", database, "-f", path),
                                  tracelite_with(piped, "query", database, "-")};
        save_as(formatted("%s.mode csv%s%s.timer off%s", cases[i].mark, end, sql, end),
                cases[i].encoding);
        runs[2] = tracelite_with(piped, "shell", database);
        runs[3] = tracelite_with(reading, "shell", database);
        for (size_t j = 0; j < COUNT_OF(runs); j++) {
            if (cases[i].refusal) {
                expect_failure(runs[j], 1, cases[i].refusal);
            } else {
                expect_output(runs[j], ANSWER);
            }
        }
    }
}

int main(void)
{
    unsetenv("XDG_STATE_HOME");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_may_have_any_name),
        cmocka_unit_test(a_command_to_copy_names_its_file_as_a_shell_needs),
        cmocka_unit_test(the_locale_and_zone_change_nothing),
        cmocka_unit_test(a_script_is_the_same_however_it_was_saved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
