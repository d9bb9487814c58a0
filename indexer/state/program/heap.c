#include "indexer/state/program/heap.h"

#include <malloc.h>
#include <stdlib.h>

#include "indexer/state/limits.h"
#include "indexer/state/program/blocks.h"
#include "indexer/state/program/stacks.h"
#include "indexer/state/strings.h"

enum {
    BLOCKS_PER_TRIM = 256 * 1024,
    /* With its place in a map. */
    BYTES_PER_BLOCK = 128,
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

static struct displaced take_displaced(struct heap *heap, size_t place)
{
    struct displaced *at = &heap->displaced.items[place];
    struct displaced taken = *at;
    memmove(at, at + 1, (--heap->displaced.count - place) * sizeof *at);
    return taken;
}

static void write_lost(struct machine *machine, struct displaced displaced)
{
    if (!displaced.block.is_inherited) {
        write_block(machine, &displaced.block, displaced.ts, NULL, EDGE_LOST);
    }
}

static void displace(struct machine *machine, struct heap *heap, const struct block *block)
{
    struct displaced displaced = {*block, machine->now};
    if (machine->user_loss_until > block->row.key.ts) {
        write_lost(machine, displaced);
        return;
    }
    if (heap->displaced.count == MAX_DISPLACED) {
        write_lost(machine, take_displaced(heap, 0));
    }
    *ARRAY_ADD(heap->displaced) = displaced;
}

/* Gives the heirs their own copies of a block that is leaving their source. */
static void bequeath(struct machine *machine, const struct heap *heap, const struct block *block)
{
    if (block->row.key.order >= heap->bequeaths_before) {
        return;
    }
    for (struct heap *heir = LIST_FIRST(&heap->heirs); heir; heir = LIST_NEXT(heir, among_heirs)) {
        if (block->row.key.order < heir->inherits_before &&
            !map_get(&heir->blocks, (uint64_t)block->address)) {
            if (!may_inherit(machine, &heir->inherited_bytes, BYTES_PER_BLOCK)) {
                return;
            }
            struct block *copy = xmalloc(sizeof *copy);
            *copy = *block;
            copy->is_inherited = true;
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

/* The thread must have been in this realloc when the block was displaced. Its own come first. */
static bool free_displaced(struct machine *machine, struct heap *heap, const struct thread *thread,
                           const struct heap_action *action)
{
    bool has_moved =
        action->address ? action->address != action->freed_address : action->bytes == 0;
    size_t found = SIZE_MAX;
    for (size_t i = 0; has_moved && i < heap->displaced.count; i++) {
        const struct displaced *displaced = &heap->displaced.items[i];
        if (displaced->block.address == action->freed_address &&
            (!thread || thread->heap_call_ts < displaced->ts) &&
            (found == SIZE_MAX || (thread && displaced->block.thread_id == thread->id))) {
            found = i;
        }
    }
    if (found == SIZE_MAX) {
        return false;
    }
    write_freed(machine, heap, thread, take_displaced(heap, found).block);
    return true;
}

/* Threads of no known process may also be of several, which use the same addresses. */
static bool free_own_namesake(struct machine *machine, struct heap *heap,
                              const struct thread *thread, int64_t address)
{
    if (heap != machine->stray_heap || !thread) {
        return false;
    }
    const struct block *newest = map_get(&heap->blocks, (uint64_t)address);
    size_t place = newest && newest->thread_id == thread->id ? 0 : heap->displaced.count;
    while (place-- > 0) {
        const struct block *block = &heap->displaced.items[place].block;
        if (block->address == address && block->thread_id == thread->id) {
            write_freed(machine, heap, thread, take_displaced(heap, place).block);
            return true;
        }
    }
    return false;
}

/* False if the heap has no such block, as when it was allocated before the trace. */
static bool free_block(struct machine *machine, struct heap *heap, const struct thread *thread,
                       const struct heap_action *action)
{
    if (free_own_namesake(machine, heap, thread, action->freed_address) ||
        free_displaced(machine, heap, thread, action)) {
        return true;
    }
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
    bequeath(machine, heap, block);
    write_freed(machine, heap, thread, *block);
    free(map_remove(&heap->blocks, (uint64_t)block->address));
    return true;
}

static void allocate(struct machine *machine, struct heap *heap, struct process *process,
                     const struct thread *thread, const struct action *action)
{
    struct block *block = xmalloc(sizeof *block);
    *block = (struct block){
        .row = begin_interval(machine, TABLE_ALLOCATIONS, EDGE_SEEN),
        .address = action->heap.address,
        .address_id = address_id(machine, action->heap.address),
        .bytes = action->heap.bytes,
        .thread_id = thread ? thread->id : 0,
    };
    block->stack_id = stack_id_in(machine, process, thread, action->stack);
    struct block *former = map_remove(&heap->blocks, (uint64_t)block->address);
    if (former) {
        bequeath(machine, heap, former);
        displace(machine, heap, former);
        free(former);
    }
    map_put(&heap->blocks, (uint64_t)block->address, block);
}

bool on_heap(struct machine *machine, struct process *process, struct thread *thread,
             const struct action *action)
{
    /* Threads of no known process may well be of one, and free each other's blocks. */
    bool has_process = process && is_known(process->pid);
    struct heap *heap = made(has_process ? &process->heap : &machine->stray_heap);
    bool is_matched = !action->heap.freed_address ||
                      free_block(machine, heap, thread, &action->heap) ||
                      (has_process && machine->stray_heap &&
                       free_block(machine, machine->stray_heap, thread, &action->heap));
    if (action->heap.address) {
        allocate(machine, heap, process, thread, action);
    }
    if (thread) {
        thread->heap_call_ts = machine->now;
    }
    return is_matched;
}

void heap_add_stack(struct machine *machine, struct process *process, const struct thread *thread,
                    const struct action *action)
{
    struct heap *heap = process && is_known(process->pid) ? process->heap : machine->stray_heap;
    struct block *block = heap ? map_get(&heap->blocks, (uint64_t)action->heap.address) : NULL;
    if (block) {
        block->stack_id = stack_id_in(machine, process, thread, action->stack);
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

size_t heap_line_length(const struct heap *heap)
{
    size_t length = 0;
    for (; heap && length < MAX_HEAP_ANCESTORS; heap = heap->source) {
        length++;
    }
    return length;
}

void heap_inherit(struct machine *machine, struct process *child, struct process *parent)
{
    if (heap_line_length(parent->heap) == MAX_HEAP_ANCESTORS) {
        note_limit(machine, LIMIT_HEAP_ANCESTORS);
    } else if (parent->heap && !child->heap) {
        parent->heap->bequeaths_before = machine->keys[TABLE_ALLOCATIONS].order;
        made(&child->heap)->forked_ts = machine->now;
        set_source(child->heap, parent->heap, parent->heap->bequeaths_before);
    }
}

static int compare_ages(const void *left, const void *right)
{
    int64_t a = (*(struct block *const *)left)->row.key.order;
    int64_t b = (*(struct block *const *)right)->row.key.order;
    return (a > b) - (a < b);
}

/* In the order that they began, in which the store takes them fastest. */
static void end_blocks(struct machine *machine, struct heap *heap, int64_t end_ts)
{
    ARRAY(struct block *) blocks = {0};
    size_t cursor = 0;
    for (struct block *block; (block = map_next(&heap->blocks, &cursor));) {
        *ARRAY_ADD(blocks) = block;
    }
    map_free(&heap->blocks, NULL);
    if (blocks.count > 0) {
        qsort(blocks.items, blocks.count, sizeof(struct block *), compare_ages);
    }
    for (size_t i = 0; i < blocks.count; i++) {
        struct block *block = blocks.items[i];
        if (!machine->is_finishing) {
            bequeath(machine, heap, block);
        }
        if (!block->is_inherited) {
            write_block(machine, block, end_ts, NULL, EDGE_UNSEEN);
        }
        free(block);
        /* Otherwise a large heap would be in memory twice, as blocks and as rows. */
        if ((i + 1) % BLOCKS_PER_TRIM == 0) {
            malloc_trim(0);
        }
    }
    free(blocks.items);
}

void heap_end(struct machine *machine, struct heap **heap, int64_t end_ts)
{
    struct heap *ending = *heap;
    if (!ending) {
        return;
    }
    end_blocks(machine, ending, end_ts);
    for (size_t i = 0; i < ending->displaced.count; i++) {
        write_lost(machine, ending->displaced.items[i]);
    }
    free(ending->displaced.items);
    release_inherited(machine, &ending->inherited_bytes);
    struct heap *next = NULL;
    for (struct heap *heir = LIST_FIRST(&ending->heirs); heir; heir = next) {
        next = LIST_NEXT(heir, among_heirs);
        set_source(heir, ending->source, ending->inherits_before);
    }
    if (ending->source) {
        LIST_REMOVE(ending, among_heirs);
    }
    free(ending);
    *heap = NULL;
}

void heap_end_all_but(struct machine *machine, struct process *process, const struct thread *kept)
{
    struct heap *ending = process->heap;
    struct heap *heap = NULL;
    size_t cursor = 0;
    for (struct block *block; ending && (block = map_next(&ending->blocks, &cursor));) {
        if (block->thread_id == kept->id && !block->is_inherited) {
            map_put(&made(&heap)->blocks, (uint64_t)block->address, block);
        }
    }
    cursor = 0;
    for (struct block *block; heap && (block = map_next(&heap->blocks, &cursor));) {
        map_remove(&ending->blocks, (uint64_t)block->address);
    }
    heap_end(machine, &process->heap, machine->now);
    process->heap = heap;
}
