#include "common/time_spec.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "common/memory.h"
#include "common/text.h"

#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

#define TOO_LARGE "it is too large"
#define TOO_FINE "it is finer than a nanosecond"
#define NO_FORM "expected a form such as 1500000, 1.5s, -2s, 17:46:23.001 or @5231.004211"

/* Holds any sum of a few 64-bit times, so that a range is checked once, at the end. */
typedef __int128 wide_ns;

enum origin {
    FROM_START,
    BEFORE_END,
    TRACE_CLOCK,
    WALL_CLOCK,
};

struct typed_time {
    enum origin origin;
    int64_t ns;         /* of a wall-clock time, only the fraction of its second */
    struct tm calendar; /* the rest of a wall-clock time */
    bool has_date;
    bool has_zone;
    int zone_seconds; /* east of UTC */
};

struct scanner {
    const char *at;
    const char *fault; /* why the text was refused, where that is more than its form */
};

struct decimal {
    wide_ns whole;
    wide_ns fraction; /* over `scale` */
    wide_ns scale;
    bool has_point;
};

static bool refuse(struct scanner *in, const char *fault)
{
    in->fault = fault;
    return false;
}

static bool at_digit(const struct scanner *in)
{
    return isdigit((unsigned char)*in->at);
}

static bool take(struct scanner *in, const char *any_of)
{
    bool found = *in->at && strchr(any_of, *in->at);
    in->at += found;
    return found;
}

static void skip_spaces(struct scanner *in)
{
    in->at += strspn(in->at, " \t\r\n");
}

static bool scan_fraction(struct scanner *in, struct decimal *number)
{
    for (; at_digit(in); in->at++) {
        if (number->scale < SECOND * SECOND) {
            number->fraction = number->fraction * 10 + (*in->at - '0');
            number->scale *= 10;
        } else if (*in->at != '0') {
            return refuse(in, TOO_FINE);
        }
    }
    return true;
}

static bool scan_decimal(struct scanner *in, struct decimal *number)
{
    *number = (struct decimal){.scale = 1};
    bool has_whole = at_digit(in);
    for (; at_digit(in); in->at++) {
        number->whole = number->whole * 10 + (*in->at - '0');
        if (number->whole > INT64_MAX) {
            return refuse(in, TOO_LARGE);
        }
    }
    if (has_whole && *in->at == ',') {
        return refuse(in, "write a fraction with a point, as in 1.5s, and no commas");
    }
    number->has_point = take(in, ".");
    return number->has_point ? at_digit(in) && scan_fraction(in, number) : has_whole;
}

static bool add_units(struct scanner *in, const struct decimal *number, int64_t unit, int64_t *ns)
{
    if (number->fraction * unit % number->scale != 0) {
        return refuse(in, TOO_FINE);
    }
    wide_ns sum = *ns + number->whole * unit + number->fraction * unit / number->scale;
    if (sum > INT64_MAX) {
        return refuse(in, TOO_LARGE);
    }
    *ns = (int64_t)sum;
    return true;
}

/* The unit's length in nanoseconds, or 0 if there is none. */
static int64_t scan_unit(struct scanner *in)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {
        {"ns", 1},       {"us", 1000},    {"\u00b5s", 1000}, {"\u03bcs", 1000}, {"ms", 1000000},
        {"min", MINUTE}, {"sec", SECOND}, {"s", SECOND},     {"m", MINUTE},     {"h", HOUR},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (starts_with(in->at, units[i].name)) {
            in->at += strlen(units[i].name);
            return units[i].ns;
        }
    }
    return 0;
}

static bool scan_duration(struct scanner *in, int64_t *ns)
{
    *ns = 0;
    int64_t previous_unit = INT64_MAX;
    do {
        struct decimal number;
        if (!scan_decimal(in, &number)) {
            return false;
        }
        skip_spaces(in);
        int64_t unit = scan_unit(in);
        bool is_bare = !number.has_point && previous_unit == INT64_MAX;
        if (unit == 0 && (!is_bare || isalpha((unsigned char)*in->at))) {
            return refuse(in, "it needs a unit: ns, us, ms, s, m or h");
        }
        unit = unit ? unit : 1;
        if (unit >= previous_unit || !add_units(in, &number, unit, ns)) {
            return false;
        }
        previous_unit = unit;
        skip_spaces(in);
    } while (at_digit(in));
    return true;
}

