/* Turns the messages of each libbabeltrace2 iterator into a stream. */
#include "indexer/readers/ctf/babeltrace.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/ending.h"
#include "common/watch.h"
#include "indexer/readers/babeltrace/fields.h"
#include "indexer/readers/babeltrace/graph.h"
#include "indexer/readers/babeltrace/packets.h"

/* CPU time that the library may take to open a trace, with a second for each folder's metadata. */
enum {
    OPENING_SECONDS = 5,
    BYTES_A_SECOND = 1024 * 1024,
};

struct port {
    struct stream stream;
    struct graph *graph;
    bt_message_iterator *iterator;
    bt_message_array_const messages; /* those from `at` to `count` are still ours to release */
    uint64_t at, count;

    struct catalog *catalog;
    struct map types; /* by event class */
    struct packet_watch packets;
    const struct ctf_chain *chain; /* the same stream as the native reader sees it, or NULL */
    uint64_t packets_read;
};

/* The message at hand, or NULL at the end. A failure ends the stream as damage. */
static const bt_message *peek(struct port *port)
{
    if (port->at == port->count) {
        port->at = port->count = 0;
        uint64_t count = 0;
        errno = 0;
        bt_message_iterator_next_status status =
            bt_message_iterator_next(port->iterator, &port->messages, &count);
        if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
            if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_END) {
                watch_failure(port->stream.name);
                struct error damage;
                take_library_error(&damage);
                error_wrap(&damage, "%s", port->stream.name);
                stream_damage(&port->stream, damage.message);
            }
            stream_finish(&port->stream);
            return NULL;
        }
        port->count = count;
    }
    return port->messages[port->at];
}

static void drop_message(struct port *port)
{
    bt_message_put_ref(port->messages[port->at++]);
}

/* The library does not show a packet's number, which says what the first one follows. */
static void note_start(struct port *port)
{
    if (!port->stream.has_begun && port->chain && port->chain->files->first.stream_class) {
        struct packet_facts first = packet_compare(NULL, &port->chain->files->first);
        port->packets.coming.follows_lost_packets = first.follows_lost_packets;
        port->packets.coming.lost_events = first.lost_events;
        port->packets.coming.end = first.lost_events ? first.end : port->packets.coming.end;
    }
}

static void find_event(struct port *port, const bt_message *message)
{
    int64_t ts = event_time(&port->packets, message);
    if (ts != NO_TIME) {
        stream_found_event(&port->stream, ts);
        return;
    }
    char *detail = xasprintf("%s: an event's time is out of range", port->stream.name);
    stream_damage(&port->stream, detail);
    stream_finish(&port->stream);
    free(detail);
}

static bool advance(struct stream *stream, struct error *error)
{
    (void)error;
    struct port *port = (struct port *)stream;
    for (const bt_message *message; !stream_is_backed_up(stream) && (message = peek(port));
         drop_message(port)) {
        bt_message_type type = bt_message_get_type(message);
        if (type == BT_MESSAGE_TYPE_EVENT) {
            find_event(port, message);
            return true;
        }
        if (type == BT_MESSAGE_TYPE_PACKET_BEGINNING) {
            note_start(port);
        }
        port->packets_read += type == BT_MESSAGE_TYPE_PACKET_END;
        watch_packets(&port->packets, stream, message);
    }
    return true;
}

static const struct event_type *type_of(struct port *port, const bt_event_class *class)
{
    const struct event_type *type = map_get(&port->types, (uintptr_t) class);
    if (!type) {
        type = publish_event_class(class, port->stream.producer, port->catalog);
        map_put(&port->types, (uintptr_t) class, (void *)type);
    }
    return type;
}

static bool read_event(struct stream *stream, struct event_batch *batch, int64_t until,
                       struct error *error)
{
    (void)until;
    struct port *port = (struct port *)stream;
    const bt_event *event = bt_message_event_borrow_event_const(port->messages[port->at]);
    const struct event_type *type = type_of(port, bt_event_borrow_class_const(event));
    batch->events[batch->count++] =
        (struct event){stream->event_ts, type, (uint32_t)batch->values.count, stream->cpu};
    if (type->needs_values) {
        append_event_values(event, batch);
    }
    drop_message(port);
    stream->has_event = false;
    return advance(stream, error);
}

static void close_port(struct stream *stream)
{
    struct port *port = (struct port *)stream;
    while (port->at < port->count) {
        drop_message(port);
    }
    map_free(&port->types, NULL);
    graph_release(port->graph);
    free(port);
}

/* The library tells no file positions, so each packet counts as the size of the first. */
static uint64_t progress(const struct stream *stream)
{
    const struct port *port = (const struct port *)stream;
    return port->chain ? port->packets_read * port->chain->files->first.bytes : 0;
}

static const struct ctf_chain *find_chain(const struct ctf_files *files, const char *path)
{
    struct stat status;
    if (!path || stat(path, &status) != 0) {
        return NULL;
    }
    for (size_t i = 0; i < files->chains.count; i++) {
        const struct ctf_chain *chain = &files->chains.items[i];
        for (const struct ctf_file *file = chain->files; file < chain->files + chain->count;
             file++) {
            if (file->inode == status.st_ino && file->size == (uint64_t)status.st_size) {
                return chain;
            }
        }
    }
    return NULL;
}

