/*
 * Writes gprofng experiments. Times are in ns from the start of the run, which the clock reads as
 * 5 s. Its packets are laid out unlike any collector's, so only their descriptors explain them.
 */
#pragma once

#include "tests/support/bytes.h"

/* The members up to `name` are the caller's to set; the rest start as zeros. */
struct experiment_writer {
    bool is_32_bit, is_big_endian;
    bool has_no_exit;
    bool is_unpadded;   /* its last blocks are left short */
    int64_t pid, ppid;  /* 100 and 1 if they are 0 */
    int64_t start;      /* after the founder's */
    const char *system; /* the attributes of that element, if not the usual */
    const char *command;
    const char *name; /* the path of its folder; a new one if NULL */

    struct buffer log, map;
    struct bytes frames, data;
};

/* Each kind's fields after the thread, the time and the stack. */
enum record_kind {
    RECORD_SYNC = 2,    /* SRQST SOBJ */
    RECORD_COUNTER = 3, /* HWCTAG HWCINT; tag 0 is cycles and 1 is insts */
    RECORD_HEAP = 5,    /* HTYPE HSIZE HVADDR HOVADDR */
    RECORD_CLOCK = 8,   /* NTICK, of 1 ms */
    RECORD_IO = 19,     /* IOTYPE IOFD IONBYTE IORQST IOOFD */
};

struct written_record {
    enum record_kind kind;
    int64_t ts;
    int64_t values[5];
    uint64_t stack;
    int64_t tid; /* the pid if it is 0 */
    const char *path;
};

#define gprofng_record(writer, ...) \
    gprofng_add_record(writer, (struct written_record){.kind = __VA_ARGS__})
void gprofng_add_record(struct experiment_writer *writer, struct written_record record);

/* Without a key it is a uid packet. The addresses end with 0. */
struct written_stack {
    uint64_t key, id, link;
    int64_t addresses[6];
};

#define gprofng_stack(writer, ...) gprofng_add_stack(writer, (struct written_stack){__VA_ARGS__})
void gprofng_add_stack(struct experiment_writer *writer, struct written_stack stack);

/* Generated code of 256 bytes, there from the start. */
void gprofng_add_function(struct experiment_writer *writer, int64_t address, const char *name);

/* Later records go in a new block. */
void gprofng_end_block(struct experiment_writer *writer);

/* Returns the folder, and frees the writer's buffers. The run lasts 1 ms. */
const char *gprofng_write(struct experiment_writer *writer);
