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
