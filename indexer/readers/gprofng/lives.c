/*
 * Forks, execs and exits. A folder's name does not tell them apart, since what system() starts is
 * named like an exec, so pids do.
 */
#include "indexer/readers/gprofng/experiment.h"

/* What has been seen of one pid. */
struct life {
    const struct experiment *founder; /* under which it last ran */
    int64_t awaited;                  /* forks whose experiment has not come yet */
    bool is_running;
};

static struct life *life_of(struct collection *collection, int64_t pid)
{
    struct life *life = map_get(&collection->lives, (uint64_t)pid);
    if (!life) {
        life = pool_allocate(&collection->opening->pool, sizeof *life);
        map_put(&collection->lives, (uint64_t)pid, life);
    }
    return life;
}

void life_fork(struct reading *reading, int64_t ts, int64_t child_pid)
{
    if (child_pid > 0 && child_pid <= MAX_PID) {
        life_of(reading->collection, child_pid)->awaited++;
        ADD_EVENT(reading->timeline, LAYOUT_FORK, ts, reading->experiment->pid, child_pid);
    }
}

/* Where no parent's log has told of it. */
static void add_birth(struct reading *reading, const struct life *life)
{
    const struct experiment *experiment = reading->experiment;
    const struct life *parent = map_get(&reading->collection->lives, (uint64_t)experiment->ppid);
    bool has_parent = parent && parent->founder == experiment->founder;
    if (has_parent || life->founder || experiment->founder != experiment) {
        ADD_EVENT(reading->timeline, LAYOUT_FORK, reading->start, has_parent ? experiment->ppid : 0,
                  experiment->pid);
    }
}

void life_begin(struct reading *reading)
{
    const struct experiment *experiment = reading->experiment;
    struct timeline *timeline = reading->timeline;
    struct life *life = life_of(reading->collection, experiment->pid);
    bool is_copy = reading->command && (strcmp(reading->command, "(fork)") == 0 ||
                                        strcmp(reading->command, "(clone)") == 0);
    bool goes_on = life->is_running && life->founder == experiment->founder && !is_copy;
    bool was_forked = !goes_on && life->awaited > 0 && experiment->founder != experiment;
    if (was_forked) {
        life->awaited--;
    } else if (!goes_on) {
        add_birth(reading, life);
    }
    life->founder = experiment->founder;
    life->is_running = !reading->has_exited;
    /* A copy goes on with its parent's program, unless that was not read. */
    if (!is_copy || !was_forked) {
        ADD_EVENT(timeline, LAYOUT_START, reading->start, experiment->pid, experiment->pid,
                  experiment->ppid, timeline_text(timeline, text_of(reading->exe)),
                  timeline_text(timeline, text_of(reading->command)),
                  timeline_text(timeline, text_of(reading->cwd)));
    }
}

void life_end(struct reading *reading)
{
    const struct experiment *experiment = reading->experiment;
    if (reading->was_cut_off) {
        const struct notice loss = {
            .cause = CAUSE_LOST_EVENTS, .end = FOREVER, .count = UNKNOWN_COUNT};
        add_loss(reading, reading->last_record, loss, "collection stopped before the program did");
    } else if (reading->has_exited) {
        ADD_EVENT(reading->timeline, LAYOUT_EXIT, reading->last, experiment->pid, experiment->pid);
    } else if (!reading->is_in_exec) {
        add_fault(reading,
                  experiment->founder == experiment ? CAUSE_TRACER_WARNING : CAUSE_TRACER_REMARK, 1,
                  "the experiment has no end: its program crashed, was killed or is still running");
    }
}
