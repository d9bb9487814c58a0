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

/* Fails the loading unless the condition holds. Returns whether all is still well. */
bool codec_require(struct codec *codec, bool condition);

/* Saving writes to nothing, as another thread may be reading it. */
#define TRANSFER_WITHIN(codec, member, lowest, highest)                                          \
    ((codec)->is_loading                                                                         \
         ? (void)((member) = (__typeof__(member))codec_number_within(codec, 0, lowest, highest)) \
         : (void)codec_number(codec, (int64_t)(member)))

#define TRANSFER(codec, member) TRANSFER_WITHIN(codec, member, INT64_MIN, INT64_MAX)
