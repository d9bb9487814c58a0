/*
 * An aligned table. Rows are held a page at a time to size the columns, and the header is repeated
 * where a later page needs another layout. Nothing is cut off: on a terminal long text wraps in
 * its column, and where even that cannot fit, each row is a record with a line per column. A
 * presentation may name columns to leave out first, and have bars drawn in the room that is left.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "shell/output/bar.h"
#include "shell/output/formats.h"
#include "shell/terminal/message.h"

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define PLAIN "\033[0m"

enum {
    PAGE_ROWS = 1000,
    PAGE_BYTES = 1 << 20,
    GAP = 2,
    NARROWEST_WRAP = 16, /* a thread's name fits */
    EASY_WRAP = 32,      /* spare columns go before text is wrapped tighter than this */
    NARROWEST_BAR = 5,
    WIDEST_BAR = 50,
    WIDEST_PADDING = 200, /* off a terminal, a longer cell overruns its column */
};

struct cell {
    size_t offset; /* in the page's text */
    size_t length;
    double number; /* 0 if it is none */
    bool is_null;
};

struct table_column {
    struct buffer name;
    size_t wanted; /* to show the name and every cell whole */
    size_t needed; /* by what must not wrap */
    size_t width;
    bool has_numbers;
    bool has_text;
    bool is_right_aligned;
    bool is_hidden;
    double greatest;

    /* Of the row being printed: */
    struct text rest;
    const char *emphasis;
    double number;
};

struct table {
    struct table_column *columns;
    ARRAY(struct cell) cells;
    struct buffer text;
    uint64_t rows_printed;
    bool has_header;
    bool shows_records;
    struct table_column *bar_column; /* NULL if no bars are drawn */
    size_t bar_width;
    double full_bar;
};

static void begin_table(struct output *output)
{
    struct table *table = output->table = xcalloc(1, sizeof *table);
    table->columns = xcalloc(output->column_count, sizeof *table->columns);
    for (size_t i = 0; i < output->column_count; i++) {
        struct table_column *column = &table->columns[i];
        append_inert_text(&column->name, text_of(output->columns[i].name));
        column->wanted = display_width(text_in(&column->name));
    }
}

static size_t width_under(const struct table_column *column, size_t limit)
{
    return MAX(MIN(column->wanted, limit), column->needed);
}

static size_t total_width_under(const struct output *output, size_t limit)
{
    size_t total = 0;
    for (size_t i = 0; i < output->column_count; i++) {
        const struct table_column *column = &output->table->columns[i];
        total += column->is_hidden ? 0 : GAP + width_under(column, limit);
    }
    return total - GAP;
}

static struct table_column *column_named(const struct output *output, const char *name)
{
    for (size_t i = 0; name && i < output->column_count; i++) {
        if (strcmp(output->columns[i].name, name) == 0) {
            return &output->table->columns[i];
        }
    }
    return NULL;
}

/* Only if the first page is the whole result is it known that a column has nothing to show. */
static void hide_blank_columns(struct output *output)
{
    struct presentation *presentation = output->presentation;
    for (size_t i = 0; i < presentation->spare_columns.count; i++) {
        struct table_column *column = column_named(output, presentation->spare_columns.items[i]);
        if (column && !column->has_numbers && !column->has_text) {
            column->is_hidden = true;
            presentation->blank_columns |= UINT64_C(1) << i;
        }
    }
}

/* Returns whether it hid any. */
static bool hide_spare_columns(struct output *output)
{
    struct presentation *presentation = output->presentation;
    const word_list *spare = &presentation->spare_columns;
    size_t hidden_before = presentation->hidden_count;
    while (presentation->hidden_count < spare->count &&
           total_width_under(output, EASY_WRAP) > output->style.terminal.width) {
        struct table_column *column =
            column_named(output, spare->items[spare->count - ++presentation->hidden_count]);
        if (column) {
            column->is_hidden = true;
        }
    }
    return presentation->hidden_count > hidden_before;
}

/* Returns whether the scale changed. */
static bool scale_bars(struct output *output, size_t taken_width)
{
    struct table *table = output->table;
    size_t room = output->style.terminal.width;
    table->bar_column = taken_width + GAP + NARROWEST_BAR <= room
                            ? column_named(output, output->presentation->bar_column)
                            : NULL;
    if (!table->bar_column) {
        return false;
    }
    double full_before = table->full_bar;
    table->bar_width = MIN(room - taken_width - GAP, WIDEST_BAR);
    table->full_bar = MAX(output->presentation->full_bar, table->bar_column->greatest);
    return table->full_bar != full_before;
}

