/* Integers whose size and byte order only the trace knows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t load_integer(const uint8_t *bytes, size_t size, bool is_big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value = value << 8 | bytes[is_big_endian ? i : size - 1 - i];
    }
    return value;
}

/* `size` is from 1 to 8. */
static inline int64_t with_sign(uint64_t value, size_t size)
{
    uint64_t sign = UINT64_C(1) << ((size * 8 - 1) % 64);
    return (int64_t)((value ^ sign) - sign);
}
