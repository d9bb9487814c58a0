#include "indexer/state/lifecycle.h"

#include <linux/sched.h>
#include <stdlib.h>

#include "indexer/state/calls.h"
#include "indexer/state/cpus.h"
#include "indexer/state/file_calls.h"
#include "indexer/state/files.h"
#include "indexer/state/processes.h"
#include "indexer/state/program/program.h"
#include "indexer/state/scheduler.h"
#include "indexer/state/thread_states.h"
#include "indexer/state/threads.h"

enum {
    COMM_BYTES = 15,
    THREAD_FLAGS = CLONE_THREAD | CLONE_FILES | CLONE_FS,
};

/* The flags that the fork was made with, or else the usual ones for what it made. */
static int64_t fork_flags(const struct thread *parent, const struct fork_action *action)
{
    int64_t flags = parent && !is_known(action->flags) ? call_clone_flags(parent) : action->flags;
    if (!is_known(action->child_pid)) {
        return flags;
    }
    bool is_thread = action->child_pid != action->child.tid;
    if (is_known(flags) && is_thread == !!(flags & CLONE_THREAD)) {
        return flags;
    }
    return is_thread ? THREAD_FLAGS : 0;
}

static struct thread *newborn(struct machine *machine, const struct fork_action *action)
{
    struct thread *bearer = thread_find(machine, action->child.tid);
    if (!bearer) {
        return thread_new(machine, action->child.tid);
    }
    /* The dump can list a thread in the moment between its creation and its fork event. */
    if (bearer->was_only_dumped && bearer->process->pid == action->child_pid &&
        (bearer->state == STATE_UNKNOWN || bearer->state == STATE_RUNNABLE) &&
        !state_is_exposed(machine, bearer)) {
        leave_state(machine, bearer, EDGE_SEEN);
        call_end_with_thread(machine, bearer, false);
        files_release(bearer);
        bearer->was_only_dumped = false;
        return bearer;
    }
    thread_supersede(machine, bearer);
    return thread_new(machine, action->child.tid);
}

static void place_in_process(struct machine *machine, struct thread *child, struct thread *parent,
                             int64_t flags, int64_t pid)
{
    if (is_known(flags) && (flags & CLONE_THREAD)) {
        if (parent) {
            process_learn_pid(machine, parent, pid);
        }
        if (parent && (!is_known(pid) || parent->process->pid == pid)) {
            process_join(machine, child, parent->process);
        }
        process_learn_pid(machine, child, pid);
        return;
    }
    struct process *parent_process = parent ? parent->process : NULL;
    if (parent && is_known(flags) && (flags & CLONE_PARENT)) {
        parent_process = parent_process->parent;
    }
    process_set_forked(machine, child->process, parent_process);
    if (is_known(flags)) {
        process_claim_pid(machine, child, child->tid);
    }
}

static void begin_life(struct machine *machine, struct cpu *cpu, const struct fork_action *action,
                       enum edge start)
{
    if (action->child.tid == 0 || action->child.tid == action->parent.tid) {
        return;
    }
    struct thread *parent = NULL;
    if (is_known(action->parent.tid) && action->parent.tid != 0) {
        parent = thread_alive_of(machine, action->parent.tid);
        parent = thread_with_pid(machine, parent, action->parent_pid);
        thread_rename(machine, parent, action->parent.name);
        process_learn_pid(machine, parent, action->parent_pid);
        parent->call.child_tid = action->child.tid;
    }
    int64_t flags = fork_flags(parent, action);

    struct thread *child = newborn(machine, action);
    child->start_ts = machine->now;
    child->parent_id = id_of(parent);
    child->call.phase = CALL_IGNORED;
    thread_rename(machine, child, action->child.name);
    if (parent && !action->child.name.data) {
        thread_rename(machine, child, name_text(&parent->name));
    }
    if (parent) {
        child->base_mode = parent->base_mode;
        child->is_in_namespace =
            parent->is_in_namespace || (is_known(flags) && (flags & CLONE_NEWPID));
    }
    if (parent && is_known(flags)) {
        files_inherit(machine, child, parent, flags & CLONE_FILES, flags & CLONE_FS);
    }
    place_in_process(machine, child, parent, flags, action->child_pid);
    thread_learn_namespace(machine, child, action->child_namespace);
    if (cpu || !machine->options.has_switches) {
        enter_woken(machine, child, REASON_NEW, waker_thread(cpu, parent), start);
    } else {
        /* Its CPU's switches are not recorded yet, so it may run unseen. */
        enter_state(machine, child, STATE_UNKNOWN, EDGE_UNSEEN);
    }
    if (parent && is_known(flags) && !(flags & CLONE_THREAD)) {
        program_fork(machine, child, parent);
    }
}

