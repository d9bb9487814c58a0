#include "indexer/state/limits.h"

void note_limit(struct machine *machine, enum limit limit)
{
    static const char *const details[LIMIT_COUNT] = {
        [LIMIT_CALL_TYPES] = "the trace passes the limit of 1,024 kinds of system call; further "
                             "ones may be shown as syscall_other",
        [LIMIT_INHERITED_BYTES] = "what live children inherit passes the limit of 128 MiB; further "
                                  "descriptors, mappings, spans and heap blocks are not passed on",
        [LIMIT_HEAP_ANCESTORS] = "a heap passes the limit of 256 live ancestors, and inherits no "
                                 "blocks",
        [LIMIT_MAPPINGS] = "a process passes the limit of 65,536 mappings of code; further ones "
                           "give no names",
        [LIMIT_SPAN_DEPTH] = "a thread passes the limit of 65,536 open spans, which are all ended",
    };
    if (machine->limits_passed >> limit & 1) {
        return;
    }
    machine->limits_passed |= 1U << limit;
    const struct data_issue issue = {"past_limit", NO_CPU, 0, UNKNOWN, text_of(details[limit])};
    machine_note_fault(machine, machine->now, &issue);
    machine_warn(machine, details[limit]);
}

bool may_inherit(struct machine *machine, size_t *account, size_t bytes)
{
    if (bytes > MAX_INHERITED_BYTES - machine->inherited_bytes) {
        note_limit(machine, LIMIT_INHERITED_BYTES);
        return false;
    }
    machine->inherited_bytes += bytes;
    *account += bytes;
    return true;
}
