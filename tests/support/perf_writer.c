#include "tests/support/perf_writer.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <zstd.h>

#include "common/memory.h"
#include "tests/support/database.h"
#include "tests/support/transcript.h"

enum {
    SWITCH_TRACEPOINT = 300,
    PIECE_BYTES = 101, /* of compressed data, so that records straddle pieces */
};

static const char switch_format[] =
    "name: sched_switch\nID: 300\nformat:\n"
    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
    "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
    "\tfield:pid_t prev_pid;\toffset:8;\tsize:4;\tsigned:1;\n"
    "\tfield:int prev_state;\toffset:12;\tsize:4;\tsigned:1;\n"
    "\tfield:pid_t next_pid;\toffset:16;\tsize:4;\tsigned:1;\n";

struct output {
    struct buffer bytes;
    bool is_big_endian;
};

static struct output output_of(const struct perf_writer *writer)
{
    return (struct output){.is_big_endian = writer->is_big_endian};
}

static void put(struct output *out, size_t size, uint64_t number)
{
    for (size_t i = 0; i < size; i++) {
        size_t byte = out->is_big_endian ? size - 1 - i : i;
        buffer_append_char(&out->bytes, (char)(number >> 8 * byte));
    }
}

static void put_string(struct output *out, const char *string)
{
    buffer_append(&out->bytes, string, strlen(string) + 1);
}

static void pad_to(struct output *out, size_t multiple)
{
    while (out->bytes.length % multiple) {
        put(out, 1, 0);
    }
}

/* These two free what they are given. */
static void put_all(struct output *out, struct output *part)
{
    buffer_append(&out->bytes, part->bytes.data, part->bytes.length);
    buffer_free(&part->bytes);
}

static void put_record(struct output *out, uint32_t type, uint16_t misc, struct output *body)
{
    put(out, 4, type);
    put(out, 2, misc);
    put(out, 2, 8 + body->bytes.length);
    put_all(out, body);
}

static void add_record(struct perf_writer *writer, uint32_t type, uint16_t misc,
                       struct output *body)
{
    struct output out = {writer->records, writer->is_big_endian};
    put_record(&out, type, misc, body);
    writer->records = out.bytes;
}

static void put_moment(const struct perf_writer *writer, struct output *out, struct perf_moment at)
{
    for (int i = 0; i < 2; i++) {
        put(out, 4, (uint64_t)(at.tid > 0 ? at.tid - writer->namespace_shift : at.tid));
    }
    put(out, 8, at.time);
    put(out, 4, (uint64_t)at.cpu);
    put(out, 4, 0);
}

static void add_with_trailer(struct perf_writer *writer, uint32_t type, uint16_t misc,
                             struct output *body, struct perf_moment at)
{
    put_moment(writer, body, at);
    put(body, 8, at.time ? PERF_ID_CLOCK : 0);
    add_record(writer, type, misc, body);
}

void perf_add_chain(struct perf_writer *writer, struct perf_moment at, uint16_t misc, uint64_t ip,
                    const uint64_t *chain)
{
    struct output body = output_of(writer);
    put(&body, 8, PERF_ID_CLOCK);
    put(&body, 8, ip);
    put_moment(writer, &body, at);
    if (writer->has_chains) {
        size_t count = 0;
        while (chain && chain[count]) {
            count++;
        }
        put(&body, 8, count);
        for (size_t i = 0; i < count; i++) {
            put(&body, 8, chain[i]);
        }
    }
    add_record(writer, PERF_RECORD_SAMPLE, misc, &body);
}

void perf_add_sample(struct perf_writer *writer, struct perf_moment at, uint64_t ip)
{
    perf_add_chain(writer, at, PERF_RECORD_MISC_USER, ip, NULL);
}

void perf_add_mapping(struct perf_writer *writer, struct perf_moment at, uint64_t start,
                      const char *path, uint8_t id_byte)
{
    struct output body = output_of(writer);
    put(&body, 4, (uint64_t)at.tid);
    put(&body, 4, (uint64_t)at.tid);
    put(&body, 8, start);
    put(&body, 8, 0x1000);
    put(&body, 8, at.tid < 0 ? start : 0x2000);
    const char identity[32] = {2, [4] = (char)id_byte, (char)id_byte};
    buffer_append(&body.bytes, identity, sizeof identity);
    put_string(&body, path);
    pad_to(&body, 8);
    add_with_trailer(writer, PERF_RECORD_MMAP2, id_byte ? 1 << 14 : 0, &body, at);
}

static void add_switch(struct perf_writer *writer, enum perf_id id, struct perf_moment at,
                       int32_t next_tid)
{
    struct output body = output_of(writer);
    put(&body, 8, id);
    put_moment(writer, &body, at);
    /* A call chain of one address lies before the payload. */
    put(&body, 8, 1);
    put(&body, 8, 0xabc);
    put(&body, 4, 20);
    put(&body, 2, SWITCH_TRACEPOINT);
    put(&body, 2, 0);
    const int32_t fields[] = {at.tid, at.tid, 1, next_tid};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        put(&body, 4, (uint64_t)fields[i]);
    }
    add_record(writer, PERF_RECORD_SAMPLE, 0, &body);
}

