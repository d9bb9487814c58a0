#include "indexer/state/program/heap.h"

#include <stdlib.h>

#include "indexer/state/program/stacks.h"
#include "indexer/state/strings.h"

struct block {
    struct interval row;
    int64_t address, address_id, bytes;
    uint32_t thread_id, stack_id;
    bool is_inherited; /* and so has no place in the table unless it is freed */
    /*
     * The block that was at this address, with no free seen. A realloc is logged after it returns,
     * when another thread may have been given the old address already.
     */
    struct block *displaced;
};

/* A child's heap is its parent's as it was at the fork. Blocks are copied only as they go. */
struct heap {
    struct map blocks; /* by address */
    struct heap *source;
    int64_t forked_ts;
    int64_t inherits_before; /* the order of the source's first block that it does not have */
    LIST_HEAD(, heap) heirs;
    LIST_ENTRY(heap) among_heirs;
};

static struct heap *made(struct heap **heap)
{
    if (!*heap) {
        *heap = xcalloc(1, sizeof **heap);
    }
    return *heap;
}

static void write_block(struct machine *machine, struct block *block, int64_t end_ts,
                        const struct thread *freer, enum edge end)
{
    ADD_ROW(machine->rows, TABLE_ALLOCATIONS, allocation_row) = (struct allocation_row){
        .key = block->row.key,
        .dur = later_of(end_ts - block->row.key.ts, 0),
        .thread_id = id_or_unknown(block->thread_id),
        .address_id = block->address_id,
        .bytes = block->bytes,
        .freed_ts = end == EDGE_SEEN ? end_ts : UNKNOWN,
        .freeing_thread_id = id_of(freer),
        .stack_id = id_or_unknown(block->stack_id),
        .is_inherited = block->is_inherited,
        .status_id = end_interval(&block->row, end, machine->user_loss_until),
    };
}

static void drop_displaced(struct machine *machine, struct block *block)
{
    struct block *displaced = block->displaced;
    if (displaced && !displaced->is_inherited) {
        write_block(machine, displaced, block->row.key.ts, NULL, EDGE_LOST);
    }
    free(displaced);
    block->displaced = NULL;
}

/* Gives the heirs their own copies of a block that is leaving their source. */
static void bequeath(const struct heap *heap, const struct block *block)
{
    for (struct heap *heir = LIST_FIRST(&heap->heirs); heir; heir = LIST_NEXT(heir, among_heirs)) {
        if (block->row.key.order < heir->inherits_before &&
            !map_get(&heir->blocks, (uint64_t)block->address)) {
            struct block *copy = xmalloc(sizeof *copy);
            *copy = *block;
            copy->is_inherited = true;
            copy->displaced = NULL;
            map_put(&heir->blocks, (uint64_t)block->address, copy);
        }
    }
}

static const struct block *find_in_sources(const struct heap *heap, int64_t address)
{
    for (; heap->source; heap = heap->source) {
        const struct block *block = map_get(&heap->source->blocks, (uint64_t)address);
        if (block && block->row.key.order < heap->inherits_before) {
            return block;
        }
    }
    return NULL;
}

static void write_freed(struct machine *machine, const struct heap *heap,
                        const struct thread *thread, struct block block)
{
    if (block.is_inherited) {
        block.row.is_lost |= machine->user_loss_until > block.row.key.ts;
        block.row.key = (struct row_key){-1, heap->forked_ts, -++machine->inherited_blocks};
        block.thread_id = thread ? thread->id : 0;
    }
    write_block(machine, &block, machine->now, thread, EDGE_SEEN);
}

/* False if the heap has no such block, as when it was allocated before the trace. */
static bool free_block(struct machine *machine, struct heap *heap, const struct thread *thread,
                       const struct heap_action *action)
{
    struct block *block = map_get(&heap->blocks, (uint64_t)action->freed_address);
    if (!block) {
        const struct block *original =
            action->frees_only_own ? NULL : find_in_sources(heap, action->freed_address);
        if (original) {
            struct block copy = *original;
            copy.is_inherited = true;
            write_freed(machine, heap, thread, copy);
        }
        return original != NULL;
    }
    bool has_moved = action->address && action->address != action->freed_address;
    if (has_moved && block->displaced && thread && block->thread_id != thread->id) {
        write_freed(machine, heap, thread, *block->displaced);
        free(block->displaced);
        block->displaced = NULL;
        return true;
    }
    drop_displaced(machine, block);
    bequeath(heap, block);
    write_freed(machine, heap, thread, *block);
    free(map_remove(&heap->blocks, (uint64_t)block->address));
    return true;
}

static void allocate(struct machine *machine, struct heap *heap, struct thread *thread,
                     const struct action *action)
{
    struct block *block = xmalloc(sizeof *block);
    *block = (struct block){
        .row = begin_interval(machine, TABLE_ALLOCATIONS, EDGE_SEEN),
        .address = action->heap.address,
        .address_id = address_id(machine, action->heap.address),
        .bytes = action->heap.bytes,
        .thread_id = thread ? thread->id : 0,
        .displaced = map_remove(&heap->blocks, (uint64_t)action->heap.address),
    };
    block->stack_id = stack_id_of(machine, thread, action->stack);
    if (block->displaced) {
        drop_displaced(machine, block->displaced);
        bequeath(heap, block->displaced);
    }
    map_put(&heap->blocks, (uint64_t)block->address, block);
}

void on_heap(struct machine *machine, struct thread *thread, const struct action *action)
{
    /* Threads of no known process may well be of one, and free each other's blocks. */
    bool has_process = thread && is_known(thread->process->pid);
    struct heap *heap = made(has_process ? &thread->process->heap : &machine->stray_heap);
    if (action->heap.freed_address && !free_block(machine, heap, thread, &action->heap) &&
        has_process && machine->stray_heap) {
        free_block(machine, machine->stray_heap, thread, &action->heap);
    }
    if (action->heap.address) {
        allocate(machine, heap, thread, action);
    }
}

static void set_source(struct heap *heir, struct heap *source, int64_t inherits_before)
{
    heir->source = source;
    heir->inherits_before = inherits_before;
    if (source) {
        LIST_INSERT_HEAD(&source->heirs, heir, among_heirs);
    }
}

void heap_inherit(struct machine *machine, struct process *child, struct process *parent)
{
    if (parent->heap && !child->heap) {
        made(&child->heap)->forked_ts = machine->now;
        set_source(child->heap, parent->heap, machine->keys[TABLE_ALLOCATIONS].order);
    }
}

void heap_end(struct machine *machine, struct heap **heap, int64_t end_ts)
{
    struct heap *ending = *heap;
    if (!ending) {
        return;
    }
    size_t cursor = 0;
    for (struct block *block; (block = map_next(&ending->blocks, &cursor));) {
        drop_displaced(machine, block);
        if (!machine->is_finishing) {
            bequeath(ending, block);
        }
        if (!block->is_inherited) {
            write_block(machine, block, end_ts, NULL, EDGE_UNSEEN);
        }
    }
    struct heap *next = NULL;
    for (struct heap *heir = LIST_FIRST(&ending->heirs); heir; heir = next) {
        next = LIST_NEXT(heir, among_heirs);
        set_source(heir, ending->source, ending->inherits_before);
    }
    if (ending->source) {
        LIST_REMOVE(ending, among_heirs);
    }
    map_free(&ending->blocks, free);
    free(ending);
    *heap = NULL;
}
