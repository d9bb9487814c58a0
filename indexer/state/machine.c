#include "indexer/state/machine.h"

#include <stdlib.h>

#include "indexer/state/block.h"
#include "indexer/state/calls.h"
#include "indexer/state/checkpoints.h"
#include "indexer/state/contexts.h"
#include "indexer/state/cpus.h"
#include "indexer/state/dump.h"
#include "indexer/state/files.h"
#include "indexer/state/interrupts.h"
#include "indexer/state/issues.h"
#include "indexer/state/lifecycle.h"
#include "indexer/state/processes.h"
#include "indexer/state/program/program.h"
#include "indexer/state/scheduler.h"
#include "indexer/state/strings.h"
#include "indexer/state/system.h"
#include "indexer/state/threads.h"
#include "indexer/state/user_threads.h"

enum {
    EVENTS_PER_SWEEP = 64 * 1024,
};

struct machine *machine_new(const struct machine_options *options)
{
    struct machine *machine = xcalloc(1, sizeof *machine);
    machine->options = *options;
    machine->flagged_context = CONTEXT_THREAD;
    TAILQ_INIT(&machine->threads);
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        machine->keys[table].ts = UNKNOWN;
    }
    return machine;
}

void machine_set_output(struct machine *machine, struct row_batch *rows)
{
    machine->rows = rows;
}

void machine_warn(const struct machine *machine, const char *message)
{
    machine->options.warn(machine->options.context, message);
}

bool machine_is_doubtful(const struct machine *machine)
{
    return machine->is_doubtful;
}

static void apply_to_cpu(struct machine *machine, struct cpu *cpu, struct thread *current,
                         const struct action *action)
{
    switch (action->kind) {
    case ACTION_INTERRUPT_ENTRY:
        on_interrupt_entry(machine, cpu, &action->interrupt);
        break;
    case ACTION_INTERRUPT_EXIT:
        on_interrupt_exit(machine, cpu, current, &action->interrupt);
        break;
    case ACTION_PAGE_FAULT:
        on_page_fault(machine, cpu, current, &action->interrupt);
        break;
    default:
        interrupt_serves(cpu, action->interrupt.source);
    }
}

static void apply_to_system(struct machine *machine, struct cpu *cpu, struct thread *current,
                            const struct action *action)
{
    switch (action->kind) {
    case ACTION_CALL_ARGUMENTS:
        if (current) {
            on_call_arguments(machine, current, &action->call_entry);
        }
        break;
    case ACTION_RENAME:
        on_rename(machine, current, &action->task);
        break;
    case ACTION_DUMP_THREAD:
        on_dump_thread(machine, &action->dump_thread);
        break;
    case ACTION_DUMP_NAMESPACE:
        on_dump_namespace(machine, &action->dump_thread);
        break;
    case ACTION_DUMP_FILE:
        on_dump_file(machine, &action->dump_file);
        break;
    case ACTION_DUMP_INTERRUPT:
        on_dump_interrupt(machine, &action->interrupt);
        break;
    case ACTION_DUMP_DEVICE:
        on_dump_device(machine, &action->block);
        break;
    case ACTION_BLOCK_INSERT:
        on_block_insert(machine, current, &action->block);
        break;
    case ACTION_BLOCK_ISSUE:
        on_block_issue(machine, current, &action->block);
        break;
    case ACTION_BLOCK_REQUEUE:
        on_block_requeue(machine, &action->block);
        break;
    case ACTION_BLOCK_COMPLETE:
        interrupt_serves(cpu, SOURCE_DISK);
        on_block_complete(machine, &action->block);
        break;
    case ACTION_MODULE:
        on_module(machine, current, &action->module);
        break;
    case ACTION_MESSAGE:
        on_message(machine, cpu, action->message);
        break;
    case ACTION_NOTE:
        on_note(machine, &action->note);
        break;
    case ACTION_RESUME:
        if (current) {
            files_doubt(machine, current);
        }
        break;
    case ACTION_SIGNAL:
        on_signal(machine, cpu, current, &action->signal);
        break;
    case ACTION_CPU_FREQUENCY:
        on_cpu_frequency(machine, cpu, &action->counter);
        break;
    case ACTION_CPU_IDLE:
        on_cpu_idle(machine, cpu, &action->counter);
        break;
    default:
        program_apply(machine, current, action);
    }
}

static inline void apply_call(struct machine *machine, struct thread *current,
                              const struct action *action, uint32_t *thread_id)
{
    if (!current || current->is_idle) {
        machine->calls_without_thread++;
    } else if (action->kind == ACTION_CALL_ENTRY) {
        on_call_entry(machine, current, &action->call_entry);
    } else {
        if (current->was_exposed && call_exit_is_anothers(current, &action->call_exit)) {
            current = thread_successor(machine, current);
            machine->current = current;
            *thread_id = current->id;
        }
        on_call_exit(machine, current, &action->call_exit);
    }
}

