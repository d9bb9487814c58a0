/* A state that is saved and loaded goes on as if it had not been, and damage to it does no harm. */
#include <stdlib.h>

#include "indexer/symbols/symbols.h"
#include "tests/support/replayer.h"
#include "tests/support/simulator.h"
#include "tests/support/user_script.h"

enum {
    SCRIPT_SEEDS = 8,
    SCRIPT_EVENTS = 300,
    FIRST_TID = 10,
    TIDS = 6,
    CPUS = 2,
};

/*
 * Scripts are drawn from these, with no regard for sense, which leaves many odd states. '%' stands
 * for any tid, '$' for a digit from 1 to 4, and '>' first for a switch from the CPU's thread.
 */
static const char *const kernel_events[] = {
    ">%",
    ">% R",
    ">% D",
    ">0",
    ">% X",
    ">% Z",
    "sw %>%",
    ">% prev_state=4096",
    "waking %",
    "wakeup %",
    "wakeup_new %",
    "fork %>%",
    "spawn %>%",
    "exit %",
    "free %",
    "sched_process_fork parent_tid=% child_tid=%",
    "exec % /no/app$",
    "dump % % %",
    "lttng_statedump_process_state tid=% pid=% file_table_address=$",
    "lttng_statedump_process_pid_ns tid=% vtid=$ ns_level=1",
    "lttng_statedump_file_descriptor file_table_address=$ fd=$ filename=/dumped$",
    "enter openat dfd=-100 filename=file$ flags=0x80000",
    "leave openat $",
    "enter chdir filename=/folder$",
    "leave chdir 0",
    "call read fd=$",
    "call close fd=$",
    "call dup $ fildes=$",
    "call write -$",
    "call socket $",
    "call getpid %",
    "enter execve",
    "enter clone clone_flags=0x10600",
    "enter clone clone_flags=0x8000",
    "leave clone %",
    "syscall_entry_unknown id=99$",
    "enter futex uaddr=0x$0 op=0",
    "leave futex 0",
    "enter mmap addr=0 len=100 prot=5 fd=$ offset=0x$000",
    "leave mmap 0x$000",
    "irq $ line$",
    "irq_end $",
    "softirq $",
    "softirq_end $",
    "timer_hrtimer_expire_entry",
    "block_rq_insert dev=1 sector=$ nr_sector=8 rwbs=4",
    "block_rq_issue dev=1 sector=$ nr_sector=8 rwbs=4",
    "block_rq_requeue dev=1 sector=$ nr_sector=8 rwbs=4",
    "block_rq_complete dev=1 sector=$ nr_sector=8 error=0 rwbs=4",
    "lttng_statedump_block_device dev=$ diskname=disk$",
    "printk_console msg=' piece $'",
    "printk_console msg=''",
    "power_cpu_frequency state=$",
    "power_cpu_idle state=$",
};

static const char *const user_events[] = {
    ENTER "0x$01$ call_site=0x$02$",
    ENTER "0x$010",
    LEAVE "0x$01$",
    LEAVE "0x$010",
    "lttng_ust_libc:malloc size=$ ptr=0x$0",
    "lttng_ust_libc:malloc size=$ ptr=0x$0",
    "lttng_ust_libc:realloc size=$ in_ptr=0x$0 ptr=0x$0",
    "lttng_ust_libc:free ptr=0x$0",
    "lttng_ust_pthread:pthread_mutex_lock_req mutex=0x$0",
    "lttng_ust_pthread:pthread_mutex_lock_acq status=0 mutex=0x$0",
    "lttng_ust_statedump:start",
    "lttng_ust_statedump:bin_info baddr=0x$000 memsz=0x100 path=/no/app$ has_build_id=1",
    "lttng_ust_statedump:build_id baddr=0x$000 build_id=[1,$]",
    "lttng_ust_dl:dlopen baddr=0x$000 memsz=0x100 path=/no/lib$.so",
    "lttng_ust_dl:dlclose baddr=0x$000",
};

struct author {
    uint64_t seed;
    struct buffer kernel, user;
    int running[CPUS];
};

static int any_tid(struct author *author)
{
    return FIRST_TID + (int)random_below(&author->seed, TIDS);
}

static void write_event(struct author *author, struct buffer *script, int cpu, const char *pattern)
{
    if (*pattern == '>') {
        int next = pattern[1] == '%' ? any_tid(author) : 0;
        buffer_printf(script, "sw %d>%d", author->running[cpu], next);
        author->running[cpu] = next;
        pattern += 2;
    }
    for (; *pattern; pattern++) {
        if (*pattern == '%') {
            buffer_append_integer(script, any_tid(author));
        } else if (*pattern == '$') {
            buffer_append_integer(script, 1 + (int64_t)random_below(&author->seed, 4));
        } else {
            buffer_append_char(script, *pattern);
        }
    }
}

