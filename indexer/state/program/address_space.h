/* Which binary lies where in each process, as time goes on. */
#pragma once

#include "indexer/state/program/frames.h"

void on_map(struct machine *machine, struct process *process, const struct map_action *action);
void on_identify(struct machine *machine, struct process *process, const struct map_action *action);
void on_unmap(struct machine *machine, struct process *process, const struct map_action *action);

/* Forgets the mappings, of which a dump is about to give a newer list. */
void on_dump_maps(struct machine *machine, struct process *process);

/* The frame of an address. If no mapping has it, its row waits for a dump that may name it. */
struct frame frame_at(struct machine *machine, struct process *process, uint64_t address);

void address_space_inherit(struct process *child, const struct process *parent);
void address_space_end(struct machine *machine, struct process *process);
