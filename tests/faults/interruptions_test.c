/* Signals, and a second run on the same output, under every command that writes. */
#include <signal.h>

#include "common/memory.h"
#include "tests/faults/jobs.h"

enum {
    CHANGES = CALL_CREATE | CALL_WRITE | CALL_SYNC | CALL_RENAME | CALL_REMOVE,
    NAMING = CALL_CREATE | CALL_SYNC | CALL_RENAME | CALL_REMOVE,
};

int main(void)
{
    static const struct fault faults[] = {
        {"SIGINT", BLOW_SIGNAL, CHANGES, SIGINT},
        {"SIGTERM", BLOW_SIGNAL, NAMING | CALL_CLOSE | CALL_SPAWN, SIGTERM},
        {"SIGHUP", BLOW_SIGNAL, NAMING, SIGHUP},
        {"SIGKILL", BLOW_SIGNAL, CHANGES, SIGKILL},
        {"a rival", BLOW_RIVAL, NAMING, 0},
    };
    return sweep_writing_jobs(faults, COUNT_OF(faults));
}