static void write_statement(struct author *author, int ts, bool has_losses)
{
    int cpu = (int)random_below(&author->seed, CPUS);
    bool is_user = random_below(&author->seed, 3) == 0;
    struct buffer *script = is_user ? &author->user : &author->kernel;
    if (has_losses && random_below(&author->seed, 60) == 0) {
        buffer_printf(script, "%d..%d cpu%d lose 1 %s;", ts, ts + 5, cpu,
                      random_below(&author->seed, 2) ? "events" : "packets");
        return;
    }
    buffer_printf(script, "%d cpu%d ", ts, cpu);
    if (is_user) {
        write_event(author, script, cpu,
                    user_events[random_below(&author->seed, COUNT_OF(user_events))]);
        int tid = author->running[cpu] ? author->running[cpu] : any_tid(author);
        buffer_printf(script, " ctx.vpid=%d ctx.vtid=%d ctx.ip=0x1020;", tid, tid);
    } else {
        write_event(author, script, cpu,
                    kernel_events[random_below(&author->seed, COUNT_OF(kernel_events))]);
        buffer_append_char(script, ';');
    }
}

/* By the seed: a kernel's trace, a program's, or both; with losses or stacks, or without. */
static struct held_trace *scripted_trace(uint64_t seed)
{
    struct author author = {.seed = seed};
    buffer_append_string(&author.user, "@userspace; @context vpid vtid ip;");
    if (seed % 5 == 0) {
        buffer_append_string(&author.kernel,
                             "@context callstack_kernel:sequence callstack_user:sequence;"
                             "0 cpu0 mark ctx.callstack_kernel=[17] ctx.callstack_user=[4112];");
    }
    for (int i = 0; i < SCRIPT_EVENTS; i++) {
        write_statement(&author, 10 * i, seed % 3 == 0);
    }
    const char *paths[] = {write_script(buffer_string(&author.kernel)),
                           write_script(buffer_string(&author.user))};
    buffer_free(&author.kernel);
    buffer_free(&author.user);
    return hold_trace(paths + (seed % 4 == 1), seed % 4 < 2 ? 1 : 2);
}

static struct held_trace *simulated_trace(uint64_t seed, uint64_t events)
{
    const char *folder = scratch_path(formatted("simulation-%d-%d", (int)seed, (int)events));
    struct sim_options options = {
        .seed = seed,
        .events = events,
        .threads = 2 + (unsigned)seed,
        .processes = events / 150,
        .discard_every = seed & 1 ? 500 : 0,
        .drop_every = seed & 2 ? 900 : 0,
        .trace = ctf_default_options(),
    };
    options.trace.cpus = 1 + (unsigned)seed % 3;
    options.trace.packet_bytes = 2000;
    struct sim_totals totals;
    struct error error;
    if (!simulate(folder, &options, &totals, &error)) {
        fail_msg("%s", error.message);
    }
    return hold_trace(&folder, 1);
}

static void scripts_can_be_loaded_after_every_event(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SCRIPT_SEEDS; seed++) {
        struct held_trace *trace = scripted_trace(seed);
        expect_same_when_loaded(trace, seed, 1, 1);
        expect_same_when_loaded(trace, seed, 5, 3);
        held_trace_free(trace);
    }
}

#define REQUEST " dev=1 sector=8 nr_sector=8 rwbs=4"

/* Chance seldom brings these about: a requeued request, a merged parent, and heirs of heirs. */
static void rare_states_can_be_loaded(void **state)
{
    (void)state;
    const char *paths[] = {
        write_script("0 cpu0 sw 0>10; 1 cpu0 block_rq_issue" REQUEST ";"
                     "2 cpu0 block_rq_requeue" REQUEST "; 3 cpu0 block_rq_issue" REQUEST ";"
                     "4 cpu0 sched_process_fork parent_tid=30 child_tid=31;"
                     "5 cpu0 dump 29 29; 6 cpu0 dump 30 29; 7 cpu0 dump 31 31; 8 cpu0 dump 10 10;"
                     "20 cpu0 fork 10>11; 30 cpu0 sw 10>11; 40 cpu0 fork 11>12;"
                     "50 cpu0 sw 11>12; 90 cpu0 block_rq_complete" REQUEST),
        write_script("@userspace; @context vpid vtid;"
                     "10 cpu0 lttng_ust_libc:malloc size=1 ptr=0x10 ctx.vpid=10 ctx.vtid=10;"
                     "11 cpu0 lttng_ust_libc:malloc size=2 ptr=0x20;"
                     "21 cpu0 lttng_ust_libc:malloc size=3 ptr=0x30;"
                     "22 cpu0 lttng_ust_libc:free ptr=0x20;"
                     "51 cpu0 lttng_ust_libc:free ptr=0x10 ctx.vpid=12 ctx.vtid=12;"
                     "52 cpu0 lttng_ust_libc:free ptr=0x20; 53 cpu0 lttng_ust_libc:free ptr=0x30"),
    };
    struct held_trace *trace = hold_trace(paths, COUNT_OF(paths));
    expect_same_when_loaded(trace, 0, 1, 1);
    held_trace_free(trace);
}

