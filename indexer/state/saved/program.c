/* Saves and loads spans, lock waits, address spaces and heaps. */
#include "indexer/state/program/blocks.h"
#include "indexer/state/program/mappings.h"

#include "indexer/state/limits.h"
#include "indexer/state/saved/transfer.h"

static void transfer_split(struct transfer *transfer, struct time_split *split)
{
    transfer_duration(transfer, &split->running);
    transfer_duration(transfer, &split->runnable);
    transfer_duration(transfer, &split->blocked);
    TRANSFER_TALLY(transfer->codec, split->doubts);
}

TRANSFERS_ALL_OF(span, 103);

static void transfer_span(struct transfer *transfer, struct span *span)
{
    struct codec *codec = transfer->codec;
    transfer_interval(transfer, &span->row);
    TRANSFER(codec, span->address);
    TRANSFER(codec, span->call_site);
    TRANSFER(codec, span->host);
    transfer_frame_id(transfer, &span->frame_id);
    transfer_stack_id(transfer, &span->stack.id);
    TRANSFER_WITHIN(codec, span->stack.frames, 0, INT32_MAX);
    transfer_duration(transfer, &span->nested_dur);
    transfer_split(transfer, &span->before);
}

void transfer_thread_program(struct transfer *transfer, struct thread *thread)
{
    struct codec *codec = transfer->codec;
    for (size_t depth = 0; codec_flag(codec, depth < thread->spans.count) &&
                           codec_require(codec, depth < MAX_SPAN_DEPTH);
         depth++) {
        transfer_span(transfer, ARRAY_AT(thread->spans, depth));
    }
    TRANSFER_FLAG(codec, thread->has_lost_callers);
    transfer_inherited(transfer, &thread->inherited_bytes);
    transfer_split(transfer, &thread->time_in_spans);
    transfer_stack_id(transfer, &thread->stack_id);
    transfer_time(transfer, &thread->heap_call_ts);
    transfer_interval(transfer, &thread->lock_wait.row);
    TRANSFER_FLAG(codec, thread->lock_wait.is_in_library);
    TRANSFER(codec, thread->lock_wait.address);
    TRANSFER(codec, thread->lock_wait.stack_id);
}

TRANSFERS_ALL_OF(mapping, 41);

static void transfer_mappings(struct transfer *transfer, struct address_space *space)
{
    struct codec *codec = transfer->codec;
    uint64_t previous_end = 0;
    for (size_t i = 0; codec_flag(codec, i < space->mappings.count); i++) {
        struct mapping mapping = codec->is_loading ? (struct mapping){0} : space->mappings.items[i];
        mapping.binary = codec_link(codec, &transfer->binaries, mapping.binary);
        TRANSFER(codec, mapping.start);
        TRANSFER(codec, mapping.end);
        TRANSFER(codec, mapping.position);
        TRANSFER_FLAG(codec, mapping.awaits_build_id);
        TRANSFER_TALLY(codec, mapping.opens);
        /* The last that was let in may have split another in two. */
        bool fits =
            i <= MAX_MAPPINGS && previous_end <= mapping.start && mapping.start <= mapping.end;
        if (codec->is_loading && codec_require(codec, mapping.binary && fits)) {
            *ARRAY_ADD(space->mappings) = mapping;
        }
        previous_end = mapping.end;
    }
}

TRANSFERS_ALL_OF(waiting_frame, 12);

static void transfer_waiting_frames(struct transfer *transfer, struct address_space *space)
{
    struct codec *codec = transfer->codec;
    for (size_t i = 0; codec_flag(codec, i < space->waiting.count); i++) {
        struct waiting_frame frame =
            codec->is_loading ? (struct waiting_frame){0} : *space->waiting.items[i];
        TRANSFER(codec, frame.address);
        transfer_frame_id(transfer, &frame.id);
        if (codec->is_loading &&
            codec_require(codec, frame.id && i < MAX_WAITING_FRAMES &&
                                     !map_get(&space->waiting_by_address, frame.address))) {
            struct waiting_frame *kept = memcpy(xmalloc(sizeof frame), &frame, sizeof frame);
            *ARRAY_ADD(space->waiting) = kept;
            map_put(&space->waiting_by_address, frame.address, kept);
        }
    }
}

TRANSFERS_ALL_OF(address_space, 84);

