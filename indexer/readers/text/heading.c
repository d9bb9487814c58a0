#include "indexer/readers/text/heading.h"

#include "common/clock.h"
#include "indexer/readers/event.h"
#include "indexer/readers/text/scan.h"

enum {
    /* Tools lengthen a name by escaping it. */
    MAX_PRINTED_NAME_BYTES = 80,
    /* A name is padded to this, or in trace-cmd's latency format cut to the second number. */
    NAME_COLUMNS = 16,
    SHORT_NAME_COLUMNS = 8,
};

static bool scan_id(struct scan *scan, int64_t *id)
{
    return scan_decimal(scan, id) && *id >= -1 && *id <= INT32_MAX;
}

static bool scan_cpu(struct scan *scan, struct heading *heading)
{
    int64_t cpu = 0;
    if (!scan_decimal(scan, &cpu) || cpu < NO_CPU || cpu >= MAX_CPUS) {
        return false;
    }
    heading->cpu = (int32_t)cpu;
    return true;
}

static bool scan_seconds(struct scan *scan, int64_t *ts)
{
    uint64_t seconds = 0;
    if (!scan_digits(scan, &seconds) || seconds >= INT64_MAX / NS_PER_SECOND) {
        return false;
    }
    *ts = (int64_t)seconds * NS_PER_SECOND;
    return scan_character(scan, '.') || scan_character(scan, ',');
}

static inline bool scan_fraction(struct scan *scan, int64_t *ts)
{
    static const int32_t scales[] = {100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1};
    const char *start = scan->at;
    uint64_t fraction = 0;
    if (!scan_digits(scan, &fraction) || (size_t)(scan->at - start) > COUNT_OF(scales)) {
        return false;
    }
    *ts += (int64_t)fraction * scales[scan->at - start - 1];
    return scan_literal(scan, ": ");
}

static bool scan_flags(struct scan *scan, struct heading *heading)
{
    /* For each of the first three columns, the bits that each letter stands for. */
    static const uint8_t bits[3][256] = {
        {['d'] = 0x01, ['b'] = 0x80, ['D'] = 0x81},
        {['n'] = 0x04, ['p'] = 0x20, ['N'] = 0x24},
        {['h'] = 0x08, ['s'] = 0x10, ['H'] = 0x18, ['z'] = 0x40, ['Z'] = 0x48},
    };
    struct text word = scan_word(scan);
    if (word.length < COUNT_OF(bits) || word.length > 8) {
        return false;
    }
    const uint8_t *letters = (const uint8_t *)word.data;
    /* Real-time kernels have a column for lazy preemption before the one for interrupts. */
    size_t interrupts = word.length > 5 ? 3 : 2;
    heading->flags = bits[0][letters[0]] | bits[1][letters[1]] | bits[2][letters[2]] |
                     bits[2][letters[interrupts]];
    heading->parts |= HAS_FLAGS;
    return scan_run(scan, ' ');
}

static bool scan_process(struct scan *scan, struct heading *heading)
{
    scan_run(scan, ' ');
    heading->parts |= HAS_PID;
    return (scan_run(scan, '-') || scan_id(scan, &heading->pid)) && scan_character(scan, ')') &&
           scan_run(scan, ' ');
}

static bool set_event(struct heading *heading, struct text label, struct scan payload)
{
    scan_run(&payload, ' ');
    heading->label = label;
    heading->payload = text_between(payload.at, payload.end);
    return true;
}

static bool parse_ftrace_event(struct scan scan, struct heading *heading)
{
    /* `trace-cmd report --ts-diff` adds the time since the previous event. */
    if (scan_literal(&scan, "(+")) {
        scan_word(&scan);
        scan_run(&scan, ' ');
    }
    const struct scan whole = scan;
    struct text word = scan_word(&scan);
    if (word.length > 1 && text_ends_with(word, ":") && !memchr(word.data, '(', word.length)) {
        return set_event(heading, word, scan);
    }
    if (scan_literal(&scan, " <-")) {
        return set_event(heading, text_of("function:"), whole);
    }
    scan = whole;
    if (scan_literal(&scan, "<stack trace>")) {
        return set_event(heading, text_of("kernel_stack:"), scan);
    }
    if (scan_literal(&scan, "<user stack trace>")) {
        return set_event(heading, text_of("user_stack:"), scan);
    }
    return scan_literal(&scan, "sys_") && scan_name(&scan).length > 0 &&
           (scan_character(&scan, '(') || scan_literal(&scan, " ->")) &&
           set_event(heading, text_between(whole.at, scan.at), scan);
}

/* From the name's end to the time. */
static bool scan_ftrace_columns(struct scan *scan, struct heading *heading)
{
    if (!scan_id(scan, &heading->tid) || !scan_run(scan, ' ') ||
        (scan_character(scan, '(') && !scan_process(scan, heading))) {
        return false;
    }
    /* `trace-cmd report -l` prints the CPU bare, with the flags joined to it. */
    bool is_bracketed = scan_character(scan, '[');
    if (!scan_cpu(scan, heading) || (is_bracketed && !scan_character(scan, ']'))) {
        return false;
    }
    if (is_bracketed) {
        scan_run(scan, ' '); /* a long time fills its column */
    }
    return scan_is_done(scan) || is_digit(*scan->at) || scan_flags(scan, heading);
}

