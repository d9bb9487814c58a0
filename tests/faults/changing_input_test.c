/* A trace of each format that changes, or cannot be read, while it is being indexed. */
#include <errno.h>

#include "common/memory.h"
#include "tests/faults/jobs.h"
#include "tests/support/gprofng_writer.h"
#include "tests/support/ltt_writer.h"
#include "tests/support/lttng0_writer.h"
#include "tests/support/perf_writer.h"
#include "tests/support/perfetto_writer.h"
#include "tests/support/tracedat_writer.h"

#define INDEXING(...) \
    {"index", "-q", "-o", "out/result.db", "--force", __VA_ARGS__}, .old = "in/old"

static const struct job jobs[] = {
    {"a CTF stream", INDEXING("in/ctf"), .victim = "in/ctf/channel0_1"},
    {"CTF metadata", INDEXING("in/ctf"), .victim = "in/ctf/metadata"},
    {"libbabeltrace2", INDEXING("in/ctf", "--reader=babeltrace"), .victim = "in/ctf/channel0_1"},
    {"an archive", INDEXING("in/ctf.tar.gz"), .victim = "in/ctf.tar.gz"},
    {"ftrace text", INDEXING("in/ftrace.txt"), .victim = "in/ftrace.txt"},
    {"perf.data", INDEXING("in/perf.data"), .victim = "in/perf.data"},
    {"trace.dat", INDEXING("in/trace.dat"), .victim = "in/trace.dat"},
    {"Perfetto", INDEXING("in/perfetto"), .victim = "in/perfetto"},
    {"LTT", INDEXING("in/ltt"), .victim = "in/ltt/out.trace1"},
    {"LTTng 0.x", INDEXING("in/lttng0"), .victim = "in/lttng0/kernel_0"},
    {"gprofng", INDEXING("in/test.er"), .victim = "in/test.er/records"},
    {"a database",
     {"export", "in/t.db", "--to-format=perfetto", "-o", "out/result.db", "--force"},
     .old = "in/old",
     .victim = "in/t.db"},
};

static void stage_copy(const char *path, const char *name)
{
    stage_run(formatted("cp -r '%s' 'in/%s'", path, name));
}

static int make_inputs(void **state)
{
    (void)state;
    stage_simulate("ctf");
    stage_run(
        "mkdir in/old; echo old > in/old/result.db; tar -czf in/ctf.tar.gz -C in ctf;"
        "tracelite index in/ctf -q -o in/t.db;"
        "seq -f ' job-7 [000] ..... %g.000000: tracing_mark_write: step' 100 > in/ftrace.txt");
    struct perf_writer perf = {0};
    struct experiment_writer experiment = {0};
    for (int64_t ts = 1000; ts < 100000; ts += 1000) {
        perf_add_sample(&perf, (struct perf_moment){(uint64_t)ts, 0, 10}, 0x1000);
        gprofng_record(&experiment, RECORD_CLOCK, ts, {1});
    }
    stage_copy(perf_write(&perf), "perf.data");
    stage_copy(gprofng_write(&experiment), "test.er");
    stage_copy(write_tracedat((struct dat_form){.version = 6, .long_size = 8}).path, "trace.dat");
    stage_copy(perfetto_write(perfetto_shuffled_bundles()), "perfetto");
    stage_copy(ltt_write((struct ltt_variant){.minor = 2, .tagged_minor = 2}), "ltt");
    stage_copy(lttng0_write((struct lttng0_variant){.minor = 6, .is_64_bit = true}), "lttng0");
    return 0;
}

int main(void)
{
    enum {
        READING = CALL_OPEN | CALL_READ
    };
    static const struct fault faults[] = {
        {"a file that shrinks", BLOW_SHRINK, READING, 0},
        {"a file that vanishes", BLOW_REMOVE, READING, 0},
        {"a file that is replaced", BLOW_REPLACE, READING, 0},
        {"a file that is written over", BLOW_OVERWRITE, READING, 0},
        {"a read error", BLOW_FAIL, CALL_READ, EIO},
        {"no descriptor to spare", BLOW_FAIL, CALL_OPEN, EMFILE},
        {"no thread or process to spare", BLOW_FAIL_ON, CALL_SPAWN, EAGAIN},
        {"a full disk", BLOW_FAIL_ON, CALL_CREATE | CALL_WRITE, ENOSPC},
        {"a failed allocation", .blow = BLOW_ALLOCATION},
    };
    return sweep_jobs(jobs, COUNT_OF(jobs), make_inputs, faults, COUNT_OF(faults));
}
