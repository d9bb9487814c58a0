#include "indexer/state/dump.h"

#include <fcntl.h>
#include <stdlib.h>

#include "indexer/state/files.h"
#include "indexer/state/processes.h"
#include "indexer/state/thread_states.h"
#include "indexer/state/threads.h"

static bool every_cpu_is_known(const struct machine *machine)
{
    for (size_t i = 0; i < machine->cpus.count; i++) {
        const struct cpu *cpu = machine->cpus.items[i];
        if (cpu && cpu->slice.is_open && !cpu->thread) {
            return false;
        }
    }
    return true;
}

static struct thread *dumped_thread(struct machine *machine,
                                    const struct dump_thread_action *action)
{
    struct thread *thread = thread_find(machine, action->task.tid);
    if (thread || action->task.tid == 0) {
        return thread;
    }
    /* With every fork in sight, a tid that was seen to end can only be a stale entry. */
    if (tid_is_dead(machine, action->task.tid) && machine->options.has_forks &&
        machine->loss_marks == 0) {
        return NULL;
    }
    bool may_be_running = action->state == STATE_RUNNABLE && !every_cpu_is_known(machine);
    thread =
        thread_discover(machine, action->task.tid, may_be_running ? STATE_UNKNOWN : action->state);
    thread->was_only_dumped = true;
    thread->has_exited = action->state == STATE_ZOMBIE;
    return thread;
}

static struct thread *thread_of_table(const struct machine *machine, int64_t address)
{
    const int64_t *tid = map_get(&machine->tids_by_table_address, (uint64_t)address);
    struct thread *thread = tid ? thread_find(machine, *tid) : NULL;
    return thread && thread->table_address == address && !thread->has_exited ? thread : NULL;
}

static void link_table(struct machine *machine, struct thread *thread, int64_t address)
{
    struct thread *sharer = thread_of_table(machine, address);
    thread->table_address = address;
    if (sharer) {
        files_share_table(machine, thread, sharer);
        return;
    }
    free(map_remove(&machine->tids_by_table_address, (uint64_t)address));
    int64_t *tid = xmalloc(sizeof *tid);
    *tid = thread->tid;
    map_put(&machine->tids_by_table_address, (uint64_t)address, tid);
}

void on_dump_thread(struct machine *machine, const struct dump_thread_action *action)
{
    struct thread *thread = dumped_thread(machine, action);
    if (!thread) {
        return;
    }
    process_learn_pid(machine, thread, action->pid);
    if (is_known(action->pid) && thread->process->pid != action->pid) {
        return;
    }
    process_learn_parent(machine, thread->process, action->ppid);
    thread_learn_namespace(machine, thread, action->namespace_ids);
    if (thread->name.length == 0) {
        thread_rename(machine, thread, action->task.name);
    }
    if (thread->has_exited) {
        return;
    }
    if (action->has_no_memory && thread->base_mode == MODE_UNKNOWN) {
        thread->base_mode = MODE_KERNEL;
    }
    if (is_known(action->table_address) && action->table_address != 0) {
        link_table(machine, thread, action->table_address);
    }
}

void on_dump_namespace(struct machine *machine, const struct dump_thread_action *action)
{
    struct thread *thread = thread_find(machine, action->task.tid);
    if (thread) {
        thread_learn_namespace(machine, thread, action->namespace_ids);
    }
}

/* A live thread of the process, whose leader may be a zombie with no descriptors. */
static struct thread *thread_of_pid(struct machine *machine, int64_t pid)
{
    const struct process *process = process_of_pid(machine, pid);
    for (struct thread *thread = process ? LIST_FIRST(&process->threads) : NULL; thread;
         thread = LIST_NEXT(thread, in_process)) {
        if (!thread->has_exited) {
            return thread;
        }
    }
    if (process || pid <= 0 || tid_is_dead(machine, pid)) {
        return NULL;
    }
    struct thread *leader = thread_of(machine, pid);
    process_learn_pid(machine, leader, pid);
    return leader;
}

void on_dump_file(struct machine *machine, const struct dump_file_action *action)
{
    struct thread *thread = is_known(action->table_address)
                                ? thread_of_table(machine, action->table_address)
                                : thread_of_pid(machine, action->pid);
    if (thread && action->path.length > 0 && !files_knows(machine, thread, action->fd)) {
        struct path *path = path_new(action->path);
        files_set(machine, thread, action->fd, path,
                  !is_known(action->flags) || (action->flags & O_CLOEXEC));
        path_release(path);
    }
}

void dump_free(struct machine *machine)
{
    map_free(&machine->tids_by_table_address, free);
}
