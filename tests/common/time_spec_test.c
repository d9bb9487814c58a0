#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/time_spec.h"

#define SECOND INT64_C(1000000000)
#define EASTERN "EST5EDT,M3.2.0,M11.1.0"

/* Two minutes from 2016-03-04T17:46:23Z. */
static const struct trace_span afternoon = {1457113583 * SECOND, 5231 * SECOND, 120 * SECOND, true};

static int64_t resolved(const char *text, const struct trace_span *span)
{
    struct error error;
    int64_t ts = -1;
    if (!time_spec_resolve(text, span, &ts, &error)) {
        fail_msg("%s", error.message);
    }
    assert_true(time_spec_check(text, &error));
    return ts;
}

static void assert_refused(const char *text, const struct trace_span *span, const char *cause)
{
    struct error error;
    int64_t ts;
    assert_false(time_spec_resolve(text, span, &ts, &error));
    if (!strstr(error.message, cause)) {
        fail_msg("'%s' is not in: %s", cause, error.message);
    }
}

static void every_form_is_exact(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t ts;
    } cases[] = {
        {"0", 0},
        {"1500000", 1500000},
        {"1.5s", 1500000000},
        {".25s", 250000000},
        {"120ms", 120000000},
        {"40us", 40000},
        {"40\u00b5s", 40000},
        {" 1.50 ms ", 1500000},
        {"1m30s", 90 * SECOND},
        {"0.025h", 90 * SECOND},
        {"119.999999999s", 120 * SECOND - 1},
        {"2m", 120 * SECOND},
        {"-2s", 118 * SECOND},
        {"-0s", 120 * SECOND},
        {"@5231.004211", 4211000},
        {"@[ 5231.004211]", 4211000},
        {"2016-03-04T17:46:23.001Z", 1000000},
        {"2016-03-04 17:46:23.000000001Z", 1},
        {"2016-03-04T23:16:24+05:30", SECOND},
        {"2016-03-04 09:46:24 -0800", SECOND},
        {"2016-03-04 12:47", 37 * SECOND},
        {"12:46:23.001", 1000000},
        {"[12:46:23.001000002]", 1000002},
        {"[2016-03-04 12:46:23.5]", 500000000},
        {"17:46:24Z", SECOND},
    };
    setenv("TZ", EASTERN, 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(resolved(cases[i].text, &afternoon), cases[i].ts);
    }
}

static void malformed_times_name_their_fault(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "expected a form"},
        {"soon", "expected a form"},
        {"--2s", "expected a form"},
        {"1s1m", "expected a form"},
        {"1 500", "needs a unit"},
        {"[12:46:23", "expected a form"},
        {"12:46.5", "expected a form"},
        {"1.5", "needs a unit"},
        {"1,5s", "with a point"},
        {"1,500,000", "no commas"},
        {"1m30", "needs a unit"},
        {"3days", "needs a unit"},
        {"0.5ns", "finer"},
        {"1.0000000001s", "finer"},
        {"9223372036854775808", "too large"},
        {"9223372037s", "too large"},
        {"2562047h48m", "too large"},
        {"@99999999999", "too large"},
        {"2015-02-29T00:00:00Z", "no such date"},
        {"24:00:00", "no such time"},
        {"12:00:00+25", "no such offset"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_false(time_spec_check(cases[i][0], &error));
        assert_refused(cases[i][0], &afternoon, cases[i][1]);
    }
}

static void a_time_outside_gets_the_span_in_its_own_form(void **state)
{
    (void)state;
    setenv("TZ", EASTERN, 1);
    assert_refused("120000000001", &afternoon, "from 0 to 120.000000000s");
    assert_refused("-121s", &afternoon, "from 0 to 120.000000000s");
    assert_refused("@1", &afternoon, "from @5231.000000000 to @5351.000000000");
    assert_refused("17:46:24", &afternoon, "from 2016-03-04 12:46:23.000000000-0500 to");
    assert_refused("9999-01-01T00:00:00Z", &afternoon, "outside the trace");
    assert_refused("00:00:01", &(struct trace_span){.dur = 9 * SECOND}, "has no date");
}

static void a_time_of_day_finds_its_day(void **state)
{
    (void)state;
    setenv("TZ", EASTERN, 1);
    /* From 23:59:50 local time. */
    struct trace_span night = {1457153990 * SECOND, 0, 20 * SECOND, true};
    assert_int_equal(resolved("23:59:55", &night), 5 * SECOND);
    assert_int_equal(resolved("00:00:05", &night), 15 * SECOND);
    night.dur = 86420 * SECOND;
    assert_refused("00:00:05", &night, "more than once");

    /* From 01:00 summer time on 2016-11-06, when the hour that follows is lived twice. */
    struct trace_span autumn = {1478408400 * SECOND, 0, 7200 * SECOND, true};
    assert_refused("01:30:00", &autumn, "more than once");
    assert_int_equal(resolved("01:30:00-05:00", &autumn), 5400 * SECOND);
    autumn.start_ns += 3600 * SECOND;
    assert_int_equal(resolved("01:30:00", &autumn), 1800 * SECOND);
}

