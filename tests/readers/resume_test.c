/* An input that is saved and reopened as it grows gives what one pass over all of it gives. */
#include <stdlib.h>

#include "tests/support/arrivals.h"
#include "tests/support/relay.h"
#include "tests/support/simulator.h"

static const char *simulate_variant(uint64_t seed)
{
    const char *folder = path_in(new_scratch_folder(), "kernel");
    struct sim_options options = {
        .seed = seed,
        .events = 14000,
        .threads = 6,
        .processes = 10,
        .discard_every = seed % 3 == 0 ? 0 : 700,
        .drop_every = seed % 4 == 1 ? 1500 : 0,
        .trace = ctf_default_options(),
    };
    options.trace.cpus = 1 + seed % 4;
    options.trace.packet_bytes = seed % 2 ? 3500 : 20000;
    options.trace.metadata = (enum ctf_metadata_form)(seed % 3);
    options.trace.has_compact_headers = seed % 5 < 2;
    options.trace.is_big_endian = seed % 7 == 3;
    options.trace.minor = seed % 6 == 0 ? 7 : 13;
    struct sim_totals totals;
    struct error error;
    assert_true(simulate(folder, &options, &totals, &error));
    return folder;
}

/* Returns how many runs began after the trace's start. */
static unsigned expect_same_as_whole(const char *trace, enum arrival_style style, uint64_t seed)
{
    struct arrivals *arrivals = arrivals_plan(trace, style, 2 + seed % 5, seed);
    struct relay relay = {.seed = seed};
    unsigned resumed = 0;
    for (const char *path; (path = arrivals_next(arrivals));) {
        resumed += relay.settled.length > 0;
        relay_take(&relay, path);
    }
    expect_same_batches(&relay, arrivals_whole(arrivals));
    relay_free(&relay);
    arrivals_free(arrivals);
    return resumed;
}

static void any_arrivals_give_the_batches_of_the_whole(void **state)
{
    (void)state;
    unsigned resumed[ARRIVAL_STYLE_COUNT] = {0};
    for (uint64_t seed = 1; seed <= 12; seed++) {
        const char *trace = simulate_variant(seed);
        for (enum arrival_style style = 0; style < ARRIVAL_STYLE_COUNT; style++) {
            resumed[style] += expect_same_as_whole(trace, style, seed * 10 + style + seed);
        }
    }
    for (enum arrival_style style = 0; style < ARRIVAL_STYLE_COUNT; style++) {
        assert_true(resumed[style] >= 5);
    }
}

static void a_recorded_archive_can_be_named_again(void **state)
{
    (void)state;
    const char *archive = SOURCE_FOLDER "/tests/traces/lttng-workload.tar.xz";
    struct relay relay = {0};
    relay_take(&relay, archive);
    assert_true(relay.settled.length > 0);
    relay_take(&relay, archive);
    assert_false(relay.had_news);
    expect_same_batches(&relay, archive);
    relay_free(&relay);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_arrivals_give_the_batches_of_the_whole),
        cmocka_unit_test(a_recorded_archive_can_be_named_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
