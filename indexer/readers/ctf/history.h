/*
 * What one run over a growing recording leaves for the next: for each stream a position before the
 * mark, and the files from there on. The next run decodes these again, so their bytes are kept too
 * where they are few. A stream is known by its packets and never by a path.
 */
#pragma once

#include <stdatomic.h>

#include "indexer/readers/ctf/files.h"
#include "indexer/readers/resume.h"

#define MAX_SAVED_OFFSET (INT64_C(1) << 60)

/* All that a cursor needs to go on, after a packet or at an event. No notice is pending there. */
struct ctf_position {
    bool is_set;              /* if not, it is the stream's start */
    bool in_packet;           /* at an event of `packet`; otherwise after that packet */
    size_t file;              /* in the chain */
    int64_t horizon;          /* nothing that the stream gives before it is later than this */
    struct ctf_packet packet; /* with no stream class */
    uint64_t header_bytes;
    uint64_t event_start; /* in bits; after a packet, where its content ends */
    uint64_t clock;
    int64_t earliest, latest;
    int64_t begin, event_ts, recorded_ts;
    struct packet_facts facts;
};

extern const struct ctf_position ctf_file_start;

/* The first byte of its file that is still to be read, apart from a packet's header. */
static inline uint64_t ctf_position_offset(const struct ctf_position *position)
{
    return position->is_set ? position->packet.offset + position->event_start / 8 : 0;
}

/* A file that was not yet done with. */
struct ctf_piece {
    const char *name;
    int64_t begin; /* this and the number of its first packet tell it from others */
    uint64_t sequence;
    uint64_t size, known_size;
    bool is_used_up; /* the position is at its end */
    bool has_bytes;
    size_t source; /* of its metadata, if it has bytes */
    struct window_excerpt excerpt;
    bool is_found; /* among the files of this run */
};

/* A time between two files of a stream in which packets were missing. */
struct ctf_hole {
    int64_t from, to;
};

/* One stream through all runs. */
struct ctf_course {
    const char *key, *name;
    int32_t cpu;
    int64_t begin;    /* of its first packet */
    int64_t end;      /* of its last whole packet, or NO_TIME */
    uint64_t chunk;   /* in which that lies, or 0 */
    bool was_flushed; /* that packet was closed before it was full */
    bool is_per_process;
    int64_t placed_at; /* as in struct stream */
    ARRAY(struct ctf_hole) holes;
    struct ctf_position start;
    ARRAY(struct ctf_piece) pieces; /* the first is that of `start` */

    /* The rest is of this run alone. */
    struct ctf_history *history;
    const struct ctf_course *sibling; /* the one before it of the same trace, or NULL */
    const struct ctf_chain *chain;    /* NULL if there is nothing to read */
    bool lacks_start_file;            /* it was used up, and is not in the chain */
    int64_t given_up_before;          /* it holds the mark back no further than this */
    ARRAY(struct ctf_position) passed;
};

typedef ARRAY(const char *) string_list;

struct ctf_identity {
    const char *hostname, *kernel, *boot; /* or NULL */
    string_list sessions;
    string_list uuids; /* of the traces that are not of LTTng-UST, which come and go */
};

/* Its strings and courses belong to a pool. */
struct ctf_history {
    struct input_mark mark;
    int64_t first_event;
    struct input_info info;
    struct ctf_identity identity;
    uint64_t latest_chunk; /* of those that are closed, or 0 */
    int64_t latest_chunk_end;
    ARRAY(struct ctf_course *) courses;
    ARRAY(struct text) sources; /* the contents of metadata files */
    struct map spent;           /* the stamps of folders and files that need not be read again */
    struct map reported;        /* the hashes of faults that came before the mark */
    uint64_t unreported;        /* the sum of those of the others */
    bool has_failed_to_read;

    /* The rest is of this run alone. */
    bool is_reopened;
    bool has_news;
    bool has_met_spent;
    bool fails_to_read;
    struct text_map courses_by_key;
    struct text_map courses_by_uuid; /* the last of each trace */
    struct map met;                  /* those of `spent` that are still there */
    ARRAY(uint64_t) faults;          /* the hashes of those not yet reported */
    ARRAY(uint64_t) old_files; /* the stamps of those found to lie before their stream's start */
    _Atomic int64_t settled_until;
};

void ctf_history_init(struct ctf_history *history);
void ctf_history_transfer(struct ctf_history *history, struct pool *pool, struct codec *codec);
struct ctf_course *ctf_history_add_course(struct ctf_history *history, struct pool *pool,
                                          const char *key);
/* One course of the trace, which leads to its siblings; or NULL. */
const struct ctf_course *ctf_courses_of(const struct ctf_history *history,
                                        const struct ctf_metadata *metadata);
void ctf_history_free(struct ctf_history *history);

/* The time of notices that belong at the trace's start, if the mark is past that; else NO_TIME. */
static inline int64_t ctf_late_time(const struct ctf_history *history)
{
    return history->first_event < history->mark.ts ? history->mark.ts + 1 : NO_TIME;
}

static inline void hash_set_add(struct map *set, uint64_t hash)
{
    map_put(set, hash, set);
}
