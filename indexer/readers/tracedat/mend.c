#include "indexer/readers/tracedat/mend.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/io.h"
#include "indexer/readers/tracedat/exchange.h"
#include "indexer/readers/tracedat/statistics.h"
#include "indexer/readers/unpack/expand.h"

#define PAGE_FOLLOWS_LOSS (UINT64_C(1) << 31)
#define PAGE_COUNTS_LOSS (UINT64_C(1) << 30)
#define PAGE_LENGTH_MASK ((UINT64_C(1) << 27) - 1)

enum {
    WORD = 4,
    CHUNK_HEADER_BYTES = 2 * WORD,
    MAX_CHUNK_PAGES = 256,
    SECTION_HEADER_BYTES = 16,
    SECTION_OF_SYMBOLS = 19,
    EMPTY_SECTION_BYTES = 8,
    /* A stand-in has one record of zeros, whose length is impossible, and later a note. */
    STAND_IN_RECORD_BYTES = 8,
    NOTE_AT = 32,
};

static const char note_label[16] = "lost chunk at";

/* The library's callbacks have no argument that could carry this. */
static struct {
    int fd;
    struct tracecmd_input *handle;
    bool is_page_size_known, has_seen_sections;
    uint64_t chunks_seen, lost_section;
    struct buffer plain;
} codec;

struct page_header read_page_header(struct tracecmd_input *handle, const uint8_t *page)
{
    size_t long_size = libtracecmd.long_size(handle) == 8 ? 8 : 4;
    uint64_t commit = load_unsigned(page + sizeof(uint64_t), long_size,
                                    tep_is_file_bigendian(libtracecmd.get_tep(handle)));
    size_t start = sizeof(uint64_t) + long_size;
    return (struct page_header){start, start + (commit & PAGE_LENGTH_MASK),
                                commit & PAGE_FOLLOWS_LOSS, commit & PAGE_COUNTS_LOSS};
}

static void write_stand_in(struct tracecmd_input *handle, uint8_t *page, uint64_t chunk)
{
    memset(page, 0, DAT_MIN_PAGE_BYTES);
    bool is_big_endian = tep_is_file_bigendian(libtracecmd.get_tep(handle));
    page[is_big_endian ? read_page_header(handle, page).start - 1 : sizeof(uint64_t)] =
        STAND_IN_RECORD_BYTES;
    memcpy(page + NOTE_AT, note_label, sizeof note_label);
    memcpy(page + NOTE_AT + sizeof note_label, &chunk, sizeof chunk);
}

uint64_t stand_in_chunk(const uint8_t *page)
{
    uint64_t chunk;
    memcpy(&chunk, page + NOTE_AT + sizeof note_label, sizeof chunk);
    return memcmp(page + NOTE_AT, note_label, sizeof note_label) == 0 ? chunk : 0;
}

/* The library has just read it. */
static uint64_t offset_of_block(size_t packed_length)
{
    return (uint64_t)lseek(codec.fd, 0, SEEK_CUR) - packed_length - CHUNK_HEADER_BYTES;
}

/* A section's header begins with its kind, in 16 bits of either order. */
static bool is_symbols(uint64_t block)
{
    uint8_t kind[2] = {0};
    read_all_at(codec.fd, kind, sizeof kind, block - SECTION_HEADER_BYTES);
    return (!kind[0] || !kind[1]) && (kind[0] | kind[1]) == SECTION_OF_SYMBOLS;
}

/*
 * Events can be read without the names of threads, say, so a damaged section is given as empty. So
 * are the kernel's symbols, which are large and of no use.
 */
static int give_section(enum compression method, struct text packed, void *out, size_t room)
{
    codec.has_seen_sections = true;
    uint64_t block = offset_of_block(packed.length);
    if (!is_symbols(block)) {
        if (expand(method, packed, room, &codec.plain) && codec.plain.length > 0) {
            memcpy(out, codec.plain.data, codec.plain.length);
            return (int)codec.plain.length;
        }
        codec.lost_section = block;
    }
    size_t length = room < EMPTY_SECTION_BYTES ? room : EMPTY_SECTION_BYTES;
    memset(out, 0, length);
    return (int)length;
}

static void mend_chunk(uint8_t *pages, size_t length, size_t packed_length, bool is_whole)
{
    codec.chunks_seen++;
    if (length < DAT_MIN_PAGE_BYTES) {
        return;
    }
    size_t limit = codec.is_page_size_known ? (size_t)libtracecmd.page_size(codec.handle) : length;
    if (!is_whole) {
        write_stand_in(codec.handle, pages, offset_of_block(packed_length));
    } else if (read_page_header(codec.handle, pages).end > limit) {
        write_stand_in(codec.handle, pages, 0);
    }
}

static int uncompress(enum compression method, struct text packed, void *out, int out_bytes)
{
    if (out_bytes <= 0) {
        return -1;
    }
    size_t length = (size_t)out_bytes;
    if (!codec.handle) {
        return give_section(method, packed, out, length);
    }
    bool is_whole = expand(method, packed, length, &codec.plain) && codec.plain.length == length;
    if (is_whole) {
        memcpy(out, codec.plain.data, length);
    } else {
        memset(out, 0, length);
    }
    mend_chunk(out, length, packed.length, is_whole);
    return out_bytes;
}

