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
        [LIMIT_SWEPT_DESCRIPTORS] = "forks, execs and close_range pass the limit of 1,024 "
                                    "descriptors for each event; some paths are unknown",
        [LIMIT_NAMESAKES] = "PID namespaces pass the limit of 4,096 live threads with one id; an "
                            "event with that id has a thread only if its CPU shows which",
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

bool may_sweep(struct machine *machine, size_t descriptors)
{
    if ((machine->swept_descriptors + descriptors) / MAX_SWEPT_PER_EVENT > machine->events) {
        note_limit(machine, LIMIT_SWEPT_DESCRIPTORS);
        return false;
    }
    machine->swept_descriptors += descriptors;
    return true;
}
