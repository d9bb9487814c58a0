/* The events of LTTng 2.0 to 2.15. */
#include "indexer/dialects/binding.h"

static const struct roles lttng_contexts = {{
    [ROLE_TID] = "?tid",
    [ROLE_PID] = "?pid",
    [ROLE_OTHER_PID] = "?ppid",
    [ROLE_VTID] = "?vtid",
    [ROLE_VPID] = "?vpid",
    [ROLE_NAMESPACE] = "?pid_ns",
    [ROLE_NAME] = "?procname",
    [ROLE_STACK] = "?callstack_user",
    [ROLE_KERNEL_STACK] = "?callstack_kernel",
}};

static const struct roles context_switch = {{
    [ROLE_OTHER_TID] = "prev_tid",
    [ROLE_OTHER_NAME] = "?prev_comm",
    [ROLE_OTHER_PRIO] = "?prev_prio",
    [ROLE_STATE] = "?prev_state",
    [ROLE_TID] = "next_tid",
    [ROLE_NAME] = "?next_comm",
    [ROLE_PRIO] = "?next_prio",
}};

/* No priority is taken from these: up to 2.7.0 the wake events have it on another scale. */
static const struct roles task = {{
    [ROLE_TID] = "tid",
    [ROLE_NAME] = "?comm",
    [ROLE_CPU] = "?target_cpu|dest_cpu",
}};

static const struct roles process_fork = {{
    [ROLE_OTHER_TID] = "?parent_tid",
    [ROLE_OTHER_PID] = "?parent_pid",
    [ROLE_OTHER_NAME] = "?parent_comm",
    [ROLE_TID] = "child_tid",
    [ROLE_PID] = "?child_pid",
    [ROLE_NAME] = "?child_comm",
    [ROLE_LIST] = "?vtids",
    [ROLE_NAMESPACE] = "?child_ns_inum",
}};

static const struct roles process_exec = {{
    [ROLE_TID] = "?tid|pid",
    [ROLE_OTHER_TID] = "?old_tid|old_pid",
    [ROLE_PATH] = "?filename",
}};

static const struct roles dumped_thread = {{
    [ROLE_TID] = "tid",
    [ROLE_PID] = "?pid",
    [ROLE_OTHER_PID] = "?ppid",
    [ROLE_NAME] = "?name",
    [ROLE_TYPE] = "?type",
    [ROLE_STATE] = "?status",
    [ROLE_ADDRESS] = "?file_table_address",
    [ROLE_VTID] = "?vtid",
    [ROLE_VPID] = "?vpid",
    [ROLE_NAMESPACE] = "?ns_inum",
    [ROLE_LEVEL] = "?ns_level",
}};

static const struct roles dumped_file = {{
    [ROLE_PID] = "?pid",
    [ROLE_ADDRESS] = "?file_table_address",
    [ROLE_FD] = "fd",
    [ROLE_FLAGS] = "?flags",
    [ROLE_PATH] = "filename",
}};

static const struct roles vector = {{[ROLE_NUMBER] = "?vector"}};

static const struct roles request = {{
    [ROLE_NUMBER] = "dev",
    [ROLE_SECTOR] = "sector",
    [ROLE_SECTORS] = "nr_sector",
    [ROLE_TYPE] = "?rwbs",
    [ROLE_VALUE] = "?error|errors",
}};

static const struct roles console = {{[ROLE_NAME] = "msg|msg1", [ROLE_OTHER_NAME] = "?msg2"}};

