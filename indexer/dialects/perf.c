/* perf: the kernel's tracepoints, in perf.data, in `perf script` text or converted to CTF. */
#include "indexer/dialects/binding.h"

static const struct roles converted_contexts = {{
    [ROLE_TID] = "?common_pid|perf_tid",
    [ROLE_PID] = "?perf_pid",
    [ROLE_CPU] = "?perf_cpu",
    [ROLE_TYPE] = "?common_flags",
    [ROLE_STACK] = "?perf_callchain",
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
    [ROLE_TID] = "?tid",
    [ROLE_NAME] = "comm",
    [ROLE_ARGUMENT] = "exec",
}};

static const struct roles whole_switch = {{
    [ROLE_OTHER_TID] = "prev_tid",
    [ROLE_LETTERS] = "prev_state",
    [ROLE_TID] = "next_prev_tid",
}};

static const struct roles mapping = {{
    [ROLE_PID] = "?pid",
    [ROLE_ADDRESS] = "addr",
    [ROLE_BYTES] = "len",
    [ROLE_VALUE] = "pgoff",
    [ROLE_PATH] = "filename",
    [ROLE_LETTERS] = "build_id",
}};

/* The readers give a weight, negative if unknown, to the samples that are no tracepoints. */
static const struct roles sample = {{[ROLE_VALUE] = "@weight"}};

static const struct roles converted_sample = {{
    [ROLE_ADDRESS] = "perf_ip",
    [ROLE_VALUE] = "?perf_period",
}};

/* With the ids of a namespace, only an exec is known to rename the running thread. */
static void check_renamed(struct action *action)
{
    if (action->task.task.tid == UNKNOWN && !action->task.is_exec) {
        action->kind = ACTION_NONE;
    }
}

static bool is_anonymous(struct text path)
{
    static const char *const prefixes[] = {"//", "/dev/zero", "/anon_hugepage", "/SYSV"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (text_starts_with(path, prefixes[i])) {
            return true;
        }
    }
    return !text_starts_with(path, "/") && !text_starts_with(path, "[vdso");
}

/* The kernel's own mapping has a symbol's name after its own, and its address for an offset. */
static void classify_mapping(struct action *action)
{
    static const char kernel[] = "[kernel.kallsyms]";
    struct text *path = &action->map.binary.path;
    if (text_starts_with(*path, kernel)) {
        action->kind = ACTION_LOCATE_KERNEL;
        action->kernel_symbol = (struct symbol_action){
            {path->data + strlen(kernel), path->length - strlen(kernel)}, action->map.position};
    } else if (is_anonymous(*path)) {
        action->map.binary = (struct binary_identity){0};
    }
}

static void set_unit(struct action *action)
{
    struct sample_action *taken = &action->sample;
    taken->is_time =
        text_starts_with(taken->event, "cpu-clock") || text_starts_with(taken->event, "task-clock");
    taken->weight = taken->weight < 0 ? UNKNOWN : taken->weight;
}

static const struct rule record_rules[] = {
    {"PERF_RECORD_FORK", ACTION_FORK, .roles = &seen_fork},
    {"PERF_RECORD_FORK", ACTION_DUMP_THREAD, .roles = &listed_thread},
    {"PERF_RECORD_COMM", ACTION_RENAME, &new_name, .amend = check_renamed},
    {"PERF_RECORD_COMM", ACTION_DUMP_THREAD, .roles = &listed_thread},
    {"PERF_RECORD_EXIT", ACTION_EXIT, .roles = ROLES([ROLE_TID] = "tid")},
    {"PERF_RECORD_SWITCH_CPU_WIDE", ACTION_SWITCH, .roles = &whole_switch},
    {"PERF_RECORD_MMAP", ACTION_MAP, &mapping, .amend = classify_mapping},
    {"PERF_RECORD_MMAP2", ACTION_MAP, &mapping, .amend = classify_mapping},
    {"*", ACTION_SAMPLE, &sample, .amend = set_unit},
    {"*", ACTION_NONE, .roles = ROLES([ROLE_TYPE] = "common_type")}, /* a converted tracepoint */
    {"*", ACTION_SAMPLE, &converted_sample, .amend = set_unit},
    {0},
};

const struct dialect perf_dialect = {
    .tracer = "perf",
    .rules = tracepoint_rules,
    .more_rules = record_rules,
    .contexts = &tracepoint_contexts,
    .payload_contexts = &converted_contexts,
    .stack_limit = 127, /* the default of kernel.perf_event_max_stack */
    .absent_details = DETAIL_PATHS,
    .recorder = RECORDER_PERF,
    .has_system_prefix = true,
    .has_stale_names = true,
};
