#include <kbuffer.h>

#include "indexer/readers/tracedat/records.h"
#include "tests/support/test.h"

enum {
    HEADER_WORDS = 4,
    PAGE_WORDS = 1024,
    MOST_RECORD_WORDS = 64,
};

struct made_page {
    uint32_t words[PAGE_WORDS];
    size_t count;
    bool is_big_endian;
};

static void put(struct made_page *page, uint64_t word)
{
    page->words[page->count++] = page->is_big_endian ? htobe32(word) : htole32(word);
}

static void put_head(struct made_page *page, uint64_t type, uint64_t delta)
{
    put(page, page->is_big_endian ? type << 27 | delta : delta << 5 | type);
}

static void put_random_record(struct made_page *page, uint64_t *seed)
{
    static const uint8_t types[] = {0, 1, 2, 7, 28, 29, 30, 31};
    unsigned type = types[random_below(seed, sizeof types)];
    put_head(page, type, 1 + random_below(seed, (1 << 27) - 1));
    if (type == 0 || type == 29) {
        uint64_t words = 1 + random_below(seed, MOST_RECORD_WORDS - 1);
        put(page, 4 * words);
        page->count += words - 1;
    } else if (type >= 30) {
        put(page, random_below(seed, 1 << 30));
    } else {
        page->count += type;
    }
}

static struct page_records records_of(const struct made_page *page, uint64_t ts)
{
    return (struct page_records){(const uint8_t *)(page->words + HEADER_WORDS),
                                 (const uint8_t *)(page->words + page->count), ts,
                                 page->is_big_endian};
}

static void expect_as_kbuffer(struct made_page *page)
{
    size_t count = page->count;
    page->count = 2 + page->is_big_endian;
    put(page, 4 * (count - HEADER_WORDS));
    page->count = count;
    struct kbuffer *library = kbuffer_alloc(
        KBUFFER_LSIZE_8, page->is_big_endian ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE);
    assert_int_equal(kbuffer_load_subbuffer(library, page->words), 0);
    struct page_records records = records_of(page, 0);
    struct record event = {0};
    unsigned long long ts = 0;
    for (void *bytes = kbuffer_read_event(library, &ts); bytes;
         bytes = kbuffer_next_event(library, &ts)) {
        assert_true(records_next(&records, &event));
        assert_ptr_equal(event.bytes, bytes);
        assert_int_equal(event.length, kbuffer_event_size(library));
        assert_int_equal(records.ts, ts);
    }
    assert_false(records_next(&records, &event));
    assert_ptr_equal(records.at, records.end);
    kbuffer_free(library);
}

static void sound_pages_are_read_as_libtraceevent_reads_them(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 500; i++) {
        struct made_page page = {.count = HEADER_WORDS, .is_big_endian = i % 2};
        while (page.count + MOST_RECORD_WORDS < PAGE_WORDS) {
            put_random_record(&page, &seed);
        }
        expect_as_kbuffer(&page);
    }
}

static void an_impossible_length_stops_short_of_the_end(void **state)
{
    (void)state;
    static const uint32_t heads[][2] = {
        {0, 0}, {0, 9}, {0, UINT32_MAX}, {3, 0}, {29, 0}, {29, UINT32_MAX - 3}, {29, 12}};
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        struct made_page page = {.count = HEADER_WORDS};
        put_head(&page, heads[i][0], 1);
        put(&page, heads[i][1]);
        put(&page, 0);
        struct page_records records = records_of(&page, 0);
        struct record event;
        assert_false(records_next(&records, &event));
        assert_ptr_equal(records.at, page.words + HEADER_WORDS);
    }
}

static void a_stamp_keeps_the_top_bits_of_a_date(void **state)
{
    (void)state;
    struct made_page page = {.count = HEADER_WORDS};
    put_head(&page, 31, 5);
    put(&page, 1);
    put_head(&page, 1, 2);
    put(&page, 0);
    uint64_t top = UINT64_C(3) << 59;
    struct page_records records = records_of(&page, top + 1);
    struct record event;
    assert_true(records_next(&records, &event));
    assert_int_equal(records.ts, top + (1 << 27) + 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_pages_are_read_as_libtraceevent_reads_them),
        cmocka_unit_test(an_impossible_length_stops_short_of_the_end),
        cmocka_unit_test(a_stamp_keeps_the_top_bits_of_a_date),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
