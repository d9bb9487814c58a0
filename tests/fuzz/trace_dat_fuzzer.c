/* trace.dat in both versions and byte orders, plain and compressed. See also sandbox.c. */
#include <dlfcn.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/tracedat_writer.h"
#include "tests/support/transcript.h"

void fuzz_make_seeds(void)
{
    static const struct dat_form forms[] = {
        {.version = 6, .long_size = 8, .uname = "Linux box 6.1.0 x86_64"},
        {.version = 6, .long_size = 8, .statistics = "Buffer: a\nCPU: 0\ndropped events: 9\n"},
        {.version = 6, .long_size = 4, .is_big_endian = true, .has_instance = true, .date = "0x10"},
        {.version = 7, .long_size = 8, .compression = "none", .ts_offset = "5", .clock = "counter"},
        {.version = 7, .long_size = 8, .compression = "zstd", .tsc_mult = 3, .tsc_shift = 1},
        {.version = 7, .long_size = 4, .compression = "zlib", .has_instance = true, .cpu = 1},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct dat_form form = forms[i];
        form.page_size = 128;
        form.chunk_pages = 2;
        fuzz_add_seed(contents_of(write_tracedat(form).path));
    }
}

bool fuzz_try(struct text input)
{
    /* Otherwise each sandbox would load it again. */
    static void *library;
    library = library ? library : dlopen("libtracecmd.so.1", RTLD_NOW);
    return fuzz_trace(fuzz_write_file(input));
}
