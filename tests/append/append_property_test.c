/* Wherever a trace is cut, appending its parts gives the rows of the whole. */
#include <inttypes.h>
#include <stdio.h>

#include "tests/support/arrivals.h"
#include "tests/support/growth.h"
#include "tests/support/simulator.h"

enum {
    SEEDS = 10,
    SIMULATED_EVENTS = 24000,
};

static void check_cuts(const char *trace, enum arrival_style style, uint64_t seed,
                       struct index_options options)
{
    static unsigned count;
    fprintf(stderr, "style %d, seed %" PRIu64 "\n", (int)style, seed);
    struct arrivals *arrivals = arrivals_plan(trace, style, 3 + (unsigned)(seed % 3), seed);
    const char *grown = scratch_path(formatted("grown-%u.db", ++count));
    const char *path;
    options.traces = &path;
    options.trace_count = 1;
    options.append = true;
    options.output = grown;
    unsigned extensions = 0;
    while ((path = arrivals_next(arrivals))) {
        options.jobs = 1 + (unsigned)random_below(&seed, 3);
        extensions += append_with(options) == INDEX_EXTENDED;
    }
    assert_true(extensions > 0);

    path = arrivals_whole(arrivals);
    options.output = scratch_path(formatted("whole-%u.db", count));
    assert_int_equal(append_with(options), INDEX_CREATED);
    expect_same_as_whole(grown, options.output);
    arrivals_free(arrivals);
}

static const char *simulated_trace(uint64_t seed)
{
    const char *folder = scratch_path(formatted("simulation-%" PRIu64, seed));
    struct sim_options options = {
        .seed = seed,
        .events = SIMULATED_EVENTS,
        .threads = 2 + (unsigned)(seed % 7),
        .processes = 100,
        .discard_every = seed % 3 == 0 ? 0 : 3000,
        .drop_every = seed % 2 == 0 ? 0 : 4000,
        .trace = ctf_default_options(),
    };
    options.trace.cpus = 1 + (unsigned)(seed % 4);
    options.trace.packet_bytes = 4000;
    options.trace.has_compact_headers = seed & 4;
    struct sim_totals totals;
    struct error error;
    if (!simulate(folder, &options, &totals, &error)) {
        fail_msg("%s", error.message);
    }
    return folder;
}

static void simulated_traces_with_losses(void **state)
{
    (void)state;
    static const struct index_options choices[] = {
        {0},
        {.checkpoint_every = 700},
        {.events = "sched_*", .from = "100us"},
    };
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        check_cuts(simulated_trace(seed), (enum arrival_style)(seed % ARRIVAL_STYLE_COUNT), seed,
                   choices[seed / 2 % COUNT_OF(choices)]);
    }
}

static void a_recorded_program_with_its_symbols(void **state)
{
    (void)state;
    const char *trace = unpack_recording("lttng-contexts");
    struct index_options options = {.sysroot = formatted("%s/symbols", trace), .events = "none"};
    check_cuts(trace, ARRIVE_IN_CHUNKS, 1, options);
    check_cuts(trace, ARRIVE_IN_BYTES, 3, options);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(simulated_traces_with_losses),
        cmocka_unit_test(a_recorded_program_with_its_symbols),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
