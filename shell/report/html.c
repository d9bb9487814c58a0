/* A report as one page: page/page.html, with each {{slot}} filled. Only the graphs need script. */
#include <stdlib.h>

#include "common/embedded.h"
#include "common/text.h"
#include "shell/report/timeline.h"

enum {
    MAX_PAGE_BYTES = 9 * 1000 * 1000,
    MIN_TIMELINE_BYTES = 1000 * 1000,
    MAX_CODE_BYTES = 4000,
};

extern const struct embedded_file page_files[];

/* Fit for an element or a quoted attribute. Without `has_tags`, the marks of prose are dropped. */
static void append_escaped(struct buffer *out, const char *prose, bool has_tags)
{
    static const char *const tags[] = {[MARK_QUOTE] = "<bdi>",
                                       [MARK_QUOTE_END] = "</bdi>",
                                       [MARK_STRESS] = "<strong>",
                                       [MARK_STRESS_END] = "</strong>"};
    for (const unsigned char *at = (const unsigned char *)prose; *at; at++) {
        if (*at < COUNT_OF(tags)) {
            buffer_append_string(out, has_tags ? tags[*at] : "");
        } else if (strchr("<>&\"'", *at)) {
            buffer_printf(out, "&#%d;", *at);
        } else {
            buffer_append_char(out, (char)*at);
        }
    }
}

static void append_element(struct buffer *out, const char *opening, const char *prose,
                           const char *closing)
{
    buffer_append_string(out, opening);
    append_escaped(out, prose, true);
    buffer_append_string(out, closing);
}

static void append_code(struct buffer *out, const char *code)
{
    struct buffer inert = {0};
    append_shortened_lines(&inert, code, MAX_CODE_BYTES);
    append_element(out, "<pre><code>", buffer_string(&inert), "</code></pre>");
    buffer_free(&inert);
}

static void append_item(struct buffer *out, struct item *item)
{
    append_element(out, "<li><p>", buffer_string(&item->text), "</p>");
    if (item->command) {
        append_code(out, item->command);
    }
    if (item->place.ts >= 0) {
        buffer_printf(out,
                      "<a class=\"place\" href=\"#timeline\" data-ts=\"%lld\" data-dur=\"%lld\""
                      " data-thread=\"%lld\">Show at %s</a>",
                      (long long)item->place.ts, (long long)item->place.dur,
                      (long long)item->place.thread_id, ts_format(item->place.ts).text);
    }
    if (item->sql) {
        buffer_append_string(out, "<details><summary>SQL</summary>");
        append_code(out, item->sql);
        buffer_append_string(out, "</details>");
    }
    buffer_append_string(out, "</li>\n");
}

static void append_bars(struct buffer *out, const struct section *section, const char *style)
{
    int64_t most = 1;
    for (size_t i = 0; i < section->bars.count; i++) {
        most = section->bars.items[i].amount > most ? section->bars.items[i].amount : most;
    }
    buffer_printf(out, "<dl class=\"%s\">", style);
    for (size_t i = 0; i < section->bars.count; i++) {
        const struct bar *bar = &section->bars.items[i];
        buffer_printf(out, "<div style=\"--size:%d;--any:%d\">",
                      (int)(1000 * (double)bar->amount / (double)most), bar->amount > 0);
        append_element(out, "<dt>", bar->label.text, "</dt>");
        append_element(out, "<dd>", bar->value.text, "</dd></div>");
    }
    buffer_append_string(out, "</dl>\n");
}

static void append_sections(struct buffer *out, struct report *report, enum section_id first,
                            enum section_id last)
{
    for (enum section_id id = first; id <= last; id++) {
        struct section *section = &report->sections[id];
        if (section->items.count == 0) {
            continue;
        }
        append_element(out, "<article class=\"card\"><h3>", section_titles[id], "</h3>");
        if (section->remark) {
            append_element(out, "<p class=\"remark\">", section->remark, "</p>");
        }
        if (section->bars.count > 0) {
            append_bars(out, section, id == SECTION_PROCESSES ? "bars" : "histogram");
        }
        buffer_append_string(out, "<ul>\n");
        for (size_t i = 0; i < section->items.count; i++) {
            append_item(out, &section->items.items[i]);
        }
        buffer_append_string(out, "</ul></article>\n");
    }
}