static bool scan_field(struct scanner *in, int digits, int *value)
{
    for (*value = 0; digits > 0; digits--, in->at++) {
        if (!at_digit(in)) {
            return false;
        }
        *value = *value * 10 + (*in->at - '0');
    }
    return true;
}

static bool scan_date(struct scanner *in, struct tm *calendar)
{
    if (!scan_field(in, 4, &calendar->tm_year) || !take(in, "-") ||
        !scan_field(in, 2, &calendar->tm_mon) || !take(in, "-") ||
        !scan_field(in, 2, &calendar->tm_mday) || !take(in, "Tt ")) {
        return false;
    }
    calendar->tm_year -= 1900;
    calendar->tm_mon -= 1;
    struct tm normal = *calendar;
    timegm(&normal);
    return (normal.tm_mon == calendar->tm_mon && normal.tm_mday == calendar->tm_mday) ||
           refuse(in, "there is no such date");
}

static bool scan_time_of_day(struct scanner *in, struct typed_time *time)
{
    struct tm *calendar = &time->calendar;
    if (!scan_field(in, in->at[0] && in->at[1] == ':' ? 1 : 2, &calendar->tm_hour) ||
        !take(in, ":") || !scan_field(in, 2, &calendar->tm_min)) {
        return false;
    }
    bool has_seconds = take(in, ":");
    if (has_seconds && !scan_field(in, 2, &calendar->tm_sec)) {
        return false;
    }
    if (calendar->tm_hour > 23 || calendar->tm_min > 59 || calendar->tm_sec > 59) {
        return refuse(in, "there is no such time of day");
    }
    struct decimal part = {.scale = 1};
    return !has_seconds || !take(in, ".,") ||
           (at_digit(in) && scan_fraction(in, &part) && add_units(in, &part, SECOND, &time->ns));
}

static bool scan_zone(struct scanner *in, struct typed_time *time)
{
    skip_spaces(in);
    if (starts_with(in->at, "UTC")) {
        in->at += strlen("UTC");
        time->has_zone = true;
        return true;
    }
    int sign = *in->at == '-' ? -1 : 1;
    if (!take(in, "+-")) {
        time->has_zone = take(in, "Zz");
        return true;
    }
    int hours = 0;
    int minutes = 0;
    if (!scan_field(in, 2, &hours) ||
        ((take(in, ":") || at_digit(in)) && !scan_field(in, 2, &minutes))) {
        return false;
    }
    time->has_zone = true;
    time->zone_seconds = sign * (hours * 3600 + minutes * 60);
    return (hours <= 23 && minutes <= 59) || refuse(in, "there is no such offset from UTC");
}

static bool scan_wall_clock(struct scanner *in, struct typed_time *time)
{
    time->has_date = in->at[strspn(in->at, "0123456789")] == '-';
    return (!time->has_date || scan_date(in, &time->calendar)) && scan_time_of_day(in, time) &&
           scan_zone(in, time);
}

static bool scan_clock(struct scanner *in, struct typed_time *time)
{
    bool is_bracketed = take(in, "[");
    skip_spaces(in);
    struct decimal seconds;
    bool scanned = time->origin == WALL_CLOCK
                       ? scan_wall_clock(in, time)
                       : scan_decimal(in, &seconds) && add_units(in, &seconds, SECOND, &time->ns);
    return scanned && (!is_bracketed || take(in, "]"));
}

static bool at_end(struct scanner *in)
{
    skip_spaces(in);
    return !*in->at;
}

static bool parse(const char *text, struct typed_time *time, struct error *error)
{
    struct scanner in = {text, NO_FORM};
    skip_spaces(&in);
    *time = (struct typed_time){0};
    time->origin = take(&in, "@")      ? TRACE_CLOCK
                   : take(&in, "-")    ? BEFORE_END
                   : strchr(text, ':') ? WALL_CLOCK
                                       : FROM_START;
    bool is_duration = time->origin == FROM_START || time->origin == BEFORE_END;
    if ((is_duration ? scan_duration(&in, &time->ns) : scan_clock(&in, time)) && at_end(&in)) {
        return true;
    }
    return error_set(error, "'%.80s' is not a time: %s", text, in.fault);
}

