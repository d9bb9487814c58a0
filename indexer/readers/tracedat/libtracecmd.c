#include "indexer/readers/tracedat/libtracecmd.h"

#include "common/library.h"
#include "common/memory.h"

struct libtracecmd libtracecmd;

#define FUNCTION(name) {"tracecmd_" #name, &libtracecmd.name},
static const struct library_function functions[] = {LIBTRACECMD_FUNCTIONS(FUNCTION)};

static struct library library = {
    .file = "libtracecmd.so.1",
    .purpose = "read a trace.dat",
    .functions = functions,
    .function_count = COUNT_OF(functions),
};

bool libtracecmd_load(struct error *error)
{
    return library_load(&library, error);
}

struct page_layout libtracecmd_layout(struct tracecmd_input *handle)
{
    return (struct page_layout){
        .is_big_endian = tep_is_file_bigendian(libtracecmd.get_tep(handle)),
        .has_wide_longs = libtracecmd.long_size(handle) == sizeof(uint64_t),
    };
}
