#include "indexer/readers/live/live.h"

#include <stdlib.h>

#include "indexer/readers/input/input.h"
#include "indexer/readers/values.h"

#define KERNEL_TRACER "lttng-modules"
#define USER_TRACER "lttng-ust"

enum {
    /* A loss whose start is further behind than this is dated later, so that memory stays flat. */
    MAX_HELD_ITEMS = 256 * 1024,
};

/* Of the kernel's streams of one CPU. */
enum coverage {
    COVERAGE_NONE,
    COVERAGE_RECEIVED,
    COVERAGE_BROKEN, /* it has sent nothing since an earlier connection */
};

struct log {
    struct opening *opening;
    struct live_facts facts;
    ARRAY(enum coverage) cpus;
    bool has_user_streams;
    int64_t joint; /* where the last connection ended, or NO_TIME */
    int64_t last_ts;
    ARRAY(struct live_item) items; /* in order of time, with the types of the input's catalog */
};

struct cursor {
    struct stream stream;
    const struct log *log;
    size_t next;
};

static bool advance(struct stream *stream, struct error *error)
{
    (void)error;
    const struct cursor *cursor = (const struct cursor *)stream;
    stream->has_event = cursor->next < cursor->log->items.count;
    stream->has_ended = !stream->has_event;
    if (stream->has_event) {
        stream->event_ts = cursor->log->items.items[cursor->next].ts;
    }
    return true;
}

static void give_notice(struct catalog *catalog, struct codec *body, struct event_batch *batch)
{
    struct live_notice packed = {0};
    live_notice_transfer(&packed, body);
    size_t offset = batch->text.length;
    buffer_append(&batch->text, packed.detail.data, packed.detail.length);
    packed.notice.detail = text_since(&batch->text, offset);
    packed.notice.producer = catalog_add_producer(
        catalog, &(struct producer){packed.tracer.data, -1, -1, -1, "", "", ""});
    *ARRAY_ADD(batch->notices) = packed.notice;
}

static bool give_item(struct stream *stream, struct event_batch *batch, struct error *error)
{
    struct cursor *cursor = (struct cursor *)stream;
    struct catalog *catalog = cursor->log->opening->catalog;
    const struct live_item *item = &cursor->log->items.items[cursor->next++];
    const struct event_type *type = item->type ? catalog->types.items[item->type - 1] : NULL;
    size_t first = type ? batch->values.count : batch->notices.count;
    batch->events[batch->count++] = (struct event){item->ts, type, (uint32_t)first, item->cpu};
    struct codec body = codec_over(item->body);
    if (!type) {
        give_notice(catalog, &body, batch);
    } else if (type->needs_values) {
        live_values_transfer(type, batch, &body);
    }
    return !body.has_failed || error_set(error, "what was kept of the live session is damaged");
}

static bool read_items(struct stream *stream, struct event_batch *batch, int64_t until,
                       struct error *error)
{
    return stream_read(stream, batch, until, give_item, advance, error);
}

static void close_cursor(struct stream *stream)
{
    free(stream);
}

static bool start(void *log, struct stream_list *streams, struct error *error)
{
    (void)error;
    static const struct stream_operations operations = {advance, read_items, NULL, close_cursor};
    struct cursor *cursor = xmalloc(sizeof *cursor);
    *cursor = (struct cursor){.log = log};
    stream_init(&cursor->stream, &operations, NULL, "live", NO_CPU);
    *ARRAY_ADD(streams->all) = &cursor->stream;
    return true;
}

static void close_log(void *pointer)
{
    struct log *log = pointer;
    live_facts_free(&log->facts);
    free(log->cpus.items);
    free(log->items.items);
    free(log);
}

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Whether it is an event, or stands behind one of its own CPU and instant. */
static bool has_turn_of_event(const struct log *log, const struct live_item *item, size_t place)
{
    bool is_found = item->type != 0;
    for (size_t i = place; !is_found && i > 0 && log->items.items[i - 1].ts == item->ts; i--) {
        is_found = log->items.items[i - 1].type && log->items.items[i - 1].cpu == item->cpu;
    }
    return is_found;
}

/* As merge.c orders stored streams: at one instant, notices before events, and then by CPU. */
static bool precedes(const struct log *log, const struct live_item *item, size_t place)
{
    const struct live_item *other = &log->items.items[place];
    if (item->ts != other->ts || item->cpu == other->cpu) {
        return item->ts < other->ts;
    }
    bool is_other_late = has_turn_of_event(log, other, place);
    return has_turn_of_event(log, item, place) == is_other_late ? item->cpu < other->cpu
                                                                : is_other_late;
}