/* Narrows the widest columns first. Returns whether the layout changed. */
static bool lay_out(struct output *output)
{
    struct table *table = output->table;
    size_t room = output->style.terminal.width;
    bool is_presented = room && output->presentation;
    bool changed = is_presented && hide_spare_columns(output);
    size_t limit = room ? room : WIDEST_PADDING;
    while (room && limit > NARROWEST_WRAP && total_width_under(output, limit) > room) {
        limit--;
    }
    table->shows_records = room && total_width_under(output, limit) > room;
    changed |= is_presented && scale_bars(output, total_width_under(output, limit));
    for (size_t i = 0; i < output->column_count; i++) {
        struct table_column *column = &table->columns[i];
        size_t width = width_under(column, limit);
        bool is_right_aligned = column->has_numbers && !column->has_text;
        changed |= width != column->width || is_right_aligned != column->is_right_aligned;
        column->width = width;
        column->is_right_aligned = is_right_aligned;
    }
    return changed;
}

static void append_emphasised(struct output *output, struct text text, const char *emphasis)
{
    bool is_styled = emphasis && output->style.terminal.has_styles;
    buffer_append_string(&output->pending, is_styled ? emphasis : "");
    buffer_append(&output->pending, text.data, text.length);
    buffer_append_string(&output->pending, is_styled ? PLAIN : "");
}

/* Only the first line of a row has one. */
static void print_bar(struct output *output, size_t blanks)
{
    const struct table *table = output->table;
    if (table->bar_column && table->bar_column->number > 0) {
        append_repeated(&output->pending, ' ', blanks);
        append_bar(&output->pending, table->bar_column->number / table->full_bar, table->bar_width,
                   output->style.has_blocks);
        table->bar_column->number = 0;
    }
}

/* Prints what fits of each column's `rest`. Returns whether any is left. */
static bool print_line(struct output *output)
{
    bool has_more = false;
    size_t blanks = 0; /* held back, so that no line ends in them */
    for (size_t i = 0; i < output->column_count; i++) {
        struct table_column *column = &output->table->columns[i];
        if (column->is_hidden) {
            continue;
        }
        struct text part =
            take_line(&column->rest, output->style.terminal.width ? column->width : SIZE_MAX);
        size_t padding = column->width - MIN(display_width(part), column->width);
        blanks += column->is_right_aligned ? padding : 0;
        if (part.length > 0) {
            append_repeated(&output->pending, ' ', blanks);
            append_emphasised(output, part, column->emphasis);
            blanks = 0;
        }
        blanks += GAP + (column->is_right_aligned ? 0 : padding);
        has_more |= column->rest.length > 0;
    }
    print_bar(output, blanks);
    buffer_append_char(&output->pending, '\n');
    return has_more;
}

static void print_wrapped(struct output *output)
{
    for (bool has_more = true; has_more;) {
        has_more = print_line(output);
    }
}

static void print_header(struct output *output)
{
    struct table *table = output->table;
    append_repeated(&output->pending, '\n', table->rows_printed > 0);
    struct buffer *rule = fresh_scratch(output);
    for (size_t i = 0; i < output->column_count; i++) {
        struct table_column *column = &table->columns[i];
        column->rest = text_in(&column->name);
        column->emphasis = BOLD;
        column->number = 0;
        if (!column->is_hidden) {
            append_repeated(rule, ' ', rule->length > 0 ? GAP : 0);
            append_repeated(rule, '-', column->width);
        }
    }
    print_wrapped(output);
    append_emphasised(output, text_in(rule), FAINT);
    buffer_append_char(&output->pending, '\n');
}

/* Prints each column's name beside its `rest`. */
static void print_record(struct output *output)
{
    struct table *table = output->table;
    size_t room = MAX(output->style.terminal.width, 2 * GAP + 2);
    size_t name_width = 0;
    for (size_t i = 0; i < output->column_count; i++) {
        name_width = MAX(name_width, display_width(text_in(&table->columns[i].name)));
    }
    name_width = MIN(name_width, room / 2 - GAP);
    append_repeated(&output->pending, '\n', table->rows_printed > 0);
    for (size_t i = 0; i < output->column_count; i++) {
        struct table_column *column = &table->columns[i];
        struct text name = text_in(&column->name);
        while (!column->is_hidden && (name.length > 0 || column->rest.length > 0)) {
            struct text label = take_line(&name, name_width);
            struct text part = take_line(&column->rest, room - name_width - GAP);
            append_emphasised(output, label, BOLD);
            if (part.length > 0) {
                append_repeated(&output->pending, ' ', name_width + GAP - display_width(label));
                append_emphasised(output, part, column->emphasis);
            }
            buffer_append_char(&output->pending, '\n');
        }
    }
}

