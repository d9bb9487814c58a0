/*
 * A Perfetto file is not in time order. One scan sorts its bundles into runs that are: lists,
 * linked through a scratch file so that memory does not grow with the trace.
 */
#pragma once

#include "common/map.h"
#include "indexer/readers/format.h"

/* So far from the limit that no sum of two times overflows. */
#define PERFETTO_MAX_TIME (UINT64_C(1) << 62)
#define NO_LINK UINT64_MAX

/* Why a packet was left out. */
struct damage {
    uint64_t offset;
    const char *what; /* a literal, so it holds after a stay in the scratch file */
};

/* One bundle or process tree, as the scratch file has it. */
struct link {
    uint64_t next;        /* where the run's next link is, or NO_LINK */
    uint64_t offset;      /* of the message in the trace, or of the packet that it was packed in */
    uint64_t time_base;   /* added to its items' times */
    struct damage damage; /* if `follows_damage` */
    uint32_t length;
    bool is_copied; /* the message follows the link */
    bool follows_loss, follows_damage;
    bool may_lack_start; /* it is its CPU's first, and too old to say whether one came before */
    bool is_undated;
};

struct run {
    int32_t cpu;          /* NO_CPU for process trees */
    uint64_t first, last; /* links */
    uint64_t end_ts;
    uint64_t most_held; /* for one of its bundles, in bytes */
};

/* Each counts what has happened so far, to the trace or as far as one CPU has been told. */
struct mishaps {
    uint64_t losses, damages;
};

struct cpu_runs {
    ARRAY(struct run) runs;
    struct mishaps told;
    bool has_lost; /* said a bundle with no events */
};

struct scan {
    struct location location;
    int trace_fd, scratch_fd;
    uint64_t scratch_size;
    ARRAY(struct cpu_runs) cpus; /* by CPU + 1 */
    struct mishaps mishaps;
    struct damage damage; /* the latest */
    uint64_t bytes;       /* of all links' messages */
    uint64_t first_ts;    /* of the first bundle, and of an undated process tree before it */
    uint64_t foreign_packets;
    uint64_t unparsed_pages; /* of the kernel's, which Perfetto gave up on */
    struct map descriptions; /* of struct text: a DescriptorProto, by its number in FtraceEvent */

    const char *release, *machine; /* or NULL */
    bool has_overwritten_start;
    bool has_epoch;
    uint64_t epoch_offset;
};

/* Ended by scan_free(), even after a failure. */
bool scan_trace(struct scan *scan, struct location file, struct opening *opening,
                struct error *error);
void scan_free(struct scan *scan);

/* Replaces `message` with that of the link at `place`. */
bool scan_load(const struct scan *scan, uint64_t place, struct link *link, struct buffer *message,
               struct error *error);