static void append_head(struct buffer *out, struct report *report)
{
    append_element(out, "<h1>", buffer_string(&report->title), "</h1>\n");
    append_element(out, "<p class=\"machine\">", buffer_string(&report->machine), "</p>\n");
    buffer_append_string(out, "<dl class=\"facts\">");
    for (size_t i = 0; i < report->facts.count; i++) {
        const struct fact *fact = &report->facts.items[i];
        append_element(out, "<div><dt>", fact->label, "</dt>");
        append_element(out, "<dd>", fact->value, "</dd>");
        append_element(out, "<dd>", fact->detail, "</dd></div>");
    }
    buffer_append_string(out, "</dl>\n");
    if (report->caution.length > 0) {
        append_element(out, "<p class=\"caution\">", buffer_string(&report->caution), "</p>\n");
    }
}

static void append_files(struct buffer *out, const char *extension)
{
    for (const struct embedded_file *file = page_files; file->name; file++) {
        if (strcmp(strrchr(file->name, '.'), extension) == 0) {
            buffer_append_string(out, file->text);
        }
    }
}

/* The timeline comes last but for the script, and has the room that the rest has left. */
static void append_data(struct buffer *out, struct report *report, struct source *source,
                        const char *command)
{
    struct timeline timeline = timeline_read(source, report);
    size_t room = out->length < MAX_PAGE_BYTES - MIN_TIMELINE_BYTES ? MAX_PAGE_BYTES - out->length
                                                                    : MIN_TIMELINE_BYTES;
    timeline_append_json(out, &timeline, source, command, room);
    lanes_free(&timeline.lanes);
}

static void fill_slot(struct buffer *out, const char *slot, struct report *report,
                      struct source *source, const char *command)
{
    if (starts_with(slot, "{{title}}")) {
        append_escaped(out, buffer_string(&report->title), false);
    } else if (starts_with(slot, "{{style}}")) {
        append_files(out, ".css");
    } else if (starts_with(slot, "{{head}}")) {
        append_head(out, report);
    } else if (starts_with(slot, "{{notes}}")) {
        append_sections(out, report, SECTION_NOTES, SECTION_NOTES);
    } else if (starts_with(slot, "{{findings}}")) {
        append_sections(out, report, SECTION_WAITS, SECTION_LOCKS);
    } else if (starts_with(slot, "{{if programs}}")) {
        bool is_empty = !report->flames.length && !report->sections[SECTION_LEAKS].items.count;
        buffer_append_string(out, is_empty ? " hidden" : "");
    } else if (starts_with(slot, "{{programs}}")) {
        append_sections(out, report, SECTION_FUNCTIONS, SECTION_LEAKS);
    } else if (starts_with(slot, "{{flames}}")) {
        buffer_printf(out, "{\"graphs\":[%s],\"undrawn\":%zu}", buffer_string(&report->flames),
                      report->undrawn_events);
    } else if (starts_with(slot, "{{charts}}")) {
        append_sections(out, report, SECTION_PROCESSES, SECTION_DISK_LENGTHS);
    } else if (starts_with(slot, "{{gaps}}")) {
        append_sections(out, report, SECTION_LOSSES, SECTION_UNRECORDED);
    } else if (starts_with(slot, "{{version}}")) {
        buffer_append_string(out, TRACELITE_VERSION);
    } else if (starts_with(slot, "{{data}}")) {
        append_data(out, report, source, command);
    } else if (starts_with(slot, "{{script}}")) {
        append_files(out, ".js");
    }
}

void report_append_html(struct buffer *out, struct report *report, struct source *source,
                        const char *command)
{
    struct buffer page = {0};
    append_files(&page, ".html");
    const char *rest = buffer_string(&page);
    for (const char *slot; (slot = strstr(rest, "{{")); rest = strchr(slot, '}') + 2) {
        buffer_append(out, rest, (size_t)(slot - rest));
        fill_slot(out, slot, report, source, command);
    }
    buffer_append_string(out, rest);
    buffer_free(&page);
}
