/* The original LTT with the files beside it, and its converted layout. */
#include "common/memory.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/ltt_writer.h"

static const char *const names[] = {
    "out.trace0",      "out.trace1", "out.proc", "sysInfo.out",
    "info/system.xml", "cpu/0",      "cpu/1",    NULL,
};

void fuzz_make_seeds(void)
{
    static const struct ltt_variant variants[] = {
        {.minor = 2, .tagged_minor = 2},
        {3, 3, .counts_microseconds = true},
        {3, 3, .is_big_endian = true, .logs_cpu = true},
        {3, 2, .lacks_last_end = true},
        {.is_converted = true},
        {.is_converted = true, .is_big_endian = true},
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        fuzz_add_seed_files(ltt_write(variants[i]), names);
    }
}

bool fuzz_try(struct text input)
{
    return fuzz_trace(fuzz_write_files(input, names));
}
