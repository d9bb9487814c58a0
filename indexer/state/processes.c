#include "indexer/state/processes.h"

#include <stdlib.h>

#include "indexer/state/calls.h"
#include "indexer/state/files.h"
#include "indexer/state/program/program.h"
#include "indexer/state/threads.h"
#include "indexer/state/user_threads.h"

struct process *process_new(int64_t founder_tid)
{
    struct process *process = xcalloc(1, sizeof *process);
    process->references = 1;
    process->founder_tid = founder_tid;
    process->id = process->pid = process->start_ts = process->end_ts = UNKNOWN;
    process->vpid = process->pid_ns = UNKNOWN;
    return process;
}

static struct process *hold(struct process *process)
{
    if (process) {
        process->references++;
    }
    return process;
}

static void release(struct process *process)
{
    while (process && --process->references == 0) {
        struct process *merged_into = process->merged_into;
        free(process);
        process = merged_into;
    }
}

struct process *process_resolve(struct process *process)
{
    while (process && process->merged_into) {
        process = process->merged_into;
    }
    return process;
}

static void add_thread(struct process *process, struct thread *thread)
{
    thread->process = process;
    LIST_INSERT_HEAD(&process->threads, thread, in_process);
}

void process_found(struct thread *thread)
{
    add_thread(process_new(thread->tid), thread);
}

/* Lets go of all but the identity, which its children may still ask for. */
static void close_process(struct process *process)
{
    free(process->exe);
    process->exe = NULL;
    release(process->parent);
    process->parent = NULL;
    release(process);
}

static void account_and_write(struct machine *machine, struct process *process,
                              struct thread *thread)
{
    process->cpu_dur = saturated_sum(process->cpu_dur, thread->cpu_dur);
    process->end_ts = later_of(process->end_ts, thread->end_ts);
    process->an_end_was_missed |= !is_known(thread->end_ts);
    if (thread->tid == process->pid) {
        process->name = thread->name;
        process->leader_is_gone |= thread->has_exited;
    }
    thread_write(machine, thread, is_known(process->pid) ? process : NULL);
}

/* Writes the threads of `from` that were waiting for a pid, as threads of `process`. */
static void write_unwritten(struct machine *machine, struct process *from, struct process *process)
{
    struct thread *next = NULL;
    for (struct thread *thread = LIST_FIRST(&from->unwritten); thread; thread = next) {
        next = LIST_NEXT(thread, in_process);
        account_and_write(machine, process, thread);
    }
    LIST_INIT(&from->unwritten);
}

static void write_process(struct machine *machine, struct process *process)
{
    write_unwritten(machine, process, process);
    bool has_ended =
        process->was_seen_to_end || (process->leader_is_gone && !process->an_end_was_missed);
    program_end(machine, process,
                has_ended && is_known(process->end_ts) ? process->end_ts : machine->now);
    if (is_known(process->pid)) {
        const struct process *parent = process_resolve(process->parent);

        ADD_ROW(machine->rows, TABLE_PROCESSES, process_row) = (struct process_row){
            .id = process->id,
            .pid = shown_id(process->pid),
            .parent_id = parent && parent != process ? parent->id : UNKNOWN,
            .name = row_text(machine->rows, name_text(&process->name)),
            .exe = row_string(machine->rows, process->exe),
            .start_ts = process->start_ts,
            .end_ts = has_ended ? process->end_ts : UNKNOWN,
            .cpu_dur = machine->options.has_switches ? process->cpu_dur : UNKNOWN,
            .vpid = process->vpid,
            .pid_ns = process->pid_ns,
        };
    }
    close_process(process);
}

struct process *process_of_pid(const struct machine *machine, int64_t pid)
{
    return map_get(&machine->processes_by_pid, (uint64_t)pid);
}

static void identify(struct machine *machine, struct process *process, int64_t pid)
{
    process->id = ++machine->last_process_id;
    process->pid = pid;
    map_put(&machine->processes_by_pid, (uint64_t)pid, process);
    write_unwritten(machine, process, process);
}

static void merge(struct machine *machine, struct process *unidentified, struct process *process)
{
    while (!LIST_EMPTY(&unidentified->threads)) {
        struct thread *thread = LIST_FIRST(&unidentified->threads);
        LIST_REMOVE(thread, in_process);
        if (!LIST_EMPTY(&process->threads)) {
            files_join(machine, thread, LIST_FIRST(&process->threads));
        }
        add_thread(process, thread);
    }
    write_unwritten(machine, unidentified, process);
    if (!is_known(process->vpid)) {
        process->vpid = unidentified->vpid;
    }
    program_merge(machine, unidentified, process);
    unidentified->merged_into = hold(process);
    close_process(unidentified);
}

void process_join(struct machine *machine, struct thread *thread, struct process *process)
{
    if (thread->process != process && !is_known(thread->process->pid)) {
        merge(machine, thread->process, process);
    }
}

void process_set_forked(struct machine *machine, struct process *process, struct process *parent)
{
    process->start_ts = machine->now;
    if (!parent || process_resolve(parent) == process) {
        return;
    }
    release(process->parent);
    process->parent = hold(parent);
    if (parent->exe && !process->exe) {
        process->exe = xstrdup(parent->exe);
    }
}

void process_claim_pid(struct machine *machine, struct thread *thread, int64_t pid)
{
    if (is_known(thread->process->pid)) {
        return;
    }
    struct process *earlier = map_remove(&machine->processes_by_pid, (uint64_t)pid);
    if (earlier) {
        earlier->leader_is_gone = true;
        if (LIST_EMPTY(&earlier->threads)) {
            earlier->an_end_was_missed = true;
            write_process(machine, earlier);
        }
    }
    identify(machine, thread->process, pid);
}

