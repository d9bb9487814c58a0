/* Saves and loads threads, with the calls that they are in. */
#include <stdlib.h>

#include "indexer/state/files.h"
#include "indexer/state/saved/transfer.h"
#include "indexer/state/threads.h"

TRANSFERS_ALL_OF(waker, 36);

static void transfer_waker(struct transfer *transfer, struct waker *waker)
{
    struct codec *codec = transfer->codec;
    TRANSFER_WITHIN(codec, waker->kind, CONTEXT_IRQ, CONTEXT_UNKNOWN);
    TRANSFER(codec, waker->thread_id);
    TRANSFER(codec, waker->cpu);
    transfer_string_id(transfer, &waker->interrupt_name_id);
    transfer_string_id(transfer, &waker->source_id);
}

static void transfer_arguments(struct transfer *transfer, struct call *call)
{
    struct codec *codec = transfer->codec;
    TRANSFER(codec, call->entry.event_id);
    TRANSFER(codec, call->entry.fd);
    TRANSFER(codec, call->entry.folder_fd);
    TRANSFER(codec, call->entry.flags);
    TRANSFER(codec, call->entry.command);
    TRANSFER(codec, call->entry.argument);
    transfer_string_id(transfer, &call->path_id);
    if (call->phase == CALL_OPEN && is_known(call->path_id)) {
        transfer_path(transfer, &call->path);
    }
    if (codec_flag(codec, call->entry.memory != NULL)) {
        TRANSFER(codec, call->memory.freed_start);
        TRANSFER(codec, call->memory.bytes);
        TRANSFER(codec, call->memory.offset);
        TRANSFER_FLAG(codec, call->memory.is_file_code);
        if (codec->is_loading) {
            call->entry.memory = &call->memory;
        }
    }
}

TRANSFERS_ALL_OF(call, 202);

static void transfer_call(struct transfer *transfer, struct call *call)
{
    struct codec *codec = transfer->codec;
    const struct call_type *type = codec_link(codec, &transfer->call_types, call->entry.type);
    enum call_phase phase = codec_number_within(codec, call->phase, CALL_NONE, CALL_IGNORED);
    if (codec->is_loading && codec_require(codec, type || phase != CALL_OPEN)) {
        call->entry.type = type;
        call->phase = phase;
    }
    TRANSFER(codec, call->child_tid);
    transfer_interval(transfer, &call->row);
    TRANSFER_WITHIN(codec, call->seen_until, call->row.key.ts, transfer->machine->now);
    TRANSFER_TALLY(codec, call->loss_marks);
    transfer_duration(transfer, &call->running_dur);
    transfer_duration(transfer, &call->runnable_dur);
    transfer_duration(transfer, &call->blocked_dur);
    TRANSFER_FLAG(codec, call->has_unknown_time);
    TRANSFER_FLAG(codec, call->was_away_in_loss);
    transfer_arguments(transfer, call);
}

/* What the row of any thread is made from. */
static void transfer_identity(struct transfer *transfer, struct thread *thread)
{
    struct codec *codec = transfer->codec;
    TRANSFER_WITHIN(codec, thread->id, 1, transfer->machine->last_thread_id);
    transfer_name(transfer, &thread->name);
    transfer_duration(transfer, &thread->cpu_dur);
    TRANSFER_WITHIN(codec, thread->base_mode, MODE_UNKNOWN, MODE_SOFTIRQ);
    TRANSFER(codec, thread->parent_id);
    transfer_optional_time(transfer, &thread->start_ts);
    transfer_optional_time(transfer, &thread->end_ts);
    TRANSFER(codec, thread->namespace_ids.vtid);
    TRANSFER(codec, thread->namespace_ids.vpid);
    TRANSFER(codec, thread->namespace_ids.inode);
    TRANSFER(codec, thread->namespace_ids.level);
}

static void transfer_scheduling(struct transfer *transfer, struct thread *thread)
{
    struct codec *codec = transfer->codec;
    links_add(&transfer->threads, thread);
    TRANSFER_WITHIN(codec, thread->state, STATE_RUNNING, STATE_DEAD);
    TRANSFER(codec, thread->reason_id);
    TRANSFER(codec, thread->target_cpu);
    TRANSFER(codec, thread->slept_dur);
    TRANSFER(codec, thread->state_syscall_id);
    transfer_optional_time(transfer, &thread->left_cpu_ts);
    TRANSFER_WITHIN(codec, thread->left_cpu, 0, INT32_MAX);
    TRANSFER_WITHIN(codec, thread->trap_count, 0, MAX_SLEEPING_TRAPS);
    for (size_t i = 0; i < thread->trap_count; i++) {
        TRANSFER(codec, thread->trap_numbers[i]);
    }
}

void transfer_retired_thread(struct transfer *transfer, struct thread *thread)
{
    struct codec *codec = transfer->codec;
    transfer_identity(transfer, thread);
    TRANSFER(codec, thread->tid);
    TRANSFER(codec, thread->reported_tid);
    TRANSFER_FLAG(codec, thread->has_exited);
    TRANSFER_TALLY(codec, thread->last_checkpoint_id);
}

void transfer_idle_thread(struct transfer *transfer, struct thread *thread)
{
    transfer_identity(transfer, thread);
    transfer_scheduling(transfer, thread);
    if (transfer->codec->is_loading) {
        thread->is_idle = true;
        thread->table_address = UNKNOWN;
    }
}

TRANSFERS_ALL_OF(thread, 748);

void transfer_live_thread(struct transfer *transfer, struct thread *thread)
{
    struct codec *codec = transfer->codec;
    transfer_retired_thread(transfer, thread);
    transfer_scheduling(transfer, thread);
    transfer_interval(transfer, &thread->state_row);
    transfer_interval(transfer, &thread->wakeup_row);
    transfer_waker(transfer, &thread->waker);
    TRANSFER_FLAG(codec, thread->has_early_waker);
    TRANSFER(codec, thread->former_tid);
    TRANSFER(codec, thread->inherited_vtid);
    TRANSFER_FLAG(codec, thread->is_in_namespace);
    TRANSFER_FLAG(codec, thread->is_freed);
    TRANSFER_FLAG(codec, thread->was_only_dumped);
    TRANSFER_FLAG(codec, thread->was_exposed);
    transfer_call(transfer, &thread->call);
    transfer_files(transfer, thread);
    transfer_thread_program(transfer, thread);
}

static int compare_ids(const void *left, const void *right)
{
    const struct thread *a = *(void *const *)left;
    const struct thread *b = *(void *const *)right;
    return (a->id > b->id) - (a->id < b->id);
}

void enlist_threads(struct transfer *transfer)
{
    struct machine *machine = transfer->machine;
    void **threads = transfer->threads.objects.items;
    size_t count = transfer->threads.objects.count;
    if (count > 0) {
        qsort(threads, count, sizeof *threads, compare_ids);
    }
    uint32_t previous_id = 0;
    for (size_t i = 0; i < count; i++) {
        struct thread *thread = threads[i];
        codec_require(transfer->codec, thread->id > previous_id);
        previous_id = thread->id;
        TAILQ_INSERT_TAIL(&machine->threads, thread, by_id);
        if (!thread->is_idle &&
            codec_require(transfer->codec, !thread_find(machine, thread->tid))) {
            map_put(&machine->threads_by_tid, (uint64_t)thread->tid, thread);
        }
    }
}
