#include "indexer/readers/ltt/subbuffers.h"

enum {
    MAGIC_OFFSET = 16,
    TIME_BITS = 27,
    /* Values of an event's top bits which say that more of its header follows. */
    HAS_ID_SIZE_AND_TIME = 29,
    HAS_ID_AND_SIZE = 30,
    HAS_ID = 31,
    HAS_LARGE_SIZE = 0xffff,
    USUAL_EVENT_BYTES = 1024,
    MAX_EVENT_BYTES = 1024 * 1024,
};

static const char cut_short[] = "an event is cut short";

/* A place among the bytes of one event. */
struct cursor {
    const struct subbuffer_header *format;
    const uint8_t *bytes;
    size_t length, at;
    uint64_t base; /* of `bytes` in the sub-buffer, from whose start fields are aligned */
    bool is_short;
};

struct subbuffers {
    struct walk walk;
    const struct subbuffer_layout *layout;
    const struct channel *channel;
    struct subbuffer_header header;
    bool is_inside;
    uint64_t start, events_end; /* of the sub-buffer, in the file */
    uint64_t cycles;
    const struct marker *marker; /* of the event that was found */
    struct cursor payload;
};

bool subbuffer_header_parse(const uint8_t *bytes, struct subbuffer_header *header)
{
    bool is_big = false;
    bool has_magic = has_ltt_magic(bytes + MAGIC_OFFSET, &is_big);
    *header = (struct subbuffer_header){
        .is_big_endian = is_big,
        .begin = load_integer(bytes, 8, is_big),
        .end = load_integer(bytes + 8, 8, is_big),
        .major = bytes[20],
        .minor = bytes[21],
        .pointer_size = bytes[22],
        .alignment = bytes[23],
        .start_seconds = load_integer(bytes + 24, 8, is_big),
        .start_microseconds = load_integer(bytes + 32, 8, is_big),
        .frequency = load_integer(bytes + 40, 8, is_big),
        .frequency_scale = (uint32_t)load_integer(bytes + 48, 4, is_big),
        .fill = (uint32_t)load_integer(bytes + 52, 4, is_big),
        .size = (uint32_t)load_integer(bytes + 56, 4, is_big),
        .lost_events = (uint32_t)load_integer(bytes + 60, 4, is_big),
        .corrupt_subbuffers = (uint32_t)load_integer(bytes + 64, 4, is_big),
    };
    return has_magic;
}

int64_t subbuffer_time(const struct subbuffer_layout *layout, uint64_t cycles)
{
    const struct subbuffer_header *clock = &layout->first;
    return layout->clock_offset +
           scale_ticks(cycles, (uint64_t)NS_PER_SECOND * clock->frequency_scale, clock->frequency);
}

static void skip(struct cursor *cursor, size_t count)
{
    cursor->is_short |= count > cursor->length - cursor->at;
    cursor->at = cursor->is_short ? cursor->length : cursor->at + count;
}

static void align(struct cursor *cursor, size_t size)
{
    size_t most = cursor->format->alignment;
    if (most > 0) {
        size = cursor->format->minor == 3 && size > most ? most : size;
        skip(cursor, (size_t)(-(cursor->base + cursor->at) & (size - 1)));
    }
}

static uint64_t take_integer(struct cursor *cursor, size_t size, bool is_network_order)
{
    align(cursor, size);
    const uint8_t *bytes = cursor->bytes + cursor->at;
    skip(cursor, size);
    return cursor->is_short
               ? 0
               : load_integer(bytes, size, is_network_order || cursor->format->is_big_endian);
}

/* Goes over a payload, and adds its values to `batch` unless that is NULL. */
static void take_fields(struct cursor *cursor, const struct marker *marker,
                        struct event_batch *batch)
{
    for (uint32_t i = 0; i < marker->type->field_count; i++) {
        const struct marker_field *field = &marker->fields[i];
        if (field->size == 0) {
            const char *text = (const char *)cursor->bytes + cursor->at;
            size_t length = strnlen(text, cursor->length - cursor->at);
            skip(cursor, length + 1);
            if (batch) {
                walk_add_text(batch, text, length);
            }
            continue;
        }
        uint64_t value = take_integer(cursor, field->size, field->is_network_order);
        if (batch) {
            ARRAY_ADD(batch->values)->integer =
                field->is_signed ? with_sign(value, field->size) : (int64_t)value;
        }
    }
}

struct event_header {
    uint64_t id, cycles;
    size_t size; /* of the payload; 0 if not given */
};

static struct event_header take_event_header(struct cursor *cursor, uint64_t last_cycles)
{
    const uint64_t time_mask = (UINT64_C(1) << TIME_BITS) - 1;
    uint64_t word = take_integer(cursor, 4, false);
    uint64_t top = word >> TIME_BITS;
    struct event_header header = {top, last_cycles + ((word - last_cycles) & time_mask), 0};
    if (top >= HAS_ID_SIZE_AND_TIME) {
        header.id = take_integer(cursor, 2, false);
    }
    if (top == HAS_ID_SIZE_AND_TIME || top == HAS_ID_AND_SIZE) {
        header.size = (size_t)take_integer(cursor, 2, false);
        header.size =
            header.size == HAS_LARGE_SIZE ? (size_t)take_integer(cursor, 4, false) : header.size;
    }
    if (top == HAS_ID_SIZE_AND_TIME) {
        header.cycles = take_integer(cursor, 8, false);
    }
    return header;
}

