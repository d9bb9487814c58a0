#include "indexer/readers/gprofng/timeline.h"

#include <stdlib.h>

#include "indexer/readers/values.h"

#define CONTEXT(name)                 \
    {                                 \
        name, FIELD_INTEGER, true, 32 \
    }
#define NUMBER(name)                   \
    {                                  \
        name, FIELD_INTEGER, false, 64 \
    }
#define TEXT(name)                 \
    {                              \
        name, FIELD_TEXT, false, 0 \
    }
#define STACK                         \
    {                                 \
        "stack", FIELD_JSON, true, 64 \
    }
#define OF_PROCESS CONTEXT("pid"), CONTEXT("tid")
#define OF_THREAD OF_PROCESS, CONTEXT("cpu_id")

/* What comes first among the records of one instant. */
enum turn {
    TURN_BIRTH,
    TURN_START,
    TURN_MAP,
    TURN_FUNCTION,
    TURN_USUAL,
    TURN_EXIT,
};

enum {
    TURN_SHIFT = 56,
};

/* The values of a notice's record. */
enum {
    NOTICE_KIND,
    NOTICE_CAUSE,
    NOTICE_END,
    NOTICE_COUNT,
    NOTICE_DETAIL,
};

static const struct {
    const char *name;
    struct field fields[RECORD_VALUES];
} layouts[LAYOUTS] = {
    [LAYOUT_FORK] = {"gprofng:fork", {NUMBER("parent_pid"), NUMBER("child_pid")}},
    [LAYOUT_START] = {"gprofng:start",
                      {OF_PROCESS, NUMBER("ppid"), TEXT("exe"), TEXT("command"), TEXT("cwd")}},
    [LAYOUT_MAP] = {"gprofng:map",
                    {OF_PROCESS, NUMBER("address"), NUMBER("size"), NUMBER("offset"), TEXT("path"),
                     TEXT("copy")}},
    [LAYOUT_REGION] = {"gprofng:map_function",
                       {OF_PROCESS, NUMBER("address"), NUMBER("size"), TEXT("object"),
                        TEXT("function")}},
    [LAYOUT_UNMAP] = {"gprofng:unmap", {OF_PROCESS, NUMBER("address")}},
    [LAYOUT_NOTE] = {"gprofng:note", {TEXT("text")}},
    [LAYOUT_LABEL] = {"gprofng:label", {TEXT("text"), NUMBER("duration")}},
    [LAYOUT_PAUSE] = {"gprofng:pause", {OF_PROCESS}},
    [LAYOUT_RESUME] = {"gprofng:resume", {OF_PROCESS}},
    [LAYOUT_CLOCK] = {"cpu-clock", {OF_THREAD, STACK, NUMBER("period"), NUMBER("ticks")}},
    [LAYOUT_COUNTER] = {NULL, {OF_THREAD, STACK, NUMBER("count")}},
    [LAYOUT_COUNTER_AT_ADDRESS] = {NULL, {OF_THREAD, STACK, NUMBER("count"), NUMBER("address")}},
    [LAYOUT_FAILED_COUNTER] = {NULL, {OF_THREAD, STACK, NUMBER("invalid_count")}},
    [LAYOUT_MALLOC] = {"gprofng:malloc", {OF_THREAD, STACK, NUMBER("address"), NUMBER("size")}},
    [LAYOUT_FREE] = {"gprofng:free", {OF_THREAD, STACK, NUMBER("address")}},
    [LAYOUT_REALLOC] = {"gprofng:realloc",
                        {OF_THREAD, STACK, NUMBER("address"), NUMBER("size"),
                         NUMBER("old_address")}},
    [LAYOUT_MMAP] = {"gprofng:mmap", {OF_THREAD, STACK, NUMBER("address"), NUMBER("size")}},
    [LAYOUT_MUNMAP] = {"gprofng:munmap", {OF_THREAD, STACK, NUMBER("address"), NUMBER("size")}},
    [LAYOUT_LOCK_REQUEST] = {"gprofng:lock_request", {OF_THREAD, STACK, NUMBER("address")}},
    [LAYOUT_LOCK_GRANT] = {"gprofng:lock_grant", {OF_THREAD, NUMBER("address")}},
    [LAYOUT_READ] = {"gprofng:io_read", {OF_THREAD, STACK, NUMBER("fd")}},
    [LAYOUT_WRITE] = {"gprofng:io_write", {OF_THREAD, STACK, NUMBER("fd")}},
    [LAYOUT_OPEN] = {"gprofng:io_open", {OF_THREAD, STACK, TEXT("path")}},
    [LAYOUT_DUP] = {"gprofng:io_dup", {OF_THREAD, STACK, NUMBER("fd")}},
    [LAYOUT_CLOSE] = {"gprofng:io_close", {OF_THREAD, STACK, NUMBER("fd")}},
    [LAYOUT_OTHER_ON_FD] = {"gprofng:io_other", {OF_THREAD, STACK, NUMBER("fd")}},
    [LAYOUT_OTHER_ON_PATH] = {"gprofng:io_other", {OF_THREAD, STACK, TEXT("path")}},
    [LAYOUT_RETURN] = {"gprofng:io_return", {OF_THREAD, NUMBER("ret")}},
    [LAYOUT_RETURN_UNTOLD] = {"gprofng:io_return", {OF_THREAD}},
    [LAYOUT_EXIT] = {"gprofng:exit", {OF_PROCESS}},
};

