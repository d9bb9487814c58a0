/* Which binary lies where in each process, as time goes on. */
#pragma once

#include "indexer/state/program/frames.h"

void on_map(struct machine *machine, struct process *process, const struct map_action *action);
void on_identify(struct machine *machine, struct process *process, const struct map_action *action);
void on_unmap(struct machine *machine, struct process *process, const struct map_action *action);

/* Forgets the mappings, if the dump to come may be of a new program. `dumper` may be NULL. */
void on_dump_maps(struct machine *machine, struct process *process, const struct thread *dumper);

/* Whether the last dump is known to have been another thread's. */
bool address_space_changes_dumper(const struct process *process, const struct thread *dumper);

/* The frame of an address. If no mapping has it, its row waits for a dump that may name it. */
struct frame frame_at(struct machine *machine, struct process *process, uint64_t address);

/* The start of the function that holds an address, or UNKNOWN. It makes no frame. */
int64_t function_at(struct machine *machine, struct process *process, uint64_t address);

void address_space_inherit(struct machine *machine, struct process *child,
                           const struct process *parent);
void address_space_end(struct machine *machine, struct process *process);
