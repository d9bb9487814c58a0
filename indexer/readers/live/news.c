#include "indexer/readers/live/news.h"

#include <stdlib.h>

#include "indexer/readers/values.h"

void live_news_add(struct live_news *news, const struct live_news *later)
{
    if (later->heading.length > 0) {
        news->heading.length = 0;
        buffer_append(&news->heading, later->heading.data, later->heading.length);
    }
    buffer_append(&news->items, later->items.data, later->items.length);
    news->events += later->events;
    news->settled_until = later->settled_until;
}

void live_news_clear(struct live_news *news)
{
    news->items.length = 0;
    news->events = 0;
    news->follows_others = true;
}

void live_news_free(struct live_news *news)
{
    buffer_free(&news->heading);
    buffer_free(&news->items);
}

static void transfer_name(struct codec *codec, char **name)
{
    codec_string(codec, name);
    codec_require(codec, !*name || is_valid_utf8(text_of(*name)));
}

void live_facts_transfer(struct live_facts *facts, struct codec *codec)
{
    transfer_name(codec, &facts->hostname);
    transfer_name(codec, &facts->session);
    transfer_name(codec, &facts->created);
    TRANSFER_FLAG(codec, facts->has_epoch);
    TRANSFER(codec, facts->clock_offset);
}

void live_facts_free(struct live_facts *facts)
{
    free(facts->hostname);
    free(facts->session);
    free(facts->created);
}

void live_item_transfer(struct live_item *item, size_t type_count, struct codec *codec)
{
    TRANSFER_WITHIN(codec, item->ts, NO_TIME + 1, FOREVER - 2);
    TRANSFER_WITHIN(codec, item->cpu, NO_CPU, MAX_CPUS - 1);
    TRANSFER_WITHIN(codec, item->type, 0, (int64_t)type_count);
    item->body = codec_text(codec, item->body);
    codec_require(codec, item->body.data != NULL);
}

static struct text transfer_text(struct codec *codec, struct text text)
{
    text = codec_text(codec, text.length > 0 ? text : text_of(""));
    bool is_good = !codec->is_loading || codec_require(codec, text.data && is_valid_utf8(text));
    return is_good ? text : text_of("");
}

void live_notice_transfer(struct live_notice *notice, struct codec *codec)
{
    TRANSFER_WITHIN(codec, notice->notice.kind, NOTICE_BEGIN, NOTICE_FAULT);
    TRANSFER_WITHIN(codec, notice->notice.cause, CAUSE_NONE, CAUSE_TRACER_WARNING);
    TRANSFER(codec, notice->notice.end);
    TRANSFER_WITHIN(codec, notice->notice.count, UNKNOWN_COUNT, INT64_MAX);
    notice->tracer = transfer_text(codec, notice->tracer);
    notice->detail = transfer_text(codec, notice->detail);
}

void live_values_transfer(const struct event_type *type, struct event_batch *batch,
                          struct codec *codec)
{
    for (uint32_t i = 0; i < type->field_count; i++) {
        union value *value = codec->is_loading ? ARRAY_ADD(batch->values) : &batch->values.items[i];
        if (type->fields[i].kind == FIELD_INTEGER || type->fields[i].kind == FIELD_REAL) {
            TRANSFER(codec, value->integer);
        } else if (codec->is_loading) {
            size_t offset = batch->text.length;
            struct text text = transfer_text(codec, (struct text){0});
            buffer_append(&batch->text, text.data, text.length);
            *value = text_since(&batch->text, offset);
        } else {
            transfer_text(codec, batch_text(batch, *value));
        }
    }
}
