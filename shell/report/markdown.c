/*
 * A report as a summary to paste into an issue. Text from the trace is always code, where nothing
 * is markup, a link or a mention.
 */
#include "shell/report/report.h"
#include "shell/terminal/display.h"

enum {
    MAX_FINDINGS = 3,
    MAX_NOTES = 20,
    MAX_PROGRAMS = 5,
    MAX_CODE_BYTES = 2000,
};

/* Code ends at a run of backticks as long as the one that began it. */
static size_t fence_length(struct text code, size_t least)
{
    for (size_t i = 0, run = 0; i < code.length; i++) {
        run = code.data[i] == '`' ? run + 1 : 0;
        least = run >= least ? run + 1 : least;
    }
    return least;
}

static void append_code_span(struct buffer *out, struct text code)
{
    size_t fence = fence_length(code, 1);
    size_t padding = fence > 1 || code.length == 0;
    append_repeated(out, '`', fence);
    append_repeated(out, ' ', padding);
    buffer_append(out, code.data, code.length);
    append_repeated(out, ' ', padding);
    append_repeated(out, '`', fence);
}

static void append_prose(struct buffer *out, const char *prose)
{
    for (const char *at = prose; *at; at++) {
        if (*at == MARK_QUOTE) {
            const char *end = strchr(at, MARK_QUOTE_END);
            append_code_span(out, (struct text){at + 1, (size_t)(end - at - 1)});
            at = end;
        } else if (*at == MARK_STRESS || *at == MARK_STRESS_END) {
            buffer_append_string(out, "**");
        } else {
            buffer_append_char(out, *at);
        }
    }
}

static void append_code_block(struct buffer *out, const char *language, const char *code)
{
    size_t fence = fence_length(text_of(code), 3);
    buffer_append_char(out, '\n');
    append_repeated(out, '`', fence);
    buffer_printf(out, "%s\n%s", language, code);
    append_repeated(out, '`', fence);
    buffer_append_char(out, '\n');
}

/* What the end of the summary gathers, so that the findings stay short. */
struct appendix {
    struct buffer sql;
    struct buffer commands;
};

static void append_item(struct buffer *out, struct item *item, struct appendix *appendix,
                        enum section_id id)
{
    buffer_append_string(out, "- ");
    if (item->place.ts >= 0 && id <= SECTION_LOCKS) {
        buffer_printf(out, "At %s: ", ts_format(item->place.ts).text);
    }
    append_prose(out, buffer_string(&item->text));
    buffer_append_char(out, '\n');
    if (item->command && id == SECTION_UNRECORDED) {
        append_shortened_lines(&appendix->commands, item->command, MAX_CODE_BYTES);
        buffer_append_char(&appendix->commands, '\n');
    }
    if (item->sql && id <= SECTION_LEAKS) {
        buffer_printf(&appendix->sql, "%s-- %s\n", appendix->sql.length ? "\n" : "",
                      section_titles[id]);
        append_shortened_lines(&appendix->sql, item->sql, MAX_CODE_BYTES);
        buffer_append_string(&appendix->sql, ";\n");
    }
}

static void append_section(struct buffer *out, struct section *section, struct appendix *appendix,
                           enum section_id id)
{
    size_t most = id == SECTION_NOTES ? MAX_NOTES : id <= SECTION_LOCKS ? MAX_FINDINGS : SIZE_MAX;
    buffer_printf(out, "\n### %s\n\n", section_titles[id]);
    for (size_t i = 0; i < section->items.count && i < most; i++) {
        append_item(out, &section->items.items[i], appendix, id);
    }
    if (id == SECTION_NOTES && section->items.count > most) {
        buffer_append_string(out, "- There are more, which `tracelite note` lists.\n");
    }
    for (size_t i = 0; id == SECTION_PROCESSES && i < section->bars.count && i < MAX_PROGRAMS;
         i++) {
        buffer_append_string(out, "  - ");
        append_prose(out, section->bars.items[i].label.text);
        buffer_printf(out, ": %s\n", section->bars.items[i].value.text);
    }
}

void report_append_markdown(struct buffer *out, struct report *report)
{
    buffer_append_string(out, "## ");
    append_prose(out, buffer_string(&report->title));
    buffer_append_string(out, "\n\n");
    append_prose(out, buffer_string(&report->machine));
    buffer_append_string(out, "\n\n");
    for (size_t i = 0; i < report->facts.count; i++) {
        const struct fact *fact = &report->facts.items[i];
        buffer_printf(out, "- %s: **%s** (%s)\n", fact->label, fact->value, fact->detail);
    }
    if (report->caution.length > 0) {
        buffer_append_string(out, "\n> ");
        append_prose(out, buffer_string(&report->caution));
        buffer_append_char(out, '\n');
    }
    struct appendix appendix = {0};
    for (enum section_id id = 0; id < SECTION_COUNT; id++) {
        if (report->sections[id].items.count > 0) {
            append_section(out, &report->sections[id], &appendix, id);
        }
    }
    if (appendix.commands.length > 0) {
        append_code_block(out, "sh", buffer_string(&appendix.commands));
    }
    if (appendix.sql.length > 0) {
        buffer_append_string(out, "\n<details><summary>The SQL of each finding, in order, for "
                                  "<code>tracelite query</code></summary>\n");
        append_code_block(out, "sql", buffer_string(&appendix.sql));
        buffer_append_string(out, "\n</details>\n");
    }
    buffer_free(&appendix.sql);
    buffer_free(&appendix.commands);
}
