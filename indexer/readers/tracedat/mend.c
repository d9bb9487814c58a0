#include "indexer/readers/tracedat/mend.h"

#include <stdlib.h>

#include "common/io.h"
#include "indexer/readers/tracedat/chunk.h"
#include "indexer/readers/tracedat/codecs.h"
#include "indexer/readers/tracedat/statistics.h"

struct copy {
    int fd;
    struct page_layout layout;
    uint32_t page_size;
};

static bool mend_first_page(const struct copy *copy, uint64_t offset)
{
    uint8_t start[STAND_IN_BYTES];
    if (read_all_at(copy->fd, start, sizeof start, offset) != sizeof start ||
        page_used_bytes(copy->layout, start) <= copy->page_size) {
        return false;
    }
    page_write_stand_in(copy->layout, start);
    return write_all_at(copy->fd, start, sizeof start, offset);
}

static bool write_word(const struct copy *copy, uint32_t value, uint64_t offset)
{
    uint8_t word[CHUNK_WORD_BYTES];
    store_integer(word, sizeof word, copy->layout.is_big_endian, value);
    return write_all_at(copy->fd, word, sizeof word, offset);
}

/* Ends a CPU's chunks at the first whose sizes are impossible, with one of a single page. */
static bool mend_chunk_list(const struct copy *copy, struct buffer_place place)
{
    uint32_t count = 0;
    uint8_t header[CHUNK_HEADER_BYTES];
    for (uint64_t at = CHUNK_WORD_BYTES;
         at + sizeof header < place.size &&
         read_all_at(copy->fd, header, sizeof header, place.offset + at) == sizeof header;) {
        count++;
        struct chunk_sizes sizes = chunk_read_sizes(header, copy->layout.is_big_endian);
        /* Some writers leave the count out of the size. */
        if (!chunk_is_possible(sizes, copy->page_size) ||
            at + sizeof header + sizes.packed > place.size + CHUNK_WORD_BYTES) {
            write_word(copy, 1, place.offset + at);
            write_word(copy, copy->page_size, place.offset + at + CHUNK_WORD_BYTES);
            break;
        }
        at += sizeof header + sizes.packed;
    }
    return count > 0 && write_word(copy, count, place.offset);
}

bool mend_buffers(struct tracecmd_input *handle, int fd)
{
    const struct copy copy = {fd, libtracecmd_layout(handle),
                              (uint32_t)libtracecmd.page_size(handle)};
    /* A compressed buffer that it did open no longer shows its place in the file. */
    size_t opened;
    codecs_first_chunks(&opened);
    struct buffer_places places = statistics_places(handle);
    bool has_mended = false;
    for (size_t i = 0; i < places.all.count; i++) {
        struct buffer_place place = places.all.items[i];
        if (place.size > 0 && opened > 0) {
            opened--;
        } else if (place.size > 0) {
            has_mended |= codecs_have_seen_sections() ? mend_chunk_list(&copy, place)
                                                      : mend_first_page(&copy, place.offset);
        }
    }
    free(places.all.items);
    return has_mended;
}
