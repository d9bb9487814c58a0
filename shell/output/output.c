#include "shell/output/output.h"

#include <math.h>
#include <stdlib.h>

#include "common/map.h"
#include "common/time_spec.h"
#include "shell/output/bar.h"
#include "shell/output/formats.h"

enum {
    WRITE_STEP = 32 * 1024,
};

enum units {
    UNITS_AUTO,
    UNITS_READABLE,
    UNITS_RAW,
};

const char *const output_format_names[] = {
    [FORMAT_TABLE] = "table",
    [FORMAT_CSV] = "csv",
    [FORMAT_TSV] = "tsv",
    [FORMAT_JSON] = "json",
    [FORMAT_NDJSON] = "ndjson",
    [FORMAT_MARKDOWN] = "markdown",
    NULL,
};

static const struct format *const formats[] = {
    [FORMAT_TABLE] = &table_format,   [FORMAT_CSV] = &csv_format,
    [FORMAT_TSV] = &tsv_format,       [FORMAT_JSON] = &json_format,
    [FORMAT_NDJSON] = &ndjson_format, [FORMAT_MARKDOWN] = &markdown_format,
};

static const char *const units_names[] = {
    [UNITS_AUTO] = "auto", [UNITS_READABLE] = "readable", [UNITS_RAW] = "raw", NULL};

#define SETTING(member) .offset = offsetof(struct output_settings, member)

const struct option_spec output_options[] = {
    {"format", "F", "The default is table on a terminal and csv elsewhere.", SETTING(format),
     .type = OPTION_CHOICE, .choices = output_format_names},
    {"units", "WHICH",
     "Whether table and markdown show 1.50 ms or 1500000; auto is readable on a terminal.",
     SETTING(units), .type = OPTION_CHOICE, .choices = units_names},
    {"raw", NULL,
     "Write csv and tsv text exactly as stored, with no guard against spreadsheet formulas.",
     SETTING(raw)},
    {"crlf", NULL, "End csv and tsv lines with CR LF.", SETTING(crlf)},
    {0},
};

struct output_style output_style_for(const struct output_settings *settings, int fd)
{
    struct terminal terminal = terminal_at(fd);
    enum output_format usual = terminal.is_present ? FORMAT_TABLE : FORMAT_CSV;
    int units = settings->units.index;
    return (struct output_style){
        .format = settings->format.name ? (enum output_format)settings->format.index : usual,
        .terminal = terminal,
        .has_units = units == UNITS_READABLE || (units == UNITS_AUTO && terminal.is_present),
        .is_raw = settings->raw,
        .has_crlf = settings->crlf,
        .has_blocks = locale_has_blocks(),
    };
}

void append_exact(struct buffer *out, const struct datum *value)
{
    if (value->type == DATUM_INTEGER) {
        buffer_append_integer(out, value->integer);
    } else if (value->type == DATUM_REAL && isinf(value->real)) {
        /* JSON has no word for infinity, but this overflows to it wherever it is read. */
        buffer_append_string(out, value->real < 0 ? "-9e999" : "9e999");
    } else if (value->type == DATUM_REAL) {
        json_append_real(out, value->real);
    } else if (value->type == DATUM_BLOB) {
        for (size_t i = 0; i < value->bytes.length; i++) {
            uint8_t byte = (uint8_t)value->bytes.data[i];
            buffer_append_char(out, "0123456789abcdef"[byte >> 4]);
            buffer_append_char(out, "0123456789abcdef"[byte & 15]);
        }
    }
}

