#include "shell/interactive/helper_comments.h"

#include <string.h>

#include "common/memory.h"

/* The first that fits is taken. */
static const struct {
    const char *helper; /* NULL for any */
    const char *column;
    const char *comment;
} comments[] = {
    {"threads_at", "cpu", "where it is running, or will next run if it is runnable"},
    {"threads_at", "since", "when it entered this state"},
    {"threads_at", "stack_id", "its innermost open span's stack, or else where it left its CPU"},
    {"threads_at", "stack_status", "the status of the span or state that gave the stack"},
    {"profiles_in", "event", "spans, or an event of samples; the most telling comes first"},
    {"profiles_in", "unit", "of its weights: ns, count or event"},
    {"profile_in", "weight", "of the samples, or the spans' own time within [a, b)"},
    {"profile_in", "samples", "how many were taken; NULL for spans"},
    {"profile_in", "calls", "the spans that were seen to begin in [a, b)"},
    {"profile_in", "lost_dur", "the part of weight that is in spans which a loss may have touched"},
    {"profile_in", "running_dur", "the other spans' time on a CPU, with their callees'"},
    {"profile_in", "runnable_dur", "their time waiting for one"},
    {"profile_in", "blocked_dur", "their time asleep, blocked or stopped"},
    {"call_tree", "function_id", "one row in frames for all those of this name and object"},
    {"call_tree", "caller_id", "the same for its caller"},
    {"call_tree", "self", "the weight given to this stack"},
    {"call_tree", "total", "that, and the weights of the stacks on top of it"},
    {"call_tree", "is_recursive", "1 if the function is also among its callers"},
    {"call_tree", "is_repeated", "1 if the same caller called it there too"},
    {"cpus_at", "interrupt", "the innermost interrupt being served"},
    {"cpus_at", "since", "when the thread came on to the CPU"},
    {"cpu_time_in", "cpu_dur", "its time on a CPU within [a, b)"},
    {"cpu_usage", "ts", "when the bucket begins"},
    {"cpu_usage", "dur", "its width; the last is cut at the end of the window"},
    {"cpu_usage", "busy", "the part spent on threads other than the idle one"},
    {"cpu_usage", "unknown", "the part in which it is not known who ran"},
    {"latency_summary_in", "avg_dur", "its mean wait"},
    {"latency_histogram_in", "high_dur", "they lasted less than this"},
    {"critical_path", "ts", "when the step begins; the steps tile [a, b)"},
    {"critical_path", "dur", "how long it lasts"},
    {"critical_path", "depth", "how many wakers down the chain it is; 0 for the thread itself"},
    {"critical_path", "cause",
     "preempted, idle_cpu, timer, disk, network, interrupt, thread or unknown; NULL while running"},
    {"critical_path", "cause_name", "the thread or interrupt behind the cause"},
    {"critical_path", "cause_thread_id", "that thread, as its id in threads"},
    {"critical_path", "cause_tid", "its thread id in the kernel"},
    {"process_tree", "depth", "generations below the given process"},
    {NULL, "full_ts", "ts before it was clipped to the window"},
    {NULL, "full_dur", "dur before it was clipped to the window"},
    {NULL, "thread_id", "the thread, as its id in threads"},
    {NULL, "tid", "its thread id in the kernel"},
    {NULL, "thread_name", "its last name"},
    {NULL, "process_id", "its process"},
    {NULL, "pid", "its process id in the kernel"},
    {NULL, "process_name", "the last name of its process"},
    {NULL, "stack_id", "its row in stacks"},
    {NULL, "cpu", "the CPU"},
    {NULL, "state", "running, runnable, sleeping, blocked, idle, stopped, zombie or unknown"},
    {NULL, "mode", "user, kernel, syscall, trap, irq, softirq or unknown"},
    {NULL, "syscall", "the call that the thread is in"},
    {NULL, "status", "complete, lost, no_start or no_end"},
};

const char *helper_comment_of(const char *helper, const char *column)
{
    for (size_t i = 0; i < COUNT_OF(comments); i++) {
        if ((!comments[i].helper || strcmp(helper, comments[i].helper) == 0) &&
            strcmp(column, comments[i].column) == 0) {
            return comments[i].comment;
        }
    }
    return "";
}
