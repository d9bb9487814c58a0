#include "common/ending.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/temporary.h"
#include "common/watch.h"

static const int requests[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE, SIGALRM,
                               SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
static const int crashes[] = {SIGILL, SIGTRAP, SIGABRT, SIGFPE, SIGSEGV};

void end_abruptly(const char *cause)
{
    temporary_remove_all();
    static char prefix[] = "tracelite: ";
    const struct iovec line[] = {
        {prefix, sizeof prefix - 1}, {(char *)cause, strlen(cause)}, {"\n", 1}};
    (void)!writev(STDERR_FILENO, line, COUNT_OF(line));
    /* Not exit(): other threads may still be using what its handlers would tear down. */
    _exit(EXIT_FAILURE);
}

static void end_by_signal(int number)
{
    temporary_remove_all();
    signal(number, SIG_DFL);
    raise(number);
}

/* libelf and libbabeltrace2 map the files that they read, and the second trusts their sizes. */
static void end_by_crash(int number)
{
    if (watch_has_shrunk()) {
        end_abruptly("a file of the trace shrank while it was being read");
    }
    if (number == SIGBUS) {
        end_abruptly("a trace or binary shrank, or its disk failed, while it was being read");
    }
    end_by_signal(number);
}

static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler};
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

/* What nohup ignores stays ignored, and a sanitizer keeps its own handlers. */
static void handle_if_fatal(const int *numbers, size_t count, void (*handler)(int))
{
    for (size_t i = 0; i < count; i++) {
        struct sigaction present;
        if (sigaction(numbers[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL) {
            handle(numbers[i], handler);
        }
    }
}

void end_cleanly_on_signals(void)
{
    handle_if_fatal(requests, COUNT_OF(requests), end_by_signal);
    handle_if_fatal(crashes, COUNT_OF(crashes), end_by_crash);
    handle(SIGBUS, end_by_crash);
    /* A file size limit then shows as a failed write, with a message. */
    signal(SIGXFSZ, SIG_IGN);
}

sigset_t signals_hold(void)
{
    sigset_t held;
    sigset_t before;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        sigaddset(&held, requests[i]);
    }
    pthread_sigmask(SIG_BLOCK, &held, &before);
    return before;
}

void signals_release(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}