/* Tracers report one birth in up to three events, before the child's first wake-up. */
static bool repeats_fork(struct machine *machine, const struct fork_action *action)
{
    struct thread *child = thread_find(machine, action->child.tid);
    const struct thread *parent = thread_find(machine, action->parent.tid);
    if (!child || !parent || child->parent_id != parent->id || child->cpu ||
        is_known(child->left_cpu_ts) || child->has_exited ||
        machine->loss_until > child->start_ts || parent->call.child_tid != child->tid) {
        return false;
    }
    thread_rename(machine, child, action->child.name);
    process_learn_pid(machine, child, action->child_pid);
    return true;
}

void on_fork(struct machine *machine, struct cpu *cpu, const struct thread *current,
             const struct fork_action *action)
{
    struct fork_action fork = *action;
    if (!is_known(fork.parent.tid) && current) {
        fork.parent.tid = current->tid;
    }
    machine->options.has_forks = true;
    if (!repeats_fork(machine, &fork)) {
        begin_life(machine, cpu, &fork, EDGE_SEEN);
    }
}

void on_rename(struct machine *machine, struct thread *current, const struct task_action *action)
{
    struct thread *thread = action->task.tid > 0 ? thread_of(machine, action->task.tid) : current;
    /* With no switches, this is the first sign that another thread has taken its leader's tid. */
    if (thread && action->is_exec && thread->has_exited && !machine->options.has_switches) {
        struct thread *heir = process_heir(machine, thread->tid);
        if (heir) {
            thread_take_leader_tid(machine, heir, thread->tid);
            thread = heir;
        }
    }
    if (thread) {
        thread_rename(machine, thread, action->task.name);
    }
    if (thread && !thread->is_idle && action->is_exec) {
        program_begin_exec(machine, thread);
    }
}

/* The kernel names a thread after the file that it executes. */
static void name_after_file(struct machine *machine, struct thread *thread, struct text filename)
{
    const char *slash = memrchr(filename.data, '/', filename.length);
    const char *base = slash ? slash + 1 : filename.data;
    size_t length = filename.length - (size_t)(base - filename.data);
    /* Text with escapes has lost its length in bytes; a later event will give the name. */
    if (memchr(base, '\\', length)) {
        return;
    }
    struct buffer name = {0};
    text_append_utf8(&name, base, length < COMM_BYTES ? length : COMM_BYTES);
    thread_rename(machine, thread, (struct text){name.data, name.length});
    buffer_free(&name);
}

void on_wakeup_new(struct machine *machine, struct cpu *cpu, const struct thread *current,
                   const struct task_action *action)
{
    const struct thread *thread = thread_find(machine, action->task.tid);
    bool was_forked = thread && is_known(thread->start_ts) && !is_known(thread->left_cpu_ts);
    if (!was_forked) {
        const struct fork_action fork = {
            .parent = {.tid = current ? current->tid : UNKNOWN},
            .child = action->task,
            .parent_pid = UNKNOWN,
            .flags = UNKNOWN,
            .child_pid = thread && thread->was_only_dumped ? thread->process->pid : UNKNOWN,
            .child_namespace = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN},
        };
        /* Where forks are recorded, this one was lost or came before the trace. */
        enum edge missed = machine->loss_marks ? EDGE_LOST : EDGE_UNSEEN;
        begin_life(machine, cpu, &fork, machine->options.has_forks ? missed : EDGE_SEEN);
    }
    on_migrate(machine, action);
}