bool time_spec_check(const char *text, struct error *error)
{
    struct typed_time time;
    return parse(text, &time, error);
}

bool duration_parse(const char *text, int64_t *ns, struct error *error)
{
    struct scanner in = {text, "expected a form such as 1500000, 120ms or 1m30s"};
    skip_spaces(&in);
    return (scan_duration(&in, ns) && at_end(&in)) ||
           error_set(error, "'%.80s' is not a duration: %s", text, in.fault);
}

static time_t whole_seconds(int64_t ns)
{
    return ns / SECOND - (ns % SECOND < 0);
}

static time_t local_offset(time_t seconds)
{
    struct tm local;
    return localtime_r(&seconds, &local) ? local.tm_gmtoff : 0;
}

/* The instants inside a trace that a typed time can mean. */
struct matches {
    const struct trace_span *span;
    int count;
    int64_t ts;
    bool is_skipped; /* the clocks went forward over it, during the trace */
};

static bool is_inside(const struct trace_span *span, wide_ns ts)
{
    return ts >= 0 && ts <= span->dur;
}

static void consider(struct matches *matches, wide_ns ts)
{
    if (is_inside(matches->span, ts) && (matches->count == 0 || ts != matches->ts)) {
        matches->count++;
        matches->ts = (int64_t)ts;
    }
}

/* `reading` is what a clock on the wall shows, counted as if the wall were in UTC. */
static void consider_reading(struct matches *matches, const struct typed_time *time, time_t reading)
{
    bool exists = false;
    bool is_near = false;
    /* Where the clocks go back, one reading occurs under the offsets of both sides. */
    for (int side = -1; side <= 1; side += 2) {
        time_t offset =
            time->has_zone ? time->zone_seconds : local_offset(reading + side * (DAY / SECOND));
        wide_ns ts = (wide_ns)(reading - offset) * SECOND + time->ns - matches->span->start_ns;
        is_near |= is_inside(matches->span, ts);
        if (time->has_zone || local_offset(reading - offset) == offset) {
            exists = true;
            consider(matches, ts);
        }
    }
    matches->is_skipped |= is_near && !exists;
}

static void consider_wall_clock(struct matches *matches, const struct typed_time *time)
{
    struct tm calendar = time->calendar;
    if (time->has_date) {
        consider_reading(matches, time, timegm(&calendar));
        return;
    }
    /* These days reach the first two occurrences after the start, in any zone. */
    time_t first_day = whole_seconds(matches->span->start_ns) / (DAY / SECOND);
    time_t into_day = calendar.tm_hour * 3600 + calendar.tm_min * 60 + calendar.tm_sec;
    for (time_t day = first_day - 2; day <= first_day + 4; day++) {
        consider_reading(matches, time, day * (DAY / SECOND) + into_day);
    }
}

/* Nine decimals of a second, between the strftime() formats `before` and `after`. */
static struct time_text calendar_format(int64_t epoch_ns,
                                        struct tm *(*split)(const time_t *, struct tm *),
                                        const char *before, const char *after)
{
    time_t seconds = whole_seconds(epoch_ns);
    struct tm calendar = {0};
    split(&seconds, &calendar);
    struct time_text result;
    size_t length = strftime(result.text, sizeof result.text, before, &calendar);
    length += (size_t)snprintf(result.text + length, sizeof result.text - length, ".%09d",
                               (int)(epoch_ns - (wide_ns)seconds * SECOND));
    strftime(result.text + length, sizeof result.text - length, after, &calendar);
    return result;
}

static struct time_text local_time_format(wide_ns epoch_ns)
{
    return calendar_format(epoch_ns > INT64_MAX ? INT64_MAX : (int64_t)epoch_ns, localtime_r,
                           "%F %T", "%z");
}

static struct time_text clock_format(wide_ns ns)
{
    wide_ns magnitude = ns < 0 ? -ns : ns;
    struct time_text result;
    snprintf(result.text, sizeof result.text, "%s%" PRId64 ".%09d", ns < 0 ? "-" : "",
             (int64_t)(magnitude / SECOND), (int)(magnitude % SECOND));
    return result;
}

