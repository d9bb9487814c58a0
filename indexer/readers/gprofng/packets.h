/* Walks the packets of a data file. */
#pragma once

#include "indexer/readers/gprofng/experiment.h"
#include "indexer/readers/integers.h"
#include "indexer/readers/window.h"

enum {
    PACKET_TYPE_FRAME = 11,
    PACKET_TYPE_UID = 17,
};

/* Its bytes last until the next packet. */
struct packet {
    const uint8_t *bytes;
    size_t size;
    unsigned type;
    uint64_t offset;
    bool is_big_endian;
};

struct packets {
    struct reading *reading;
    struct location file;
    struct window window;
    uint64_t offset;
    int64_t invalid;
    uint64_t first_invalid;
};

/* False if there is no such file; otherwise it ends in packets_close(). */
bool packets_open(struct packets *packets, struct reading *reading, const char *name);

/* Passes over padding, and counts what is no packet as invalid. False at the end. */
bool packets_next(struct packets *packets, struct packet *packet);
void packets_reject(struct packets *packets, uint64_t offset);

/* Reports the invalid ones, as a loss that can lie anywhere in the experiment if `is_loss`. */
void packets_close(struct packets *packets, bool is_loss);

static inline uint64_t packet_number(const struct packet *packet, size_t offset, size_t size)
{
    return load_integer(packet->bytes + offset, size, packet->is_big_endian);
}
