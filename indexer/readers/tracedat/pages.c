#include "indexer/readers/tracedat/pages.h"

#include <inttypes.h>

#include "indexer/readers/tracedat/chunk.h"

enum {
    /* Every buffer holds a part of the file, and a page or a chunk, at the same time. */
    ALL_WINDOWS_BYTES = 8 * 1024 * 1024,
    MAX_WINDOW_BYTES = 128 * 1024,
    MAX_HELD_BYTES = 512 * 1024 * 1024,
};

void pages_open(struct pages *pages, struct dat_trace *trace, size_t buffer_index)
{
    const struct dat_buffer *buffer = &trace->description.buffers[buffer_index];
    size_t share = ALL_WINDOWS_BYTES / trace->description.buffer_count;
    *pages = (struct pages){
        .trace = trace,
        .buffer = buffer,
        .offset = buffer->start,
        .window.usual_length = share < MAX_WINDOW_BYTES ? share : MAX_WINDOW_BYTES,
    };
    window_open(&pages->window, trace->location.path, trace->file_size);
}

void pages_free(struct pages *pages)
{
    window_free(&pages->window);
    buffer_free(&pages->chunk);
}

static enum page_outcome lose_at(const struct pages *pages, const char *what, uint64_t offset,
                                 struct error *error)
{
    uint64_t size = pages->trace->file_size;
    int failure = pages->window.failure;
    error_set(error, "%s: %s at offset %" PRIu64, pages->trace->location.name,
              failure ? strerror(failure) : what, offset < size ? offset : size);
    return PAGE_LOST;
}

void pages_describe_damage(const struct pages *pages, const char *what, struct error *error)
{
    if (pages->buffer->is_compressed) {
        error_set(error, "%s: %s in compressed page %" PRIu64 " of CPU %" PRId32,
                  pages->trace->location.name, what, pages->passed - 1, pages->buffer->cpu);
    } else {
        lose_at(pages, what, pages->offset - pages->buffer->page_size, error);
    }
}

/* NULL if the file ends first. */
static const uint8_t *take_bytes(struct pages *pages, size_t length)
{
    struct window *window = &pages->window;
    uint64_t offset = pages->offset;
    window_cover(window, offset, length);
    if (offset > window_end(window) || length > window_end(window) - offset) {
        return NULL;
    }
    pages->offset += length;
    return window->bytes + (offset - window->start);
}

static bool may_hold(const struct pages *pages, uint64_t bytes, struct error *error)
{
    uint32_t buffers = pages->trace->description.buffer_count;
    return bytes * buffers <= MAX_HELD_BYTES ||
           error_set(error,
                     "cannot read %s: %" PRIu64 " bytes at a time for each of %" PRIu32
                     " buffers are over the limit of %d MiB",
                     pages->trace->location.name, bytes, buffers, MAX_HELD_BYTES >> 20);
}

static bool may_expand(struct dat_trace *trace, uint64_t bytes, struct error *error)
{
    trace->expanded_bytes += bytes;
    return check_expansion(trace->expanded_bytes, trace->file_size, error) ||
           error_wrap(error, "cannot read %s", trace->location.name);
}

static enum page_outcome read_count(struct pages *pages, struct error *error)
{
    const uint8_t *count = pages->offset > 0 ? take_bytes(pages, CHUNK_WORD_BYTES) : NULL;
    if (!count) {
        pages->has_ended = true;
        error_set(error, "%s: the count of CPU %" PRId32 "'s compressed chunks is damaged",
                  pages->trace->location.name, pages->buffer->cpu);
        return PAGE_LOST;
    }
    pages->chunks_left = (int64_t)load_integer(count, CHUNK_WORD_BYTES,
                                               pages->trace->description.layout.is_big_endian);
    return PAGE_READ;
}

static enum page_outcome expand_chunk(struct pages *pages, struct chunk_sizes sizes,
                                      struct error *error)
{
    struct dat_trace *trace = pages->trace;
    if (!may_hold(pages, sizes.plain, error) || !may_expand(trace, sizes.plain, error)) {
        return PAGE_REFUSED;
    }
    struct text packed = {(const char *)take_bytes(pages, sizes.packed), sizes.packed};
    bool is_whole =
        packed.data &&
        expand(&trace->expander, trace->compression, packed, sizes.plain, &pages->chunk) &&
        pages->chunk.length == sizes.plain;
    pages->taken = is_whole ? 0 : pages->chunk.length;
    return is_whole ? PAGE_READ : PAGE_LOST;
}

/* A chunk past the count is read too, since nothing else that can follow would decompress. */
static enum page_outcome load_chunk(struct pages *pages, struct error *error)
{
    if (pages->offset == pages->buffer->start && read_count(pages, error) != PAGE_READ) {
        return PAGE_LOST;
    }
    uint32_t page_size = pages->buffer->page_size;
    uint64_t offset = pages->offset;
    const uint8_t *header = take_bytes(pages, CHUNK_HEADER_BYTES);
    struct chunk_sizes sizes =
        header ? chunk_read_sizes(header, pages->trace->description.layout.is_big_endian)
               : (struct chunk_sizes){0};
    bool is_counted = pages->chunks_left-- > 0;
    bool is_possible = chunk_is_possible(sizes, page_size);
    enum page_outcome outcome = is_possible ? expand_chunk(pages, sizes, error) : PAGE_LOST;
    if (outcome != PAGE_LOST) {
        return outcome;
    }
    pages->has_ended = !is_counted || !chunk_can_be_passed(sizes, page_size);
    pages->passed += is_possible ? sizes.plain / page_size : 0;
    pages->offset = offset + CHUNK_HEADER_BYTES + sizes.packed;
    return is_counted ? lose_at(pages, "pages cannot be decompressed", offset, error) : PAGES_ENDED;
}

static enum page_outcome take_from_chunk(struct pages *pages, const uint8_t **bytes,
                                         struct error *error)
{
    enum page_outcome outcome =
        pages->taken < pages->chunk.length ? PAGE_READ : load_chunk(pages, error);
    if (outcome == PAGE_READ) {
        *bytes = (const uint8_t *)pages->chunk.data + pages->taken;
        pages->taken += pages->buffer->page_size;
    }
    return outcome;
}

static enum page_outcome take_from_file(struct pages *pages, const uint8_t **bytes,
                                        struct error *error)
{
    if (pages->passed >= pages->buffer->pages) {
        return PAGES_ENDED;
    }
    if (!may_hold(pages, pages->buffer->page_size, error)) {
        return PAGE_REFUSED;
    }
    *bytes = take_bytes(pages, pages->buffer->page_size);
    pages->has_ended = !*bytes;
    return *bytes ? PAGE_READ
                  : lose_at(pages, "the file is cut short or damaged", pages->offset, error);
}

enum page_outcome pages_next(struct pages *pages, struct page *page, struct error *error)
{
    if (pages->has_ended) {
        return PAGES_ENDED;
    }
    const uint8_t *bytes = NULL;
    enum page_outcome outcome = pages->buffer->is_compressed ? take_from_chunk(pages, &bytes, error)
                                                             : take_from_file(pages, &bytes, error);
    if (outcome != PAGE_READ) {
        return outcome;
    }
    pages->passed++;
    if (!page_read(pages->trace->description.layout, bytes, pages->buffer->page_size, page)) {
        pages_describe_damage(pages, "a page is damaged", error);
        return PAGE_LOST;
    }
    return PAGE_READ;
}
