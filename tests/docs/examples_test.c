/* The examples in the docs run, on the bundled traces. */
#include <glob.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"
#include "tests/support/scene.h"
#include "tests/support/transcript.h"

#define FENCE "```"

enum {
    TUTORIAL_COLUMNS = 100,
};

struct block {
    const char *language;
    const char *text;
};

/* Moves `*page` past its next block of code. */
static bool next_block(const char **page, struct block *block)
{
    const char *opening = strstr(*page, FENCE);
    if (!opening) {
        return false;
    }
    const char *language = opening + strlen(FENCE);
    expect_contains(language, "\n" FENCE);
    const char *text = strchr(language, '\n') + 1;
    const char *closing = strstr(text, FENCE);
    *block = (struct block){formatted("%.*s", (int)(text - 1 - language), language),
                            formatted("%.*s", (int)(closing - text), text)};
    *page = closing + strlen(FENCE);
    return true;
}

/* Gives how many blocks it ran. Each has a shell of its own, in a scratch folder. */
static int run_blocks(const char *path)
{
    const char *page = file_text(path);
    int count = 0;
    for (struct block block; next_block(&page, &block);) {
        if (strcmp(block.language, "sql") != 0) {
            continue;
        }
        const struct setting setting = {.input = block.text, .folder = scratch_path(".")};
        struct outcome run = tracelite_with(setting, "shell", workload_database());
        if (run.status != 0) {
            fail_msg("in %s:\n%s%s", path, block.text, run.err);
        }
        count++;
    }
    return count;
}

static void the_sql_in_the_docs_runs(void **state)
{
    (void)state;
    glob_t pages;
    assert_int_equal(glob(SOURCE_FOLDER "/docs/*.md", 0, NULL, &pages), 0);
    int count = run_blocks(SOURCE_FOLDER "/README.md");
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        count += run_blocks(pages.gl_pathv[i]);
    }
    globfree(&pages);
    assert_true(count > 0);
}

static void run_commands(const char *folder, const char *commands)
{
    const char *script = formatted("PATH='" BUILD_FOLDER "':$PATH; cd \"$1\";"
                                   " exec </dev/null >output 2>&1\n%s",
                                   commands);
    const char *const words[] = {"sh", "-ec", script, "sh", folder, NULL};
    pid_t child = 0;
    assert_int_equal(posix_spawnp(&child, "sh", NULL, NULL, (char *const *)words, environ), 0);
    if (await_program(child) != 0) {
        fail_msg("%s%s", commands, file_text(path_in(folder, "output")));
    }
}

/* The pages that need nothing but t.db, apart from the examples for programs that we do not
 * install. */
static void the_commands_in_the_manual_run(void **state)
{
    (void)state;
    static const char *const pages[] = {"commands", "shell", "analyses", "report", "other-tools"};
    const char *folder = new_scratch_folder();
    run_commands(folder,
                 formatted("cp '%s' t.db; echo 'SELECT 1' >slow-calls.sql", workload_database()));
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        const char *page = file_text(formatted(SOURCE_FOLDER "/docs/%s.md", pages[i]));
        int count = 0;
        for (struct block block; next_block(&page, &block);) {
            if (strcmp(block.language, "sh") == 0 && !strstr(block.text, "flamegraph.pl") &&
                !strstr(block.text, "datasette")) {
                run_commands(folder, block.text);
                count++;
            }
        }
        assert_true(count > 0);
    }
}

static void the_tutorial_shows_what_the_shell_prints(void **state)
{
    (void)state;
    static const char opening[] = "tracelite shell ";
    const char *page = file_text(SOURCE_FOLDER "/docs/tutorial.md");
    struct setting setting = {.folder = new_scratch_folder(), .columns = TUTORIAL_COLUMNS};
    assert_int_equal(symlink(SOURCE_FOLDER "/tests", path_in(setting.folder, "tests")), 0);
    const char *database = NULL;
    int count = 0;
    for (struct block block; next_block(&page, &block);) {
        if (strcmp(block.language, "sh") == 0) {
            run_commands(setting.folder, block.text);
            expect_contains(block.text, opening);
            const char *name = strstr(block.text, opening) + strlen(opening);
            database = formatted("%.*s", (int)strcspn(name, "\n"), name);
        } else if (strcmp(block.language, "sql") == 0) {
            setting.input = block.text;
        } else {
            const char *cut = strstr(block.text, "...\n");
            expect_contains(tracelite_with(setting, "shell", database).out,
                            cut ? formatted("%.*s", (int)(cut - block.text), block.text)
                                : block.text);
            count++;
        }
    }
    assert_true(count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sql_in_the_docs_runs),
        cmocka_unit_test(the_commands_in_the_manual_run),
        cmocka_unit_test(the_tutorial_shows_what_the_shell_prints),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
