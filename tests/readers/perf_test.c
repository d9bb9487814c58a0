#include <linux/perf_event.h>
#include <stdlib.h>

#include "tests/support/database.h"
#include "tests/support/perf_writer.h"
#include "tests/support/transcript.h"

#define AT(time, cpu, tid) ((struct perf_moment){time, cpu, tid})

static const struct perf_writer forms[] = {
    {.is_pipe = false},
    {.is_pipe = true},
    {.is_big_endian = true},
    {.is_pipe = true, .is_big_endian = true},
    {.attribute_size = 64},
    {.attribute_size = 200},
    {.is_pipe = true, .attribute_size = 200},
    {.compression = 81},
    {.is_pipe = true, .compression = 83},
};

/* Two CPUs, written one after the other. */
static const char *write_schedule(struct perf_writer writer)
{
    perf_add_comm(&writer, AT(0, 0, 10), "first");
    perf_add_mapping(&writer, AT(0, 0, 10), 0x1000, "/no/first", 1);
    perf_add_sched_switch(&writer, AT(100, 0, 0), 10);
    perf_add_sample(&writer, AT(150, 0, 10), 7);
    perf_add_sched_switch(&writer, AT(400, 0, 10), 0);
    perf_add_sched_switch(&writer, AT(200, 1, 0), 20);
    perf_add_comm(&writer, AT(250, 1, 20), "second");
    perf_add_switch_out(&writer, AT(260, 1, 20), 0, false);
    perf_add_sched_switch(&writer, AT(300, 1, 20), 0);
    return perf_write(&writer);
}

static const char *const busy_slices =
    "SELECT ts, dur, cpu, tid FROM cpu_slices WHERE tid > 0 ORDER BY ts";

static void every_form_gives_the_same(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct db *db = index_trace(write_schedule(forms[i]));
        expect_rows(db, busy_slices, "0|300|0|10; 100|100|1|20");
        expect_rows(db, "SELECT tid, pid, name FROM threads WHERE tid > 0 ORDER BY tid",
                    "10|10|first; 20|20|second");
        expect_rows(db, "SELECT name, fields FROM events WHERE ts IN (50, 100) ORDER BY ts",
                    "cpu-clock|{\"ip\":7}; "
                    "sched:sched_switch|{\"prev_pid\":0,\"prev_state\":1,\"next_pid\":20}");
        expect_rows(db, "SELECT hostname, start_ns, start_time FROM trace", "box|100|NULL");
        expect_rows(db, "SELECT count(*) FROM data_issues", "0");
    }
}

static void clock_data_gives_the_date(void **state)
{
    (void)state;
    struct db *db = index_trace(write_schedule((struct perf_writer){.wall_time = 86400000000000}));
    expect_rows(db, "SELECT clock_ns, start_time FROM trace", "100|1970-01-02T00:00:00.000000100Z");
}

static void a_namespaces_ids_make_no_threads(void **state)
{
    (void)state;
    struct db *db = index_trace(write_schedule((struct perf_writer){.namespace_shift = 5}));
    expect_rows(db, "SELECT tid, pid FROM threads WHERE tid > 0 ORDER BY tid", "10|NULL; 20|NULL");
    expect_rows(db, "SELECT tid FROM events WHERE name = 'cpu-clock'", "10");
}

static void events_are_sorted_across_many_blocks(void **state)
{
    (void)state;
    enum {
        SAMPLES = 10000
    };
    for (uint32_t compression = 0; compression <= 81; compression += 81) {
        struct perf_writer writer = {.compression = compression};
        uint64_t seed = 1;
        for (uint64_t i = 0; i < SAMPLES; i++) {
            uint64_t time = 1000 + i + random_below(&seed, 4000);
            perf_add_sample(&writer, AT(time, 0, 10), time);
        }
        expect_rows(index_trace(perf_write(&writer)),
                    "SELECT count(*), sum(ts + clock_ns = json_extract(fields, '$.ip')) "
                    "FROM events, trace",
                    "10000|10000");
    }
}

static void switch_records_stand_in_for_sched_switch(void **state)
{
    (void)state;
    struct perf_writer writer = {0};
    perf_add_switch_out(&writer, AT(100, 0, 0), 10, false);
    perf_add_switch_out(&writer, AT(200, 0, 10), 20, true);
    perf_add_switch_out(&writer, AT(300, 0, 20), 10, false);
    perf_add_task(&writer, AT(350, 0, 10), PERF_RECORD_EXIT, 10, 10);
    perf_add_switch_out(&writer, AT(400, 0, -1), 0, false);
    struct db *db = index_trace(perf_write(&writer));
    expect_rows(db, busy_slices, "0|100|0|10; 100|100|0|20; 200|100|0|10");
    expect_rows(db, "SELECT prev_state FROM context_switches WHERE ts > 0 ORDER BY ts",
                "runnable; unknown; dead");
}

