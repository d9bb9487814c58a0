#include "indexer/readers/gprofng/packets.h"

enum {
    HEADER_BYTES = 4,
    /* No packet crosses a block. One is sure to begin at each step, if any follows. */
    BLOCK_BYTES = 64 * 1024,
    STEP_BYTES = 16 * 1024,
    TYPE_EMPTY = 0,
    TYPE_CLOSED = 0xffff,
};

bool packets_open(struct packets *packets, struct reading *reading, const char *name)
{
    *packets = (struct packets){.reading = reading, .window.usual_length = (size_t)4 * BLOCK_BYTES};
    uint64_t bytes = 0;
    if (!find_part(reading, name, &packets->file, &bytes)) {
        return false;
    }
    window_open(&packets->window, packets->file.path, bytes);
    return true;
}

void packets_reject(struct packets *packets, uint64_t offset)
{
    if (packets->invalid++ == 0) {
        packets->first_invalid = offset;
    }
}

/* Gives the packet a size of 0 if it is not whole. False at the end of the file. */
static bool look_at(struct packets *packets, struct packet *packet)
{
    struct window *window = &packets->window;
    uint64_t offset = packets->offset;
    size_t room = BLOCK_BYTES - offset % BLOCK_BYTES;
    if (offset < window->file_size && offset + room > window_end(window) &&
        window_end(window) < window->file_size) {
        window_cover(window, offset, room);
    }
    if (offset >= window_end(window)) {
        return false;
    }
    room = window_end(window) - offset < room ? (size_t)(window_end(window) - offset) : room;
    *packet = (struct packet){.bytes = window->bytes + (offset - window->start),
                              .offset = offset,
                              .is_big_endian = packets->reading->experiment->is_big_endian};
    if (room >= HEADER_BYTES) {
        size_t size = packet_number(packet, 0, 2);
        packet->type = (unsigned)packet_number(packet, 2, 2);
        packet->size = size <= room && size % HEADER_BYTES == 0 ? size : 0;
    }
    return true;
}

bool packets_next(struct packets *packets, struct packet *packet)
{
    while (look_at(packets, packet)) {
        bool is_padding = packet->type == TYPE_EMPTY || packet->type == TYPE_CLOSED;
        packets->offset += packet->size ? packet->size : STEP_BYTES - packet->offset % STEP_BYTES;
        if (!is_padding && packet->size) {
            return true;
        }
        if (!is_padding) {
            packets_reject(packets, packet->offset);
        }
    }
    return false;
}

void packets_close(struct packets *packets, bool is_loss)
{
    struct reading *reading = packets->reading;
    const struct window *window = &packets->window;
    struct error what = {""};
    int64_t count = UNKNOWN_COUNT;
    if (window->failure) {
        error_set(&what, "cannot read %s: %s", packets->file.name, strerror(window->failure));
    } else if (packets->invalid > 0) {
        count = packets->invalid;
        error_set(&what, "%s has %lld invalid packet%s, the first at offset %llu",
                  packets->file.name, (long long)count, count == 1 ? "" : "s",
                  (unsigned long long)packets->first_invalid);
    } else if (window->file_size % STEP_BYTES != 0) {
        error_set(&what, "%s is cut short, at offset %llu", packets->file.name,
                  (unsigned long long)window->file_size);
    }
    if (*what.message && is_loss) {
        const struct notice loss = {
            .cause = CAUSE_DAMAGED_INPUT, .end = reading->last + 1, .count = count};
        add_loss(reading, reading->start, loss, "%s", what.message);
    } else if (*what.message) {
        add_fault(reading, CAUSE_DAMAGED_INPUT, count, "%s", what.message);
    }
    window_free(&packets->window);
}
