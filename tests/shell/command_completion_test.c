#include "shell/commands/command_completion.h"

#include "shell/analysis/analysis.h"
#include "shell/commands/command.h"
#include "tests/support/program.h"

#define offered(...) answer_to((const char *[]){__VA_ARGS__, NULL})

static const char *answer_to(const char *const *words)
{
    struct buffer out = {0};
    complete_command_line(&out, words);
    const char *answer = formatted("%s", buffer_string(&out));
    buffer_free(&out);
    return answer;
}

static void expect_option_offered(const char *command, const struct option_spec *option)
{
    const char *name = formatted("--%s", option->name);
    expect_contains(offered(command, "-"), formatted("\n%s\t", name));
    for (size_t i = 0; option->choices && option->choices[i]; i++) {
        const char *choice = formatted("\n%s\n", option->choices[i]);
        expect_contains(offered(command, name, ""), choice);
        expect_contains(offered(command, formatted("%s=", name)), choice);
    }
}

static void every_command_option_and_choice_is_offered(void **state)
{
    (void)state;
    for (size_t i = 0; commands[i]; i++) {
        const char *name = commands[i]->name;
        expect_contains(offered(""), formatted("\n%s\t", name));
        expect_contains(offered("help", ""), formatted("\n%s\t", name));
        const struct option_spec *option;
        for (size_t j = 0; (option = options_at(&commands[i]->syntax, j)); j++) {
            expect_option_offered(name, option);
        }
    }
}

static void paths_are_left_to_the_shell(void **state)
{
    (void)state;
    for (size_t i = 0; commands[i]; i++) {
        assert_string_equal(offered(commands[i]->name, ""), "files\n");
    }
    assert_string_equal(offered("index", "a", "b", ""), "files\n");
    assert_string_equal(offered("index", "--", "-"), "files\n");
    assert_string_equal(offered("index", "--sysroot", ""), "folders\n");
    assert_string_equal(offered("diff", "a.db", ""), "files\n");
    assert_string_equal(offered("query", "t.db", "-f", ""), "files\n");
    assert_string_equal(offered("export", "t.db", "-o", ""), "files\n");
    assert_string_equal(offered("report", "t.db", "--output=r"), "files\n");
    assert_string_equal(offered("run", "--format", "csv", ""), "files\n");
}

static void what_cannot_be_guessed_gets_no_offer(void **state)
{
    (void)state;
    assert_string_equal(offered("query", "t.db", ""), "words\n");
    assert_string_equal(offered("state", "t.db", ""), "words\n");
    assert_string_equal(offered("index", "--from", "-"), "words\n");
    assert_string_equal(offered("index", "--force="), "words\n");
    assert_string_equal(offered("query", "t.db", "why", "--param", ""), "words\n");
    assert_string_equal(offered("nonsense", ""), "words\n");
    expect_contains(offered("export", "t.db", ""), "\n--force\t");
}

static void analyses_and_their_parameters_are_offered(void **state)
{
    (void)state;
    const struct analysis *analysis;
    for (size_t i = 0; (analysis = analysis_at(i)); i++) {
        const char *line = formatted("\n%s\t", analysis->name);
        expect_contains(offered("run", "t.db", ""), line);
        expect_contains(offered("run", "--from", "-2s", "t.db", "--to=3s", "--crlf", ""), line);
        expect_contains(offered("run", "--each", "*.db", ""), line);
    }
    expect_contains(offered("run", "t.db", "why", "--param", ""), "\ntid=\t");
    expect_contains(offered("run", "t.db", "why", "limit=3", ""), "\ntid=\t");
    expect_output(tracelite("--complete", "run", "t.db", "functions", "--param=by="),
                  "words\nby=self\nby=total\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_option_and_choice_is_offered),
        cmocka_unit_test(paths_are_left_to_the_shell),
        cmocka_unit_test(what_cannot_be_guessed_gets_no_offer),
        cmocka_unit_test(analyses_and_their_parameters_are_offered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
