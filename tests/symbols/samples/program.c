/* Built in many ways, for its symbols and lines. It is never run. */
#include <stdlib.h>

#include "inlined.h"

int busy(int count);

__attribute__((noinline)) static int private_helper(int count)
{
    return count + (getenv("SAMPLE") != NULL);
}

int busy(int count)
{
    int total = private_helper(count);
    total += outer_inline(count);
    return total * 3;
}

extern __typeof__(busy) __busy __attribute__((alias("busy")));
extern __typeof__(busy) busy_but_weak __attribute__((weak, alias("busy")));

int main(int count, char **arguments)
{
    return busy(count) + (arguments[0] == NULL);
}