/* Once the tids are swapped, old_tid is the dead leader's, nobody's or a stranger's. */
static struct thread *unswapped_caller(const struct machine *machine, int64_t tid, int64_t old_tid)
{
    struct thread *caller =
        old_tid == tid || !is_known(old_tid) ? NULL : thread_find(machine, old_tid);
    if (!caller || caller->reported_tid != old_tid || caller->has_exited) {
        return NULL;
    }
    if (is_known(caller->process->pid)) {
        return caller->process->pid == tid ? caller : NULL;
    }
    const struct thread *bearer = thread_find(machine, tid);
    return bearer && bearer->former_tid == old_tid ? NULL : caller;
}

void on_exec(struct machine *machine, const struct thread *current,
             const struct exec_action *action)
{
    int64_t tid = is_known(action->tid) || !current ? action->tid : current->tid;
    if (tid <= 0) {
        return;
    }
    struct thread *caller = unswapped_caller(machine, tid, action->old_tid);
    if (caller) {
        thread_take_leader_tid(machine, caller, tid);
        /* A loss hid the leader's death, so the caller has been passing for it. */
        if (current && current != caller && current->cpu) {
            cpu_find_thread(machine, current->cpu, caller);
            if (current->tid == action->old_tid) {
                thread_retire(machine, thread_find(machine, action->old_tid), EDGE_LOST);
            }
        }
    }
    struct thread *thread = thread_with_pid(machine, thread_alive_of(machine, tid), tid);
    thread->former_tid = 0;
    process_learn_pid(machine, thread, tid);
    if (thread->base_mode == MODE_KERNEL) {
        thread->base_mode = MODE_UNKNOWN;
    }
    if (action->filename.length > 0) {
        struct text exe = absolute_path(machine, thread, UNKNOWN, action->filename);
        free(thread->process->exe);
        thread->process->exe = xstrndup(exe.data, exe.length);
        name_after_file(machine, thread, action->filename);
    }
    files_exec(machine, thread);
    program_finish_exec(machine, thread);
}

void on_exit_event(struct machine *machine, const struct thread *current,
                   const struct task_action *action)
{
    const struct task *task = &action->task;
    int64_t tid = is_known(task->tid) || !current ? task->tid : current->tid;
    if (tid == 0 || !is_known(tid)) {
        return;
    }
    struct thread *thread = thread_alive_of(machine, tid);
    thread_rename(machine, thread, task->name);
    thread->has_exited = true;
    thread->process->was_seen_to_end |= action->ends_process;
    if (!machine->options.has_switches) {
        thread->end_ts = machine->now;
        call_end_with_thread(machine, thread, true);
        program_end_thread(machine, thread);
    }
}

/* A leader that an exec has displaced is freed under the caller's tid, even before its event. */
static struct thread *freed_thread(struct machine *machine, const struct task *task)
{
    struct thread *thread = thread_find(machine, task->tid);
    if (!thread || thread->has_exited || !call_is_exec(thread)) {
        return thread;
    }
    struct thread *leader = thread_find(machine, thread->process->pid);
    if (!leader || leader->state != STATE_ZOMBIE || !thread_has_name(leader, task->name)) {
        return thread;
    }
    thread_take_leader_tid(machine, thread, leader->tid);
    return leader;
}

void on_free(struct machine *machine, const struct task *task)
{
    machine->options.has_frees = true;
    struct thread *thread = freed_thread(machine, task);
    if (!thread) {
        return;
    }
    bool is_exposed = state_is_exposed(machine, thread);
    if (thread->cpu || (thread->state == STATE_RUNNABLE && !is_exposed)) {
        thread->is_freed = thread->has_exited;
    } else if (thread->has_exited) {
        if (!is_known(thread->end_ts) && !is_exposed) {
            thread->end_ts = thread->left_cpu_ts;
        }
        thread_retire(machine, thread, thread->state == STATE_ZOMBIE ? EDGE_SEEN : EDGE_UNSEEN);
    } else if (thread->was_only_dumped ||
               (is_exposed && !is_known(thread->start_ts) && thread_has_name(thread, task->name))) {
        /* A free comes late, so one that finds a thread forked since may be its forerunner's. */
        thread_supersede(machine, thread);
    }
}