static bool parse_perf_event(struct scan scan, struct heading *heading)
{
    struct scan after_period = scan;
    if (scan_decimal(&after_period, &heading->period) && scan_run(&after_period, ' ')) {
        heading->parts |= HAS_PERIOD;
        scan = after_period;
    }
    const char *start = scan.at;
    if (scan_literal(&scan, "PERF_RECORD_")) {
        scan_name(&scan);
        struct text label = text_between(start, scan.at);
        scan_character(&scan, ':');
        return set_event(heading, label, scan);
    }
    struct text word = scan_word(&scan);
    return word.length > 1 && text_ends_with(word, ":") && set_event(heading, word, scan);
}

/* `perf script -F +misc` prints a few letters, such as K for the kernel, or none. */
static void skip_mode(struct scan *scan)
{
    struct scan rest = *scan;
    struct text word = scan_word(&rest);
    if (word.length > 0 && strspn(word.data, "KUHGgMESp") >= word.length && scan_run(&rest, ' ')) {
        *scan = rest;
    }
}

static bool scan_perf_columns(struct scan *scan, struct heading *heading)
{
    scan_run(scan, ' ');
    if (!scan_id(scan, &heading->tid)) {
        return false;
    }
    if (scan_character(scan, '/')) {
        heading->parts |= HAS_PID;
        heading->pid = heading->tid;
        if (!scan_id(scan, &heading->tid)) {
            return false;
        }
    }
    bool ok = scan_run(scan, ' ') &&
              (!scan_character(scan, '[') ||
               (scan_cpu(scan, heading) && scan_character(scan, ']') && scan_run(scan, ' ')));
    skip_mode(scan);
    return ok;
}

static inline bool finish_time(struct scan scan, struct heading *heading)
{
    if (!scan_fraction(&scan, &heading->ts)) {
        return false;
    }
    scan_run(&scan, ' ');
    heading->rest = text_between(scan.at, scan.end);
    return true;
}

static bool parse_rest(enum text_style style, struct heading *heading)
{
    return (style == STYLE_PERF ? parse_perf_event : parse_ftrace_event)(scan_of(heading->rest),
                                                                         heading);
}

/* "<...>", "<idle>", "<1234>" and ":1234" stand in for a name. */
static bool is_placeholder(struct text name, int64_t tid)
{
    struct scan scan = scan_of(name);
    int64_t number = 0;
    if (!scan_character(&scan, '<') && !scan_character(&scan, ':')) {
        return false;
    }
    return scan_literal(&scan, "...>") || scan_literal(&scan, "idle>") ||
           (scan_decimal(&scan, &number) && number == tid);
}

/* Returns where the prefix ends, or NULL if no heading follows a name of this length. */
static const char *parse_after_name(struct scan line, size_t length, enum text_style style,
                                    struct heading *heading)
{
    struct scan rest = {line.at + length + 1, line.end};
    heading->parts = 0;
    heading->pid = -1;
    heading->cpu = NO_CPU;
    if (!(style == STYLE_PERF ? scan_perf_columns : scan_ftrace_columns)(&rest, heading) ||
        !scan_seconds(&rest, &heading->ts) || !finish_time(rest, heading) ||
        !parse_rest(style, heading)) {
        return NULL;
    }
    while (style == STYLE_PERF && length > 0 && line.at[length - 1] == ' ') {
        length--;
    }
    struct text name = {line.at, length};
    heading->thread_name =
        (struct text){name.data, is_placeholder(name, heading->tid) ? 0 : length};
    return rest.at;
}

/* Takes "NAME: ", and no more blanks. */
static bool scan_instance(struct scan *scan)
{
    struct scan rest = *scan;
    if (!text_ends_with(scan_word(&rest), ":") || !scan_character(&rest, ' ')) {
        return false;
    }
    *scan = rest;
    return true;
}

struct text without_instance(struct text line)
{
    struct scan scan = scan_of(line);
    scan_run(&scan, ' ');
    scan_instance(&scan);
    return text_between(scan.at, scan.end);
}

/* An instance's name is told from the start of a thread's by the full column that follows it. */
static const char *parse_after_instance(struct scan scan, struct heading *heading)
{
    if (!scan_instance(&scan) || scan_left(&scan) <= NAME_COLUMNS) {
        return NULL;
    }
    const char *end = scan.at + NAME_COLUMNS;
    if (*end != '-') {
        end = scan.at + SHORT_NAME_COLUMNS;
        struct scan columns = {end, scan.end};
        scan_word(&columns);
        scan_run(&columns, ' ');
        if (*end != '-' || scan_is_done(&columns) || !is_digit(*columns.at)) {
            return NULL;
        }
    }
    scan_run(&scan, ' ');
    return parse_after_name(scan, (size_t)(end - scan.at), STYLE_FTRACE, heading);
}

