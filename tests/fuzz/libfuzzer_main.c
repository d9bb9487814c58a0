/* A target as libFuzzer runs it. With FUZZ_SEEDS set, it first writes its seeds in that folder. */
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/transcript.h"

enum {
    THOROUGH_ONE_IN = 128
};

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_always_thorough, is_thorough;

void fuzz_add_seed(struct text seed)
{
    static unsigned count;
    char *path = xasprintf("%s/seed-%u", getenv("FUZZ_SEEDS"), ++count);
    write_test_file(path, seed.data, seed.length);
    free(path);
}

bool fuzz_is_thorough(void)
{
    return is_thorough;
}

void fuzz_fail(const char *what, const char *file, int line)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
    abort();
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    /* Outside a test, a failed assertion would otherwise exit without a word. */
    setenv("CMOCKA_TEST_ABORT", "1", true);
    is_always_thorough = getenv("FUZZ_THOROUGH") != NULL;
    if (getenv("FUZZ_SEEDS")) {
        fuzz_make_seeds();
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    is_thorough = is_always_thorough || crc32_z(0, data, size) % THOROUGH_ONE_IN == 0;
    fuzz_try((struct text){(const char *)data, size});
    return 0;
}
