#include "indexer/readers/tracedat/records.h"

#define PAGE_FOLLOWS_LOSS (UINT64_C(1) << 31)
#define PAGE_COUNTS_LOSS (UINT64_C(1) << 30)
#define PAGE_LENGTH_MASK ((UINT64_C(1) << 27) - 1)

enum {
    TIME_BYTES = 8,
};

static size_t long_bytes(struct page_layout layout)
{
    return layout.has_wide_longs ? sizeof(uint64_t) : sizeof(uint32_t);
}

static uint64_t commit_of(struct page_layout layout, const uint8_t *bytes)
{
    return load_integer(bytes + TIME_BYTES, long_bytes(layout), layout.is_big_endian);
}

size_t page_used_bytes(struct page_layout layout, const uint8_t *bytes)
{
    return TIME_BYTES + long_bytes(layout) + (commit_of(layout, bytes) & PAGE_LENGTH_MASK);
}

bool page_read(struct page_layout layout, const uint8_t *bytes, size_t size, struct page *page)
{
    size_t end = page_used_bytes(layout, bytes);
    uint64_t ts = load_integer(bytes, TIME_BYTES, layout.is_big_endian);
    uint64_t commit = commit_of(layout, bytes);
    if (end > size || (ts == 0 && commit == 0)) {
        return false;
    }
    *page = (struct page){
        .records = {bytes + TIME_BYTES + long_bytes(layout), bytes + end, ts, layout.is_big_endian},
        .follows_loss = commit & PAGE_FOLLOWS_LOSS,
    };
    if (commit & PAGE_COUNTS_LOSS && end + long_bytes(layout) <= size) {
        page->lost_events = load_integer(bytes + end, long_bytes(layout), layout.is_big_endian);
    }
    return true;
}

/* Gives where the next begins. */
static uint8_t *write_record(uint8_t *at, bool is_big_endian, uint64_t type, uint64_t word)
{
    store_integer(at, RECORD_WORD_BYTES, is_big_endian,
                  is_big_endian ? type << RECORD_DELTA_BITS : type);
    store_integer(at + RECORD_WORD_BYTES, RECORD_WORD_BYTES, is_big_endian, word);
    return at + RECORD_MIN_BYTES;
}

void page_write_stand_in(struct page_layout layout, uint8_t bytes[STAND_IN_BYTES])
{
    const uint64_t one_word_event = 1;
    bool is_big_endian = layout.is_big_endian;
    uint8_t *start = bytes + TIME_BYTES + long_bytes(layout);
    memset(bytes, 0, STAND_IN_BYTES);
    uint8_t *at = write_record(start, is_big_endian, one_word_event, 0);
    at = write_record(at, is_big_endian, RECORD_OF_LONG_DELTA,
                      1 << (STAND_IN_TICK_BITS - RECORD_DELTA_BITS));
    at = write_record(at, is_big_endian, one_word_event, 0);
    store_integer(bytes + TIME_BYTES, long_bytes(layout), is_big_endian, (uint64_t)(at - start));
}
