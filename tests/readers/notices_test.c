/* What the readers say about loss and time, and how they merge streams. */
#include <sys/resource.h>
#include <unistd.h>

#include "tests/support/script.h"
#include "tests/support/transcript.h"

enum {
    SHOW_BRIEF = SHOW_EVENTS | SHOW_NOTICES
};

#define expect_from_both(script, expected) \
    assert_string_equal(transcribe_with_both(write_script(script), SHOW_BRIEF), expected)
#define expect_from_native(script, expected) \
    assert_string_equal(transcribe(write_script(script), SHOW_BRIEF), expected)

static void streams_merge_by_time_and_then_by_cpu(void **state)
{
    (void)state;
    expect_from_both("0 cpu1 a; 5 cpu1 b; 5 cpu0 c; 5 cpu0 d; 7 cpu1 e; 9 cpu0 f",
                     "0 cpu0 BEGIN; 0 cpu1 BEGIN; 0 cpu1 a; 5 cpu0 c; 5 cpu0 d; 5 cpu1 b; "
                     "7 cpu1 e; 9 cpu0 f");
}

static void each_rise_of_the_counter_is_one_loss(void **state)
{
    (void)state;
    expect_from_both("0 cpu0 a; 10 cpu0 packet; 12 cpu0 b; 20 cpu0 packet 100; 22 cpu0 c;"
                     "30 cpu0 packet; 40 cpu0 packet 100; 45 cpu0 d",
                     "0 cpu0 BEGIN; 0 cpu0 a; 10 cpu0 LOSS events 100 until 20; 12 cpu0 b; "
                     "12 cpu0 GAP; 20 cpu0 RESUME; 22 cpu0 c; 30 cpu0 LOSS events 100 until 40; "
                     "30 cpu0 GAP; 40 cpu0 RESUME; 45 cpu0 d");
}

static void the_counter_wraps_at_its_width(void **state)
{
    (void)state;
    const char *trace = write_script("@counter_bits 32; 0 cpu0 a; 10 cpu0 packet 4294967290;"
                                     "20 cpu0 packet 10; 30 cpu0 b");
    assert_string_equal(transcribe_with_both_until_2_1(trace, SHOW_NOTICES),
                        "0 cpu0 BEGIN; 0 cpu0 LOSS events 4294967290 until 10; 0 cpu0 GAP; "
                        "10 cpu0 RESUME; 10 cpu0 LOSS events 10 until 20; 10 cpu0 GAP; "
                        "20 cpu0 RESUME");
}

static void a_first_counter_without_a_packet_number_has_no_count(void **state)
{
    (void)state;
    expect_from_native("@tracer 2.5.0; 0 cpu0 a; 10 cpu0 packet 7; 20 cpu0 b",
                       "0 cpu0 BEGIN; 0 cpu0 LOSS events until 10; 0 cpu0 a; 0 cpu0 GAP; "
                       "10 cpu0 RESUME; 20 cpu0 b");
}

static void a_jump_in_packet_numbers_is_a_loss(void **state)
{
    (void)state;
    expect_from_both("0 cpu0 a; 10..50 cpu0 lose 3 packets; 60 cpu0 b",
                     "0 cpu0 BEGIN; 0 cpu0 a; 10 cpu0 LOSS packets until 50; 10 cpu0 GAP; "
                     "50 cpu0 RESUME; 60 cpu0 b");
}

static const char *split_trace_without(const char *file)
{
    const char *trace = write_script("@packets_per_file 1; @channel c; 0 cpu0 a; 5 cpu1 b;"
                                     "10 cpu1 packet; 15 cpu1 c; 20 cpu1 packet; 25 cpu1 d;"
                                     "30 cpu0 e");
    assert_int_equal(unlink(path_in(trace, file)), 0);
    return transcribe_with_both(trace, SHOW_BRIEF);
}

