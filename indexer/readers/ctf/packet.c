#include "indexer/readers/ctf/packet.h"

#include <inttypes.h>

_Static_assert((int)WINDOW_PADDING >= (int)DECODER_PADDING, "the decoder reads whole words");

#define PACKET_MAGIC UINT32_C(0xc1fc1fc1)
#define MAX_PACKET_BITS (UINT64_C(1) << 56)
/* A larger rise in the discard counter is not believable, and sums of them could overflow. */
#define MAX_LOST_EVENTS (UINT64_C(1) << 40)

enum {
    HEADER_WINDOW_BYTES = 512
};

static const uint8_t magic_bytes[2][4] = {{0xc1, 0x1f, 0xfc, 0xc1}, {0xc1, 0xfc, 0x1f, 0xc1}};

static const struct ctf_node *magic_field(struct ctf_metadata *metadata)
{
    struct error ignored;
    const struct ctf_layout *layout = ctf_header_layout(metadata, &ignored);
    const struct ctf_node *header = layout ? layout->scopes.roots[SCOPE_PACKET_HEADER] : NULL;
    return header && header->child_count > 0 && ctf_has_role(header->children->roles, ROLE_MAGIC)
               ? header->children
               : NULL;
}

bool packet_has_magic(struct ctf_metadata *metadata)
{
    return magic_field(metadata) != NULL;
}

bool packet_starts_like_magic(const uint8_t *bytes, size_t length)
{
    length = length < sizeof *magic_bytes ? length : sizeof *magic_bytes;
    return length > 0 && (memcmp(bytes, magic_bytes[0], length) == 0 ||
                          memcmp(bytes, magic_bytes[1], length) == 0);
}

/* Lets the decoder see at least `wanted` bytes from position `start`, if the packet has them. */
static void show(struct packet_reader *reader, uint64_t start, size_t wanted)
{
    struct window *window = &reader->window;
    uint64_t offset = reader->packet.offset + start / 8;
    window_cover(window, offset, wanted);
    uint64_t in_memory = (window_end(window) - reader->packet.offset) * 8;
    struct ctf_decoder *decoder = &reader->decoder;
    decoder->data = window->bytes + (offset - window->start);
    decoder->data_start = start / 8 * 8;
    decoder->at = start;
    decoder->limit =
        in_memory < reader->packet.content_bits ? in_memory : reader->packet.content_bits;
    decoder->empty_fields = 0;
}

void packet_seek(struct packet_reader *reader, uint64_t start)
{
    show(reader, start, 0);
}

bool packet_retry(struct packet_reader *reader, uint64_t start, struct error *error)
{
    const struct ctf_decoder *decoder = &reader->decoder;
    const struct window *window = &reader->window;
    uint64_t reached = decoder->problem ? decoder->at : decoder->limit;
    reader->wasted_bytes += reached > start ? (reached - start) / 8 : 0;
    if (decoder->problem) {
        return error_set(error, "%s", decoder->problem);
    }
    if (window->failure) {
        return error_set(error, "cannot read: %s", strerror(window->failure));
    }
    if (decoder->limit == reader->packet.content_bits && reader->packet.is_sized) {
        return error_set(error, "an event goes past the end of its packet");
    }
    if (window_end(window) >= window->file_size || decoder->limit == reader->packet.content_bits) {
        return error_set(error, "the file ends inside a packet, at %" PRIu64 " bytes",
                         window->file_size);
    }
    size_t had = (size_t)(decoder->limit / 8 - start / 8);
    if (had >= CTF_MAX_EVENT_BYTES) {
        return error_set(error, "an event is larger than 16 MiB");
    }
    size_t wanted = 2 * had + HEADER_WINDOW_BYTES;
    show(reader, start, wanted < CTF_MAX_EVENT_BYTES ? wanted : CTF_MAX_EVENT_BYTES);
    return true;
}

static bool read_scope(struct packet_reader *reader, const struct ctf_layout *layout,
                       enum ctf_scope scope, struct error *error)
{
    struct ctf_decoder *decoder = &reader->decoder;
    ARRAY_RESERVE(decoder->slots, layout->scopes.slot_count);
    uint64_t start = decoder->at;
    while (!decoder_skip(decoder, layout->scopes.roots[scope])) {
        if (!packet_retry(reader, start, error)) {
            return false;
        }
    }
    return true;
}

