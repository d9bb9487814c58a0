/* SQLite's varints and records, as section 2.1 of its file format describes them. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "common/text.h"

enum {
    SERIAL_NULL = 0,
    SERIAL_REAL = 7,
    SERIAL_ZERO = 8,  /* and then one */
    SERIAL_TEXT = 13, /* plus twice the length */
    MAX_VARINT_BYTES = 9,
    MAX_ONE_BYTE_VARINT = 127,
};

/* NULL, in a row that holds nothing but integers. The schema's rows use the same number. */
#define NULL_INTEGER INT64_MIN

uint8_t *put_long_varint(uint8_t *at, uint64_t number);

/* Returns the place after it. May write up to four bytes whatever its length. */
static inline uint8_t *put_varint(uint8_t *at, uint64_t number)
{
    if (number >= (1U << 28)) {
        return put_long_varint(at, number);
    }
    uint32_t low = (uint32_t)number;
    unsigned length = 1 + (low >= 1U << 7) + (low >= 1U << 14) + (low >= 1U << 21);
    uint32_t spread = (low & 0x7f) | (low << 1 & 0x7f00) | (low << 2 & 0x7f0000) |
                      (low << 3 & 0x7f000000) | 0x80808000;
    uint32_t bytes = htobe32(spread << (32 - 8 * length));
    memcpy(at, &bytes, sizeof bytes);
    return at + length;
}

static inline void put_u16(uint8_t *at, size_t number)
{
    uint16_t bytes = htobe16((uint16_t)number);
    memcpy(at, &bytes, sizeof bytes);
}

static inline void put_u32(uint8_t *at, uint32_t number)
{
    uint32_t bytes = htobe32(number);
    memcpy(at, &bytes, sizeof bytes);
}

/* How a number is stored, by the bits that it needs apart from its sign. */
struct integer_forms {
    uint64_t scale[64]; /* moves its bytes to the top of a word */
    uint8_t serial_type[64];
    uint8_t bytes[64];
};

/* A table, because the sizes defeat branch prediction. */
extern const struct integer_forms integer_forms;

/* A value of a record, ready to be copied there. */
struct encoded {
    uint64_t word;
    size_t bytes;
    uint8_t serial_type;
};

static ALWAYS_INLINE struct encoded encode_in_form(int64_t number, uint64_t magnitude)
{
    size_t bits = 63 ^ (size_t)__builtin_clzll(magnitude * 2 + 1);
    return (struct encoded){htobe64((uint64_t)number * integer_forms.scale[bits]),
                            integer_forms.bytes[bits], integer_forms.serial_type[bits]};
}

/* Of a number that is not negative. */
static ALWAYS_INLINE struct encoded encode_natural(int64_t number)
{
    return encode_in_form(number, (uint64_t)number);
}

static ALWAYS_INLINE struct encoded encode_integer(int64_t number)
{
    /* The forms of 0 and 1 bits are those of the numbers 0 and 1 alone. */
    return encode_in_form(number, __builtin_expect(number < 0, 0) ? ~(uint64_t)number | 2
                                                                  : (uint64_t)number);
}

/* Returns the body's new end. Writes eight bytes there whatever the value's size. */
static ALWAYS_INLINE uint8_t *put_encoded(uint8_t *serial_type, uint8_t *body, struct encoded value)
{
    memcpy(body, &value.word, sizeof value.word);
    *serial_type = value.serial_type;
    return body + value.bytes;
}

static ALWAYS_INLINE struct encoded encode_integer_or_null(int64_t number)
{
    return number == NULL_INTEGER ? (struct encoded){0, 0, SERIAL_NULL} : encode_integer(number);
}

/* For columns that mostly hold 0, 1 or NULL, or mostly do not, so that the branches are foreseen.
 */
static ALWAYS_INLINE uint8_t *put_integer_or_null(uint8_t *serial_type, uint8_t *body,
                                                  int64_t number)
{
    if (number > 1) {
        return put_encoded(serial_type, body, encode_natural(number));
    }
    if (number >= 0) {
        *serial_type = (uint8_t)(SERIAL_ZERO + number);
        return body;
    }
    return put_encoded(serial_type, body, encode_integer_or_null(number));
}

/* Builds a record of any values. Starts as all zeros, and ends with record_free(). */
struct record {
    struct buffer serial_types;
    struct buffer body;
    struct buffer whole;
};

void record_add_null(struct record *record);
void record_add_integer(struct record *record, int64_t number);
void record_add_real(struct record *record, double number);
void record_add_text(struct record *record, struct text text);

/* The record's bytes, valid until the next call. The next value added begins another. */
struct text record_finish(struct record *record);

void record_free(struct record *record);