static void print_page(struct output *output)
{
    struct table *table = output->table;
    bool changed = lay_out(output);
    if (!table->shows_records && (changed || !table->has_header)) {
        print_header(output);
    }
    table->has_header = !table->shows_records;
    const char *text = buffer_string(&table->text);
    for (size_t next = 0; next < table->cells.count; table->rows_printed++) {
        for (size_t i = 0; i < output->column_count; i++) {
            const struct cell *cell = &table->cells.items[next++];
            table->columns[i].rest = (struct text){text + cell->offset, cell->length};
            table->columns[i].emphasis = cell->is_null ? FAINT : NULL;
            table->columns[i].number = cell->number;
        }
        (table->shows_records ? print_record : print_wrapped)(output);
    }
    table->cells.count = 0;
    table->text.length = 0;
}

static void add_cell(struct output *output, size_t index, const struct datum *value)
{
    struct table *table = output->table;
    size_t offset = table->text.length;
    if (value->type == DATUM_NULL) {
        buffer_append_string(&table->text, "NULL");
    } else if (value->type == DATUM_TEXT && value->bytes.length == strlen("NULL") &&
               memcmp(value->bytes.data, "NULL", value->bytes.length) == 0) {
        buffer_append_string(&table->text, "'NULL'");
    } else {
        append_readable(&table->text, value, output->columns[index].quantity, &output->style);
    }
    size_t length = table->text.length - offset;
    double number = value->type == DATUM_INTEGER ? (double)value->integer : 0;
    number = value->type == DATUM_REAL ? value->real : number;
    *ARRAY_ADD(table->cells) = (struct cell){offset, length, number, value->type == DATUM_NULL};

    struct table_column *column = &table->columns[index];
    size_t width = display_width((struct text){buffer_string(&table->text) + offset, length});
    column->wanted = MAX(column->wanted, width);
    column->needed = MAX(column->needed, is_number(value) ? width : 0);
    column->greatest = MAX(column->greatest, number);
    column->has_numbers |= is_number(value);
    column->has_text |= !is_number(value) && value->type != DATUM_NULL;
}

static void add_row(struct output *output, const struct datum *values)
{
    for (size_t i = 0; i < output->column_count; i++) {
        add_cell(output, i, &values[i]);
    }
    const struct table *table = output->table;
    if (table->cells.count >= PAGE_ROWS * output->column_count ||
        table->text.length >= PAGE_BYTES) {
        print_page(output);
    }
}

static void end_table(struct output *output, bool is_complete)
{
    struct table *table = output->table;
    /* Whoever presents a result says in words that it is empty. */
    bool is_shown = output->row_count > 0 || !output->presentation;
    if (output->presentation && table->rows_printed == 0) {
        hide_blank_columns(output);
    }
    if (is_shown) {
        print_page(output);
    }
    if (is_shown && is_complete && output->row_count == 0 && output->style.terminal.is_present) {
        append_emphasised(output, text_of("(no rows)"), FAINT);
        buffer_append_char(&output->pending, '\n');
    }
    for (size_t i = 0; i < output->column_count; i++) {
        buffer_free(&table->columns[i].name);
    }
    free(table->columns);
    free(table->cells.items);
    buffer_free(&table->text);
    free(table);
    output->table = NULL;
}

const struct format table_format = {begin_table, add_row, end_table, true};

void mention_hidden_columns(const struct presentation *shown)
{
    struct buffer names = {0};
    const word_list *spare = &shown->spare_columns;
    for (size_t i = spare->count - shown->hidden_count; i < spare->count; i++) {
        if (!(shown->blank_columns >> i & 1)) {
            buffer_printf(&names, "%s%s", names.length ? ", " : "", spare->items[i]);
        }
    }
    if (names.length > 0) {
        print_message("a wider terminal would also show %s", buffer_string(&names));
    }
    buffer_free(&names);
}
