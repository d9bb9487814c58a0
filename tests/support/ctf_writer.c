#include "tests/support/ctf_writer.h"

#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/io.h"
#include "tests/support/ctf_metadata.h"

#define PACKET_MAGIC 0xc1fc1fc1
#define METADATA_MAGIC 0x75d11d57

enum {
    PAGE_BYTES = 4096,
    METADATA_HEADER_BYTES = 37,
    COMPACT_EXTENDED_ID = 31,
    COMPACT_TIME_BITS = 27,
    LARGE_EXTENDED_ID = 65535,
    LARGE_TIME_BITS = 32,
};

struct stream {
    struct buffer packet; /* the open one, with room left for its header */
    int64_t begin_ts;
    int64_t last_ts;
    uint64_t sequence_number;
    uint64_t discarded;
    uint64_t packets_written;
    uint64_t file_bytes;
};

struct ctf_writer {
    struct ctf_description trace;
    char *folder;
    struct stream *streams;
    uint32_t next_id;
    size_t header_bytes;
    bool has_failed;
    struct error error;
};

struct ctf_options ctf_default_options(void)
{
    return (struct ctf_options){
        .tracer = "lttng-modules",
        .major = 2,
        .minor = 13,
        .patch = 9,
        .domain = "kernel",
        .kernel = "6.1.0",
        .hostname = "testhost",
        .channel = "channel0",
        .cpus = 1,
        .discard_counter_bytes = 8,
        .packet_bytes = 256 * 1024 - 256,
    };
}

static inline void put_integer(const struct ctf_writer *writer, struct buffer *out, uint64_t value,
                               unsigned bytes)
{
    uint64_t ordered =
        writer->trace.options.is_big_endian ? htobe64(value << (64 - 8 * bytes)) : htole64(value);
    memcpy(buffer_reserve(out, sizeof ordered), &ordered, sizeof ordered);
    out->length += bytes;
}

static void put_zeros(struct buffer *out, size_t count)
{
    memset(buffer_reserve(out, count), 0, count);
    out->length += count;
}

static void put_real(const struct ctf_writer *writer, struct buffer *out, double value,
                     unsigned bytes)
{
    union {
        float single;
        double real;
        uint32_t single_bits;
        uint64_t bits;
    } number = {.real = value};
    if (bytes == sizeof(float)) {
        number.single = (float)value;
    }
    put_integer(writer, out, bytes == sizeof(float) ? number.single_bits : number.bits, bytes);
}

static inline void put_field(const struct ctf_writer *writer, struct buffer *out,
                             const struct ctf_field *field, const union ctf_value *value)
{
    switch (field->kind) {
    case CTF_SIGNED:
    case CTF_UNSIGNED:
    case CTF_TASK_STATE:
        put_integer(writer, out, (uint64_t)value->integer, field->bytes);
        break;
    case CTF_CLONE_FLAGS:
        put_integer(writer, out, (uint64_t)value->integer, 1);
        put_integer(writer, out, (uint64_t)value->integer >> 8, 7);
        break;
    case CTF_REAL:
        put_real(writer, out, value->real, field->bytes);
        break;
    case CTF_STRING:
        buffer_append(out, value->text, strlen(value->text) + 1);
        break;
    case CTF_COMM: {
        size_t length = strnlen(value->text, CTF_COMM_BYTES);
        buffer_append(out, value->text, length);
        put_zeros(out, CTF_COMM_BYTES - length);
        break;
    }
    case CTF_TEXT:
        put_integer(writer, out, strlen(value->text), CTF_LENGTH_BYTES);
        buffer_append_string(out, value->text);
        break;
    case CTF_SEQUENCE:
    case CTF_ARRAY:
        if (field->kind == CTF_SEQUENCE) {
            put_integer(writer, out, value->list.count, CTF_LENGTH_BYTES);
        }
        for (size_t i = 0; i < value->list.count; i++) {
            put_integer(writer, out, (uint64_t)value->list.items[i], field->bytes);
        }
        break;
    }
}

/* The short form holds the low bits of the time, and serves until they could have wrapped twice. */
static inline void put_event_header(const struct ctf_writer *writer, struct stream *stream,
                                    uint32_t id, int64_t ts)
{
    const struct ctf_options *options = &writer->trace.options;
    struct buffer *out = &stream->packet;
    uint64_t clock = (uint64_t)(CTF_CLOCK_AT_ZERO + ts);
    uint64_t step = (uint64_t)(ts - stream->last_ts);
    stream->last_ts = ts;
    if (!options->has_compact_headers) {
        if (id < LARGE_EXTENDED_ID && step >> LARGE_TIME_BITS == 0) {
            put_integer(writer, out, id, 2);
            put_integer(writer, out, clock, 4);
            return;
        }
        put_integer(writer, out, LARGE_EXTENDED_ID, 2);
    } else if (id < COMPACT_EXTENDED_ID && step >> COMPACT_TIME_BITS == 0) {
        uint64_t low = clock & ((UINT64_C(1) << COMPACT_TIME_BITS) - 1);
        put_integer(writer, out,
                    options->is_big_endian ? id << COMPACT_TIME_BITS | low : low << 5 | id, 4);
        return;
    } else {
        put_integer(writer, out, COMPACT_EXTENDED_ID << (options->is_big_endian ? 3 : 0), 1);
    }
    put_integer(writer, out, id, 4);
    put_integer(writer, out, clock, 8);
}

