/* One .er folder: one program in one process. What the files that read its parts share. */
#pragma once

#include "common/clock.h"
#include "indexer/readers/folder.h"
#include "indexer/readers/gprofng/timeline.h"
#include "indexer/readers/gprofng/xml.h"

enum {
    /* The kernel's PID_MAX_LIMIT. */
    MAX_PID = 4 * 1024 * 1024,
    MAX_DESCRIPTORS = 32,
    MAX_COUNTERS = 64,
    /* Of a counter or a data file. */
    MAX_NAME_BYTES = 255,
    MAX_MESSAGE_ID = 511,
};

/* What the head of log.xml says. Strings are the pool's, and NULL if it does not give them. */
struct experiment {
    struct location folder;
    const struct experiment *founder; /* itself, unless it lies in another that was read */
    const char *version, *collector, *hostname, *arch, *os;
    int64_t pid, ppid;
    int64_t cpus;
    int64_t clock_start; /* the clock's own reading; -1 if it is not given */
    int64_t wall_start;  /* in whole seconds; 0 if it is not given */
    int64_t clock_offset;
    unsigned word_bytes;
    bool is_big_endian;
};

/* The fields of packets that mean something here. */
enum packet_field {
    PACKET_LWPID,
    PACKET_CPUID,
    PACKET_TSTAMP,
    PACKET_FRINFO,
    PACKET_NTICK,
    PACKET_HWCTAG,
    PACKET_HWCINT,
    PACKET_VADDR,
    PACKET_SRQST,
    PACKET_SOBJ,
    PACKET_HTYPE,
    PACKET_HSIZE,
    PACKET_HVADDR,
    PACKET_HOVADDR,
    PACKET_IOTYPE,
    PACKET_IOFD,
    PACKET_IONBYTE,
    PACKET_IORQST,
    PACKET_IOOFD,
    PACKET_IOFNAME,
    PACKET_FIELDS,
};

struct descriptor {
    char file[MAX_NAME_BYTES + 1]; /* in the experiment's folder */
    int64_t packet_type;
    struct {
        uint16_t offset; /* 0 if the packet has no such field */
        uint8_t bytes;   /* 0 for a string */
    } fields[PACKET_FIELDS];
};

/* All the experiments of an input. */
struct collection {
    struct opening *opening;
    ARRAY(struct experiment *) experiments;
    struct timeline timeline;
    struct map lives;                       /* by pid */
    struct text_map copy_paths, copy_names; /* of the files in archives/, each by the other */
    size_t numbered_copies;
    bool has_warned_of[MAX_MESSAGE_ID + 1];
    bool has_warned_of_realloc;
};

/* An experiment while it is read. Times are those of the timeline. */
struct reading {
    struct collection *collection;
    struct timeline *timeline;
    const struct experiment *experiment;
    struct pool pool;
    int64_t start;
    int64_t last;        /* the latest time that it has shown */
    int64_t last_record; /* the same, of its data files */

    /* From log.xml. */
    const char *command, *cwd;
    bool has_exited, is_in_exec;
    bool was_cut_off; /* the collector stopped before the program did */
    int64_t tick_ns;  /* 0 without clock profiling */
    const char *counters[MAX_COUNTERS];
    struct descriptor descriptors[MAX_DESCRIPTORS];
    size_t descriptor_count;
    struct descriptor
        next_descriptor; /* with the file that log.xml named last, if that is usable */
    int64_t unusable_descriptors, unusable_counters;

    const char *exe; /* from map.xml */
};

/* reading.c */

/* False unless it is a regular file. One that is there but is anything else counts as damage. */
bool find_part(struct reading *reading, const char *name, struct location *part, uint64_t *bytes);
void read_xml_part(struct reading *reading, const char *name, element_handler *handler,
                   void *context);
const char *keep_string(struct pool *pool, const char *string);

/* The time of an element's tstamp, which counts from the start; without one, the start. */
int64_t time_of_element(const struct reading *reading, const struct element *element);
void note_time(struct reading *reading, int64_t ts);

/* The detail follows the experiment's name. */
PRINTF_LIKE(4)
void add_fault(struct reading *reading, enum notice_cause cause, int64_t count, const char *format,
               ...);
PRINTF_LIKE(4)
void add_loss(struct reading *reading, int64_t from, struct notice loss, const char *format, ...);

/* The parts. */

bool read_head(struct experiment *experiment, struct pool *pool, struct error *error);
void read_log(struct reading *reading);
void read_map(struct reading *reading);
void read_data(struct reading *reading);
void read_notes(struct reading *reading);

/* descriptors.c: each of a run of elements of log.xml, and then what could not be used of them. */
void describe_packets(struct reading *reading, const struct element *element);
void report_descriptors(struct reading *reading);

/* messages.c: a warning or an error of the collector. */
void add_message(struct reading *reading, const struct element *element);

/* lives.c: experiments come here in the order that they began. */

void life_fork(struct reading *reading, int64_t ts, int64_t child_pid);
void life_begin(struct reading *reading);
void life_end(struct reading *reading);
