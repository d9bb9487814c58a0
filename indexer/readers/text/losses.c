#include "indexer/readers/text/losses.h"

#include <pthread.h>
#include <stdlib.h>

#include "indexer/readers/text/scan.h"

#define PERF_LOSS "PERF_RECORD_LOST"

enum {
    MARK_OVERLAP = 32, /* of the blocks that are searched, so that no mark is split */
};

struct mark {
    int64_t cpu;
    int64_t count;
    bool is_buffer_start;
};

struct cpu_history {
    uint64_t after_event; /* just past the start of its last event's line; 0 if it has had none */
    size_t open_gap;      /* one more than the index of the edge that began it, or 0 */
};

struct search {
    const struct document *document;
    struct gaps *gaps;
    struct prefixes prefixes;
    ARRAY(struct cpu_history) cpus; /* from NO_CPU up */
    bool has_events;
};

/* "CPU:1 [LOST 5 EVENTS]" and "CPU:1 [5 EVENTS DROPPED]", which may lack the count. */
static bool scan_lost_events(struct scan *scan, struct mark *mark)
{
    if (!scan_decimal(scan, &mark->cpu) || !scan_literal(scan, " [")) {
        return false;
    }
    scan_literal(scan, "LOST ");
    if (scan_decimal(scan, &mark->count)) {
        scan_character(scan, ' ');
    }
    return scan_literal(scan, "EVENTS");
}

static bool parse_mark(struct text line, struct mark *mark)
{
    struct scan scan = scan_of(without_instance(line));
    *mark = (struct mark){.count = UNKNOWN_COUNT};
    mark->is_buffer_start = scan_literal(&scan, "##### CPU ");
    bool is_mark = mark->is_buffer_start
                       ? scan_decimal(&scan, &mark->cpu) && scan_literal(&scan, " buffer started")
                       : scan_literal(&scan, "CPU:") && scan_lost_events(&scan, mark);
    return is_mark && mark->cpu >= 0 && mark->cpu < MAX_CPUS;
}

bool is_loss_mark(struct text line)
{
    struct mark mark;
    return parse_mark(line, &mark);
}

static bool is_perf_loss(const struct heading *heading)
{
    return text_equals(heading->label, text_of(PERF_LOSS));
}

bool is_bookkeeping(const struct heading *heading)
{
    struct scan label = scan_of(heading->label);
    return is_perf_loss(heading) || (heading->ts == 0 && scan_literal(&label, "PERF_RECORD_"));
}

static void begin_gap(struct search *search, struct mark mark)
{
    struct cpu_history *cpu = ARRAY_AT(search->cpus, mark.cpu - NO_CPU);
    int64_t count = mark.count > 0 && mark.count <= UINT32_MAX ? mark.count : UNKNOWN_COUNT;
    if (cpu->open_gap) {
        struct gap_edge *edge = &search->gaps->edges.items[cpu->open_gap - 1];
        if (count != UNKNOWN_COUNT) {
            edge->count = edge->count == UNKNOWN_COUNT ? count : edge->count + count;
        }
        edge->is_marked |= !mark.is_buffer_start;
    } else if (!mark.is_buffer_start || !cpu->after_event) {
        *ARRAY_ADD(search->gaps->edges) = (struct gap_edge){
            .offset = cpu->after_event,
            .end = FOREVER,
            .count = count,
            .cpu = (int32_t)mark.cpu,
            .is_beginning = true,
            .is_first = !cpu->after_event,
            .is_marked = !mark.is_buffer_start,
        };
        cpu->open_gap = search->gaps->edges.count;
    }
}

static void note_event(struct search *search, const struct heading *heading, uint64_t offset)
{
    /* The kernel can be told to leave out its "buffer started" lines. */
    if (search->document->overwritten > 0 && search->has_events) {
        begin_gap(search, (struct mark){heading->cpu, UNKNOWN_COUNT, .is_buffer_start = true});
    }
    struct cpu_history *cpu = ARRAY_AT(search->cpus, heading->cpu - NO_CPU);
    if (cpu->open_gap) {
        search->gaps->edges.items[cpu->open_gap - 1].end = heading->ts;
        *ARRAY_ADD(search->gaps->edges) = (struct gap_edge){.offset = offset, .cpu = heading->cpu};
        cpu->open_gap = 0;
    }
    cpu->after_event = offset + 1;
    search->has_events = true;
}

