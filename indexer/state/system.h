/* Modules, the kernel's log, signals and counters. `current` is the event's thread, or NULL. */
#pragma once

#include "indexer/state/model.h"

void on_module(struct machine *machine, const struct thread *current,
               const struct module_action *action);
void on_signal(struct machine *machine, const struct cpu *cpu, const struct thread *current,
               const struct signal_action *action);
void on_cpu_frequency(struct machine *machine, struct cpu *cpu,
                      const struct counter_action *action);
void on_cpu_idle(struct machine *machine, struct cpu *cpu, const struct counter_action *action);
void on_message(struct machine *machine, const struct cpu *cpu, struct text message);

/* Writes the lines that might still have been continued. */
void messages_finish(struct machine *machine);
void on_note(struct machine *machine, const struct note_action *action);
