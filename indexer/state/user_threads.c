#include "indexer/state/user_threads.h"

#include <stdlib.h>

#include "indexer/state/limits.h"
#include "indexer/state/processes.h"
#include "indexer/state/threads.h"

/* The kernel's PROC_PID_INIT_INO. */
#define ROOT_NAMESPACE INT64_C(0xeffffffc)

enum {
    /* Each tracer measures its clock's offset for itself, so their times differ a little. */
    MAX_SKEW_NS = 10 * 1000,
};

enum match {
    MATCH_NONE,
    MATCH_POSSIBLE, /* its ids in its namespace are not known */
    MATCH_BY_TID,   /* nor are they, but they fit if it is in none */
    MATCH_CERTAIN,
};

/* The best of the threads that were offered, and how many are as good. */
struct choice {
    struct thread *thread;
    int rank;
    size_t count;
};

static bool differ(int64_t known, int64_t logged)
{
    return known > 0 && logged > 0 && known != logged;
}

static bool is_in_other_namespace(const struct event_context *context)
{
    return differ(ROOT_NAMESPACE, context->pid_ns);
}

static bool has_logged_name(const struct thread *thread, const struct event_context *context)
{
    return context->name.length > 0 && thread_has_name(thread, context->name);
}

static bool ids_are_the_machines(const struct machine *machine, const struct event_context *context)
{
    if (context->pid_ns > 0) {
        return context->pid_ns == ROOT_NAMESPACE;
    }
    const struct process *process = process_of_pid(machine, context->vpid);
    return process && process->logs_own_pid &&
           !map_get(&machine->namesakes_by_vtid, (uint64_t)context->vpid);
}

static enum match match_of(const struct thread *thread, const struct event_context *context)
{
    if (!thread || thread->is_idle || thread->base_mode == MODE_KERNEL ||
        (thread->has_exited && !thread->cpu) || differ(thread->namespace_ids.vtid, context->vtid) ||
        differ(thread->process->vpid, context->vpid) ||
        differ(thread->process->pid_ns, context->pid_ns)) {
        return MATCH_NONE;
    }
    bool has_vtid = context->vtid > 0;
    if (has_vtid ? thread->namespace_ids.vtid > 0 : thread->process->vpid > 0) {
        return MATCH_CERTAIN;
    }
    bool fits = !thread->is_in_namespace && !differ(thread->process->pid, context->vpid) &&
                (has_vtid ? thread->tid == context->vtid : is_known(thread->process->pid));
    if (fits && !is_in_other_namespace(context)) {
        return context->pid_ns > 0 || has_logged_name(thread, context) ? MATCH_CERTAIN
                                                                       : MATCH_BY_TID;
    }
    bool cannot_be_told = !has_vtid && !is_known(thread->process->pid);
    return context->pid_ns != ROOT_NAMESPACE || cannot_be_told ? MATCH_POSSIBLE : MATCH_NONE;
}

/* A tracer picks the CPU's buffer before it reads the time, and may be moved in between. */
static bool has_come_from(const struct thread *thread, const struct cpu *cpu)
{
    return thread->cpu && is_known(thread->left_cpu_ts) && thread->left_cpu == cpu->number;
}

/* Whether it can have logged to the buffer of a CPU that is known to run another thread. */
static bool is_near(const struct machine *machine, const struct thread *thread,
                    const struct cpu *cpu)
{
    if (thread->cpu) {
        return has_come_from(thread, cpu);
    }
    return thread->state == STATE_RUNNABLE || thread->state == STATE_UNKNOWN ||
           !machine->has_seen_wake ||
           (is_known(thread->left_cpu_ts) && machine->now - thread->left_cpu_ts <= MAX_SKEW_NS);
}

static void offer(struct choice *choice, struct thread *thread, int rank)
{
    if (rank > choice->rank) {
        *choice = (struct choice){thread, rank, 0};
    }
    choice->count += rank == choice->rank;
}

/* `busy` is the event's CPU if its thread is known; a thread near it then beats any other. */
static void consider(const struct machine *machine, struct choice *choice, struct thread *thread,
                     const struct cpu *busy, const struct event_context *context)
{
    enum match match = match_of(thread, context);
    if (match >= MATCH_BY_TID) {
        offer(choice, thread,
              (int)match + (busy && is_near(machine, thread, busy) ? MATCH_CERTAIN : 0));
    }
}

/* Such a list is no longer kept up. */
static bool is_past_limit(const struct namesakes *namesakes)
{
    return namesakes && namesakes->tids.count > MAX_NAMESAKES;
}

