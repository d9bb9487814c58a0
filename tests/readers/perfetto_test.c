#include <zlib.h>
#include <zstd.h>

#include "tests/support/corruption.h"
#include "tests/support/database.h"
#include "tests/support/transcript.h"

/* Messages are built as strings of hex digits, which nest as formatted() arguments. */
static const char *varint(uint64_t value)
{
    return value < 0x80 ? formatted("%02x", (unsigned)value)
                        : formatted("%02x%s", (unsigned)(value & 0x7f) | 0x80, varint(value >> 7));
}

static const char *number(unsigned field, int64_t value)
{
    return formatted("%s%s", varint((uint64_t)field << 3), varint((uint64_t)value));
}

static const char *join(const char *const *parts)
{
    return *parts ? formatted("%s%s", *parts, join(parts + 1)) : "";
}

#define ALL(...) join((const char *[]){__VA_ARGS__, NULL})
#define MESSAGE(field, ...) nested(field, ALL(__VA_ARGS__))
#define PACKET(...) MESSAGE(1, __VA_ARGS__, number(10, 1))
#define BUNDLE(cpu, ...) PACKET(MESSAGE(1, number(1, cpu), __VA_ARGS__))

static const char *nested(unsigned field, const char *hex)
{
    return ALL(varint((uint64_t)field << 3 | 2), varint(strlen(hex) / 2), hex);
}

static const char *hex_of(const void *bytes, size_t length)
{
    struct buffer hex = {0};
    for (size_t i = 0; i < length; i++) {
        buffer_printf(&hex, "%02x", ((const uint8_t *)bytes)[i]);
    }
    const char *kept = formatted("%s", buffer_string(&hex));
    buffer_free(&hex);
    return kept;
}

static const char *string(unsigned field, const char *text)
{
    return nested(field, hex_of(text, strlen(text)));
}

static const char *write_trace(const char *hex)
{
    return path_in(write_raw_trace("", hex), "stream");
}

static const char *event(int64_t ts, int tid, const char *payload)
{
    return MESSAGE(2, number(1, ts), number(2, tid), payload);
}

static const char *switch_event(int64_t ts, int prev, int next)
{
    return event(ts, prev, MESSAGE(4, number(2, prev), number(4, 1), number(6, next)));
}

/* Switches to 10 at `ts` and to 11 after 100 ns, with 10 blocked; 11 is woken in between. */
static const char *compact(uint64_t ts)
{
    return MESSAGE(4, string(5, "ten"), string(5, "eleven"), MESSAGE(1, varint(ts), varint(100)),
                   MESSAGE(2, "0102"), MESSAGE(3, "0a0b"), MESSAGE(4, "7864"), MESSAGE(6, "0001"),
                   number(7, (int64_t)ts + 40), number(8, 11), number(9, 0), number(10, 100),
                   number(11, 1));
}

static const char *compressed(unsigned field, const char *hex)
{
    struct text plain = contents_of(write_trace(hex));
    uint8_t packed[1024];
    uLongf length = sizeof packed;
    if (field == 50) {
        assert_int_equal(compress(packed, &length, (const Bytef *)plain.data, plain.length), Z_OK);
    } else {
        length = ZSTD_compress(packed, sizeof packed, plain.data, plain.length, 1);
    }
    return MESSAGE(1, nested(field, hex_of(packed, length)));
}

#define SLICES "SELECT ts, dur, tid FROM cpu_slices WHERE dur > 0 ORDER BY cpu, ts"
#define LOSSES "SELECT kind, cpu, ts, dur FROM data_issues WHERE kind <> 'missing_context'"

