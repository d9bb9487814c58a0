/* A Perfetto trace. Changes to compressed bytes seldom survive, so a first byte can ask for it. */
#include <zlib.h>
#include <zstd.h>

#include "common/perfetto_fields.h"
#include "common/protobuf.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/perfetto_writer.h"
#include "tests/support/transcript.h"

enum {
    WITH_ZLIB = 1,
    WITH_ZSTD = 2,
};

static const char *lives_and_disks(void)
{
    const char *request =
        ALL(hex_number(1, 0x800), hex_number(2, 64), hex_number(3, 8), hex_string(5, "WS"));
    const char *child = ALL(hex_string(1, "child"), hex_number(2, 8));
    return BUNDLE(0, perfetto_switch(1000, 0, 7), perfetto_event(1010, 7, MESSAGE(126, request)),
                  perfetto_event(1020, 7, MESSAGE(45, request)),
                  perfetto_event(1030, 7, ALL(hex_number(5, 8), MESSAGE(125, request))),
                  perfetto_event(1040, 7, MESSAGE(235, hex_number(1, 8), hex_number(3, 0x10000))),
                  perfetto_event(1050, 7, MESSAGE(239, hex_number(2, 7), hex_number(4, 8))),
                  perfetto_event(1060, 7, MESSAGE(114, child)),
                  perfetto_event(1070, 7, MESSAGE(3, hex_string(2, "B|7|draw\n"))),
                  perfetto_event(1080, 7, MESSAGE(3, hex_string(2, "E|7\n"))),
                  perfetto_event(1090, 8, MESSAGE(237, hex_string(1, "/bin/ls"), hex_number(2, 8))),
                  perfetto_event(1100, 8, MESSAGE(238, child)),
                  perfetto_event(1110, 7, MESSAGE(240, child)));
}

static const char *losses_clocks_and_descriptions(void)
{
    const char *description = MESSAGE(11, hex_number(1, 65536),
                                      MESSAGE(2, hex_string(1, "module_load"),
                                              MESSAGE(2, hex_string(1, "name"), hex_number(3, 1))));
    return ALL(
        BUNDLE(0, hex_number(5, 3), hex_number(6, 2000), hex_number(7, 2100),
               perfetto_compact(1000), description, MESSAGE(8, "")),
        BUNDLE(1, hex_number(3, 1), perfetto_event(1000, 7, MESSAGE(65536, hex_string(1, "loop")))),
        PACKET(hex_number(42, 1), MESSAGE(1, perfetto_compact(1500))), PACKET(hex_number(98, 1)));
}

void fuzz_make_seeds(void)
{
    const char *const traces[] = {
        perfetto_busy_thread(),
        perfetto_shuffled_bundles(),
        lives_and_disks(),
        losses_clocks_and_descriptions(),
        ALL(hex_varint(WITH_ZLIB), losses_clocks_and_descriptions()),
        ALL(hex_varint(WITH_ZSTD), perfetto_busy_thread()),
    };
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        fuzz_add_seed(contents_of(perfetto_write(traces[i])));
    }
}

static void append_compressed(struct buffer *out, bool is_zlib, struct text packets)
{
    size_t packet = proto_begin(out, TRACE_PACKET);
    size_t packed = proto_begin(out, is_zlib ? PACKET_ZLIB : PACKET_ZSTD);
    uLongf length = compressBound(packets.length) + ZSTD_compressBound(packets.length);
    char *room = buffer_reserve(out, length);
    if (is_zlib) {
        fuzz_check(compress2((Bytef *)room, &length, (const Bytef *)packets.data, packets.length,
                             1) == Z_OK);
    } else {
        length = ZSTD_compress(room, length, packets.data, packets.length, 1);
        fuzz_check(!ZSTD_isError(length));
    }
    out->length += length;
    proto_end(out, packed);
    proto_end(out, packet);
}

bool fuzz_try(struct text input)
{
    struct buffer packed = {0};
    if (input.length > 0 && (*input.data == WITH_ZLIB || *input.data == WITH_ZSTD)) {
        append_compressed(&packed, *input.data == WITH_ZLIB,
                          (struct text){input.data + 1, input.length - 1});
        input = (struct text){packed.data, packed.length};
    }
    bool is_accepted = fuzz_trace(fuzz_write_file(input));
    buffer_free(&packed);
    return is_accepted;
}
