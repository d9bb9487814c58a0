#include "tests/support/corruption.h"
#include "tests/support/database.h"
#include "tests/support/perfetto_writer.h"
#include "tests/support/transcript.h"

#define SLICES "SELECT ts, dur, tid FROM cpu_slices WHERE dur > 0 ORDER BY cpu, ts"
#define LOSSES "SELECT kind, cpu, ts, dur FROM data_issues WHERE kind <> 'missing_context'"

static void compact_events_take_the_rest_from_the_previous_switch(void **state)
{
    (void)state;
    struct db *db = index_trace(
        perfetto_write(BUNDLE(0, perfetto_compact(1000), perfetto_switch(1300, 11, 0))));
    expect_rows(db, SLICES, "0|100|10; 100|200|11");
    expect_rows(db, "SELECT ts, prev_name, prev_state FROM context_switches",
                "100|ten|blocked; 300|eleven|sleeping");
    expect_rows(
        db, "SELECT w.ts, w.tid, t.tid FROM wakeups w JOIN threads t ON t.id = w.waker_thread_id",
        "40|11|10");
    expect_rows(db, "SELECT fields ->> 'prev_pid' FROM events WHERE name = 'sched_switch'",
                "NULL; 10; 11");
}

static void a_compact_switch_does_not_undo_a_rename(void **state)
{
    (void)state;
    struct db *db = index_trace(perfetto_write(BUNDLE(
        0, perfetto_compact(1000), perfetto_event(1050, 10, MESSAGE(236, hex_string(3, "new"))))));
    expect_rows(db, "SELECT name FROM threads WHERE tid = 10", "new");
    expect_rows(db, "SELECT prev_name FROM context_switches", "new");
}

static const char *outgoing_after(const char *event)
{
    struct db *db = index_trace(
        perfetto_write(BUNDLE(0, perfetto_switch(900, 0, 9), perfetto_compact(1000), event)));
    return query_rows(db, "SELECT fields ->> 'prev_pid' FROM events "
                          "WHERE name = 'sched_switch' AND ts = 200");
}

static void compact_events_follow_an_exec_to_its_new_tid(void **state)
{
    (void)state;
    const char *exec = MESSAGE(237, hex_string(1, "/bin/x"), hex_number(2, 9), hex_number(3, 10));
    assert_string_equal(outgoing_after(perfetto_event(1020, 9, exec)), "9");
    assert_string_equal(outgoing_after(perfetto_event(1001, 9, MESSAGE(999, ""))), "10");
    assert_string_equal(outgoing_after(perfetto_event(1001, 8, MESSAGE(999, ""))), "8");
    assert_string_equal(outgoing_after(perfetto_event(1100, 11, MESSAGE(330, ""))), "10");
}

static void a_loss_forgets_who_was_running(void **state)
{
    (void)state;
    struct db *db =
        index_trace(perfetto_write(ALL(BUNDLE(0, perfetto_switch(1000, 0, 7)),
                                       BUNDLE(0, hex_number(3, 1), perfetto_compact(1500)))));
    expect_rows(db, LOSSES, "lost_events|0|0|500");
    expect_rows(db, SLICES, "0|500|NULL; 500|100|10");
    expect_rows(db, "SELECT prev_tid FROM context_switches", "0; 10");
}

static void dropped_packets_are_a_loss_on_every_cpu(void **state)
{
    (void)state;
    struct db *db = index_trace(
        perfetto_write(ALL(PACKET(hex_number(42, 1), MESSAGE(1, perfetto_switch(1000, 0, 7))),
                           BUNDLE(1, perfetto_switch(1100, 0, 8)),
                           PACKET(hex_number(42, 1), MESSAGE(1, perfetto_switch(1500, 7, 0))),
                           BUNDLE(1, perfetto_switch(1700, 8, 0)))));
    expect_rows(db, LOSSES, "lost_events|0|0|500; lost_events|1|100|600");
}

/* By the config, kernel events go to buffer 1. */
static const char *losses_with(const char *in_first_bundle, const char *buffer_0,
                               const char *buffer_1, const char *in_statistics)
{
    const char *source = MESSAGE(1, hex_string(1, "linux.ftrace"), hex_number(2, 1));
    return query_rows(
        index_trace(perfetto_write(ALL(
            PACKET(MESSAGE(33, MESSAGE(2, source))),
            BUNDLE(0, hex_number(10, 0), perfetto_switch(1000, 0, 7), perfetto_switch(1900, 7, 0)),
            BUNDLE(1, in_first_bundle, perfetto_switch(1200, 0, 8), perfetto_switch(1500, 8, 0)),
            PACKET(MESSAGE(35, MESSAGE(1, buffer_0), MESSAGE(1, buffer_1), in_statistics))))),
        LOSSES);
}

