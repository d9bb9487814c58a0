#include "indexer/readers/gprofng/stacks.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/io.h"
#include "common/watch.h"
#include "indexer/readers/gprofng/packets.h"

enum {
    /* Of a frame packet, a uid packet and a section alike; the last 8 are a key or an id. */
    HEAD_BYTES = 16,
    ID_BYTES = 8,
    SECTION_NATIVE = 1,

    MAX_PIECES = 2 * 1024 * 1024,
    /* Twice the collector's own limit. */
    MAX_FRAMES = 4096,

    MARK_LINK_REGISTER = -1,
    MARK_TRUNCATED = -2,
    MARK_FAILED = -3,
};

#define IS_COMPRESSED UINT32_C(0x80000000)

/* Some frames of a stack, which stay in the file. */
struct piece {
    uint64_t offset;
    uint64_t link; /* the id of the stack that has the outer frames, or 0 */
    int64_t json;  /* of the stack that begins here; 0 until it is asked for */
    uint32_t bytes;
    uint32_t walk; /* the last that came through, by which a cycle shows */
};

struct stacks {
    struct reading *reading;
    int fd;
    struct pool pool;
    struct map by_key, by_id;
    size_t pieces;
    uint32_t walks;
    int64_t missing;
    struct buffer words, json;
};

/* Of a section or a uid packet, which have their flags and id in the same places. */
static struct piece *add_piece(struct stacks *stacks, const struct packet *packet, size_t at,
                               size_t size)
{
    uint64_t id = packet_number(packet, at + HEAD_BYTES - ID_BYTES, ID_BYTES);
    struct piece *known = id ? map_get(&stacks->by_id, id) : NULL;
    if (known || stacks->pieces == MAX_PIECES) {
        return known;
    }
    stacks->pieces++;
    struct piece *piece = pool_allocate(&stacks->pool, sizeof *piece);
    piece->offset = packet->offset + at + HEAD_BYTES;
    piece->bytes = (uint32_t)(size - HEAD_BYTES);
    if (piece->bytes == 0) {
        piece->link = id;
        return piece;
    }
    if (packet_number(packet, at + 4, 4) & IS_COMPRESSED && piece->bytes >= ID_BYTES) {
        piece->bytes -= ID_BYTES;
        piece->link = load_integer(packet->bytes + at + size - ID_BYTES, ID_BYTES, false);
    }
    if (id) {
        map_put(&stacks->by_id, id, piece);
    }
    return piece;
}

static bool take_frame_packet(struct stacks *stacks, const struct packet *packet)
{
    uint64_t key = packet_number(packet, HEAD_BYTES - ID_BYTES, ID_BYTES);
    uint64_t at = packet_number(packet, 4, 4);
    while (at >= HEAD_BYTES && at + ID_BYTES <= packet->size) {
        uint64_t size = packet_number(packet, at, 4);
        bool is_native = (packet_number(packet, at + 4, 4) & ~IS_COMPRESSED) == SECTION_NATIVE;
        if (size == 0 || size > packet->size - at || (is_native && size < HEAD_BYTES)) {
            return size == 0;
        }
        if (is_native) {
            bool is_new = !map_get(&stacks->by_key, key) && stacks->by_key.count < MAX_PIECES;
            struct piece *piece =
                is_new || size > HEAD_BYTES ? add_piece(stacks, packet, at, size) : NULL;
            if (piece && is_new) {
                map_put(&stacks->by_key, key, piece);
            }
            return true;
        }
        at += size;
    }
    return at >= HEAD_BYTES && at <= packet->size;
}

static bool take_packet(struct stacks *stacks, const struct packet *packet)
{
    if (packet->size < HEAD_BYTES) {
        return false;
    }
    if (packet->type == PACKET_TYPE_UID) {
        add_piece(stacks, packet, 0, packet->size);
        return true;
    }
    return packet->type == PACKET_TYPE_FRAME && take_frame_packet(stacks, packet);
}

