/* What the LTT formats share: a stream that goes through one file of buffers, a step at a time. */
#pragma once

#include "common/clock.h"
#include "indexer/readers/folder.h"
#include "indexer/readers/integers.h"
#include "indexer/readers/window.h"

enum {
    LTT_MAGIC = 0x00D6B7ED,
};

struct walk_file {
    struct location location;
    uint64_t size;
    int32_t cpu;
};

/* The first member of a format's stream, which is freed with it. */
struct walk {
    struct stream stream;
    struct window window;
    uint64_t offset;
    /* Moves on, and tells the stream of the one thing that it finds. */
    void (*step)(struct walk *walk);
    /* Adds the event that was found. */
    void (*give)(struct walk *walk, struct event_batch *batch);
};

/* Makes a stream of `size` bytes that belongs to the list. The caller sets `step` and `give`. */
void *walk_add(struct stream_list *streams, size_t size, const struct producer *producer,
               const struct walk_file *file);

/* Gives up to `*length` bytes from `offset`, and lowers `*length` to what the file has. */
const uint8_t *walk_bytes(struct window *window, uint64_t offset, size_t *length);

void walk_damage(struct walk *walk, uint64_t offset, const char *problem);

/* Ends the stream at `offset`, where a buffer should begin or the file end. */
void walk_finish(struct walk *walk);

/* Adds the event, whose values the caller then appends. */
void walk_add_event(struct walk *walk, struct event_batch *batch, const struct event_type *type,
                    int32_t cpu);
void walk_add_text(struct event_batch *batch, const void *bytes, size_t most);

/* ticks * ns / per_ticks, held low enough that a wall clock can be added. */
int64_t scale_ticks(uint64_t ticks, uint64_t ns, uint64_t per_ticks);

/* Whether the magic number is here, and if so in which byte order. */
static inline bool has_ltt_magic(const uint8_t *bytes, bool *is_big_endian)
{
    *is_big_endian = bytes[0] == 0;
    return load_integer(bytes, 4, *is_big_endian) == LTT_MAGIC;
}
