/* What reopening an input makes of chunks that are missing, late, foreign or no longer there. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/ctf_writer.h"
#include "tests/support/relay.h"
#include "tests/support/script.h"

#define SECOND INT64_C(1000000000)
#define FIRST_CHUNK "20240101T000000+0000-20240101T000010+0000-0"

enum {
    TICKS = 2 * BATCH_EVENTS
};

/* Ticks on CPU 0 from `from` to `to`, where all streams end. */
struct part {
    int64_t from, to;
    unsigned first_packet;
    unsigned cpus;
    size_t padding;
    const char *hostname;
    const char *environment; /* more of it */
    const char *boot;
    const char *trace; /* equal for equal UUIDs */
    bool is_user_space;
};

static void insert_after(const char *path, const char *anchor, const char *more)
{
    const char *text = contents_of(path).data;
    const char *rest = strstr(text, anchor) + strlen(anchor);
    char *edited = xasprintf("%.*s%s%s", (int)(rest - text), text, more, rest);
    write_test_file(path, edited, strlen(edited));
    free(edited);
}

static const char *write_part(const char *parent, const char *name, struct part part)
{
    static const struct ctf_field field = {"padding", CTF_STRING, 0, 0};
    struct ctf_options options = ctf_default_options();
    options.cpus = part.cpus ? part.cpus : 1;
    options.begin_ts = part.from;
    options.packet_bytes = SIZE_MAX;
    options.hostname = part.hostname ? part.hostname : options.hostname;
    options.tracer = part.is_user_space ? "lttng-ust" : options.tracer;
    options.domain = part.is_user_space ? "ust" : options.domain;
    const char *draft = scratch_path(part.trace ? part.trace : "kernel");
    struct ctf_writer *writer = ctf_open(draft, &options);
    struct ctf_event *tick = ctf_declare(writer, "tick", &field, 1);
    char *padding = xasprintf("%*s", (int)part.padding, "");
    for (unsigned cpu = 0; cpu < options.cpus; cpu++) {
        ctf_skip_packets(writer, cpu, part.first_packet);
    }
    for (int64_t i = 0; i < TICKS + 10; i++) {
        ctf_write(writer, 0, part.from + (part.to - part.from) / (TICKS + 10) * i, tick,
                  &(union ctf_value){.text = padding});
    }
    free(padding);
    struct error error;
    assert_true(ctf_close(writer, part.to, &error));
    insert_after(path_in(draft, "metadata"), "env {", part.environment ? part.environment : "");
    insert_after(path_in(draft, "metadata"), "clock {", part.boot ? part.boot : "");
    mkdir(parent, 0755);
    assert_int_equal(rename(draft, path_in(parent, name)), 0);
    return path_in(parent, name);
}

static struct part chunk(unsigned number)
{
    return (struct part){
        .from = 10 * SECOND * number, .to = 10 * SECOND * (number + 1), .first_packet = number};
}

static void expect_refusal(struct relay *relay, const char *path, const char *cause)
{
    const char *refusal = relay_try(relay, path);
    if (!refusal || !strstr(refusal, cause)) {
        fail_msg("\"%s\" is not in: %s", cause, refusal ? refusal : "(no refusal)");
    }
}

static size_t count_in(struct relay *relay, const char *part)
{
    size_t count = 0;
    const char *texts[] = {buffer_string(&relay->settled), buffer_string(&relay->provisional)};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        for (const char *at = texts[i]; *at; at++) {
            count += *at == *part && starts_with(at, part);
        }
    }
    return count;
}

static void a_missing_chunk_is_a_loss_and_cannot_come_later(void **state)
{
    (void)state;
    const char *session = new_scratch_folder();
    struct relay relay = {0};
    relay_take(&relay, write_part(session, "1", chunk(1)));
    relay_take(&relay, write_part(session, "3", chunk(3)));
    assert_int_equal(count_in(&relay, "packets are missing"), 1);
    expect_same_batches(&relay, session);
    expect_refusal(&relay, write_part(session, "2", chunk(2)), "2/channel0_0 has events from a");
    expect_refusal(&relay, write_part(session, "0", chunk(0)), "append chunks in their order");
    relay_free(&relay);
}

static void old_chunks_are_no_news_and_are_not_read(void **state)
{
    (void)state;
    const char *session = new_scratch_folder();
    struct relay relay = {0};
    write_part(session, "0", chunk(0));
    const char *second = write_part(session, "1", chunk(1));
    relay_take(&relay, session);
    uint64_t all_bytes = relay.bytes_to_read;
    relay_take(&relay, second);
    assert_false(relay.had_news);

    /* Parsing this would be a fault. */
    const char *metadata = path_in(session, "0/metadata");
    struct text text = contents_of(metadata);
    char *garbage = xasprintf("%0*d", (int)text.length, 0);
    write_test_file(metadata, garbage, text.length);
    free(garbage);
    relay_take(&relay, session);
    assert_false(relay.had_news);
    assert_true(relay.bytes_to_read < all_bytes / 4);
    write_part(session, "2", chunk(2));
    relay_take(&relay, session);
    assert_true(relay.had_news);
    write_test_file(metadata, text.data, text.length);
    expect_same_batches(&relay, session);
    relay_free(&relay);
}

