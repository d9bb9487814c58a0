/*
 * Rows in, text out, in any format and in flat memory. Knows nothing of SQL.
 *
 *     struct output output = {.stream = stdout, .style = output_style_for(&settings, 1)};
 *     output_begin(&output, columns, count);
 *     output_row(&output, values, &error);      for each row
 *     output_end(&output, true, &error);        and then another result, if there is one
 */
#pragma once

#include <stdio.h>

#include "shell/terminal/display.h"
#include "shell/terminal/options.h"

enum output_format {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_JSON,
    FORMAT_NDJSON,
    FORMAT_MARKDOWN,
};

/* It ends with NULL. */
extern const char *const output_format_names[];

struct output_style {
    enum output_format format;
    struct terminal terminal;
    bool has_units;  /* in a table or Markdown, times are readable and reals are short */
    bool is_raw;     /* in CSV and TSV, text is exactly as stored, unless it goes to a terminal */
    bool has_crlf;   /* in CSV and TSV */
    bool has_blocks; /* bars may be drawn with Unicode's block characters */
    const struct format *own_format; /* if set, it takes the place of `format` */
};

/* What the options of every command that prints rows ask for. */
struct output_settings {
    struct choice format;
    struct choice units;
    bool raw;
    bool crlf;
};

extern const struct option_spec output_options[];

struct output_style output_style_for(const struct output_settings *settings, int fd);

/* What the numbers in a column measure. */
enum quantity {
    QUANTITY_PLAIN,
    QUANTITY_DURATION,
    QUANTITY_TIME,
};

struct column {
    const char *name;
    enum quantity quantity;
};

enum datum_type {
    DATUM_NULL,
    DATUM_INTEGER,
    DATUM_REAL,
    DATUM_TEXT,
    DATUM_BLOB,
};

struct datum {
    enum datum_type type;
    union {
        int64_t integer;
        double real;
        struct text bytes; /* of text or a blob */
    };
};

/* How a result that is known beforehand wants to be shown. */
struct presentation {
    uint64_t row_limit;      /* rows past it are counted, but not shown; 0 for no limit */
    const char *bar_column;  /* a table on a terminal draws its numbers as bars; may be NULL */
    double full_bar;         /* the number that fills a bar; 0 for the greatest */
    word_list spare_columns; /* which a narrow terminal can do without, the last first */

    /* What became of it: */
    uint64_t row_count;
    size_t hidden_count;    /* so many of the last spare columns were left out */
    uint64_t blank_columns; /* a bit for each spare column that was left out for being all NULL */
};

/* Tells standard error which columns with something to show were left out, if any were. */
void mention_hidden_columns(const struct presentation *shown);

/* Its owner sets the first two members, perhaps the third, and leaves the rest zero. */
struct output {
    FILE *stream;
    struct output_style style;
    struct presentation *presentation;
    uint64_t result_count; /* of those that have ended */

    /* From output_begin() to output_end(): */
    struct column *columns; /* a copy, in which no two names are the same */
    size_t column_count;
    uint64_t row_count;
    struct buffer pending; /* to be written */
    struct buffer scratch;
    struct table *table;
};

void output_begin(struct output *output, const struct column *columns, size_t count);
bool output_row(struct output *output, const struct datum *values, struct error *error);

/*
 * Always follows output_begin(). A result that failed part way is left visibly unfinished; then it
 * returns false, and `error` keeps its cause.
 */
bool output_end(struct output *output, bool is_complete, struct error *error);

/* Writes and flushes `text`, and empties it. */
bool write_results(FILE *stream, struct buffer *text, struct error *error);
