#include "indexer/state/program/program.h"

#include "indexer/state/processes.h"
#include "indexer/state/program/address_space.h"
#include "indexer/state/program/heap.h"
#include "indexer/state/program/locks.h"
#include "indexer/state/program/spans.h"
#include "indexer/state/program/stacks.h"
#include "indexer/state/strings.h"
#include "indexer/state/threads.h"
#include "indexer/state/user_threads.h"

/* The event is missing from some thread's rows, and it could be any. */
static void note_unplaced(struct machine *machine, const struct action *action)
{
    if (action->context && action->context->is_user_space &&
        (machine->options.has_switches || is_known(action->context->vtid))) {
        machine->user_loss_until = later_of(machine->user_loss_until, machine->now + 1);
    }
}

static struct process *process_of_event(struct machine *machine, struct thread *thread,
                                        const struct action *action)
{
    return thread ? thread->process : user_process_of(machine, action->context);
}

static void apply_to_heap(struct machine *machine, struct thread *thread,
                          const struct action *action)
{
    struct process *process = process_of_event(machine, thread, action);
    if (!on_heap(machine, process, thread, action) && !process) {
        note_unplaced(machine, action);
    }
}

/* One thread of the tracer's makes all of a program's dumps, so another shows a new program. */
static void begin_dump(struct machine *machine, struct process *process, struct thread *dumper)
{
    if (dumper && address_space_changes_dumper(process, dumper)) {
        for (struct thread *thread = LIST_FIRST(&process->threads); thread;
             thread = LIST_NEXT(thread, in_process)) {
            program_end_thread(machine, thread);
        }
        heap_end_all_but(machine, process, dumper);
        address_space_end(machine, process);
    }
    on_dump_maps(machine, process, dumper);
}

static void apply_to_thread(struct machine *machine, struct thread *thread,
                            const struct action *action)
{
    if (!thread) {
        machine->program_events_without_thread++;
        note_unplaced(machine, action);
    } else if (action->kind == ACTION_SPAN_ENTRY) {
        on_span_entry(machine, thread, &action->span);
    } else if (action->kind == ACTION_SPAN_EXIT) {
        on_span_exit(machine, thread, &action->span);
    } else if (action->kind == ACTION_LOCK_REQUEST) {
        on_lock_request(machine, thread, action);
    } else {
        on_lock_grant(machine, thread, action);
    }
}

static void apply_to_address_space(struct machine *machine, struct thread *thread,
                                   const struct action *action)
{
    struct process *process = process_of_event(machine, thread, action);
    if (is_known(action->map.pid)) {
        process = process_of_pid(machine, action->map.pid);
    }
    if (!process) {
        return;
    }
    if (action->kind == ACTION_DUMP_MAPS) {
        begin_dump(machine, process,
                   action->context && is_known(action->context->vtid) ? thread : NULL);
    } else if (action->kind == ACTION_MAP) {
        on_map(machine, process, &action->map);
    } else if (action->kind == ACTION_IDENTIFY) {
        on_identify(machine, process, &action->map);
    } else {
        on_unmap(machine, process, &action->map);
    }
}

void program_apply(struct machine *machine, struct thread *current, const struct action *action)
{
    struct thread *thread = current && !current->is_idle ? current : NULL;
    switch (action->kind) {
    case ACTION_SPAN_ENTRY:
    case ACTION_SPAN_EXIT:
    case ACTION_LOCK_REQUEST:
    case ACTION_LOCK_GRANT:
        apply_to_thread(machine, thread, action);
        break;
    case ACTION_HEAP:
        apply_to_heap(machine, thread, action);
        break;
    case ACTION_DUMP_MAPS:
    case ACTION_MAP:
    case ACTION_IDENTIFY:
    case ACTION_UNMAP:
        apply_to_address_space(machine, thread, action);
        break;
    case ACTION_LOCATE_KERNEL:
        symbols_anchor_kernel(machine->options.symbols, action->kernel_symbol.name,
                              (uint64_t)action->kernel_symbol.address);
        break;
    default:
        break;
    }
}

static void write_sample(struct machine *machine, const struct cpu *cpu, uint32_t thread_id,
                         uint32_t stack_id, const struct action *action)
{
    bool is_profiled = action->kind == ACTION_SAMPLE;
    const char *unit = !is_profiled ? "event" : action->sample.is_time ? "ns" : "count";
    int64_t event_id =
        string_id(machine, is_profiled ? action->sample.event : action->stack->event);
    int64_t unit_id = string_id(machine, text_of(unit));
    ADD_ROW(machine->rows, TABLE_SAMPLES, sample_row) = (struct sample_row){
        .key = take_key(machine, TABLE_SAMPLES),
        .cpu = cpu ? cpu->number : UNKNOWN,
        .thread_id = id_or_unknown(thread_id),
        .event_id = event_id,
        .weight = is_profiled ? action->sample.weight : 1,
        .unit_id = unit_id,
        .stack_id = id_or_unknown(stack_id),
    };
}