static void a_chunk_is_known_again_when_it_is_renamed(void **state)
{
    (void)state;
    const char *session = new_scratch_folder();
    struct relay relay = {0};
    const char *live = write_part(session, "20240101T000000+0000-0", chunk(0));
    relay_take(&relay, session);
    assert_int_equal(mkdir(path_in(session, "archives"), 0755), 0);
    assert_int_equal(rename(live, path_in(session, "archives/" FIRST_CHUNK)), 0);
    relay_take(&relay, session);
    assert_false(relay.had_news);
    write_part(session, "20240101T000010+0000-1", chunk(2));
    relay_take(&relay, session);
    expect_same_batches(&relay, session);
    relay_free(&relay);
}

#define SESSION(name) "trace_name = \"" name "\"; trace_creation_datetime = \"noon\";"
#define BOOT(digit) "uuid = \"" digit "0000000-0000-0000-0000-000000000000\";"

static void another_recording_is_refused_but_not_another_user(void **state)
{
    (void)state;
    static const struct {
        struct part part;
        const char *refusal;
    } cases[] = {
        {{.trace = "b", .hostname = "far"}, "machine (far) than what was indexed (testhost)"},
        {{.trace = "b", .boot = BOOT("2")}, "another boot (20000000-"},
        {{.trace = "b", .environment = SESSION("b"), .is_user_space = true},
         "session (b of noon) than what was indexed (a of noon)"},
        {{.trace = "b", .environment = SESSION("a")}, "another trace ("},
    };
    struct relay relay = {0};
    const char *session = new_scratch_folder();
    struct part part = chunk(0);
    part.environment = SESSION("a");
    part.boot = BOOT("1");
    relay_take(&relay, write_part(session, "0", part));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_refusal(&relay, write_part(new_scratch_folder(), "1", cases[i].part),
                       cases[i].refusal);
    }
    part = (struct part){.from = 10 * SECOND,
                         .to = 20 * SECOND,
                         .environment = SESSION("a"),
                         .trace = "user",
                         .is_user_space = true};
    relay_take(&relay, write_part(session, "1", part));
    expect_same_batches(&relay, session);
    relay_free(&relay);
}

static void only_the_native_reader_of_ctf_goes_on(void **state)
{
    (void)state;
    const char *trace = write_script("0 cpu0 a");
    const char *text = SOURCE_FOLDER "/tests/traces/ftrace-workload.txt.xz";
    struct relay relay = {0};
    expect_refusal(&relay, text, "cannot be appended to");
    relay_free(&relay);
    relay_take(&relay, trace);
    expect_refusal(&relay, text, "cannot be appended");
    struct catalog catalog = {0};
    struct error error;
    struct codec codec = {.is_loading = true, .bytes = relay.saved};
    assert_null(input_reopen(&trace, 1, READER_BABELTRACE, &catalog, &codec, &error));
    assert_non_null(strstr(error.message, "native reader"));
    catalog_free(&catalog);
    relay_free(&relay);
}

static void an_idle_cpu_holds_the_mark_and_a_long_tail_stays_in_its_files(void **state)
{
    (void)state;
    const char *session = new_scratch_folder();
    struct part part = chunk(0);
    part.cpus = 2;
    part.padding = 600;
    const char *trace = write_part(session, "0", part);
    const char *idle = path_in(trace, "channel0_1");
    struct text packet = contents_of(idle);
    write_test_file(idle, "", 0);
    struct relay relay = {0};
    relay_take(&relay, trace);
    assert_int_equal(relay.settled.length, 0);
    assert_true(relay.saved.length < 4096);
    expect_refusal(&relay, write_part(new_scratch_folder(), "1", chunk(1)),
                   "0/channel0_0 has to be read again");
    write_test_file(idle, packet.data, packet.length);
    relay_take(&relay, trace);
    assert_true(relay.settled.length > 0);
    expect_same_batches(&relay, trace);
    relay_free(&relay);
}

static void a_process_that_has_ended_does_not_hold_the_mark(void **state)
{
    (void)state;
    const char *session = new_scratch_folder();
    const char *first = path_in(session, FIRST_CHUNK);
    write_part(first, "kernel", chunk(0));
    write_part(
        first, "ust",
        (struct part){
            .to = SECOND, .environment = "vpid = 7;", .trace = "process", .is_user_space = true});
    struct relay relay = {0};
    relay_take(&relay, first);
    assert_true(relay.settled.length > 2 * relay.provisional.length);
    relay_take(&relay, write_part(session, "next", chunk(1)));
    relay_take(&relay, session);
    assert_false(relay.had_news);
    expect_same_batches(&relay, session);
    relay_free(&relay);
}