/* Tries each place where the name may end. Returns as parse_after_name() does. */
static const char *parse_afresh(struct text line, enum text_style style, struct heading *heading)
{
    struct scan scan = scan_of(line);
    if (scan_literal(&scan, "# ")) {
        return NULL;
    }
    scan_run(&scan, ' ');
    const char separator = style == STYLE_PERF ? ' ' : '-';
    const size_t available = scan_left(&scan);
    const char *prefix_end = style == STYLE_FTRACE ? parse_after_instance(scan, heading) : NULL;
    /* A name can imitate a heading, so the longest that the kernel allows is tried first. */
    const char *end =
        scan.at + (available <= THREAD_NAME_BYTES ? available : THREAD_NAME_BYTES + 1);
    while (!prefix_end && (end = memrchr(scan.at, separator, (size_t)(end - scan.at)))) {
        prefix_end = parse_after_name(scan, (size_t)(end - scan.at), style, heading);
    }
    for (size_t length = THREAD_NAME_BYTES + 1;
         !prefix_end && length < available && length <= MAX_PRINTED_NAME_BYTES; length++) {
        if (scan.at[length] == separator) {
            prefix_end = parse_after_name(scan, length, style, heading);
        }
    }
    /* In perf's text an empty name leaves nothing but blanks. */
    if (!prefix_end && style == STYLE_PERF && scan.at > line.data) {
        return parse_after_name((struct scan){scan.at - 1, scan.end}, 0, style, heading);
    }
    return prefix_end;
}

const char *fault_of_time(struct text line)
{
    for (size_t length = 1; length < line.length && length <= MAX_PRINTED_NAME_BYTES; length++) {
        struct scan scan = {line.data + length, line.data + line.length};
        struct heading heading = {0};
        uint64_t time = 0;
        if (!scan_character(&scan, '-') || !scan_ftrace_columns(&scan, &heading) ||
            !scan_digits(&scan, &time)) {
            continue;
        }
        if (scan_literal(&scan, ": ")) {
            return "has times in ticks, not seconds; record with a trace_clock such as mono, not "
                   "counter, uptime or x86-tsc, and print without --raw-ts; trace-cmd prints the "
                   "clock boot that way too, so index its trace.dat";
        }
        if (scan_literal(&scan, "us")) {
            return LATENCY_FORMAT_FAULT;
        }
    }
    return NULL;
}

bool has_too_high_cpu(struct text line)
{
    for (size_t at = 0; at < line.length && at < MAX_PREFIX_BYTES; at++) {
        struct scan scan = {line.data + at, line.data + line.length};
        uint64_t cpu = 0;
        if (scan_literal(&scan, " [") && scan_digits(&scan, &cpu) && scan_literal(&scan, "] ")) {
            return cpu >= MAX_CPUS;
        }
    }
    return false;
}

static struct prefix *slot_of_prefix(struct prefixes *known, struct text text)
{
    return &known->slots[slot_of_words(text, PREFIX_SLOT_BITS)];
}

static void remember(struct prefixes *known, struct text text, const struct heading *heading)
{
    size_t name_offset = (size_t)(heading->thread_name.data - text.data);
    /* What is no longer than a name may be, on another line, just the start of one. */
    if (text.length - name_offset <= THREAD_NAME_BYTES || text.length > MAX_PREFIX_BYTES) {
        return;
    }
    struct prefix *prefix = slot_of_prefix(known, text);
    memcpy(prefix->text, text.data, text.length);
    prefix->length = text.length;
    known->latest = prefix;
    prefix->name_offset = name_offset;
    prefix->heading = *heading;
    prefix->heading.ts -= heading->ts % NS_PER_SECOND;
    prefix->heading.parts &= ~(unsigned)HAS_PERIOD;
}

static bool has_prefix(struct text line, const struct prefix *prefix)
{
    return prefix->length > 0 && prefix->length <= line.length &&
           memcmp(line.data, prefix->text, prefix->length) == 0;
}

bool recall_heading(struct text line, struct prefixes *known, struct heading *heading)
{
    const struct prefix *prefix = known->latest;
    if (!prefix || prefix->length > line.length) {
        return false;
    }
    if (!has_prefix(line, prefix)) {
        /* The tools print in columns, so another thread's is likely to be as long. */
        prefix = slot_of_prefix(known, (struct text){line.data, prefix->length});
        if (!has_prefix(line, prefix)) {
            return false;
        }
        known->latest = prefix;
    }
    *heading = prefix->heading;
    heading->thread_name.data = line.data + prefix->name_offset;
    return finish_time((struct scan){line.data + prefix->length, line.data + line.length}, heading);
}

bool parse_heading(struct text line, enum text_style style, struct prefixes *known,
                   struct heading *heading)
{
    if (known && recall_heading(line, known, heading) && parse_rest(style, heading)) {
        return true;
    }
    const char *prefix_end = parse_afresh(line, style, heading);
    if (prefix_end && known) {
        remember(known, text_between(line.data, prefix_end), heading);
    }
    return prefix_end != NULL;
}
