#include "common/codec.h"

#include <stdlib.h>

#include "common/memory.h"

enum {
    DIGIT_BITS = 7,
    MORE_DIGITS = 1 << DIGIT_BITS,
    ITEMS_SKIPPED_AT_ONCE = 8 * 8 * 8,
};

bool codec_require(struct codec *codec, bool condition)
{
    codec->has_failed |= codec->is_loading && !condition;
    return !codec->has_failed;
}

static size_t bytes_left(const struct codec *codec)
{
    return codec->bytes.length - codec->loaded;
}

/* Small numbers of either sign are short, and so is the lowest, which stands for unknown. */
static void save_number(struct codec *codec, int64_t number)
{
    uint64_t digits = ((uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0)) + 1;
    for (; digits >= MORE_DIGITS; digits >>= DIGIT_BITS) {
        buffer_append_char(&codec->bytes, (char)(digits | MORE_DIGITS));
    }
    buffer_append_char(&codec->bytes, (char)digits);
}

static int64_t load_number(struct codec *codec)
{
    uint64_t digits = 0;
    for (unsigned shift = 0; codec_require(codec, shift < 64 && bytes_left(codec) > 0);
         shift += DIGIT_BITS) {
        uint8_t byte = (uint8_t)codec->bytes.data[codec->loaded++];
        digits |= (uint64_t)(byte % MORE_DIGITS) << shift;
        if (byte < MORE_DIGITS) {
            digits--;
            return (int64_t)(digits >> 1 ^ (digits & 1 ? UINT64_MAX : 0));
        }
    }
    return INT64_MIN;
}

int64_t codec_number(struct codec *codec, int64_t number)
{
    return codec_number_within(codec, number, INT64_MIN, INT64_MAX);
}

int64_t codec_number_within(struct codec *codec, int64_t number, int64_t lowest, int64_t highest)
{
    if (!codec->is_loading) {
        save_number(codec, number);
        return number;
    }
    number = load_number(codec);
    return codec_require(codec, number >= lowest && number <= highest) ? number : lowest;
}

size_t codec_count(struct codec *codec, size_t count)
{
    count = (size_t)codec_number_within(codec, (int64_t)count, 0, INT64_MAX);
    return codec_require(codec, count <= bytes_left(codec)) ? count : 0;
}

struct text codec_text(struct codec *codec, struct text text)
{
    size_t size = codec_count(codec, text.data ? text.length + 1 : 0);
    if (size == 0) {
        return (struct text){0};
    }
    if (!codec->is_loading) {
        buffer_append(&codec->bytes, text.data, text.length);
        buffer_append_char(&codec->bytes, '\0');
        return text;
    }
    text = (struct text){codec->bytes.data + codec->loaded, size - 1};
    codec->loaded += size;
    return codec_require(codec, text.data[text.length] == '\0') ? text : (struct text){0};
}

void codec_string(struct codec *codec, char **string)
{
    struct text text = codec_text(codec, text_of(*string));
    if (codec->is_loading) {
        char *loaded = text.data ? xstrdup(text.data) : NULL;
        free(*string);
        *string = loaded;
    }
}

bool codec_flag(struct codec *codec, bool flag)
{
    return codec_number_within(codec, flag, false, true);
}

static bool is_all_zeros(const char *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static size_t first_in_use(const char *items, size_t item_size, size_t at, size_t count)
{
    for (size_t step = ITEMS_SKIPPED_AT_ONCE; step > 0; step /= 8) {
        while (at + step <= count && is_all_zeros(items + at * item_size, step * item_size)) {
            at += step;
        }
    }
    return at;
}

bool codec_next_in_use(struct codec *codec, size_t *at, const void *items, size_t item_size,
                       size_t count, size_t limit)
{
    size_t next = codec->is_loading ? *at : first_in_use(items, item_size, *at, count);
    int64_t skipped = codec_number_within(codec, next < count ? (int64_t)(next - *at) : -1, -1,
                                          (int64_t)limit - (int64_t)*at - 1);
    *at += (size_t)skipped;
    return skipped >= 0;
}

void codec_map(struct codec *codec, struct map *map, value_transfer *transfer, void *context)
{
    struct map_slot *sorted = map_sorted(map);
    size_t count = codec_count(codec, map->count);
    uint64_t key = 0;
    for (size_t i = 0; i < count && !codec->has_failed; i++) {
        if (!codec->is_loading) {
            codec_number(codec, (int64_t)(sorted[i].key - key));
            key = sorted[i].key;
            transfer(context, key, sorted[i].value);
            continue;
        }
        key += (uint64_t)codec_number(codec, 0);
        if (codec_require(codec, !map_get(map, key))) {
            map_put(map, key, transfer(context, key, NULL));
        }
    }
    free(sorted);
}

void *codec_number_value(void *codec, uint64_t key, void *value)
{
    (void)key;
    int64_t *number = value ? value : xcalloc(1, sizeof *number);
    TRANSFER((struct codec *)codec, *number);
    return number;
}

void links_add(struct links *links, const void *object)
{
    *ARRAY_ADD(links->objects) = (void *)object;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is only turned back into a number. */
    map_put(&links->numbers, (uintptr_t)object, (void *)(uintptr_t)links->objects.count);
}

static int64_t number_of(const struct links *links, const void *object)
{
    return (int64_t)(uintptr_t)map_get(&links->numbers, (uintptr_t)object);
}

bool links_have(const struct links *links, const void *object)
{
    return number_of(links, object) > 0;
}

void links_free(struct links *links)
{
    free(links->objects.items);
    map_free(&links->numbers, NULL);
}

void *codec_link(struct codec *codec, const struct links *links, const void *object)
{
    int64_t number =
        codec_number_within(codec, number_of(links, object), 0, (int64_t)links->objects.count);
    return number > 0 ? links->objects.items[number - 1] : NULL;
}

bool codec_meets(struct codec *codec, const struct links *links, const void *object)
{
    return codec_flag(codec, object && !links_have(links, object));
}