static void compact_events_take_the_rest_from_the_previous_switch(void **state)
{
    (void)state;
    struct db *db = index_trace(write_trace(BUNDLE(0, compact(1000), switch_event(1300, 11, 0))));
    expect_rows(db, SLICES, "0|100|10; 100|200|11");
    expect_rows(db, "SELECT ts, prev_name, prev_state FROM context_switches",
                "100|ten|blocked; 300|eleven|sleeping");
    expect_rows(
        db, "SELECT w.ts, w.tid, t.tid FROM wakeups w JOIN threads t ON t.id = w.waker_thread_id",
        "40|11|10");
    expect_rows(db, "SELECT fields ->> 'prev_pid' FROM events WHERE name = 'sched_switch'",
                "NULL; 10; 11");
}

static void a_loss_forgets_who_was_running(void **state)
{
    (void)state;
    struct db *db = index_trace(write_trace(
        ALL(BUNDLE(0, switch_event(1000, 0, 7)), BUNDLE(0, number(3, 1), compact(1500)))));
    expect_rows(db, LOSSES, "lost_events|0|0|500");
    expect_rows(db, SLICES, "0|500|NULL; 500|100|10");
    expect_rows(db, "SELECT prev_tid FROM context_switches", "0; 10");
}

static void dropped_packets_are_a_loss_on_every_cpu(void **state)
{
    (void)state;
    struct db *db =
        index_trace(write_trace(ALL(PACKET(number(42, 1), MESSAGE(1, switch_event(1000, 0, 7))),
                                    BUNDLE(1, switch_event(1100, 0, 8)),
                                    PACKET(number(42, 1), MESSAGE(1, switch_event(1500, 7, 0))),
                                    BUNDLE(1, switch_event(1700, 8, 0)))));
    expect_rows(db, LOSSES, "lost_events|0|0|500; lost_events|1|100|600");
}

static const char *shuffled_bundles(void)
{
    return ALL(BUNDLE(1, switch_event(1200, 0, 8), switch_event(1600, 8, 0)),
               compressed(50, BUNDLE(0, switch_event(1300, 7, 9))),
               compressed(133, ALL(BUNDLE(0, switch_event(1000, 0, 7)),
                                   BUNDLE(0, switch_event(1600, 9, 0)))));
}

static void bundles_are_expanded_and_put_in_order(void **state)
{
    (void)state;
    struct db *db = index_trace(write_trace(shuffled_bundles()));
    expect_rows(db, SLICES, "0|300|7; 300|300|9; 200|400|8");
    expect_rows(db, LOSSES, "");
}

static const char *busy_thread(void)
{
    return ALL(
        PACKET(MESSAGE(45, MESSAGE(1, string(3, "6.1.0"), string(4, "x86_64")))),
        PACKET(MESSAGE(6, MESSAGE(1, number(1, 1), number(2, 5000)),
                       MESSAGE(1, number(1, 6), number(2, 500)))),
        BUNDLE(0, switch_event(1000, 0, 11),
               event(1100, 11, MESSAGE(329, number(1, 3), number(2, 4), number(2, 0))),
               event(1110, 11, MESSAGE(36, number(1, 9), string(2, "acpi"))),
               event(1130, 11, MESSAGE(37, number(1, 9))),
               event(1200, 11, MESSAGE(330, number(1, 3), number(2, -9))),
               event(1210, 11, MESSAGE(999, number(1, 5), string(2, "a\"b"))),
               event(1220, 11,
                     MESSAGE(327, string(1, "own"), MESSAGE(2, string(1, "n"), number(4, -2))))),
        PACKET(
            number(8, 1300),
            MESSAGE(2,
                    MESSAGE(1, number(1, 10), number(2, 1), string(3, "/bin/sh"), string(3, "-c")),
                    MESSAGE(2, number(1, 11), string(2, "worker"), number(3, 10)))));
}

