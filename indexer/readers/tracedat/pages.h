/* The pages of one buffer in their order, from the place that libtracecmd has given. */
#pragma once

#include "indexer/readers/tracedat/tracedat.h"
#include "indexer/readers/window.h"

/* Starts with pages_open(), and ends with pages_free(). */
struct pages {
    struct dat_trace *trace;
    const struct dat_buffer *buffer;
    uint64_t passed;     /* how many have been given, or lost */
    uint64_t offset;     /* of the next page or chunk */
    int64_t chunks_left; /* by their count, which may be damaged too */
    bool has_ended;
    struct window window;
    struct buffer chunk;
    size_t taken; /* of the chunk */
};

enum page_outcome {
    PAGE_READ,
    PAGE_LOST, /* one or more; the error says why and where */
    PAGES_ENDED,
    PAGE_REFUSED, /* the file is over a limit */
};

void pages_open(struct pages *pages, struct dat_trace *trace, size_t buffer_index);
void pages_free(struct pages *pages);

/* The page's records last until the next call. */
enum page_outcome pages_next(struct pages *pages, struct page *page, struct error *error);

/* Says that this is wrong with the page that was given last, and where that is. */
void pages_describe_damage(const struct pages *pages, const char *what, struct error *error);
