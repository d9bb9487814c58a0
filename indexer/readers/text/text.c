/* Traces as text: ftrace's trace file, trace-cmd report, atrace, systrace and perf script. */
#include <inttypes.h>
#include <stdlib.h>

#include "indexer/readers/text/chains.h"
#include "indexer/readers/text/events.h"
#include "indexer/readers/text/losses.h"
#include "indexer/readers/text/plain.h"
#include "indexer/readers/text/scan.h"

enum {
    /* So many runs of unreadable lines are reported one by one, and the rest together. */
    MAX_REPORTED_RUNS = 10,
    QUOTED_BYTES = 60,
    /* So much of a file that needs a plain copy is enough to tell whether it is a trace. */
    RECOGNISED_BYTES = 16 * 1024 * 1024,
};

struct text_trace {
    struct plain_text plain;
    struct document document;
    struct gaps gaps;
    struct event_kinds kinds;
};

/* Unreadable lines that are yet to be reported. */
struct unread {
    int64_t count;
    uint64_t offset;
    char quote[QUOTED_BYTES + 1];
    const char *cause; /* of the first of them that has a known one */
    unsigned runs_reported;
};

/* One stream has all the CPUs, since the tools have merged them already. */
struct text_stream {
    struct stream stream;
    struct text_trace *trace;
    struct lines lines;
    struct prefixes prefixes;
    struct line_event event;
    struct buffer chain, thread_name; /* of an event whose line has been passed */
    size_t next_edge;
    struct unread unread;
    bool is_in_markup;
};

/* Takes `detail`. */
static struct notice *queue_notice(struct stream *stream, enum notice_kind kind, int64_t ts,
                                   int32_t cpu, char *detail)
{
    struct pending_notice *pending = ARRAY_ADD(stream->notices);
    *pending = (struct pending_notice){
        .ts = ts,
        .cpu = cpu,
        .notice = {.kind = kind, .producer = stream->producer, .count = UNKNOWN_COUNT},
    };
    pending->detail = detail;
    return &pending->notice;
}

/* The header has one count for all CPUs. Each CPU's own gap follows, with no count. */
static void report_overwritten(struct stream *stream, int64_t count)
{
    struct notice *loss =
        queue_notice(stream, NOTICE_LOSS, NO_TIME, NO_CPU,
                     xasprintf("%s: the oldest events were overwritten", stream->name));
    loss->cause = CAUSE_LOST_EVENTS;
    loss->end = NO_TIME;
    loss->count = count;
}

static void begin_gap(struct text_stream *text, const struct gap_edge *edge)
{
    struct stream *stream = &text->stream;
    if (edge->is_first) {
        queue_notice(stream, NOTICE_BEGIN, stream->event_ts, edge->cpu, NULL);
    }
    char *detail =
        xasprintf("%s: %s", stream->name,
                  edge->is_marked ? EVENTS_DISCARDED : "the CPU's first events were overwritten");
    struct notice *loss = queue_notice(stream, NOTICE_LOSS, stream->event_ts, edge->cpu, detail);
    loss->cause = CAUSE_LOST_EVENTS;
    loss->end = edge->end;
    loss->count = edge->count;
    queue_notice(stream, NOTICE_GAP, stream->event_ts, edge->cpu, NULL);
}

static void pass_gap_edges(struct text_stream *text, uint64_t offset, int64_t ts)
{
    const struct gaps *gaps = &text->trace->gaps;
    for (; text->next_edge < gaps->edges.count; text->next_edge++) {
        const struct gap_edge *edge = &gaps->edges.items[text->next_edge];
        if (edge->offset > offset) {
            return;
        }
        if (edge->is_beginning) {
            begin_gap(text, edge);
        } else {
            queue_notice(&text->stream, NOTICE_RESUME, ts, edge->cpu, NULL);
        }
    }
}

static void report_unread(struct text_stream *text)
{
    struct unread *unread = &text->unread;
    char *detail = xasprintf(
        "%s, offset %" PRIu64 ": %" PRId64 " %s \"%s\"%s%s", text->stream.name, unread->offset,
        unread->count, unread->count == 1 ? "line cannot be read:" : "lines cannot be read, from",
        unread->quote, unread->cause ? "; " : "", unread->cause ? unread->cause : "");
    struct notice *fault =
        queue_notice(&text->stream, NOTICE_FAULT, text->stream.event_ts, NO_CPU, detail);
    fault->cause = CAUSE_UNPARSED_INPUT;
    fault->count = unread->count;
    unread->count = 0;
    unread->cause = NULL;
    unread->runs_reported++;
}