static void a_deleted_file_is_a_loss_wherever_it_was(void **state)
{
    (void)state;
    assert_string_equal(split_trace_without("c_1_0"),
                        "0 cpu0 BEGIN; 0 cpu1 BEGIN; 0 cpu1 LOSS packets until 10; 0 cpu1 GAP; "
                        "0 cpu0 a; 10 cpu1 RESUME; 15 cpu1 c; 25 cpu1 d; 30 cpu0 e");
    assert_string_equal(split_trace_without("c_1_1"),
                        "0 cpu0 BEGIN; 0 cpu1 BEGIN; 0 cpu0 a; 5 cpu1 b; "
                        "10 cpu1 LOSS packets until 20; 10 cpu1 GAP; 20 cpu1 RESUME; 25 cpu1 d; "
                        "30 cpu0 e");
    assert_string_equal(split_trace_without("c_1_2"),
                        "0 cpu0 BEGIN; 0 cpu1 BEGIN; 0 cpu0 a; 5 cpu1 b; 15 cpu1 c; "
                        "20 cpu1 LOSS packets forever; 20 cpu1 GAP; 30 cpu0 e");
}

static void a_late_start_is_no_loss(void **state)
{
    (void)state;
    expect_from_both("0 cpu0 a; 10 cpu1 begin; 20 cpu1 b",
                     "0 cpu0 BEGIN; 0 cpu0 a; 10 cpu1 BEGIN; 20 cpu1 b");
    const char *trace = write_script("@packets_per_file 1; @channel c; 0 cpu0 a; 10 cpu0 packet;"
                                     "15 cpu0 b");
    assert_int_equal(unlink(path_in(trace, "c_0_0")), 0);
    assert_string_equal(transcribe_with_both(trace, SHOW_BRIEF), "10 cpu0 BEGIN; 15 cpu0 b");
}

static void faults_in_time_lose_no_event(void **state)
{
    (void)state;
    expect_from_native("0 cpu0 a; 50 cpu0 packet; 40 cpu0 begin; 45 cpu0 b; 60 cpu0 c",
                       "0 cpu0 BEGIN; 0 cpu0 a; 0 cpu0 FAULT order; 45 cpu0 b; 60 cpu0 c");
    expect_from_native("0 cpu0 a; 50 cpu0 b; 40 cpu0 c; 45 cpu0 d; 60 cpu0 e",
                       "0 cpu0 BEGIN; 0 cpu0 a; 50 cpu0 b; 50 cpu0 FAULT order; 50 cpu0 c; "
                       "50 cpu0 d; 60 cpu0 e");
}

static void a_notice_never_delays_an_event(void **state)
{
    (void)state;
    expect_from_native("0 cpu0 a; 50 cpu0 packet 2; 30 cpu0 begin; 35 cpu0 b; 60 cpu0 c",
                       "0 cpu0 BEGIN; 0 cpu0 LOSS events 2 until 50; 0 cpu0 a; 0 cpu0 GAP; "
                       "35 cpu0 RESUME; 35 cpu0 FAULT order; 35 cpu0 b; 60 cpu0 c");
}

static void only_known_bugs_put_an_event_far_outside_its_packet(void **state)
{
    (void)state;
#define LATE "0 cpu0 a; 5000000000 cpu0 b; 10 cpu0 packet; 6000000000 cpu0 begin; 7000000000 cpu0 c"
    expect_from_native("@tracer 2.10.9;" LATE,
                       "0 cpu0 BEGIN; 0 cpu0 a; 5000000000 cpu0 b; 7000000000 cpu0 c");
    expect_from_native("@tracer 2.10.10;" LATE,
                       "0 cpu0 BEGIN; 0 cpu0 a; 0 cpu0 LOSS damage until 6000000000; 0 cpu0 GAP; "
                       "6000000000 cpu0 RESUME; 7000000000 cpu0 c");
}

