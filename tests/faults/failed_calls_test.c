/* A disk that is full or failing, under every command that writes. */
#include <errno.h>

#include "common/memory.h"
#include "tests/faults/jobs.h"

int main(void)
{
    static const struct fault faults[] = {
        {"a full disk", BLOW_FAIL_ON, CALL_CREATE | CALL_WRITE, ENOSPC},
        {"a write error", BLOW_FAIL, CALL_WRITE | CALL_SYNC | CALL_CLOSE | CALL_RENAME, EIO},
        {"a read error", BLOW_FAIL, CALL_READ, EIO},
        {"a limit on file size", .blow = BLOW_SIZE_LIMIT},
    };
    return sweep_writing_jobs(faults, COUNT_OF(faults));
}
