/* An event that several channels record counts once. */
#include "tests/support/perf_writer.h"
#include "tests/support/replayer.h"
#include "tests/support/tracedat_writer.h"
#include "tests/support/user_script.h"

#define SECOND "@channel_id 1;"
#define FAULT "x86_exceptions_page_fault_user address="
#define SWITCHES "SELECT ts, prev_tid, tid FROM context_switches"
#define CALLS "SELECT ts, dur, tid, name, status FROM syscalls"
#define ISSUES "SELECT kind FROM data_issues WHERE kind <> 'missing_context'"

/* Either of the two can be the first to write an event. */
static const char main_channel[] = "0 cpu0 sw 0>10; 10 cpu0 enter close fd=3;"
                                   "20 cpu0 sw 10>0 X; 31 cpu0 sw 0>11; 50 cpu0 mark";
static const char stack_channel[] = SECOND "@context callstack_user:sequence;"
                                           "1 cpu0 sw 0>10;"
                                           "11 cpu0 enter close fd=3 ctx.callstack_user=[32];"
                                           "21 cpu0 sw 10>0 Z ctx.callstack_user=[48];"
                                           "30 cpu0 sw 0>11; 50 cpu0 mark";

static struct db *index_channels(const char *first, const char *second, enum reader_choice reader)
{
    const char *traces[] = {write_script(first), write_script(second)};
    return index_with((struct index_options){.traces = traces, .trace_count = 2, .reader = reader},
                      formatted("%s; %s", first, second));
}

static void a_copy_is_an_event_and_adds_only_its_stack(void **state)
{
    (void)state;
    static const enum reader_choice readers[] = {READER_NATIVE, READER_BABELTRACE};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        struct db *db = index_channels(main_channel, stack_channel, readers[i]);
        expect_rows(db, SWITCHES, "0|0|10; 20|10|0; 30|0|11");
        expect_rows(db, "SELECT ts, tid FROM syscalls", "10|10");
        expect_rows(db, "SELECT tid FROM events WHERE name = 'sched_switch' ORDER BY id",
                    "0; 0; 10; 10; 0; 0");
        expect_rows(db, "SELECT tid, " STACK_TEXT " FROM samples WHERE stack_id",
                    "10|0x20; 10|0x30");
        expect_rows(db, ISSUES, "");
    }
}

static void a_sleep_has_the_stack_of_either_record(void **state)
{
    (void)state;
    struct db *db = index_channels(
        "0 cpu0 sw 10>11; 11 cpu0 sw 11>0; 20 cpu0 mark",
        SECOND "@context callstack_user:sequence; 1 cpu0 sw 10>11 ctx.callstack_user=[32];"
               "10 cpu0 sw 11>0 ctx.callstack_user=[48]; 20 cpu0 mark",
        READER_AUTO);
    expect_rows(db,
                "SELECT tid, " STACK_TEXT " FROM thread_states WHERE state = 'sleeping' ORDER BY 1",
                "10|0x20; 11|0x30");
}

static void an_interrupt_can_come_between_the_two(void **state)
{
    (void)state;
    struct db *db = index_channels(
        "0 cpu0 sw 0>10; 10 cpu0 enter close fd=3; 11 cpu0 irq 9 acpi; 13 cpu0 irq_end 9;"
        "20 cpu0 leave close 0; 30 cpu0 call close 0 fd=3; 40 cpu0 mark",
        SECOND "0 cpu0 mark; 12 cpu0 irq 9 acpi; 14 cpu0 irq_end 9; 15 cpu0 enter close fd=3;"
               "21 cpu0 leave close 0; 40 cpu0 mark",
        READER_AUTO);
    expect_rows(db, CALLS, "10|10|10|close|complete; 30|0|10|close|complete");
    expect_rows(db, "SELECT ts, dur FROM interrupts", "11|2");
}

