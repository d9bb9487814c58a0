/*
 * The state machine: actions in time order go in, rows come out. docs/model.md has its rules. Times
 * are from 0 to MAX_TRACE_DUR.
 */
#pragma once

#include "common/codec.h"
#include "indexer/state/action.h"
#include "schema/row_batch.h"

struct machine_options {
    /* What was recorded, which decides what silence means. */
    bool has_switches, has_forks, has_frees, has_calls, has_interrupts, has_block_completions;

    uint64_t checkpoint_every; /* events; 0 suits the spacing to the number of threads */
    int64_t from_ts, to_ts;    /* no checkpoint is saved outside */

    /* The tid that the CPU's next switch takes off it; UNKNOWN if a loss comes first, or none. */
    int64_t (*foresee)(void *context, int32_t cpu);
    void (*warn)(void *context, const char *message);
    void *context;

    struct symbols *symbols;
};

/* Where the trace is known to be incomplete or wrong. */
struct data_issue {
    const char *kind;
    int32_t cpu;   /* or NO_CPU */
    int64_t end;   /* of a loss; INT64_MAX if it lasts until the CPU is observed again */
    int64_t count; /* or UNKNOWN */
    struct text detail;
};

struct machine;

/* Freed by machine_free(). */
struct machine *machine_new(const struct machine_options *options);
void machine_free(struct machine *machine);

/* Where the rows go from now on. */
void machine_set_output(struct machine *machine, struct row_batch *rows);

/*
 * The call of this name, as strace has it. It lives as long as the machine. A name that
 * `is_made_up` from a number is the first to give way when there are too many.
 */
const struct call_type *machine_call_type(struct machine *machine, const char *name,
                                          bool is_made_up);

/* Replays one event. Returns the id of the thread that it happened in, or 0 if that is unknown. */
uint32_t machine_apply(struct machine *machine, int64_t ts, int32_t cpu,
                       const struct action *action);

/* The same for another record of an event of that thread. It can only add a stack. */
uint32_t machine_apply_copy(struct machine *machine, int64_t ts, int32_t cpu,
                            const struct action *action, uint32_t thread_id);

/* A CPU's kernel events were being recorded from here on. */
void machine_observe_cpu(struct machine *machine, int64_t ts, int32_t cpu);

/* Events may be missing until `loss->end`. Only kernel events can hide a change of state. */
void machine_note_loss(struct machine *machine, int64_t ts, const struct data_issue *loss,
                       bool of_kernel_events);

/* Within a loss, a stream of the CPU shows nothing between these two. */
void machine_begin_gap(struct machine *machine, int64_t ts, int32_t cpu);
void machine_end_gap(struct machine *machine, int64_t ts, int32_t cpu);

/* Records a fault that loses nothing. `ts` may be UNKNOWN. */
void machine_note_fault(struct machine *machine, int64_t ts, const struct data_issue *fault);

void machine_warn(const struct machine *machine, const char *message);

/* Whether events were found missing with no loss stated, so that `foresee` is now asked often. */
bool machine_is_doubtful(const struct machine *machine);

/*
 * Saves the state, or loads it into a new machine, whose time is then no later than `latest_ts`.
 * Loading adds no rows. Each table's keys then count from 0 again, and those of the open intervals
 * have negative orders. After a failure the machine can only be freed.
 */
void machine_transfer(struct machine *machine, struct codec *codec, int64_t latest_ts);

/* Ends all that is open, at the time last given. */
void machine_finish(struct machine *machine);