/* Looks for an event within `most` bytes. Returns what is wrong, or NULL. */
static const char *find_event(struct subbuffers *file, size_t most)
{
    struct walk *walk = &file->walk;
    uint64_t left = file->events_end - walk->offset;
    struct cursor cursor = {
        .format = &file->layout->first,
        .length = left < most ? (size_t)left : most,
        .base = walk->offset - file->start,
    };
    cursor.bytes = walk_bytes(&walk->window, walk->offset, &cursor.length);
    struct event_header header = take_event_header(&cursor, file->cycles);
    file->marker = map_get(&file->channel->markers, header.id);
    if (file->marker) {
        align(&cursor, file->marker->widest);
        file->payload = cursor;
        take_fields(&cursor, file->marker, NULL);
        size_t described = cursor.at - file->payload.at;
        skip(&cursor, header.size > described ? header.size - described : 0);
    }
    if (cursor.is_short) {
        return cut_short;
    }
    if (!file->marker) {
        return "the metadata does not describe this event";
    }
    if (header.cycles > file->header.end) {
        return "an event is later than the end of its sub-buffer";
    }
    walk->offset += cursor.at;
    file->cycles = header.cycles;
    stream_found_event(&walk->stream, subbuffer_time(file->layout, header.cycles));
    return NULL;
}

/* The reach grows by steps, so that a long event costs in proportion to its length. */
static const char *find_event_of_any_length(struct subbuffers *file)
{
    const struct walk *walk = &file->walk;
    for (size_t most = USUAL_EVENT_BYTES; most <= MAX_EVENT_BYTES; most *= 4) {
        const char *problem = find_event(file, most);
        uint64_t reach = walk->offset + most;
        if (problem != cut_short || reach >= file->events_end || reach >= walk->window.file_size) {
            return problem;
        }
    }
    return "an event is over the limit of 1 MiB";
}

static bool is_sound(const struct subbuffer_layout *layout, const struct subbuffer_header *header,
                     uint64_t used)
{
    const struct subbuffer_header *first = &layout->first;
    return header->major == first->major && header->minor == first->minor &&
           header->is_big_endian == first->is_big_endian && header->begin <= header->end &&
           used >= SUBBUFFER_HEADER_BYTES && used <= header->size;
}

static void find_next_header(struct subbuffers *file)
{
    static const uint8_t magics[2][4] = {{0xed, 0xb7, 0xd6, 0}, {0, 0xd6, 0xb7, 0xed}};
    struct walk *walk = &file->walk;
    uint64_t at = walk->offset + MAGIC_OFFSET + 1;
    bool is_found = window_find(&walk->window, magics[file->layout->first.is_big_endian], 4, &at);
    walk->offset = is_found ? at - MAGIC_OFFSET : walk->window.file_size;
}

static void enter_subbuffer(struct subbuffers *file)
{
    struct walk *walk = &file->walk;
    size_t length = SUBBUFFER_HEADER_BYTES;
    const uint8_t *bytes = walk_bytes(&walk->window, walk->offset, &length);
    struct subbuffer_header header = {0};
    bool is_header = length == SUBBUFFER_HEADER_BYTES && subbuffer_header_parse(bytes, &header);
    uint64_t used = file->layout->counts_unused ? (uint64_t)header.size - header.fill : header.fill;
    if (!is_header || !is_sound(file->layout, &header, used)) {
        walk_damage(walk, walk->offset, "a sub-buffer has no valid header");
        find_next_header(file);
        return;
    }
    const struct subbuffer_header *last = &file->header;
    const struct packet_facts facts = {
        .begin = subbuffer_time(file->layout, header.begin),
        .end = subbuffer_time(file->layout, header.end),
        .lost_events =
            header.lost_events > last->lost_events ? header.lost_events - last->lost_events : 0,
        .follows_lost_packets = header.corrupt_subbuffers > last->corrupt_subbuffers,
    };
    stream_begin_packet(&walk->stream, &facts);
    file->header = header;
    file->is_inside = true;
    file->cycles = header.begin;
    file->start = walk->offset;
    file->events_end = walk->offset + used;
    walk->offset += SUBBUFFER_HEADER_BYTES;
}

static void step(struct walk *walk)
{
    struct subbuffers *file = (struct subbuffers *)walk;
    if (!file->is_inside) {
        if (walk->offset < walk->window.file_size) {
            enter_subbuffer(file);
        } else {
            walk_finish(walk);
        }
        return;
    }
    if (walk->offset == file->events_end) {
        stream_end_packet(&walk->stream);
    } else {
        const char *problem = find_event_of_any_length(file);
        if (!problem) {
            return;
        }
        walk_damage(walk, walk->offset, problem);
    }
    file->is_inside = false;
    walk->offset = file->start + file->header.size;
}

static void give(struct walk *walk, struct event_batch *batch)
{
    struct subbuffers *file = (struct subbuffers *)walk;
    walk_add_event(walk, batch, file->marker->type, walk->stream.cpu);
    take_fields(&file->payload, file->marker, batch);
}

void subbuffers_add_stream(struct stream_list *streams, const struct subbuffer_layout *layout,
                           const struct channel *channel, const struct producer *producer,
                           const struct walk_file *file)
{
    struct subbuffers *added = walk_add(streams, sizeof *added, producer, file);
    added->walk.step = step;
    added->walk.give = give;
    added->layout = layout;
    added->channel = channel;
}
