/* LTTng 0.x: the channel that declares markers, and those that it describes. */
#include "common/memory.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/lttng0_writer.h"

static const char *const names[] = {"metadata_0", "kernel_0",     "kernel_1",
                                    "fs_0",       "task_state_0", NULL};

void fuzz_make_seeds(void)
{
    static const struct lttng0_variant variants[] = {
        {6, .is_unpadded = true, .lossy_channel = "fs"},
        {3, 4, .is_unpadded = true, .is_big_endian = true},
        {4, 0, .is_unpadded = true},
        {6, 8, .is_unpadded = true, .is_64_bit = true},
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        fuzz_add_seed_files(lttng0_write(variants[i]), names);
    }
}

bool fuzz_try(struct text input)
{
    return fuzz_trace(fuzz_write_files(input, names));
}
