/*
 * Lets libFuzzer see into a sandbox, which the linker leads through here. The edges that were run
 * there count as the input's. A crash in libtraceevent or libtracecmd is left to the program, which
 * must survive it; one in our own code is a finding, which the sandbox would otherwise hide.
 */
#include "indexer/readers/tracepoint/sandbox.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <sanitizer/common_interface_defs.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/memory.h"
#include "tests/fuzz/fuzz.h"

/* The names that the linker and the sanitizers look for. */
bool real_start(struct sandbox *sandbox, const struct sandbox_job *job,
                struct error *error) __asm__("__real_sandbox_start");
bool watched_start(struct sandbox *sandbox, const struct sandbox_job *job,
                   struct error *error) __asm__("__wrap_sandbox_start");
void real_stop(struct sandbox *sandbox) __asm__("__real_sandbox_stop");
void watched_stop(struct sandbox *sandbox) __asm__("__wrap_sandbox_stop");
void on_address_error(void) __asm__("__asan_on_error");
void on_undefined_behaviour(void) __asm__("__ubsan_on_report");
const char *address_options(void) __asm__("__asan_default_options");
extern uint8_t first_counter[] __asm__("__start___sancov_cntrs");
extern uint8_t counters_end[] __asm__("__stop___sancov_cntrs");
extern const uintptr_t first_edge[] __asm__("__start___sancov_pcs");
extern const uintptr_t edges_end[] __asm__("__stop___sancov_pcs");

enum {
    MAX_FRAMES = 32,
    /* The libraries loop for ever on many inputs. */
    ALLOWED_MICROSECONDS = 100000,
};

static struct {
    bool has_own_fault;
    uint8_t counters[];
} * shared;

static struct sandbox_job real_job;
static pid_t fuzzer;
static uintptr_t own_start = UINTPTR_MAX, own_end; /* of the instrumented code */

/*
 * A fork takes as long as the heap is large. Too large a request must be the sanitizer's to report,
 * since libFuzzer's own limit would not ask whose it is.
 */
const char *address_options(void)
{
    return "quarantine_size_mb=8:max_allocation_size_mb=500";
}

static size_t counter_count(void)
{
    return (uintptr_t)counters_end - (uintptr_t)first_counter;
}

static bool is_own(const void *code)
{
    return (uintptr_t)code >= own_start && (uintptr_t)code <= own_end;
}

/* Goes past this file's frames, the sanitizer's and libc's, to the code that called them. */
static bool is_in_library(void)
{
    void *frames[MAX_FRAMES];
    int count = backtrace(frames, MAX_FRAMES);
    int at = 0;
    while (at < count && !is_own(frames[at])) {
        at++;
    }
    while (at < count && is_own(frames[at])) {
        at++;
    }
    for (Dl_info place; at < count && !is_own(frames[at]); at++) {
        if (dladdr(frames[at], &place) && strstr(place.dli_fname, "/libtrace")) {
            return true;
        }
    }
    return false;
}

static void own_up(void)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)fuzzer, STDERR_FILENO);
    dup2(open(path, O_WRONLY | O_APPEND), STDERR_FILENO);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    shared->has_own_fault = true;
}

static bool is_in_sandbox(void)
{
    return fuzzer && getpid() != fuzzer;
}

void on_address_error(void)
{
    if (is_in_sandbox()) {
        if (is_in_library()) {
            _exit(EXIT_FAILURE);
        }
        own_up();
    }
}

void on_undefined_behaviour(void)
{
    if (is_in_sandbox()) {
        own_up();
    }
}

static void on_signal(int number)
{
    (void)number;
    on_address_error();
    __sanitizer_print_stack_trace();
    _exit(EXIT_FAILURE);
}

static void shorten_time(void)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = ALLOWED_MICROSECONDS}, NULL);
}

static bool watched_open(void *context, void *memory, int fd)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    for (size_t i = 0; i < COUNT_OF(crashes); i++) {
        sigaction(crashes[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    }
    __sanitizer_set_death_callback(NULL);
    shorten_time();
    bool is_open = real_job.open(context, memory, fd);
    memcpy(shared->counters, first_counter, counter_count());
    return is_open;
}

static bool watched_answer(void *context, void *memory)
{
    shorten_time();
    bool goes_on = real_job.answer(context, memory);
    memcpy(shared->counters, first_counter, counter_count());
    return goes_on;
}

static void set_up(void)
{
    fuzzer = getpid();
    shared = mmap(NULL, sizeof *shared + counter_count(), PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fuzz_check(shared != MAP_FAILED);
    /* Each edge is an address and its flags. */
    for (const uintptr_t *edge = first_edge; edge != edges_end; edge += 2) {
        own_start = *edge < own_start ? *edge : own_start;
        own_end = *edge > own_end ? *edge : own_end;
    }
    backtrace(&(void *){NULL}, 1); /* its first call loads a library */
}

bool watched_start(struct sandbox *sandbox, const struct sandbox_job *job, struct error *error)
{
    if (!fuzzer) {
        set_up();
    }
    real_job = *job;
    const struct sandbox_job watched = {job->shared_bytes, job->fd, job->context, watched_open,
                                        watched_answer};
    return real_start(sandbox, &watched, error);
}

void watched_stop(struct sandbox *sandbox)
{
    bool has_run = sandbox->pid > 0;
    real_stop(sandbox);
    if (!has_run) {
        return;
    }
    fuzz_check(!shared->has_own_fault);
    for (size_t i = 0; i + sizeof(uint64_t) <= counter_count(); i += sizeof(uint64_t)) {
        uint64_t here;
        uint64_t there;
        memcpy(&here, first_counter + i, sizeof here);
        memcpy(&there, shared->counters + i, sizeof there);
        here |= there;
        memcpy(first_counter + i, &here, sizeof here);
    }
    memset(shared->counters, 0, counter_count());
}
