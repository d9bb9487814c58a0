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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_saved_is_loaded),
        cmocka_unit_test(a_number_out_of_bounds_fails_all_that_follows),
        cmocka_unit_test(every_cut_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
