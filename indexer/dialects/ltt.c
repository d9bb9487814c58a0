/* The events of LTTng 0.x and of the original LTT. */
#include "indexer/dialects/binding.h"

enum {
    /* HI, TIMER, NET_TX, NET_RX and BLOCK have kept their numbers since before LTTng 0.x. */
    STABLE_SOFTIRQS = 5,
};

static void mark_renumbered_softirq(struct action *action)
{
    action->interrupt.is_renumbered = action->interrupt.number >= STABLE_SOFTIRQS;
}

/* The dump gives the function that serves each softirq. */
static void name_dumped_softirq(struct action *action)
{
    static const char *const names[][2] = {
        {"blk_iopoll_softirq+", "IRQ_POLL"}, {"tasklet_action+", "TASKLET"},
        {"run_rebalance_domains+", "SCHED"}, {"run_hrtimer_softirq+", "HRTIMER"},
        {"rcu_process_callbacks+", "RCU"},
    };
    struct text symbol = action->interrupt.name;
    action->interrupt.name = (struct text){0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_starts_with(symbol, names[i][0])) {
            action->interrupt.name = text_of(names[i][1]);
        }
    }
}

static void mark_exitless_softirq(struct action *action)
{
    action->interrupt.is_renumbered = action->interrupt.has_no_exit = true;
}

static void doubt_outgoing_tid(struct action *action)
{
    action->context_switch.has_doubtful_prev = true;
}

static const struct roles context_switch = {{
    [ROLE_OTHER_TID] = "prev_pid",
    [ROLE_STATE] = "prev_state",
    [ROLE_TID] = "next_pid",
}};

static const struct roles process_fork = {{
    [ROLE_OTHER_TID] = "?parent_pid",
    [ROLE_TID] = "child_pid",
    [ROLE_PID] = "?child_tgid",
}};

static const struct roles dumped_thread = {{
    [ROLE_TID] = "pid",
    [ROLE_PID] = "?tgid",
    [ROLE_OTHER_PID] = "parent_pid",
    [ROLE_NAME] = "name",
    [ROLE_TYPE] = "?type",
    [ROLE_STATE] = "?status",
}};

static const struct roles task = {{[ROLE_TID] = "pid", [ROLE_CPU] = "?cpu_id|dest_cpu"}};
static const struct roles file = {{[ROLE_PATH] = "filename"}};
static const struct roles descriptor = {{[ROLE_FD] = "fd"}};
static const struct roles call = {{[ROLE_NUMBER] = "syscall_id"}};
static const struct roles irq = {{[ROLE_NUMBER] = "irq_id", [ROLE_NAME] = "?action"}};
static const struct roles softirq = {{[ROLE_NUMBER] = "softirq_id"}};
static const struct roles trap = {{[ROLE_NUMBER] = "trap_id"}};
static const struct roles signal_sent = {{[ROLE_NUMBER] = "signal", [ROLE_TID] = "pid"}};
static const struct roles module = {{[ROLE_NAME] = "name"}};

static const struct rule lttng0_rules[] = {
    {"kernel.sched_schedule", ACTION_SWITCH, .roles = &context_switch},
    {"kernel.sched_try_wakeup", ACTION_WAKING, .roles = &task},
    {"kernel.sched_wakeup_new_task", ACTION_WAKEUP_NEW, .roles = &task},
    {"kernel.sched_migrate_task", ACTION_MIGRATE, .roles = &task},
    {"kernel.process_fork", ACTION_FORK, .roles = &process_fork},
    {"kernel.process_exit", ACTION_EXIT, .roles = &task},
    {"kernel.process_free", ACTION_FREE, .roles = &task},
    {"fs.exec", ACTION_EXEC, .roles = &file},

    {"task_state.process_state", ACTION_DUMP_THREAD, .roles = &dumped_thread},
    {"fd_state.file_descriptor", ACTION_DUMP_FILE,
     .roles = ROLES([ROLE_PID] = "pid", [ROLE_FD] = "fd", [ROLE_PATH] = "filename")},
    {"irq_state.interrupt", ACTION_DUMP_INTERRUPT, .roles = &irq},
    {"softirq_state.softirq_vec", ACTION_DUMP_INTERRUPT,
     ROLES([ROLE_NUMBER] = "id", [ROLE_NAME] = "symbol"), .interrupt_kind = CONTEXT_SOFTIRQ,
     .amend = name_dumped_softirq},

    {"kernel.syscall_entry", ACTION_CALL_ENTRY, .roles = &call},
    {"kernel.syscall_exit", ACTION_CALL_EXIT, .roles = ROLES([ROLE_VALUE] = "?ret")},
    {"fs.open", ACTION_CALL_ARGUMENTS, .roles = &file},
    {"fs.select", .kind = ACTION_NONE},
    {"fs.pollfd", .kind = ACTION_NONE},
    {"fs.*", ACTION_CALL_ARGUMENTS, .roles = &descriptor},

    {"kernel.irq_entry", ACTION_INTERRUPT_ENTRY, &irq, .interrupt_kind = CONTEXT_IRQ},
    {"kernel.irq_exit", ACTION_INTERRUPT_EXIT, .interrupt_kind = CONTEXT_IRQ},
    {"kernel.softirq_entry", ACTION_INTERRUPT_ENTRY, &softirq, .interrupt_kind = CONTEXT_SOFTIRQ,
     .amend = mark_renumbered_softirq},
    {"kernel.softirq_exit", ACTION_INTERRUPT_EXIT, &softirq, .interrupt_kind = CONTEXT_SOFTIRQ,
     .amend = mark_renumbered_softirq},
    {"kernel.trap_entry", ACTION_INTERRUPT_ENTRY, &trap, .interrupt_kind = CONTEXT_TRAP},
    {"kernel.trap_exit", ACTION_INTERRUPT_EXIT, .interrupt_kind = CONTEXT_TRAP},
    {"kernel.page_fault_entry", ACTION_INTERRUPT_ENTRY, &trap, "page_fault",
     .interrupt_kind = CONTEXT_TRAP},
    {"kernel.page_fault_exit", ACTION_INTERRUPT_EXIT, .interrupt_kind = CONTEXT_TRAP},
    {"kernel.page_fault_nosem_entry", ACTION_INTERRUPT_ENTRY, &trap, "page_fault",
     .interrupt_kind = CONTEXT_TRAP},
    {"kernel.page_fault_nosem_exit", ACTION_INTERRUPT_EXIT, .interrupt_kind = CONTEXT_TRAP},
    {"kernel.timer_itimer_expired", ACTION_SERVE, .source = SOURCE_TIMER},

    {"kernel.module_load", ACTION_MODULE, &module, .label = "load"},
    {"kernel.module_free", ACTION_MODULE, &module, .label = "unload"},
    {"kernel.vprintk", ACTION_MESSAGE, .roles = ROLES([ROLE_NAME] = "string")},
    {"kernel.send_signal", ACTION_SIGNAL, .roles = &signal_sent},
    {0},
};

