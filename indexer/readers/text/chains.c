#include "indexer/readers/text/chains.h"

#define MISSING_FRAMES "ffffffffffffffff\t\t\n"

enum {
    ADDRESS_COLUMNS = 16,
    MAX_CHAIN_BYTES = 256 * 1024,
};

static bool is_address(struct text word)
{
    struct scan scan = scan_of(word);
    int64_t address = 0;
    return scan_hex(&scan, &address) && scan_is_done(&scan);
}

/* A tracepoint is SYSTEM:NAME. Another event has at most modifiers after a colon. */
static bool names_tracepoint(struct text name)
{
    const char *colon = memrchr(name.data, ':', name.length);
    if (!colon || memchr(name.data, ':', name.length) != colon ||
        memchr(name.data, '/', name.length) || starts_with(name.data, "mem:")) {
        return false;
    }
    for (const char *at = colon + 1; at < name.data + name.length; at++) {
        if (!strchr("ukhpPGHSDIWebR", *at)) {
            return true;
        }
    }
    return false;
}

bool is_sample(const struct heading *heading)
{
    struct scan payload = scan_of(heading->payload);
    return text_ends_with(heading->label, ":") &&
           (scan_is_done(&payload) || is_address(scan_word(&payload))) &&
           !names_tracepoint((struct text){heading->label.data, heading->label.length - 1});
}

/* Both the function and the object can hold brackets of their own. */
static struct text cut_object(struct scan *scan)
{
    int depth = 0;
    for (const char *at = scan->end; at > scan->at && scan->end[-1] == ')';) {
        at--;
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            if (at[-1] != ' ') {
                break;
            }
            struct text object = text_between(at + 1, scan->end - 1);
            scan->end = at > scan->at ? at - 1 : at;
            return object;
        }
    }
    return text_of("");
}

static struct text without_offset(struct text function)
{
    const char *plus = memrchr(function.data, '+', function.length);
    struct scan offset = {plus, function.data + function.length};
    return plus && scan_literal(&offset, "+0x") && is_address(text_between(offset.at, offset.end))
               ? text_between(function.data, plus)
               : function;
}

static void append_name(struct buffer *out, struct text name, char after)
{
    size_t start = out->length;
    if (!text_equals(name, text_of("[unknown]")) && !text_equals(name, text_of("inlined"))) {
        text_append_utf8(out, name.data, name.length);
    }
    for (size_t i = start; i < out->length; i++) {
        out->data[i] = (char)(out->data[i] == '\t' || !out->data[i] ? ' ' : out->data[i]);
    }
    buffer_append_char(out, after);
}

static void append_frame(struct buffer *out, struct scan scan)
{
    scan_character(&scan, '\t');
    scan_run(&scan, ' ');
    struct text address = scan_word(&scan);
    if (is_address(address)) {
        scan_run(&scan, ' ');
        struct text object = cut_object(&scan);
        append_name(out, address, '\t');
        append_name(out, without_offset(text_between(scan.at, scan.end)), '\t');
        append_name(out, object, '\n');
    }
}

/* The address of the data, with its names, may come before that of the code. */
static struct scan last_frame_in(struct text payload)
{
    struct scan frame = scan_of(payload);
    struct scan scan = frame;
    for (scan_word(&scan); !scan_is_done(&scan);) {
        const struct scan from = scan;
        scan_run(&scan, ' ');
        if (is_address(scan_word(&scan)) && scan.at - from.at > ADDRESS_COLUMNS) {
            frame = from;
        }
    }
    return frame;
}

/* With -F +srcline, an indented line follows each frame. */
static void skip_source_line(struct lines *lines, const struct document *document)
{
    struct line line;
    struct heading heading;
    if (lines_peek(lines) == ' ' && lines_next(lines, &line) &&
        (line.is_too_long || document_heading(document, &line, NULL, &heading))) {
        lines_return_to(lines, &line);
    }
}

void read_chain(struct lines *lines, const struct document *document, struct text payload,
                struct buffer *out)
{
    if (!chain_follows(lines)) {
        append_frame(out, last_frame_in(payload));
    }
    bool is_cut = false;
    struct line line;
    while (chain_follows(lines)) {
        lines_look_ahead(lines);
        if (!lines_next(lines, &line)) {
            break;
        }
        is_cut |= out->length > MAX_CHAIN_BYTES || line.is_too_long ||
                  (line.is_unfinished && !text_ends_with(line.text, ")"));
        if (!is_cut) {
            append_frame(out, scan_of(line.text));
        }
        lines_look_ahead(lines);
        skip_source_line(lines, document);
    }
    buffer_append_string(out, is_cut ? MISSING_FRAMES : "");
}