static void simulations_can_be_loaded_anywhere(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 4; seed++) {
        struct held_trace *trace = simulated_trace(seed, 6000);
        expect_same_when_loaded(trace, seed, 30, 12);
        expect_same_when_loaded(trace, seed, 2000, 1);
        held_trace_free(trace);
    }
}

static void recordings_can_be_loaded_anywhere(void **state)
{
    (void)state;
    static const char *const paths[] = {
        SOURCE_FOLDER "/tests/traces/lttng-workload.tar.xz",
        SOURCE_FOLDER "/tests/traces/lttng-contexts.tar.xz",
        SOURCE_FOLDER "/tests/traces/ftrace-workload.txt.xz",
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct held_trace *trace = hold_trace(&paths[i], 1);
        expect_same_when_loaded(trace, i, 2000, (unsigned)(held_trace_length(trace) / 8000 + 1));
        held_trace_free(trace);
    }
}

/* A small number mostly leaves the bytes readable, and changes what they mean. */
static void spoil(struct buffer *bytes, uint64_t *seed)
{
    for (uint64_t changes = 1 + random_below(seed, 3); changes > 0; changes--) {
        char *byte = &bytes->data[random_below(seed, bytes->length)];
        *byte = (char)(random_below(seed, 4) ? random_below(seed, 12) : random_next(seed));
    }
}

static void damage_is_refused_or_does_no_harm(void **state)
{
    (void)state;
    unsigned outcomes[2] = {0};
    for (uint64_t round = 0; round < SCRIPT_SEEDS; round++) {
        uint64_t seed = round;
        struct held_trace *trace = scripted_trace(seed);
        size_t events = random_below(&seed, held_trace_length(trace));
        struct buffer saved = state_after(trace, events);
        assert_true(replays_from(trace, events, saved));
        for (unsigned copy = 0; copy < 80; copy++) {
            struct buffer spoilt = saved;
            spoilt.data = memcpy(xmalloc(saved.length), saved.data, saved.length);
            spoil(&spoilt, &seed);
            outcomes[replays_from(trace, events, spoilt)]++;
            buffer_free(&spoilt);
        }
        buffer_free(&saved);
        held_trace_free(trace);
    }
    assert_true(outcomes[false] > 100 && outcomes[true] > 100);
}

static void a_state_that_is_cut_short_is_refused(void **state)
{
    (void)state;
    struct held_trace *trace = scripted_trace(2);
    struct buffer saved = state_after(trace, SCRIPT_EVENTS / 2);
    for (size_t cut = 1; cut <= saved.length; cut++) {
        saved.length -= cut;
        assert_false(replays_from(trace, SCRIPT_EVENTS / 2, saved));
    }
    buffer_free(&saved);
    held_trace_free(trace);
}

static void the_kernel_stays_where_the_trace_put_it(void **state)
{
    (void)state;
    static const char table[] = "00001000 T _text\n00001100 T work\n00001400 T _etext\n";
    const struct symbols_options options = {.kallsyms = scratch_path("kallsyms")};
    write_test_file(options.kallsyms, table, strlen(table));
    struct error error;
    struct codec codec = {0};
    struct symbols *symbols = symbols_new(&options, &error);
    symbols_anchor_kernel(symbols, text_of("_text"), 0x5000);
    symbols_transfer(symbols, &codec);
    symbols_free(symbols);

    codec.is_loading = true;
    symbols = symbols_new(&options, &error);
    symbols_transfer(symbols, &codec);
    assert_string_equal(symbols_find_in_kernel(symbols, 0x5110).function.data, "work");
    symbols_free(symbols);
    buffer_free(&codec.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rare_states_can_be_loaded),
        cmocka_unit_test(scripts_can_be_loaded_after_every_event),
        cmocka_unit_test(simulations_can_be_loaded_anywhere),
        cmocka_unit_test(recordings_can_be_loaded_anywhere),
        cmocka_unit_test(damage_is_refused_or_does_no_harm),
        cmocka_unit_test(a_state_that_is_cut_short_is_refused),
        cmocka_unit_test(the_kernel_stays_where_the_trace_put_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
