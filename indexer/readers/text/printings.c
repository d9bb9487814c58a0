#include "indexer/readers/text/printings.h"

#include <fnmatch.h>

#include "common/memory.h"

#define TASK "comm={c} pid={d}"
#define PLUGIN_TASK "{c:comm}:{d:pid} [{d:prio}]"
#define PREVIOUS "prev_comm={c} prev_pid={d} prev_prio={d}"
#define NEXT "next_comm={c} next_pid={d} next_prio={d}"
#define PLUGIN_SWITCH                                                \
    "{c:prev_comm}:{d:prev_pid} [{d:prev_prio}] {w:prev_state} ==> " \
    "{c:next_comm}:{d:next_pid} [{d:next_prio}]"
#define DEVICE "{m:dev} {w:rwbs}"
#define SECTORS "({s:cmd}) {d:sector} + {d:nr_sector}"
#define REQUESTS                                \
    DEVICE " {d:bytes} " SECTORS " [{c:comm}]", \
        DEVICE " {d:bytes} " SECTORS " {w:ioprio} [{c:comm}]"
#define RESULTS DEVICE " " SECTORS " [{d:error}]", DEVICE " " SECTORS " {w:ioprio} [{d:error}]"
#define WAKEUPS                                                                           \
    TASK " prio={d} target_cpu={d}", TASK " prio={d} success={d} target_cpu={d}",         \
        PLUGIN_TASK " CPU:{d:target_cpu}", PLUGIN_TASK " success={d} CPU:{d:target_cpu}", \
        PLUGIN_TASK "<CANT FIND FIELD success> CPU:{d:target_cpu}"
#define REFERENCE "{w:name} call_site={s:ip} refcnt={d}"

static const struct printings table[] = {
    {"sched_switch",
     "next_pid",
     {
         PREVIOUS " prev_state={w} ==> " NEXT,
         PREVIOUS " prev_state={d} " NEXT,
         PLUGIN_SWITCH,
         /* `trace-cmd report -w` */
         PLUGIN_SWITCH " Latency: {w:latency_us} usecs",
         /* Vendors add fields at the end. */
         PREVIOUS " prev_state={w} ==> " NEXT " {s:text}",
     }},
    {"sched_waking", "pid", {WAKEUPS}},
    {"sched_wakeup", "pid", {WAKEUPS}},
    {"sched_wakeup_new", "pid", {WAKEUPS}},
    {"sched_migrate_task", "dest_cpu", {TASK " prio={d} orig_cpu={d} dest_cpu={d}"}},
    {"sched_stat_runtime",
     NULL,
     {TASK " runtime={d} [ns] vruntime={d} [ns]", TASK " runtime={d} [ns]"}},
    {"sched_process_fork",
     "child_pid",
     {"comm={c:parent_comm} pid={d:parent_pid} child_comm={c} child_pid={d}"}},
    {"sched_process_exec", "pid", {"filename={s} pid={d} old_pid={d}"}},
    {"sched_process_exit", "pid", {TASK " prio={d}", TASK " prio={d} group_dead={w}"}},
    {"sched_process_free", "pid", {TASK " prio={d}"}},
    {"task_newtask", "pid", {"pid={d} comm={c} clone_flags={x} oom_score_adj={d}"}},
    {"task_rename",
     NULL,
     {"pid={d} oldcomm={c} newcomm={c} oom_score_adj={d}",
      "oldcomm={c} newcomm={c} oom_score_adj={d}"}},

    {"sys_enter", "id", {"NR {d:id} ({a:args})"}},
    {"sys_exit", "id", {"NR {d:id} = {d:ret}"}},
    {"sys_exit_*", "ret", {"{x:ret}"}},

    {"irq_handler_entry", "irq", {"irq={d} name={s}"}},
    {"irq_handler_exit", "irq", {"irq={d} ret={h}"}},
    {"softirq_*", "vec", {"vec={d} [action={s}]"}},
    {"ipi_entry", NULL, {"({s:reason})"}},
    {"ipi_exit", NULL, {"({s:reason})"}},

    {"block_rq_insert", "nr_sector", {REQUESTS}},
    {"block_rq_issue", "nr_sector", {REQUESTS}},
    {"block_rq_requeue", "nr_sector", {RESULTS}},
    {"block_rq_complete", "nr_sector", {RESULTS}},

    {"module_load", NULL, {"{w:name} {w:taints}", "name={w}", "{w:name}"}},
    {"module_free", NULL, {"name={w}", "{w:name}"}},
    {"module_get", NULL, {REFERENCE}},
    {"module_put", NULL, {REFERENCE}},
    {"module_request", NULL, {"{w:name} wait={d} call_site={s:ip}"}},

    {"signal_generate",
     "sig",
     {"sig={d} errno={d} code={d} " TASK " grp={d:group} res={d:result}"}},
    {"signal_deliver", NULL, {"sig={d} errno={d} code={d} sa_handler={x} sa_flags={x}"}},
    {"netif_receive_skb", NULL, {"dev={w:name} skbaddr={w} len={d}"}},
    {"console", NULL, {"{s:msg}"}},
    {"tracing_mark_write", NULL, {"{s:buf}"}},
    {"print", NULL, {"{s:ip}: {s:buf}"}},
    {"function", NULL, {"{s:ip} <-{s:parent_ip}"}},
};

const struct printings *printings_of(const char *event)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (fnmatch(table[i].event, event, 0) == 0) {
            return &table[i];
        }
    }
    return NULL;
}