const struct event_type *timeline_type(struct timeline *timeline, enum layout layout,
                                       const char *name)
{
    if (!name && timeline->types[layout]) {
        return timeline->types[layout];
    }
    /* A function is a region that is mapped after the others, so as to lie over them. */
    enum layout shape = layout == LAYOUT_FUNCTION ? LAYOUT_REGION : layout;
    size_t count = 0;
    while (count < RECORD_VALUES && layouts[shape].fields[count].name) {
        count++;
    }
    return timeline->types[layout] =
               catalog_add_type(timeline->catalog, timeline->producer,
                                name ? name : layouts[shape].name, layouts[shape].fields, count);
}

static uint64_t next_order(struct timeline *timeline, enum turn turn)
{
    return (uint64_t)turn << TURN_SHIFT | timeline->added++;
}

static enum turn turn_of(enum layout layout)
{
    switch (layout) {
    case LAYOUT_FORK:
        return TURN_BIRTH;
    case LAYOUT_START:
        return TURN_START;
    case LAYOUT_MAP:
    case LAYOUT_REGION:
    case LAYOUT_UNMAP:
        return TURN_MAP;
    case LAYOUT_FUNCTION:
        return TURN_FUNCTION;
    case LAYOUT_EXIT:
        return TURN_EXIT;
    default:
        return TURN_USUAL;
    }
}

void timeline_add(struct timeline *timeline, enum layout layout, const struct event_type *type,
                  int64_t ts, const int64_t values[RECORD_VALUES])
{
    struct record record = {.ts = ts,
                            .order = next_order(timeline, turn_of(layout)),
                            .type = type ? type : timeline_type(timeline, layout, NULL)};
    memcpy(record.values, values, sizeof record.values);
    sorter_add(timeline->sorter, &record);
}

int64_t timeline_text(struct timeline *timeline, struct text bytes)
{
    struct buffer utf8 = {0};
    text_append_utf8(&utf8, bytes.data, bytes.length);
    int64_t kept = sorter_keep_text(timeline->sorter, (struct text){utf8.data, utf8.length});
    buffer_free(&utf8);
    return kept;
}

void timeline_add_notice(struct timeline *timeline, int64_t ts, struct notice notice,
                         const char *detail)
{
    const struct record record = {
        .ts = ts,
        .order = next_order(timeline, TURN_USUAL),
        .values = {[NOTICE_KIND] = notice.kind,
                   [NOTICE_CAUSE] = notice.cause,
                   [NOTICE_END] = notice.end,
                   [NOTICE_COUNT] = notice.count,
                   [NOTICE_DETAIL] = sorter_keep_text(timeline->sorter, text_of(detail))},
    };
    sorter_add(timeline->sorter, &record);
}

struct timeline_stream {
    struct stream stream;
    const struct timeline *timeline;
    struct sorted *sorted;
    const struct record *record;
    uint64_t records_read;
};

static bool queue_notice(struct timeline_stream *self, struct error *error)
{
    const int64_t *values = self->record->values;
    struct buffer detail = {0};
    bool ok = sorter_append_text(self->timeline->sorter, values[NOTICE_DETAIL], &detail, error);
    const struct notice notice = {.kind = (enum notice_kind)values[NOTICE_KIND],
                                  .cause = (enum notice_cause)values[NOTICE_CAUSE],
                                  .end = values[NOTICE_END],
                                  .count = values[NOTICE_COUNT]};
    stream_notice(&self->stream, self->record->ts, &notice, ok ? buffer_string(&detail) : "");
    buffer_free(&detail);
    return ok;
}

static bool advance(struct stream *stream, struct error *error)
{
    struct timeline_stream *self = (struct timeline_stream *)stream;
    while (!stream->has_event && !stream->has_ended && !stream_is_backed_up(stream)) {
        if (!sorted_next(self->sorted, &self->record, error)) {
            return false;
        }
        self->records_read++;
        if (!self->record) {
            stream_finish(stream);
        } else if (self->record->type) {
            stream_found_event(stream, self->record->ts);
        } else if (!queue_notice(self, error)) {
            return false;
        }
    }
    return true;
}

static bool give_event(struct stream *stream, struct event_batch *batch, struct error *error)
{
    const struct timeline_stream *self = (struct timeline_stream *)stream;
    const struct record *record = self->record;
    batch->events[batch->count++] =
        (struct event){stream->event_ts, record->type, (uint32_t)batch->values.count, NO_CPU};
    for (uint32_t i = 0; i < record->type->field_count; i++) {
        union value value = {.integer = record->values[i]};
        if (record->type->fields[i].kind != FIELD_INTEGER) {
            size_t offset = batch->text.length;
            if (!sorter_append_text(self->timeline->sorter, value.integer, &batch->text, error)) {
                return false;
            }
            if (record->type->fields[i].kind == FIELD_JSON && value.integer == 0) {
                buffer_append_string(&batch->text, "[]");
            }
            value = text_since(&batch->text, offset);
        }
        *ARRAY_ADD(batch->values) = value;
    }
    return true;
}

static bool read_events(struct stream *stream, struct event_batch *batch, int64_t until,
                        struct error *error)
{
    return stream_read(stream, batch, until, give_event, advance, error);
}

static uint64_t progress(const struct stream *stream)
{
    const struct timeline_stream *self = (const struct timeline_stream *)stream;
    double records = (double)sorter_count(self->timeline->sorter) + 1;
    return (uint64_t)((double)self->records_read / records * (double)self->timeline->input_bytes);
}

static void close_stream(struct stream *stream)
{
    sorted_close(((struct timeline_stream *)stream)->sorted);
    free(stream);
}

struct stream *timeline_open_stream(const struct timeline *timeline)
{
    static const struct stream_operations operations = {advance, read_events, progress,
                                                        close_stream};
    struct timeline_stream *self = xcalloc(1, sizeof *self);
    stream_init(&self->stream, &operations, timeline->producer, "gprofng", NO_CPU);
    self->timeline = timeline;
    self->sorted = sorted_open(timeline->sorter);
    return &self->stream;
}