static void each_zone_has_its_own_wall_clock(void **state)
{
    (void)state;
    static const char lord_howe[] = "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0";
    /* Each trace lasts two hours. */
    static const struct {
        const char *zone;
        int64_t start_seconds;
        const char *text;
        int64_t seconds; /* from the start, unless there is a refusal */
        const char *refusal;
    } cases[] = {
        {"IST-5:30", 1457113583, "23:16:24", .seconds = 1},
        {"IST-5:30", 1457113583, "2016-03-05 00:00", .seconds = 2617},
        {"<+0545>-5:45", 1457113583, "23:31:24", .seconds = 1},
        {"NST3:30", 1457113583, "14:16:24", .seconds = 1},
        {"<+14>-14", 1457113583, "2016-03-05 07:46:24", .seconds = 1},
        {"", 1457113583, "17:46:24", .seconds = 1},
        /* From 01:00 on 2016-03-13, an hour before 02:00 becomes 03:00. */
        {EASTERN, 1457848800, "01:59:59", .seconds = 3599},
        {EASTERN, 1457848800, "03:00:00", .seconds = 3600},
        {EASTERN, 1457848800, "02:30:00", .refusal = "clocks went forward"},
        {EASTERN, 1457848800, "2016-03-13 02:00", .refusal = "clocks went forward"},
        {EASTERN, 1457848800, "02:30:00-05:00", .seconds = 5400},
        {EASTERN, 1457113583, "2016-03-13 02:30", .refusal = "outside the trace"},
        /* From 01:00 on 2016-04-03, an hour before 02:00 becomes 01:30. */
        {lord_howe, 1459605600, "01:15", .seconds = 900},
        {lord_howe, 1459605600, "01:45", .refusal = "more than once"},
        {lord_howe, 1459605600, "02:00", .seconds = 5400},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        setenv("TZ", cases[i].zone, 1);
        const struct trace_span span = {cases[i].start_seconds * SECOND, 0, 7200 * SECOND, true};
        if (cases[i].refusal) {
            assert_refused(cases[i].text, &span, cases[i].refusal);
        } else {
            assert_int_equal(resolved(cases[i].text, &span), cases[i].seconds * SECOND);
        }
    }
}

static void durations_have_three_digits(void **state)
{
    (void)state;
    assert_string_equal(duration_format(0).text, "0 ns");
    assert_string_equal(duration_format(999).text, "999 ns");
    assert_string_equal(duration_format(1500000).text, "1.50 ms");
    assert_string_equal(duration_format(-12345).text, "-12.3 us");
    assert_string_equal(duration_format(9996).text, "10.0 us");
    assert_string_equal(duration_format(999600).text, "1.00 ms");
    assert_string_equal(duration_format(1000 * SECOND).text, "16m 40s");
    assert_string_equal(duration_format(3600 * SECOND - 1).text, "1h 00m");
    assert_string_equal(duration_format(INT64_MIN).text, "-2562047h 47m");
}

static void what_is_printed_reads_back(void **state)
{
    (void)state;
    assert_string_equal(wall_time_format(-1).text, "1969-12-31T23:59:59.999999999Z");
    const struct trace_span all_time = {0, 0, INT64_MAX, true};
    uint64_t seed = 7;
    for (int i = 0; i < 2000; i++) {
        int64_t ns = (int64_t)(random_next(&seed) >> (2 + random_below(&seed, 60)));
        assert_int_equal(resolved(wall_time_format(ns).text, &all_time), ns);
        assert_int_equal(resolved(ts_format(ns).text, &all_time), ns);
        struct error error;
        int64_t rounded;
        assert_true(duration_parse(duration_format(ns).text, &rounded, &error));
        assert_true(llabs(rounded - ns) <= ns / 100);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_is_exact),
        cmocka_unit_test(malformed_times_name_their_fault),
        cmocka_unit_test(a_time_outside_gets_the_span_in_its_own_form),
        cmocka_unit_test(a_time_of_day_finds_its_day),
        cmocka_unit_test(each_zone_has_its_own_wall_clock),
        cmocka_unit_test(durations_have_three_digits),
        cmocka_unit_test(what_is_printed_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