/* Fails where the exact number is the best form. */
static bool append_with_units(struct buffer *out, const struct datum *value, enum quantity quantity)
{
    bool is_integer = value->type == DATUM_INTEGER;
    bool is_modest_real = value->type == DATUM_REAL && fabs(value->real) < 1e15;
    if (quantity == QUANTITY_DURATION && (is_integer || is_modest_real)) {
        int64_t ns = is_integer ? value->integer : llround(value->real);
        buffer_append_string(out, duration_format(ns).text);
    } else if (quantity == QUANTITY_TIME && is_integer && value->integer >= 0) {
        /* With a minus sign it would count from the end when typed back. */
        buffer_append_string(out, ts_format(value->integer).text);
    } else if (is_modest_real && value->real != floor(value->real)) {
        buffer_printf(out, fabs(value->real) < 1e5 ? "%.6g" : "%.1f", value->real);
    } else {
        return false;
    }
    return true;
}

void append_readable(struct buffer *out, const struct datum *value, enum quantity quantity,
                     const struct output_style *style)
{
    if (value->type == DATUM_TEXT) {
        append_inert_text(out, value->bytes);
    } else if (!style->has_units || !append_with_units(out, value, quantity)) {
        append_exact(out, value);
    }
}

bool write_results(FILE *stream, struct buffer *text, struct error *error)
{
    size_t length = text->length;
    text->length = 0;
    if (length > 0 && (fwrite(text->data, 1, length, stream) != length || fflush(stream) != 0)) {
        return error_set_errno(error, "cannot write the results");
    }
    return true;
}

/* The second `name` becomes `name_2`, or the next such name that no other column has. */
static struct column *copy_with_distinct_names(const struct column *columns, size_t count)
{
    struct column *copy = xcalloc(count, sizeof *copy);
    struct text_map owners = {0};
    for (size_t i = 0; i < count; i++) {
        if (!text_map_get(&owners, text_of(columns[i].name))) {
            text_map_put(&owners, text_of(columns[i].name), &copy[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        char *name = xstrdup(columns[i].name);
        const struct column *owner = text_map_get(&owners, text_of(name));
        for (int suffix = 2; owner && owner != &copy[i]; suffix++) {
            free(name);
            name = xasprintf("%s_%d", columns[i].name, suffix);
            owner = text_map_get(&owners, text_of(name));
        }
        if (!owner) {
            text_map_put(&owners, text_of(name), &copy[i]);
        }
        copy[i] = (struct column){name, columns[i].quantity};
    }
    text_map_free(&owners, NULL);
    return copy;
}

static const struct format *format_of(const struct output *output)
{
    return output->style.own_format ? output->style.own_format : formats[output->style.format];
}

void output_begin(struct output *output, const struct column *columns, size_t count)
{
    const struct format *format = format_of(output);
    output->columns = copy_with_distinct_names(columns, count);
    output->column_count = count;
    output->row_count = 0;
    if (output->result_count > 0 && format->parts_results) {
        bool is_delimited = format == &csv_format || format == &tsv_format;
        buffer_append_string(&output->pending,
                             is_delimited && output->style.has_crlf ? "\r\n" : "\n");
    }
    if (format->begin) {
        format->begin(output);
    }
}

bool output_row(struct output *output, const struct datum *values, struct error *error)
{
    struct presentation *presentation = output->presentation;
    if (presentation && presentation->row_count++ >= presentation->row_limit &&
        presentation->row_limit > 0) {
        return true;
    }
    format_of(output)->row(output, values);
    output->row_count++;
    bool can_wait = output->pending.length < WRITE_STEP && !output->style.terminal.is_present;
    return can_wait || write_results(output->stream, &output->pending, error);
}

bool output_end(struct output *output, bool is_complete, struct error *error)
{
    const struct format *format = format_of(output);
    if (format->end) {
        format->end(output, is_complete);
    }
    struct error later_failure;
    bool written =
        write_results(output->stream, &output->pending, is_complete ? error : &later_failure);
    for (size_t i = 0; i < output->column_count; i++) {
        free((char *)output->columns[i].name);
    }
    free(output->columns);
    output->columns = NULL;
    buffer_free(&output->pending);
    buffer_free(&output->scratch);
    output->result_count++;
    return written && is_complete;
}
