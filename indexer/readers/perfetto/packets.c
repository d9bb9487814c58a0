#include "indexer/readers/perfetto/packets.h"

#include <sys/stat.h>

#include "common/perfetto_fields.h"
#include "common/protobuf.h"

enum {
    TRACE_PACKET_KEY = 0x0a,
};

bool next_packet(struct window *window, uint64_t *offset, struct text *packet)
{
    window_cover(window, *offset, PROTO_MAX_HEAD_BYTES);
    const char *start = (const char *)window->bytes + (*offset - window->start);
    struct text head = {start, (size_t)(window_end(window) - *offset)};
    uint64_t key;
    uint64_t length;
    if (!proto_varint(&head, &key) || key != TRACE_PACKET_KEY || !proto_varint(&head, &length)) {
        return false;
    }
    uint64_t content = *offset + (uint64_t)(head.data - start);
    *packet = (struct text){0};
    if (length <= MAX_PACKET_BYTES && length <= window->file_size - content) {
        window_cover(window, content, (size_t)length);
        *packet = (struct text){(const char *)window->bytes + (content - window->start), length};
    }
    if (content > window->file_size || length > window->file_size - content) {
        return false;
    }
    *offset = content + length;
    return true;
}

static bool is_telling(struct text packet)
{
    static const uint8_t numbers[] = {
        PACKET_BUNDLE,   PACKET_PROCESS_TREE, PACKET_TRUSTED_UID, PACKET_CLOCKS, PACKET_TIME,
        PACKET_SEQUENCE, PACKET_SYSTEM,       PACKET_ZLIB,        PACKET_ZSTD,
    };
    struct proto_field field;
    while (proto_next(&packet, &field)) {
        bool is_number = field.number == PACKET_TRUSTED_UID || field.number == PACKET_TIME ||
                         field.number == PACKET_SEQUENCE;
        if (field.number <= UINT8_MAX && memchr(numbers, (int)field.number, sizeof numbers) &&
            is_number == !field.bytes.data) {
            return true;
        }
    }
    return false;
}

/* There is no magic number, and a text that begins with an empty line has the same first byte. */
bool perfetto_recognises(const char *path)
{
    enum {
        PACKETS_TRIED = 4
    };
    struct stat status;
    struct window window = {.usual_length = PROTO_MAX_HEAD_BYTES};
    window_open(&window, path, stat(path, &status) == 0 ? (uint64_t)status.st_size : 0);
    uint64_t offset = 0;
    struct text packet;
    bool is_told = false;
    bool is_trace = false;
    for (int i = 0; i < PACKETS_TRIED && !is_trace && next_packet(&window, &offset, &packet) &&
                    proto_is_sound(packet);
         i++) {
        is_told = is_told || is_telling(packet);
        is_trace = is_told && (i > 0 || offset == window.file_size);
    }
    window_free(&window);
    return is_trace;
}
