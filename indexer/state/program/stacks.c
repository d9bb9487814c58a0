#include "indexer/state/program/stacks.h"

#include "indexer/state/program/address_space.h"
#include "indexer/state/program/spans.h"

/* A return address can lie past the end of the calling line, or function. */
static uint64_t code_address(const struct stack_entry *entry)
{
    return entry->address - (entry->is_return && entry->address > 0);
}

/*
 * A kernel stack runs on through an interrupt, whose return address follows no call. That matters
 * only at a function's first byte, where a call that never returns can leave one too.
 */
static bool was_interrupted_at_start(struct symbols *symbols, const struct recorded_stack *recorded,
                                     size_t place_in_stack)
{
    const struct stack_entry *entry = &recorded->entries[place_in_stack];
    if (place_in_stack == 0 || !entry->is_kernel || !entry->is_return || entry->function.data) {
        return false;
    }
    struct code_place place = symbols_find_in_kernel(symbols, entry->address);
    return place.function.data && place.into_function == 0 &&
           recorded->enters_interrupt(
               symbols_find_in_kernel(symbols, code_address(entry - 1)).function);
}

static struct frame frame_of_entry(struct machine *machine, struct process *process,
                                   const struct stack_entry *entry)
{
    uint64_t address = code_address(entry);
    if (entry->function.data || entry->object.data) {
        struct stack_entry within_call = *entry;
        within_call.address = address;
        return (struct frame){frame_of_named_entry(machine, &within_call), UNKNOWN};
    }
    if (entry->is_kernel) {
        return (struct frame){frame_in_kernel(machine, address), UNKNOWN};
    }
    return process ? frame_at(machine, process, address)
                   : (struct frame){frame_of_bare_address(machine, address), UNKNOWN};
}

/* A caller that lies in the innermost span's own function takes its place, as it has the line. */
static uint32_t stack_of_caller(struct machine *machine, struct process *process,
                                const struct thread *thread, const struct stack_entry *caller)
{
    struct frame frame = frame_of_entry(machine, process, caller);
    size_t depth = thread ? thread->spans.count : 0;
    if (depth > 0 && is_known(frame.into_function) &&
        code_address(caller) - (uint64_t)frame.into_function ==
            (uint64_t)thread->spans.items[depth - 1].address) {
        depth--;
    }
    return stack_push(machine, spans_stack(machine, thread, depth), frame.id).id;
}

/* How many of the innermost frames only lead from the tracepoint to the tracer. One frame stays. */
static size_t tracer_frames(struct symbols *symbols, const struct recorded_stack *recorded)
{
    size_t count = 0;
    for (; recorded->is_tracers_own && count + 1 < recorded->count &&
           recorded->entries[count].is_kernel;
         count++) {
        struct code_place place =
            symbols_find_in_kernel(symbols, code_address(&recorded->entries[count]));
        if (!recorded->is_tracers_own(&place)) {
            break;
        }
    }
    return count;
}

uint32_t stack_id_in(struct machine *machine, struct process *process, const struct thread *thread,
                     const struct recorded_stack *recorded)
{
    size_t count = recorded ? recorded->count : 0;
    if (count > 0 && recorded->is_caller_only) {
        return stack_of_caller(machine, process, thread, recorded->entries);
    }
    struct stack stack = {0};
    if (count > 0 && recorded->is_cut) {
        stack = stack_of_unknown_callers(machine);
    } else if (thread && (count == 0 || recorded->entries[count - 1].is_kernel)) {
        stack = spans_stack(machine, thread, thread->spans.count);
    }
    size_t skipped = count > 0 ? tracer_frames(machine->options.symbols, recorded) : 0;
    while (count > skipped) {
        struct stack_entry entry = recorded->entries[--count];
        if (was_interrupted_at_start(machine->options.symbols, recorded, count)) {
            entry.is_return = false;
        }
        stack = stack_push(machine, stack, frame_of_entry(machine, process, &entry).id);
    }
    return stack.id;
}

uint32_t stack_id_of(struct machine *machine, struct thread *thread,
                     const struct recorded_stack *recorded)
{
    return stack_id_in(machine, thread ? thread->process : NULL, thread, recorded);
}