uint32_t machine_apply(struct machine *machine, int64_t ts, int32_t cpu_number,
                       const struct action *action)
{
    advance_time(machine, ts);
    if (++machine->events % EVENTS_PER_SWEEP == 0 && !machine->options.has_switches) {
        threads_sweep(machine);
    }
    struct cpu *cpu = cpu_of(machine, cpu_number);
    struct thread *current = cpu ? cpu->thread : NULL;
    uint32_t thread_id = current ? current->id : 0;
    if (action->context) {
        current = thread_of_context(machine, cpu, action, &thread_id);
    }
    machine->current = current;

    switch (action->kind) {
    case ACTION_NONE:
        break;
    case ACTION_CALL_ENTRY:
    case ACTION_CALL_EXIT:
        if (cpu) {
            cpu->in_thread_ts = machine->now;
            traps_end_at_call(machine, cpu);
        }
        apply_call(machine, current, action, &thread_id);
        break;
    case ACTION_SWITCH:
        thread_id = cpu ? on_switch(machine, cpu, &action->context_switch) : thread_id;
        if (action->stack || machine->frames) {
            program_switch(machine, cpu, thread_id, action);
        }
        return thread_id;
    case ACTION_WAKING:
        on_waking(machine, cpu, current, &action->task);
        break;
    case ACTION_WAKEUP:
        on_wakeup(machine, cpu, current, &action->task);
        break;
    case ACTION_WAKEUP_NEW:
        on_wakeup_new(machine, cpu, current, &action->task);
        break;
    case ACTION_MIGRATE:
        on_migrate(machine, &action->task);
        break;
    case ACTION_FORK:
        on_fork(machine, cpu, current, &action->fork);
        break;
    case ACTION_EXEC:
        on_exec(machine, current, &action->exec);
        break;
    case ACTION_EXIT:
        on_exit_event(machine, current, &action->task);
        break;
    case ACTION_FREE:
        on_free(machine, &action->task.task);
        break;
    case ACTION_INTERRUPT_ENTRY:
    case ACTION_INTERRUPT_EXIT:
    case ACTION_PAGE_FAULT:
    case ACTION_SERVE:
        if (cpu) {
            apply_to_cpu(machine, cpu, current, action);
        }
        break;
    default:
        apply_to_system(machine, cpu, current, action);
    }
    if (action->stack || action->kind == ACTION_SAMPLE) {
        program_sample(machine, cpu, machine->current, thread_id, action);
    }
    return thread_id;
}

uint32_t machine_apply_copy(struct machine *machine, int64_t ts, int32_t cpu_number,
                            const struct action *action, uint32_t thread_id)
{
    advance_time(machine, ts);
    if (!action->stack) {
        return thread_id;
    }
    struct cpu *cpu = cpu_of(machine, cpu_number);
    if (action->kind == ACTION_SWITCH) {
        program_switch(machine, cpu, thread_id, action);
        return thread_id;
    }
    struct thread *current = cpu ? cpu->thread : NULL;
    if (action->context) {
        current = thread_of_context(machine, cpu, action, &thread_id);
    }
    program_add_stack(machine, cpu, current, thread_id, action);
    return thread_id;
}

void machine_finish(struct machine *machine)
{
    checkpoints_finish(machine);
    machine->is_finishing = true;
    cpus_finish(machine);
    threads_finish(machine);
    processes_finish(machine);
    program_finish(machine);
    block_finish(machine);
    messages_finish(machine);
    issues_finish(machine);
}

void machine_free(struct machine *machine)
{
    if (!machine) {
        return;
    }
    /* Finishing is what lets go of threads and processes, wanted rows or not. */
    if (!machine->is_finishing) {
        struct row_batch unwanted = {0};
        machine->rows = &unwanted;
        machine_finish(machine);
        row_batch_free(&unwanted);
    }
    for (size_t i = 0; i < machine->cpus.count; i++) {
        free(machine->cpus.items[i]);
    }
    free(machine->cpus.items);
    map_free(&machine->threads_by_tid, NULL);
    text_map_free(&machine->call_types, free);
    free(machine->dead_tids.items);
    free(machine->errors_seen.items);
    free(machine->log_pieces.items);
    buffer_free(&machine->scratch);
    dump_free(machine);
    user_threads_free(machine);
    interrupts_free(machine);
    issues_free(machine);
    strings_free(machine);
    free(machine);
}
