/* Perfetto: the kernel's tracepoints, and what it reads of processes from /proc. */
#include "indexer/dialects/binding.h"

static const struct roles process = {{
    [ROLE_TID] = "pid",
    [ROLE_PID] = "pid",
    [ROLE_OTHER_PID] = "?ppid",
    [ROLE_NAME] = "name",
}};

static const struct roles thread = {
    {[ROLE_TID] = "tid", [ROLE_PID] = "?tgid", [ROLE_NAME] = "name"}};

/* The compact form says nothing of the outgoing thread. Its tid is known from earlier events. */
static const struct roles context_switch = {{
    [ROLE_OTHER_TID] = "?prev_pid",
    [ROLE_OTHER_NAME] = "?prev_comm",
    [ROLE_OTHER_PRIO] = "?prev_prio",
    [ROLE_STATE] = "prev_state",
    [ROLE_TID] = "next_pid",
    [ROLE_NAME] = "next_comm",
    [ROLE_PRIO] = "next_prio",
}};

static const struct rule rules[] = {
    {"sched_switch", ACTION_SWITCH, .roles = &context_switch},
    {"process_tree_process", ACTION_DUMP_THREAD, .roles = &process},
    {"process_tree_thread", ACTION_DUMP_THREAD, .roles = &thread},
    {0},
};

const struct dialect perfetto_dialect = {
    .tracer = "perfetto",
    .rules = rules,
    .more_rules = tracepoint_rules,
    .contexts = &tracepoint_contexts,
    .absent_details = DETAIL_PATHS,
    .recorder = RECORDER_PERFETTO,
};