static void calls_interrupts_and_processes_are_read(void **state)
{
    (void)state;
    struct db *db = index_trace(write_trace(busy_thread()));
    expect_rows(db, "SELECT start_ns, clock_ns FROM trace", "5500|1000");
    expect_rows(db, "SELECT tid, name, dur, fd, error FROM syscalls", "11|close|100|4|EBADF");
    expect_rows(db, "SELECT name, ts, dur FROM interrupts", "acpi|110|20");
    expect_rows(db, "SELECT tid, pid, name FROM threads WHERE tid >= 10 ORDER BY tid",
                "10|10|sh; 11|10|worker");
    expect_rows(db, "SELECT name, fields FROM events WHERE ts IN (210, 220)",
                "ftrace_event_999|{\"by_number\":{\"1\":5,\"2\":\"a\\\"b\"}}; own|{\"n\":-2}");
}

static const char *request(unsigned field, const char *more)
{
    /* 259:300 as stat() has it. */
    return MESSAGE(field, number(1, 0x11032c), number(2, 64), number(3, 8), string(5, "WS"), more);
}

static void disks_signals_and_messages_are_read(void **state)
{
    (void)state;
    struct db *db = index_trace(write_trace(BUNDLE(
        0, switch_event(1000, 0, 7), event(1010, 7, request(126, "")),
        event(1020, 7, request(45, "")), event(1030, 7, MESSAGE(559, number(1, 236))),
        event(1040, 7, request(125, number(7, -5))), event(1050, 7, MESSAGE(560, number(1, 236))),
        event(1060, 7, MESSAGE(325, number(4, 8), number(6, 9))),
        event(1070, 7, MESSAGE(408, string(1, "oops"))),
        event(1080, 7, MESSAGE(3, string(2, "B|7|draw\n"))),
        event(1090, 7, MESSAGE(236, string(3, "renamed"))))));
    expect_rows(db, "SELECT device, sector, bytes, operation, error, tid FROM block_requests",
                "259:300|64|4096|write|-5|7");
    expect_rows(db, "SELECT name, ts, dur FROM interrupts", "local_timer|30|20");
    expect_rows(db, "SELECT ts FROM signals UNION ALL SELECT ts FROM kernel_messages", "60; 70");
    expect_rows(db, "SELECT name, fields FROM events WHERE ts = 80",
                "print|{\"buf\":\"B|7|draw\\n\"}");
    expect_rows(db, "SELECT tid FROM threads WHERE name = 'renamed'", "7");
}

static void described_events_get_their_names(void **state)
{
    (void)state;
    const char *description =
        MESSAGE(11, number(1, 65536),
                MESSAGE(2, string(1, "module_load"), MESSAGE(2, string(1, "taints"), number(3, 1)),
                        MESSAGE(2, string(1, "name"), number(3, 2))));
    struct db *db = index_trace(
        write_trace(ALL(BUNDLE(0, event(1000, 7, MESSAGE(65536, number(1, 4), string(2, "loop")))),
                        BUNDLE(1, description))));
    expect_rows(db, "SELECT name, fields FROM events",
                "module_load|{\"taints\":4,\"name\":\"loop\"}");
    expect_rows(db, "SELECT name FROM modules", "loop");
}

static void another_clock_is_shifted_once(void **state)
{
    (void)state;
    const char *local = ALL(number(5, 3), number(6, 2000));
    struct db *db =
        index_trace(write_trace(ALL(BUNDLE(0, local, number(7, 9000), switch_event(1000, 0, 7)),
                                    BUNDLE(0, local, number(7, 8800), switch_event(1100, 7, 0)))));
    expect_rows(db, "SELECT clock_ns, dur FROM trace", "8000|100");
    expect_rows(db, SLICES, "0|100|7");

    const char *snapshot = PACKET(MESSAGE(6, MESSAGE(1, number(1, 5), number(2, 500)),
                                          MESSAGE(1, number(1, 6), number(2, 700))));
    db = index_trace(write_trace(ALL(snapshot, BUNDLE(0, number(5, 4), switch_event(1000, 0, 7)))));
    expect_rows(db, "SELECT clock_ns FROM trace", "1200");
}

