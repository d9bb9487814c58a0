/*
 * What the files that save and load the machine share. See common/codec.h.
 *
 * Links and reference counts are derived, never loaded. A machine is freed by finishing it, so
 * whatever is loaded is attached at once, and is fit to be finished wherever the loading fails.
 */
#pragma once

#include "common/codec.h"
#include "indexer/state/model.h"

enum {
    /* Of 32-bit ids, with room to count on. */
    MAX_LOADED_ID = INT32_MAX,
};

struct transfer {
    struct codec *codec;
    struct machine *machine;
    struct links call_types, paths, file_tables, folders, threads, processes, binaries, heaps;
};

/* From 0 to the machine's time; an optional one may also be UNKNOWN. */
void transfer_time(struct transfer *transfer, int64_t *ts);
void transfer_optional_time(struct transfer *transfer, int64_t *ts);
void transfer_duration(struct transfer *transfer, int64_t *dur);

/* An account of may_inherit(), from which the machine's total is derived. */
void transfer_inherited(struct transfer *transfer, size_t *account);

/* A loaded key has the order -1. */
void transfer_key(struct transfer *transfer, struct row_key *key);
void transfer_interval(struct transfer *transfer, struct interval *interval);

/* Of `strings`. It may be UNKNOWN, or 0 where that stands for none yet. */
void transfer_string_id(struct transfer *transfer, int64_t *id);
void transfer_name(struct transfer *transfer, struct name *name);

/* Like codec_string(), for one that is never NULL. */
void transfer_text(struct transfer *transfer, char **string);

/* descriptors.c. `*path` may be NULL, and holds a reference to a loaded one. */
void transfer_path(struct transfer *transfer, struct path **path);
void transfer_files(struct transfer *transfer, struct thread *thread);

/* threads.c. Each loads into a thread that is all zeros, apart from its links. */
void transfer_retired_thread(struct transfer *transfer, struct thread *thread);
void transfer_idle_thread(struct transfer *transfer, struct thread *thread);
void transfer_live_thread(struct transfer *transfer, struct thread *thread);

/* Once all have been loaded, enters them in the machine's list and map. */
void enlist_threads(struct transfer *transfer);

/* processes.c, with their threads. */
void transfer_processes(struct transfer *transfer);

/* hardware.c. CPUs come after processes, with their idle threads. */
void transfer_cpus(struct transfer *transfer);
void transfer_interrupt_names(struct transfer *transfer);
void transfer_block_layer(struct transfer *transfer);

/* frames.c. Frames come before all that refers to them. An id may be 0, for none. */
void transfer_frames(struct transfer *transfer);
void transfer_frame_id(struct transfer *transfer, uint32_t *id);
void transfer_stack_id(struct transfer *transfer, uint32_t *id);

/* program.c. Address spaces and heaps come after processes. */
void transfer_thread_program(struct transfer *transfer, struct thread *thread);
void transfer_programs(struct transfer *transfer);
