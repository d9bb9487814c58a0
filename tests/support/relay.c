#include "tests/support/relay.h"

#include <stdlib.h>

static void put_number(struct buffer *out, int64_t number)
{
    buffer_append_char(out, ' ');
    buffer_append_integer(out, number);
}

static void put_text(struct buffer *out, struct text text)
{
    buffer_append_char(out, ' ');
    buffer_append(out, text.data, text.length);
}

static void put_item(struct buffer *out, const struct event_batch *batch, const struct event *event)
{
    const struct event_type *type = event->type;
    put_number(out, event->ts);
    put_number(out, event->cpu);
    put_text(out, text_of(type ? type->name : "notice"));
    for (uint32_t i = 0; type && i < type->field_count; i++) {
        union value value = batch_values(batch, event)[i];
        if (type->fields[i].kind >= FIELD_TEXT) {
            put_text(out, batch_text(batch, value));
        } else {
            put_number(out, value.integer);
        }
    }
    if (!type) {
        const struct notice *notice = &batch->notices.items[event->first];
        const int64_t numbers[] = {notice->kind, notice->cause, notice->end, notice->count};
        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            put_number(out, numbers[i]);
        }
        put_text(out, batch_text(batch, notice->detail));
    }
    buffer_append_char(out, '\n');
}

static struct input_mark read_pass(struct relay *relay, struct input *input)
{
    struct error error;
    struct reader *reader = input_read(input, &error);
    assert_non_null(reader);
    struct event_batch *batch = xcalloc(1, sizeof *batch);
    struct input_mark mark = input_start(input);
    struct input_mark reached = mark;
    relay->provisional.length = 0;
    for (bool is_first = true;; is_first = false) {
        assert_true(reader_next(reader, batch, &error));
        if (batch->count == 0) {
            break;
        }
        int64_t ts = batch->events[0].ts;
        if (!is_first && ts < input_settled_until(input) &&
            (relay->seed == 0 || random_below(&relay->seed, 4) > 0)) {
            mark = (struct input_mark){ts, ts == reached.ts ? reached.skipped : 0};
            buffer_append(&relay->settled, relay->provisional.data, relay->provisional.length);
            relay->provisional.length = 0;
        }
        buffer_append_string(&relay->provisional, "batch\n");
        for (size_t i = 0; i < batch->count; i++) {
            ts = batch->events[i].ts;
            assert_true(ts >= reached.ts);
            reached = (struct input_mark){ts, ts == reached.ts ? reached.skipped + 1 : 1};
            put_item(&relay->provisional, batch, &batch->events[i]);
        }
    }
    reader_close(reader);
    batch_free(batch);
    free(batch);
    return mark;
}

const char *relay_try(struct relay *relay, const char *path)
{
    static struct error error;
    struct catalog catalog = {0};
    struct codec loading = {.is_loading = true, .bytes = relay->saved};
    struct input *input = relay->saved.data
                              ? input_reopen(&path, 1, READER_AUTO, &catalog, &loading, &error)
                              : input_open(&path, 1, READER_AUTO, &catalog, &error);
    bool is_saved = false;
    if (input) {
        struct codec saving = {0};
        relay->had_news = input_has_news(input);
        relay->bytes_to_read = input_info(input)->bytes;
        is_saved = input_save(input, read_pass(relay, input), &saving, &error);
        buffer_free(&relay->saved);
        relay->saved = saving.bytes;
    }
    input_close(input);
    catalog_free(&catalog);
    return is_saved ? NULL : error.message;
}

void relay_take(struct relay *relay, const char *path)
{
    const char *refusal = relay_try(relay, path);
    if (refusal) {
        fail_msg("%s", refusal);
    }
}

static char *all_items(const struct relay *relay)
{
    struct buffer all = {0};
    buffer_append(&all, relay->settled.data, relay->settled.length);
    buffer_append(&all, relay->provisional.data, relay->provisional.length);
    return buffer_release(&all);
}

void expect_same_batches(const struct relay *relay, const char *whole)
{
    struct relay once = {0};
    relay_take(&once, whole);
    char *expected = all_items(&once);
    char *found = all_items(relay);
    if (strcmp(expected, found) != 0) {
        size_t line = 0;
        for (size_t at = 0; expected[at] == found[at]; at++) {
            line = expected[at] == '\n' ? at : line;
        }
        fail_msg("the runs differ from one pass\nexpected:%.500s\nfound:%.500s", expected + line,
                 found + line);
    }
    free(expected);
    free(found);
    relay_free(&once);
}

void relay_free(struct relay *relay)
{
    buffer_free(&relay->saved);
    buffer_free(&relay->settled);
    buffer_free(&relay->provisional);
}
