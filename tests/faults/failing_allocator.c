/* For LD_PRELOAD: fails one allocation. Counting starts once the libraries are loaded. */
#include "tests/faults/failing_allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static struct allocation_plan *plan;

__attribute__((constructor)) static void map_plan(void)
{
    const char *path = getenv(ALLOCATION_PLAN_VARIABLE);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    void *mapped = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    plan = mapped == MAP_FAILED ? NULL : mapped;
    close(fd);
}

static bool fails(void)
{
    bool is_due = plan && ++plan->count == plan->failing;
    errno = is_due ? ENOMEM : errno;
    return is_due;
}

#define PASS_ON(name, ...)                                            \
    static __typeof__(name) *next;                                    \
    next = next ? next : (__typeof__(name) *)dlsym(RTLD_NEXT, #name); \
    return fails() ? NULL : next(__VA_ARGS__)

EXPORTED void *malloc(size_t size)
{
    PASS_ON(malloc, size);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    PASS_ON(calloc, nmemb, size);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    PASS_ON(realloc, ptr, size);
}
