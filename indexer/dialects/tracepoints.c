/*
 * The kernel's tracepoints under their own names, as ftrace, perf and Perfetto record them.
 *
 * Their readers give the context fields `tid`, `pid` (negative if unknown), `procname` (empty if
 * unknown), `flags` (ftrace's common_flags) and `callchain`, whichever of them the format has.
 */
#include "indexer/dialects/binding.h"

const struct roles tracepoint_contexts = {{
    [ROLE_TID] = "?tid",
    [ROLE_PID] = "?pid",
    [ROLE_NAME] = "?procname",
    [ROLE_TYPE] = "?flags",
    [ROLE_STACK] = "?callchain",
    [ROLE_NAMED_STACK] = "?callchain",
}};

static const struct roles context_switch = {{
    [ROLE_OTHER_TID] = "prev_pid",
    [ROLE_OTHER_NAME] = "?prev_comm",
    [ROLE_OTHER_PRIO] = "?prev_prio",
    [ROLE_STATE] = "?prev_state",
    [ROLE_LETTERS] = "?prev_state",
    [ROLE_TID] = "next_pid",
    [ROLE_NAME] = "?next_comm",
    [ROLE_PRIO] = "?next_prio",
}};

static const struct roles task = {{
    [ROLE_TID] = "pid",
    [ROLE_NAME] = "?comm",
    [ROLE_CPU] = "?target_cpu|dest_cpu",
}};

/* The text has other names for the parent's fields than the binary forms. */
static const struct roles process_fork = {{
    [ROLE_OTHER_TID] = "parent_pid|pid",
    [ROLE_OTHER_NAME] = "?parent_comm|comm",
    [ROLE_TID] = "child_pid",
    [ROLE_NAME] = "?child_comm",
}};

static const struct roles new_task = {{
    [ROLE_TID] = "pid",
    [ROLE_NAME] = "?comm",
    [ROLE_VALUE] = "clone_flags",
}};

static const struct roles process_exec = {{
    [ROLE_TID] = "?pid",
    [ROLE_OTHER_TID] = "?old_pid",
    [ROLE_PATH] = "?filename",
}};

const struct roles irq_handler = {{[ROLE_NUMBER] = "irq", [ROLE_NAME] = "?name"}};
const struct roles softirq_vector = {{[ROLE_NUMBER] = "vec"}};
const struct roles module_change = {{[ROLE_NAME] = "name", [ROLE_VALUE] = "?refcnt"}};
const struct roles power_state = {{[ROLE_VALUE] = "state", [ROLE_CPU] = "?cpu_id"}};

static const struct roles vector = {{[ROLE_NUMBER] = "vector"}};
static const struct roles ipi = {{[ROLE_NAME] = "?reason"}};

static const struct roles request = {{
    [ROLE_NUMBER] = "dev",
    [ROLE_SECTOR] = "sector",
    [ROLE_SECTORS] = "nr_sector",
    [ROLE_LETTERS] = "rwbs",
    [ROLE_VALUE] = "?error|errors",
}};

