#include "queries/helpers/internal.h"

#include <math.h>

/* Any NULL among the arguments gives NULL, which is what a result is until it is set. */
static bool has_null(int count, sqlite3_value **arguments)
{
    for (int i = 0; i < count; i++) {
        if (sqlite3_value_type(arguments[i]) == SQLITE_NULL) {
            return true;
        }
    }
    return false;
}

void give_error(sqlite3_context *context, const struct error *error)
{
    sqlite3_result_error(context, error->message, -1);
    sqlite3_result_error_code(context, failure_code(sqlite3_context_db_handle(context)));
}

static bool read_number(sqlite3_context *context, sqlite3_value *value)
{
    int type = sqlite3_value_numeric_type(value);
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT && type != SQLITE_NULL) {
        struct error error;
        error_set(&error, "'%.80s' is not a number", sqlite3_value_text(value));
        give_error(context, &error);
    }
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static int64_t rounded(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_INTEGER
               ? sqlite3_value_int64(value)
               : llround(fmin(fmax(sqlite3_value_double(value), -9e18), 9e18));
}

static void to_ts(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct helpers *helpers = sqlite3_user_data(context);
    struct error error;
    int64_t ts = 0;
    if (has_null(count, arguments)) {
        return;
    }
    if (time_of_value(helpers, arguments[0], &ts, &error)) {
        int64_t end = helpers->coverage.span.dur;
        sqlite3_result_int64(context, ts < end ? ts : end);
    } else {
        give_error(context, &error);
    }
}

static void wall_time(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct helpers *helpers = sqlite3_user_data(context);
    struct error error;
    int64_t ts = 0;
    if (has_null(count, arguments)) {
        return;
    }
    if (!time_of_value(helpers, arguments[0], &ts, &error)) {
        give_error(context, &error);
        return;
    }
    /* A number is taken as it is, so that one outside the trace is not shown as its edge. */
    ts = sqlite3_value_type(arguments[0]) == SQLITE_TEXT ? ts : rounded(arguments[0]);
    const struct trace_span *span = &helpers->coverage.span;
    if (span->has_epoch && !__builtin_add_overflow(span->start_ns, ts, &ts)) {
        struct time_text text = wall_time_format(ts);
        sqlite3_result_text(context, text.text, -1, SQLITE_TRANSIENT);
    }
}

static void give_window_edge(sqlite3_context *context, bool is_end)
{
    int64_t from_ts = 0;
    int64_t end_ts = 0;
    struct error error;
    if (current_window(sqlite3_user_data(context), &from_ts, &end_ts, &error)) {
        sqlite3_result_int64(context, is_end ? end_ts : from_ts);
    } else {
        give_error(context, &error);
    }
}

static void window_start(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    give_window_edge(context, false);
}

static void window_end(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    give_window_edge(context, true);
}

static void give_scaled(sqlite3_context *context, sqlite3_value *value, int64_t unit)
{
    if (!read_number(context, value)) {
        return;
    }
    double ns = sqlite3_value_double(value) * (double)unit;
    if (fabs(ns) > 9e18) {
        sqlite3_result_error(context, "the time is too long for a count of nanoseconds", -1);
    } else if (sqlite3_value_type(value) == SQLITE_INTEGER) {
        sqlite3_result_int64(context, sqlite3_value_int64(value) * unit);
    } else {
        sqlite3_result_int64(context, llround(ns));
    }
}

static void microseconds(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    give_scaled(context, arguments[0], 1000);
}

static void milliseconds(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    give_scaled(context, arguments[0], 1000 * 1000);
}

static void seconds(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    give_scaled(context, arguments[0], 1000 * 1000 * 1000);
}

static void fmt_dur(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    if (read_number(context, arguments[0])) {
        struct time_text text = duration_format(rounded(arguments[0]));
        sqlite3_result_text(context, text.text, -1, SQLITE_TRANSIENT);
    }
}

static void overlap(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    if (has_null(count, arguments) || !read_number(context, arguments[0]) ||
        !read_number(context, arguments[1])) {
        return;
    }
    int64_t bounds[2];
    for (int i = 0; i < 2; i++) {
        struct error error;
        sqlite3_value *bound = arguments[2 + i];
        if (sqlite3_value_type(bound) != SQLITE_TEXT) {
            bounds[i] = rounded(bound);
        } else if (!time_of_value(sqlite3_user_data(context), bound, &bounds[i], &error)) {
            give_error(context, &error);
            return;
        }
    }
    int64_t start = rounded(arguments[0]);
    int64_t end = 0;
    if (__builtin_add_overflow(start, rounded(arguments[1]), &end)) {
        end = start > 0 ? INT64_MAX : INT64_MIN;
    }
    start = start > bounds[0] ? start : bounds[0];
    end = end < bounds[1] ? end : bounds[1];
    sqlite3_result_int64(context, end > start ? (int64_t)((uint64_t)end - (uint64_t)start) : 0);
}

static void log2_bucket(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    if (read_number(context, arguments[0])) {
        int64_t number = sqlite3_value_int64(arguments[0]);
        sqlite3_result_int64(
            context, number > 0 ? INT64_C(1) << (63 - __builtin_clzll((uint64_t)number)) : 0);
    }
}

const struct scalar_helper scalar_helpers[] = {
    {"to_ts", "T", "a time in any form, as a ts", 1, .call = to_ts},
    {"wall_time", "ts", "a ts as a time of day in UTC", 1, .call = wall_time},
    {"window_start", "", "where the window begins; without one, the file", 0, .call = window_start},
    {"window_end", "", "where it ends", 0, .call = window_end},
    {"us", "n", "n microseconds, in nanoseconds", 1, .call = microseconds},
    {"ms", "n", "n milliseconds, in nanoseconds", 1, .call = milliseconds},
    {"sec", "n", "n seconds, in nanoseconds", 1, .call = seconds},
    {"fmt_dur", "ns", "a duration in the unit that suits it", 1, .call = fmt_dur},
    {"overlap", "ts, dur, a, b", "how much of an interval is in [a, b)", 4, .call = overlap},
    {"log2_bucket", "n", "the greatest power of two up to n, or 0", 1, .call = log2_bucket},
    {"fmt_stack", "stack_id, frames", "a stack's innermost frames, or with 0 all of them", 2,
     .call = format_stack},
    {0},
};
