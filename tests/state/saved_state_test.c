/* A state that is saved and loaded goes on as if it had not been, and damage to it does no harm. */
#include <stdlib.h>

#include "indexer/symbols/symbols.h"
#include "tests/support/random_script.h"
#include "tests/support/replayer.h"
#include "tests/support/simulator.h"
#include "tests/support/transcript.h"
#include "tests/support/user_script.h"

enum {
    SCRIPT_SEEDS = 8,
    SCRIPT_EVENTS = 300,
};

/* By the seed: a kernel's trace, a program's, or both. */
static struct held_trace *scripted_trace(uint64_t seed)
{
    struct author author = author_new(seed);
    author_write(&author, 0, SCRIPT_EVENTS);
    const char *folder = author_publish(&author);
    const char *paths[] = {path_in(folder, "kernel"), path_in(folder, "user")};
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
        expect_same_when_loaded(trace, i, 2000, (unsigned)(trace->length / 8000 + 1));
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
        size_t events = random_below(&seed, trace->length);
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
