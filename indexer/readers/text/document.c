#include "indexer/readers/text/document.h"

#include <stdio.h>

#include "indexer/readers/folder.h"
#include "indexer/readers/text/scan.h"

enum {
    /* A trace must begin within this many bytes, or in a page within the second number. */
    MAX_PREAMBLE_BYTES = 1024 * 1024,
    MAX_PAGE_PREAMBLE_BYTES = 64 * 1024 * 1024,
    SAMPLE_BYTES = 8 * 1024 * 1024,
    /* With this many calls and no argument past 32 bits, the machine has no more. */
    MIN_NARROW_CALLS = 16,
    SAMPLED_CPUS = 256,
};

#define PAGE_MARK "<!-- BEGIN TRACE -->"

void document_open_lines(const struct document *document, struct lines *lines)
{
    lines_open(lines, document->file.path, document->size, document->start);
}

bool document_heading(const struct document *document, const struct line *line,
                      struct prefixes *known, struct heading *heading)
{
    return !line->is_too_long &&
           parse_heading(document_text(document, line), document->style, known, heading);
}

static bool begins_with_any(struct text line, const char *const *prefixes)
{
    struct scan scan = scan_of(line);
    while (*prefixes && !scan_literal(&scan, *prefixes)) {
        prefixes++;
    }
    return *prefixes != NULL;
}

static bool is_cpu_count(struct text line)
{
    struct scan scan = scan_of(without_instance(line));
    int64_t count = 0;
    return scan_literal(&scan, "cpus=") && scan_decimal(&scan, &count) && scan_is_done(&scan);
}

bool is_remark(struct text line)
{
    /* A tab or an arrow begins a frame of a stack. */
    static const char *const prefixes[] = {"#", "\t", " => ", "=> ", "version = ", NULL};
    /* The end of `trace-cmd report -w`. */
    static const char *const totals[] = {"Average wakeup latency: ", "Maximum Latency: ",
                                         "Minimum Latency: ", "RT task timings:", NULL};
    struct scan report = scan_of(without_instance(line));
    return line.length == 0 || begins_with_any(line, prefixes) || begins_with_any(line, totals) ||
           is_cpu_count(line) ||
           (scan_literal(&report, "CPU ") && text_ends_with(line, " is empty"));
}

/* False if the line is an event in neither style. */
static bool find_style(struct document *document, const struct line *line, bool may_be_perf)
{
    struct heading ftrace;
    struct heading perf;
    document->style = STYLE_PERF;
    bool is_perf = may_be_perf && document_heading(document, line, NULL, &perf);
    document->style = STYLE_FTRACE;
    bool is_ftrace = document_heading(document, line, NULL, &ftrace);
    /* If it reads as both, one heading lies in the other's name or payload. */
    if (is_perf && (!is_ftrace || (perf.thread_name.length <= THREAD_NAME_BYTES &&
                                   perf.payload.data > ftrace.payload.data))) {
        document->style = STYLE_PERF;
    }
    return is_perf || is_ftrace;
}

/* What a line that is no event tells of why the trace has none. */
static const char *obstacle_in(struct text line)
{
    if (text_equals(line, text_of("# tracer: function_graph"))) {
        return "is from the function_graph tracer, which is not read; record events with the nop "
               "tracer";
    }
    /* With the option `verbose`, only the header tells. */
    if (text_starts_with(line, "# latency: ")) {
        return LATENCY_FORMAT_FAULT;
    }
    return fault_of_time(line);
}

/* Finds the first event, and so the style. True also for what is a trace, but has an obstacle. */
static bool find_start(struct document *document, uint64_t limit)
{
    static const char *const headers[] = {"# tracer: ", "# ========", NULL};
    struct lines lines;
    struct line line;
    const char *obstacle = NULL;
    bool has_event = false;
    bool has_header = false;
    bool is_from_kernel = false;
    document_open_lines(document, &lines);
    while (!has_event && lines_next(&lines, &line) && line.offset < limit) {
        bool is_header = begins_with_any(line.text, headers) || is_cpu_count(line.text);
        has_event = find_style(document, &line, !is_from_kernel);
        if (!has_header && (is_header || has_event)) {
            document->start = line.offset;
        }
        has_header |= is_header;
        is_from_kernel |= is_header && starts_with(line.text.data, headers[0]);
        document->is_report |= is_cpu_count(line.text);
        obstacle = obstacle ? obstacle : obstacle_in(line.text);
    }
    lines_close(&lines);
    if (!obstacle && is_from_kernel) {
        obstacle = "has ftrace's header but no event that can be read; it needs the option "
                   "context-info, and not raw, hex or bin";
    }
    document->obstacle = has_event ? NULL : obstacle;
    return has_event || obstacle;
}

/* Moves `*offset` on to where `text` next occurs before `limit`. */
static bool find_text(const struct document *document, const char *text, uint64_t limit,
                      uint64_t *offset)
{
    struct lines lines;
    lines_open(&lines, document->file.path, limit < document->size ? limit : document->size, 0);
    bool is_found = window_find(&lines.window, text, strlen(text), offset);
    lines_close(&lines);
    return is_found;
}

bool document_find(struct location file, struct document *document)
{
    struct stat status;
    char start[512] = {0};
    size_t length = read_file_start(file.path, start, sizeof start - 1);
    if (length == 0 || strlen(start) < length || stat(file.path, &status) != 0) {
        return false;
    }
    *document = (struct document){.file = file, .size = (uint64_t)status.st_size};
    document->is_page = strcasestr(start, "<!DOCTYPE html") || strcasestr(start, "<html");
    uint64_t mark = 0;
    if (document->is_page && find_text(document, "\n" PAGE_MARK, MAX_PAGE_PREAMBLE_BYTES, &mark)) {
        document->start = mark + 1;
    }
    return find_start(document, document->is_page ? MAX_PAGE_PREAMBLE_BYTES : MAX_PREAMBLE_BYTES);
}