static struct choice choose_by_ids(const struct machine *machine, const struct cpu *busy,
                                   const struct event_context *context)
{
    struct choice choice = {0};
    if (context->vtid <= 0) {
        for (size_t i = 0; busy && i < machine->cpus.count; i++) {
            const struct cpu *cpu = machine->cpus.items[i];
            if (cpu && cpu->thread && has_come_from(cpu->thread, busy)) {
                consider(machine, &choice, cpu->thread, busy, context);
            }
        }
        return choice;
    }
    const struct namesakes *namesakes =
        map_get(&machine->namesakes_by_vtid, (uint64_t)context->vtid);
    if (is_past_limit(namesakes)) {
        return (struct choice){.count = namesakes->tids.count};
    }
    consider(machine, &choice, thread_find(machine, context->vtid), busy, context);
    for (size_t i = 0; namesakes && i < namesakes->tids.count; i++) {
        consider(machine, &choice, thread_find(machine, namesakes->tids.items[i]), busy, context);
    }
    return choice;
}

static void learn(struct machine *machine, struct thread *thread,
                  const struct event_context *context)
{
    bool has_own_ids = !is_known(context->vtid) || context->vtid == thread->tid;
    if (context->vtid == thread->tid && !thread->is_in_namespace) {
        process_learn_pid(machine, thread, context->vpid);
    }
    thread->process->logs_own_pid |= has_own_ids && context->vpid == thread->process->pid;
    thread->inherited_vtid = 0;
    const struct namespace_ids *known = &thread->namespace_ids;
    if (context->vtid > 0 &&
        (context->vtid != known->vtid || (context->vpid > 0 && context->vpid != known->vpid) ||
         (context->pid_ns > 0 && context->pid_ns != known->inode))) {
        thread_learn_namespace(
            machine, thread,
            (struct namespace_ids){context->vtid, context->vpid, context->pid_ns, UNKNOWN});
    }
    /* The tracer reads a thread's name once, so the kernel's is the newer. */
    if (thread->name.length == 0) {
        thread_rename(machine, thread, context->name);
    }
}

/* A skew misplaces events at a slice's ends alone. Ids seen well inside it belong there. */
static bool has_outlasted_doubt(const struct machine *machine, struct cpu *cpu, int64_t vtid)
{
    if (cpu->doubted_vtid != vtid || cpu->doubted_since - cpu->slice.key.ts <= MAX_SKEW_NS) {
        cpu->doubted_vtid = vtid;
        cpu->doubted_since = machine->now;
    }
    return machine->now - cpu->doubted_since > MAX_SKEW_NS;
}

/* The CPU's thread may be the one, though nothing says that these are its ids. */
static struct thread *current_or_rival(struct machine *machine, struct cpu *cpu,
                                       const struct event_context *context, bool is_heir)
{
    struct thread *current = cpu->thread;
    struct choice rivals = choose_by_ids(machine, cpu, context);
    struct thread *rival = rivals.rank > MATCH_CERTAIN ? rivals.thread : NULL;
    bool has_name = has_logged_name(current, context);
    bool rival_has_name = rival && has_logged_name(rival, context);
    bool lacks_name = context->name.length > 0 && current->name.length > 0 && !has_name;
    if ((rival ? has_name && !rival_has_name : !lacks_name) ||
        has_outlasted_doubt(machine, cpu, context->vtid)) {
        return current;
    }
    if (!rival || rivals.count > 1 || is_heir) {
        return NULL;
    }
    bool has_moved = rival->cpu && !rival->is_in_namespace && !current->is_in_namespace;
    return has_moved || (rival_has_name && lacks_name) ? rival : NULL;
}

/* `busy` is as for consider(), and runs a thread that is not the one. */
static struct thread *thread_elsewhere(struct machine *machine, const struct cpu *busy,
                                       const struct event_context *context)
{
    struct choice choice = choose_by_ids(machine, busy, context);
    if (choice.count > 0) {
        bool is_shown = choice.rank >= MATCH_CERTAIN || ids_are_the_machines(machine, context);
        return choice.count == 1 && is_shown ? choice.thread : NULL;
    }
    bool is_new = context->vtid > 0 && !thread_find(machine, context->vtid) &&
                  !(busy && tid_is_dead(machine, context->vtid));
    return is_new && ids_are_the_machines(machine, context) ? thread_of(machine, context->vtid)
                                                            : NULL;
}

static struct thread *scheduled_thread(struct machine *machine, struct cpu *cpu,
                                       const struct event_context *context)
{
    struct thread *current = cpu ? cpu->thread : NULL;
    bool is_busy = current && cpu->loss_until <= cpu->slice.key.ts;
    if (context->vtid <= 0 && context->vpid <= 0) {
        return is_busy && match_of(current, context) != MATCH_NONE ? current : NULL;
    }
    enum match match = match_of(current, context);
    struct thread *thread = NULL;
    if (match >= MATCH_BY_TID && is_busy) {
        thread = current;
    } else if (is_busy && current->inherited_vtid > 0 && current->inherited_vtid == context->vtid) {
        return current_or_rival(machine, cpu, context, true);
    } else if (is_busy && match == MATCH_POSSIBLE) {
        thread = current_or_rival(machine, cpu, context, false);
    } else {
        thread = thread_elsewhere(machine, is_busy ? cpu : NULL, context);
    }
    if (thread) {
        learn(machine, thread, context);
    }
    return thread;
}

