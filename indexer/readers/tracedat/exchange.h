/* The memory that tracelite shares with the sandbox in which libtracecmd runs. */
#pragma once

#include "common/error.h"
#include "indexer/readers/tracepoint/tracepoint.h"

enum {
    DAT_MAX_BUFFERS = 8192,
    DAT_MIN_PAGE_BYTES = 64,
    DAT_MAX_PAGE_BYTES = 1024 * 1024,
    /* The pages so far, one more, and a time for each of that one's events. */
    DAT_MAX_ENTRY_BYTES = 3 * DAT_MAX_PAGE_BYTES,
    DAT_TEXT_BYTES = 256,
    DAT_MAX_TIDS = 4 * 1024 * 1024, /* the kernel's limit */
    DAT_BLOCK_TIDS = 512,
};

/* The ring buffer of one CPU in one instance. */
struct dat_buffer {
    int32_t instance; /* 0 is the top one */
    int32_t cpu;
    uint32_t page_size;
    uint64_t start, pages; /* if it is compressed, `start` is no offset in the file */
    uint64_t dropped;      /* events that found it full; no page marks those */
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
    uint8_t is_big_endian, is_compressed, has_latency_text;
    char uname[DAT_TEXT_BYTES], clock[DAT_TEXT_BYTES];
    char state_letters[DAT_TEXT_BYTES]; /* of sched_switch, each in quotes */
    uint32_t buffer_count;
    struct dat_buffer buffers[DAT_MAX_BUFFERS];
};

struct dat_clock {
    uint8_t is_known, has_date, is_scaled;
    uint64_t offset;
};

enum dat_entry_kind {
    DAT_PAGE,       /* followed by its records, to whose times the clock's offset is to be added */
    DAT_TIMED_PAGE, /* followed by its records, then by `number` times, one for each event */
    DAT_LOSS,
    DAT_BAD_PAGE,
    DAT_BAD_CHUNK,
    DAT_CUT,
};

struct dat_entry {
    uint32_t kind;
    uint32_t length; /* of the records */
    uint64_t page, ts;
    uint64_t number; /* of events lost, or 0; the offset of a bad chunk */
};

/* With what follows it. */
static inline uint64_t dat_entry_size(const struct dat_entry *entry)
{
    uint32_t times = entry->kind == DAT_TIMED_PAGE ? (uint32_t)entry->number : 0;
    return sizeof *entry + entry->length + times * sizeof entry->ts;
}

enum dat_question {
    DAT_ASK_CLOCK,   /* as the buffer's first event shows it */
    DAT_ASK_FORMAT,  /* of an event id */
    DAT_ASK_NAMES,   /* of a block of tids */
    DAT_ASK_ENTRIES, /* of some pages of a buffer, from `page` on */
};

struct dat_exchange {
    enum dat_question question;
    uint64_t subject; /* the buffer's index, the event id, or the block */
    uint64_t page;    /* the sandbox moves it on as it reads */

    struct error error; /* of loading, or the limit that the file is over */
    struct dat_description description;
    struct dat_clock clock;
    struct tracepoint_format format;
    char names[DAT_BLOCK_TIDS][DAT_TEXT_BYTES];
    size_t entry_bytes;
    uint8_t entries[DAT_MAX_ENTRY_BYTES];
};

/* What the sandbox is given to read. */
struct dat_source {
    int fd;
    bool is_copy;       /* it may be written to, and may go on in zeros */
    uint64_t size;      /* of the user's file */
    int instance_limit; /* later instances are left unopened */
};