/* It has no thread groups, so each task is a process. */
static const struct rule ltt_rules[] = {
    {"sched_change", ACTION_SWITCH, &context_switch, .amend = doubt_outgoing_tid},
    {"process_wakeup", ACTION_WAKING, .roles = &task},
    {"process_fork", ACTION_FORK,
     .roles = ROLES([ROLE_TID] = "child_pid", [ROLE_PID] = "child_pid")},
    {"process_exit", .kind = ACTION_EXIT},
    {"process_release", ACTION_FREE, .roles = &task},
    {"process_signal", ACTION_SIGNAL, .roles = &signal_sent},
    {"fs_exec", ACTION_EXEC, .roles = &file},

    {"process_state", ACTION_DUMP_THREAD,
     .roles = ROLES([ROLE_TID] = "pid", [ROLE_PID] = "pid", [ROLE_OTHER_PID] = "parent_pid",
                    [ROLE_NAME] = "name")},
    {"irq_state", ACTION_DUMP_INTERRUPT,
     .roles = ROLES([ROLE_NUMBER] = "irq_id", [ROLE_NAME] = "name")},

    {"syscall_entry", ACTION_CALL_ENTRY, .roles = &call},
    {"syscall_exit", .kind = ACTION_CALL_EXIT},
    {"fs_open", ACTION_CALL_ARGUMENTS, .roles = &file},
    {"fs_select", .kind = ACTION_NONE},
    {"fs_poll", .kind = ACTION_NONE},
    {"fs_*", ACTION_CALL_ARGUMENTS, .roles = &descriptor},

    {"irq_entry", ACTION_INTERRUPT_ENTRY, ROLES([ROLE_NUMBER] = "?irq_id"),
     .interrupt_kind = CONTEXT_IRQ},
    {"irq_exit", ACTION_INTERRUPT_EXIT, .interrupt_kind = CONTEXT_IRQ},
    {"trap_entry", ACTION_INTERRUPT_ENTRY, ROLES([ROLE_NUMBER] = "?trap_id"),
     .interrupt_kind = CONTEXT_TRAP},
    {"trap_exit", ACTION_INTERRUPT_EXIT, .interrupt_kind = CONTEXT_TRAP},
    {"softirq", ACTION_INTERRUPT_ENTRY, ROLES([ROLE_NUMBER] = "?softirq_id"),
     .interrupt_kind = CONTEXT_SOFTIRQ, .amend = mark_exitless_softirq},
    {0},
};

const struct dialect lttng0_dialect = {
    .tracer = "lttng-0.x",
    .rules = lttng0_rules,
    .absent_details = DETAIL_ARGUMENTS,
    .recorder = RECORDER_LTTCTL,
    .has_old_states = true,
};

/* The channels whose losses, like those of user space, hide nothing of what the CPUs did. */
const struct dialect lttng0_side_dialect = {.tracer = "lttng-0.x-side", .is_user_space = true};

const struct dialect ltt_dialect = {
    .tracer = "ltt",
    .rules = ltt_rules,
    .absent_details = DETAIL_ARGUMENTS | DETAIL_RETURNS,
    .recorder = RECORDER_TRACEDAEMON,
    .has_old_states = true,
};
