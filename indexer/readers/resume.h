/*
 * Goes on with an input that has grown: by rotated chunks, by packets or by files.
 *
 *     ... a whole pass, keeping the mark of a batch that is not after input_settled_until() ...
 *     input_save(input, mark, &codec, &error);
 *     ...
 *     input = input_reopen(paths, count, READER_AUTO, &catalog, &codec, &error);
 *
 * The batches before the mark and those of the reopened input are those of one pass over it all.
 */
#pragma once

#include "common/codec.h"
#include "indexer/readers/reader.h"

/* The start of a batch: after all earlier times, and after some items of one time. */
struct input_mark {
    int64_t ts;       /* as the reader gives it */
    uint64_t skipped; /* items of that time in earlier batches, those of earlier runs included */
};

/* The rest of this file is for an input that can. */
bool input_can_grow(const struct input *input);

/*
 * Later data can add nothing before this time, but may add something at it. A mark is good if its
 * time is lower, and so is the mark at which the input began. It is known from the opening on, but
 * ask for each batch, from any thread: a pass lowers it on meeting damage that later data may mend.
 */
int64_t input_settled_until(const struct input *input);

/* Where each pass begins: {INT64_MIN, 0} unless the input was reopened. */
struct input_mark input_start(const struct input *input);

/* Saves the catalog, the recording's identity and what lies from the mark on. Not during a pass. */
bool input_save(struct input *input, struct input_mark mark, struct codec *codec,
                struct error *error);

/*
 * Like input_open(), but each pass begins at the saved mark. The catalog starts empty and gets its
 * types back under their ids. The codec is left after what input_save() wrote, and is not kept.
 * Refuses another recording, and new data from before the mark.
 */
struct input *input_reopen(const char *const *paths, size_t path_count, enum reader_choice choice,
                           struct catalog *catalog, struct codec *saved, struct error *error);

/* Whether a reopened input holds anything that the saved one did not. */
bool input_has_news(const struct input *input);
