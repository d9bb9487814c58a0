#include "indexer/state/calls.h"

#include "indexer/state/file_calls.h"
#include "indexer/state/files.h"
#include "indexer/state/processes.h"
#include "indexer/state/program/locks.h"
#include "indexer/state/program/program.h"
#include "indexer/state/threads.h"

enum {
    KTHREADD_PID = 2,
};

static bool has_row(const struct call *call)
{
    return call->phase == CALL_OPEN || call->phase == CALL_POSSIBLE;
}

static void begin_call(struct machine *machine, struct call *call, enum call_phase phase,
                       enum edge start)
{
    call->phase = phase;
    call->row = begin_interval(machine, TABLE_SYSCALLS, start);
    call->seen_until = machine->now;
    call->loss_marks = machine->loss_marks;
    call->was_away_in_loss = false;
    call->running_dur = call->runnable_dur = call->blocked_dur = 0;
    call->has_unknown_time = !machine->options.has_switches;
    call->path_id = call->child_tid = UNKNOWN;
}

/* Begins the row of a call whose entry was not seen. */
static void begin_unentered_call(struct machine *machine, struct call *call, enum edge start)
{
    begin_call(machine, call, CALL_POSSIBLE, start);
    call->entry = (struct call_entry_action){
        .event_id = UNKNOWN,
        .fd = UNKNOWN,
        .folder_fd = UNKNOWN,
        .flags = UNKNOWN,
        .command = UNKNOWN,
        .argument = UNKNOWN,
    };
}

void call_suspect(struct machine *machine, struct thread *thread)
{
    if (machine->options.has_calls) {
        begin_unentered_call(machine, &thread->call, EDGE_UNSEEN);
    }
}

static inline void account(struct machine *machine, struct thread *thread)
{
    struct call *call = &thread->call;
    int64_t since = later_of(call->row.key.ts, thread->state_row.key.ts);
    call->row.is_lost |= exposed_until(machine, thread) > since;
    int64_t dur = machine->now - since;
    if (thread->state == STATE_RUNNING) {
        call->running_dur += dur;
    } else if (thread->state == STATE_RUNNABLE) {
        call->runnable_dur += dur;
    } else if (thread->state == STATE_UNKNOWN) {
        call->has_unknown_time |= dur > 0;
    } else {
        call->blocked_dur += dur;
    }
}

void call_account_state(struct machine *machine, struct thread *thread, enum edge end)
{
    struct call *call = &thread->call;
    if (!has_row(call)) {
        return;
    }
    account(machine, thread);
    bool may_have_run = thread->state == STATE_RUNNABLE && thread->state_row.is_lost;
    call->row.is_lost |= end == EDGE_LOST || may_have_run;
    call->was_away_in_loss |=
        may_have_run || (!thread->cpu && machine->loss_until > thread->state_row.key.ts);
    if (!call->row.is_lost && !machine->lacks_call_exits) {
        call->seen_until = machine->now;
    }
}

/* Writes the call as lasting to `end_ts`; up to now, its time must have been accounted for. */
static inline void write_call(struct machine *machine, struct thread *thread, int64_t end_ts,
                              int64_t ret, enum edge end)
{
    struct call *call = &thread->call;
    const struct call_type *type = call->entry.type;
    enum status status = end_interval(&call->row, end, INT64_MIN);
    if (status == STATUS_NO_END &&
        (type->effect == EFFECT_EXIT || type->effect == EFFECT_SIGRETURN)) {
        status = STATUS_NO_RETURN;
    }
    int64_t dur = end_ts - call->row.key.ts;
    bool is_split = !call->has_unknown_time &&
                    call->running_dur + call->runnable_dur + call->blocked_dur == dur;
    /* Without wake-ups, the end of a sleep hides a wait for a CPU. */
    bool waits_are_split = is_split && (machine->has_seen_wake || call->blocked_dur == 0);
    struct syscall_row *row = &ADD_ROW(machine->rows, TABLE_SYSCALLS, syscall_row);
    *row = (struct syscall_row){
        .key = call->row.key,
        .dur = dur,
        .thread_id = thread->id,
        .syscall_id = type ? type->id : UNKNOWN,
        .ret = ret,
        .fd = call->entry.fd,
        .path_id = call->path_id,
        .running_dur = is_split ? call->running_dur : UNKNOWN,
        .runnable_dur = waits_are_split ? call->runnable_dur : UNKNOWN,
        .blocked_dur = waits_are_split ? call->blocked_dur : UNKNOWN,
        .event_id = call->entry.event_id,
        .status_id = status,
    };
    if (thread->lock_wait.row.is_open) {
        locks_end_call(machine, thread, row);
    }
    if (call->path) {
        path_release(call->path);
        call->path = NULL;
    }
    call->phase = CALL_NONE;
}

