/*
 * Writes small trace.dat files. Each buffer has the same three pages, with six events from time
 * 1000 on, and 42 lost before the last page. An instance's times are later than the top one's.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dat_form {
    int version;
    bool is_big_endian;
    uint8_t long_size;
    bool lacks_page_layout;      /* as a kernel before 2.6.31 */
    bool has_endless_event;      /* the second page has a length that leads back to itself */
    bool starts_with_empty_page; /* which follows a loss of 5 events */
    const char *compression;     /* of version 7 */
    uint32_t page_size;          /* 4096 if 0 */
    uint32_t instance_page_size; /* in version 7; the same if 0 */
    unsigned more_pages;         /* of one event each, after the three */
    unsigned chunk_pages;        /* 10 if 0 */
    unsigned empty_chunks;       /* of 256 pages each, after the others */
    unsigned cpu;                /* that of the top buffer; those below it are empty */
    bool fills_lower_cpus;       /* instead, with the same pages */
    bool has_instance;           /* on the next CPU */
    bool instance_shares_cpu;    /* instead */
    bool lacks_top_buffer;
    unsigned instance_delay;   /* 7 if 0 */
    const unsigned *more_tids; /* one for each of `more_pages`, or NULL */
    const char *hook;          /* libtracecmd crashes on one that it cannot parse */
    const char *clock;         /* "mono" if NULL */
    const char *more_fields;   /* lines for the format of the event "sample" */
    const char *statistics;
    const char *uname, *date, *ts_offset;
    uint32_t tsc_mult, tsc_shift;
};

struct dat_file {
    const char *path;
    size_t names;                     /* the offset of their section, in version 7 */
    size_t top_pages, instance_pages; /* the offsets of the first page, or of its chunk */
    size_t second_chunk;              /* of the top buffer */
};

struct dat_file write_tracedat(struct dat_form form);
