#include "indexer/state/program/locks.h"

#include <errno.h>
#include <linux/futex.h>

#include "indexer/state/program/stacks.h"
#include "indexer/state/strings.h"

static void write_wait(struct machine *machine, struct thread *thread, int64_t dur, int64_t status)
{
    struct lock_wait *wait = &thread->lock_wait;
    wait->row.is_open = false;
    int64_t lock_id = address_id(machine, wait->address);
    int64_t kind_id = wait->is_in_library
                          ? constant_string_id(machine, &machine->library_kind_id, "library")
                          : constant_string_id(machine, &machine->futex_kind_id, "futex");
    ADD_ROW(machine->rows, TABLE_LOCK_WAITS, lock_wait_row) = (struct lock_wait_row){
        wait->row.key, dur, thread->id, lock_id, wait->stack_id, kind_id, status};
}

static void end_library_wait(struct machine *machine, struct thread *thread, int64_t dur,
                             enum edge end)
{
    write_wait(machine, thread, dur,
               end_interval(&thread->lock_wait.row, end, machine->user_loss_until));
}

static void begin_wait(struct machine *machine, struct thread *thread, int64_t address,
                       const struct recorded_stack *stack, enum edge start)
{
    uint32_t stack_id = stack || thread->spans.count ? stack_id_of(machine, thread, stack) : 0;
    thread->lock_wait = (struct lock_wait){
        .row = begin_interval(machine, TABLE_LOCK_WAITS, start),
        .address = address,
        .stack_id = id_or_unknown(stack_id),
    };
}

/* The thread is seen to have gone on, so the wait's end was missed and nothing of it observed. */
static void abandon(struct machine *machine, struct thread *thread)
{
    if (thread->lock_wait.row.is_open) {
        end_library_wait(machine, thread, 0,
                         thread->lock_wait.is_in_library ? EDGE_UNSEEN : EDGE_LOST);
    }
}

void on_lock_request(struct machine *machine, struct thread *thread, const struct action *action)
{
    abandon(machine, thread);
    begin_wait(machine, thread, action->lock_address, action->stack, EDGE_SEEN);
    thread->lock_wait.is_in_library = true;
}

void on_lock_grant(struct machine *machine, struct thread *thread, const struct action *action)
{
    struct lock_wait *wait = &thread->lock_wait;
    if (!wait->row.is_open || !wait->is_in_library || wait->address != action->lock_address) {
        abandon(machine, thread);
        begin_wait(machine, thread, action->lock_address, action->stack,
                   machine->user_loss_until > 0 ? EDGE_LOST : EDGE_UNSEEN);
        wait->is_in_library = true;
    }
    end_library_wait(machine, thread, machine->now - wait->row.key.ts, EDGE_SEEN);
}

void locks_add_stack(struct machine *machine, struct thread *thread, const struct action *action)
{
    struct lock_wait *wait = &thread->lock_wait;
    if (wait->row.is_open && wait->address == action->lock_address) {
        wait->stack_id = id_or_unknown(stack_id_of(machine, thread, action->stack));
    }
}

static bool waits_for_lock(const struct call_entry_action *action)
{
    if (!is_known(action->command) || !is_known(action->argument)) {
        return false;
    }
    int64_t operation = action->command & FUTEX_CMD_MASK;
    return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET ||
           operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI2 ||
           operation == FUTEX_WAIT_REQUEUE_PI;
}

void locks_enter_futex(struct machine *machine, struct thread *thread,
                       const struct call_entry_action *action)
{
    const struct lock_wait *wait = &thread->lock_wait;
    /* A mutex begins with its futex, so a wait on another shows that the mutex was got. */
    if (waits_for_lock(action) && !(wait->row.is_open && wait->address == action->argument)) {
        abandon(machine, thread);
        begin_wait(machine, thread, action->argument, NULL, EDGE_SEEN);
    }
}

void locks_end_call(struct machine *machine, struct thread *thread, const struct syscall_row *call)
{
    struct lock_wait *wait = &thread->lock_wait;
    if (wait->is_in_library) {
        return;
    }
    /* The lock was free again before the thread could sleep. */
    if (call->ret == -EAGAIN) {
        wait->row.is_open = false;
        row_batch_cancel(machine->rows, TABLE_LOCK_WAITS, wait->row.key);
    } else {
        write_wait(machine, thread, call->dur, call->status_id);
    }
}

void locks_note_stack(struct thread *thread, uint32_t stack_id)
{
    if (thread->lock_wait.row.is_open && !thread->lock_wait.is_in_library && stack_id) {
        thread->lock_wait.stack_id = stack_id;
    }
}

void locks_end(struct machine *machine, struct thread *thread)
{
    const struct lock_wait *wait = &thread->lock_wait;
    if (wait->row.is_open && wait->is_in_library) {
        bool may_have_ended = machine->user_loss_until > wait->row.key.ts;
        end_library_wait(machine, thread, may_have_ended ? 0 : machine->now - wait->row.key.ts,
                         EDGE_UNSEEN);
    }
}