/* What lies before the mark is in the database for good. */
static void insert(struct log *log, struct live_item item)
{
    item.ts = later(item.ts, log->opening->history->mark.ts + 1);
    log->last_ts = later(log->last_ts, item.ts);
    size_t place = log->items.count;
    *ARRAY_ADD(log->items) = item;
    for (; place > 0 && precedes(log, &item, place - 1); place--) {
        log->items.items[place] = log->items.items[place - 1];
    }
    log->items.items[place] = item;
}

static struct text kept_copy(struct log *log, struct text bytes)
{
    return (struct text){bytes.length > 0 ? pool_copy(&log->opening->pool, bytes.data, bytes.length)
                                          : "",
                         bytes.length};
}

static void insert_notice(struct log *log, int64_t ts, int32_t cpu, struct live_notice notice)
{
    struct codec body = {0};
    live_notice_transfer(&notice, &body);
    insert(log, (struct live_item){ts, cpu, 0, kept_copy(log, text_in(&body.bytes))});
    buffer_free(&body.bytes);
}

static void note_time_away(struct log *log, int64_t until)
{
    struct live_notice loss = {
        {NOTICE_LOSS, CAUSE_LOST_PACKETS, .end = until, .count = UNKNOWN_COUNT},
        text_of(USER_TRACER),
        text_of("the session was not being followed"),
    };
    if (log->has_user_streams) {
        insert_notice(log, log->joint, NO_CPU, loss);
    }
    loss.tracer = text_of(KERNEL_TRACER);
    for (size_t cpu = 0; cpu < log->cpus.count; cpu++) {
        enum coverage *coverage = &log->cpus.items[cpu];
        if (*coverage != COVERAGE_NONE) {
            insert_notice(log, log->joint, (int32_t)cpu, loss);
        }
        if (*coverage == COVERAGE_RECEIVED) {
            *coverage = COVERAGE_BROKEN;
            insert_notice(log, log->joint, (int32_t)cpu,
                          (struct live_notice){{.kind = NOTICE_GAP}, loss.tracer, {0}});
        }
    }
}

/* To a new connection, a stream begins where in truth it resumes. */
static void add_notice(struct log *log, struct live_item item)
{
    struct codec body = codec_over(item.body);
    struct live_notice notice = {0};
    live_notice_transfer(&notice, &body);
    if (strcmp(notice.tracer.data, KERNEL_TRACER) != 0) {
        log->has_user_streams = true;
    } else if (notice.notice.kind == NOTICE_BEGIN && item.cpu != NO_CPU) {
        enum coverage *coverage = ARRAY_AT(log->cpus, item.cpu);
        notice.notice.kind = *coverage == COVERAGE_BROKEN ? NOTICE_RESUME : NOTICE_BEGIN;
        *coverage = COVERAGE_RECEIVED;
    }
    insert_notice(log, later(item.ts, log->joint), item.cpu, notice);
}

static int64_t first_event_after(int64_t ts, const struct live_news *news, size_t type_count)
{
    struct codec codec = codec_over(text_in(&news->items));
    struct live_item item = {0};
    while (codec.loaded < codec.bytes.length && !codec.has_failed && !(item.type && item.ts > ts)) {
        live_item_transfer(&item, type_count, &codec);
    }
    return later(item.ts, ts);
}

/* `sent` is the catalog of the connection. */
static bool add_items(struct log *log, const struct live_news *news, const struct catalog *sent)
{
    if (!news->follows_others && log->last_ts != NO_TIME) {
        log->joint = log->last_ts;
        note_time_away(log, first_event_after(log->joint, news, sent->types.count));
    }
    uint32_t *types = xcalloc(1 + sent->types.count, sizeof *types);
    for (size_t id = 0; id < sent->types.count; id++) {
        types[1 + id] = 1 + catalog_copy_type(log->opening->catalog, sent->types.items[id])->id;
    }
    struct codec codec = codec_over(text_in(&news->items));
    while (codec.loaded < codec.bytes.length && !codec.has_failed) {
        struct live_item item = {0};
        live_item_transfer(&item, sent->types.count, &codec);
        item.type = types[item.type];
        if (!item.type) {
            add_notice(log, item);
        } else if (item.ts > log->joint) {
            insert(log, item);
        }
    }
    free(types);
    return !codec.has_failed;
}

static const char *or_unknown(const char *name)
{
    return name ? name : "unknown";
}

static bool check_session(const struct live_facts *known, const struct live_facts *sent,
                          struct error *error)
{
    return (strcmp(or_unknown(known->hostname), or_unknown(sent->hostname)) == 0 &&
            strcmp(or_unknown(known->session), or_unknown(sent->session)) == 0 &&
            strcmp(or_unknown(known->created), or_unknown(sent->created)) == 0) ||
           error_set(error, "it holds another session, %s of %s, created %s; give another output",
                     or_unknown(known->session), or_unknown(known->hostname),
                     or_unknown(known->created));
}

