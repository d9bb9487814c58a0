#include "tests/support/database.h"

#include <math.h>
#include <stdlib.h>

#include "shell/indexing/progress.h"
#include "shell/output/output.h"
#include "shell/sql/quantity.h"

#define NONE ((struct datum){.type = DATUM_NULL})
#define INTEGER(number) ((struct datum){DATUM_INTEGER, .integer = (number)})
#define REAL(number) ((struct datum){DATUM_REAL, .real = (number)})
#define TEXT(literal) ((struct datum){DATUM_TEXT, .bytes = {literal, sizeof(literal) - 1}})
#define BLOB(literal) ((struct datum){DATUM_BLOB, .bytes = {literal, sizeof(literal) - 1}})

#define PIPED(name) ((struct output_style){.format = (name)})
#define ON_TERMINAL(name, columns) \
    ((struct output_style){(name), {.is_present = true, .width = (columns)}, .has_units = true})

/* `names` are parted by commas, and the values fill the rows in turn. */
#define render(style, names, ...)                              \
    render_values(style, names, (struct datum[]){__VA_ARGS__}, \
                  COUNT_OF(((struct datum[]){__VA_ARGS__})))

static const char *render_values(struct output_style style, const char *names,
                                 const struct datum *values, size_t value_count)
{
    struct column columns[16];
    size_t count = 0;
    for (char *rest = (char *)formatted("%s", names); rest;) {
        columns[count++].name = strsep(&rest, ",");
    }
    infer_quantities("", columns, count);

    char *text;
    size_t length;
    struct output output = {.stream = open_memstream(&text, &length), .style = style};
    struct error error;
    output_begin(&output, columns, count);
    for (size_t i = 0; i < value_count; i += count) {
        assert_true(output_row(&output, values + i, &error));
    }
    assert_true(output_end(&output, true, &error));
    fclose(output.stream);
    const char *kept = formatted("%s", text);
    free(text);
    return kept;
}

static void csv_quotes_what_needs_it(void **state)
{
    (void)state;
    assert_string_equal(render(PIPED(FORMAT_CSV), "a,b", NONE, TEXT(""), TEXT("x,y"), TEXT("q\"\n"),
                               REAL(0.1), BLOB("\0\xff"), TEXT("a\\xff"), TEXT("a\xff")),
                        "a,b\n,\"\"\n\"x,y\",\"q\"\"\n\"\n0.1,00ff\na\\xff,a\\xff\n");
    struct output_style crlf = {FORMAT_CSV, .has_crlf = true};
    assert_string_equal(render(crlf, "a", INTEGER(1)), "a\r\n1\r\n");
}

static void tsv_escapes_its_separators(void **state)
{
    (void)state;
    assert_string_equal(render(PIPED(FORMAT_TSV), "a,b", TEXT("1\t2\n3\\4\r"), NONE),
                        "a\tb\n1\\t2\\n3\\\\4\\r\t\n");
}

static void formulas_are_guarded_and_numbers_are_not(void **state)
{
    (void)state;
    assert_string_equal(render(PIPED(FORMAT_CSV), "=a", TEXT("=1+1"), TEXT("@x"), TEXT(" +x"),
                               TEXT("-2+3"), TEXT("-2.5"), INTEGER(-2), REAL(-1e-9)),
                        "'=a\n'=1+1\n'@x\n' +x\n'-2+3\n-2.5\n-2\n-1e-09\n");
    assert_string_equal(render(PIPED(FORMAT_TSV), "a", TEXT("\"=1\"")), "a\n'\"=1\"\n");
    struct output_style raw = {FORMAT_CSV, .is_raw = true};
    assert_string_equal(render(raw, "a", TEXT("=1\xff\033")), "a\n=1\xff\033\n");
}

static void json_is_valid_and_exact(void **state)
{
    (void)state;
    assert_string_equal(
        render(PIPED(FORMAT_JSON), "a,a,a_2", INTEGER(INT64_MIN), REAL(0.1 + 0.2), REAL(-INFINITY),
               TEXT("{\"\0\xff"), BLOB("\x01"), NONE),
        "[{\"a\":-9223372036854775808,\"a_3\":0.30000000000000004,\"a_2\":-9e999},\n"
        " {\"a\":\"{\\\"\\u0000\\\\xff\",\"a_3\":\"01\",\"a_2\":null}]\n");
    assert_string_equal(render_values(PIPED(FORMAT_JSON), "a", NULL, 0), "[]\n");
    assert_string_equal(render(PIPED(FORMAT_NDJSON), "a", REAL(2), TEXT("é")),
                        "{\"a\":2.0}\n{\"a\":\"é\"}\n");
}