void perf_add_sched_switch(struct perf_writer *writer, struct perf_moment at, int32_t next_tid)
{
    add_switch(writer, PERF_ID_SWITCH, at, next_tid);
    if (writer->repeats_switches) {
        at.time++;
        add_switch(writer, PERF_ID_CLOCK, at, next_tid);
    }
}

static void add_name(struct perf_writer *writer, struct perf_moment at, const char *name,
                     uint16_t misc)
{
    struct output body = output_of(writer);
    put(&body, 4, (uint64_t)(at.tid - writer->namespace_shift));
    put(&body, 4, (uint64_t)(at.tid - writer->namespace_shift));
    put_string(&body, name);
    pad_to(&body, 8);
    add_with_trailer(writer, PERF_RECORD_COMM, misc, &body, at);
}

void perf_add_comm(struct perf_writer *writer, struct perf_moment at, const char *name)
{
    add_name(writer, at, name, 0);
}

void perf_add_exec(struct perf_writer *writer, struct perf_moment at, const char *name)
{
    add_name(writer, at, name, PERF_RECORD_MISC_COMM_EXEC);
}

void perf_add_task(struct perf_writer *writer, struct perf_moment at, uint32_t type, int32_t pid,
                   int32_t tid)
{
    struct output body = output_of(writer);
    const int32_t ids[] = {pid, at.tid, tid, at.tid};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        put(&body, 4, (uint64_t)ids[i]);
    }
    put(&body, 8, at.time);
    add_with_trailer(writer, type, 0, &body, at);
}

void perf_add_switch_out(struct perf_writer *writer, struct perf_moment at, int32_t next_tid,
                         bool is_preempted)
{
    struct output body = output_of(writer);
    put(&body, 4, (uint64_t)next_tid);
    put(&body, 4, (uint64_t)next_tid);
    uint16_t misc =
        PERF_RECORD_MISC_SWITCH_OUT | (is_preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0);
    add_with_trailer(writer, PERF_RECORD_SWITCH_CPU_WIDE, misc, &body, at);
}

void perf_add_lost(struct perf_writer *writer, struct perf_moment at, uint64_t count)
{
    struct output body = output_of(writer);
    put(&body, 8, PERF_ID_CLOCK);
    put(&body, 8, count);
    add_with_trailer(writer, PERF_RECORD_LOST, 0, &body, at);
}

void perf_add_lost_total(struct perf_writer *writer, uint64_t count)
{
    struct output body = output_of(writer);
    put(&body, 8, count);
    add_with_trailer(writer, PERF_RECORD_LOST_SAMPLES, 0, &body, (struct perf_moment){0});
}

static struct output attribute(const struct perf_writer *writer, enum perf_id id)
{
    struct output out = output_of(writer);
    bool is_clock = id == PERF_ID_CLOCK && !writer->repeats_switches;
    uint32_t size = writer->attribute_size ? writer->attribute_size : 128;
    put(&out, 4, is_clock ? PERF_TYPE_SOFTWARE : PERF_TYPE_TRACEPOINT);
    put(&out, 4, size);
    put(&out, 8, is_clock ? PERF_COUNT_SW_CPU_CLOCK : SWITCH_TRACEPOINT);
    put(&out, 8, 1000);
    put(&out, 8,
        (writer->has_chains ? PERF_SAMPLE_CALLCHAIN : 0) | PERF_SAMPLE_IDENTIFIER |
            PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
            (is_clock ? PERF_SAMPLE_IP : PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW));
    put(&out, 8, 0);
    put(&out, 8,
        UINT64_C(1) << (writer->is_big_endian ? 45 : 18) |
            (uint64_t)writer->lacks_user_chain << (writer->is_big_endian ? 41 : 22) |
            (uint64_t)writer->overwrites << (writer->is_big_endian ? 36 : 27));
    if (writer->max_frames) {
        pad_to(&out, 108);
        put(&out, 2, writer->max_frames);
    }
    pad_to(&out, size);
    return out;
}

static struct output tracing_data(const struct perf_writer *writer)
{
    struct output out = output_of(writer);
    put_string(&out, "\x17\x08\x44tracing0.6");
    put(&out, 1, writer->is_big_endian);
    put(&out, 1, 4);
    put(&out, 4, 4096);
    put_string(&out, "header_page");
    put(&out, 8, 0);
    put_string(&out, "header_event");
    put(&out, 8, 0);
    put(&out, 4, 0);
    put(&out, 4, 1);
    put_string(&out, "sched");
    put(&out, 4, 1);
    const char *format = formatted("%s%s\nprint fmt: \"%%d\", REC->next_pid\n", switch_format,
                                   writer->more_fields ? writer->more_fields : "");
    put(&out, 8, strlen(format));
    put_string(&out, format);
    pad_to(&out, 8);
    return out;
}

