/*
 * A program with planted faults, for real tracers to record: leaky [PLUGIN]
 * leaky.h has its numbers.
 */
#include "tests/programs/leaky.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    /* What glibc keeps in a mutex that a thread is waiting for. */
    CONTENDED = 2,
    POLL_NS = 1000 * 1000,
};

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static void *volatile last_block;

static void leak_block(void)
{
    last_block = malloc(LEAKY_LEAK_BYTES);
}

static void use_block(void)
{
    last_block = calloc(1, LEAKY_USED_BYTES);
    last_block = realloc(last_block, LEAKY_GROWN_BYTES);
    free(last_block);
}

static void serve_request(int number)
{
    use_block();
    if (number < LEAKY_LEAKS) {
        leak_block();
    }
}

static void pause_for(long nanoseconds)
{
    struct timespec left = {.tv_nsec = nanoseconds};
    while (nanosleep(&left, &left) != 0) {
    }
}

static void *wait_for_ledger(void *unused)
{
    pthread_mutex_lock(&ledger);
    pthread_mutex_unlock(&ledger);
    return unused;
}

static void hold_ledger(void)
{
    pthread_t waiter;
    pthread_mutex_lock(&ledger);
    if (pthread_create(&waiter, NULL, wait_for_ledger, NULL) != 0) {
        abort();
    }
    while (__atomic_load_n(&ledger.__data.__lock, __ATOMIC_RELAXED) != CONTENDED) {
        pause_for(POLL_NS);
    }
    pause_for(LEAKY_HOLD_NS);
    pthread_mutex_unlock(&ledger);
    pthread_join(waiter, NULL);
}

static void call_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    void (*run)(void) = plugin ? (void (*)(void))dlsym(plugin, "plugin_run") : NULL;
    if (!run) {
        abort();
    }
    run();
    dlclose(plugin);
}

static void leak_in_child(void)
{
    last_block = malloc(LEAKY_CHILD_LEAK_BYTES);
}

static int run_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        leak_in_child();
        return EXIT_SUCCESS;
    }
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0 ? EXIT_SUCCESS
                                                                           : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    for (int number = 0; number < LEAKY_REQUESTS; number++) {
        serve_request(number);
    }
    hold_ledger();
    if (argc > 1) {
        call_plugin(argv[1]);
    }
    return run_child();
}
