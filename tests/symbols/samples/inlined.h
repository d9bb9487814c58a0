/* Two levels of inlined code, in another file than their caller. */
#pragma once

static volatile int sink;

__attribute__((always_inline)) static inline int inner_inline(int count)
{
    sink = count;
    return sink;
}

__attribute__((always_inline)) static inline int outer_inline(int count)
{
    sink = inner_inline(count) + 1;
    return sink;
}