static const char *evident_cause(const struct line *line)
{
    return line->is_too_long              ? "a line is over the limit of 64 KiB"
           : has_too_high_cpu(line->text) ? "a CPU's number is over the limit of 65,535"
           : text_holds(line->text, NO_BREAK_SPACE)
               ? "a line has no-break spaces; replace them with plain ones"
           : line->is_unfinished ? "the last line has no end, and may be cut"
                                 : NULL;
}

/* `cause` may be NULL. */
static void note_unread(struct unread *unread, const struct line *line, const char *cause)
{
    if (!unread->cause) {
        unread->cause = cause ? cause : evident_cause(line);
    }
    if (unread->count++ > 0) {
        return;
    }
    struct scan scan = scan_of(line->text);
    scan_run(&scan, ' ');
    size_t length = (size_t)(scan.end - scan.at);
    length = length < QUOTED_BYTES ? length : QUOTED_BYTES;
    memcpy(unread->quote, scan.at, length);
    unread->quote[length] = '\0';
    unread->offset = line->offset;
}

static void pass_line(struct text_stream *text, const struct line *line)
{
    if (text->trace->document.is_page &&
        (text_holds(line->text, "</script>") || text_ends_with(line->text, "\";"))) {
        text->is_in_markup = true;
    }
    if (!text->is_in_markup && !is_remark(line->text) && !is_loss_mark(line->text)) {
        note_unread(&text->unread, line, NULL);
    }
}

static void finish(struct text_stream *text)
{
    const struct window *window = &text->lines.window;
    pass_gap_edges(text, UINT64_MAX, text->stream.event_ts);
    if (text->unread.count > 0) {
        report_unread(text);
    }
    if (window->failure) {
        struct error damage;
        error_set(&damage, "%s, offset %" PRIu64 ": %s", text->stream.name, window->file_size,
                  strerror(window->failure));
        stream_fault(&text->stream, CAUSE_DAMAGED_INPUT, damage.message);
    }
    stream_finish(&text->stream);
}

/* Most lines begin as one recent line did, and end as another. */
static bool recall_line(struct text_stream *text, const struct line *line)
{
    const struct heading *heading = &text->event.heading;
    /* What perf prints with no time may be bookkeeping. */
    return !line->is_unfinished &&
           recall_heading(document_text(&text->trace->document, line), &text->prefixes,
                          &text->event.heading) &&
           heading->ts != 0 && recall_event(&text->trace->kinds, &text->event);
}

static void add_chain(struct text_stream *text)
{
    struct heading *heading = &text->event.heading;
    text->thread_name.length = text->chain.length = 0;
    buffer_append(&text->thread_name, heading->thread_name.data, heading->thread_name.length);
    memset(buffer_reserve(&text->thread_name, WINDOW_PADDING), 0, WINDOW_PADDING);
    heading->thread_name.data = text->thread_name.data;
    read_chain(&text->lines, &text->trace->document, heading->payload, &text->chain);
    text->event.chain = (struct text){text->chain.data, text->chain.length};
}

/* False if the line is no event. */
static bool parse_line(struct text_stream *text, const struct line *line)
{
    const struct document *document = &text->trace->document;
    struct heading *heading = &text->event.heading;
    if (!document_heading(document, line, &text->prefixes, heading)) {
        pass_line(text, line);
        return false;
    }
    if (document->style == STYLE_PERF) {
        if (is_bookkeeping(heading)) {
            return false;
        }
        heading->parts |= is_sample(heading)            ? HAS_WEIGHT | HAS_CHAIN
                          : chain_follows(&text->lines) ? HAS_CHAIN
                                                        : 0;
    }
    const char *cause = NULL;
    if (!parse_event(&text->trace->kinds, line->is_unfinished, &text->event, &cause)) {
        note_unread(&text->unread, line, cause);
        return false;
    }
    if (heading->parts & HAS_CHAIN) {
        add_chain(text);
    }
    return true;
}

static bool advance(struct stream *stream, struct error *error)
{
    (void)error;
    struct text_stream *text = (struct text_stream *)stream;
    struct line line;
    const bool is_perf = text->trace->document.style == STYLE_PERF;
    bool may_recall = true;
    do {
        if (is_perf) {
            lines_look_ahead(&text->lines);
        }
        if (!lines_next(&text->lines, &line)) {
            finish(text);
            return true;
        }
        may_recall = !is_perf || !chain_follows(&text->lines);
    } while (!(may_recall && recall_line(text, &line)) && !parse_line(text, &line));
    if (text->unread.count > 0 && text->unread.runs_reported < MAX_REPORTED_RUNS) {
        report_unread(text);
    }
    text->is_in_markup = false;
    if (text->next_edge < text->trace->gaps.edges.count) {
        pass_gap_edges(text, line.offset, text->event.heading.ts);
    }
    stream_found_event(stream, text->event.heading.ts);
    return true;
}

