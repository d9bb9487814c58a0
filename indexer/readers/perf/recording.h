/*
 * All that is known of a perf.data file once it is open.
 *
 * perf copies each CPU's buffer in turn, so records are out of order, and it may write what
 * describes them anywhere in a pipe. Opening therefore scans the file once, and notes the earliest
 * time in each block of records. A pass then loads a block only when its time has come.
 */
#pragma once

#include "common/map.h"
#include "indexer/readers/format.h"
#include "indexer/readers/perf/bytes.h"
#include "indexer/readers/tracepoint/formats.h"

enum {
    MAX_SECTION_BYTES = 32 * 1024 * 1024,
};

/* What perf calls an event: one thing that was counted or traced. */
struct attribute {
    uint32_t type;
    uint64_t config, sample_type, read_format;
    uint64_t fixed_period;   /* or 0 */
    uint64_t user_registers; /* a bit for each that a sample holds */
    uint16_t max_frames;     /* of a call chain; 0 for the kernel's limit */
    bool lacks_user_chain;
    bool overwrites;   /* its buffers keep only the newest samples */
    bool has_trailers; /* records that are not samples end in a sample's ids and time */
    const char *name;
    bool was_sampled;
    const struct tracepoint *tracepoint; /* if it was sampled, and the file has its format */
    const struct event_type *plain_type; /* made when it is first needed */
};

/* A file of records: the recording, one that `--threads` put beside it, or an unpacked copy. */
struct part {
    struct location location;
    uint64_t size;
};

/* Whole records that lie together. */
struct block {
    const struct part *part;
    uint64_t offset;
    uint32_t length;
    uint32_t number;     /* in the order of the scan */
    int64_t earliest;    /* of its events */
    int64_t time_before; /* which a record with no time of its own takes */
};

struct loss {
    int32_t cpu;
    enum notice_cause cause;
    int64_t from, to, count;
    const char *what;
};

struct tracing_data {
    bool was_tried, is_found;
    bool is_too_large; /* so that its last formats were left out */
    bool is_big_endian;
    int long_size;
    struct format_files files; /* until they are compiled */
};

struct recording {
    struct opening *opening;
    struct part file;
    bool is_big_endian, is_pipe;
    bool has_thread_files;
    bool is_unfinished; /* perf never wrote the size of the data, nor what follows it */
    uint64_t data_start, data_end;

    ARRAY(struct attribute *) attributes;
    struct map attributes_by_id;
    uint64_t id_count; /* as listed, even if twice */
    struct tracing_data tracing;
    struct map tracepoints;
    struct text_map build_ids; /* in hex, by path */
    size_t build_id_count;
    const char *version, *machine;
    const struct producer *producer;

    ARRAY(struct block) blocks; /* by `earliest` */
    ARRAY(struct loss) losses;  /* by CPU, then time */
    int64_t first_time;         /* 0 if no event has one */
    /* perf ran in a PID namespace, so its own ids are not those of the tracepoints. */
    bool has_namespace_ids;
    bool has_sched_switch;
    char *unpacked_folder; /* or NULL */
};

/* header.c */

struct perf_record;

bool perf_has_magic(const char *path);
bool perf_read_header(struct recording *recording, struct error *error);
/* Takes in a record by which a pipe says what a file says in its header. Ignores any other. */
bool perf_read_header_record(struct recording *recording, const struct perf_record *record,
                             struct error *error);
/* Appends the first `size` bytes of a build id in hex, but no more than perf has room for. */
void perf_append_build_id(struct buffer *out, struct bytes id, size_t size);
/* Gives each attribute its name. */
void perf_name_attributes(struct recording *recording);

/* formats.c */

/* Keeps the format files of the tracepoints. */
void perf_read_formats(struct recording *recording, uint64_t offset, uint64_t size);
/* Gives the attributes that were sampled their tracepoints. */
bool perf_compile_formats(struct recording *recording, struct error *error);

/* scan.c */

bool perf_scan(struct recording *recording, struct error *error);

/* events.c */

struct stream *perf_open_events(struct recording *recording);