/* A stream's first message says which it is. `published` is the set of stream classes seen. */
static void introduce(struct port *port, const struct ctf_files *files, struct map *published)
{
    const bt_message *message = peek(port);
    if (!message) {
        return;
    }
    const bt_stream *stream = bt_message_stream_beginning_borrow_stream_const(message);
    const char *path = bt_stream_get_name(stream);
    const bt_stream_class *class = bt_stream_borrow_class_const(stream);
    port->packets = packet_watch_of(class);
    port->chain = find_chain(files, path);
    if (port->chain || path) {
        port->stream.name = port->chain ? port->chain->files->location.name : path;
    }
    if (!map_get(published, (uintptr_t) class)) {
        map_put(published, (uintptr_t) class, published);
        for (uint64_t i = 0; i < bt_stream_class_get_event_class_count(class); i++) {
            type_of(port, bt_stream_class_borrow_event_class_by_index_const(class, i));
        }
    }
}

static void add_ports(struct graph *graph, const struct ctf_trace *trace,
                      const struct ctf_files *files, struct catalog *catalog,
                      struct stream_list *streams)
{
    static const struct stream_operations operations = {advance, read_event, progress, close_port};
    struct map published = {0};
    for (size_t i = 0; i < graph->iterators.count; i++) {
        struct port *port = xmalloc(sizeof *port);
        *port = (struct port){
            .graph = graph,
            .iterator = graph->iterators.items[i],
            .catalog = catalog,
        };
        graph->users++;
        stream_init(&port->stream, &operations, trace->metadata->producer, trace->folder.name,
                    NO_CPU);
        introduce(port, files, &published);
        *ARRAY_ADD(streams->all) = &port->stream;
    }
    map_free(&published, NULL);
}

static void give_up(int number)
{
    (void)number;
    // NOLINTNEXTLINE(bugprone-signal-handler): it is written to be safe in one
    end_abruptly("libbabeltrace2 does not finish opening the trace, which may be damaged");
}

static uint64_t bytes_of(const struct ctf_files *files)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < files->all.count; i++) {
        bytes += files->all.items[i].size;
    }
    return bytes;
}

/* Version 2.1 reads some damaged packets again for ever. */
static struct graph *open_in_time(const char *const *folders, size_t count, uint64_t bytes,
                                  struct error *error)
{
    limit_cpu_seconds(OPENING_SECONDS + (time_t)(count + bytes / BYTES_A_SECOND));
    struct graph *graph = graph_open(folders, count, error);
    limit_cpu_seconds(0);
    return graph;
}

bool babeltrace_start(const struct ctf_trace *traces, size_t trace_count,
                      const struct ctf_files *files, struct catalog *catalog,
                      struct stream_list *streams, struct error *error)
{
    const char **folders = xcalloc(trace_count, sizeof *folders);
    bool *is_taken = xcalloc(trace_count, sizeof *is_taken);
    uint64_t bytes = bytes_of(files);
    bool ok = true;
    for (size_t i = 0; ok && i < trace_count; i++) {
        /* The chunks of one trace go to one source, which joins their streams. */
        size_t count = 0;
        for (size_t k = i; k < trace_count && (count > 0 || !is_taken[i]); k++) {
            if (k == i || ctf_is_same_trace(traces[i].metadata, traces[k].metadata)) {
                is_taken[k] = true;
                folders[count++] = traces[k].folder.path;
            }
        }
        struct graph *graph = count > 0 ? open_in_time(folders, count, bytes, error) : NULL;
        if (graph) {
            add_ports(graph, &traces[i], files, catalog, streams);
            graph_release(graph);
        } else if (count > 0) {
            bool is_ctf2 = traces[i].metadata->version == 2;
            ok = error_wrap(error, "cannot read %s%s", traces[i].folder.name,
                            is_ctf2 ? " (CTF 2 needs the native reader)" : "");
        }
    }
    free(folders);
    free(is_taken);
    return ok;
}

bool babeltrace_try(const struct ctf_trace *traces, size_t trace_count,
                    const struct ctf_files *files, struct catalog *catalog, struct error *error)
{
    /* The library aborts on some metadata, so a child process goes first. */
    struct stream_list streams = {0};
    pid_t child = fork();
    if (child < 0) {
        return error_set_errno(error, "cannot start a process for libbabeltrace2");
    }
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(STDERR_FILENO);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(SIGSEGV, SIG_DFL);
        signal(SIGPROF, SIG_DFL);
        babeltrace_start(traces, trace_count, files, catalog, &streams, error);
        _exit(0);
    }
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (status != 0) {
        bool is_endless = WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF;
        return error_set(error, "cannot read %s: libbabeltrace2 %s it", traces->folder.name,
                         is_endless ? "does not finish opening" : "crashes on");
    }
    signal(SIGPROF, give_up);
    bool ok = babeltrace_start(traces, trace_count, files, catalog, &streams, error);
    stream_list_free(&streams);
    return ok;
}