static void put_packet_header(const struct ctf_writer *writer, struct buffer *out, unsigned cpu,
                              int64_t end_ts, size_t content_bytes, size_t packet_bytes)
{
    const struct stream *stream = &writer->streams[cpu];
    bool is_numbered = ctf_numbers_packets(&writer->trace.options);
    put_integer(writer, out, PACKET_MAGIC, 4);
    buffer_append(out, writer->trace.uuid, CTF_UUID_BYTES);
    put_integer(writer, out, writer->trace.options.channel_id, 4);
    if (is_numbered) {
        put_integer(writer, out, cpu, 8);
    }
    put_integer(writer, out, (uint64_t)(CTF_CLOCK_AT_ZERO + stream->begin_ts), 8);
    put_integer(writer, out, (uint64_t)(CTF_CLOCK_AT_ZERO + end_ts), 8);
    put_integer(writer, out, content_bytes * 8, 8);
    put_integer(writer, out, packet_bytes * 8, 8);
    if (is_numbered) {
        put_integer(writer, out, stream->sequence_number, 8);
    }
    put_integer(writer, out, stream->discarded, writer->trace.options.discard_counter_bytes);
    put_integer(writer, out, cpu, 4);
}

/* No file stays open, so there can be more streams than descriptors. Frees `path`. */
static void write_part(struct ctf_writer *writer, char *path, const struct buffer *bytes,
                       uint64_t offset)
{
    if (!writer->has_failed) {
        int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (offset == 0 ? O_EXCL : 0), 0644);
        if (fd < 0 || !write_all_at(fd, bytes->data, bytes->length, offset)) {
            writer->has_failed = !error_set_errno(&writer->error, "cannot write %s", path);
        }
        if (fd >= 0) {
            close(fd);
        }
    }
    free(path);
}

static void write_packet(struct ctf_writer *writer, unsigned cpu)
{
    const struct ctf_options *options = &writer->trace.options;
    struct stream *stream = &writer->streams[cpu];
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s_%u", writer->folder, options->channel, cpu);
    if (options->packets_per_file > 0) {
        buffer_append_char(&path, '_');
        buffer_append_integer(&path,
                              (int64_t)(stream->packets_written / options->packets_per_file));
        if (stream->packets_written % options->packets_per_file == 0) {
            stream->file_bytes = 0;
        }
    }
    write_part(writer, buffer_release(&path), &stream->packet, stream->file_bytes);
    stream->file_bytes += stream->packet.length;
    stream->packets_written++;
}

void ctf_begin_packet(struct ctf_writer *writer, unsigned cpu, int64_t ts)
{
    writer->streams[cpu].begin_ts = ts;
    writer->streams[cpu].last_ts = ts;
}

void ctf_end_packet(struct ctf_writer *writer, unsigned cpu, int64_t ts)
{
    struct stream *stream = &writer->streams[cpu];
    struct buffer *packet = &stream->packet;
    size_t content_bytes = packet->length;
    put_zeros(packet, -content_bytes % PAGE_BYTES);

    struct buffer header = {0};
    put_packet_header(writer, &header, cpu, ts, content_bytes, packet->length);
    memcpy(packet->data, header.data, header.length);
    buffer_free(&header);
    write_packet(writer, cpu);

    packet->length = writer->header_bytes;
    stream->sequence_number++;
    ctf_begin_packet(writer, cpu, ts);
}

void ctf_discard_events(struct ctf_writer *writer, unsigned cpu, uint64_t count)
{
    writer->streams[cpu].discarded += count;
}

void ctf_skip_packets(struct ctf_writer *writer, unsigned cpu, uint64_t count)
{
    writer->streams[cpu].sequence_number += count;
}

void ctf_write(struct ctf_writer *writer, unsigned cpu, int64_t ts, struct ctf_event *event,
               const union ctf_value *values)
{
    const struct ctf_options *options = &writer->trace.options;
    struct stream *stream = &writer->streams[cpu];
    if (stream->packet.length >= options->packet_bytes &&
        stream->packet.length > writer->header_bytes) {
        ctf_end_packet(writer, cpu, ts);
    }
    if (event->id == CTF_UNUSED) {
        event->id = writer->next_id++;
    }
    put_event_header(writer, stream, event->id, ts);
    for (size_t i = 0; i < options->context_count; i++) {
        put_field(writer, &stream->packet, &options->contexts[i], values++);
    }
    for (size_t i = 0; i < event->field_count; i++) {
        put_field(writer, &stream->packet, &event->fields[i], values++);
    }
}

