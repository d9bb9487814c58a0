/*
 * Named slices, as track events. Perfetto's own system call events carry a number, which it can
 * name for only a few architectures.
 */
#include <stdlib.h>

#include "shell/export/perfetto.h"

enum {
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_THREAD = 4,
    TRACK_PARENT_UUID = 5,
    TRACK_THREAD_PID = 1,
    TRACK_THREAD_TID = 2,
    TRACK_THREAD_NAME = 5,
    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_TRACK_UUID = 11,
    EVENT_NAME = 23,
    ANNOTATION_INTEGER = 4,
    ANNOTATION_STRING = 6,
    ANNOTATION_NAME = 10,
};

enum event_type {
    SLICE_BEGIN = 1,
    SLICE_END = 2,
};

/* Of syscalls.sql, spans.sql and marks.sql. */
enum {
    PLACE,
    TS,
    DUR,
    NAME,
    FIRST_ARGUMENT
};

struct track {
    const char *name;
    const struct exported_thread *thread;
    uint64_t parent;
};

/* Gives the new track's id. */
static uint64_t describe_track(struct perfetto *trace, sqlite3_stmt *first_row, struct track track)
{
    struct buffer *out = &trace->pending;
    size_t packet = perfetto_begin_packet(trace, sqlite3_column_int64(first_row, TS));
    size_t descriptor = proto_begin(out, PACKET_TRACK_DESCRIPTOR);
    proto_integer(out, TRACK_UUID, (int64_t)++trace->track_count);
    proto_string(out, TRACK_NAME, track.name);
    if (track.parent) {
        proto_integer(out, TRACK_PARENT_UUID, (int64_t)track.parent);
    }
    if (track.thread) {
        size_t thread = proto_begin(out, TRACK_THREAD);
        /* Perfetto drops the track of a thread that has no process. */
        proto_integer(out, TRACK_THREAD_PID,
                      track.thread->pid ? track.thread->pid : track.thread->tid);
        proto_integer(out, TRACK_THREAD_TID, track.thread->tid);
        proto_string(out, TRACK_THREAD_NAME, track.thread->name);
        proto_end(out, thread);
    }
    proto_end(out, descriptor);
    proto_end(out, packet);
    return trace->track_count;
}

static void append_arguments(struct buffer *out, sqlite3_stmt *row)
{
    for (int i = FIRST_ARGUMENT; i < sqlite3_column_count(row); i++) {
        int type = sqlite3_column_type(row, i);
        if (type == SQLITE_NULL) {
            continue;
        }
        size_t annotation = proto_begin(out, EVENT_ANNOTATION);
        proto_string(out, ANNOTATION_NAME, sqlite3_column_name(row, i));
        if (type == SQLITE_INTEGER) {
            proto_integer(out, ANNOTATION_INTEGER, sqlite3_column_int64(row, i));
        } else {
            proto_string(out, ANNOTATION_STRING, sql_text(row, i));
        }
        proto_end(out, annotation);
    }
}

static int64_t end_of(sqlite3_stmt *row)
{
    return sqlite3_column_int64(row, TS) + sqlite3_column_int64(row, DUR);
}

static void write_edge(struct perfetto *trace, uint64_t track, sqlite3_stmt *row,
                       enum event_type type)
{
    struct buffer *out = &trace->pending;
    int64_t ts = type == SLICE_BEGIN ? sqlite3_column_int64(row, TS) : end_of(row);
    size_t packet = perfetto_begin_packet(trace, ts);
    size_t event = proto_begin(out, PACKET_TRACK_EVENT);
    proto_integer(out, EVENT_TYPE, type);
    proto_integer(out, EVENT_TRACK_UUID, (int64_t)track);
    if (type == SLICE_BEGIN) {
        proto_string(out, EVENT_NAME, sql_text(row, NAME));
        append_arguments(out, row);
    }
    proto_end(out, event);
    proto_end(out, packet);
}

/* An end closes the innermost slice, so ends at one instant need no order among themselves. */
static void write_slice(struct perfetto *trace, uint64_t track, sqlite3_stmt *row)
{
    write_edge(trace, track, row, SLICE_BEGIN);
    write_edge(trace, track, row, SLICE_END);
}

/* The row's thread, with its track described. */
static struct exported_thread *caller_of(struct perfetto *trace, sqlite3_stmt *row)
{
    struct exported_thread *thread = perfetto_thread(trace, row, PLACE);
    if (thread && !thread->track) {
        thread->track = describe_track(trace, row, (struct track){.thread = thread});
    }
    trace->slice_count += thread != NULL;
    return thread;
}

static void write_syscall(struct perfetto *trace, sqlite3_stmt *row)
{
    const struct exported_thread *thread = caller_of(trace, row);
    if (thread) {
        write_slice(trace, thread->track, row);
    }
}

/* They have a track of their own, since around a loss they need not nest with system calls. */
static void write_span(struct perfetto *trace, sqlite3_stmt *row)
{
    struct exported_thread *thread = caller_of(trace, row);
    if (thread && !thread->span_track) {
        thread->span_track =
            describe_track(trace, row, (struct track){"Functions", .parent = thread->track});
    }
    if (thread) {
        write_slice(trace, thread->span_track, row);
    }
}

/* Marks may overlap, so each has a track. Perfetto draws tracks of one name together. */
static void write_mark(struct perfetto *trace, sqlite3_stmt *row)
{
    write_slice(trace, describe_track(trace, row, (struct track){.name = sql_text(row, PLACE)}),
                row);
}

bool perfetto_write_slices(struct perfetto *trace, struct error *error)
{
    return perfetto_for_each(trace, "syscalls.sql", write_syscall, error) &&
           perfetto_for_each(trace, "spans.sql", write_span, error) &&
           perfetto_for_each(trace, "marks.sql", write_mark, error);
}
