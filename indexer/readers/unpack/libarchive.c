#include "indexer/readers/unpack/libarchive.h"

#include "common/library.h"
#include "common/memory.h"

struct libarchive libarchive;

#define FUNCTION(name) {"archive_" #name, &libarchive.name},
static const struct library_function functions[] = {{"archive_errno", &libarchive.error_number},
                                                    LIBARCHIVE_FUNCTIONS(FUNCTION)};

static struct library library = {
    .file = "libarchive.so.13", /* the name that every release since 3.0 has had */
    .purpose = "read archives",
    .functions = functions,
    .function_count = COUNT_OF(functions),
};

bool libarchive_load(struct error *error)
{
    return library_load(&library, error);
}