static void what_a_ring_buffer_overwrote_is_a_loss_at_the_start(void **state)
{
    (void)state;
    const char *overwritten = hex_number(3, 5);
    assert_string_equal(losses_with(hex_number(10, 1190), "", "", ""), "lost_events|1|0|200");
    assert_string_equal(losses_with(hex_number(10, 0), "", overwritten, ""), "");
    assert_string_equal(losses_with("", "", overwritten, ""), "lost_events|1|0|200");
    assert_string_equal(losses_with("", overwritten, "", ""), "");
}

static void what_a_full_buffer_turned_away_is_a_loss_at_the_end(void **state)
{
    (void)state;
    const char *discarded = hex_number(18, 5);
    const char *tails = "lost_events|1|500|400; lost_events|0|900|0";
    assert_string_equal(losses_with("", "", discarded, ""), tails);
    assert_string_equal(losses_with("", discarded, "", ""), "");
    assert_string_equal(
        losses_with("", discarded, "", MESSAGE(18, hex_number(1, 1), hex_number(4, 0))), tails);
}

static void bundles_are_expanded_and_put_in_order(void **state)
{
    (void)state;
    struct db *db = index_trace(perfetto_write(perfetto_shuffled_bundles()));
    expect_rows(db, SLICES, "0|300|7; 300|300|9; 200|400|8");
    expect_rows(db, LOSSES, "");
}

static void calls_interrupts_and_processes_are_read(void **state)
{
    (void)state;
    struct db *db = index_trace(perfetto_write(perfetto_busy_thread()));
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
    return MESSAGE(field, hex_number(1, 0x11032c), hex_number(2, 64), hex_number(3, 8),
                   hex_string(5, "WS"), more);
}