/* Ends a call whose exit will not come. */
static void abandon(struct machine *machine, struct thread *thread, bool seen_now, enum edge end)
{
    struct call *call = &thread->call;
    if (call->phase == CALL_OPEN) {
        if (thread->state_row.is_open || !machine->options.has_switches) {
            account(machine, thread);
        }
        write_call(machine, thread, seen_now ? machine->now : call->seen_until, UNKNOWN, end);
    } else if (call->phase == CALL_POSSIBLE) {
        row_batch_cancel(machine->rows, TABLE_SYSCALLS, call->row.key);
    }
    call->phase = CALL_NONE;
}

void call_cut(struct machine *machine, struct thread *thread, bool seen_now)
{
    abandon(machine, thread, seen_now && !thread->call.row.is_lost, EDGE_LOST);
}

void call_end_with_thread(struct machine *machine, struct thread *thread, bool has_died)
{
    abandon(machine, thread, has_died || machine->is_finishing, EDGE_UNSEEN);
}

void on_call_entry(struct machine *machine, struct thread *thread,
                   const struct call_entry_action *action)
{
    struct call *call = &thread->call;
    if (call->phase != CALL_NONE) {
        if (call->phase == CALL_OPEN) {
            machine->lacks_call_exits = !machine->options.has_calls;
            file_call_miss_exit(machine, thread);
        }
        abandon(machine, thread, false, EDGE_UNSEEN);
    }
    thread->base_mode = MODE_USER;
    begin_call(machine, call, CALL_OPEN, EDGE_SEEN);
    call->entry = *action;
    call->entry.path = (struct text){0};
    file_call_enter(machine, thread, action);

    enum call_effect effect = action->type->effect;
    if (effect == EFFECT_FUTEX) {
        locks_enter_futex(machine, thread, action);
    } else if (effect == EFFECT_MAP && action->memory) {
        program_enter_mapping_call(machine, thread);
    } else if (effect == EFFECT_SIGRETURN) {
        abandon(machine, thread, true, EDGE_UNSEEN);
        call->phase = CALL_IGNORED;
    } else if (effect == EFFECT_EXIT && !machine->options.has_switches) {
        abandon(machine, thread, true, EDGE_UNSEEN);
        thread->has_exited = true;
        thread->end_ts = machine->now;
    }
}

void on_call_arguments(struct machine *machine, struct thread *thread,
                       const struct call_entry_action *action)
{
    struct call *call = &thread->call;
    /* An exec opens and closes files on its own account. */
    if (call->phase != CALL_OPEN || call->row.is_lost || is_known(call->entry.fd) ||
        is_known(call->path_id) || call->entry.type->effect == EFFECT_EXEC) {
        return;
    }
    call->entry.fd = action->fd;
    struct call_entry_action entry = call->entry;
    entry.path = action->path;
    file_call_enter(machine, thread, &entry);
}

int64_t call_clone_flags(const struct thread *thread)
{
    if (thread->call.row.is_lost) {
        return UNKNOWN;
    }
    if (call_has_effect(thread, EFFECT_CLONE)) {
        return thread->call.entry.flags;
    }
    return call_has_effect(thread, EFFECT_FORK) ? 0 : UNKNOWN;
}

