/* Every command that writes, on small inputs. */
#pragma once

#include "tests/faults/sweep.h"

/* One cmocka test for each fault, over all of those commands. */
int sweep_writing_jobs(const struct fault *faults, size_t fault_count);

/* The same over other jobs, whose inputs `set_up` makes. */
int sweep_jobs(const struct job *jobs, size_t job_count, CMFixtureFunction set_up,
               const struct fault *faults, size_t fault_count);

/* Runs a line of the shell in the folder of the jobs. In it, `tracelite` is the built program. */
void stage_run(const char *line);

/* Writes a small LTTng trace into in/`name`. */
void stage_simulate(const char *name);
