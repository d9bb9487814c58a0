/* Saves and loads what is known of programs. */
#include "indexer/state/saved/transfer.h"

/* Frames, address spaces and heaps are not saved, so a state that has any is refused. */
void transfer_frames(struct transfer *transfer)
{
    codec_require(transfer->codec, !codec_flag(transfer->codec, transfer->machine->frames != NULL));
}

void transfer_thread_program(struct transfer *transfer, struct thread *thread)
{
    struct codec *codec = transfer->codec;
    transfer_interval(transfer, &thread->lock_wait.row);
    TRANSFER_FLAG(codec, thread->lock_wait.is_in_library);
    TRANSFER(codec, thread->lock_wait.address);
    TRANSFER(codec, thread->lock_wait.stack_id);
}

void transfer_programs(struct transfer *transfer)
{
    struct codec *codec = transfer->codec;
    struct machine *machine = transfer->machine;
    codec_require(codec, !codec_flag(codec, machine->keys[TABLE_ALLOCATIONS].order > 0));
    TRANSFER_TALLY(codec, machine->inherited_blocks);
    TRANSFER_TALLY(codec, machine->program_events_without_thread);
    transfer_string_id(transfer, &machine->futex_kind_id);
    transfer_string_id(transfer, &machine->library_kind_id);
}