struct time_text ts_format(int64_t ts)
{
    struct time_text result = clock_format(ts);
    memcpy(result.text + strlen(result.text), "s", sizeof "s");
    return result;
}

/* Gives the span in the form that was typed. */
static bool refuse_outside(const char *text, enum origin origin, const struct trace_span *span,
                           struct error *error)
{
    wide_ns dur = span->dur;
    if (origin == WALL_CLOCK) {
        return error_set(error, "%s is outside the trace, which runs from %s to %s", text,
                         local_time_format(span->start_ns).text,
                         local_time_format(span->start_ns + dur).text);
    }
    if (origin == TRACE_CLOCK) {
        return error_set(error, "%s is outside the trace, which runs from @%s to @%s", text,
                         clock_format(span->clock_ns).text,
                         clock_format(span->clock_ns + dur).text);
    }
    return error_set(error, "%s is outside the trace, which runs from 0 to %s", text,
                     ts_format(span->dur).text);
}

bool time_spec_resolve(const char *text, const struct trace_span *span, int64_t *ts,
                       struct error *error)
{
    struct typed_time time;
    if (!parse(text, &time, error)) {
        return false;
    }
    struct matches matches = {.span = span};
    switch (time.origin) {
    case FROM_START:
        consider(&matches, time.ns);
        break;
    case BEFORE_END:
        consider(&matches, (wide_ns)span->dur - time.ns);
        break;
    case TRACE_CLOCK:
        consider(&matches, (wide_ns)time.ns - span->clock_ns);
        break;
    case WALL_CLOCK:
        if (!span->has_epoch) {
            return error_set(error,
                             "%s cannot be placed, since the trace's clock has no date; give a "
                             "time from the start (1.5s) or the clock's own seconds (@%s)",
                             text, clock_format(span->clock_ns).text);
        }
        tzset();
        consider_wall_clock(&matches, &time);
        break;
    }
    if (matches.count > 1) {
        return error_set(error, "%s occurs more than once in the trace; add its date and offset",
                         text);
    }
    if (matches.count == 0 && matches.is_skipped) {
        return error_set(error,
                         "%s never occurred in this time zone, since the clocks went "
                         "forward over it; add its offset from UTC",
                         text);
    }
    *ts = matches.ts;
    return matches.count == 1 || refuse_outside(text, time.origin, span, error);
}

/* Writes three significant digits, or fails if the length rounds to 1000 units or more. */
static bool format_in_unit(struct time_text *out, const char *sign, wide_ns ns, int64_t unit,
                           const char *name)
{
    for (int decimals = 2, scale = 100; decimals >= 0; decimals--, scale /= 10) {
        wide_ns digits = (ns * scale + unit / 2) / unit;
        if (digits < 1000) {
            /* %f would follow the locale of a program that has loaded the extension. */
            snprintf(out->text, sizeof out->text, "%s%d%s%.*d %s", sign, (int)digits / scale,
                     decimals ? "." : "", decimals, (int)digits % scale, name);
            return true;
        }
    }
    return false;
}

struct time_text duration_format(int64_t ns)
{
    const char *sign = ns < 0 ? "-" : "";
    wide_ns length = ns < 0 ? -(wide_ns)ns : ns;
    struct time_text result;
    if (length < 1000) {
        snprintf(result.text, sizeof result.text, "%d ns", (int)ns);
        return result;
    }
    if (format_in_unit(&result, sign, length, 1000, "us") ||
        format_in_unit(&result, sign, length, 1000000, "ms") ||
        format_in_unit(&result, sign, length, SECOND, "s")) {
        return result;
    }
    bool has_hours = length >= HOUR - SECOND / 2;
    int64_t step = has_hours ? MINUTE : SECOND;
    int steps = (int)((length + step / 2) / step);
    snprintf(result.text, sizeof result.text, has_hours ? "%s%dh %02dm" : "%s%dm %02ds", sign,
             steps / 60, steps % 60);
    return result;
}

struct time_text wall_time_format(int64_t epoch_ns)
{
    return calendar_format(epoch_ns, gmtime_r, "%FT%T", "Z");
}