static void disks_signals_and_messages_are_read(void **state)
{
    (void)state;
    struct db *db = index_trace(perfetto_write(
        BUNDLE(0, perfetto_switch(1000, 0, 7), perfetto_event(1010, 7, request(126, "")),
               perfetto_event(1020, 7, request(45, "")),
               perfetto_event(1030, 7, MESSAGE(559, hex_number(1, 236))),
               perfetto_event(1040, 7, request(125, hex_number(7, -5))),
               perfetto_event(1050, 7, MESSAGE(560, hex_number(1, 236))),
               perfetto_event(1060, 7, MESSAGE(325, hex_number(4, 8), hex_number(6, 9))),
               perfetto_event(1070, 7, MESSAGE(408, hex_string(1, "oops"))),
               perfetto_event(1080, 7, MESSAGE(3, hex_string(2, "B|7|draw\n"))),
               perfetto_event(1090, 7, MESSAGE(236, hex_string(3, "renamed"))))));
    expect_rows(db, "SELECT device, sector, bytes, operation, ret, tid FROM block_requests",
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
    const char *description = MESSAGE(11, hex_number(1, 65536),
                                      MESSAGE(2, hex_string(1, "module_load"),
                                              MESSAGE(2, hex_string(1, "taints"), hex_number(3, 1)),
                                              MESSAGE(2, hex_string(1, "name"), hex_number(3, 2))));
    struct db *db = index_trace(perfetto_write(ALL(
        BUNDLE(0, perfetto_event(1000, 7, MESSAGE(65536, hex_number(1, 4), hex_string(2, "loop")))),
        BUNDLE(1, description))));
    expect_rows(db, "SELECT name, fields FROM events",
                "module_load|{\"taints\":4,\"name\":\"loop\"}");
    expect_rows(db, "SELECT name FROM modules", "loop");
}

static struct db *index_openat(const char *more_fields)
{
    const char *pointer = MESSAGE(2, hex_string(1, "filename"), hex_string(3, ""));
    const char *result = MESSAGE(2, hex_string(1, "ret"), hex_number(4, 3));
    return index_trace(perfetto_write(
        BUNDLE(0, perfetto_switch(1000, 0, 7),
               perfetto_event(
                   1010, 7, MESSAGE(327, hex_string(1, "sys_enter_openat"), pointer, more_fields)),
               perfetto_event(1020, 7, MESSAGE(327, hex_string(1, "sys_exit_openat"), result)))));
}

static void a_pointer_given_as_empty_text_is_no_path(void **state)
{
    (void)state;
    const char *query =
        "SELECT path, available FROM syscalls, capabilities c WHERE c.name = 'file_io'";
    expect_rows(index_openat(""), query, "NULL|0");
    expect_rows(index_openat(MESSAGE(2, hex_string(1, "__filename_val"), hex_string(3, "/a"))),
                query, "/a|1");
}

static void another_clock_is_shifted_once(void **state)
{
    (void)state;
    const char *local = ALL(hex_number(5, 3), hex_number(6, 2000));
    struct db *db = index_trace(
        perfetto_write(ALL(BUNDLE(0, local, hex_number(7, 9000), perfetto_switch(1000, 0, 7)),
                           BUNDLE(0, local, hex_number(7, 8800), perfetto_switch(1100, 7, 0)))));
    expect_rows(db, "SELECT clock_ns, dur FROM trace", "8000|100");
    expect_rows(db, SLICES, "0|100|7");

    const char *snapshot = PACKET(MESSAGE(6, MESSAGE(1, hex_number(1, 5), hex_number(2, 500)),
                                          MESSAGE(1, hex_number(1, 6), hex_number(2, 700))));
    db = index_trace(
        perfetto_write(ALL(snapshot, BUNDLE(0, hex_number(5, 4), perfetto_switch(1000, 0, 7)))));
    expect_rows(db, "SELECT clock_ns FROM trace", "1200");
}

static void a_page_that_perfetto_gave_up_on_is_told_of(void **state)
{
    (void)state;
    struct db *db = index_trace(
        perfetto_write(BUNDLE(0, perfetto_switch(1000, 0, 7), MESSAGE(8, hex_number(2, 3)))));
    expect_contains(query_rows(db, "SELECT detail FROM data_issues WHERE kind = 'unparsed_input'"),
                    "could not parse to their end: 1");
}

static void a_process_tree_gives_only_what_it_holds(void **state)
{
    (void)state;
    struct db *db = index_trace(perfetto_write(
        ALL(BUNDLE(0, perfetto_switch(1000, 0, 7)),
            PACKET(MESSAGE(2, MESSAGE(1, hex_number(1, 8), hex_string(3, "/opt/web --home=/a/b")),
                           MESSAGE(2, hex_number(1, 9), hex_string(2, "lone")))))));
    expect_rows(db, "SELECT tid, pid, name FROM threads WHERE tid > 7 ORDER BY 1",
                "8|8|web; 9|NULL|lone");
    expect_rows(db, "SELECT available FROM capabilities WHERE name = 'process_tree'", "1");
}

static void an_undated_process_tree_does_not_lengthen_the_trace(void **state)
{
    (void)state;
    struct db *db = index_trace(
        perfetto_write(ALL(PACKET(MESSAGE(2, MESSAGE(1, hex_number(1, 7)))),
                           BUNDLE(0, perfetto_switch(1000, 0, 7), perfetto_switch(1100, 7, 0)))));
    expect_rows(db, "SELECT dur, events FROM trace", "100|3");
    expect_rows(db, "SELECT how_to_record FROM capabilities WHERE name = 'wakers'",
                "perfetto -t 5s -o demo.pftrace 'sched/sched_waking'");
}

static void a_cut_file_keeps_its_start(void **state)
{
    (void)state;
    const char *whole =
        ALL(BUNDLE(0, perfetto_switch(1000, 0, 7)), BUNDLE(0, perfetto_switch(1100, 7, 0)),
            BUNDLE(1, perfetto_switch(1100, 0, 8)));
    struct db *db = index_trace(perfetto_write(ALL(whole, "0a2001")));
    expect_rows(db, SLICES, "0|100|7");
    expect_contains(buffer_string(&db->warnings), formatted("offset %zu", strlen(whole) / 2));
    assert_null(strstr(strstr(buffer_string(&db->warnings), "offset") + 1, "offset"));
}

static void other_files_are_refused(void **state)
{
    (void)state;
    expect_contains(index_refusal(perfetto_write(PACKET(hex_number(8, 5)))), "linux.ftrace");
    expect_contains(index_refusal(perfetto_write("0a 02 'xy' 0a 0a 'some prose' 0a")),
                    "not a trace");
}

static void any_damage_is_survived(void **state)
{
    (void)state;
    const char *hex =
        ALL(perfetto_busy_thread(), perfetto_shuffled_bundles(), BUNDLE(2, perfetto_compact(1000)));
    assert_in_range(count_readable_corruptions(perfetto_write(hex), 200), 100, 199);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compact_events_take_the_rest_from_the_previous_switch),
        cmocka_unit_test(a_compact_switch_does_not_undo_a_rename),
        cmocka_unit_test(compact_events_follow_an_exec_to_its_new_tid),
        cmocka_unit_test(a_loss_forgets_who_was_running),
        cmocka_unit_test(dropped_packets_are_a_loss_on_every_cpu),
        cmocka_unit_test(what_a_ring_buffer_overwrote_is_a_loss_at_the_start),
        cmocka_unit_test(what_a_full_buffer_turned_away_is_a_loss_at_the_end),
        cmocka_unit_test(bundles_are_expanded_and_put_in_order),
        cmocka_unit_test(calls_interrupts_and_processes_are_read),
        cmocka_unit_test(disks_signals_and_messages_are_read),
        cmocka_unit_test(described_events_get_their_names),
        cmocka_unit_test(a_pointer_given_as_empty_text_is_no_path),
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
