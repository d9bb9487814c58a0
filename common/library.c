#include "common/library.h"

#include <dlfcn.h>
#include <string.h>

bool library_load(struct library *library, struct error *error)
{
    if (library->is_loaded) {
        return true;
    }
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    bool is_whole = handle != NULL;
    for (size_t i = 0; is_whole && i < library->function_count; i++) {
        void *address = dlsym(handle, library->functions[i].name);
        memcpy(library->functions[i].pointer, &address, sizeof address);
        is_whole = address != NULL;
    }
    if (!is_whole) {
        error_set(error, "%s is needed to %s, and cannot be loaded: %s", library->file,
                  library->purpose, dlerror());
    }
    if (handle) {
        dlclose(handle);
    }
    library->is_loaded = is_whole;
    return is_whole;
}
