/* Things that programs do which are hard to follow in a trace: awkward ACT [ARGUMENT...] */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    RACERS = 4,
    RACE_ROUNDS = 300,
    JUMPS = 3,
    POLL_MICROSECONDS = 1000,
};

static void *volatile last_block;
static jmp_buf landing;

static void *race(void *unused)
{
    for (size_t round = 0; round < RACE_ROUNDS; round++) {
        void *block = malloc(2000);
        void *fence = malloc(2000);
        void *grown = realloc(block, 9000);
        free(grown ? grown : block);
        free(fence);
    }
    return unused;
}

static void run_racers(void)
{
    pthread_t racers[RACERS];
    for (size_t i = 0; i < RACERS; i++) {
        pthread_create(&racers[i], NULL, race, NULL);
    }
    for (size_t i = 0; i < RACERS; i++) {
        pthread_join(racers[i], NULL);
    }
}

static void jump(void)
{
    longjmp(landing, 1);
}

static void after_landing(void)
{
}

static void catch_jump(void)
{
    if (setjmp(landing) == 0) {
        jump();
    }
    after_landing();
}

static void run_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    ((void (*)(void))dlsym(plugin, "plugin_run"))();
    dlclose(plugin);
}

static void become(char **command)
{
    last_block = malloc(777);
    execv(command[0], command);
    abort();
}

static void tick(void)
{
    usleep(POLL_MICROSECONDS);
}

/* Makes one file, and works until the other is there. */
static void work_until(const char *ready, const char *done)
{
    close(creat(ready, 0600));
    do {
        tick();
    } while (access(done, F_OK) != 0);
    tick();
}

int main(int argc, char **argv)
{
    const char *act = argc > 1 ? argv[1] : "";
    if (strcmp(act, "race") == 0) {
        run_racers();
    } else if (strcmp(act, "jump") == 0) {
        for (int i = 0; i < JUMPS; i++) {
            catch_jump();
        }
    } else if (strcmp(act, "plugins") == 0) {
        for (int i = 2; i < argc; i++) {
            run_plugin(argv[i]);
        }
    } else if (strcmp(act, "exec") == 0 && argc > 2) {
        become(argv + 2);
    } else if (strcmp(act, "work") == 0 && argc > 3) {
        work_until(argv[2], argv[3]);
    } else {
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
