#include "indexer/readers/unpack/expand.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum {
    STEP_BYTES = 64 * 1024,
};

static bool expand_zlib(struct text packed, size_t limit, struct buffer *out)
{
    z_stream stream = {.next_in = (const Bytef *)packed.data, .avail_in = (uInt)packed.length};
    int status = inflateInit(&stream);
    while (status == Z_OK && out->length <= limit) {
        stream.next_out = (Bytef *)buffer_reserve(out, STEP_BYTES);
        stream.avail_out = STEP_BYTES;
        status = inflate(&stream, Z_NO_FLUSH);
        out->length += STEP_BYTES - stream.avail_out;
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

static bool expand_zstd(struct text packed, size_t limit, struct buffer *out)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_inBuffer input = {packed.data, packed.length, 0};
    bool is_done = false;
    bool goes_on = stream != NULL;
    while (goes_on && !is_done && out->length <= limit) {
        ZSTD_outBuffer output = {buffer_reserve(out, STEP_BYTES), STEP_BYTES, 0};
        size_t wanted = ZSTD_decompressStream(stream, &output, &input);
        out->length += output.pos;
        is_done = wanted == 0 && input.pos == input.size;
        goes_on = !ZSTD_isError(wanted) && (input.pos < input.size || output.pos == output.size);
    }
    ZSTD_freeDStream(stream);
    return is_done;
}

bool expand(enum compression compression, struct text packed, size_t limit, struct buffer *out)
{
    out->length = 0;
    return (compression == COMPRESSION_ZLIB ? expand_zlib : expand_zstd)(packed, limit, out) &&
           out->length <= limit;
}

bool refuse_expansion(struct error *error)
{
    return error_set(error, "it would grow past 1 GiB plus %d times its size", MAX_EXPANSION);
}

bool check_expansion(uint64_t plain_bytes, uint64_t packed_bytes, struct error *error)
{
    return plain_bytes <= EXPANSION_ALLOWANCE + packed_bytes * MAX_EXPANSION ||
           refuse_expansion(error);
}
