#include "common/codec.h"

#include <stdlib.h>

#include "common/memory.h"
#include "tests/support/test.h"

static const int64_t numbers[] = {0,   1,       -1,        63,        64,
                                  -64, 1 << 20, INT64_MAX, INT64_MIN, INT64_MIN + 1};

struct sample {
    int64_t numbers[COUNT_OF(numbers)];
    unsigned digit;
    char *absent, *empty, *word;
};

static void transfer(struct codec *codec, struct sample *sample)
{
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        TRANSFER(codec, sample->numbers[i]);
    }
    TRANSFER_WITHIN(codec, sample->digit, 0, 9);
    codec_string(codec, &sample->absent);
    codec_string(codec, &sample->empty);
    codec_string(codec, &sample->word);
}

static struct codec saved_sample(unsigned digit)
{
    char empty[] = "";
    char word[] = "word";
    struct sample sample = {.digit = digit, .empty = empty, .word = word};
    memcpy(sample.numbers, numbers, sizeof numbers);
    struct codec codec = {0};
    transfer(&codec, &sample);
    codec.is_loading = true;
    return codec;
}

static void end(struct codec *codec, struct sample *sample)
{
    free(sample->empty);
    free(sample->word);
    buffer_free(&codec->bytes);
}

static void what_is_saved_is_loaded(void **state)
{
    (void)state;
    struct codec codec = saved_sample(7);
    struct sample sample = {0};
    transfer(&codec, &sample);
    assert_false(codec.has_failed);
    assert_memory_equal(sample.numbers, numbers, sizeof numbers);
    assert_int_equal(sample.digit, 7);
    assert_null(sample.absent);
    assert_string_equal(sample.empty, "");
    assert_string_equal(sample.word, "word");
    end(&codec, &sample);
}

static void a_number_out_of_bounds_fails_all_that_follows(void **state)
{
    (void)state;
    struct codec codec = saved_sample(10);
    struct sample sample = {0};
    transfer(&codec, &sample);
    assert_true(codec.has_failed);
    assert_int_equal(sample.digit, 0);
    assert_null(sample.word);
    end(&codec, &sample);
}

static void every_cut_fails(void **state)
{
    (void)state;
    for (size_t cut = 1, length = 1; cut <= length; cut++) {
        struct codec codec = saved_sample(7);
        length = codec.bytes.length;
        codec.bytes.length -= cut;
        struct sample sample = {0};
        transfer(&codec, &sample);
        assert_true(codec.has_failed);
        end(&codec, &sample);
    }
}

static struct codec saved_numbers(const int64_t *saved, size_t count)
{
    struct codec codec = {0};
    for (size_t i = 0; i < count; i++) {
        codec_number(&codec, saved[i]);
    }
    codec.is_loading = true;
    return codec;
}

static void a_map_is_refused_if_a_key_comes_twice(void **state)
{
    (void)state;
    for (int64_t step = 0; step < 2; step++) {
        struct codec codec = saved_numbers((int64_t[]){2, 5, 50, step, 60}, 5);
        struct map map = {0};
        codec_map(&codec, &map, codec_number_value, &codec);
        assert_int_equal(codec.has_failed, step == 0);
        assert_int_equal(*(int64_t *)map_get(&map, 5 + (uint64_t)step), step ? 60 : 50);
        map_free(&map, free);
        buffer_free(&codec.bytes);
    }
}

static void only_items_in_use_are_saved_and_none_loads_past_the_limit(void **state)
{
    (void)state;
    int64_t items[1000] = {[3] = 1, [999] = 1};
    struct codec codec = {0};
    for (size_t at = 0; NEXT_IN_USE(&codec, at, items, COUNT_OF(items), COUNT_OF(items)); at++) {
    }
    assert_int_equal(codec.bytes.length, 4);
    for (size_t limit = 999; limit <= 1000; limit++) {
        struct codec loading = {.is_loading = true, .bytes = codec.bytes};
        size_t last = 0;
        for (size_t at = 0; NEXT_IN_USE(&loading, at, items, 0, limit); at++) {
            last = at;
        }
        assert_int_equal(last, limit == 1000 ? 999 : 3);
        assert_int_equal(loading.has_failed, limit == 999);
    }
    buffer_free(&codec.bytes);
}

static void a_link_leads_only_to_what_was_added(void **state)
{
    (void)state;
    struct codec codec = saved_numbers((int64_t[]){1, 0, 2}, 3);
    struct links links = {0};
    links_add(&links, numbers);
    assert_ptr_equal(codec_link(&codec, &links, NULL), numbers);
    assert_null(codec_link(&codec, &links, NULL));
    assert_false(codec.has_failed);
    assert_null(codec_link(&codec, &links, NULL));
    assert_true(codec.has_failed);
    links_free(&links);
    buffer_free(&codec.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_saved_is_loaded),
        cmocka_unit_test(a_number_out_of_bounds_fails_all_that_follows),
        cmocka_unit_test(every_cut_fails),
        cmocka_unit_test(a_map_is_refused_if_a_key_comes_twice),
        cmocka_unit_test(only_items_in_use_are_saved_and_none_loads_past_the_limit),
        cmocka_unit_test(a_link_leads_only_to_what_was_added),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
