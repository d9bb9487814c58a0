#include "indexer/readers/tracedat/libtracecmd.h"

#include <dlfcn.h>

struct libtracecmd libtracecmd;

bool libtracecmd_load(struct error *error)
{
    void *library = dlopen("libtracecmd.so.1", RTLD_NOW | RTLD_LOCAL);
    bool is_loaded = library != NULL;
#define LOAD(name) is_loaded = is_loaded && (libtracecmd.name = dlsym(library, "tracecmd_" #name));
    LIBTRACECMD_FUNCTIONS(LOAD)
    return is_loaded || error_set(error, "a trace.dat needs libtracecmd: %s", dlerror());
}
