/* Too little memory, and too few descriptors or processes, under every command that writes. */
#include <errno.h>

#include "common/memory.h"
#include "tests/faults/jobs.h"

int main(void)
{
    static const struct fault faults[] = {
        {"a failed allocation", .blow = BLOW_ALLOCATION},
        {"no descriptor to spare", BLOW_FAIL, CALL_OPEN, EMFILE},
        {"no thread or process to spare", BLOW_FAIL_ON, CALL_SPAWN, EAGAIN},
    };
    return sweep_writing_jobs(faults, COUNT_OF(faults));
}
