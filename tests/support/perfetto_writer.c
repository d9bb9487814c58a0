#include "tests/support/perfetto_writer.h"

#include <zlib.h>
#include <zstd.h>

#include "tests/support/database.h"
#include "tests/support/transcript.h"

const char *hex_varint(uint64_t value)
{
    return value < 0x80
               ? formatted("%02x", (unsigned)value)
               : formatted("%02x%s", (unsigned)(value & 0x7f) | 0x80, hex_varint(value >> 7));
}

const char *hex_number(unsigned field, int64_t value)
{
    return formatted("%s%s", hex_varint((uint64_t)field << 3), hex_varint((uint64_t)value));
}

const char *hex_join(const char *const *parts)
{
    return *parts ? formatted("%s%s", *parts, hex_join(parts + 1)) : "";
}

const char *hex_nested(unsigned field, const char *hex)
{
    return ALL(hex_varint((uint64_t)field << 3 | 2), hex_varint(strlen(hex) / 2), hex);
}

static const char *hex_of(const void *bytes, size_t length)
{
    struct buffer hex = {0};
    for (size_t i = 0; i < length; i++) {
        buffer_printf(&hex, "%02x", ((const uint8_t *)bytes)[i]);
    }
    const char *kept = formatted("%s", buffer_string(&hex));
    buffer_free(&hex);
    return kept;
}

const char *hex_string(unsigned field, const char *text)
{
    return hex_nested(field, hex_of(text, strlen(text)));
}

const char *perfetto_write(const char *hex)
{
    return path_in(write_raw_trace("", hex), "stream");
}

const char *perfetto_event(int64_t ts, int tid, const char *payload)
{
    return MESSAGE(2, hex_number(1, ts), hex_number(2, tid), payload);
}

const char *perfetto_switch(int64_t ts, int prev, int next)
{
    return perfetto_event(ts, prev,
                          MESSAGE(4, hex_number(2, prev), hex_number(4, 1), hex_number(6, next)));
}

const char *perfetto_compact(uint64_t ts)
{
    return MESSAGE(4, hex_string(5, "ten"), hex_string(5, "eleven"),
                   MESSAGE(1, hex_varint(ts), hex_varint(100)), MESSAGE(2, "0102"),
                   MESSAGE(3, "0a0b"), MESSAGE(4, "7864"), MESSAGE(6, "0001"),
                   hex_number(7, (int64_t)ts + 40), hex_number(8, 11), hex_number(9, 0),
                   hex_number(10, 100), hex_number(11, 1));
}

const char *perfetto_compressed(unsigned field, const char *hex)
{
    struct text plain = contents_of(perfetto_write(hex));
    uint8_t packed[1024];
    uLongf length = sizeof packed;
    if (field == 50) {
        assert_int_equal(compress(packed, &length, (const Bytef *)plain.data, plain.length), Z_OK);
    } else {
        length = ZSTD_compress(packed, sizeof packed, plain.data, plain.length, 1);
    }
    return MESSAGE(1, hex_nested(field, hex_of(packed, length)));
}

const char *perfetto_shuffled_bundles(void)
{
    return ALL(BUNDLE(1, perfetto_switch(1200, 0, 8), perfetto_switch(1600, 8, 0)),
               perfetto_compressed(50, BUNDLE(0, perfetto_switch(1300, 7, 9))),
               perfetto_compressed(133, ALL(BUNDLE(0, perfetto_switch(1000, 0, 7)),
                                            BUNDLE(0, perfetto_switch(1600, 9, 0)))));
}

const char *perfetto_busy_thread(void)
{
    return ALL(
        PACKET(MESSAGE(45, MESSAGE(1, hex_string(3, "6.1.0"), hex_string(4, "x86_64")))),
        PACKET(MESSAGE(6, MESSAGE(1, hex_number(1, 1), hex_number(2, 5000)),
                       MESSAGE(1, hex_number(1, 6), hex_number(2, 500)))),
        BUNDLE(0, perfetto_switch(1000, 0, 11),
               perfetto_event(1100, 11,
                              MESSAGE(329, hex_number(1, 3), hex_number(2, 4), hex_number(2, 0))),
               perfetto_event(1110, 11, MESSAGE(36, hex_number(1, 9), hex_string(2, "acpi"))),
               perfetto_event(1130, 11, MESSAGE(37, hex_number(1, 9))),
               perfetto_event(1200, 11, MESSAGE(330, hex_number(1, 3), hex_number(2, -9))),
               perfetto_event(1210, 11, MESSAGE(999, hex_number(1, 5), hex_string(2, "a\"b"))),
               perfetto_event(1220, 11,
                              MESSAGE(327, hex_string(1, "own"),
                                      MESSAGE(2, hex_string(1, "n"), hex_number(4, -2))))),
        PACKET(hex_number(8, 1300),
               MESSAGE(2,
                       MESSAGE(1, hex_number(1, 10), hex_number(2, 1), hex_string(3, "/bin/sh"),
                               hex_string(3, "-c")),
                       MESSAGE(2, hex_number(1, 11), hex_string(2, "worker"), hex_number(3, 10)))));
}
