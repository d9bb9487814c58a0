#include "indexer/state/program/address_space.h"

#include <stdlib.h>

#include "indexer/state/limits.h"
#include "indexer/state/program/mappings.h"

enum {
    BYTES_PER_MAPPING = 48,
};

static struct address_space *space_of(struct process *process)
{
    if (!process->space) {
        process->space = xcalloc(1, sizeof *process->space);
    }
    return process->space;
}

/* The place of the first mapping that ends after the address. */
static size_t place_of(const struct address_space *space, uint64_t address)
{
    size_t low = 0;
    size_t high = space->mappings.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (space->mappings.items[middle].end <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static struct mapping *mapping_at(const struct address_space *space, uint64_t address)
{
    size_t place = place_of(space, address);
    return place < space->mappings.count && space->mappings.items[place].start <= address
               ? &space->mappings.items[place]
               : NULL;
}

/* Writes the waiting frames of [start, end) by the mappings as they are now. */
static void settle(struct machine *machine, struct address_space *space, uint64_t start,
                   uint64_t end)
{
    size_t kept = 0;
    for (size_t i = 0; i < space->waiting.count; i++) {
        struct waiting_frame *frame = space->waiting.items[i];
        if (frame->address < start || (frame->address >= end && end != UINT64_MAX)) {
            space->waiting.items[kept++] = frame;
            continue;
        }
        const struct mapping *mapping = mapping_at(space, frame->address);
        if (mapping) {
            frame_settle_in_binary(machine, frame->id, mapping->binary,
                                   frame->address - mapping->start + mapping->position);
        } else {
            frame_settle_unnamed(machine, frame->id, frame->address);
        }
        free(map_remove(&space->waiting_by_address, frame->address));
    }
    space->waiting.count = kept;
}

/* Puts `count` mappings in the place of those from `first` up to `last`. */
static void splice(struct address_space *space, size_t first, size_t last,
                   const struct mapping *mappings, size_t count)
{
    size_t following = space->mappings.count - last;
    ARRAY_RESERVE(space->mappings, first + count + following + 1);
    struct mapping *items = space->mappings.items;
    memmove(items + first + count, items + last, following * sizeof *items);
    memcpy(items + first, mappings, count * sizeof *items);
    space->mappings.count = first + count + following;
}

/* Makes [start, end) hold `mapping`, or nothing. */
static void replace(struct address_space *space, uint64_t start, uint64_t end,
                    const struct mapping *mapping)
{
    size_t first = place_of(space, start);
    size_t last = first;
    while (last < space->mappings.count && space->mappings.items[last].start < end) {
        last++;
    }
    struct mapping pieces[3];
    size_t count = 0;
    bool has_room = space->mappings.count < MAX_MAPPINGS;
    if (has_room && first < last && space->mappings.items[first].start < start) {
        pieces[count] = space->mappings.items[first];
        pieces[count++].end = start;
    }
    if (has_room && mapping) {
        pieces[count++] = *mapping;
    }
    if (has_room && first < last && space->mappings.items[last - 1].end > end) {
        pieces[count] = space->mappings.items[last - 1];
        pieces[count].position += end - pieces[count].start;
        pieces[count++].start = end;
    }
    splice(space, first, last, pieces, count);
}

static uint64_t end_of(const struct map_action *action)
{
    uint64_t end = (uint64_t)action->start + (uint64_t)action->bytes;
    return end < (uint64_t)action->start ? UINT64_MAX : end;
}

static bool is_same_image(const struct mapping *mapping, const struct map_action *action)
{
    return mapping && mapping->start == (uint64_t)action->start && mapping->end == end_of(action) &&
           mapping->binary->origin == ORIGIN_IMAGE;
}

void on_map(struct machine *machine, struct process *process, const struct map_action *action)
{
    if (!is_known(action->start) || action->bytes <= 0) {
        return;
    }
    struct address_space *space = space_of(process);
    struct mapping mapping = {
        .start = (uint64_t)action->start,
        .end = end_of(action),
        .position = (uint64_t)action->position,
        .awaits_build_id = action->awaits_build_id,
        .opens = action->source == MAP_OPENED,
    };
    const struct mapping *former = mapping_at(space, mapping.start);
    if (action->source == MAP_OPENED && is_same_image(former, action)) {
        mapping.opens = former->opens ? former->opens + 1 : 0;
    }
    /* Only a dump tells what was there before it. */
    if (action->source != MAP_DUMPED) {
        settle(machine, space, mapping.start, mapping.end);
    }
    if (action->binary.path.length > 0) {
        mapping.binary = binary_of(machine, &action->binary, action->origin);
    }
    if (space->mappings.count >= MAX_MAPPINGS) {
        note_limit(machine, LIMIT_MAPPINGS);
    }
    replace(space, mapping.start, mapping.end, mapping.binary ? &mapping : NULL);
    if (!mapping.awaits_build_id) {
        settle(machine, space, mapping.start, mapping.end);
    }
}

static struct mapping *mapping_from(const struct process *process, int64_t start)
{
    struct mapping *mapping = process->space ? mapping_at(process->space, (uint64_t)start) : NULL;
    return mapping && mapping->start == (uint64_t)start ? mapping : NULL;
}

void on_identify(struct machine *machine, struct process *process, const struct map_action *action)
{
    struct mapping *mapping = mapping_from(process, action->start);
    if (mapping && mapping->awaits_build_id) {
        struct binary_identity identity = mapping->binary->identity;
        identity.build_id = action->binary.build_id;
        mapping->binary = binary_of(machine, &identity, mapping->binary->origin);
        mapping->awaits_build_id = false;
        settle(machine, process->space, mapping->start, mapping->end);
    }
}

void on_unmap(struct machine *machine, struct process *process, const struct map_action *action)
{
    struct mapping *whole = is_known(action->bytes) ? NULL : mapping_from(process, action->start);
    if (!process->space || !is_known(action->start) || (!whole && action->bytes <= 0)) {
        return;
    }
    if (whole && action->source == MAP_OPENED && (whole->opens == 0 || --whole->opens > 0)) {
        return;
    }
    uint64_t end = whole ? whole->end : end_of(action);
    settle(machine, process->space, (uint64_t)action->start, end);
    replace(process->space, (uint64_t)action->start, end, NULL);
}

bool address_space_changes_dumper(const struct process *process, const struct thread *dumper)
{
    return process->space && process->space->dumper_id && process->space->dumper_id != dumper->id;
}

void on_dump_maps(struct machine *machine, struct process *process, const struct thread *dumper)
{
    struct address_space *space = space_of(process);
    /* The program is the same, so what is known of it serves should this dump be cut short. */
    if (dumper && dumper->id == space->dumper_id) {
        return;
    }
    space->dumper_id = dumper ? dumper->id : 0;
    for (size_t i = 0; i < space->mappings.count; i++) {
        const struct mapping *mapping = &space->mappings.items[i];
        if (mapping->awaits_build_id) {
            settle(machine, space, mapping->start, mapping->end);
        }
    }
    space->mappings.count = 0;
}

static uint32_t wait_for_name(struct machine *machine, struct address_space *space,
                              uint64_t address)
{
    if (space->waiting.count == MAX_WAITING_FRAMES) {
        settle(machine, space, 0, UINT64_MAX);
    }
    struct waiting_frame *frame = xmalloc(sizeof *frame);
    *frame = (struct waiting_frame){address, frame_reserve(machine)};
    *ARRAY_ADD(space->waiting) = frame;
    map_put(&space->waiting_by_address, address, frame);
    return frame->id;
}

/* A program that cannot be moved is where its file says, though no mapping was recorded. */
static struct binary *fixed_program(struct machine *machine, const struct process *process,
                                    uint64_t address)
{
    const struct binary_identity program = {.path = text_of(process->exe)};
    return process->exe && !process->is_in_exec &&
                   symbols_has_fixed_address(machine->options.symbols, &program, address)
               ? binary_of(machine, &program, ORIGIN_ADDRESS)
               : NULL;
}

struct frame frame_at(struct machine *machine, struct process *process, uint64_t address)
{
    struct address_space *space = space_of(process);
    const struct mapping *mapping = mapping_at(space, address);
    if (mapping && !mapping->awaits_build_id) {
        return frame_in_binary(machine, mapping->binary,
                               address - mapping->start + mapping->position);
    }
    const struct waiting_frame *waiting = map_get(&space->waiting_by_address, address);
    if (waiting) {
        return (struct frame){waiting->id, UNKNOWN};
    }
    struct binary *program = mapping ? NULL : fixed_program(machine, process, address);
    return program ? frame_in_binary(machine, program, address)
                   : (struct frame){wait_for_name(machine, space, address), UNKNOWN};
}

int64_t function_at(struct machine *machine, struct process *process, uint64_t address)
{
    const struct mapping *mapping = mapping_at(space_of(process), address);
    int64_t into_function = mapping && !mapping->awaits_build_id
                                ? bytes_into_function(machine, mapping->binary,
                                                      address - mapping->start + mapping->position)
                                : UNKNOWN;
    return is_known(into_function) ? (int64_t)(address - (uint64_t)into_function) : UNKNOWN;
}

void address_space_inherit(struct machine *machine, struct process *child,
                           const struct process *parent)
{
    size_t count = parent->space ? parent->space->mappings.count : 0;
    if (count > 0 && !child->space &&
        may_inherit(machine, &space_of(child)->inherited_bytes, count * BYTES_PER_MAPPING)) {
        splice(child->space, 0, 0, parent->space->mappings.items, count);
    }
}

void address_space_end(struct machine *machine, struct process *process)
{
    struct address_space *space = process->space;
    if (space) {
        settle(machine, space, 0, UINT64_MAX);
        release_inherited(machine, &space->inherited_bytes);
        map_free(&space->waiting_by_address, NULL);
        free(space->waiting.items);
        free(space->mappings.items);
        free(space);
        process->space = NULL;
    }
}