static bool give_event(struct stream *stream, struct event_batch *batch, struct error *error)
{
    (void)error;
    append_event(&((struct text_stream *)stream)->event, stream->event_ts, batch);
    return true;
}

static bool read_events(struct stream *stream, struct event_batch *batch, int64_t until,
                        struct error *error)
{
    return stream_read(stream, batch, until, give_event, advance, error);
}

static uint64_t progress(const struct stream *stream)
{
    return ((const struct text_stream *)stream)->lines.next;
}

static void close_stream(struct stream *stream)
{
    struct text_stream *text = (struct text_stream *)stream;
    lines_close(&text->lines);
    buffer_free(&text->chain);
    buffer_free(&text->thread_name);
    free(stream);
}

static bool start(void *opened, struct stream_list *streams, struct error *error)
{
    (void)error;
    static const struct stream_operations operations = {advance, read_events, progress,
                                                        close_stream};
    struct text_trace *trace = opened;
    struct text_stream *text = xcalloc(1, sizeof *text);
    stream_init(&text->stream, &operations, trace->kinds.producer, trace->document.file.name,
                NO_CPU);
    text->trace = trace;
    if (trace->document.overwritten > 0) {
        report_overwritten(&text->stream, trace->document.overwritten);
    }
    document_open_lines(&trace->document, &text->lines);
    *ARRAY_ADD(streams->all) = &text->stream;
    return true;
}

static bool recognises(const char *path)
{
    struct pool pool = {0};
    struct plain_text plain;
    struct document document;
    struct error error;
    /* If no copy can be made, opening it will say why. */
    bool is_trace =
        !plain_open(&plain, (struct location){path, path}, RECOGNISED_BYTES, &pool, &error) ||
        document_find(plain.file, &document);
    plain_close(&plain);
    pool_free(&pool);
    return is_trace;
}

static bool find_document(struct opening *opening, struct text_trace *trace, struct error *error)
{
    const struct location *files = opening->files.items;
    struct document *document = &trace->document;
    if (!opening_has_one_file(opening, error) ||
        !plain_open(&trace->plain, files[0], UINT64_MAX, &opening->pool, error)) {
        return false;
    }
    if (!document_find(trace->plain.file, document)) {
        return error_set(error, "%s changed while it was read", files[0].name);
    }
    return !document->obstacle || error_set(error, "%s %s", files[0].name, document->obstacle);
}

static void describe(const struct document *document, struct opening *opening)
{
    bool is_perf = document->style == STYLE_PERF;
    opening->info = (struct input_info){
        .format = is_perf               ? "perf script text"
                  : document->is_page   ? "systrace HTML"
                  : document->is_report ? "trace-cmd report text"
                                        : "ftrace text",
        .tracer = is_perf ? "perf" : "ftrace",
        .hostname = document->hostname,
        .kernel = document->kernel_release,
        .finds_types_late = true,
        .bytes = document->size,
    };
}

static void close_trace(void *opened)
{
    struct text_trace *trace = opened;
    event_kinds_free(&trace->kinds);
    free(trace->gaps.edges.items);
    plain_close(&trace->plain);
    free(trace);
}

static void *open_trace(struct opening *opening, struct error *error)
{
    struct text_trace *trace = xcalloc(1, sizeof *trace);
    struct document *document = &trace->document;
    bool is_found = find_document(opening, trace, error);
    if (is_found) {
        document_study(document, &opening->pool);
    }
    if (!is_found || !find_gaps(document, &trace->gaps, error)) {
        close_trace(trace);
        return NULL;
    }
    describe(document, opening);
    const struct producer producer = {
        .tracer = opening->info.tracer,
        .major = -1,
        .minor = -1,
        .patch = -1,
        .kernel_release = document->kernel_release ? document->kernel_release : "",
        .machine = document->machine ? document->machine : "",
    };
    trace->kinds.document = document;
    trace->kinds.producer = catalog_add_producer(opening->catalog, &producer);
    trace->kinds.catalog = opening->catalog;
    return trace;
}

const struct format text_format = {
    .name = "ftrace, trace-cmd, systrace or perf script text",
    .is_last_resort = true,
    .recognises = recognises,
    .open = open_trace,
    .start = start,
    .close = close_trace,
};
