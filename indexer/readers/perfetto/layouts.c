#include "indexer/readers/perfetto/layouts.h"

#include "common/memory.h"
#include "common/perfetto_fields.h"

const struct layout process_layout = {"process_tree_process",
                                      {{"pid", PROCESS_PID, PROTO_INT32},
                                       {"?ppid", PROCESS_PPID, PROTO_INT32},
                                       {"name", PROCESS_CMDLINE, PROTO_BASE_NAME},
                                       {"cmdline", PROCESS_CMDLINE, PROTO_WORDS}}};
const struct layout thread_layout = {"process_tree_thread",
                                     {{"tid", THREAD_TID, PROTO_INT32},
                                      {"name", THREAD_NAME, PROTO_TEXT},
                                      {"?tgid", THREAD_TGID, PROTO_INT32}}};

// clang-format off
#define WAKEUP {"comm", WAKING_COMM, PROTO_TEXT}, {"pid", WAKING_PID, PROTO_INT32}, \
               {"prio", WAKING_PRIO, PROTO_INT32}, {"target_cpu", WAKING_TARGET_CPU, PROTO_INT32}
#define PLACE {"dev", 1, PROTO_DEVICE}, {"sector", 2, PROTO_INT64}
#define EXTENT PLACE, {"nr_sector", 3, PROTO_UINT32}
#define REQUEST EXTENT, {"rwbs", 5, PROTO_TEXT}
#define BIO EXTENT, {"rwbs", 4, PROTO_TEXT}, {"comm", 5, PROTO_TEXT}
#define REMAP EXTENT, {"old_dev", 4, PROTO_DEVICE}, {"old_sector", 5, PROTO_INT64}
#define IO EXTENT, {"bytes", 4, PROTO_UINT32}, {"rwbs", 6, PROTO_TEXT}, {"comm", 7, PROTO_TEXT}
// clang-format on