/* Whether the process began with a fork that, by this pid, made only a thread. */
static bool is_false_fork(const struct process *process, int64_t pid)
{
    return !is_known(process->pid) && is_known(process->start_ts) && process->founder_tid != pid;
}

/* Returns a thread of the process that made it, which is then of the same pid, or NULL. */
static struct thread *undo_fork(struct process *process)
{
    struct process *parent = process->parent;
    const struct process *maker = process_resolve(parent);
    struct thread *thread = maker ? LIST_FIRST(&maker->threads) : NULL;
    process->parent = NULL;
    process->start_ts = UNKNOWN;
    release(parent);
    return thread;
}

static void take_pid(struct machine *machine, struct thread *thread, int64_t pid)
{
    struct process *process = thread->process;
    if (is_known(process->pid)) {
        return;
    }
    if (is_known(process->start_ts)) {
        process_claim_pid(machine, thread, pid);
        return;
    }
    struct process *known = process_of_pid(machine, pid);
    if (known) {
        merge(machine, process, known);
    } else {
        identify(machine, process, pid);
    }
    struct thread *leader = thread_find(machine, pid);
    if (leader) {
        process_learn_pid(machine, leader, pid);
    }
}

void process_learn_pid(struct machine *machine, struct thread *thread, int64_t pid)
{
    if (thread->is_idle || is_known(thread->process->pid) || pid <= 0) {
        return;
    }
    /* The pid holds for a whole line of makers, which may be too long to recurse along. */
    ARRAY(struct thread *) line = {0};
    while (thread) {
        *ARRAY_ADD(line) = thread;
        thread = is_false_fork(thread->process, pid) ? undo_fork(thread->process) : NULL;
    }
    while (line.count > 0) {
        take_pid(machine, line.items[--line.count], pid);
    }
    free(line.items);
}

void process_learn_parent(struct machine *machine, struct process *process, int64_t ppid)
{
    if (process->parent || ppid <= 0 || ppid == process->pid || !is_known(process->pid)) {
        return;
    }
    struct thread *leader = thread_find(machine, ppid);
    if (leader) {
        process_learn_pid(machine, leader, ppid);
    }
    struct process *parent = process_of_pid(machine, ppid);
    if (!parent) {
        parent = process_new(ppid);
        identify(machine, parent, ppid);
    }
    process->parent = hold(parent);
}

static void learn(int64_t *fact, int64_t value)
{
    if (is_known(value)) {
        *fact = value;
    }
}

void thread_learn_namespace(struct machine *machine, struct thread *thread,
                            struct namespace_ids ids)
{
    struct namespace_ids *known = &thread->namespace_ids;
    if (thread->is_idle || (is_known(ids.level) && ids.level < known->level)) {
        return;
    }
    if (is_known(ids.vtid) && ids.vtid != known->vtid) {
        known->vtid = ids.vtid;
        user_thread_list(machine, thread);
    }
    learn(&known->vpid, ids.vpid);
    learn(&known->inode, ids.inode);
    learn(&known->level, ids.level);
    thread->is_in_namespace |= ids.level > 0 || (is_known(ids.vtid) && ids.vtid != thread->tid);
    if (thread->tid == thread->process->pid) {
        learn(&known->vpid, known->vtid);
    }
    learn(&thread->process->vpid, known->vpid);
    learn(&thread->process->pid_ns, known->inode);
}

bool process_leader_has_exited(const struct process *process)
{
    for (struct thread *thread = LIST_FIRST(&process->threads); thread;
         thread = LIST_NEXT(thread, in_process)) {
        if (thread->tid == process->pid) {
            return thread->has_exited;
        }
    }
    return process->leader_is_gone;
}

struct thread *process_exec_caller(const struct machine *machine, int64_t pid)
{
    const struct process *process = process_of_pid(machine, pid);
    struct thread *thread = process ? LIST_FIRST(&process->threads) : NULL;
    while (thread && !call_is_exec(thread)) {
        thread = LIST_NEXT(thread, in_process);
    }
    return thread;
}

struct thread *process_heir(const struct machine *machine, int64_t pid)
{
    const struct process *process = process_of_pid(machine, pid);
    if (!process || !process_leader_has_exited(process)) {
        return NULL;
    }
    struct thread *survivor = process_exec_caller(machine, pid);
    if (survivor) {
        return survivor;
    }
    size_t survivors = 0;
    for (struct thread *thread = LIST_FIRST(&process->threads); thread;
         thread = LIST_NEXT(thread, in_process)) {
        if (!thread->has_exited) {
            survivor = thread;
            survivors++;
        }
    }
    /* After a loss, the survivor may as well be dead and the pid in new hands. */
    return survivors == 1 && machine->loss_until <= survivor->state_row.key.ts ? survivor : NULL;
}

void process_remove_thread(struct machine *machine, struct thread *thread)
{
    struct process *process = thread->process;
    LIST_REMOVE(thread, in_process);
    if (is_known(process->pid)) {
        account_and_write(machine, process, thread);
    } else {
        LIST_INSERT_HEAD(&process->unwritten, thread, in_process);
    }
    /* A process whose leader was never seen may have other threads that were not. */
    bool has_its_pid = process_of_pid(machine, process->pid) == process;
    if (LIST_EMPTY(&process->threads) && (process->leader_is_gone || !has_its_pid)) {
        if (has_its_pid) {
            map_remove(&machine->processes_by_pid, (uint64_t)process->pid);
        }
        write_process(machine, process);
    }
}

void processes_finish(struct machine *machine)
{
    struct map_slot *processes = map_sorted(&machine->processes_by_pid);
    for (size_t i = 0; i < machine->processes_by_pid.count; i++) {
        write_process(machine, processes[i].value);
    }
    free(processes);
    map_free(&machine->processes_by_pid, NULL);
}