static const struct rule lttng_rules[] = {
    {"sched_switch", ACTION_SWITCH, .roles = &context_switch},
    {"sched_waking", ACTION_WAKING, .roles = &task},
    {"sched_wakeup", ACTION_WAKEUP, .roles = &task},
    {"sched_wakeup_new", ACTION_WAKEUP_NEW, .roles = &task},
    {"sched_migrate_task", ACTION_MIGRATE, .roles = &task},
    {"sched_process_fork", ACTION_FORK, .roles = &process_fork},
    {"sched_process_exec", ACTION_EXEC, .roles = &process_exec},
    {"sched_process_exit", ACTION_EXIT, .roles = &task},
    {"sched_process_free", ACTION_FREE, .roles = &task},

    {"lttng_statedump_process_state", ACTION_DUMP_THREAD, .roles = &dumped_thread},
    {"lttng_statedump_process_pid_ns", ACTION_DUMP_NAMESPACE, .roles = &dumped_thread},
    {"lttng_statedump_file_descriptor", ACTION_DUMP_FILE, .roles = &dumped_file},
    {"lttng_statedump_interrupt", ACTION_DUMP_INTERRUPT,
     .roles = ROLES([ROLE_NUMBER] = "irq", [ROLE_NAME] = "action")},
    {"lttng_statedump_block_device", ACTION_DUMP_DEVICE,
     .roles = ROLES([ROLE_NUMBER] = "dev", [ROLE_NAME] = "diskname")},

    {"syscall_entry_unknown", ACTION_CALL_ENTRY, .roles = &numbered_call_entry},
    {"syscall_exit_unknown", ACTION_CALL_EXIT, .roles = &numbered_call_exit},
    {"compat_syscall_entry_unknown", ACTION_CALL_ENTRY, &numbered_call_entry, .is_compat = true},
    {"compat_syscall_exit_unknown", ACTION_CALL_EXIT, &numbered_call_exit, .is_compat = true},
    {"syscall_entry_*", ACTION_CALL_ENTRY, .roles = &named_call_entry},
    {"syscall_exit_*", ACTION_CALL_EXIT, .roles = &named_call_exit},
    {"compat_syscall_entry_*", ACTION_CALL_ENTRY, &named_call_entry, .is_compat = true},
    {"compat_syscall_exit_*", ACTION_CALL_EXIT, &named_call_exit, .is_compat = true},

    /* Up to 2.5. The kernel's raw sys_enter and sys_exit would repeat the named calls. */
    {"sys_enter", ACTION_NONE, .roles = ROLES([ROLE_NUMBER] = "id")},
    {"sys_exit", ACTION_NONE, .roles = ROLES([ROLE_NUMBER] = "id")},
    {"sys_unknown", ACTION_CALL_ENTRY, .roles = &numbered_call_entry},
    {"compat_sys_unknown", ACTION_CALL_ENTRY, &numbered_call_entry, .is_compat = true},
    {"sys_*", ACTION_CALL_ENTRY, .roles = &named_call_entry},
    {"compat_sys_*", ACTION_CALL_ENTRY, &named_call_entry, .is_compat = true},
    {"exit_syscall", ACTION_CALL_EXIT, .roles = &named_call_exit},

    {"irq_handler_entry", ACTION_INTERRUPT_ENTRY, &irq_handler, .interrupt_kind = CONTEXT_IRQ},
    {"irq_handler_exit", ACTION_INTERRUPT_EXIT, &irq_handler, .interrupt_kind = CONTEXT_IRQ},
    {"irq_softirq_entry", ACTION_INTERRUPT_ENTRY, &softirq_vector,
     .interrupt_kind = CONTEXT_SOFTIRQ},
    {"irq_softirq_exit", ACTION_INTERRUPT_EXIT, &softirq_vector, .interrupt_kind = CONTEXT_SOFTIRQ},
    {"softirq_entry", ACTION_INTERRUPT_ENTRY, &softirq_vector, .interrupt_kind = CONTEXT_SOFTIRQ},
    {"softirq_exit", ACTION_INTERRUPT_EXIT, &softirq_vector, .interrupt_kind = CONTEXT_SOFTIRQ},
    {"x86_irq_vectors_ipi_entry", ACTION_INTERRUPT_ENTRY, &vector, "x86_platform_ipi",
     .is_vector = true},
    {"x86_irq_vectors_ipi_exit", ACTION_INTERRUPT_EXIT, &vector, "x86_platform_ipi",
     .is_vector = true},
    {"x86_irq_vectors_*_entry", ACTION_INTERRUPT_ENTRY, &vector, .is_vector = true},
    {"x86_irq_vectors_*_exit", ACTION_INTERRUPT_EXIT, &vector, .is_vector = true},
    {"x86_exceptions_page_fault_user", ACTION_PAGE_FAULT, .label = "page_fault"},
    {"x86_exceptions_page_fault_kernel", ACTION_PAGE_FAULT, .label = "page_fault"},

    {"timer_hrtimer_expire_entry", ACTION_SERVE, .source = SOURCE_TIMER},
    {"hrtimer_expire_entry", ACTION_SERVE, .source = SOURCE_TIMER},
    {"net_if_receive_skb", ACTION_SERVE, .source = SOURCE_NETWORK},
    {"netif_receive_skb", ACTION_SERVE, .source = SOURCE_NETWORK},

    {"block_rq_insert", ACTION_BLOCK_INSERT, .roles = &request},
    {"block_rq_issue", ACTION_BLOCK_ISSUE, .roles = &request},
    {"block_rq_requeue", ACTION_BLOCK_REQUEUE, .roles = &request},
    {"block_rq_complete", ACTION_BLOCK_COMPLETE, .roles = &request},

    {"module_load", ACTION_MODULE, &module_change, .label = "load"},
    {"module_free", ACTION_MODULE, &module_change, .label = "unload"},
    {"module_get", ACTION_MODULE, &module_change, .label = "get"},
    {"module_put", ACTION_MODULE, &module_change, .label = "put"},
    {"module_request", ACTION_MODULE, &module_change, .label = "request"},

    {"printk_console", ACTION_MESSAGE, .roles = &console},
    {"console", ACTION_MESSAGE, .roles = &console},
    {"signal_generate", ACTION_SIGNAL, .roles = ROLES([ROLE_NUMBER] = "sig", [ROLE_TID] = "pid")},
    {"power_cpu_frequency", ACTION_CPU_FREQUENCY, .roles = &power_state},
    {"power_cpu_idle", ACTION_CPU_IDLE, .roles = &power_state},
    {0},
};

const struct dialect lttng_dialect = {
    .tracer = "lttng-modules",
    .rules = lttng_rules,
    .contexts = &lttng_contexts,
    .prio_offset = 100,
};

enum thread_state lttng_dump_state(int64_t status)
{
    enum {
        WAIT_FORK = 1,
        WAIT_CPU = 2,
        ZOMBIE = 4,
        WAIT = 5,
        RUN = 6,
        DEAD = 7,
    };
    switch (status) {
    case WAIT_FORK:
    case WAIT_CPU:
    case RUN:
        return STATE_RUNNABLE;
    case ZOMBIE:
    case DEAD:
        return STATE_ZOMBIE;
    case WAIT:
        return STATE_SLEEPING;
    default:
        return STATE_UNKNOWN;
    }
}

const char *lttng_block_operation(int64_t rwbs, int64_t sectors)
{
    enum {
        WRITE = 1,
        DISCARD = 2,
        READ = 4,
        FLUSH = 256,
        PREFLUSH = 1024,
    };
    if (rwbs & DISCARD) {
        return "discard";
    }
    if ((rwbs & (FLUSH | PREFLUSH)) && sectors == 0) {
        return "flush";
    }
    if (rwbs & (WRITE | READ)) {
        return rwbs & WRITE ? "write" : "read";
    }
    return "other";
}