static void channels_that_filter_have_events_of_their_own(void **state)
{
    (void)state;
    struct db *db = index_channels(
        "0 cpu0 sw 0>10; 10 cpu0 enter close fd=3; 11 cpu0 leave close 0; 20 cpu0 sw 10>11;"
        "50 cpu0 enter close fd=4; 51 cpu0 leave close -9",
        SECOND "0 cpu0 mark; 30 cpu0 enter close fd=3; 31 cpu0 leave close 0; 51 cpu0 mark",
        READER_AUTO);
    expect_rows(db, "SELECT ts, tid, ret FROM syscalls", "10|10|0; 30|11|0; 50|11|-9");
}

static void a_program_can_change_cpus_between_the_two(void **state)
{
    (void)state;
    struct db *db = index_channels(
        USER_SPACE "0 cpu0 " ENTER "16 ctx.vpid=5 ctx.vtid=5; 2 cpu0 " ENTER "32 ctx.vtid=6;"
                   "10 cpu1 " LEAVE "16 ctx.vpid=5 ctx.vtid=5",
        USER_SPACE SECOND "3 cpu0 " ENTER "32 ctx.vpid=5 ctx.vtid=6;"
                          "5 cpu1 " ENTER "16 ctx.vpid=5 ctx.vtid=5; 11 cpu1 " LEAVE "16",
        READER_AUTO);
    expect_rows(db, "SELECT tid, ts FROM spans ORDER BY ts", "5|0; 6|2");
}

static void switches_to_different_threads_are_no_copies(void **state)
{
    (void)state;
    struct db *db =
        index_channels("0 cpu0 sw 0>10; 30 cpu0 mark",
                       SECOND "0 cpu0 mark; 20 cpu0 sw 0>11; 30 cpu0 mark", READER_AUTO);
    expect_rows(db, SWITCHES, "0|0|10; 20|0|11");
}

static void an_event_that_is_only_a_sample_counts_once(void **state)
{
    (void)state;
    struct db *db = index_channels(
        "@context callstack_user:sequence; 0 cpu0 probe n=1 ctx.callstack_user=[32]; 9 cpu0 mark",
        SECOND "@context callstack_user:sequence; 1 cpu0 probe n=1 ctx.callstack_user=[32];"
               "5 cpu0 probe n=2 ctx.callstack_user=[32]; 9 cpu0 mark",
        READER_AUTO);
    expect_rows(db, "SELECT ts FROM samples", "0; 5");
}

static void blocks_and_locks_have_the_caller_of_either_record(void **state)
{
    (void)state;
    struct db *db = index_channels(
        USER_SPACE "0 cpu0 lttng_ust_libc:malloc size=8 ptr=64 ctx.vpid=5 ctx.vtid=5;"
                   "10 cpu0 lttng_ust_pthread:pthread_mutex_lock_req mutex=128;"
                   "20 cpu0 lttng_ust_pthread:pthread_mutex_lock_acq mutex=128",
        SECOND "@userspace; @context vpid vtid ip:u64;"
               "1 cpu0 lttng_ust_libc:malloc size=8 ptr=64 ctx.vpid=5 ctx.vtid=5 ctx.ip=33;"
               "11 cpu0 lttng_ust_pthread:pthread_mutex_lock_req mutex=128 ctx.ip=49;"
               "21 cpu0 lttng_ust_pthread:pthread_mutex_lock_acq mutex=128",
        READER_AUTO);
    expect_rows(db, "SELECT ts, " STACK_TEXT " FROM allocations", "0|0x20");
    expect_rows(db, "SELECT ts, dur, " STACK_TEXT " FROM lock_waits", "10|10|0x30");
}

static void a_call_counts_at_the_record_that_shows_its_thread(void **state)
{
    (void)state;
    struct db *db = index_channels(
        "0 cpu0 enter close fd=3; 11 cpu0 leave close 0; 20 cpu0 mark",
        SECOND "@context tid; 1 cpu0 enter close fd=3 ctx.tid=10; 10 cpu0 leave close 0",
        READER_AUTO);
    expect_rows(db, CALLS, "1|9|10|close|complete");
}