struct stacks *stacks_load(struct reading *reading)
{
    struct stacks *stacks = xcalloc(1, sizeof *stacks);
    stacks->reading = reading;
    stacks->fd = -1;
    struct packets packets;
    if (packets_open(&packets, reading, "data.frameinfo")) {
        for (struct packet packet; packets_next(&packets, &packet);) {
            if (!take_packet(stacks, &packet)) {
                packets_reject(&packets, packet.offset);
            }
        }
        stacks->fd = watch_open(packets.file.path);
        packets_close(&packets, false);
    }
    return stacks;
}

/* Reads a stack's addresses into `words`. False if it goes on further than can be followed. */
static bool gather(struct stacks *stacks, struct piece *piece)
{
    size_t word_bytes = stacks->reading->experiment->word_bytes;
    struct buffer *words = &stacks->words;
    words->length = 0;
    stacks->walks++;
    for (int links = 0; piece && piece->walk != stacks->walks && links < MAX_FRAMES; links++) {
        piece->walk = stacks->walks;
        size_t room = MAX_FRAMES * word_bytes - words->length;
        size_t bytes = piece->bytes < room ? piece->bytes - piece->bytes % word_bytes : room;
        if (read_all_at(stacks->fd, buffer_reserve(words, bytes), bytes, piece->offset) !=
            (ssize_t)bytes) {
            return false;
        }
        words->length += bytes;
        if (bytes == room || !piece->link) {
            return bytes < room;
        }
        piece = map_get(&stacks->by_id, piece->link);
    }
    return false;
}

static int64_t keep_as_json(struct stacks *stacks, struct piece *piece)
{
    const struct experiment *experiment = stacks->reading->experiment;
    size_t word_bytes = experiment->word_bytes;
    bool is_whole = gather(stacks, piece);
    struct buffer *json = &stacks->json;
    json->length = 0;
    for (size_t at = 0; at < stacks->words.length; at += word_bytes) {
        int64_t address = (int64_t)load_integer((const uint8_t *)stacks->words.data + at,
                                                word_bytes, experiment->is_big_endian);
        int64_t mark = word_bytes == sizeof(int32_t) ? (int32_t)address : address;
        if (mark == MARK_TRUNCATED || mark == MARK_FAILED) {
            is_whole = false;
            break;
        }
        if (mark == MARK_LINK_REGISTER) {
            /* What follows may be no caller at all. */
            at += word_bytes;
        } else {
            buffer_append_char(json, json->length ? ',' : '[');
            buffer_append_integer(json, address);
        }
    }
    stacks->missing += !is_whole && stacks->words.length == 0;
    buffer_append_string(json, json->length ? "" : "[");
    if (!is_whole) {
        buffer_printf(json, "%s%d", json->length > 1 ? "," : "", MARK_TRUNCATED);
    }
    buffer_append_char(json, ']');
    return sorter_keep_text(stacks->reading->timeline->sorter,
                            (struct text){json->data, json->length});
}

int64_t stacks_find(struct stacks *stacks, uint64_t key)
{
    struct piece *piece = key ? map_get(&stacks->by_key, key) : NULL;
    if (!piece) {
        stacks->missing += key != 0;
        return 0;
    }
    if (!piece->json) {
        piece->json = keep_as_json(stacks, piece);
    }
    return piece->json;
}

void stacks_close(struct stacks *stacks)
{
    if (stacks->missing > 0) {
        bool is_full = stacks->pieces == MAX_PIECES || stacks->by_key.count == MAX_PIECES;
        add_fault(stacks->reading, CAUSE_DAMAGED_INPUT, stacks->missing,
                  "%lld record%s a stack that %s", (long long)stacks->missing,
                  stacks->missing == 1 ? " has" : "s have",
                  is_full ? "is past the limit of 2,097,152" : "is not in data.frameinfo");
    }
    if (stacks->fd >= 0) {
        close(stacks->fd);
    }
    map_free(&stacks->by_key, NULL);
    map_free(&stacks->by_id, NULL);
    pool_free(&stacks->pool);
    buffer_free(&stacks->words);
    buffer_free(&stacks->json);
    free(stacks);
}
