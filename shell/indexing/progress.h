/* The line that shows on a terminal how indexing is going. */
#pragma once

#include "common/buffer.h"
#include "indexer/indexer.h"

struct progress_bar {
    bool is_enabled;
    bool is_showing;
    bool shows_finishing;
    int64_t start_ns;
    int64_t drawn_ns; /* since the start */
};

/* Starts the clock. The bar is drawn only if it is wanted and standard error is a terminal. */
struct progress_bar progress_start(bool is_wanted);
int64_t progress_elapsed_ns(const struct progress_bar *bar);
void progress_update(struct progress_bar *bar, const struct index_progress *progress);

/* Frees the line for a message. The next update draws it again. */
void progress_clear(struct progress_bar *bar);

/* The line itself, in at most `width` columns. */
void progress_append_line(struct buffer *out, const struct index_progress *progress,
                          int64_t elapsed_ns, size_t width);
