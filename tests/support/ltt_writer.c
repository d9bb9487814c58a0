#include "tests/support/ltt_writer.h"

#include <sys/stat.h>

#include "tests/support/database.h"
#include "tests/support/transcript.h"

enum {
    SECONDS = 1058881616,
    BUFFER_BYTES = 256,
    /* Each buffer of the story spans 10 s, in which the counter wraps more than once. */
    BUFFER_SECONDS = 10,
    CYCLES_PER_SECOND = 1000000000,
};

void ltt_begin_record(struct ltt_writer *writer, unsigned cpu, unsigned id, uint64_t time)
{
    writer->record_start = writer->out.buffer.length;
    if (writer->variant.logs_cpu && id != 0 && id != 17) {
        bytes_put(&writer->out, 1, cpu);
        writer->record_start += id == 18;
    }
    bytes_put(&writer->out, writer->variant.is_converted ? 2 : 1, id);
    bytes_put(&writer->out, 4, time);
}

void ltt_end_record(struct ltt_writer *writer)
{
    if (!writer->variant.is_converted) {
        bytes_put(&writer->out, 2, writer->out.buffer.length + 2 - writer->record_start);
    }
}

static void put_edge(struct ltt_writer *writer, unsigned id, struct ltt_edge edge)
{
    ltt_begin_record(writer, 0, id, edge.cycles);
    bytes_put(&writer->out, 4, edge.seconds);
    bytes_put(&writer->out, 4, edge.microseconds);
    bytes_put(&writer->out, writer->variant.is_converted ? 8 : 4, edge.cycles);
}

void ltt_begin_buffer(struct ltt_writer *writer, struct ltt_edge edge)
{
    struct ltt_variant variant = writer->variant;
    writer->buffer_start = writer->out.buffer.length;
    put_edge(writer, 17, edge);
    bytes_put(&writer->out, 4, writer->buffer_start / writer->buffer_size);
    ltt_end_record(writer);
    if (writer->buffer_start > 0 || variant.is_converted) {
        return;
    }
    const uint64_t fields[][2] = {
        {4, 0x00D6B7ED},
        {4, 1},
        {4, 0},
        {4, 1},
        {1, 2},
        {1, variant.tagged_minor},
        {4, writer->buffer_size},
        {8, UINT64_MAX},
        {8, UINT64_MAX},
        {1, variant.logs_cpu},
        {1, !variant.counts_microseconds},
        {variant.minor == 3, variant.lacks_last_end},
    };
    ltt_begin_record(writer, 0, 0, 0);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        bytes_put(&writer->out, fields[i][0], fields[i][1]);
    }
    ltt_end_record(writer);
}

void ltt_end_buffer(struct ltt_writer *writer, struct ltt_edge edge)
{
    size_t end = writer->buffer_start + writer->buffer_size;
    size_t unused = end - writer->out.buffer.length;
    put_edge(writer, 18, edge);
    ltt_end_record(writer);
    assert_true(writer->out.buffer.length <= end - 4);
    bytes_pad_to(&writer->out, end - 4);
    bytes_put(&writer->out, 4, unused);
}

void ltt_save(struct ltt_writer *writer, const char *path)
{
    write_test_file(path, writer->out.buffer.data, writer->out.buffer.length);
    buffer_free(&writer->out.buffer);
}

/* `sizes` has a digit for each value. No two seconds of a file are a counter's round apart. */
static const struct sample {
    unsigned second, cpu, id;
    const char *sizes;
    uint64_t values[4];
    const char *name;
} story[] = {
    {0, 0, 7, "444", {0, 10, 0}, NULL},    /* 10 runs */
    {1, 0, 1, "14", {2}, NULL},            /* 10 calls fork */
    {2, 0, 10, "144", {2, 11}, NULL},      /* which makes 11 */
    {3, 0, 2, "", {0}, NULL},              /* and returns */
    {4, 1, 7, "444", {0, 11, 0}, NULL},    /* 11 runs */
    {5, 1, 11, "1444", {3, 0, 2}, "ls"},   /* and executes */
    {6, 0, 5, "11", {14}, NULL},           /* an IRQ */
    {7, 0, 6, "", {0}, NULL},              /* ends */
    {8, 1, 3, "24", {14}, NULL},           /* a trap */
    {9, 1, 4, "", {0}, NULL},              /* ends */
    {11, 0, 9, "14", {2, 1}, NULL},        /* a softirq */
    {12, 0, 10, "144", {6, 12, 1}, NULL},  /* wakes 12, or else 10 does */
    {13, 1, 10, "144", {3}, NULL},         /* 11 exits */
    {14, 0, 7, "444", {999, 12, 1}, NULL}, /* with a wrong outgoing pid */
    {16, 1, 7, "444", {11, 0, 4}, NULL},   /* as a zombie of Linux 2.4 */
    {17, 0, 20, "444", {23, 3}, "hi"},     /* a custom event */
    {18, 1, 22, "", {0}, NULL},            /* a heartbeat */
};

