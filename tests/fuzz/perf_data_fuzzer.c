/* perf.data, as a file and as a pipe, in both byte orders, plain and compressed. */
#include <linux/perf_event.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/perf_writer.h"
#include "tests/support/transcript.h"

#define AT(time, cpu, tid) ((struct perf_moment){time, cpu, tid})

static void add_profile(struct perf_writer *writer)
{
    const uint64_t chain[] = {PERF_CONTEXT_KERNEL, 0xffffffff81000010, PERF_CONTEXT_USER, 0x1010,
                              0};
    perf_add_task(writer, AT(0, 0, 1), PERF_RECORD_FORK, 10, 10);
    perf_add_comm(writer, AT(0, 0, 10), "shell");
    perf_add_mapping(writer, AT(0, 0, -1), 0xffffffff81000000, "[kernel.kallsyms]_text", 1);
    perf_add_exec(writer, AT(90, 0, 10), "app");
    perf_add_mapping(writer, AT(95, 0, 10), 0x1000, PERF_IDENTIFIED_FILE, 0);
    perf_add_switch_out(writer, AT(100, 0, 0), 10, false);
    perf_add_chain(writer, AT(150, 0, 10), PERF_RECORD_MISC_KERNEL, 0xffffffff81000010, chain);
    perf_add_task(writer, AT(200, 0, 10), PERF_RECORD_FORK, 10, 11);
    perf_add_lost(writer, AT(305, 0, 10), 5);
    perf_add_sample(writer, AT(300, 0, 10), 0x1020);
    perf_add_task(writer, AT(350, 0, 10), PERF_RECORD_EXIT, 10, 10);
    perf_add_switch_out(writer, AT(400, 0, -1), 0, true);
    perf_add_sample(writer, AT(120, 1, 11), 0x1030);
    perf_add_lost_total(writer, 7);
}

void fuzz_make_seeds(void)
{
    static const struct perf_writer forms[] = {
        {.has_chains = true, .wall_time = 86400000000000},
        {.is_pipe = true, .has_chains = true, .lacks_user_chain = true},
        {.is_big_endian = true, .has_chains = true, .max_frames = 2},
        {.is_pipe = true, .is_big_endian = true, .namespace_shift = 5},
        {.compression = 81, .attribute_size = 64},
        {.is_pipe = true, .compression = 83},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(forms); i++) {
        struct perf_writer writer = forms[i / 2];
        add_profile(&writer);
        if (i % 2) {
            perf_add_sched_switch(&writer, AT(500, 1, 11), 12);
            perf_add_sched_switch(&writer, AT(600, 1, 12), 0);
        }
        fuzz_add_seed(contents_of(perf_write(&writer)));
    }
}

bool fuzz_try(struct text input)
{
    return fuzz_trace(fuzz_write_file(input));
}