static void a_long_run_of_empty_lossy_packets_is_all_reported(void **state)
{
    (void)state;
    struct buffer script = {0};
    struct buffer expected = {0};
    buffer_append_string(&script, "0 cpu0 a; 1 cpu0 packet;");
    buffer_append_string(&expected, "0 cpu0 BEGIN; 0 cpu0 a; ");
    for (int ts = 1; ts < 500; ts++) {
        buffer_printf(&script, "%d cpu0 packet 1;", ts + 1);
        buffer_printf(&expected, "%d cpu0 LOSS events 1 until %d; %d cpu0 GAP; %d cpu0 RESUME; ",
                      ts, ts + 1, ts, ts + 1);
    }
    buffer_append_string(&script, "600 cpu0 b");
    buffer_append_string(&expected, "600 cpu0 b");
    expect_from_both(buffer_string(&script), buffer_string(&expected));
    buffer_free(&script);
    buffer_free(&expected);
}

static void streams_may_outnumber_descriptors(void **state)
{
    (void)state;
    const char *trace = write_script("@cpus 300; 0 cpu299 a; 1 cpu0 b; 2 cpu150 c");
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, limit.rlim_max}), 0);
    const char *transcript = transcribe(trace, SHOW_BRIEF);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_null(strstr(transcript, "LOSS"));
    assert_non_null(strstr(transcript, "0 cpu299 BEGIN; 0 cpu299 a; 1 cpu0 b; 2 cpu150 c"));
}

static void want_only_b(void *context, struct event_type *type)
{
    (void)context;
    type->needs_values = strcmp(type->name, "b") == 0;
}

static void a_pass_can_skip_values_and_cpus(void **state)
{
    (void)state;
    const char *trace =
        write_script("0 cpu0 a s=text l:sequence=[1] n=1; 1 cpu0 b n=2; 2 cpu1 b n=3");
    for (enum reader_choice choice = READER_NATIVE; choice <= READER_BABELTRACE; choice++) {
        struct catalog catalog = {.hook = want_only_b};
        struct error error;
        struct input *input = input_open(&trace, 1, choice, &catalog, &error);
        assert_non_null(input);
        assert_int_equal(catalog.types.count, 2);

        static struct event_batch batch;
        struct reader *reader = input_read(input, &error);
        reader_skip_cpu(reader, 0);
        assert_true(reader_progress(reader) < 1);
        assert_true(reader_next(reader, &batch, &error));
        assert_int_equal(batch.count, 2);
        assert_int_equal(batch_values(&batch, &batch.events[1])->integer, 3);
        assert_true(reader_progress(reader) == 1);
        reader_close(reader);
        batch_free(&batch);
        memset(&batch, 0, sizeof batch);

        assert_string_equal(transcribe_pass(input, SHOW_EVENTS),
                            "0 cpu0 a; 1 cpu0 b n=2; 2 cpu1 b n=3");
        input_close(input);
        catalog_free(&catalog);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_merge_by_time_and_then_by_cpu),
        cmocka_unit_test(each_rise_of_the_counter_is_one_loss),
        cmocka_unit_test(the_counter_wraps_at_its_width),
        cmocka_unit_test(a_first_counter_without_a_packet_number_has_no_count),
        cmocka_unit_test(a_jump_in_packet_numbers_is_a_loss),
        cmocka_unit_test(a_deleted_file_is_a_loss_wherever_it_was),
        cmocka_unit_test(a_late_start_is_no_loss),
        cmocka_unit_test(faults_in_time_lose_no_event),
        cmocka_unit_test(a_notice_never_delays_an_event),
        cmocka_unit_test(only_known_bugs_put_an_event_far_outside_its_packet),
        cmocka_unit_test(a_long_run_of_empty_lossy_packets_is_all_reported),
        cmocka_unit_test(streams_may_outnumber_descriptors),
        cmocka_unit_test(a_pass_can_skip_values_and_cpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