static void markdown_holds_no_markup(void **state)
{
    (void)state;
    assert_string_equal(render(PIPED(FORMAT_MARKDOWN), "n,thread_name", INTEGER(1),
                               TEXT("a|<b>&\n"), NONE, TEXT("![x](http://y) _z_ www.w")),
                        "| n | thread_name |\n| ---: | --- |\n| 1 | a\\|&lt;b&gt;&amp;\\\\n |\n"
                        "| *NULL* | !\\[x\\](http\\://y) \\_z\\_ www\\.w |\n");
}

static void no_format_can_drive_a_terminal(void **state)
{
    (void)state;
    /* An escape, a C1 control, an override and its end, and a lone C1 byte. */
    struct datum hostile = TEXT("\033[2J\xc2\x9b\xe2\x80\xae\xe2\x80\xac\x9b");
    for (enum output_format format = FORMAT_TABLE; format <= FORMAT_MARKDOWN; format++) {
        struct output_style style = ON_TERMINAL(format, 80);
        style.is_raw = true;
        const char *text = render(style, "\033a", hostile);
        expect_contains(text, "u202e");
        for (; *text; text++) {
            assert_true(*text == '\n' || (*text >= ' ' && *text <= '~'));
        }
    }
    assert_string_equal(render(PIPED(FORMAT_TABLE), "a", TEXT("\033\t")), "a\n------\n\\x1b\\t\n");
}

static void a_table_aligns_and_has_units(void **state)
{
    (void)state;
    assert_string_equal(render(ON_TERMINAL(FORMAT_TABLE, 80), "name,ts,dur,share", TEXT("世界"),
                               INTEGER(1000000001), INTEGER(1500000), REAL(1.0 / 3), TEXT("NULL"),
                               INTEGER(-5), NONE, REAL(2)),
                        "name              ts      dur     share\n"
                        "------  ------------  -------  --------\n"
                        "世界    1.000000001s  1.50 ms  0.333333\n"
                        "'NULL'            -5     NULL       2.0\n");
    assert_string_equal(render(PIPED(FORMAT_TABLE), "dur", INTEGER(1500000)),
                        "    dur\n-------\n1500000\n");
}

static void a_wide_table_wraps_and_then_becomes_records(void **state)
{
    (void)state;
    struct datum path = TEXT("/a/long/path/to/some/file");
    assert_string_equal(render(ON_TERMINAL(FORMAT_TABLE, 24), "path,n", path, INTEGER(1234)),
                        "path                   n\n"
                        "------------------  ----\n"
                        "/a/long/path/to/so  1234\n"
                        "me/file\n");
    assert_string_equal(
        render(ON_TERMINAL(FORMAT_TABLE, 20), "path,n", path, INTEGER(1234), NONE, NONE),
        "path  /a/long/path/t\n      o/some/file\nn     1234\n\npath  NULL\nn     NULL\n");
}

static void a_late_wide_number_gets_a_new_header(void **state)
{
    (void)state;
    static struct datum values[1001];
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        values[i] = INTEGER(i < 1000 ? 7 : 12345);
    }
    const char *text = render_values(PIPED(FORMAT_TABLE), "n", values, COUNT_OF(values));
    assert_true(starts_with(text, "n\n-\n7\n"));
    expect_contains(text, "7\n\n    n\n-----\n12345\n");
}

static void tables_fit_any_width_and_lose_nothing(void **state)
{
    (void)state;
    static const char *const pieces[] = {"#", "世", "e\u0301", " ", ",", "\n"};
    uint64_t seed = 3;
    for (int round = 0; round < 300; round++) {
        struct datum values[12];
        size_t marks = 0;
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            struct buffer text = {0};
            for (uint64_t left = random_below(&seed, 60); left > 0; left--) {
                uint64_t piece = random_below(&seed, COUNT_OF(pieces));
                marks += piece == 0;
                buffer_append_string(&text, pieces[piece]);
            }
            values[i] =
                (struct datum){DATUM_TEXT, .bytes = text_of(formatted("%s", buffer_string(&text)))};
            buffer_free(&text);
        }
        size_t width = 10 + random_below(&seed, 120);
        const char *at = render_values(ON_TERMINAL(FORMAT_TABLE, width), "a,b,a_rather_long_name",
                                       values, COUNT_OF(values));
        for (const char *line = at; *at; at++) {
            marks -= *at == '#';
            if (*at == '\n') {
                assert_in_range(display_width((struct text){line, (size_t)(at - line)}), 0, width);
                line = at + 1;
            }
        }
        assert_int_equal(marks, 0);
    }
}

