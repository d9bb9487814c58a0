/* perf: the kernel's tracepoints, in perf.data, in `perf script` text or converted to CTF. */
#include "indexer/dialects/binding.h"

static const struct roles converted_contexts = {{
    [ROLE_TID] = "?common_pid|perf_tid",
    [ROLE_PID] = "?perf_pid",
    [ROLE_CPU] = "?perf_cpu",
    [ROLE_TYPE] = "?common_flags",
}};

/* Only a fork that perf saw has a time; the others list the threads that it found in /proc. */
static const struct roles seen_fork = {{
    [ROLE_TID] = "tid",
    [ROLE_PID] = "pid",
    [ROLE_OTHER_TID] = "ptid",
    [ROLE_OTHER_PID] = "ppid",
    [ROLE_ARGUMENT] = "time",
}};

static const struct roles listed_thread = {{
    [ROLE_TID] = "tid",
    [ROLE_PID] = "pid",
    [ROLE_OTHER_PID] = "?ppid",
    [ROLE_NAME] = "?comm",
}};

static const struct roles new_name = {{
    [ROLE_TID] = "tid",
    [ROLE_NAME] = "comm",
    [ROLE_ARGUMENT] = "exec",
}};

static const struct roles whole_switch = {{
    [ROLE_OTHER_TID] = "prev_tid",
    [ROLE_LETTERS] = "prev_state",
    [ROLE_TID] = "next_prev_tid",
}};

static const struct rule record_rules[] = {
    {"PERF_RECORD_FORK", ACTION_FORK, .roles = &seen_fork},
    {"PERF_RECORD_FORK", ACTION_DUMP_THREAD, .roles = &listed_thread},
    {"PERF_RECORD_COMM", ACTION_RENAME, .roles = &new_name},
    {"PERF_RECORD_COMM", ACTION_DUMP_THREAD, .roles = &listed_thread},
    {"PERF_RECORD_EXIT", ACTION_EXIT, .roles = ROLES([ROLE_TID] = "tid")},
    {"PERF_RECORD_SWITCH_CPU_WIDE", ACTION_SWITCH, .roles = &whole_switch},
    {0},
};

const struct dialect perf_dialect = {
    .tracer = "perf",
    .rules = tracepoint_rules,
    .more_rules = record_rules,
    .contexts = &tracepoint_contexts,
    .payload_contexts = &converted_contexts,
    .absent_details = DETAIL_PATHS,
    .recorder = RECORDER_PERF,
    .has_system_prefix = true,
    .has_stale_names = true,
};