static void events_that_are_not_kept_are_still_compared(void **state)
{
    (void)state;
    const char *traces[] = {
        write_script("0 cpu0 sw 0>10; 10 cpu0 " FAULT "1; 20 cpu0 " FAULT "2; 40 cpu0 mark"),
        write_script(SECOND "11 cpu0 " FAULT "1; 30 cpu0 " FAULT "3; 40 cpu0 mark"),
    };
    struct db *db = index_with(
        (struct index_options){.traces = traces, .trace_count = 2, .events = "none"}, NULL);
    expect_rows(db, "SELECT ts FROM interrupts", "10; 20; 30");
}

static void a_look_ahead_after_a_loss_passes_over_the_copy(void **state)
{
    (void)state;
    struct db *db = index_channels(
        "0 cpu0 sw 0>10; 5..10 cpu0 lose 3 events; 20 cpu0 sw 11>12; 30 cpu0 sw 12>13;"
        "40 cpu0 sw 14>15; 50 cpu0 sw 15>0; 60 cpu0 mark",
        SECOND "1 cpu0 sw 0>10; 21 cpu0 sw 11>12; 31 cpu0 sw 12>13; 41 cpu0 sw 14>15;"
               "51 cpu0 sw 15>0; 60 cpu0 mark",
        READER_AUTO);
    expect_rows(db, "SELECT tid, status FROM cpu_slices WHERE ts = 40", "15|complete");
}

static void the_state_can_be_loaded_between_the_two(void **state)
{
    (void)state;
    const char *paths[] = {write_script(main_channel), write_script(stack_channel)};
    struct held_trace *trace = hold_trace(paths, COUNT_OF(paths));
    expect_same_when_loaded(trace, 1, 1, 1);
    held_trace_free(trace);
}

static void perf_can_be_given_a_tracepoint_twice(void **state)
{
    (void)state;
    struct perf_writer writer = {.repeats_switches = true};
    perf_add_sched_switch(&writer, (struct perf_moment){50, 0, 0}, 10);
    perf_add_sched_switch(&writer, (struct perf_moment){60, 0, 10}, 0);
    struct db *db = index_trace(perf_write(&writer));
    expect_rows(db, SWITCHES, "0|0|10; 10|10|0");
    expect_rows(db, "SELECT events, (SELECT count(*) FROM samples) FROM trace", "4|2");
}

static void ftrace_instances_can_share_events(void **state)
{
    (void)state;
    struct dat_form form = {.version = 6, .long_size = 8};
    const char *once = query_rows(index_trace(write_tracedat(form).path), SWITCHES);
    form.has_instance = form.instance_shares_cpu = true;
    struct db *db = index_trace(write_tracedat(form).path);
    expect_rows(db, SWITCHES, once);
    expect_rows(db, "SELECT events FROM trace", "12");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_is_an_event_and_adds_only_its_stack),
        cmocka_unit_test(a_sleep_has_the_stack_of_either_record),
        cmocka_unit_test(an_interrupt_can_come_between_the_two),
        cmocka_unit_test(channels_that_filter_have_events_of_their_own),
        cmocka_unit_test(a_program_can_change_cpus_between_the_two),
        cmocka_unit_test(switches_to_different_threads_are_no_copies),
        cmocka_unit_test(an_event_that_is_only_a_sample_counts_once),
        cmocka_unit_test(blocks_and_locks_have_the_caller_of_either_record),
        cmocka_unit_test(a_call_counts_at_the_record_that_shows_its_thread),
        cmocka_unit_test(events_that_are_not_kept_are_still_compared),
        cmocka_unit_test(a_look_ahead_after_a_loss_passes_over_the_copy),
        cmocka_unit_test(the_state_can_be_loaded_between_the_two),
        cmocka_unit_test(perf_can_be_given_a_tracepoint_twice),
        cmocka_unit_test(ftrace_instances_can_share_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