static void forks_and_exits_give_lives_and_names(void **state)
{
    (void)state;
    struct perf_writer writer = {0};
    perf_add_task(&writer, AT(0, 0, 1), PERF_RECORD_FORK, 10, 10);
    perf_add_comm(&writer, AT(0, 0, 10), "shell");
    perf_add_sample(&writer, AT(100, 0, 10), 1);
    perf_add_task(&writer, AT(200, 0, 10), PERF_RECORD_FORK, 10, 11);
    perf_add_task(&writer, AT(300, 0, 10), PERF_RECORD_FORK, 12, 12);
    perf_add_comm(&writer, AT(400, 0, 12), "child");
    perf_add_task(&writer, AT(500, 0, 12), PERF_RECORD_EXIT, 12, 12);
    expect_rows(index_trace(perf_write(&writer)),
                "SELECT tid, pid, name, start_ts, end_ts FROM threads WHERE tid > 0 ORDER BY tid",
                "10|10|shell|NULL|NULL; 11|10|shell|100|NULL; 12|12|child|200|400");
}

static void a_buffer_that_overwrites_is_lost_before_its_oldest_sample(void **state)
{
    (void)state;
    for (int form = 0; form < 4; form++) {
        struct perf_writer writer = {.overwrites = form & 1, .is_big_endian = form & 2};
        perf_add_sched_switch(&writer, AT(600, 0, 0), 10);
        perf_add_sched_switch(&writer, AT(200, 0, 10), 0);
        perf_add_sched_switch(&writer, AT(100, 0, 0), 10);
        perf_add_sched_switch(&writer, AT(500, 1, 30), 0);
        perf_add_sched_switch(&writer, AT(400, 1, 0), 30);
        struct db *db = index_trace(perf_write(&writer));
        expect_rows(db, "SELECT cpu, ts, dur, count FROM data_issues WHERE kind = 'lost_events'",
                    writer.overwrites ? "1|0|300|NULL" : "");
        expect_rows(db, "SELECT status FROM thread_states WHERE tid = 10 AND ts = 100",
                    writer.overwrites ? "lost" : "complete");
    }
}

static void a_fork_before_the_tracepoints_are_on_begins_no_wait(void **state)
{
    (void)state;
    struct perf_writer writer = {0};
    perf_add_task(&writer, AT(100, 0, 10), PERF_RECORD_FORK, 10, 11);
    perf_add_sched_switch(&writer, AT(900, 0, 10), 11);
    perf_add_task(&writer, AT(920, 0, 11), PERF_RECORD_FORK, 10, 12);
    perf_add_sched_switch(&writer, AT(950, 0, 11), 12);
    struct db *db = index_trace(perf_write(&writer));
    expect_rows(db, "SELECT tid, latency FROM wakeups", "12|30");
    expect_rows(db, "SELECT min(ts) FROM cpu_slices", "800");
    expect_rows(db, "SELECT start_ts, pid FROM threads WHERE tid = 11", "0|10");
}

static void a_loss_is_placed_and_counted_once(void **state)
{
    (void)state;
    for (uint64_t total = 5; total <= 7; total += 2) {
        struct perf_writer writer = {0};
        perf_add_sched_switch(&writer, AT(100, 0, 0), 10);
        perf_add_sample(&writer, AT(200, 0, 10), 1);
        perf_add_sample(&writer, AT(450, 1, 30), 1);
        perf_add_lost(&writer, AT(505, 0, 20), 5);
        perf_add_sched_switch(&writer, AT(500, 0, 20), 0);
        perf_add_lost_total(&writer, total);
        struct db *db = index_trace(perf_write(&writer));
        expect_rows(db, "SELECT kind, ts, dur, count FROM data_issues WHERE cpu = 0",
                    "lost_events|101|299|5");
        expect_rows(db, "SELECT lost_events FROM trace", formatted("%d", (int)total));
        expect_rows(db, "SELECT count(*) FROM cpu_slices WHERE tid = 10 AND status = 'complete'",
                    "0");
    }
}

static const char *copy_of(struct text contents)
{
    const char *path = path_in(new_scratch_folder(), "copy");
    write_test_file(path, contents.data, contents.length);
    return path;
}

static void a_cut_pipe_keeps_its_start(void **state)
{
    (void)state;
    struct text whole = contents_of(write_schedule((struct perf_writer){.is_pipe = true}));
    struct db *db = index_trace(copy_of((struct text){whole.data, whole.length - 1}));
    expect_contains(buffer_string(&db->warnings),
                    formatted("copy, at offset %zu: the data ends", whole.length - 80));
    expect_rows(db, "SELECT events FROM trace", "8");
    expect_rows(db, "SELECT ts FROM data_issues WHERE cpu = 1", "161");
}