static void search_line(struct search *search, const struct line *line)
{
    struct heading heading;
    struct mark mark = {.count = UNKNOWN_COUNT};
    if (!document_heading(search->document, line, &search->prefixes, &heading)) {
        if (parse_mark(line->text, &mark)) {
            begin_gap(search, mark);
        }
    } else if (is_perf_loss(&heading)) {
        struct scan scan = scan_of(heading.payload);
        scan_literal(&scan, "lost ");
        scan_decimal(&scan, &mark.count);
        mark.cpu = heading.cpu;
        begin_gap(search, mark);
    } else if (!is_bookkeeping(&heading)) {
        note_event(search, &heading, line->offset);
    }
}

/* Looks for the letter at `rare` first, which is many times quicker than memmem(). */
static bool block_holds(struct text block, const char *text, size_t rare)
{
    struct scan scan = scan_of(block);
    for (const char *at = scan.at; (at = memchr(at, text[rare], (size_t)(scan.end - at))); at++) {
        if ((size_t)(at - scan.at) >= rare &&
            scan_literal(&(struct scan){at - rare, scan.end}, text)) {
            return true;
        }
    }
    return false;
}

struct part {
    const struct document *document;
    uint64_t start, end;
    bool may_have_marks;
};

static void *look_for_marks(void *argument)
{
    struct part *part = argument;
    struct lines lines;
    struct window *window = &lines.window;
    lines_open(&lines, part->document->file.path, part->end, part->start);
    uint64_t offset = part->start;
    do {
        window_cover(window, offset, MAX_LINE_BYTES);
        struct text block = {(const char *)window->bytes, window->length};
        part->may_have_marks =
            part->document->style == STYLE_PERF
                ? block_holds(block, PERF_LOSS, 2)
                : block_holds(block, "EVENTS", 1) || block_holds(block, "##### CPU", 0);
        offset = window_end(window) - MARK_OVERLAP;
    } while (!part->may_have_marks && window_end(window) < window->file_size);
    lines_close(&lines);
    return NULL;
}

/* Most traces have no marks, and need not be parsed to see that. All else waits for the answer. */
static bool may_have_marks(const struct document *document)
{
    uint64_t middle = document->start + (document->size - document->start) / 2;
    struct part first = {document, document->start, middle + MARK_OVERLAP, false};
    struct part second = {document, middle, document->size, false};
    pthread_t helper;
    bool has_helper = pthread_create(&helper, NULL, look_for_marks, &second) == 0;
    look_for_marks(&first);
    if (has_helper) {
        pthread_join(helper, NULL);
    } else {
        look_for_marks(&second);
    }
    return first.may_have_marks || second.may_have_marks;
}

static int compare_edges(const void *left, const void *right)
{
    const struct gap_edge *a = left;
    const struct gap_edge *b = right;
    if (a->offset != b->offset) {
        return a->offset < b->offset ? -1 : 1;
    }
    return a->is_beginning != b->is_beginning ? b->is_beginning - a->is_beginning : a->cpu - b->cpu;
}

bool find_gaps(const struct document *document, struct gaps *gaps, struct error *error)
{
    if (document->overwritten == 0 && !may_have_marks(document)) {
        return true;
    }
    const size_t max_edges = 2 * (size_t)MAX_GAPS;
    struct search search = {.document = document, .gaps = gaps};
    struct lines lines;
    struct line line;
    document_open_lines(document, &lines);
    while (gaps->edges.count <= max_edges && lines_next(&lines, &line)) {
        search_line(&search, &line);
    }
    lines_close(&lines);
    free(search.cpus.items);
    if (gaps->edges.count > max_edges) {
        return error_set(error, "%s is over the limit of %d losses", document->file.name, MAX_GAPS);
    }
    if (gaps->edges.count > 1) {
        qsort(gaps->edges.items, gaps->edges.count, sizeof *gaps->edges.items, compare_edges);
    }
    return true;
}