static bool add_news(struct log *log, const struct live_news *news, bool is_first,
                     struct error *error)
{
    struct codec heading = codec_over(text_in(&news->heading));
    struct live_facts facts = {0};
    struct catalog sent = {0};
    live_facts_transfer(is_first ? &log->facts : &facts, &heading);
    catalog_transfer(&sent, &heading);
    bool done = (is_first || check_session(&log->facts, &facts, error)) &&
                ((!heading.has_failed && add_items(log, news, &sent)) ||
                 error_set(error, "what the relay sent makes no sense"));
    catalog_free(&sent);
    live_facts_free(&facts);
    return done;
}

/* Saves the items from `first` on. */
static void transfer_log(struct log *log, struct input_mark *mark, size_t first,
                         struct codec *codec)
{
    struct catalog *catalog = log->opening->catalog;
    catalog_transfer(catalog, codec);
    live_facts_transfer(&log->facts, codec);
    TRANSFER_WITHIN(codec, mark->ts, NO_TIME, FOREVER - 3);
    TRANSFER_TALLY(codec, mark->skipped);
    TRANSFER_WITHIN(codec, log->joint, NO_TIME, FOREVER - 2);
    TRANSFER_WITHIN(codec, log->last_ts, NO_TIME, FOREVER - 2);
    TRANSFER_FLAG(codec, log->has_user_streams);
    for (size_t cpu = 0; NEXT_IN_USE(codec, cpu, log->cpus.items, log->cpus.count, MAX_CPUS);
         cpu++) {
        enum coverage *coverage = ARRAY_AT(log->cpus, cpu);
        TRANSFER_WITHIN(codec, *coverage, COVERAGE_RECEIVED, COVERAGE_BROKEN);
    }
    size_t end = first + codec_count(codec, log->items.count - first);
    for (size_t i = first; i < end && !codec->has_failed; i++) {
        struct live_item *item = ARRAY_AT(log->items, i);
        live_item_transfer(item, catalog->types.count, codec);
        if (codec->is_loading) {
            codec_require(codec, item->ts >= (i > 0 ? item[-1].ts : mark->ts));
            item->body = kept_copy(log, item->body);
        }
    }
}

/* The kernel's tracer is named first. */
static void describe(const struct log *log, struct input_info *info)
{
    const struct catalog *catalog = log->opening->catalog;
    struct buffer tracers = {0};
    struct map listed = {0};
    size_t count = catalog->types.count;
    for (size_t i = 0; i < 2 * count; i++) {
        const struct producer *producer = catalog->types.items[i < count ? i : i - count]->producer;
        bool is_due = i >= count || strcmp(producer->tracer, KERNEL_TRACER) == 0;
        if (is_due && producer->tracer[0] && !map_get(&listed, (uintptr_t)producer)) {
            map_put(&listed, (uintptr_t)producer, &listed);
            append_tracer(&tracers, producer);
            info->kernel = producer->kernel_release[0] ? producer->kernel_release : info->kernel;
        }
    }
    map_free(&listed, NULL);
    info->format = "CTF 1.8";
    info->tracer =
        tracers.length ? pool_adopt(&log->opening->pool, buffer_release(&tracers)) : NULL;
    info->hostname = log->facts.hostname;
    info->has_epoch = log->facts.has_epoch;
    info->clock_offset = log->facts.clock_offset;
}

struct input *live_input_open(const struct live_news *news, struct catalog *catalog,
                              struct codec *saved, struct error *error)
{
    static const struct format format = {.name = "LTTng live", .start = start, .close = close_log};
    struct input *input = input_new(READER_BABELTRACE, catalog);
    struct log *log = xmalloc(sizeof *log);
    *log = (struct log){.opening = &input->opening, .joint = NO_TIME, .last_ts = NO_TIME};
    input->format = &format;
    input->traces = log;
    if (saved) {
        transfer_log(log, &input->history.mark, 0, saved);
    }
    if (saved && saved->has_failed ? !error_set(error, "the point to resume from is damaged")
                                   : !add_news(log, news, !saved, error)) {
        input_close(input);
        return NULL;
    }
    describe(log, &input->opening.info);
    size_t count = log->items.count;
    input->history.settled_until =
        later(news->settled_until,
              count > MAX_HELD_ITEMS ? log->items.items[count - MAX_HELD_ITEMS].ts : NO_TIME);
    input->history.has_news = true;
    input->opening.can_grow = true;
    return input;
}

void live_input_save(struct input *input, struct input_mark mark, struct codec *codec)
{
    struct log *log = input->traces;
    size_t first = 0;
    while (first < log->items.count && log->items.items[first].ts < mark.ts) {
        first++;
    }
    transfer_log(log, &mark, first, codec);
}
