/* Typed events: what every reader gives, whatever the format. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/bounds.h"
#include "common/buffer.h"
#include "common/memory.h"
#include "common/text.h"

/* What wrote a trace. A string is empty, and a number -1, where the trace does not say. */
struct producer {
    const char *tracer; /* "lttng-modules", "lttng-ust", "perf"... */
    int major, minor, patch;
    const char *kernel_release;
    const char *machine;       /* as `uname -m` prints it */
    const char *switch_format; /* the kernel's description of sched_switch; may be NULL */
};

enum field_kind {
    FIELD_INTEGER, /* also enumerations and booleans; unsigned 64-bit values keep their bits */
    FIELD_REAL,
    FIELD_TEXT, /* valid UTF-8, as text_append_utf8() makes it */
    FIELD_JSON, /* an array, structure, variant or optional, as compact JSON */
};

struct field {
    const char *name; /* valid UTF-8 */
    enum field_kind kind;
    bool is_context; /* added by the tracer, and not part of the payload */
    uint8_t bits;    /* of an integer, or of each integer of an array; otherwise 0 */
};

enum {
    CHANNELS = 64, /* later ones share these numbers */
};

/* One layout of one event. It is made by the catalog, and does not change afterwards. */
struct event_type {
    uint32_t id; /* counts from 0 within the catalog */
    const char *name;
    const struct producer *producer;
    const struct field *fields; /* contexts first, each part in the trace's order */
    uint32_t field_count;
    uint8_t channel; /* which of a tracer's channels or buffers recorded it, below CHANNELS */
    /* Where only a trace's metadata names its process: that, and the type that is otherwise equal.
     */
    int32_t vpid;
    const struct event_type *general; /* else NULL */
    bool needs_values; /* if false, a reader may skip over the fields and give no values */
    /* 1 + the place of a value that gives the CPU where the stream does not, or 0. */
    uint32_t cpu_value;
    void *binding; /* belongs to whoever set the catalog's hook */
};

union value {
    int64_t integer;
    double real;
    struct {
        uint32_t offset; /* into the batch's `text` */
        uint32_t length;
    } text;
};

#define UNKNOWN_COUNT (-1)
#define FOREVER INT64_MAX

/* What a reader knows about a stream apart from its events. */
enum notice_kind {
    /* The stream was being recorded from here on. */
    NOTICE_BEGIN,
    /* Events may be missing anywhere from here to `end`. Those that are given are real. */
    NOTICE_LOSS,
    /* Part of a loss: the stream shows nothing from here to its next NOTICE_RESUME. */
    NOTICE_GAP,
    NOTICE_RESUME,
    /* Something is wrong with the input, but no event is missing because of it. */
    NOTICE_FAULT,
};

enum notice_cause {
    CAUSE_NONE,
    CAUSE_LOST_EVENTS,
    CAUSE_LOST_PACKETS,
    CAUSE_DAMAGED_INPUT,
    CAUSE_UNPARSED_INPUT,
    CAUSE_TIME_ORDER,
    CAUSE_TRACER_REMARK,  /* the tracer's own complaint */
    CAUSE_TRACER_WARNING, /* one that the user must hear, as it makes results unreliable */
};

struct notice {
    enum notice_kind kind;
    enum notice_cause cause;         /* of a loss or a fault */
    const struct producer *producer; /* as in the stream's event types; NULL if not known */
    int64_t end;                     /* of a loss; FOREVER if the stream never recovers */
    int64_t count;                   /* of the events lost, or UNKNOWN_COUNT */
    union value detail;              /* text for the user; for damage, with the file and offset */
};

struct event {
    int64_t ts; /* nanoseconds from the epoch if the clock has one, else from the clock's zero */
    const struct event_type *type; /* NULL for a notice */
    uint32_t first;                /* index of its first value in the batch, or of its notice */
    int32_t cpu;                   /* or NO_CPU */
};

enum {
    /* A batch is full at either bound. Small enough to stay in cache between stages. */
    BATCH_EVENTS = 4096,
    BATCH_BYTES = 1024 * 1024,
    /* This many bytes can be read past the end of any text in a batch. */
    BATCH_TEXT_PADDING = 32,
};

/* Events and notices in time order, with all that they refer to. */
struct event_batch {
    struct event events[BATCH_EVENTS];
    size_t count;
    ARRAY(union value) values;
    ARRAY(struct notice) notices;
    struct buffer text;
};

static inline bool batch_is_full(const struct event_batch *batch)
{
    return batch->count == BATCH_EVENTS ||
           batch->text.length + batch->values.count * sizeof(union value) >= BATCH_BYTES;
}

static inline const union value *batch_values(const struct event_batch *batch,
                                              const struct event *event)
{
    return batch->values.items + event->first;
}

static inline struct text batch_text(const struct event_batch *batch, union value value)
{
    return (struct text){batch->text.data + value.text.offset, value.text.length};
}

/* Empties a batch, which may be all zeros, and keeps its memory. */
void batch_clear(struct event_batch *batch);
void batch_free(struct event_batch *batch);
