/* The stream files of CTF traces, and the chains of them that each make one stream. */
#pragma once

#include "indexer/readers/ctf/packet.h"
#include "indexer/readers/format.h"

/* The file of a stream that has not written to it yet. */
struct ctf_empty_file {
    const char *name;
    const struct ctf_empty_file *next;
};

/* A folder with a metadata file. */
struct ctf_trace {
    struct location folder;
    struct ctf_metadata *metadata; /* shared among traces whose metadata is the same */
    const char *damage;            /* to the metadata, or NULL */
    uint64_t stamp;                /* or 0 */
    bool has_files;                /* of streams, be they empty */
    const struct ctf_empty_file *empty_files;
};

struct ctf_file {
    struct location location;
    uint64_t size;
    uint64_t inode;
    const struct ctf_trace *trace;
    struct ctf_packet first; /* its first readable packet; with no stream class if it has none */
    const char *stream_key;  /* equal for the files of one stream */
    uint64_t stamp;
    uint64_t known_size;                  /* how much of it had been seen when the mark was set */
    const struct window_excerpt *excerpt; /* if an earlier run has kept what is needed of it */
};

/* In time order. */
struct ctf_chain {
    const struct ctf_file *files;
    size_t count;
    struct ctf_course *course; /* NULL unless it can grow */
};

struct ctf_files {
    ARRAY(struct ctf_file) all;
    ARRAY(struct ctf_chain) chains;
};

struct ctf_traces {
    ARRAY(struct ctf_trace) all;
    struct text_map metadata_by_contents; /* owns them */
    struct ctf_files files;
    struct catalog *catalog;
    bool uses_babeltrace;
};

/* Parses and publishes metadata, unless the traces have the same already. */
struct ctf_metadata *ctf_metadata_from(struct ctf_traces *traces, struct text contents);

bool ctf_find_files(struct ctf_files *files, struct ctf_trace *trace, struct opening *opening,
                    struct error *error);

/* Once the files of every trace are found. */
void ctf_chain_files(struct ctf_files *files, struct opening *opening);

/* Whether its packets say which stream of which trace it is, as its key then does. */
bool ctf_has_identity(const struct ctf_file *file);

bool ctf_is_numbered(const char *name);
/* Whether LTTng would give both names to files of one stream of this CPU. */
bool ctf_name_one_stream(const char *a, const char *b, int32_t cpu);

void ctf_open_window(struct window *window, const struct ctf_file *file);

void ctf_files_free(struct ctf_files *files);

/* The native reader's stream over a chain, which must outlive it. */
struct stream *ctf_open_cursor(const struct ctf_chain *chain, size_t window_bytes);
