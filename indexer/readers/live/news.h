/* What a live session has sent, as bytes that can cross a pipe and lie in a resume point. */
#pragma once

#include "common/codec.h"
#include "indexer/readers/stream.h"

/* It starts as all zeros, and ends with live_news_free(). */
struct live_news {
    struct buffer heading; /* the session's facts and then its catalog; empty if as before */
    struct buffer items;   /* nearly in order of time: a loss is known only after it has begun */
    uint64_t events;
    int64_t settled_until; /* no later item is dated before this */
    bool follows_others;   /* earlier news of the same connection are in the database */
};

struct live_facts {
    char *hostname, *session, *created; /* or NULL */
    bool has_epoch;
    int64_t clock_offset;
};

/* An event or a notice. Its body is left packed until it is read. */
struct live_item {
    int64_t ts;
    int32_t cpu;
    uint32_t type; /* 1 + its id in the catalog, or 0 for a notice */
    struct text body;
};

/* A notice as it lies in a body. */
struct live_notice {
    struct notice notice; /* with no producer or detail */
    struct text tracer, detail;
};

void live_news_add(struct live_news *news, const struct live_news *later);

/* Once they are in the database. */
void live_news_clear(struct live_news *news);

void live_news_free(struct live_news *news);
void live_facts_transfer(struct live_facts *facts, struct codec *codec);
void live_facts_free(struct live_facts *facts);
void live_item_transfer(struct live_item *item, size_t type_count, struct codec *codec);
void live_notice_transfer(struct live_notice *notice, struct codec *codec);

/* Saves the values of an event that is alone in its batch, or loads them onto the end of one. */
void live_values_transfer(const struct event_type *type, struct event_batch *batch,
                          struct codec *codec);

/* Loads bytes that stay their owner's. */
static inline struct codec codec_over(struct text bytes)
{
    return (struct codec){.is_loading = true, .bytes = {(char *)bytes.data, bytes.length, 0}};
}

static inline struct text text_in(const struct buffer *buffer)
{
    return (struct text){buffer->data ? buffer->data : "", buffer->length};
}
