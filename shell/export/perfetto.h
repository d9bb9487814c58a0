/*
 * What the parts of the Perfetto export share. Perfetto sorts packets by time as it loads them, so
 * each part writes its own in turn.
 */
#pragma once

#include <zlib.h>

#include "common/perfetto_fields.h"
#include "common/protobuf.h"
#include "common/sql.h"
#include "shell/export/export.h"

/* A thread as Perfetto is to know it. */
struct exported_thread {
    char *name;
    int64_t tid;
    int64_t pid;      /* 0 if it is not known */
    int64_t start_ts; /* these two are of its fork */
    int64_t parent_tid;
    bool awaits_fork; /* its fork has yet to be written */
    uint64_t track;   /* 0 until it is described */
    uint64_t span_track;
};

struct perfetto {
    sqlite3 *connection;
    const struct export_request *request;
    gzFile file;
    struct buffer pending;
    struct map threads; /* by their id in the database */
    uint64_t track_count;
    uint64_t slice_count;
};

/* The statement in a file of this folder, with :from and :to bound. */
sqlite3_stmt *perfetto_select(struct perfetto *trace, const char *file, struct error *error);

/* Calls `write` for each row of that statement. */
bool perfetto_for_each(struct perfetto *trace, const char *file,
                       void (*write)(struct perfetto *, sqlite3_stmt *), struct error *error);

/* A packet in `pending`, up to where its one message goes. proto_end() closes it. */
size_t perfetto_begin_packet(struct perfetto *trace, int64_t ts);

/* Writes `pending` if there is enough of it. No packet may be open. */
bool perfetto_drain(struct perfetto *trace, struct error *error);

/* The thread whose id is in that column, or NULL. */
struct exported_thread *perfetto_thread(struct perfetto *trace, sqlite3_stmt *row, int column);

/* Forks, switches and wake-ups, from which Perfetto builds CPU tracks and thread states. */
bool perfetto_write_scheduling(struct perfetto *trace, struct error *error);

/* System calls, function calls, losses and notes. */
bool perfetto_write_slices(struct perfetto *trace, struct error *error);
