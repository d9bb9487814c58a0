/* What holds for every trace, so that each part of the program can count on it. */
#pragma once

#include <stdint.h>

enum {
    NO_CPU = -1,
    MAX_CPUS = 65536, /* readers refuse a larger CPU number */
    /* Four times what Linux has. Each takes a histogram. */
    MAX_CALL_TYPES = 2048,
    /* PATH_MAX, with each byte an escape of four. A longer path is taken as unknown. */
    MAX_PATH_BYTES = 16 * 1024,
    MAX_ERROR = 4095, /* that a system call returns, negated */
};

/*
 * No time from the first event is later, which the replay sees to, and so any four durations can be
 * added up. It leaves room for a clock that is set from 1970 to today.
 */
#define MAX_TRACE_DUR ((INT64_C(1) << 61) - 1)
#define MAX_TRACE_DUR_IN_WORDS "73 years"

static inline int64_t later_of(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* For totals of any number of durations or counts. `more` is not negative. */
static inline int64_t saturated_sum(int64_t total, int64_t more)
{
    return __builtin_add_overflow(total, more, &total) ? INT64_MAX : total;
}