static void a_page_that_perfetto_gave_up_on_is_told_of(void **state)
{
    (void)state;
    struct db *db =
        index_trace(write_trace(BUNDLE(0, switch_event(1000, 0, 7), MESSAGE(8, number(2, 3)))));
    expect_contains(query_rows(db, "SELECT detail FROM data_issues WHERE kind = 'unparsed_input'"),
                    "could not parse to their end: 1");
}

static void a_process_tree_gives_only_what_it_holds(void **state)
{
    (void)state;
    struct db *db = index_trace(write_trace(
        ALL(BUNDLE(0, switch_event(1000, 0, 7)),
            PACKET(MESSAGE(2, MESSAGE(1, number(1, 8), string(3, "/opt/web --home=/a/b")),
                           MESSAGE(2, number(1, 9), string(2, "lone")))))));
    expect_rows(db, "SELECT tid, pid, name FROM threads WHERE tid > 7 ORDER BY 1",
                "8|8|web; 9|NULL|lone");
    expect_rows(db, "SELECT available FROM capabilities WHERE name = 'process_tree'", "1");
}

static void an_undated_process_tree_does_not_lengthen_the_trace(void **state)
{
    (void)state;
    struct db *db = index_trace(
        write_trace(ALL(PACKET(MESSAGE(2, MESSAGE(1, number(1, 7)))),
                        BUNDLE(0, switch_event(1000, 0, 7), switch_event(1100, 7, 0)))));
    expect_rows(db, "SELECT dur, events FROM trace", "100|3");
    expect_rows(db, "SELECT how_to_record FROM capabilities WHERE name = 'wakers'",
                "tracebox -t 5s -o demo.pftrace 'sched/sched_waking'");
    expect_rows(db, "SELECT missing_events, how_to_record FROM capabilities WHERE name = 'file_io'",
                "the paths of files, which this format does not record|NULL");
}

static void a_cut_file_keeps_its_start(void **state)
{
    (void)state;
    const char *whole =
        ALL(BUNDLE(0, switch_event(1000, 0, 7)), BUNDLE(0, switch_event(1100, 7, 0)),
            BUNDLE(1, switch_event(1100, 0, 8)));
    struct db *db = index_trace(write_trace(ALL(whole, "0a2001")));
    expect_rows(db, SLICES, "0|100|7");
    expect_contains(buffer_string(&db->warnings), formatted("offset %zu", strlen(whole) / 2));
    assert_null(strstr(strstr(buffer_string(&db->warnings), "offset") + 1, "offset"));
}

static void other_files_are_refused(void **state)
{
    (void)state;
    expect_contains(index_refusal(write_trace(PACKET(number(8, 5)))), "linux.ftrace");
    expect_contains(index_refusal(write_trace("0a 02 'xy' 0a 0a 'some prose' 0a")), "not a trace");
}

static void any_damage_is_survived(void **state)
{
    (void)state;
    const char *hex = ALL(busy_thread(), shuffled_bundles(), BUNDLE(2, compact(1000)));
    assert_in_range(count_readable_corruptions(write_trace(hex), 200), 100, 199);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compact_events_take_the_rest_from_the_previous_switch),
        cmocka_unit_test(a_loss_forgets_who_was_running),
        cmocka_unit_test(dropped_packets_are_a_loss_on_every_cpu),
        cmocka_unit_test(bundles_are_expanded_and_put_in_order),
        cmocka_unit_test(calls_interrupts_and_processes_are_read),
        cmocka_unit_test(disks_signals_and_messages_are_read),
        cmocka_unit_test(described_events_get_their_names),
        cmocka_unit_test(another_clock_is_shifted_once),
        cmocka_unit_test(a_page_that_perfetto_gave_up_on_is_told_of),
        cmocka_unit_test(a_process_tree_gives_only_what_it_holds),
        cmocka_unit_test(an_undated_process_tree_does_not_lengthen_the_trace),
        cmocka_unit_test(a_cut_file_keeps_its_start),
        cmocka_unit_test(other_files_are_refused),
        cmocka_unit_test(any_damage_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