static void study_remark(struct document *document, struct text line, struct pool *pool)
{
    const struct {
        const char *prefix;
        const char **value;
    } facts[] = {
        {"# hostname : ", &document->hostname},
        {"# os release : ", &document->kernel_release},
        {"# arch : ", &document->machine},
    };
    struct scan scan = scan_of(line);
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (!*facts[i].value && scan_literal(&scan, facts[i].prefix)) {
            *facts[i].value = pool_text(pool, scan.at, (size_t)(scan.end - scan.at));
        }
    }
    int64_t kept = 0;
    int64_t written = 0;
    if (scan_literal(&scan, "# entries-in-buffer/entries-written: ") &&
        scan_decimal(&scan, &kept) && scan_character(&scan, '/') && scan_decimal(&scan, &written) &&
        kept >= 0 && written > kept) {
        document->overwritten = written - kept;
    }
}

struct sample {
    struct {
        int64_t tid, number;
    } open_calls[SAMPLED_CPUS];
    size_t calls;
    size_t switches, foreign_switches; /* the latter from another tid than their heading has */
    bool is_wide;
    bool has_plugin;
    const char *wide_machine, *narrow_machine;
};

static bool has_wide_number(struct text text)
{
    size_t digits = 0;
    for (size_t i = 0; i < text.length && digits <= 8; i++) {
        digits = is_hex_digit(text.data[i]) ? digits + 1 : 0;
    }
    return digits > 8;
}

/* The number of the call in which a thread forks, execs or exits gives away the architecture. */
static void study_call_number(struct sample *sample, struct text label, int64_t number)
{
    static const struct {
        const char *label;
        int64_t number;
        const char *machine;
        bool is_wide;
    } clues[] = {
        {"sched_process_fork:", 56, "x86_64", true},  {"sched_process_fork:", 220, "arm64", true},
        {"sched_process_exec:", 59, "x86_64", true},  {"sched_process_exec:", 221, "arm64", true},
        {"sched_process_exit:", 231, "x86_64", true}, {"sched_process_exit:", 94, "arm64", true},
        {"sched_process_exit:", 252, "i386", false},  {"sched_process_exit:", 248, "arm", false},
    };
    for (size_t i = 0; i < COUNT_OF(clues); i++) {
        if (clues[i].number == number && text_ends_with(label, clues[i].label)) {
            *(clues[i].is_wide ? &sample->wide_machine : &sample->narrow_machine) =
                clues[i].machine;
        }
    }
}

static void study_switch(struct document *document, const struct heading *heading,
                         struct sample *sample)
{
    struct scan scan = scan_of(heading->payload);
    bool is_plain = scan_literal(&scan, "prev_comm=");
    sample->has_plugin |= !is_plain;
    /* The idle thread never sleeps. */
    if (heading->tid == 0 &&
        text_holds(heading->payload, " prev_pid=0 prev_prio=120 prev_state=S ")) {
        document->state_letters = LETTERS_SHIFTED;
    }
    if (document->style == STYLE_PERF && heading->tid > 0) {
        char outgoing[32];
        snprintf(outgoing, sizeof outgoing, is_plain ? " prev_pid=%d " : ":%d [",
                 (int)heading->tid);
        sample->switches++;
        sample->foreign_switches += !text_holds(heading->payload, outgoing);
    }
}

static void study_event(struct document *document, const struct heading *heading,
                        struct sample *sample)
{
    __auto_type call = &sample->open_calls[(uint32_t)heading->cpu % SAMPLED_CPUS];
    struct scan scan = scan_of(heading->payload);
    if (text_ends_with(heading->label, "sys_enter:") && scan_literal(&scan, "NR ") &&
        scan_decimal(&scan, &call->number)) {
        call->tid = heading->tid;
        sample->calls++;
        sample->is_wide = sample->is_wide || has_wide_number(heading->payload);
    } else if (text_ends_with(heading->label, "sys_exit:")) {
        call->number = -1;
    } else if (text_ends_with(heading->label, "(") || text_holds(heading->label, "sys_enter_")) {
        sample->calls++;
        sample->is_wide = sample->is_wide || has_wide_number(heading->payload);
    } else if (text_ends_with(heading->label, "sched_switch:")) {
        study_switch(document, heading, sample);
    } else if (call->tid == heading->tid) {
        study_call_number(sample, heading->label, call->number);
    }
}

void document_study(struct document *document, struct pool *pool)
{
    struct sample sample = {0};
    struct prefixes known = {0};
    struct lines lines;
    struct line line;
    struct heading heading;
    document_open_lines(document, &lines);
    while (lines_next(&lines, &line) && line.offset - document->start < SAMPLE_BYTES) {
        if (document_heading(document, &line, &known, &heading)) {
            study_event(document, &heading, &sample);
        } else {
            study_remark(document, line.text, pool);
        }
    }
    lines_close(&lines);
    bool is_narrow = !sample.is_wide && sample.calls >= MIN_NARROW_CALLS;
    document->word_bits = sample.is_wide ? 64 : is_narrow ? 32 : 0;
    if (!document->machine) {
        document->machine = is_narrow ? sample.narrow_machine : sample.wide_machine;
    }
    /* Only a plugin that has the letters of Linux before 4.14 prints an idle thread as W. */
    uint64_t offset = document->start;
    if (sample.has_plugin && find_text(document, "] W ==> ", UINT64_MAX, &offset)) {
        document->state_letters = LETTERS_OF_OLD_PLUGIN;
    }
    document->has_namespace_ids = sample.foreign_switches > sample.switches / 2;
}
