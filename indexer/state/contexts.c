#include "indexer/state/contexts.h"

#include "indexer/state/calls.h"
#include "indexer/state/cpus.h"
#include "indexer/state/issues.h"
#include "indexer/state/processes.h"
#include "indexer/state/threads.h"
#include "indexer/state/user_threads.h"

/* With no switches or forks to show it, a tid's reuse shows only in what its new bearer does. */
static bool is_another_life(const struct machine *machine, const struct thread *thread,
                            const struct action *action, int64_t pid)
{
    if (is_known(pid) && is_known(thread->process->pid) && pid != thread->process->pid) {
        return true;
    }
    if (action->kind == ACTION_CALL_EXIT && call_exit_is_birth(&action->call_exit)) {
        return thread->call.phase != CALL_IGNORED || thread->has_exited;
    }
    return action_is_call(action) && thread->has_exited && !machine->options.has_switches;
}

static struct thread *unscheduled_thread(struct machine *machine, const struct action *action,
                                         int64_t tid, int64_t pid)
{
    struct thread *thread = thread_find(machine, tid);
    if (tid == pid && action->kind == ACTION_CALL_EXIT && call_exit_is_exec(&action->call_exit) &&
        !(thread && call_is_exec(thread))) {
        struct thread *caller = process_exec_caller(machine, pid);
        if (caller) {
            thread_take_leader_tid(machine, caller, tid);
            return caller;
        }
    }
    if (thread && is_another_life(machine, thread, action, pid)) {
        thread_supersede(machine, thread);
    }
    return thread_of(machine, tid);
}

static struct thread *scheduled_thread(struct machine *machine, struct cpu *cpu,
                                       const struct action *action, int64_t tid)
{
    struct thread *current = cpu->thread;
    if (current && current->tid == tid) {
        return current;
    }
    if (tid == cpu->previous_tid && !action_is_call(action)) {
        return tid == 0 ? cpu->idle : thread_find(machine, tid);
    }
    if (current && thread_may_take_tid(current, tid)) {
        thread_take_leader_tid(machine, current, tid);
        return current;
    }
    if (action->kind == ACTION_SWITCH) {
        return NULL;
    }
    if (current && cpu->loss_until <= cpu->slice.key.ts) {
        note_contradiction(machine, cpu, "tid %lld was switched in, but an event is of %lld",
                           (long long)current->tid, (long long)tid);
    }
    struct thread *found = tid == 0 ? cpu_thread(machine, cpu, 0) : thread_alive_of(machine, tid);
    cpu_find_thread(machine, cpu, found);
    return found;
}

static void learn_from_context(struct machine *machine, struct thread *thread,
                               const struct event_context *context, int64_t pid)
{
    if (!is_known(thread->process->pid)) {
        bool ids_are_the_machines = context->vtid == thread->tid && !thread->is_in_namespace;
        process_learn_pid(machine, thread,
                          is_known(pid) || !ids_are_the_machines ? pid : context->vpid);
    }
    if (is_known(context->ppid)) {
        process_learn_parent(machine, thread->process, context->ppid);
    }
    /* An exiting thread has left its namespace, and its ids there read as 0. */
    const struct namespace_ids *known = &thread->namespace_ids;
    if ((context->vtid > 0 && context->vtid != known->vtid) ||
        (context->vpid > 0 && context->vpid != known->vpid) ||
        (context->pid_ns > 0 && context->pid_ns != known->inode)) {
        thread_learn_namespace(
            machine, thread,
            (struct namespace_ids){context->vtid, context->vpid, context->pid_ns, UNKNOWN});
    }
    if (!context->has_stale_name || thread->name.length == 0) {
        thread_rename(machine, thread, context->name);
    }
}

struct thread *thread_of_context(struct machine *machine, struct cpu *cpu,
                                 const struct action *action, uint32_t *thread_id)
{
    const struct event_context *context = action->context;
    int64_t tid = context->tid;
    int64_t pid = context->pid;
    struct thread *thread = NULL;
    bool is_identified = true;
    machine->flagged_context = context->kind;
    if (context->is_user_space && !is_known(tid)) {
        thread = user_thread_of(machine, cpu, context);
        *thread_id = thread ? thread->id : 0;
        return thread;
    }
    if (!machine->options.has_switches || !cpu) {
        /* With nothing else to go by, a namespace's ids stand for the machine's. */
        if (!is_known(tid)) {
            tid = context->vtid;
            pid = is_known(pid) ? pid : context->vpid;
        }
        if (tid > 0) {
            thread = unscheduled_thread(machine, action, tid, pid);
        } else if (tid == 0 && cpu && !context->is_user_space) {
            thread = cpu_thread(machine, cpu, 0);
        }
    } else if (tid >= 0) {
        thread = scheduled_thread(machine, cpu, action, tid);
        if (thread && !thread->is_idle) {
            thread = thread_with_pid(machine, thread, pid);
        }
    } else {
        thread = cpu->thread;
        /* Just after a switch, the ids may still be the outgoing thread's. */
        is_identified = (action_is_call(action) || action->kind == ACTION_SWITCH) &&
                        cpu->loss_until <= cpu->slice.key.ts;
    }

    *thread_id = thread ? thread->id : 0;
    if (!thread && cpu && tid == cpu->previous_tid && is_known(tid)) {
        *thread_id = cpu->previous_thread_id;
    }
    if (thread && !thread->is_idle && is_identified) {
        learn_from_context(machine, thread, context, pid);
    }
    return thread;
}
