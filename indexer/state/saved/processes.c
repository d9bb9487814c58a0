/* Saves and loads the processes that have no row yet, and what they need of their parents. */
#include "indexer/state/processes.h"

#include <stdlib.h>

#include "indexer/state/saved/transfer.h"

typedef void thread_transfer(struct transfer *transfer, struct thread *thread);

/* In the list's order. A first thread that is `certain` is loaded even after a failure. */
static void transfer_members(struct transfer *transfer, struct process *process,
                             struct thread_list *list, thread_transfer *transfer_thread,
                             bool is_certain)
{
    struct thread *previous = NULL;
    for (struct thread *thread = LIST_FIRST(list);
         (is_certain && !previous) || codec_flag(transfer->codec, thread != NULL);
         previous = thread, thread = LIST_NEXT(thread, in_process)) {
        if (!thread) {
            thread = xcalloc(1, sizeof *thread);
            thread->process = process;
            if (previous) {
                LIST_INSERT_AFTER(previous, thread, in_process);
            } else {
                LIST_INSERT_HEAD(list, thread, in_process);
            }
        }
        transfer_thread(transfer, thread);
    }
}

/* Whether its pid still leads to it. One whose pid does not is kept only by its threads. */
static bool transfer_pid(struct transfer *transfer, struct process *process)
{
    struct codec *codec = transfer->codec;
    struct machine *machine = transfer->machine;
    TRANSFER(codec, process->pid);
    if (!is_known(process->pid)) {
        return false;
    }
    TRANSFER_WITHIN(codec, process->id, 1, machine->last_process_id);
    const struct process *holder = process_of_pid(machine, process->pid);
    if (!codec_flag(codec, holder == process) || !codec_require(codec, !holder)) {
        return false;
    }
    if (codec->is_loading) {
        map_put(&machine->processes_by_pid, (uint64_t)process->pid, process);
    }
    return true;
}

TRANSFERS_ALL_OF(process, 201);

static void transfer_process(struct transfer *transfer, struct process *process)
{
    struct codec *codec = transfer->codec;
    bool has_its_pid = transfer_pid(transfer, process);
    transfer_name(transfer, &process->name);
    codec_string(codec, &process->exe);
    TRANSFER_FLAG(codec, process->is_in_exec);
    TRANSFER(codec, process->founder_tid);
    transfer_optional_time(transfer, &process->start_ts);
    transfer_optional_time(transfer, &process->end_ts);
    TRANSFER_WITHIN(codec, process->cpu_dur, 0, INT64_MAX);
    TRANSFER(codec, process->vpid);
    TRANSFER(codec, process->pid_ns);
    TRANSFER_FLAG(codec, process->logs_own_pid);
    TRANSFER_FLAG(codec, process->leader_is_gone);
    TRANSFER_FLAG(codec, process->an_end_was_missed);
    TRANSFER_FLAG(codec, process->was_seen_to_end);
    transfer_members(transfer, process, &process->threads, transfer_live_thread, !has_its_pid);
    if (!is_known(process->pid)) {
        transfer_members(transfer, process, &process->unwritten, transfer_retired_thread, false);
    }
}

/* Nothing is left of a parent that has ended but its id, nor of a merged one but where it went. */
static void transfer_parent(struct transfer *transfer, struct process *process)
{
    struct codec *codec = transfer->codec;
    if (!codec_flag(codec, process->parent != NULL)) {
        return;
    }
    struct process *saved = process_resolve(process->parent);
    bool was_merged = codec_flag(codec, saved != process->parent);
    struct process *parent = codec_link(codec, &transfer->processes, saved);
    int64_t ended_id = parent ? UNKNOWN : codec_number(codec, saved ? saved->id : UNKNOWN);
    if (!codec->is_loading) {
        return;
    }
    if (parent) {
        parent->references++;
    } else {
        parent = process_new(UNKNOWN);
        parent->id = ended_id;
    }
    process->parent = parent;
    if (was_merged) {
        process->parent = process_new(UNKNOWN);
        process->parent->merged_into = parent;
    }
}

static void list_processes(struct links *processes, const struct machine *machine)
{
    struct map_slot *by_pid = map_sorted(&machine->processes_by_pid);
    for (size_t i = 0; i < machine->processes_by_pid.count; i++) {
        links_add(processes, by_pid[i].value);
    }
    free(by_pid);
    for (const struct thread *thread = TAILQ_FIRST(&machine->threads); thread;
         thread = TAILQ_NEXT(thread, by_id)) {
        if (thread->process && !links_have(processes, thread->process)) {
            links_add(processes, thread->process);
        }
    }
}

void transfer_processes(struct transfer *transfer)
{
    struct codec *codec = transfer->codec;
    struct links *processes = &transfer->processes;
    list_processes(processes, transfer->machine);
    for (size_t i = 0; codec_flag(codec, i < processes->objects.count); i++) {
        if (codec->is_loading) {
            links_add(processes, process_new(UNKNOWN));
        }
        transfer_process(transfer, processes->objects.items[i]);
    }
    for (size_t i = 0; i < processes->objects.count; i++) {
        transfer_parent(transfer, processes->objects.items[i]);
    }
}