static void an_unfinished_file_keeps_its_samples(void **state)
{
    (void)state;
    enum {
        DATA_SIZE_AT = 48
    };
    struct text whole = contents_of(write_schedule((struct perf_writer){0}));
    char *bytes = xmalloc(whole.length);
    memcpy(bytes, whole.data, whole.length);
    /* The data ends where the table of features begins, before four sections of 16 bytes. */
    size_t length = (size_t)((char *)memmem(bytes, whole.length, "\x17\x08", 2) - bytes) - 64;
    memset(bytes + DATA_SIZE_AT, 0, 8);
    struct db *db = index_trace(copy_of((struct text){bytes, length}));
    free(bytes);
    expect_contains(buffer_string(&db->warnings), "perf was stopped before");
    expect_contains(buffer_string(&db->warnings), "their formats are missing: perf writes them");
    expect_rows(db, "SELECT count(*) FROM events WHERE name = 'tracepoint_300'", "4");
}

static void a_cut_file_says_where_its_formats_were(void **state)
{
    (void)state;
    struct text whole = contents_of(write_schedule((struct perf_writer){0}));
    struct db *db = index_trace(copy_of((struct text){whole.data, whole.length / 2}));
    expect_contains(buffer_string(&db->warnings), "they are at the end of the file");
}

static void two_recordings_are_refused(void **state)
{
    (void)state;
    const char *paths[] = {write_schedule(forms[0]), write_schedule(forms[1])};
    expect_contains(transcribe_paths(paths, 2, READER_AUTO, SHOW_ALL), "name one of them");
}

static void damage_ends_in_events_or_a_message(void **state)
{
    (void)state;
    uint64_t seed = 7;
    const char *path = scratch_path("damaged");
    size_t refused = 0;
    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        struct text whole = contents_of(write_schedule(forms[form]));
        char *bytes = xmalloc(whole.length);
        for (int round = 0; round < 150; round++) {
            memcpy(bytes, whole.data, whole.length);
            for (int i = 0; i < 3; i++) {
                bytes[8 + random_below(&seed, whole.length - 8)] = (char)random_next(&seed);
            }
            write_test_file(path, bytes,
                            round % 3 ? whole.length : 8 + random_below(&seed, whole.length - 8));
            const char *transcript = transcribe(path, SHOW_ALL);
            if (starts_with(transcript, "error: ")) {
                expect_contains(transcript, path);
                refused++;
            }
        }
        free(bytes);
    }
    assert_in_range(refused, 1, COUNT_OF(forms) * 150 / 2);
}

static void an_old_conversion_has_its_cpu_in_the_payload(void **state)
{
    (void)state;
    const char *trace = write_raw_trace(
        "/* CTF 1.8 */ typealias integer { size = 8; } := u8;"
        "trace { major = 1; minor = 8; byte_order = le; }; env { tracer_name = \"perf\"; };"
        "clock { name = c; };"
        "stream { event.header := struct { integer { size = 8; map = clock.c.value; } timestamp; "
        "}; };"
        "event { name = \"sched:sched_switch\";"
        "  fields := struct { u8 perf_cpu; u8 prev_pid; u8 next_pid; }; };",
        "01 02 00 0a  02 03 00 14  05 02 0a 00  07 03 14 00");
    expect_rows(index_trace(trace), busy_slices, "0|4|2|10; 1|5|3|20");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_same),
        cmocka_unit_test(clock_data_gives_the_date),
        cmocka_unit_test(a_namespaces_ids_make_no_threads),
        cmocka_unit_test(events_are_sorted_across_many_blocks),
        cmocka_unit_test(switch_records_stand_in_for_sched_switch),
        cmocka_unit_test(forks_and_exits_give_lives_and_names),
        cmocka_unit_test(a_buffer_that_overwrites_is_lost_before_its_oldest_sample),
        cmocka_unit_test(a_fork_before_the_tracepoints_are_on_begins_no_wait),
        cmocka_unit_test(a_loss_is_placed_and_counted_once),
        cmocka_unit_test(a_cut_pipe_keeps_its_start),
        cmocka_unit_test(an_unfinished_file_keeps_its_samples),
        cmocka_unit_test(a_cut_file_says_where_its_formats_were),
        cmocka_unit_test(two_recordings_are_refused),
        cmocka_unit_test(damage_ends_in_events_or_a_message),
        cmocka_unit_test(an_old_conversion_has_its_cpu_in_the_payload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