static const unsigned features[] = {1, 2, 3, 29};

static struct output feature(const struct perf_writer *writer, unsigned number)
{
    struct output out = output_of(writer);
    if (number == 1) {
        return tracing_data(writer);
    }
    if (number == 2) {
        struct output body = output_of(writer);
        const char pid_and_id[28] = {[4] = '\xab', '\xab', [24] = 2};
        buffer_append(&body.bytes, pid_and_id, sizeof pid_and_id);
        put_string(&body, PERF_IDENTIFIED_FILE);
        put_record(&out, 67, 1 << 15 | PERF_RECORD_MISC_USER, &body);
    } else if (number == 3) {
        put(&out, 4, 4);
        put_string(&out, "box");
    } else {
        put(&out, 4, writer->wall_time > 0);
        put(&out, 4, 1);
        put(&out, 8, writer->wall_time);
        put(&out, 8, 0);
    }
    return out;
}

static struct output data_of(const struct perf_writer *writer)
{
    struct output out = output_of(writer);
    const struct buffer *records = &writer->records;
    if (!writer->compression) {
        buffer_append(&out.bytes, records->data, records->length);
        return out;
    }
    size_t room = ZSTD_compressBound(records->length);
    char *packed = xmalloc(room);
    size_t length = ZSTD_compress(packed, room, records->data, records->length, 1);
    assert_false(ZSTD_isError(length));
    for (size_t at = 0; at < length; at += PIECE_BYTES) {
        struct output body = output_of(writer);
        size_t piece = length - at < PIECE_BYTES ? length - at : PIECE_BYTES;
        bool is_aligned = writer->compression == 83;
        put(&body, is_aligned ? 8 : 0, piece);
        buffer_append(&body.bytes, packed + at, piece);
        pad_to(&body, is_aligned ? 8 : 1);
        put_record(&out, writer->compression, 0, &body);
    }
    free(packed);
    return out;
}

static void put_pipe(const struct perf_writer *writer, struct output *out, struct output *data)
{
    put(out, 8, 16);
    for (enum perf_id id = PERF_ID_CLOCK; id <= PERF_ID_SWITCH; id++) {
        struct output body = attribute(writer, id);
        put(&body, 8, id);
        put_record(out, 64, 0, &body);
    }
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        struct output body = output_of(writer);
        struct output contents = feature(writer, features[i]);
        if (features[i] == 1) {
            put(&body, 4, contents.bytes.length);
            put_record(out, 66, 0, &body);
            put_all(out, &contents);
        } else if (features[i] == 2) {
            put_all(out, &contents);
        } else {
            put(&body, 8, features[i]);
            put_all(&body, &contents);
            put_record(out, 80, 0, &body);
        }
    }
    put_all(out, data);
}

static void put_file(const struct perf_writer *writer, struct output *out, struct output *data)
{
    const uint64_t ids_at = 104;
    struct output table = output_of(writer);
    for (enum perf_id id = PERF_ID_CLOCK; id <= PERF_ID_SWITCH; id++) {
        struct output fields = attribute(writer, id);
        put_all(&table, &fields);
        put(&table, 8, ids_at + 8 * (uint64_t)(id - PERF_ID_CLOCK));
        put(&table, 8, 8);
    }
    size_t table_size = table.bytes.length;
    const uint64_t header[] = {
        ids_at,
        table_size / 2,
        ids_at + 16,
        table_size,
        ids_at + 16 + table_size,
        data->bytes.length,
        0,
        0,
    };
    for (size_t i = 0; i < COUNT_OF(header); i++) {
        put(out, 8, header[i]);
    }
    /* As a 32-bit machine writes it. */
    put(out, 4, 1 << features[0] | 1 << features[1] | 1 << features[2] | 1 << features[3]);
    pad_to(out, ids_at);
    put(out, 8, PERF_ID_CLOCK);
    put(out, 8, PERF_ID_SWITCH);
    put_all(out, &table);
    put_all(out, data);

    struct output sections = output_of(writer);
    size_t sections_at = out->bytes.length + 16 * COUNT_OF(features);
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        struct output contents = feature(writer, features[i]);
        put(out, 8, sections_at + sections.bytes.length);
        put(out, 8, contents.bytes.length);
        put_all(&sections, &contents);
    }
    put_all(out, &sections);
}

const char *perf_write(struct perf_writer *writer)
{
    struct output out = output_of(writer);
    struct output data = data_of(writer);
    put(&out, 8, UINT64_C(0x32454c4946524550));
    (writer->is_pipe ? put_pipe : put_file)(writer, &out, &data);
    const char *path = path_in(new_scratch_folder(), "perf.data");
    write_test_file(path, out.bytes.data, out.bytes.length);
    buffer_free(&out.bytes);
    buffer_free(&writer->records);
    return path;
}
