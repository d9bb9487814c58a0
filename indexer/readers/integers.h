/* Integers whose size and byte order only the trace knows. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t load_integer(const uint8_t *bytes, size_t size, bool is_big_endian)
{
    uint16_t half;
    uint32_t word;
    uint64_t value = 0;
    switch (size) {
    case sizeof half:
        memcpy(&half, bytes, sizeof half);
        return is_big_endian ? be16toh(half) : le16toh(half);
    case sizeof word:
        memcpy(&word, bytes, sizeof word);
        return is_big_endian ? be32toh(word) : le32toh(word);
    case sizeof value:
        memcpy(&value, bytes, sizeof value);
        return is_big_endian ? be64toh(value) : le64toh(value);
    default:
        for (size_t i = 0; i < size; i++) {
            value = value << 8 | bytes[is_big_endian ? i : size - 1 - i];
        }
        return value;
    }
}

static inline void store_integer(uint8_t *bytes, size_t size, bool is_big_endian, uint64_t value)
{
    for (size_t i = 0; i < size; i++, value >>= 8) {
        bytes[is_big_endian ? size - 1 - i : i] = (uint8_t)value;
    }
}

/* `size` is from 1 to 8. */
static inline int64_t with_sign(uint64_t value, size_t size)
{
    uint64_t sign = UINT64_C(1) << ((size * 8 - 1) % 64);
    return (int64_t)((value ^ sign) - sign);
}