static bool identify(struct packet_reader *reader, struct error *error)
{
    const struct ctf_decoder *decoder = &reader->decoder;
    const struct ctf_metadata *metadata = reader->metadata;
    /* Some writers give the magic number's bytes in one order whatever the trace's is. */
    uint64_t magic = decoder->roles[ROLE_MAGIC];
    if (decoder->role_bits[ROLE_MAGIC] && magic != PACKET_MAGIC &&
        magic != __builtin_bswap32(PACKET_MAGIC)) {
        return error_set(error, "a packet does not start with the magic number");
    }
    if (decoder->role_bits[ROLE_UUID] && metadata->has_uuid &&
        memcmp(decoder->uuid, metadata->uuid, CTF_UUID_BYTES) != 0) {
        return error_set(error, "a packet's UUID is not that of the metadata");
    }
    size_t cursor = 0;
    uint64_t id = decoder->roles[ROLE_STREAM_CLASS];
    reader->packet.stream_class =
        !decoder->role_bits[ROLE_STREAM_CLASS] && metadata->stream_classes.count == 1
            ? map_next(&metadata->stream_classes, &cursor)
            : map_get(&metadata->stream_classes, id);
    return reader->packet.stream_class ||
           error_set(error, "stream class %" PRIu64 " is not in the metadata", id);
}

static bool take_sizes(struct packet_reader *reader, struct error *error)
{
    const struct ctf_decoder *decoder = &reader->decoder;
    struct ctf_packet *packet = &reader->packet;
    bool has_total = decoder->role_bits[ROLE_PACKET_SIZE];
    bool has_content = decoder->role_bits[ROLE_CONTENT_SIZE];
    if (!has_total && !has_content) {
        return true;
    }
    uint64_t total = decoder->roles[has_total ? ROLE_PACKET_SIZE : ROLE_CONTENT_SIZE];
    uint64_t content = decoder->roles[has_content ? ROLE_CONTENT_SIZE : ROLE_PACKET_SIZE];
    if (content < decoder->at || content > total || total > MAX_PACKET_BITS ||
        (has_total && total % 8 != 0)) {
        return error_set(error, "a packet's size is not valid");
    }
    packet->is_sized = true;
    packet->bytes = (total + 7) / 8;
    packet->content_bits = content;
    return true;
}

static bool take_times(struct packet_reader *reader, struct error *error)
{
    const struct ctf_decoder *decoder = &reader->decoder;
    struct ctf_packet *packet = &reader->packet;
    const struct ctf_clock *clock = &packet->stream_class->layout->clock;
    if (decoder->role_bits[ROLE_TIMESTAMP] &&
        !ctf_clock_time(clock, decoder->clock, &packet->begin)) {
        return error_set(error, "a packet's time is out of range");
    }
    /* A packet that was never closed, as after a crash, has an end of 0. */
    unsigned bits = decoder->role_bits[ROLE_END_TIMESTAMP];
    uint64_t end = decoder->roles[ROLE_END_TIMESTAMP];
    if (bits == 0 || (bits == 64 && end == 0) ||
        !ctf_clock_time(clock, extend_clock(decoder->clock, end, bits), &packet->end)) {
        packet->end = NO_TIME;
    } else if ((__int128)packet->begin - packet->end > NS_PER_SECOND) {
        return error_set(error, "a packet ends before it begins");
    }
    return true;
}

static bool take_cpu(struct packet_reader *reader, struct error *error)
{
    unsigned bits = reader->decoder.role_bits[ROLE_CPU];
    uint64_t cpu = reader->decoder.roles[ROLE_CPU];
    /* Tracers write -1 for a thread that is tied to no CPU. */
    if (bits == 0 || (bits >= 32 && cpu == low_bits(bits))) {
        return true;
    }
    reader->packet.cpu = (int32_t)(cpu % MAX_CPUS);
    return cpu < MAX_CPUS ||
           error_set(error, "CPU number %" PRIu64 " is over the limit of %d", cpu, MAX_CPUS - 1);
}

static struct ctf_counter counter(const struct ctf_decoder *decoder, enum ctf_role role)
{
    return (struct ctf_counter){decoder->roles[role], decoder->role_bits[role]};
}

