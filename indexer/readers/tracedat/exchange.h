/* The memory that tracelite shares with the sandbox in which libtracecmd runs. */
#pragma once

#include "common/error.h"
#include "indexer/readers/tracedat/records.h"

enum {
    DAT_MAX_BUFFERS = 8192,
    DAT_MIN_PAGE_BYTES = 64,
    DAT_MAX_PAGE_BYTES = 1024 * 1024,
    DAT_TEXT_BYTES = 256,
    DAT_MAX_TIDS = 4 * 1024 * 1024, /* the kernel's limit */
    DAT_BLOCK_TIDS = 512,
    DAT_SCALE_BITS = STAND_IN_TICK_BITS,
};

/* The ring buffer of one CPU in one instance. */
struct dat_buffer {
    int32_t instance; /* 0 is the top one */
    int32_t cpu;
    uint32_t page_size;
    uint8_t is_compressed;
    uint64_t start;   /* the offset of its first page or count of chunks; 0 if that is damaged */
    uint64_t pages;   /* if it is compressed, only as many as its chunks claim */
    uint64_t dropped; /* events that found it full; no page marks those */
};

enum dat_stage {
    DAT_IN_LOADING,
    DAT_IN_HEADER,
    DAT_IN_TOP_BUFFERS,
    DAT_IN_INSTANCES,
    DAT_OPEN,
};

struct dat_description {
    enum dat_stage stage;
    int32_t instance; /* the one being opened */
    uint32_t lost_instances;
    uint64_t lost_instance_offset; /* where the first of them failed */
    uint64_t lost_section_offset;  /* or 0 */
    struct page_layout layout;
    uint8_t has_latency_text;
    char uname[DAT_TEXT_BYTES], clock[DAT_TEXT_BYTES];
    char state_letters[DAT_TEXT_BYTES]; /* of sched_switch, each in quotes */
    uint32_t buffer_count;
    struct dat_buffer buffers[DAT_MAX_BUFFERS];
};

/* A time is `ticks * scale >> DAT_SCALE_BITS`, plus the offset. */
struct dat_clock {
    uint8_t is_known, has_date;
    uint64_t scale, offset;
};

enum dat_question {
    DAT_ASK_CLOCK,  /* to be tried on `page` of a buffer, which must have an event */
    DAT_ASK_FORMAT, /* of an event id */
    DAT_ASK_NAMES,  /* of a block of tids */
};

struct dat_exchange {
    enum dat_question question;
    uint64_t subject; /* the buffer's index, the event id, or the block */
    uint64_t page;

    struct error error; /* of loading, or the limit that the file is over */
    struct dat_description description;
    struct dat_clock clock;
    struct tracepoint_format format;
    char names[DAT_BLOCK_TIDS][DAT_TEXT_BYTES];
};

static inline bool dat_is_page_size(uint64_t size)
{
    return size >= DAT_MIN_PAGE_BYTES && (size & (size - 1)) == 0;
}

/* What the sandbox is given to read. */
struct dat_source {
    int fd;
    bool is_copy;       /* it may be written to, and may go on in zeros */
    int instance_limit; /* later instances are left unopened */
};
