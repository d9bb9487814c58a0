/*
 * Saves state as bytes and loads it again, through one function for both directions:
 *
 *     static void transfer_point(struct codec *codec, struct point *point)
 *     {
 *         TRANSFER(codec, point->x);
 *         TRANSFER_WITHIN(codec, point->colour, 0, COLOUR_COUNT - 1);
 *     }
 *
 * The bytes are the same on every machine. Those being loaded may be anything: after a failure
 * each call gives its lowest value, so loops end and the caller checks `has_failed` once.
 */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"
#include "common/map.h"
#include "common/memory.h"
#include "common/text.h"

/* Starts as all zeros for saving. Its owner frees `bytes`. */
struct codec {
    bool is_loading;
    bool has_failed;
    struct buffer bytes;
    size_t loaded;
};

/* Each of these saves its argument and returns it, or returns what it loads. */

int64_t codec_number(struct codec *codec, int64_t number);
int64_t codec_number_within(struct codec *codec, int64_t number, int64_t lowest, int64_t highest);

/* Of items that follow and take a byte or more each, which bounds what is allocated for them. */
size_t codec_count(struct codec *codec, size_t count);

/* Loaded text lies in the codec's bytes, and has a NUL after it. Text with no data stays so. */
struct text codec_text(struct codec *codec, struct text text);

/* `*string` may be NULL. A loaded one takes its place, and is freed by the same owner. */
void codec_string(struct codec *codec, char **string);

/* Saves what another codec has saved. */
static inline void codec_append(struct codec *codec, const struct codec *part)
{
    buffer_append(&codec->bytes, part->bytes.data, part->bytes.length);
}

/* Fails the loading unless the condition holds. Returns whether all is still well. */
bool codec_require(struct codec *codec, bool condition);

/* Saving writes to nothing, as another thread may be reading it. */
#define TRANSFER_WITHIN(codec, member, lowest, highest)                                          \
    ((codec)->is_loading                                                                         \
         ? (void)((member) = (__typeof__(member))codec_number_within(codec, 0, lowest, highest)) \
         : (void)codec_number(codec, (int64_t)(member)))

#define TRANSFER(codec, member) TRANSFER_WITHIN(codec, member, INT64_MIN, INT64_MAX)

#define TRANSFER_FLAG(codec, member) TRANSFER_WITHIN(codec, member, false, true)

/* Of something that is counted, with room to count on. */
#define TRANSFER_TALLY(codec, member) TRANSFER_WITHIN(codec, member, 0, INT64_C(1) << 56)

/*
 * Stands beside a structure's transfer, and fails a test once the structure has grown. The size is
 * without padding, in which a new flag could hide: see tests/common/transfer_sizes_test.
 */
#ifdef STRUCTURES_ARE_PACKED
#define TRANSFERS_ALL_OF(type, size)                                     \
    _Static_assert(sizeof(void *) != 8 || sizeof(struct type) == (size), \
                   "struct " #type " has changed: transfer its new members, then mend this size")
#else
#define TRANSFERS_ALL_OF(type, size) struct type
#endif

/* False after a failure, so that it can say whether a list has another item. */
bool codec_flag(struct codec *codec, bool flag);

/*
 * Moves `at` on to the next of `count` items that is not all zeros, or loads a place below `limit`:
 *
 *     for (size_t at = 0; NEXT_IN_USE(codec, at, array.items, array.count, LIMIT); at++)
 *         TRANSFER(codec, *ARRAY_AT(array, at));
 */
#define NEXT_IN_USE(codec, at, items, count, limit) \
    codec_next_in_use(codec, &(at), items, sizeof(__typeof__(*(items))), count, limit)

bool codec_next_in_use(struct codec *codec, size_t *at, const void *items, size_t item_size,
                       size_t count, size_t limit);

/* Saves `value`, or is given NULL and returns a new one, even if loading it failed. */
typedef void *value_transfer(void *context, uint64_t key, void *value);

/* In the order of its keys. A key that is loaded twice is refused. */
void codec_map(struct codec *codec, struct map *map, value_transfer *transfer, void *context);

/* For a map whose values are each an int64_t from xmalloc(). */
void *codec_number_value(void *codec, uint64_t key, void *value);

/* Objects of one kind that pointers lead to. Starts as all zeros, and ends with links_free(). */
struct links {
    ARRAY(void *) objects;
    struct map numbers; /* 1 + the place in `objects`, by address */
};

/* Both directions add the same objects in the same order. */
void links_add(struct links *links, const void *object);
bool links_have(const struct links *links, const void *object);
void links_free(struct links *links);

/* A pointer to an object that has been added. Any other is saved as NULL. */
void *codec_link(struct codec *codec, const struct links *links, const void *object);

/* Whether a shared object is met for the first time, and must be transferred and added. */
bool codec_meets(struct codec *codec, const struct links *links, const void *object);