/* With nothing else to go by, a namespace's ids stand for the machine's. */
static int64_t stand_in(const struct event_context *context, int64_t id)
{
    return id > 0 && is_in_other_namespace(context) ? id_in_namespace(id, context->pid_ns) : id;
}

/* A pid is not given out again until all of its threads have ended. */
static void supersede(struct machine *machine, struct thread *thread)
{
    while (thread->tid == thread->process->pid) {
        struct thread *first = LIST_FIRST(&thread->process->threads);
        struct thread *other = first == thread ? LIST_NEXT(first, in_process) : first;
        if (!other) {
            break;
        }
        thread_supersede(machine, other);
    }
    thread_supersede(machine, thread);
}

static struct thread *standing_in_thread(struct machine *machine,
                                         const struct event_context *context, int64_t vtid)
{
    int64_t tid = stand_in(context, vtid);
    int64_t pid = stand_in(context, context->vpid);
    struct thread *bearer = thread_find(machine, tid);
    if (bearer && tid == vtid && (bearer->is_in_namespace || bearer->base_mode == MODE_KERNEL)) {
        return NULL;
    }
    if (bearer && (bearer->has_exited || differ(bearer->process->pid, pid))) {
        supersede(machine, bearer);
    }
    struct thread *thread = thread_of(machine, tid);
    process_learn_pid(machine, thread, pid);
    return thread;
}

static struct thread *unscheduled_thread(struct machine *machine,
                                         const struct event_context *context)
{
    if (context->vtid <= 0) {
        return NULL;
    }
    struct choice choice = choose_by_ids(machine, NULL, context);
    struct thread *thread = choice.count == 0 ? standing_in_thread(machine, context, context->vtid)
                            : choice.count == 1 ? choice.thread
                                                : NULL;
    if (thread) {
        learn(machine, thread, context);
    }
    return thread;
}

struct thread *user_thread_of(struct machine *machine, struct cpu *cpu,
                              const struct event_context *context)
{
    return machine->options.has_switches ? scheduled_thread(machine, cpu, context)
                                         : unscheduled_thread(machine, context);
}

struct process *user_process_of(struct machine *machine, const struct event_context *context)
{
    if (!context || !context->is_user_space || context->vpid <= 0) {
        return NULL;
    }
    if (ids_are_the_machines(machine, context) && process_of_pid(machine, context->vpid)) {
        return process_of_pid(machine, context->vpid);
    }
    if (machine->options.has_switches ||
        map_get(&machine->namesakes_by_vtid, (uint64_t)context->vpid)) {
        return NULL;
    }
    struct thread *leader = standing_in_thread(machine, context, context->vpid);
    return leader ? leader->process : NULL;
}

void user_thread_fork(struct thread *child, const struct thread *parent)
{
    int64_t vtid = is_known(parent->namespace_ids.vtid) ? parent->namespace_ids.vtid : parent->tid;
    child->inherited_vtid = parent->inherited_vtid ? parent->inherited_vtid : vtid;
}

void user_thread_list(struct machine *machine, const struct thread *thread)
{
    int64_t vtid = thread->namespace_ids.vtid;
    if (vtid <= 0 || vtid == shown_id(thread->tid)) {
        return;
    }
    struct namesakes *namesakes = map_get(&machine->namesakes_by_vtid, (uint64_t)vtid);
    if (!namesakes) {
        namesakes = xcalloc(1, sizeof *namesakes);
        map_put(&machine->namesakes_by_vtid, (uint64_t)vtid, namesakes);
    }
    if (is_past_limit(namesakes)) {
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < namesakes->tids.count; i++) {
        const struct thread *other = thread_find(machine, namesakes->tids.items[i]);
        if (other && other != thread && other->namespace_ids.vtid == vtid) {
            namesakes->tids.items[kept++] = other->tid;
        }
    }
    namesakes->tids.count = kept;
    *ARRAY_ADD(namesakes->tids) = thread->tid;
    if (is_past_limit(namesakes)) {
        note_limit(machine, LIMIT_NAMESAKES);
    }
}

static void free_namesakes(void *namesakes)
{
    free(((struct namesakes *)namesakes)->tids.items);
    free(namesakes);
}

void user_threads_free(struct machine *machine)
{
    map_free(&machine->namesakes_by_vtid, free_namesakes);
}