const struct rule tracepoint_rules[] = {
    {"sched_switch", ACTION_SWITCH, .roles = &context_switch},
    {"sched_waking", ACTION_WAKING, .roles = &task},
    {"sched_wakeup", ACTION_WAKEUP, .roles = &task},
    {"sched_wakeup_new", ACTION_WAKEUP_NEW, .roles = &task},
    {"sched_migrate_task", ACTION_MIGRATE, .roles = &task},
    {"task_newtask", ACTION_FORK, .roles = &new_task},
    {"sched_process_fork", ACTION_FORK, .roles = &process_fork},
    {"sched_process_exec", ACTION_EXEC, .roles = &process_exec},
    {"sched_process_exit", ACTION_EXIT, .roles = &task},
    {"sched_process_free", ACTION_FREE, .roles = &task},
    {"task_rename", ACTION_RENAME, .roles = ROLES([ROLE_TID] = "?pid", [ROLE_NAME] = "newcomm")},

    {"sys_enter", ACTION_CALL_ENTRY, .roles = &numbered_call_entry},
    {"sys_exit", ACTION_CALL_EXIT, .roles = &numbered_call_exit},
    {"sys_enter_*", ACTION_CALL_ENTRY, &named_call_entry, .repeats_raw_call = true},
    {"sys_exit_*", ACTION_CALL_EXIT, &named_call_exit, .repeats_raw_call = true},

    {"irq_handler_entry", ACTION_INTERRUPT_ENTRY, &irq_handler, .interrupt_kind = CONTEXT_IRQ},
    {"irq_handler_exit", ACTION_INTERRUPT_EXIT, &irq_handler, .interrupt_kind = CONTEXT_IRQ},
    {"softirq_entry", ACTION_INTERRUPT_ENTRY, &softirq_vector, .interrupt_kind = CONTEXT_SOFTIRQ},
    {"softirq_exit", ACTION_INTERRUPT_EXIT, &softirq_vector, .interrupt_kind = CONTEXT_SOFTIRQ},
    {"ipi_entry", ACTION_INTERRUPT_ENTRY, &ipi, .is_vector = true},
    {"ipi_exit", ACTION_INTERRUPT_EXIT, &ipi, .is_vector = true},
    {"page_fault_user", ACTION_PAGE_FAULT, .label = "page_fault"},
    {"page_fault_kernel", ACTION_PAGE_FAULT, .label = "page_fault"},
    {"hrtimer_expire_entry", ACTION_SERVE, .source = SOURCE_TIMER},
    {"netif_receive_skb", ACTION_SERVE, .source = SOURCE_NETWORK},
    {"kvm_*", .kind = ACTION_NONE},
    {"*_entry", ACTION_INTERRUPT_ENTRY, &vector, .is_vector = true},
    {"*_exit", ACTION_INTERRUPT_EXIT, &vector, .is_vector = true},

    {"block_rq_insert", ACTION_BLOCK_INSERT, .roles = &request},
    {"block_rq_issue", ACTION_BLOCK_ISSUE, .roles = &request},
    {"block_rq_requeue", ACTION_BLOCK_REQUEUE, .roles = &request},
    {"block_rq_complete", ACTION_BLOCK_COMPLETE, .roles = &request},

    {"module_load", ACTION_MODULE, &module_change, .label = "load"},
    {"module_free", ACTION_MODULE, &module_change, .label = "unload"},
    {"module_get", ACTION_MODULE, &module_change, .label = "get"},
    {"module_put", ACTION_MODULE, &module_change, .label = "put"},
    {"module_request", ACTION_MODULE, &module_change, .label = "request"},

    {"console", ACTION_MESSAGE, .roles = ROLES([ROLE_NAME] = "msg")},
    {"tracing_mark_write", ACTION_MARKER, .roles = ROLES([ROLE_NAME] = "buf")},
    {"print", ACTION_MARKER, .roles = ROLES([ROLE_NAME] = "buf")},
    {"signal_generate", ACTION_SIGNAL, .roles = ROLES([ROLE_NUMBER] = "sig", [ROLE_TID] = "pid")},
    {"cpu_frequency", ACTION_CPU_FREQUENCY, .roles = &power_state},
    {"cpu_idle", ACTION_CPU_IDLE, .roles = &power_state},
    {0},
};

/* ftrace names a tid by the last thread that bore it, when the buffer is read. */
const struct dialect ftrace_dialect = {
    .tracer = "ftrace",
    .rules = tracepoint_rules,
    .contexts = &tracepoint_contexts,
    .absent_details = DETAIL_PATHS,
    .recorder = RECORDER_TRACE_CMD,
    .has_stale_names = true,
};

const char *tracepoint_block_operation(struct text rwbs, int64_t sectors)
{
    /* An F in front asks for a flush first, and is the operation itself if there is no data. */
    bool flushes = rwbs.length > 0 && rwbs.data[0] == 'F';
    if (flushes && sectors == 0) {
        return "flush";
    }
    switch (rwbs.length > flushes ? rwbs.data[flushes] : 'N') {
    case 'R':
        return "read";
    case 'W':
        return "write";
    case 'D':
        return "discard";
    default:
        return "other";
    }
}

enum context_kind tracepoint_context_kind(int64_t flags)
{
    enum {
        IN_IRQ = 0x08,
        IN_SOFTIRQ = 0x10,
        IN_NMI = 0x40,
    };
    if (flags & (IN_IRQ | IN_NMI)) {
        return CONTEXT_IRQ;
    }
    return flags & IN_SOFTIRQ ? CONTEXT_SOFTIRQ : CONTEXT_THREAD;
}