static int uncompress_zlib(void *context, const void *in, int in_bytes, void *out, int out_bytes)
{
    (void)context;
    return uncompress(COMPRESSION_ZLIB, (struct text){in, (unsigned)in_bytes}, out, out_bytes);
}

static int uncompress_zstd(void *context, const void *in, int in_bytes, void *out, int out_bytes)
{
    (void)context;
    return uncompress(COMPRESSION_ZSTD, (struct text){in, (unsigned)in_bytes}, out, out_bytes);
}

/* The library wants both of these, even to read. */
static int refuse_to_compress(void *context, const void *in, int in_bytes, void *out, int out_bytes)
{
    (void)context, (void)in, (void)in_bytes, (void)out, (void)out_bytes;
    return -1;
}

static unsigned same_size(void *context, unsigned bytes)
{
    (void)context;
    return bytes;
}

static bool is_zlib(const char *name, const char *version)
{
    (void)version;
    return name && strcmp(name, "zlib") == 0;
}

static bool is_zstd(const char *name, const char *version)
{
    (void)version;
    return name && strcmp(name, "zstd") == 0;
}

void mend_register_codecs(int fd)
{
    static struct tracecmd_codec codecs[] = {
        {0, "zlib", "", refuse_to_compress, uncompress_zlib, same_size, is_zlib, NULL, NULL},
        {0, "zstd", "", refuse_to_compress, uncompress_zstd, same_size, is_zstd, NULL, NULL},
    };
    codec.fd = fd;
    libtracecmd.compress_free();
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        libtracecmd.compress_proto_register(&codecs[i]);
    }
}

void mend_expect_pages(struct tracecmd_input *handle, bool is_page_size_known)
{
    codec.handle = handle;
    codec.is_page_size_known = is_page_size_known;
}

bool mend_has_seen_chunks(void)
{
    return codec.chunks_seen > 0;
}

uint64_t mend_lost_section(void)
{
    return codec.lost_section;
}

static bool mend_first_page(struct tracecmd_input *handle, int fd, uint64_t offset)
{
    uint8_t page[DAT_MIN_PAGE_BYTES];
    if (read_all_at(fd, page, sizeof page, offset) != sizeof page ||
        read_page_header(handle, page).end <= (size_t)libtracecmd.page_size(handle)) {
        return false;
    }
    write_stand_in(handle, page, 0);
    return write_all_at(fd, page, sizeof page, offset);
}

static bool write_word(int fd, uint32_t value, bool is_big_endian, uint64_t offset)
{
    uint32_t word = is_big_endian ? htobe32(value) : htole32(value);
    return write_all_at(fd, &word, sizeof word, offset);
}

/* Ends a CPU's chunks at the first whose sizes are impossible, with one that cannot be expanded. */
static bool mend_chunk_list(struct tracecmd_input *handle, int fd, uint64_t offset, uint64_t size)
{
    bool is_big_endian = tep_is_file_bigendian(libtracecmd.get_tep(handle));
    uint32_t page_size = (uint32_t)libtracecmd.page_size(handle);
    uint32_t count = 0;
    uint8_t sizes[CHUNK_HEADER_BYTES];
    for (uint64_t at = WORD; at + sizeof sizes < size &&
                             read_all_at(fd, sizes, sizeof sizes, offset + at) == sizeof sizes;) {
        uint64_t packed = load_unsigned(sizes, WORD, is_big_endian);
        uint64_t plain = load_unsigned(sizes + WORD, WORD, is_big_endian);
        count++;
        /* Some writers leave the count out of `size`. */
        if (packed == 0 || at + sizeof sizes + packed > size + WORD || plain == 0 ||
            plain % page_size != 0 || plain / page_size > MAX_CHUNK_PAGES) {
            write_word(fd, 1, is_big_endian, offset + at);
            write_word(fd, page_size, is_big_endian, offset + at + WORD);
            break;
        }
        at += sizeof sizes + packed;
    }
    return count > 0 && write_word(fd, count, is_big_endian, offset);
}

bool mend_buffers(struct tracecmd_input *handle, int fd)
{
    static const char label[] = "data recorded at offset=";
    bool has_mended = false;
    /* Each CPU that it did open has cost a chunk, and no longer shows its place in the file. */
    uint64_t opened = codec.chunks_seen;
    char *text = statistics_of(handle);
    for (char *at = text; at && (at = strstr(at, label));) {
        uint64_t offset = strtoull(at + strlen(label), &at, 0);
        uint64_t size = strtoull(at, NULL, 10);
        if (size > 0 && opened > 0) {
            opened--;
        } else if (size > 0) {
            has_mended |= codec.has_seen_sections ? mend_chunk_list(handle, fd, offset, size)
                                                  : mend_first_page(handle, fd, offset);
        }
    }
    free(text);
    return has_mended;
}
