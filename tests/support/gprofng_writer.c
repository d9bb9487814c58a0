#include "tests/support/gprofng_writer.h"

#include <sys/stat.h>

#include "tests/support/database.h"
#include "tests/support/transcript.h"

#define CLOCK_START INT64_C(5000000000)

enum {
    BLOCK_BYTES = 65536,
    MAX_PACKET_BYTES = 256,
    FIRST_OWN_OFFSET = 28,
    TYPE_FRAME = 11,
    TYPE_UID = 17,
};

static const struct {
    enum record_kind kind;
    const char *fields[6];
} kinds[] = {
    {RECORD_SYNC, {"SRQST", "SOBJ"}},
    {RECORD_COUNTER, {"HWCTAG", "HWCINT"}},
    {RECORD_HEAP, {"HTYPE", "HSIZE", "HVADDR", "HOVADDR"}},
    {RECORD_CLOCK, {"NTICK"}},
    {RECORD_IO, {"IOTYPE", "IOFD", "IONBYTE", "IORQST", "IOOFD"}},
};

static int64_t pid_of(const struct experiment_writer *writer)
{
    return writer->pid ? writer->pid : 100;
}

static void pad_block(struct bytes *out)
{
    bytes_pad_to(out, (out->buffer.length + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES);
}

static size_t begin_packet(const struct experiment_writer *writer, struct bytes *out, unsigned type)
{
    out->is_big_endian = writer->is_big_endian;
    if (out->buffer.length % BLOCK_BYTES > BLOCK_BYTES - MAX_PACKET_BYTES) {
        pad_block(out);
    }
    size_t start = out->buffer.length;
    bytes_put(out, 2, 0);
    bytes_put(out, 2, type);
    return start;
}

static void end_packet(struct bytes *out, size_t start)
{
    bytes_pad_to(out, (out->buffer.length + 3) / 4 * 4);
    bytes_set(out, start, 2, out->buffer.length - start);
}

void gprofng_add_record(struct experiment_writer *writer, struct written_record record)
{
    struct bytes *out = &writer->data;
    int64_t zero = CLOCK_START + writer->start;
    record.values[0] += record.kind == RECORD_SYNC ? zero : 0;
    record.values[3] += record.kind == RECORD_IO ? zero : 0;
    size_t start = begin_packet(writer, out, record.kind);
    bytes_put(out, 8, (uint64_t)(zero + record.ts));
    bytes_put(out, 8, record.stack);
    bytes_put(out, 4, (uint64_t)(record.tid ? record.tid : pid_of(writer)));
    bytes_put(out, 4, 1);
    for (size_t i = 0; i < COUNT_OF(record.values); i++) {
        bytes_put(out, 8, (uint64_t)record.values[i]);
    }
    bytes_put_string(out, record.path ? record.path : "");
    end_packet(out, start);
}

void gprofng_add_stack(struct experiment_writer *writer, struct written_stack stack)
{
    struct bytes *out = &writer->frames;
    size_t start = begin_packet(writer, out, stack.key ? TYPE_FRAME : TYPE_UID);
    if (stack.key) {
        bytes_put(out, 4, 16);
        bytes_put(out, 8, stack.key);
        bytes_put(out, 4, 0);
    }
    bytes_put(out, 4, (stack.link ? 0x80000000 : 0) | (stack.key != 0));
    bytes_put(out, 8, stack.id);
    for (const int64_t *address = stack.addresses; *address; address++) {
        bytes_put(out, writer->is_32_bit ? 4 : 8, (uint64_t)*address);
    }
    if (stack.link) {
        out->is_big_endian = false;
        bytes_put(out, 8, stack.link);
        out->is_big_endian = writer->is_big_endian;
    }
    if (stack.key) {
        bytes_set(out, start + 16, 4, out->buffer.length - start - 16);
    }
    end_packet(out, start);
}

void gprofng_add_function(struct experiment_writer *writer, int64_t address, const char *name)
{
    buffer_printf(&writer->map,
                  "<event kind=\"map\" object=\"function\" tstamp=\"0.000000000\" vaddr=\"0x%llX\""
                  " size=\"256\" name=\"%s\" />\n",
                  (unsigned long long)address, name);
}

void gprofng_end_block(struct experiment_writer *writer)
{
    pad_block(&writer->data);
}

static void append_field(struct buffer *log, const char *name, size_t offset, const char *type)
{
    buffer_printf(log, "  <field name=\"%s\" offset=\"%zu\" type=\"%s\"/>\n", name, offset, type);
}

static void append_descriptors(struct buffer *log)
{
    buffer_append_string(log, "<profile name=\"hwcounter\" hwcname=\"cycles\" tag=\"0\"/>\n"
                              "<profile name=\"hwcounter\" hwcname=\"insts\" tag=\"1\"/>\n"
                              "<profile name=\"profile\" ptimer=\"1000\">\n"
                              " <profdata fname=\"records\"/>\n");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        buffer_printf(log, " <profpckt kind=\"%d\">\n", kinds[i].kind);
        append_field(log, "TSTAMP", 4, "INT64");
        append_field(log, "FRINFO", 12, "INT64");
        append_field(log, "LWPID", 20, "INT32");
        append_field(log, "CPUID", 24, "UINT32");
        for (size_t j = 0; kinds[i].fields[j]; j++) {
            append_field(log, kinds[i].fields[j], FIRST_OWN_OFFSET + 8 * j, "INT64");
        }
        if (kinds[i].kind == RECORD_IO) {
            append_field(log, "IOFNAME", FIRST_OWN_OFFSET + 8 * 5, "STRING");
        }
        buffer_append_string(log, " </profpckt>\n");
    }
    buffer_append_string(log, "</profile>\n");
}

static void write_part(const char *folder, const char *name, struct buffer *contents)
{
    write_test_file(path_in(folder, name), buffer_string(contents), contents->length);
    buffer_free(contents);
}

const char *gprofng_write(struct experiment_writer *writer)
{
    const char *folder = writer->name ? writer->name : path_in(new_scratch_folder(), "test.er");
    assert_int_equal(mkdir(folder, 0700), 0);
    const char *usual =
        writer->is_big_endian ? "hostname=\"box\" bigendian=\"1\"" : "hostname=\"box\"";
    struct buffer log = {0};
    buffer_printf(&log,
                  "<experiment version=\"12.4\">\n</experiment>\n<system %s>\n</system>\n"
                  "<process pid=\"%lld\"></process>\n<process ppid=\"%lld\"></process>\n"
                  "<process wsize=\"%d\"></process>\n<process>%s</process>\n"
                  "<event kind=\"run\" tstamp=\"5.%09lld\" time=\"86400\"/>\n",
                  writer->system ? writer->system : usual, (long long)pid_of(writer),
                  (long long)(writer->ppid ? writer->ppid : 1), writer->is_32_bit ? 32 : 64,
                  writer->command ? writer->command : "app", (long long)writer->start);
    append_descriptors(&log);
    buffer_append_string(&log, buffer_string(&writer->log));
    buffer_free(&writer->log);
    if (!writer->has_no_exit) {
        buffer_append_string(&log, "<event kind=\"exit\" tstamp=\"0.001000000\"/>\n");
    }
    buffer_append(&log, "\0\0\0\n\0", 5);
    if (!writer->is_unpadded) {
        pad_block(&writer->frames);
        pad_block(&writer->data);
    }
    write_part(folder, "log.xml", &log);
    write_part(folder, "map.xml", &writer->map);
    write_part(folder, "data.frameinfo", &writer->frames.buffer);
    write_part(folder, "records", &writer->data.buffer);
    return folder;
}