static void quantities_follow_the_expression(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        enum quantity quantity;
        const char *sql;
    } cases[] = {
        {"cpu_dur", QUANTITY_DURATION, "SELECT t.cpu_dur FROM threads t"},
        {"latency", QUANTITY_DURATION, "SELECT DISTINCT latency FROM wakeups"},
        {"MAX(x.dur)", QUANTITY_DURATION, ""},
        {"percentile(dur, 99)", QUANTITY_DURATION, ""},
        {"max(ts) - min(ts)", QUANTITY_DURATION, ""},
        {"sum(dur) / count(*)", QUANTITY_DURATION, ""},
        {"ts - lag(ts) OVER (ORDER BY ts)", QUANTITY_DURATION, ""},
        {"total", QUANTITY_DURATION, "SELECT name, sum(dur) AS total FROM syscalls"},
        {"in all", QUANTITY_DURATION, "SELECT sum(d) \"in all\" FROM (SELECT dur d FROM spans)"},
        {"gap_dur", QUANTITY_DURATION, "SELECT b - a AS gap_dur FROM pairs"},
        {"since", QUANTITY_TIME, ""},
        {"ts + dur", QUANTITY_TIME, ""},
        {"ts - ts % 1000", QUANTITY_TIME, ""},
        {"count(*) % 2", QUANTITY_PLAIN, ""},
        {"min(start_ts)", QUANTITY_TIME, ""},
        {"events", QUANTITY_PLAIN, ""},
        {"count(dur)", QUANTITY_PLAIN, ""},
        {"sum(ts)", QUANTITY_PLAIN, ""},
        {"sum(dur > 5)", QUANTITY_PLAIN, ""},
        {"sum(dur IS NULL)", QUANTITY_PLAIN, ""},
        {"sum(dur) / max(dur)", QUANTITY_PLAIN, ""},
        {"100.0 * running_dur / dur", QUANTITY_PLAIN, ""},
        {"dur", QUANTITY_PLAIN, "SELECT dur / 1e6 AS dur FROM syscalls"},
        {"n_dur", QUANTITY_PLAIN, "SELECT count(dur) n_dur FROM syscalls"},
        {"max(dur)", QUANTITY_PLAIN,
         "WITH m AS (SELECT dur / 1000 dur FROM x) SELECT max(dur) FROM m"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct column column = {cases[i].name, QUANTITY_PLAIN};
        infer_quantities(cases[i].sql, &column, 1);
        if (column.quantity != cases[i].quantity) {
            fail_msg("%s is quantity %d", column.name, column.quantity);
        }
    }
}

static void the_progress_line_fits(void **state)
{
    (void)state;
    struct index_progress progress = {.fraction = 0.25, .events = 5000000};
    struct buffer line = {0};
    progress_append_line(&line, &progress, 2000000000, 56);
    assert_string_equal(buffer_string(&line), "[===         ]  25%  2.50 M events/s  6s left");
    for (size_t width = 0; width < 100; width++) {
        line.length = 0;
        progress_append_line(&line, &progress, INT64_C(900000000000), width);
        assert_in_range(line.length, 0, width);
    }
    buffer_free(&line);
    assert_string_equal(count_format(-1234567).text, "-1,234,567");
    assert_string_equal(size_format(999600).text, "1.00 MB");
    assert_string_equal(rate_format(284).text, "284 events/s");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_quotes_what_needs_it),
        cmocka_unit_test(tsv_escapes_its_separators),
        cmocka_unit_test(formulas_are_guarded_and_numbers_are_not),
        cmocka_unit_test(json_is_valid_and_exact),
        cmocka_unit_test(markdown_holds_no_markup),
        cmocka_unit_test(no_format_can_drive_a_terminal),
        cmocka_unit_test(a_table_aligns_and_has_units),
        cmocka_unit_test(a_wide_table_wraps_and_then_becomes_records),
        cmocka_unit_test(a_late_wide_number_gets_a_new_header),
        cmocka_unit_test(tables_fit_any_width_and_lose_nothing),
        cmocka_unit_test(quantities_follow_the_expression),
        cmocka_unit_test(the_progress_line_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
