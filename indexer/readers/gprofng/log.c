/* The events of log.xml: forks, pauses, messages and the end. */
#include <stdlib.h>

#include "indexer/readers/gprofng/experiment.h"

enum {
    /* Threads can fork at once, each with its own lineage. */
    MAX_FORKS_UNDER_WAY = 64,
    MAX_LINEAGE_BYTES = 256,
    MAX_PAUSES = 4096,
};

struct fork_under_way {
    char lineage[MAX_LINEAGE_BYTES];
    int64_t ts;
};

struct log {
    struct reading *reading;
    struct fork_under_way forks[MAX_FORKS_UNDER_WAY];
    size_t forks_begun;
    struct map pauses; /* when each began, by tid; 0 is the whole process */
    int64_t ignored_pauses;
};

static void begin_fork(struct log *log, const struct element *element, int64_t ts)
{
    struct fork_under_way *fork = &log->forks[log->forks_begun++ % MAX_FORKS_UNDER_WAY];
    *fork = (struct fork_under_way){.ts = ts};
    strncpy(fork->lineage, attribute(element, "lineage"), sizeof fork->lineage - 1);
}

/* The child has its parent's heap of when the fork began, long before its own experiment does. */
static void finish_fork(struct log *log, const struct element *element, int64_t ts)
{
    const char *message = attribute(element, "msg");
    if (!starts_with(message, "pid=")) {
        return;
    }
    for (size_t back = 1; back <= log->forks_begun && back <= MAX_FORKS_UNDER_WAY; back++) {
        const struct fork_under_way *fork =
            &log->forks[(log->forks_begun - back) % MAX_FORKS_UNDER_WAY];
        if (attribute_is(element, "lineage", fork->lineage)) {
            ts = fork->ts;
            break;
        }
    }
    life_fork(log->reading, ts, strtoll(message + strlen("pid="), NULL, 10));
}

static void add_pause(struct reading *reading, int64_t from, int64_t to, int64_t tid)
{
    const struct notice loss = {.cause = CAUSE_LOST_EVENTS, .end = to, .count = UNKNOWN_COUNT};
    if (tid) {
        add_loss(reading, from, loss, "collection was paused in thread %lld", (long long)tid);
    } else {
        add_loss(reading, from, loss, "collection was paused");
    }
}

struct pause {
    int64_t ts, tid;
};

static void pause_or_resume(struct log *log, bool pauses, int64_t ts, int64_t tid)
{
    struct reading *reading = log->reading;
    int64_t pid = reading->experiment->pid;
    struct pause *pause = map_get(&log->pauses, (uint64_t)tid);
    /* A thread's number here may be the thread library's, so the events are the process's. */
    if (pauses && !pause && log->pauses.count == MAX_PAUSES) {
        log->ignored_pauses++;
    } else if (pauses && !pause) {
        pause = xmalloc(sizeof *pause);
        *pause = (struct pause){ts, tid};
        map_put(&log->pauses, (uint64_t)tid, pause);
        ADD_EVENT(reading->timeline, LAYOUT_PAUSE, ts, pid, pid);
    } else if (!pauses && pause) {
        add_pause(reading, pause->ts, ts, tid);
        free(map_remove(&log->pauses, (uint64_t)tid));
        ADD_EVENT(reading->timeline, LAYOUT_RESUME, ts, pid, pid);
    }
}

static void take_event(struct log *log, const struct element *element)
{
    struct reading *reading = log->reading;
    const char *kind = attribute(element, "kind");
    if (strcmp(kind, "run") == 0) {
        return;
    }
    int64_t ts = time_of_element(reading, element);
    note_time(reading, ts);
    const char *verb = starts_with(kind, "thread_") ? kind + strlen("thread_") : kind;
    if (strcmp(kind, "cwarn") == 0 || strcmp(kind, "cerror") == 0) {
        add_message(reading, element);
    } else if (strcmp(kind, "exit") == 0) {
        reading->has_exited = true;
    } else if (starts_with(kind, "exec_")) {
        reading->is_in_exec = strcmp(kind, "exec_start") == 0;
    } else if (strcmp(kind, "desc_start") == 0) {
        begin_fork(log, element, ts);
    } else if (strcmp(kind, "desc_started") == 0) {
        finish_fork(log, element, ts);
    } else if (strcmp(verb, "pause") == 0 || strcmp(verb, "resume") == 0) {
        pause_or_resume(log, *verb == 'p', ts, number_attribute(element, "tid", 0));
    }
}

static void take_element(void *context, const struct element *element)
{
    struct log *log = context;
    struct reading *reading = log->reading;
    if (strcmp(element->name, "event") == 0) {
        take_event(log, element);
    } else if (strcmp(element->name, "process") != 0) {
        describe_packets(reading, element);
    } else if (!reading->command && *element->text) {
        reading->command = keep_string(&reading->pool, element->text);
    } else if (!reading->cwd && *attribute(element, "cwd")) {
        reading->cwd = keep_string(&reading->pool, attribute(element, "cwd"));
    }
}

void read_log(struct reading *reading)
{
    struct log log = {.reading = reading};
    read_xml_part(reading, "log.xml", take_element, &log);
    read_xml_part(reading, "warnings.xml", take_element, &log);
    report_descriptors(reading);
    if (log.ignored_pauses > 0) {
        add_fault(reading, CAUSE_DAMAGED_INPUT, log.ignored_pauses,
                  "log.xml has over the limit of %d threads paused at once", MAX_PAUSES);
    }
    size_t cursor = 0;
    for (const struct pause *pause; (pause = map_next(&log.pauses, &cursor));) {
        bool has_end = reading->has_exited || reading->is_in_exec;
        add_pause(reading, pause->ts, has_end ? reading->last : FOREVER, pause->tid);
    }
    map_free(&log.pauses, free);
}
