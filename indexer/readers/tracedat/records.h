/*
 * One page of the kernel's ring buffer, and its records. libtraceevent's kbuffer steps through them
 * too, but follows a damaged length out of the page or round in a circle.
 */
#pragma once

#include "indexer/readers/integers.h"
#include "indexer/readers/tracepoint/tracepoint.h"

enum {
    RECORD_WORD_BYTES = 4,
    RECORD_MIN_BYTES = 2 * RECORD_WORD_BYTES,
    RECORD_TYPE_BITS = 5,
    RECORD_DELTA_BITS = 27,
    RECORD_STAMP_BITS = 59,
    STAND_IN_BYTES = 40,
    STAND_IN_TICK_BITS = 32,
};

/* The types between these give an event's length in words. */
enum {
    RECORD_OF_LONG_EVENT = 0,
    RECORD_OF_PADDING = 29,
    RECORD_OF_LONG_DELTA = 30,
    RECORD_OF_STAMP = 31,
};

struct page_records {
    const uint8_t *at, *end;
    uint64_t ts; /* the page's, then the latest record's */
    bool is_big_endian;
};

/* Not bool, since it comes from the sandbox. */
struct page_layout {
    uint8_t is_big_endian, has_wide_longs;
};

struct page {
    struct page_records records;
    bool follows_loss;
    uint64_t lost_events; /* 0 if they were not counted */
};

/* What its header claims, itself included. */
size_t page_used_bytes(struct page_layout layout, const uint8_t *bytes);

/* False if it claims more than its size, or begins with zeros, as a hole in a file does. */
bool page_read(struct page_layout layout, const uint8_t *bytes, size_t size, struct page *page);

/* Writes the start of a page with two empty events, at the ticks 0 and 1 << STAND_IN_TICK_BITS. */
void page_write_stand_in(struct page_layout layout, uint8_t bytes[STAND_IN_BYTES]);

/* False after the last event. If `at` is then short of `end`, a length there is impossible. */
static inline bool records_next(struct page_records *records, struct record *event)
{
    while (records->end - records->at >= RECORD_MIN_BYTES) {
        uint64_t head = load_integer(records->at, RECORD_WORD_BYTES, records->is_big_endian);
        uint64_t more = load_integer(records->at + RECORD_WORD_BYTES, RECORD_WORD_BYTES,
                                     records->is_big_endian);
        uint64_t type =
            records->is_big_endian ? head >> RECORD_DELTA_BITS : head % (1U << RECORD_TYPE_BITS);
        uint64_t delta =
            records->is_big_endian ? head % (1U << RECORD_DELTA_BITS) : head >> RECORD_TYPE_BITS;
        uint64_t words = type;
        if (type >= RECORD_OF_LONG_DELTA) {
            delta += more << RECORD_DELTA_BITS;
            words = 1;
        } else if (type == RECORD_OF_LONG_EVENT || type == RECORD_OF_PADDING) {
            words = (more + RECORD_WORD_BYTES - 1) / RECORD_WORD_BYTES;
        }
        uint64_t size = (1 + words) * RECORD_WORD_BYTES;
        if (words == 0 || size > (size_t)(records->end - records->at)) {
            return false;
        }
        size_t head_bytes = type == RECORD_OF_LONG_EVENT ? RECORD_MIN_BYTES : RECORD_WORD_BYTES;
        *event = (struct record){records->at + head_bytes, size - head_bytes};
        records->at += size;
        if (type == RECORD_OF_STAMP) {
            /* It has no room for the top bits, which a clock that counts from 1970 needs. */
            records->ts = records->ts >> RECORD_STAMP_BITS << RECORD_STAMP_BITS;
        }
        records->ts += delta;
        if (type < RECORD_OF_PADDING) {
            return true;
        }
    }
    return false;
}