static const struct {
    uint16_t number;
    struct layout layout;
} events[] = {
    {3, {"print", {{"?ip", 1, PROTO_INT64}, {"buf", 2, PROTO_TEXT}}}},
    {FTRACE_SWITCH,
     {"sched_switch",
      {{"prev_comm", SWITCH_PREV_COMM, PROTO_TEXT},
       {"prev_pid", SWITCH_PREV_PID, PROTO_INT32},
       {"prev_prio", SWITCH_PREV_PRIO, PROTO_INT32},
       {"prev_state", SWITCH_PREV_STATE, PROTO_INT64},
       {"next_comm", SWITCH_NEXT_COMM, PROTO_TEXT},
       {"next_pid", SWITCH_NEXT_PID, PROTO_INT32},
       {"next_prio", SWITCH_NEXT_PRIO, PROTO_INT32}}}},
    {11, {"cpu_frequency", {{"state", 1, PROTO_UINT32}, {"cpu_id", 2, PROTO_UINT32}}}},
    {13, {"cpu_idle", {{"state", 1, PROTO_UINT32}, {"cpu_id", 2, PROTO_UINT32}}}},
    {17, {"sched_wakeup", {WAKEUP}}},
    {18,
     {"sched_blocked_reason",
      {{"pid", 1, PROTO_INT32}, {"caller", 2, PROTO_INT64}, {"io_wait", 3, PROTO_UINT32}}}},
    {FTRACE_WAKING, {"sched_waking", {WAKEUP}}},
    {21, {"ipi_entry", {{"reason", 1, PROTO_TEXT}}}},
    {22, {"ipi_exit", {{"reason", 1, PROTO_TEXT}}}},
    {24, {"softirq_entry", {{"vec", 1, PROTO_UINT32}}}},
    {25, {"softirq_exit", {{"vec", 1, PROTO_UINT32}}}},
    {26, {"softirq_raise", {{"vec", 1, PROTO_UINT32}}}},
    {36, {"irq_handler_entry", {{"irq", 1, PROTO_INT32}, {"name", 2, PROTO_TEXT}}}},
    {37, {"irq_handler_exit", {{"irq", 1, PROTO_INT32}, {"ret", 2, PROTO_INT32}}}},
    {45, {"block_rq_issue", {REQUEST, {"bytes", 4, PROTO_UINT32}, {"comm", 6, PROTO_TEXT}}}},
    {114, {"sched_wakeup_new", {WAKEUP}}},
    {115, {"block_bio_backmerge", {BIO}}},
    {116, {"block_bio_bounce", {BIO}}},
    {117, {"block_bio_complete", {REQUEST, {"error", 4, PROTO_INT32}}}},
    {118, {"block_bio_frontmerge", {BIO}}},
    {119, {"block_bio_queue", {BIO}}},
    {120, {"block_bio_remap", {REMAP, {"rwbs", 6, PROTO_TEXT}}}},
    {121, {"block_dirty_buffer", {PLACE, {"size", 3, PROTO_INT64}}}},
    {122, {"block_getrq", {BIO}}},
    {123, {"block_plug", {{"comm", 1, PROTO_TEXT}}}},
    {125,
     {"block_rq_complete", {REQUEST, {"?errors", 4, PROTO_INT32}, {"?error", 7, PROTO_INT32}}}},
    {126, {"block_rq_insert", {REQUEST, {"bytes", 4, PROTO_UINT32}, {"comm", 6, PROTO_TEXT}}}},
    {128, {"block_rq_remap", {REMAP, {"nr_bios", 6, PROTO_UINT32}, {"rwbs", 7, PROTO_TEXT}}}},
    {129, {"block_rq_requeue", {REQUEST}}},
    {130, {"block_sleeprq", {BIO}}},
    {131,
     {"block_split",
      {PLACE, {"new_sector", 3, PROTO_INT64}, {"rwbs", 4, PROTO_TEXT}, {"comm", 5, PROTO_TEXT}}}},
    {132, {"block_touch_buffer", {PLACE, {"size", 3, PROTO_INT64}}}},
    {133, {"block_unplug", {{"nr_rq", 1, PROTO_INT32}, {"comm", 2, PROTO_TEXT}}}},
    {FTRACE_NEW_TASK,
     {"task_newtask",
      {{"pid", NEW_TASK_PID, PROTO_INT32},
       {"comm", NEW_TASK_COMM, PROTO_TEXT},
       {"clone_flags", NEW_TASK_CLONE_FLAGS, PROTO_INT64},
       {"oom_score_adj", NEW_TASK_OOM_SCORE_ADJ, PROTO_INT32}}}},
    {236,
     {"task_rename",
      {{"?pid", 1, PROTO_INT32},
       {"oldcomm", 2, PROTO_TEXT},
       {"newcomm", 3, PROTO_TEXT},
       {"oom_score_adj", 4, PROTO_INT32}}}},
    {237,
     {"sched_process_exec",
      {{"filename", 1, PROTO_TEXT}, {"pid", 2, PROTO_INT32}, {"old_pid", 3, PROTO_INT32}}}},
    {238,
     {"sched_process_exit",
      {{"comm", 1, PROTO_TEXT}, {"pid", 2, PROTO_INT32}, {"prio", 4, PROTO_INT32}}}},
    {239,
     {"sched_process_fork",
      {{"parent_comm", 1, PROTO_TEXT},
       {"parent_pid", 2, PROTO_INT32},
       {"child_comm", 3, PROTO_TEXT},
       {"child_pid", 4, PROTO_INT32}}}},
    {240,
     {"sched_process_free",
      {{"comm", 1, PROTO_TEXT}, {"pid", 2, PROTO_INT32}, {"prio", 3, PROTO_INT32}}}},
    {242,
     {"sched_process_wait",
      {{"comm", 1, PROTO_TEXT}, {"pid", 2, PROTO_INT32}, {"prio", 3, PROTO_INT32}}}},
    {324,
     {"signal_deliver",
      {{"sig", 3, PROTO_INT32}, {"code", 1, PROTO_INT32}, {"sa_flags", 2, PROTO_INT64}}}},
    {325,
     {"signal_generate",
      {{"sig", 6, PROTO_INT32},
       {"code", 1, PROTO_INT32},
       {"comm", 2, PROTO_TEXT},
       {"pid", 4, PROTO_INT32},
       {"group", 3, PROTO_INT32},
       {"result", 5, PROTO_INT32}}}},
    {329, {"sys_enter", {{"id", 1, PROTO_INT64}, {"args", 2, PROTO_LIST}}}},
    {330, {"sys_exit", {{"id", 1, PROTO_INT64}, {"ret", 2, PROTO_INT64}}}},
    {353,
     {"sched_pi_setprio",
      {{"comm", 1, PROTO_TEXT},
       {"newprio", 2, PROTO_INT32},
       {"oldprio", 3, PROTO_INT32},
       {"pid", 4, PROTO_INT32}}}},
    {360,
     {"netif_receive_skb",
      {{"skbaddr", 3, PROTO_INT64}, {"len", 1, PROTO_UINT32}, {"name", 2, PROTO_TEXT}}}},
    {408, {"console", {{"msg", 1, PROTO_TEXT}}}},
    {491,
     {"sched_migrate_task",
      {{"comm", 1, PROTO_TEXT},
       {"pid", 2, PROTO_INT32},
       {"prio", 3, PROTO_INT32},
       {"orig_cpu", 4, PROTO_INT32},
       {"dest_cpu", 5, PROTO_INT32}}}},
    {546, {"block_io_start", {IO}}},
    {547, {"block_io_done", {IO}}},
    {553,
     {"hrtimer_expire_entry",
      {{"hrtimer", 1, PROTO_INT64}, {"now", 2, PROTO_INT64}, {"function", 3, PROTO_INT64}}}},
    {554, {"hrtimer_expire_exit", {{"hrtimer", 1, PROTO_INT64}}}},
    {559, {"local_timer_entry", {{"vector", 1, PROTO_INT32}}}},
    {560, {"local_timer_exit", {{"vector", 1, PROTO_INT32}}}},
};

const struct layout *event_layout(uint64_t number)
{
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        if (events[i].number == number) {
            return &events[i].layout;
        }
    }
    return NULL;
}
