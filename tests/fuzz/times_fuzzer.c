/* Typed times and lengths, in zones and traces chosen by the first byte. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/time_spec.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/database.h"

#define SECOND INT64_C(1000000000)

static const char *const zones[] = {"UTC0", "EST5EDT,M3.2.0,M11.1.0", "<+14>-14",
                                    "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0"};

static const struct trace_span spans[] = {
    {1457113583 * SECOND, 5231 * SECOND, 120 * SECOND, true},
    {1457848800 * SECOND, 0, 7200 * SECOND, true}, /* the clocks go forward */
    {1478408400 * SECOND, 0, 7200 * SECOND, true}, /* and back */
    {5231 * SECOND, 5231 * SECOND, 9 * SECOND, false},
    {0, 0, INT64_MAX, true},
    {INT64_MIN, INT64_MIN, INT64_MAX, true},
    {INT64_MAX, INT64_MAX, INT64_MAX, true},
    {0, 0, 0, true},
};

void fuzz_make_seeds(void)
{
    static const char *const seeds[] = {
        "1500000",   "1m30.5s",       " -2 sec ",
        "40\u00b5s", "@[ 5231.0042]", "2016-03-04T17:46:23.001Z",
        "17:47 UTC", "[17:46:24,5]",  "2016-03-04 23:16:24+05:30",
    };
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        fuzz_add_seed(text_of(formatted(" %s", seeds[i])));
    }
}

static void check_reads_back(const char *text, const struct trace_span *span, int64_t ts)
{
    struct error error;
    int64_t again = -1;
    fuzz_check(time_spec_resolve(text, span, &again, &error) && again == ts);
}

static void check_length(const char *text)
{
    struct error error;
    int64_t ns = 0;
    int64_t rounded = 0;
    if (duration_parse(text, &ns, &error)) {
        fuzz_check(ns >= 0 && time_spec_check(text, &error));
        fuzz_check(duration_parse(duration_format(ns).text, &rounded, &error));
        fuzz_check(llabs(rounded - ns) <= ns / 100);
    }
}

bool fuzz_try(struct text input)
{
    if (input.length == 0) {
        return false;
    }
    uint8_t choice = (uint8_t)input.data[0];
    const struct trace_span *span = &spans[choice % COUNT_OF(spans)];
    setenv("TZ", zones[choice / COUNT_OF(spans) % COUNT_OF(zones)], 1);
    char *text = xstrndup(input.data + 1, input.length - 1);
    struct error error;
    int64_t ts = 0;
    int64_t epoch_ns = 0;
    bool is_inside = time_spec_resolve(text, span, &ts, &error);
    if (is_inside) {
        fuzz_check(time_spec_check(text, &error) && ts >= 0 && ts <= span->dur);
        check_reads_back(ts_format(ts).text, span, ts);
    }
    if (is_inside && span->has_epoch && !__builtin_add_overflow(span->start_ns, ts, &epoch_ns)) {
        check_reads_back(wall_time_format(epoch_ns).text, span, ts);
    }
    check_length(text);
    free(text);
    return is_inside;
}
