#include "indexer/symbols/libdw.h"

#include <dlfcn.h>

/* It brings libelf with it. */
#define LIBRARY_NAME "libdw.so.1"

struct libdw libdw;

bool libdw_load(struct error *error)
{
    static bool is_loaded;
    if (is_loaded) {
        return true;
    }
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    is_loaded = library != NULL;
#define LOAD(name) is_loaded = is_loaded && (libdw.name = dlsym(library, #name));
    LIBDW_FUNCTIONS(LOAD)
    if (is_loaded) {
        libdw.elf_version(EV_CURRENT);
    } else {
        error_set(error, "names of functions need libdw, from elfutils: %s", dlerror());
    }
    if (library) {
        dlclose(library);
    }
    return is_loaded;
}
