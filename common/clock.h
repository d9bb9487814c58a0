/* This machine's clocks, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

enum {
    NS_PER_US = 1000,
    NS_PER_SECOND = 1000000000,
};

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline int64_t monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}
