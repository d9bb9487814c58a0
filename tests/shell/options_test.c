#include "tests/support/database.h"

#include "common/time_spec.h"
#include "shell/terminal/options.h"

struct settings {
    const char *from;
    word_list tags;
    struct choice colour;
    uint64_t jobs;
    bool force;
};

#define SETTING(member) .offset = offsetof(struct settings, member)

static const struct option_spec specs[] = {
    {"from", "T", "Start.", SETTING(from), .type = OPTION_TEXT, .check = time_spec_check},
    {"tag", "TAG", "Tag.", SETTING(tags), .type = OPTION_LIST},
    {"colour", "C", "Paint.", SETTING(colour), .type = OPTION_CHOICE,
     .choices = (const char *const[]){"red", "green", "blue", NULL}},
    {"jobs", "N", "Threads.", SETTING(jobs), .type = OPTION_COUNT, .maximum = 8, .letter = 'j'},
    {"force", NULL, "Insist.", SETTING(force)},
    {0},
};

static const struct syntax syntax = {{{specs, 0}}};

#define parsed(...) describe_parse((const char *[]){__VA_ARGS__, NULL})

/* What was understood, or the message. */
static const char *describe_parse(const char *const *words)
{
    struct settings settings = {0};
    struct command_line line = {0};
    struct error error;
    const char *text = "";
    if (!options_parse(&syntax, words, &settings, &line, &error)) {
        options_free(&syntax, &settings, &line);
        return formatted("%s", error.message);
    }
    text = settings.from ? formatted("%s from=%s", text, settings.from) : text;
    text = settings.colour.name ? formatted("%s colour=%d", text, settings.colour.index) : text;
    text = settings.jobs ? formatted("%s jobs=%d", text, (int)settings.jobs) : text;
    text =
        formatted("%s%s%s", text, settings.force ? " force" : "", line.wants_help ? " help" : "");
    for (size_t i = 0; i < settings.tags.count; i++) {
        text = formatted("%s tag=%s", text, settings.tags.items[i]);
    }
    for (size_t i = 0; i < line.arguments.count; i++) {
        text = formatted("%s <%s>", text, line.arguments.items[i]);
    }
    options_free(&syntax, &settings, &line);
    return text + (*text == ' ');
}

static void options_go_anywhere_in_any_spelling(void **state)
{
    (void)state;
    assert_string_equal(parsed("a", "--force", "b", "--colour=blue", "-j", "2"),
                        "colour=2 jobs=2 force <a> <b>");
    assert_string_equal(parsed("-j3", "--tag", "x=1", "--tag=y=2"), "jobs=3 tag=x=1 tag=y=2");
    assert_string_equal(parsed("--jobs", "1", "--jobs", "8"), "jobs=8");
    assert_string_equal(parsed("-h", "--nonsense"), "help");
}

static void a_dash_does_not_always_begin_an_option(void **state)
{
    (void)state;
    assert_string_equal(parsed("--from", "-2s", "-1.5s", "-"), "from=-2s <-1.5s> <->");
    assert_string_equal(parsed("--", "--force", "--"), "<--force> <-->");
    assert_string_equal(parsed("-- top\nSELECT 1"), "<-- top\nSELECT 1>");
    assert_string_equal(parsed("--force\nSELECT 1"), "<--force\nSELECT 1>");
    assert_string_equal(parsed("--n=1\nSELECT 1"), "<--n=1\nSELECT 1>");
}

static void mistakes_are_named(void **state)
{
    (void)state;
    assert_string_equal(parsed("--froce"), "unknown option --froce; did you mean --force?");
    assert_string_equal(parsed("-force"), "unknown option -force; did you mean --force?");
    assert_string_equal(parsed("--color=red"), "unknown option --color; did you mean --colour?");
    assert_string_equal(parsed("--zzz"), "unknown option --zzz");
    assert_string_equal(parsed("--force=yes"), "--force takes no value");
    assert_string_equal(parsed("--tag"), "--tag needs a value (TAG)");
    assert_string_equal(parsed("--tag="), "--tag needs a value (TAG)");
    assert_string_equal(parsed("--tag", "--force"), "--tag needs a value (TAG)");
    assert_string_equal(parsed("--colour", "x"), "--colour: expected red, green or blue, not 'x'");
    expect_contains(parsed("--from", "soon"), "--from: 'soon' is not a time");
    static const char *const counts[] = {"0", "9", "-1", "2x", " 2", "18446744073709551617"};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        expect_contains(parsed("-j", counts[i]), "--jobs: expected a whole number from 1 to 8");
    }
}

static void help_comes_from_the_table(void **state)
{
    (void)state;
    struct buffer help = {0};
    options_append_help(&help, &syntax);
    expect_contains(buffer_string(&help), "      --colour C            red, green or blue. Paint.\n"
                                          "  -j, --jobs N              Threads.\n");
    buffer_free(&help);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_go_anywhere_in_any_spelling),
        cmocka_unit_test(a_dash_does_not_always_begin_an_option),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(help_comes_from_the_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
