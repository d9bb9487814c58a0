/* What each trace format provides to the search and to an input. */
#pragma once

#include <unistd.h>

#include "indexer/readers/pool.h"
#include "indexer/readers/reader.h"
#include "indexer/readers/stream.h"

struct location {
    const char *path;
    const char *name; /* as the user knows it; differs from `path` inside an archive */
};

struct ctf_history;

/* What a format is given to open, and what it reports. It lives as long as the input. */
struct opening {
    ARRAY(struct location) files; /* those that the format recognised, each once */
    enum reader_choice choice;
    struct catalog *catalog;
    struct pool pool;
    struct input_info info;
    ARRAY(const char *) damage;  /* that belongs to no stream */
    struct ctf_history *history; /* empty unless the input is reopened */
    bool can_grow;
};

static inline void opening_add_damage(struct opening *opening, const char *detail)
{
    *ARRAY_ADD(opening->damage) = pool_copy(&opening->pool, detail, strlen(detail) + 1);
}

/* For a format whose files are each a whole recording, on a clock of its own. */
static inline bool opening_has_one_file(const struct opening *opening, struct error *error)
{
    if (opening->files.count == 1) {
        return true;
    }
    const struct location *files = opening->files.items;
    bool is_packed = access(files[0].name, F_OK) != 0;
    return error_set(error, "%s and %s are each a whole recording; %sname one of them",
                     files[0].name, files[1].name, is_packed ? "unpack them, and " : "");
}

struct format {
    const char *name; /* for messages */
    /* It is what tools print from the other formats, so in a folder it counts only without them. */
    bool is_last_resort;
    /* Whether a regular file is a trace in this format, or the file that describes one. */
    bool (*recognises)(const char *path);
    /* Whether a file is part of a trace, and of no use without the file that describes it. */
    bool (*is_part)(const char *path);
    const char *description_name; /* of that file, for messages */
    void *(*open)(struct opening *opening, struct error *error);
    /* Adds the streams of a new pass. */
    bool (*start)(void *traces, struct stream_list *streams, struct error *error);
    void (*close)(void *traces);
};

extern const struct format ctf_format;
extern const struct format tracedat_format;
extern const struct format perfetto_format;
extern const struct format text_format;
extern const struct format lttng0_format, ltt_format, converted_ltt_format;
extern const struct format perf_format;
extern const struct format gprofng_format;
