/* The file, its packets, and the machine, processes and threads that the rest refers to. */
#include "shell/export/perfetto.h"
#include "shell/export/file.h"

#include <stdlib.h>

#include "common/embedded.h"
#include "shell/terminal/message.h"

extern const struct embedded_file export_files[];

enum {
    WRITE_STEP = 256 * 1024,
};

/* Of threads.sql. */
enum {
    ID,
    TID,
    PID,
    NAME,
    IS_FORKED,
    START_TS,
    PARENT_TID,
    DECLARED_TS,
    PROCESS_NAME,
    PARENT_PID
};

sqlite3_stmt *perfetto_select(struct perfetto *trace, const char *file, struct error *error)
{
    sqlite3_stmt *rows =
        sql_prepare(trace->connection, error, "%s", embedded_text(export_files, file));
    if (rows && sqlite3_bind_parameter_count(rows) > 0) {
        const struct export_request *request = trace->request;
        sqlite3_bind_int64(rows, sqlite3_bind_parameter_index(rows, ":from"), request->from_ts);
        sqlite3_bind_int64(rows, sqlite3_bind_parameter_index(rows, ":to"), request->to_ts);
    }
    return rows;
}

bool perfetto_for_each(struct perfetto *trace, const char *file,
                       void (*write)(struct perfetto *, sqlite3_stmt *), struct error *error)
{
    sqlite3_stmt *rows = perfetto_select(trace, file, error);
    bool done = rows != NULL;
    while (done && sqlite3_step(rows) == SQLITE_ROW) {
        write(trace, rows);
        done = perfetto_drain(trace, error);
    }
    return sql_finish(rows, done, error);
}

size_t perfetto_begin_packet(struct perfetto *trace, int64_t ts)
{
    size_t packet = proto_begin(&trace->pending, TRACE_PACKET);
    proto_integer(&trace->pending, PACKET_TIME, ts);
    proto_integer(&trace->pending, PACKET_SEQUENCE, 1);
    return packet;
}

static bool write_pending(struct perfetto *trace, struct error *error)
{
    size_t length = trace->pending.length;
    trace->pending.length = 0;
    return gzfwrite(trace->pending.data, 1, length, trace->file) == length ||
           error_set_errno(error, "cannot write %s", trace->request->output);
}

bool perfetto_drain(struct perfetto *trace, struct error *error)
{
    return trace->pending.length < WRITE_STEP || write_pending(trace, error);
}

struct exported_thread *perfetto_thread(struct perfetto *trace, sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL
               ? NULL
               : map_get(&trace->threads, (uint64_t)sqlite3_column_int64(row, column));
}

/* The release picks how Perfetto reads task states, and ours are laid out as from Linux 4.14. */
static void write_machine(struct perfetto *trace, sqlite3_stmt *row)
{
    const char *kernel = sql_text(row, 0);
    bool is_recent = kernel && *kernel <= '9' && strverscmp(kernel, "4.14") >= 0;
    char *release =
        is_recent ? xstrdup(kernel) : xasprintf("4.14 (really %s)", kernel ? kernel : "unknown");
    struct buffer *out = &trace->pending;
    size_t packet = perfetto_begin_packet(trace, trace->request->from_ts);
    size_t info = proto_begin(out, PACKET_SYSTEM);
    size_t utsname = proto_begin(out, SYSTEM_UTSNAME);
    proto_string(out, UTSNAME_SYSNAME, "Linux");
    proto_string(out, UTSNAME_RELEASE, release);
    proto_string(out, UTSNAME_MACHINE, sql_text(row, 1));
    proto_end(out, utsname);
    proto_end(out, info);
    proto_end(out, packet);
    free(release);
}

static void append_process(struct buffer *out, sqlite3_stmt *row)
{
    const char *name = sql_text(row, PROCESS_NAME);
    size_t process = proto_begin(out, TREE_PROCESS);
    proto_integer(out, PROCESS_PID, sqlite3_column_int64(row, PID));
    proto_integer(out, PROCESS_PPID, sqlite3_column_int64(row, PARENT_PID));
    proto_string(out, PROCESS_CMDLINE, name);
    /* Perfetto cuts a command line of one word at its first space. */
    proto_string(out, PROCESS_CMDLINE, strchr(name, ' ') ? "" : NULL);
    proto_end(out, process);
}

static void add_thread(struct perfetto *trace, sqlite3_stmt *row)
{
    if (map_get(&trace->threads, (uint64_t)sqlite3_column_int64(row, ID))) {
        return; /* only a damaged file has an id twice */
    }
    const char *name = sql_text(row, NAME);
    struct exported_thread *thread = xmalloc(sizeof *thread);
    *thread = (struct exported_thread){
        .name = name ? xstrdup(name) : NULL,
        .tid = sqlite3_column_int64(row, TID),
        .pid = sqlite3_column_int64(row, PID),
        .start_ts = sqlite3_column_int64(row, START_TS),
        .parent_tid = sqlite3_column_int64(row, PARENT_TID),
        .awaits_fork = sqlite3_column_int(row, IS_FORKED),
    };
    map_put(&trace->threads, (uint64_t)sqlite3_column_int64(row, ID), thread);
    if (thread->pid == 0) {
        return;
    }
    struct buffer *out = &trace->pending;
    size_t packet = perfetto_begin_packet(trace, sqlite3_column_int64(row, DECLARED_TS));
    size_t tree = proto_begin(out, PACKET_PROCESS_TREE);
    if (sql_text(row, PROCESS_NAME)) {
        append_process(out, row);
    }
    size_t entry = proto_begin(out, TREE_THREAD);
    proto_integer(out, THREAD_TID, thread->tid);
    proto_string(out, THREAD_NAME, thread->name);
    proto_integer(out, THREAD_TGID, thread->pid);
    proto_end(out, entry);
    proto_end(out, tree);
    proto_end(out, packet);
}

static void free_thread(void *thread)
{
    free(((struct exported_thread *)thread)->name);
    free(thread);
}

static bool write_trace(struct perfetto *trace, struct error *error)
{
    return perfetto_for_each(trace, "machine.sql", write_machine, error) &&
           perfetto_for_each(trace, "threads.sql", add_thread, error) &&
           perfetto_write_scheduling(trace, error) && perfetto_write_slices(trace, error) &&
           (trace->slice_count > 0 ||
            error_set(error,
                      "nothing to export: no thread is seen to run or to make a call from "
                      "%s to %s",
                      ts_format(trace->request->from_ts).text,
                      ts_format(trace->request->end_ts).text)) &&
           write_pending(trace, error);
}

static bool write_file(gzFile file, void *context, struct error *error)
{
    struct perfetto *trace = context;
    trace->file = file;
    bool done = write_trace(trace, error);
    buffer_free(&trace->pending);
    map_free(&trace->threads, free_thread);
    return done;
}

static void warn_of_unrecorded(struct session *session)
{
    char *names =
        warnings_look_up(&session->warnings,
                         "SELECT group_concat(name, ', ') FROM capabilities WHERE NOT available"
                         " AND name IN ('cpu_usage', 'scheduling_latency', 'wakers', 'syscalls')",
                         NULL);
    if (names) {
        print_message("warning: the export lacks what was never recorded: %s", names);
    }
    free(names);
}

bool export_perfetto(struct session *session, const struct export_request *request,
                     struct error *error)
{
    struct perfetto trace = {.connection = session->connection, .request = request};
    if (!export_file(request, write_file, &trace, error)) {
        return false;
    }
    warn_of_unrecorded(session);
    return true;
}
