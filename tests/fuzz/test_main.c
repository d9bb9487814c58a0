/* A target as a test, so that its seeds stay valid and its findings stay fixed. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/transcript.h"

static char **findings;
static unsigned seed_count;

/* From a copy of exactly its size, so that a sanitizer sees a read past the end. */
static bool try_copy(struct text input)
{
    char *copy = xmalloc(input.length);
    if (input.length > 0) {
        memcpy(copy, input.data, input.length);
    }
    bool is_accepted = fuzz_try((struct text){copy, input.length});
    free(copy);
    return is_accepted;
}

void fuzz_add_seed(struct text seed)
{
    seed_count++;
    if (!try_copy(seed)) {
        fail_msg("seed %u was not accepted", seed_count);
    }
}

bool fuzz_is_thorough(void)
{
    return true;
}

void fuzz_fail(const char *what, const char *file, int line)
{
    fail_msg("%s:%d: %s", file, line, what);
    abort();
}

static void seeds_are_accepted(void **state)
{
    (void)state;
    fuzz_make_seeds();
    assert_true(seed_count > 0);
}

static void findings_stay_fixed(void **state)
{
    (void)state;
    for (char **path = findings; *path; path++) {
        fprintf(stderr, "%s\n", *path);
        try_copy(contents_of(*path));
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    findings = argv + 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeds_are_accepted),
        cmocka_unit_test(findings_stay_fixed),
    };
    if (!*findings) {
        cmocka_set_skip_filter("findings_stay_fixed");
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