static bool read_header_and_context(struct packet_reader *reader, struct error *error)
{
    const struct ctf_layout *layout = ctf_header_layout(reader->metadata, error);
    if (!layout || !read_scope(reader, layout, SCOPE_PACKET_HEADER, error) ||
        !identify(reader, error)) {
        return false;
    }
    layout = ctf_layout_of(reader->metadata, reader->packet.stream_class, error);
    return layout && read_scope(reader, layout, SCOPE_PACKET_CONTEXT, error) &&
           take_sizes(reader, error) && take_times(reader, error) && take_cpu(reader, error);
}

bool packet_read(struct packet_reader *reader, uint64_t offset, struct error *error)
{
    struct ctf_decoder *decoder = &reader->decoder;
    struct ctf_packet *packet = &reader->packet;
    uint64_t left = offset < reader->window.file_size ? reader->window.file_size - offset : 0;
    *packet = (struct ctf_packet){
        .offset = offset,
        .bytes = left,
        .content_bits = left * 8,
        .begin = NO_TIME,
        .cpu = NO_CPU,
    };
    memset(decoder->roles, 0, sizeof decoder->roles);
    memset(decoder->role_bits, 0, sizeof decoder->role_bits);
    uint64_t clock = decoder->clock;
    show(reader, 0, HEADER_WINDOW_BYTES);
    if (!read_header_and_context(reader, error)) {
        decoder->clock = clock;
        reader->wasted_bytes += (decoder->at < decoder->limit ? decoder->at : decoder->limit) / 8;
        return false;
    }
    packet->has_instance = decoder->role_bits[ROLE_STREAM_INSTANCE];
    packet->instance = decoder->roles[ROLE_STREAM_INSTANCE];
    packet->sequence = counter(decoder, ROLE_SEQUENCE);
    packet->discarded = counter(decoder, ROLE_DISCARDED);
    show(reader, decoder->at, 0);
    return true;
}

bool packet_search(struct packet_reader *reader, uint64_t offset)
{
    const struct ctf_node *magic = magic_field(reader->metadata);
    struct error ignored;
    for (; magic && !packet_has_wasted_too_much(reader) &&
           window_find(&reader->window, magic_bytes[magic->is_big_endian], sizeof *magic_bytes,
                       &offset);
         offset++) {
        if (packet_read(reader, offset, &ignored)) {
            return true;
        }
    }
    return false;
}

int64_t packet_next_begin(struct packet_reader *reader)
{
    struct packet_reader next = {.metadata = reader->metadata};
    next.decoder.clock = reader->decoder.clock;
    window_open(&next.window, reader->window.path, reader->window.file_size);
    next.window.excerpt = reader->window.excerpt;
    struct error ignored;
    bool is_there = packet_read(&next, reader->packet.offset + reader->packet.bytes, &ignored);
    reader->wasted_bytes += next.wasted_bytes + (is_there ? next.decoder.at / 8 : 0);
    packet_reader_free(&next);
    return is_there ? next.packet.begin : NO_TIME;
}

static uint64_t rise(struct ctf_counter from, struct ctf_counter to)
{
    return (to.value - from.value) & low_bits(to.bits);
}

struct packet_facts packet_compare(const struct ctf_packet *previous,
                                   const struct ctf_packet *packet)
{
    struct packet_facts facts = {.begin = packet->begin, .end = packet->end};
    if (!packet->stream_class->layout->has_clock) {
        facts.begin = facts.end = 0;
    }
    uint64_t lost = packet->discarded.value;
    bool is_count_known = packet->sequence.bits > 0 && packet->sequence.value == 0;
    facts.follows_lost_packets = packet->sequence.value > 0;
    if (previous) {
        /* A step back is a stream that was started again, with its counters. */
        uint64_t step = rise(previous->sequence, packet->sequence);
        facts.follows_lost_packets = step > 1 && step <= low_bits(packet->sequence.bits) / 2;
        lost = rise(previous->discarded, packet->discarded);
        is_count_known = true;
    }
    facts.lost_events =
        lost == 0 || (is_count_known && lost < MAX_LOST_EVENTS) ? (int64_t)lost : UNKNOWN_COUNT;
    return facts;
}

void packet_reader_free(struct packet_reader *reader)
{
    decoder_free(&reader->decoder);
    window_free(&reader->window);
}