static bool forks(const struct call_type *type)
{
    return type && (type->effect == EFFECT_CLONE || type->effect == EFFECT_FORK);
}

bool call_exit_is_birth(const struct call_exit_action *action)
{
    return action->ret == 0 && forks(action->type);
}

bool call_exit_is_anothers(const struct thread *thread, const struct call_exit_action *action)
{
    if (call_exit_is_birth(action)) {
        return thread->call.entry.type != NULL;
    }
    int64_t vpid = thread->namespace_ids.vpid;
    return action->type && action->type->effect == EFFECT_GETPID && action->ret > 0 && vpid > 0 &&
           action->ret != vpid;
}

/* Ids that a call returns are those of the caller's namespace, which they may give away. */
static void learn_ids(struct machine *machine, struct thread *thread, int64_t ret)
{
    const struct call *call = &thread->call;
    struct namespace_ids ids = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    if (call->entry.type->effect == EFFECT_GETTID) {
        ids.vtid = ret;
        thread_learn_namespace(machine, thread, ids);
    } else if (call->entry.type->effect == EFFECT_GETPID) {
        ids.vpid = ret;
        thread_learn_namespace(machine, thread, ids);
        /* A container's first processes are far likelier than a thread of init or kthreadd. */
        if (!thread->is_in_namespace && (ret > KTHREADD_PID || thread->tid == ret)) {
            process_learn_pid(machine, thread, ret);
        }
    } else if (is_known(call->child_tid) && call->child_tid != ret) {
        thread->is_in_namespace = true;
        struct thread *child = thread_find(machine, call->child_tid);
        if (child && child->parent_id == thread->id && !is_known(child->namespace_ids.vtid)) {
            ids.vtid = ret;
            thread_learn_namespace(machine, child, ids);
        }
    }
}

static bool continues_call(const struct machine *machine, const struct call *call,
                           const struct call_type *type)
{
    /* Without switches, nothing shows that the thread stayed out of a loss. */
    if (!machine->options.has_switches && call->loss_marks != machine->loss_marks) {
        return false;
    }
    if (call->phase == CALL_POSSIBLE) {
        return !call->row.is_lost;
    }
    /* A successful execveat returns as an execve. */
    return call->phase == CALL_OPEN &&
           (!type || type == call->entry.type ||
            (type->effect == EFFECT_EXEC && call->entry.type->effect == EFFECT_EXEC));
}

void on_call_exit(struct machine *machine, struct thread *thread,
                  const struct call_exit_action *action)
{
    struct call *call = &thread->call;
    thread->base_mode = MODE_USER;
    bool is_unpaired = call->phase == CALL_IGNORED && (!action->type || forks(action->type) ||
                                                       action->type->effect == EFFECT_SIGRETURN);
    if (is_unpaired || call_exit_is_birth(action)) {
        abandon(machine, thread, false, EDGE_UNSEEN);
        return;
    }
    if (!continues_call(machine, call, action->type)) {
        abandon(machine, thread, false, EDGE_UNSEEN);
        begin_unentered_call(machine, call, machine->loss_marks ? EDGE_LOST : EDGE_UNSEEN);
    }
    account(machine, thread);
    if (call->phase == CALL_POSSIBLE) {
        call->entry.type = action->type;
    }
    const struct call_type *type = call->entry.type;
    if (is_error(action->ret)) {
        name_error(machine, action->ret, action->lacks_errno);
    }
    if (type && type->effect != EFFECT_NONE) {
        file_call_exit(machine, thread, action);
        bool returns_id =
            forks(type) || type->effect == EFFECT_GETPID || type->effect == EFFECT_GETTID;
        if (returns_id && action->ret > 0 && !call->row.is_lost) {
            learn_ids(machine, thread, action->ret);
        }
    }
    write_call(machine, thread, machine->now, action->ret, EDGE_SEEN);
}