void program_sample(struct machine *machine, const struct cpu *cpu, struct thread *current,
                    uint32_t thread_id, const struct action *action)
{
    /* These keep their stacks in rows of their own. */
    if (action->kind == ACTION_HEAP || action->kind == ACTION_LOCK_REQUEST ||
        action->kind == ACTION_LOCK_GRANT) {
        return;
    }
    uint32_t stack_id = stack_id_of(machine, current, action->stack);
    if (current && action->kind == ACTION_CALL_ENTRY) {
        locks_note_stack(current, stack_id);
    }
    write_sample(machine, cpu, thread_id, stack_id, action);
}

void program_add_stack(struct machine *machine, const struct cpu *cpu, struct thread *current,
                       uint32_t thread_id, const struct action *action)
{
    struct thread *thread = current && !current->is_idle ? current : NULL;
    if (action->kind == ACTION_HEAP) {
        heap_add_stack(machine, process_of_event(machine, thread, action), thread, action);
    } else if (action->kind == ACTION_LOCK_REQUEST && thread) {
        locks_add_stack(machine, thread, action);
    } else {
        program_sample(machine, cpu, current, thread_id, action);
    }
}

void program_switch(struct machine *machine, const struct cpu *cpu, uint32_t thread_id,
                    const struct action *action)
{
    struct thread *outgoing = thread_find(machine, action->context_switch.prev.tid);
    if (outgoing && outgoing->id != thread_id) {
        outgoing = NULL;
    }
    uint32_t stack_id = stack_id_of(machine, outgoing, action->stack);
    if (outgoing && !outgoing->cpu && outgoing->state != STATE_ZOMBIE) {
        outgoing->stack_id = stack_id;
        if (action->stack) {
            locks_note_stack(outgoing, stack_id);
        }
    }
    if (action->stack) {
        write_sample(machine, cpu, thread_id, stack_id, action);
    }
}

void program_enter_mapping_call(struct machine *machine, struct thread *thread)
{
    struct call *call = &thread->call;
    call->memory = *call->entry.memory;
    call->entry.memory = &call->memory;
    /* Another thread can be given the addresses before this call returns. */
    on_unmap(machine, thread->process,
             &(struct map_action){.start = call->memory.freed_start, .bytes = call->memory.bytes});
}

void program_exit_mapping_call(struct machine *machine, struct thread *thread, int64_t address,
                               struct text path)
{
    const struct memory_request *request = &thread->call.memory;
    const struct map_action mapping = {
        .start = address,
        .bytes = request->bytes,
        .origin = ORIGIN_FILE,
        .position = request->offset,
        .binary.path = path,
    };
    if (is_known(request->freed_start)) {
        return;
    }
    if (request->is_file_code && path.length > 0 && path.data[0] == '/') {
        on_map(machine, thread->process, &mapping);
    } else {
        on_unmap(machine, thread->process, &mapping);
    }
}

void program_fork(struct machine *machine, struct thread *child, struct thread *parent)
{
    if (child->process != parent->process) {
        address_space_inherit(machine, child->process, parent->process);
        heap_inherit(machine, child->process, parent->process);
        spans_inherit(machine, child, parent);
        user_thread_fork(child, parent);
    }
}

void program_begin_exec(struct machine *machine, struct thread *thread)
{
    program_end_thread(machine, thread);
    program_end(machine, thread->process, machine->now);
    thread->process->is_in_exec = true;
    thread->inherited_vtid = 0;
}

void program_finish_exec(struct machine *machine, struct thread *thread)
{
    if (!thread->process->is_in_exec) {
        program_begin_exec(machine, thread);
    }
    thread->process->is_in_exec = false;
}

void program_merge(struct machine *machine, struct process *part, struct process *whole)
{
    if (!whole->space) {
        whole->space = part->space;
        part->space = NULL;
    }
    program_end(machine, part, machine->now);
}

void program_end_thread(struct machine *machine, struct thread *thread)
{
    locks_end(machine, thread);
    spans_end(machine, thread);
}

void program_end(struct machine *machine, struct process *process, int64_t end_ts)
{
    heap_end(machine, &process->heap, end_ts);
    address_space_end(machine, process);
}

void program_finish(struct machine *machine)
{
    heap_end(machine, &machine->stray_heap, machine->now);
    frames_free(machine);
}
