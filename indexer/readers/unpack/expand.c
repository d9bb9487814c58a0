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

static bool expand_zstd(struct expander *expander, struct text packed, size_t limit,
                        struct buffer *out)
{
    ZSTD_DStream *stream = expander->zstd = expander->zstd ? expander->zstd : ZSTD_createDStream();
    ZSTD_inBuffer input = {packed.data, packed.length, 0};
    bool is_done = false;
    bool goes_on = stream && !ZSTD_isError(ZSTD_DCtx_reset(stream, ZSTD_reset_session_only));
    while (goes_on && !is_done && out->length <= limit) {
        ZSTD_outBuffer output = {buffer_reserve(out, STEP_BYTES), STEP_BYTES, 0};
        size_t wanted = ZSTD_decompressStream(stream, &output, &input);
        out->length += output.pos;
        is_done = wanted == 0 && input.pos == input.size;
        goes_on = !ZSTD_isError(wanted) && (input.pos < input.size || output.pos == output.size);
    }
    return is_done;
}

bool expand(struct expander *expander, enum compression compression, struct text packed,
            size_t limit, struct buffer *out)
{
    out->length = 0;
    bool is_whole = compression == COMPRESSION_ZLIB ? expand_zlib(packed, limit, out)
                                                    : expand_zstd(expander, packed, limit, out);
    return is_whole && out->length <= limit;
}

void expander_free(struct expander *expander)
{
    ZSTD_freeDStream(expander->zstd);
    expander->zstd = NULL;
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