static void a_cpu_that_was_given_up_resumes_when_it_is_back(void **state)
{
    (void)state;
    const char *session = new_scratch_folder();
    struct part part = chunk(0);
    part.cpus = 2;
    write_part(session, "0", part);
    write_part(session, "1",
               (struct part){.from = part.to, .to = 9000 * SECOND, .first_packet = 1});
    struct relay relay = {0};
    relay_take(&relay, session);
    assert_non_null(strstr(buffer_string(&relay.settled), "ends before the trace does"));
    write_part(
        session, "2",
        (struct part){.from = 9000 * SECOND, .to = 9010 * SECOND, .first_packet = 2, .cpus = 2});
    for (int run = 0; run < 2; run++) {
        relay_take(&relay, session);
        assert_int_equal(count_in(&relay, "packets are missing"), 1);
        assert_int_equal(count_in(&relay, " tick"), 3 * (TICKS + 10));
    }
    relay_free(&relay);
}

static void a_new_stream_from_before_the_mark_is_refused(void **state)
{
    (void)state;
    const char *session = new_scratch_folder();
    struct relay relay = {0};
    relay_take(&relay, write_part(session, "kernel", chunk(0)));
    write_part(session, "ust", (struct part){.to = SECOND, .trace = "user", .is_user_space = true});
    expect_refusal(&relay, session, "ust/channel0_0 has events from a time that is already");
    relay_free(&relay);
}

static void a_lasting_fault_is_given_once(void **state)
{
    (void)state;
    const char *session = new_scratch_folder();
    struct relay relay = {0};
    relay_take(&relay, write_part(session, "0", chunk(0)));
    const char *orphan = write_part(session, "orphan", chunk(0));
    assert_int_equal(unlink(path_in(orphan, "metadata")), 0);
    write_part(path_in(session, FIRST_CHUNK), "kernel", chunk(1));
    for (int run = 0; run < 3; run++) {
        relay_take(&relay, session);
        assert_int_equal(count_in(&relay, "has stream files but no metadata"), 1);
    }
    assert_false(relay.had_news);
    relay_free(&relay);
}

static void read_through(struct input *input, struct event_batch *batch)
{
    struct error error;
    struct reader *reader = input_read(input, &error);
    do {
        assert_true(reader_next(reader, batch, &error));
    } while (batch->count > 0);
    reader_close(reader);
    struct codec codec = {0};
    assert_true(input_save(input, input_start(input), &codec, &error));
    buffer_free(&codec.bytes);
}

static void damaged_saved_bytes_are_refused_or_read(void **state)
{
    (void)state;
    struct relay relay = {0};
    relay_take(&relay, write_part(new_scratch_folder(), "0", chunk(0)));
    const char *next = write_part(new_scratch_folder(), "1", chunk(1));
    struct event_batch *batch = xcalloc(1, sizeof *batch);
    uint64_t seed = 1;
    unsigned refused = 0;
    const unsigned rounds = 500;
    for (unsigned round = 0; round < rounds; round++) {
        struct codec codec = {.is_loading = true};
        char *bytes = buffer_reserve(&codec.bytes, relay.saved.length);
        buffer_append(&codec.bytes, relay.saved.data, relay.saved.length);
        /* The metadata's text fills the middle. */
        size_t at = random_below(&seed, 500);
        at = round % 4 == 0 ? at : codec.bytes.length - 1 - at;
        bytes[at] = (char)random_next(&seed);
        codec.bytes.length = round % 10 == 0 ? at : codec.bytes.length;
        struct catalog catalog = {0};
        struct error error;
        struct input *input = input_reopen(&next, 1, READER_NATIVE, &catalog, &codec, &error);
        assert_true(!input || round % 10 != 0);
        refused += !input;
        if (input) {
            read_through(input, batch);
        }
        input_close(input);
        catalog_free(&catalog);
        buffer_free(&codec.bytes);
    }
    assert_in_range(refused, rounds / 10, rounds - 1);
    batch_free(batch);
    free(batch);
    relay_free(&relay);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_chunk_is_a_loss_and_cannot_come_later),
        cmocka_unit_test(old_chunks_are_no_news_and_are_not_read),
        cmocka_unit_test(a_chunk_is_known_again_when_it_is_renamed),
        cmocka_unit_test(another_recording_is_refused_but_not_another_user),
        cmocka_unit_test(only_the_native_reader_of_ctf_goes_on),
        cmocka_unit_test(an_idle_cpu_holds_the_mark_and_a_long_tail_stays_in_its_files),
        cmocka_unit_test(a_process_that_has_ended_does_not_hold_the_mark),
        cmocka_unit_test(a_cpu_that_was_given_up_resumes_when_it_is_back),
        cmocka_unit_test(a_new_stream_from_before_the_mark_is_refused),
        cmocka_unit_test(a_lasting_fault_is_given_once),
        cmocka_unit_test(damaged_saved_bytes_are_refused_or_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
