#include "indexer/state/threads.h"

#include <stdlib.h>

#include "indexer/state/calls.h"
#include "indexer/state/cpus.h"
#include "indexer/state/files.h"
#include "indexer/state/limits.h"
#include "indexer/state/processes.h"
#include "indexer/state/program/program.h"
#include "indexer/state/thread_states.h"
#include "indexer/state/user_threads.h"

static void mark_tid(struct machine *machine, int64_t tid, bool is_dead)
{
    if (tid >= 0 && tid <= MAX_TID) {
        uint64_t *word = ARRAY_AT(machine->dead_tids, tid / 64);
        *word = (*word & ~(UINT64_C(1) << tid % 64)) | (uint64_t)is_dead << tid % 64;
    }
}

bool tid_is_dead(const struct machine *machine, int64_t tid)
{
    return tid >= 0 && (uint64_t)tid / 64 < machine->dead_tids.count &&
           (machine->dead_tids.items[tid / 64] >> tid % 64 & 1);
}

static struct thread *allocate(struct machine *machine, int64_t tid)
{
    struct thread *thread = xcalloc(1, sizeof *thread);
    thread->id = ++machine->last_thread_id;
    thread->tid = thread->reported_tid = tid;
    thread->state = STATE_UNKNOWN;
    thread->parent_id = thread->start_ts = thread->end_ts = thread->left_cpu_ts = UNKNOWN;
    thread->table_address = UNKNOWN;
    thread->namespace_ids = (struct namespace_ids){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    TAILQ_INSERT_TAIL(&machine->threads, thread, by_id);
    return thread;
}

struct thread *thread_new(struct machine *machine, int64_t tid)
{
    struct thread *thread = allocate(machine, tid);
    map_put(&machine->threads_by_tid, (uint64_t)tid, thread);
    mark_tid(machine, tid, false);
    process_found(thread);
    return thread;
}

struct thread *thread_new_idle(struct machine *machine)
{
    struct thread *thread = allocate(machine, 0);
    thread->is_idle = true;
    thread->base_mode = MODE_KERNEL;
    return thread;
}

struct thread *thread_discover(struct machine *machine, int64_t tid, enum thread_state state)
{
    struct thread *thread = thread_new(machine, tid);
    call_suspect(machine, thread);
    enter_state(machine, thread, state, EDGE_UNSEEN);
    return thread;
}

struct thread *thread_of(struct machine *machine, int64_t tid)
{
    struct thread *thread = thread_find(machine, tid);
    return thread ? thread : thread_discover(machine, tid, STATE_UNKNOWN);
}

struct thread *thread_alive_of(struct machine *machine, int64_t tid)
{
    struct thread *thread = thread_find(machine, tid);
    if (thread && thread->state != STATE_ZOMBIE) {
        return thread;
    }
    struct thread *heir = process_heir(machine, tid);
    if (heir) {
        thread_take_leader_tid(machine, heir, tid);
        return heir;
    }
    if (thread) {
        thread_supersede(machine, thread);
    }
    return thread_discover(machine, tid, STATE_UNKNOWN);
}

void thread_set_name(struct machine *machine, struct thread *thread, struct text name)
{
    if (name.length > MAX_NAME_BYTES) {
        name.length = MAX_NAME_BYTES;
        while (name.length > 1 && (name.data[name.length] & 0xc0) == 0x80) {
            name.length--;
        }
        thread_rename(machine, thread, name);
        return;
    }
    memcpy(thread->name.bytes, name.data, name.length);
    thread->name.length = name.length;
    ADD_ROW(machine->rows, TABLE_THREAD_NAMES, thread_name_row) =
        (struct thread_name_row){thread->id, machine->now, row_text(machine->rows, name)};
}

bool thread_may_take_tid(const struct thread *thread, int64_t tid)
{
    if (thread->is_idle || tid == 0) {
        return false;
    }
    const struct process *process = thread->process;
    if (call_is_exec(thread)) {
        return process->pid == tid || !is_known(process->pid);
    }
    return process->pid == tid && process_leader_has_exited(process);
}

/* The kernel swaps the two tids, so the dying leader's last events bear the other's. */
void thread_take_leader_tid(struct machine *machine, struct thread *thread, int64_t tid)
{
    process_learn_pid(machine, thread, tid);
    struct thread *leader = map_remove(&machine->threads_by_tid, (uint64_t)tid);
    map_remove(&machine->threads_by_tid, (uint64_t)thread->tid);
    if (leader) {
        process_learn_pid(machine, leader, tid);
        leader->tid = thread->tid;
        leader->has_exited = true;
        map_put(&machine->threads_by_tid, (uint64_t)leader->tid, leader);
    }
    thread->former_tid = thread->tid;
    thread->tid = thread->reported_tid = tid;
    thread->namespace_ids.vtid = thread->process->vpid;
    thread->process->leader_is_gone = false;
    map_put(&machine->threads_by_tid, (uint64_t)tid, thread);
    mark_tid(machine, tid, false);
    user_thread_list(machine, thread);
}

void thread_die(struct machine *machine, struct thread *thread, enum thread_state state)
{
    thread->has_exited = true;
    thread->end_ts = machine->now;
    call_end_with_thread(machine, thread, true);
    program_end_thread(machine, thread);
    files_release(thread);
    if (state == STATE_ZOMBIE && machine->options.has_frees && !thread->is_freed) {
        enter_state(machine, thread, STATE_ZOMBIE, EDGE_SEEN);
    } else {
        thread_retire(machine, thread, EDGE_SEEN);
    }
}

void thread_retire(struct machine *machine, struct thread *thread, enum edge end)
{
    if (thread->cpu) {
        cpu_evict(machine, thread);
    }
    doubt_wait_for_unseen_cpu(machine, thread, false);
    leave_state(machine, thread, end);
    call_end_with_thread(machine, thread, false);
    program_end_thread(machine, thread);
    files_release(thread);
    thread->last_checkpoint_id = machine->last_checkpoint_id;
    TAILQ_REMOVE(&machine->threads, thread, by_id);
    release_inherited(machine, &thread->inherited_bytes);
    if (machine->current == thread) {
        machine->current = NULL;
    }
    if (thread->is_idle) {
        thread_write(machine, thread, NULL);
        return;
    }
    map_remove(&machine->threads_by_tid, (uint64_t)thread->tid);
    mark_tid(machine, thread->tid, thread->has_exited);
    process_remove_thread(machine, thread);
}

void thread_supersede(struct machine *machine, struct thread *thread)
{
    if (thread->tid == thread->process->pid) {
        thread->process->leader_is_gone = true;
    }
    thread_retire(machine, thread, EDGE_UNSEEN);
}

struct thread *thread_successor(struct machine *machine, struct thread *thread)
{
    if (!thread->was_exposed && !state_is_exposed(machine, thread)) {
        return thread;
    }
    struct cpu *cpu = thread->cpu;
    int64_t tid = thread->tid;
    struct name name = thread->name;
    if (cpu) {
        call_cut(machine, thread, false);
        cpu_lose_track(machine, cpu);
    }
    thread_supersede(machine, thread);
    struct thread *successor = thread_discover(machine, tid, STATE_UNKNOWN);
    if (cpu) {
        /* The switch that brought the tid here gave the newcomer's name. */
        thread_rename(machine, successor, name_text(&name));
        cpu_find_thread(machine, cpu, successor);
    }
    return successor;
}

void thread_write(struct machine *machine, struct thread *thread, const struct process *process)
{
    bool is_leader = process && thread->tid == process->pid;
    bool has_vpid = is_known(thread->namespace_ids.vpid) || !process;
    int64_t pid_without_process = thread->is_idle ? 0 : UNKNOWN;
    machine->threads_without_pid += !process && !thread->is_idle;
    ADD_ROW(machine->rows, TABLE_THREADS, thread_row) = (struct thread_row){
        .id = thread->id,
        .tid = shown_id(thread->reported_tid),
        .pid = process ? shown_id(process->pid) : pid_without_process,
        .process_id = process ? process->id : UNKNOWN,
        .name = row_text(machine->rows, name_text(&thread->name)),
        /* Otherwise the process may yet be renamed, and the store fills this in. */
        .process_name = is_leader && LIST_EMPTY(&process->threads)
                            ? row_text(machine->rows, name_text(&thread->name))
                            : UNKNOWN,
        .start_ts = thread->start_ts,
        .end_ts = thread->end_ts,
        .is_idle = thread->is_idle,
        .cpu_dur = machine->options.has_switches ? thread->cpu_dur : UNKNOWN,
        .parent_id = thread->parent_id,
        .base_mode_id = thread->base_mode,
        .vtid = thread->namespace_ids.vtid,
        .vpid = has_vpid ? thread->namespace_ids.vpid : process->vpid,
        .pid_ns = thread->namespace_ids.inode,
        .last_checkpoint_id = thread->last_checkpoint_id,
    };
    free(thread);
}

void threads_sweep(struct machine *machine)
{
    struct thread *next = NULL;
    for (struct thread *thread = TAILQ_FIRST(&machine->threads); thread; thread = next) {
        next = TAILQ_NEXT(thread, by_id);
        /* One sweep's grace, for the events that follow a thread's exit. */
        if (thread->is_freed) {
            thread_retire(machine, thread, EDGE_SEEN);
        } else {
            thread->is_freed = thread->has_exited;
        }
    }
}

void threads_finish(struct machine *machine)
{
    struct thread *next = NULL;
    for (struct thread *thread = TAILQ_FIRST(&machine->threads); thread; thread = next) {
        next = TAILQ_NEXT(thread, by_id);
        thread_retire(machine, thread, EDGE_UNSEEN);
    }
}