struct ctf_event *ctf_declare(struct ctf_writer *writer, const char *name,
                              const struct ctf_field *fields, size_t field_count)
{
    struct ctf_event *event = xmalloc(sizeof *event);
    *event = (struct ctf_event){xstrdup(name), CTF_UNUSED, xcalloc(field_count + 1, sizeof *fields),
                                field_count};
    for (size_t i = 0; i < field_count; i++) {
        event->fields[i] = fields[i];
        event->fields[i].name = xstrdup(fields[i].name);
    }
    return *ARRAY_ADD(writer->trace.events) = event;
}

struct ctf_writer *ctf_open(const char *folder, const struct ctf_options *options)
{
    struct ctf_writer *writer = xcalloc(1, sizeof *writer);
    writer->trace.options = *options;
    writer->folder = xstrdup(folder);
    /*
     * Readers take traces with one UUID for chunks of one recording. The scratch folder's random
     * name is left out of it, so that a test writes the same bytes each time.
     */
    const char *in_scratch = strstr(folder, ".tmp/");
    const char *place = in_scratch ? in_scratch : folder;
    const char *recording = options->recording ? options->recording : place;
    for (size_t i = 0; recording[i]; i++) {
        uint8_t *byte = &writer->trace.uuid[i % CTF_UUID_BYTES];
        *byte = (uint8_t)(*byte * 31 + recording[i]);
    }
    writer->streams = xcalloc(options->cpus, sizeof *writer->streams);
    for (unsigned cpu = 0; cpu < options->cpus; cpu++) {
        ctf_begin_packet(writer, cpu, options->begin_ts);
        put_packet_header(writer, &writer->streams[cpu].packet, cpu, 0, 0, 0);
        writer->header_bytes = writer->streams[cpu].packet.length;
    }
    if (mkdir(folder, 0755) != 0) {
        writer->has_failed = !error_set_errno(&writer->error, "cannot make %s", folder);
    }
    return writer;
}

static void cut_into_packets(const struct ctf_writer *writer, struct buffer *text)
{
    const size_t room = PAGE_BYTES - METADATA_HEADER_BYTES;
    struct buffer packets = {0};
    for (size_t at = 0; at < text->length; at += room) {
        size_t length = text->length - at < room ? text->length - at : room;
        put_integer(writer, &packets, METADATA_MAGIC, 4);
        buffer_append(&packets, writer->trace.uuid, CTF_UUID_BYTES);
        put_zeros(&packets, 4); /* no checksum */
        put_integer(writer, &packets, (METADATA_HEADER_BYTES + length) * 8, 4);
        put_integer(writer, &packets, PAGE_BYTES * 8, 4);
        buffer_append(&packets, (char[]){0, 0, 0, 1, 8}, 5); /* plain contents, version 1.8 */
        buffer_append(&packets, text->data + at, length);
        put_zeros(&packets, room - length);
    }
    buffer_free(text);
    *text = packets;
}

static void write_metadata(struct ctf_writer *writer)
{
    struct buffer text = {0};
    if (writer->trace.options.metadata == CTF_METADATA_CTF2) {
        ctf_describe_as_json(&writer->trace, &text);
    } else {
        ctf_describe_as_tsdl(&writer->trace, &text);
    }
    if (writer->trace.options.metadata == CTF_METADATA_PACKETS) {
        cut_into_packets(writer, &text);
    }
    write_part(writer, xasprintf("%s/metadata", writer->folder), &text, 0);
    buffer_free(&text);
}

static void free_event(struct ctf_event *event)
{
    for (size_t i = 0; i < event->field_count; i++) {
        free((char *)event->fields[i].name);
    }
    free(event->fields);
    free(event->name);
    free(event);
}

bool ctf_close(struct ctf_writer *writer, int64_t ts, struct error *error)
{
    for (unsigned cpu = 0; cpu < writer->trace.options.cpus; cpu++) {
        ctf_end_packet(writer, cpu, ts);
        buffer_free(&writer->streams[cpu].packet);
    }
    write_metadata(writer);
    bool is_written = !writer->has_failed;
    if (!is_written) {
        *error = writer->error;
    }
    for (size_t i = 0; i < writer->trace.events.count; i++) {
        free_event(writer->trace.events.items[i]);
    }
    free(writer->trace.events.items);
    free(writer->streams);
    free(writer->folder);
    free(writer);
    return is_written;
}
