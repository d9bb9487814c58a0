#include "indexer/symbols/libdw.h"

#include "common/library.h"
#include "common/memory.h"

struct libdw libdw;

#define FUNCTION(name) {#name, &libdw.name},
static const struct library_function functions[] = {LIBDW_FUNCTIONS(FUNCTION)};

static struct library library = {
    .file = "libdw.so.1", /* it brings libelf with it */
    .purpose = "name functions",
    .functions = functions,
    .function_count = COUNT_OF(functions),
};

bool libdw_load(struct error *error)
{
    if (!library_load(&library, error)) {
        return false;
    }
    libdw.elf_version(EV_CURRENT);
    return true;
}
