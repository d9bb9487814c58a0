/* Experiments past the limits, and small ones that would be costly, under caps. */
#include <unistd.h>

#include "tests/support/gprofng_writer.h"
#include "tests/support/program.h"
#include "tests/support/transcript.h"

/* `repeated` is a format with the number of each repeat. */
static const struct flood {
    const char *file, *before, *repeated;
    size_t times;
    const char *after;
    int status;
    const char *message;
} floods[] = {
    {"map.xml", "<a>", "%1000u", 5000, "</a>\n", 0, "one is over the limit of 4 MiB"},
    {"map.xml", "", "<a%u>", 400000, "\n", 0, "the limit of 4,096 elements and attributes"},
    {"map.xml", "<a", " b%u=\"\"", 300000, "/>\n", 0, "the limit of 4,096 elements and attributes"},
    {"warnings.xml", "<profdata fname=\"records\"/>\n", "<profpckt kind=\"%u\"/>\n", 100000, "", 0,
     "over the limit of 32 kinds"},
    {"warnings.xml", "", "<profile hwcname=\"a\" tag=\"%u\"/>\n", 65, "", 0,
     "over the limit of 64,"},
    {"warnings.xml", "", "<event kind=\"pause\" tid=\"%u\"/>\n", 4097, "", 0,
     "the limit of 4096 threads paused"},
    {"labels.xml", "", "<id name=\"%u\"/>\n", 70000, "", 0, "the limit of 65536 labels"},
    {"notes", "", "%1000u\n", 1100, "", 0, "the limit of 1048576 bytes"},
    {"all.erg", "#analyzer experiment group\n", "gone%u.er\n", 100001, "", 1,
     "the limit of 100000 experiments"},
    {"all.erg", "#analyzer experiment group\n", "#%1000u\n", 17000, "", 1,
     "the limit of 16777216 bytes"},
};

static void limits_are_named_in_little_memory_and_time(void **state)
{
    (void)state;
    for (const struct flood *flood = floods; flood < floods + COUNT_OF(floods); flood++) {
        const char *folder = gprofng_write(&(struct experiment_writer){0});
        struct buffer text = {0};
        buffer_append_string(&text, flood->before);
        for (unsigned i = 0; i < flood->times; i++) {
            buffer_printf(&text, flood->repeated, i);
        }
        buffer_append_string(&text, flood->after);
        write_text_in(folder, flood->file, buffer_string(&text));
        buffer_free(&text);
        expect_limit(folder, flood->status, flood->message);
    }
}

static void a_huge_file_is_not_read(void **state)
{
    (void)state;
    const char *folder = gprofng_write(&(struct experiment_writer){0});
    assert_int_equal(truncate(path_in(folder, "map.xml"), INT64_C(1) << 36), 0);
    expect_limit(folder, 0, "map.xml is over the limit of 1 GiB");
    assert_int_equal(truncate(path_in(folder, "log.xml"), INT64_C(1) << 36), 0);
    expect_limit(folder, 1, "log.xml is over the limit of 1 GiB");
}

static void a_long_command_is_not_gone_through_for_each_mapping(void **state)
{
    (void)state;
    struct experiment_writer writer = {.command = formatted("%04000000d", 0)};
    for (int i = 0; i < 30000; i++) {
        buffer_append_string(&writer.map, "<event object=\"segment\" modes=\"5\" name=\"/a\"/>\n");
    }
    expect_limit(gprofng_write(&writer), 0, "");
}

static void entities_are_never_expanded(void **state)
{
    (void)state;
    struct experiment_writer writer = {0};
    buffer_append_string(&writer.log,
                         "<!DOCTYPE a [<!ENTITY b \"big\"><!ENTITY c SYSTEM \"notes\">]>"
                         "<event kind=\"cerror\">&b;&c;&amp;</event>\n");
    const char *folder = gprofng_write(&writer);
    write_text_in(folder, "notes", "secret");
    expect_limit(folder, 0, "(gprofng error 0: &b;&c;&)");
}

static void a_stack_is_cut_at_the_limit(void **state)
{
    (void)state;
    struct experiment_writer writer = {0};
    for (uint64_t id = 1; id <= 5000; id++) {
        gprofng_stack(&writer, .key = id == 1, .id = id, .link = id + 1, .addresses = {0x1000});
    }
    gprofng_record(&writer, RECORD_CLOCK, 10, {1}, 1);
    expect_contains(transcribe(gprofng_write(&writer), SHOW_EVENTS), "4096,-2]");
}

static void records_have_no_stack_past_the_limit(void **state)
{
    (void)state;
    enum {
        LIMIT = 2097152
    };
    struct experiment_writer writer = {0};
    gprofng_stack(&writer, .id = 1, .addresses = {0x1000});
    /* A stack with no id is a new one each time. */
    for (int i = 2; i < LIMIT; i++) {
        gprofng_stack(&writer, .id = 0);
    }
    gprofng_stack(&writer, .key = 1, .id = 2, .addresses = {0x2000});
    gprofng_stack(&writer, .key = 2, .id = 3, .addresses = {0x3000});
    gprofng_record(&writer, RECORD_CLOCK, 10, {1}, 1);
    gprofng_record(&writer, RECORD_CLOCK, 20, {1}, 2);
    struct db *db = index_trace(gprofng_write(&writer));
    expect_rows(db, "SELECT text FROM samples LEFT JOIN stacks s ON s.id = stack_id ORDER BY ts",
                "0x2000; NULL");
    expect_contains(buffer_string(&db->warnings),
                    "1 record has a stack that is past the limit of 2,097,152");
}

static void counters_past_the_limit_of_kinds_are_left_out(void **state)
{
    (void)state;
    const char *folder = new_scratch_folder();
    for (int number = 0; number < 18; number++) {
        struct experiment_writer writer = {.pid = 100 + number,
                                           .name = formatted("%s/%d.er", folder, 100 + number)};
        for (int tag = 2; tag < 64; tag++) {
            buffer_printf(&writer.log, "<profile hwcname=\"c%d_%d\" tag=\"%d\"/>\n", number, tag,
                          tag);
            gprofng_record(&writer, RECORD_COUNTER, 10, {tag, 1});
        }
        gprofng_write(&writer);
    }
    struct db *db = index_trace(folder);
    expect_contains(buffer_string(&db->warnings), "or of 1024 kinds of event in all");
    /* A few kinds are declared, and have no events. */
    expect_rows(db, "SELECT count(DISTINCT name) BETWEEN 1020 AND 1024 FROM events", "1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(limits_are_named_in_little_memory_and_time),
        cmocka_unit_test(a_huge_file_is_not_read),
        cmocka_unit_test(a_long_command_is_not_gone_through_for_each_mapping),
        cmocka_unit_test(entities_are_never_expanded),
        cmocka_unit_test(a_stack_is_cut_at_the_limit),
        cmocka_unit_test(records_have_no_stack_past_the_limit),
        cmocka_unit_test(counters_past_the_limit_of_kinds_are_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
