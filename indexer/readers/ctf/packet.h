/* Reads the packets of a stream file, and points the decoder at their bytes. */
#pragma once

#include "indexer/readers/ctf/plan.h"
#include "indexer/readers/stream.h"
#include "indexer/readers/window.h"

/* A running count that wraps. `bits` is 0 if the packet has none. */
struct ctf_counter {
    uint64_t value;
    unsigned bits;
};

struct ctf_packet {
    uint64_t offset; /* in the file */
    uint64_t bytes;
    uint64_t content_bits;
    bool is_sized; /* if not, it runs to the end of the file */
    struct ctf_stream_class *stream_class;
    int64_t begin, end; /* or NO_TIME */
    int32_t cpu;
    bool has_instance;
    uint64_t instance;
    struct ctf_counter sequence, discarded;
};

struct packet_reader {
    struct ctf_decoder decoder;
    struct ctf_packet packet;
    struct window window;
    struct ctf_metadata *metadata;
    uint64_t wasted_bytes; /* of this file, gone through for what then failed to decode */
};

/* Each search past damage may go over the same bytes again, so the searches of a file have a limit.
 */
enum {
    MAX_WASTE_PER_BYTE = 16,
    WASTE_ALLOWANCE = 1024 * 1024,
};

static inline bool packet_has_wasted_too_much(const struct packet_reader *reader)
{
    return reader->wasted_bytes / MAX_WASTE_PER_BYTE >
           reader->window.file_size + WASTE_ALLOWANCE / MAX_WASTE_PER_BYTE;
}

/* Reads a packet's header and context, and leaves the decoder at its first event. */
bool packet_read(struct packet_reader *reader, uint64_t offset, struct error *error);

/* A good length for the window of a reader that only searches. */
enum {
    SEARCH_WINDOW_BYTES = 256 * 1024
};

/* The same for the first good packet at or after `offset`, found by its magic number. */
bool packet_search(struct packet_reader *reader, uint64_t offset);

/* Puts the decoder at a position within the content of the packet and within the file. */
void packet_seek(struct packet_reader *reader, uint64_t start);

/*
 * After a failure to decode what starts at position `start`: brings more of the packet into
 * memory and goes back there, if that can help. Otherwise says why it failed.
 */
bool packet_retry(struct packet_reader *reader, uint64_t start, struct error *error);

/* The time at which the following packet of the file begins, or NO_TIME. */
int64_t packet_next_begin(struct packet_reader *reader);

/* What was lost between two packets of a stream. `previous` is NULL for the first. */
struct packet_facts packet_compare(const struct ctf_packet *previous,
                                   const struct ctf_packet *packet);

/* Whether the metadata's packets start with the magic number. */
bool packet_has_magic(struct ctf_metadata *metadata);
/* Whether these bytes are the magic number, or as much of it as there are bytes. */
bool packet_starts_like_magic(const uint8_t *bytes, size_t length);

void packet_reader_free(struct packet_reader *reader);
