/* LTTng 0.x traces, written from the layout, and the traps that they record. */
#include <unistd.h>

#include "tests/support/corruption.h"
#include "tests/support/lttng0_writer.h"
#include "tests/support/program.h"
#include "tests/support/transcript.h"

static const struct lttng0_variant usual = {.minor = 6};

static void events_become_threads_and_calls(void **state)
{
    (void)state;
    struct db *db = index_trace(lttng0_write(usual));
    expect_rows(db, "SELECT start_ns, dur, events FROM trace", "1262304000000005000|90|48");
    expect_rows(db, "SELECT fields FROM events WHERE name = 'kernel.wide'",
                "{\"rw\":-2,\"sector\":1099511627776,\"ip\":7}");
    expect_rows(db, "SELECT ts, dur, name, fd, path, error FROM syscalls WHERE tid = 10",
                "10|4|open|3|/etc/motd|NULL; 20|60|read|3|/etc/motd|EFAULT");
    expect_rows(db, "SELECT tid, pid, name FROM threads WHERE tid IN (10, 11) ORDER BY 1",
                "10|10|cat; 11|11|cat");
}

static void a_trap_that_sleeps_goes_with_its_thread(void **state)
{
    (void)state;
    struct db *db = index_trace(lttng0_write(usual), .checkpoint_every = 3);
    expect_rows(
        db, "SELECT ts, dur, self_dur, cpu, tid, name, status FROM interrupts WHERE kind = 'trap'",
        "30|10|10|0|10|page_fault|no_end; 60|10|7|1|10|page_fault|no_start");
    expect_rows(db,
                "SELECT ts, waker_kind, (SELECT tid FROM threads WHERE id = waker_thread_id)"
                " FROM wakeups WHERE tid <> 11",
                "35|thread|10; 52|irq|NULL");
    expect_output(tracelite("query", db->path,
                            "SELECT (SELECT mode FROM cpus_at(35) WHERE cpu = 0) AS a,"
                            " (SELECT mode FROM threads_at(63) WHERE tid = 10) AS b,"
                            " (SELECT mode FROM threads_at(67) WHERE tid = 10) AS c,"
                            " (SELECT mode FROM threads_at(75) WHERE tid = 10) AS d"),
                  "a,b,c,d\ntrap,irq,trap,syscall\n");
}

static void every_layout_gives_the_same_rows(void **state)
{
    (void)state;
    const char *sql = "SELECT ts, cpu, tid, name, fields FROM events WHERE name NOT LIKE 'meta%'";
    const char *expected = query_rows(index_trace(lttng0_write(usual)), sql);
    const struct lttng0_variant variants[] = {
        {3, .alignment = 0},       {3, 4, .is_big_endian = true}, {4, .alignment = 0},
        {4, .alignment = 4},       {5, 0, .is_big_endian = true}, {6, .alignment = 4},
        {3, 8, .is_64_bit = true}, {6, 0, .is_64_bit = true},     {6, 8, true, .is_64_bit = true},
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        expect_rows(index_trace(lttng0_write(variants[i])), sql, expected);
    }
    expect_contains(index_refusal(lttng0_write((struct lttng0_variant){.minor = 7})),
                    "only 2.3 to 2.6");
}

static void only_some_channels_lose_the_state(void **state)
{
    (void)state;
    const char *sql =
        "SELECT lost_events, (SELECT count(*) FROM syscalls WHERE status = 'complete') FROM trace";
    expect_rows(index_trace(lttng0_write((struct lttng0_variant){6, .lossy_channel = "vm_state"})),
                sql, "7|2");
    expect_rows(index_trace(lttng0_write((struct lttng0_variant){6, .lossy_channel = "fs"})), sql,
                "7|0");
}

static const char *write_extras(unsigned markers, const char *format, unsigned events, int length)
{
    return lttng0_write((struct lttng0_variant){.minor = 6,
                                                .is_unpadded = true,
                                                .extra_markers = markers,
                                                .extra_format = format,
                                                .extra_events = events,
                                                .extra_text = formatted("%*s", length, "")});
}

static const char *format_of(unsigned fields)
{
    return fields ? formatted("%s %%d", format_of(fields - 1)) : "";
}

static void limits_are_named_in_little_memory_and_time(void **state)
{
    (void)state;
    const struct {
        const char *trace, *message;
    } cases[] = {
        {write_extras(17000, format_of(128), 0, 0), "over the limit of 16,384 markers"},
        {write_extras(1, format_of(129), 0, 0), "over the limit of 128 fields"},
        {write_extras(1, formatted("%5000s", ""), 0, 0), "over the limit of 4 KiB a declaration"},
        {write_extras(1, "text %s", 1, 1024 * 1024), "an event is over the limit of 1 MiB"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_limit(cases[i].trace, 0, cases[i].message);
    }
}

static void what_is_just_within_the_limits_is_read(void **state)
{
    (void)state;
    /* With the writer's own 14, the last is the 16,384th. */
    const char *trace = write_extras(16370, "text %s", 1, 1000000);
    expect_mention(trace, "extra.m16369 text=");
    assert_null(strstr(transcribe(trace, SHOW_NOTICES | SHOW_DETAILS), "limit"));
}

static void damage_keeps_what_is_readable(void **state)
{
    (void)state;
    const char *folder = lttng0_write(usual);
    const char *kernel = formatted("%s/kernel_0", folder);
    assert_int_equal(truncate(kernel, 100), 0);
    struct db *db = index_trace(folder);
    expect_contains(buffer_string(&db->warnings), "kernel_0, at byte 96: an event is cut short");
    expect_rows(db, "SELECT ts FROM events WHERE cpu = 0 AND name LIKE 'kernel.%'", "10; 14; 20");
    expect_survives_damage(folder, kernel, 6);
    expect_survives_damage(folder, formatted("%s/metadata_0", folder), 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_become_threads_and_calls),
        cmocka_unit_test(a_trap_that_sleeps_goes_with_its_thread),
        cmocka_unit_test(every_layout_gives_the_same_rows),
        cmocka_unit_test(only_some_channels_lose_the_state),
        cmocka_unit_test(limits_are_named_in_little_memory_and_time),
        cmocka_unit_test(what_is_just_within_the_limits_is_read),
        cmocka_unit_test(damage_keeps_what_is_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