static struct ltt_edge edge_of(unsigned second)
{
    return (struct ltt_edge){SECONDS + second, 0, 77 + (uint64_t)second * CYCLES_PER_SECOND};
}

static void put_sample(struct ltt_writer *writer, const struct sample *sample)
{
    ltt_begin_record(writer, sample->cpu, sample->id,
                     writer->variant.counts_microseconds
                         ? (uint64_t)(sample->second % BUFFER_SECONDS) * 1000000
                         : edge_of(sample->second).cycles);
    for (size_t i = 0; sample->sizes[i]; i++) {
        bytes_put(&writer->out, (size_t)(sample->sizes[i] - '0'), sample->values[i]);
    }
    if (sample->name) {
        bytes_put_string(&writer->out, sample->name);
    }
    ltt_end_record(writer);
}

/* It has no pointers to names. A heartbeat, with an id of its own, stands in for a custom event. */
static void put_converted_sample(struct ltt_writer *writer, struct sample sample)
{
    if (sample.id >= 20) {
        sample = (struct sample){sample.second, sample.cpu, 19, "88", {0}, NULL};
    }
    sample.sizes = sample.id == 11 ? "144" : sample.sizes;
    put_sample(writer, &sample);
}

static void write_cpu(const char *prefix, struct ltt_variant variant, unsigned cpu)
{
    struct ltt_writer writer = {
        {.is_big_endian = variant.is_big_endian}, variant, BUFFER_BYTES, 0, 0};
    for (unsigned buffer = 0; buffer < 2; buffer++) {
        ltt_begin_buffer(&writer, edge_of(buffer * BUFFER_SECONDS));
        for (const struct sample *sample = story; sample < story + COUNT_OF(story); sample++) {
            if (sample->second / BUFFER_SECONDS != buffer ||
                (!variant.logs_cpu && sample->cpu != cpu)) {
                continue;
            }
            if (variant.is_converted) {
                put_converted_sample(&writer, *sample);
            } else {
                put_sample(&writer, sample);
            }
        }
        ltt_end_buffer(&writer, buffer && variant.lacks_last_end
                                    ? (struct ltt_edge){0}
                                    : edge_of((buffer + 1) * BUFFER_SECONDS));
    }
    ltt_save(&writer, formatted("%s%u", prefix, cpu));
}

static void write_converted(const char *folder, struct ltt_variant variant)
{
    assert_int_equal(mkdir(path_in(folder, "cpu"), 0700) | mkdir(path_in(folder, "info"), 0700), 0);
    write_cpu(path_in(folder, "cpu/"), variant, 0);
    write_cpu(path_in(folder, "cpu/"), variant, 1);
    write_text_in(
        folder, "info/system.xml",
        formatted(
            "\xef\xbb\xbf<system node_name=\"old\"\r\n arch_size=\"ILP32\" endian=\"%s_ENDIAN\"\r\n"
            " kernel_release=\"2.4.19\" machine=\"i686\" ltt_block_size=\"%d\">\r\n",
            variant.is_big_endian ? "BIG" : "LITTLE", BUFFER_BYTES));
}

const char *ltt_write(struct ltt_variant variant)
{
    const char *folder = new_scratch_folder();
    if (variant.is_converted) {
        write_converted(folder, variant);
        return folder;
    }
    for (unsigned cpu = 0; cpu < (variant.logs_cpu ? 1U : 2U); cpu++) {
        write_cpu(path_in(folder, "out.trace"), variant, cpu);
    }
    write_text_in(folder, "out.proc",
                  "\xef\xbb\xbfPID: 10; PPID: 1; NAME: a; shell\r\n\nIRQ: 14; NAME: XT-PIC ide0");
    write_text_in(folder, "sysInfo.out",
                  "node_name=old\r\ndomainname=\r\nkernel_release=2.4.19\r\n");
    return folder;
}
