/*
 * Writes traces laid out as LTTng lays them out, a stream for each CPU, in constant memory.
 *
 *     struct ctf_options options = ctf_default_options();
 *     struct ctf_writer *writer = ctf_open(folder, &options);
 *     const struct ctf_event *entry = ctf_declare(writer, "irq_handler_entry", fields, 2);
 *     ctf_write(writer, cpu, ts, entry, (union ctf_value[]){{.integer = 9}, {.text = "acpi"}});
 *     if (!ctf_close(writer, end_ts, &error))
 *         ...
 *
 * Times are nanoseconds from CTF_CLOCK_AT_ZERO. The first failure is kept for ctf_close().
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

#define CTF_CLOCK_AT_ZERO INT64_C(5000000000000)      /* the clock's own reading */
#define CTF_CLOCK_OFFSET INT64_C(1699995000000000000) /* so time 0 is 2023-11-14T22:13:20Z */

enum ctf_kind {
    CTF_SIGNED,
    CTF_UNSIGNED,
    CTF_REAL,
    CTF_STRING,
    CTF_COMM,        /* 16 characters, padded with NULs */
    CTF_TEXT,        /* a sequence of characters, after its length field */
    CTF_ARRAY,       /* of `count` signed integers */
    CTF_SEQUENCE,    /* of signed integers, after its length field */
    CTF_TASK_STATE,  /* the enumeration of some 2.12 releases, whose labels mislead */
    CTF_CLONE_FLAGS, /* the structure {exit_signal, options} of some 2.13 builds */
};

struct ctf_field {
    const char *name;
    enum ctf_kind kind;
    unsigned bytes; /* of a number, or of each number in a list */
    unsigned count;
};

struct ctf_list {
    const int64_t *items;
    size_t count;
};

union ctf_value {
    int64_t integer;
    double real;
    const char *text;
    struct ctf_list list;
};

enum ctf_metadata_form {
    CTF_METADATA_TEXT,
    CTF_METADATA_PACKETS,
    CTF_METADATA_CTF2,
};

/* What these point to must outlive the writer. */
struct ctf_options {
    const char *tracer;
    int major, minor, patch; /* packets are numbered from 2.8 on */
    const char *domain;
    const char *kernel;
    const char *hostname;
    const char *channel;   /* begins the name of each stream file */
    unsigned channel_id;   /* that of its stream class */
    const char *recording; /* decides the UUID, as the folder does if it is NULL */
    unsigned cpus;
    bool is_big_endian;
    bool has_compact_headers;
    unsigned discard_counter_bytes;
    enum ctf_metadata_form metadata;
    const struct ctf_field *contexts;
    size_t context_count;
    size_t packet_bytes;       /* a packet ends with the event that fills it this far */
    unsigned packets_per_file; /* 0 for one file a stream */
    int64_t begin_ts;          /* of each stream's first packet */
};

struct ctf_writer;
struct ctf_event;

/* LTTng 2.13 on Linux 6.1, with one CPU. */
struct ctf_options ctf_default_options(void);

/* Makes `folder`, whose parent exists. Ended by ctf_close(). */
struct ctf_writer *ctf_open(const char *folder, const struct ctf_options *options);

/* Copies its arguments. The metadata declares the event only if it is written. */
struct ctf_event *ctf_declare(struct ctf_writer *writer, const char *name,
                              const struct ctf_field *fields, size_t field_count);

/* `values` holds the contexts and then the fields. */
void ctf_write(struct ctf_writer *writer, unsigned cpu, int64_t ts, struct ctf_event *event,
               const union ctf_value *values);

/* Moves the beginning of the CPU's open packet, which holds no event yet. */
void ctf_begin_packet(struct ctf_writer *writer, unsigned cpu, int64_t ts);

/* Ends the CPU's packet and begins the next at the same time. */
void ctf_end_packet(struct ctf_writer *writer, unsigned cpu, int64_t ts);

/* Adds to the count of discarded events, which the open packet will end with. */
void ctf_discard_events(struct ctf_writer *writer, unsigned cpu, uint64_t count);

/* Leaves a gap in the packet numbers before the open packet. */
void ctf_skip_packets(struct ctf_writer *writer, unsigned cpu, uint64_t count);

/* Ends every stream at `ts`, writes the metadata and frees the writer. */
bool ctf_close(struct ctf_writer *writer, int64_t ts, struct error *error);
