/*
 * What an event's line says before its payload.
 *
 *     ftrace:  NAME-TID (PID) [CPU] FLAGS SECONDS: EVENT: PAYLOAD
 *     perf:    NAME PID/TID [CPU] SECONDS: PERIOD EVENT: PAYLOAD
 */
#pragma once

#include <stdint.h>

#include "common/text.h"

enum text_style {
    STYLE_FTRACE, /* the kernel's, trace-cmd's and atrace's */
    STYLE_PERF,
};

/* The parts that a heading may lack. */
enum {
    HAS_PID = 1,
    HAS_FLAGS = 2,
    HAS_PERIOD = 4,
    /* These two are for its reader to add. */
    HAS_WEIGHT = 8, /* of a sample */
    HAS_CHAIN = 16,
};

struct heading {
    struct text thread_name; /* empty if the tracer did not know it */
    int64_t tid, pid;        /* -1 likewise */
    int64_t flags;           /* as the kernel's common_flags */
    int64_t period;
    int64_t ts;
    int32_t cpu; /* or NO_CPU */
    unsigned parts;
    struct text rest; /* all after the time, of which the next two are parts */
    /* As printed, with what ends it: "sched_switch:", "sys_read(", "sys_read ->". */
    struct text label;
    struct text payload;
};

enum {
    MAX_PREFIX_BYTES = 96,
    PREFIX_SLOT_BITS = 7,
};

/* The text of a heading up to the fraction of its time, and what it says. */
struct prefix {
    char text[MAX_PREFIX_BYTES];
    size_t length;
    size_t name_offset;
    struct heading heading; /* its `ts` has the whole seconds */
};

/* A thread's lines begin alike, so a prefix is parsed once and then recognised. Starts as zeros. */
struct prefixes {
    struct prefix slots[1 << PREFIX_SLOT_BITS];
    const struct prefix *latest;
};

#define LATENCY_FORMAT_FAULT                                                                       \
    "is in the kernel's latency-format, which is not read; write 0 to options/latency-format and " \
    "save the trace again"

/* For a line that is an ftrace event but for its time: what is wrong with that. Otherwise NULL. */
const char *fault_of_time(struct text line);

bool has_too_high_cpu(struct text line);

/* Passes over the "NAME: " that trace-cmd puts before the lines of an instance, and any blanks. */
struct text without_instance(struct text line);

/* Fills a heading as far as `rest`, if the line has a known prefix. It may yet be no event. */
bool recall_heading(struct text line, struct prefixes *known, struct heading *heading);

/* `known` may be NULL, and serves one style. */
bool parse_heading(struct text line, enum text_style style, struct prefixes *known,
                   struct heading *heading);