static void transfer_address_space(struct transfer *transfer, struct process *process)
{
    if (!codec_flag(transfer->codec, process->space != NULL)) {
        return;
    }
    if (!process->space) {
        process->space = xcalloc(1, sizeof *process->space);
    }
    transfer_mappings(transfer, process->space);
    transfer_waiting_frames(transfer, process->space);
    transfer_inherited(transfer, &process->space->inherited_bytes);
    TRANSFER_WITHIN(transfer->codec, process->space->dumper_id, 0,
                    transfer->machine->last_thread_id);
}

/* Orders decide what an heir has, so they keep their distance from the next one. */
static void transfer_order(struct transfer *transfer, int64_t *order, int64_t least_distance)
{
    int64_t next = transfer->machine->keys[TABLE_ALLOCATIONS].order;
    int64_t distance =
        codec_number_within(transfer->codec, next - *order, least_distance, INT64_MAX / 4);
    if (transfer->codec->is_loading) {
        *order = -distance;
    }
}

TRANSFERS_ALL_OF(block, 60);

/* All but its address. */
static void transfer_block(struct transfer *transfer, struct block *block)
{
    struct codec *codec = transfer->codec;
    transfer_interval(transfer, &block->row);
    transfer_order(transfer, &block->row.key.order, 1);
    transfer_string_id(transfer, &block->address_id);
    TRANSFER(codec, block->bytes);
    TRANSFER_WITHIN(codec, block->thread_id, 0, transfer->machine->last_thread_id);
    transfer_stack_id(transfer, &block->stack_id);
    TRANSFER_FLAG(codec, block->is_inherited);
}

static void *transfer_block_at(void *transfer, uint64_t address, void *value)
{
    struct block *block = value;
    if (!block) {
        block = xcalloc(1, sizeof *block);
        block->address = (int64_t)address;
    }
    transfer_block(transfer, block);
    return block;
}

TRANSFERS_ALL_OF(displaced, 68);
TRANSFERS_ALL_OF(heap, 112);

static void transfer_heap(struct transfer *transfer, struct heap **owned)
{
    struct codec *codec = transfer->codec;
    if (!codec_flag(codec, *owned != NULL)) {
        return;
    }
    if (!*owned) {
        *owned = xcalloc(1, sizeof **owned);
    }
    struct heap *heap = *owned;
    links_add(&transfer->heaps, heap);
    transfer_time(transfer, &heap->forked_ts);
    transfer_inherited(transfer, &heap->inherited_bytes);
    codec_map(codec, &heap->blocks, transfer_block_at, transfer);
    int64_t count = codec_number_within(codec, (int64_t)heap->displaced.count, 0, MAX_DISPLACED);
    for (int64_t i = 0; i < count; i++) {
        struct displaced *displaced = ARRAY_AT(heap->displaced, i);
        TRANSFER(codec, displaced->block.address);
        transfer_block(transfer, &displaced->block);
        transfer_time(transfer, &displaced->ts);
    }
}

static bool is_in_line(const struct heap *heap, const struct heap *line)
{
    while (line && line != heap) {
        line = line->source;
    }
    return line != NULL;
}

static void transfer_source(struct transfer *transfer, struct heap *heir)
{
    struct codec *codec = transfer->codec;
    struct heap *source = codec_link(codec, &transfer->heaps, heir->source);
    if (!source) {
        return;
    }
    transfer_order(transfer, &heir->inherits_before, 0);
    if (codec->is_loading && codec_require(codec, heap_line_length(source) < MAX_HEAP_ANCESTORS &&
                                                      !is_in_line(heir, source))) {
        heir->source = source;
        LIST_INSERT_HEAD(&source->heirs, heir, among_heirs);
    }
}

void transfer_programs(struct transfer *transfer)
{
    struct codec *codec = transfer->codec;
    struct machine *machine = transfer->machine;
    for (size_t i = 0; i < transfer->processes.objects.count; i++) {
        struct process *process = transfer->processes.objects.items[i];
        transfer_address_space(transfer, process);
        transfer_heap(transfer, &process->heap);
    }
    transfer_heap(transfer, &machine->stray_heap);
    for (size_t i = 0; i < transfer->heaps.objects.count; i++) {
        transfer_source(transfer, transfer->heaps.objects.items[i]);
    }
    TRANSFER_TALLY(codec, machine->inherited_blocks);
    TRANSFER_TALLY(codec, machine->program_events_without_thread);
    transfer_string_id(transfer, &machine->futex_kind_id);
    transfer_string_id(transfer, &machine->library_kind_id);
}
