/* Writes small perf.data files. Times are in nanoseconds, and must not be 0 but for /proc's. */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"

/* Every recording gives this file the build id abab. */
#define PERF_IDENTIFIED_FILE "/no/identified"

/* The attributes of every file. The clock has a period of 1000. */
enum perf_id {
    PERF_ID_CLOCK = 1,
    PERF_ID_SWITCH,
};

/* Starts as all zeros, apart from the options. Ends in perf_write(). */
struct perf_writer {
    bool is_pipe, is_big_endian;
    uint32_t attribute_size; /* or 0 for the usual */
    uint32_t compression;    /* the type of the records that hold the others, or 0 */
    int32_t namespace_shift; /* what perf's own ids are less than the tracepoints' */
    uint64_t wall_time;      /* when the clock read 0; or 0 for no clock data */
    const char *more_fields; /* lines for the format of sched_switch, or NULL */
    bool repeats_switches;   /* the first attribute records them too, in place of the clock */
    bool overwrites;
    /* Of the clock's samples. */
    bool has_chains, lacks_user_chain;
    uint16_t max_frames;
    struct buffer records;
};

/* Where and when a record was made. */
struct perf_moment {
    uint64_t time;
    int32_t cpu, tid;
};

void perf_add_sample(struct perf_writer *writer, struct perf_moment at, uint64_t ip);
/* `chain` ends with 0, and is not used unless the writer has chains. */
void perf_add_chain(struct perf_writer *writer, struct perf_moment at, uint16_t misc, uint64_t ip,
                    const uint64_t *chain);
/*
 * 0x1000 bytes of a file from its offset 0x2000, or the kernel's if the tid is -1. Unless it is 0,
 * `id_byte` twice is a build id within the record.
 */
void perf_add_mapping(struct perf_writer *writer, struct perf_moment at, uint64_t start,
                      const char *path, uint8_t id_byte);
void perf_add_exec(struct perf_writer *writer, struct perf_moment at, const char *name);
void perf_add_sched_switch(struct perf_writer *writer, struct perf_moment at, int32_t next_tid);
void perf_add_comm(struct perf_writer *writer, struct perf_moment at, const char *name);
/* A fork by the running thread, or the exit of `tid`. */
void perf_add_task(struct perf_writer *writer, struct perf_moment at, uint32_t type, int32_t pid,
                   int32_t tid);
void perf_add_switch_out(struct perf_writer *writer, struct perf_moment at, int32_t next_tid,
                         bool is_preempted);
void perf_add_lost(struct perf_writer *writer, struct perf_moment at, uint64_t count);
/* As perf adds it when it ends. */
void perf_add_lost_total(struct perf_writer *writer, uint64_t count);

/* Returns the path of a new scratch file. */
const char *perf_write(struct perf_writer *writer);
