#include "indexer/readers/tracedat/codecs.h"

#include <unistd.h>

#include "common/io.h"
#include "indexer/readers/tracedat/chunk.h"
#include "indexer/readers/unpack/expand.h"

enum {
    SECTION_HEADER_BYTES = 16,
    SECTION_OF_SYMBOLS = 19,
    EMPTY_SECTION_BYTES = 8,
};

/* The library's callbacks have no argument that could carry this. */
static struct {
    int fd;
    bool expects_buffers, has_seen_sections;
    struct page_layout layout;
    uint64_t lost_section;
    struct expander expander;
    struct buffer plain;
    ARRAY(uint64_t) first_chunks;
} codec;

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
        if (expand(&codec.expander, method, packed, room, &codec.plain) && codec.plain.length > 0) {
            memcpy(out, codec.plain.data, codec.plain.length);
            return (int)codec.plain.length;
        }
        codec.lost_section = block;
    }
    size_t length = room < EMPTY_SECTION_BYTES ? room : EMPTY_SECTION_BYTES;
    memset(out, 0, length);
    return (int)length;
}

static int uncompress(enum compression method, struct text packed, void *out, int out_bytes)
{
    if (out_bytes <= 0) {
        return -1;
    }
    if (!codec.expects_buffers) {
        return give_section(method, packed, out, (size_t)out_bytes);
    }
    *ARRAY_ADD(codec.first_chunks) = offset_of_block(packed.length);
    if (out_bytes >= STAND_IN_BYTES) {
        page_write_stand_in(codec.layout, out);
    }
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

void codecs_register(int fd)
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

void codecs_expect_header(void)
{
    codec.expects_buffers = false;
}

bool codecs_have_seen_sections(void)
{
    return codec.has_seen_sections;
}

uint64_t codecs_lost_section(void)
{
    return codec.lost_section;
}

void codecs_expect_buffers(struct page_layout layout)
{
    codec.expects_buffers = true;
    codec.layout = layout;
    codec.first_chunks.count = 0;
}

const uint64_t *codecs_first_chunks(size_t *count)
{
    *count = codec.first_chunks.count;
    return codec.first_chunks.items;
}
