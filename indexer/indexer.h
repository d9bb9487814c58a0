/* Traces in, one database out. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"
#include "indexer/readers/reader.h"

struct live_news;

struct index_progress {
    double fraction; /* of the input read, from 0 to 1 */
    uint64_t events;
    bool is_finishing; /* all is read, and the file is being completed */
};

/* Zero or NULL asks for the default. */
struct index_options {
    const char *const *traces;
    size_t trace_count;
    const char *output;
    bool force;         /* replace an existing output */
    bool append;        /* go on from its resume point instead, with the options that it has */
    bool strict;        /* fail on damaged input */
    const char *events; /* "all", "none" or comma-separated globs */
    const char *from;   /* as typed: see common/time_spec.h */
    const char *to;
    const char *arch;               /* whose system call numbers the trace uses */
    const char *sysroot, *kallsyms; /* see symbols/symbols.h */
    enum reader_choice reader;
    uint64_t checkpoint_every; /* events */
    unsigned jobs;
    const struct live_news *live; /* read in place of `traces`, which then only names it */

    /* These are called from any thread, but never two at once. Messages are not escaped. */
    void (*on_progress)(void *context, const struct index_progress *progress);
    void (*on_warning)(void *context, const char *message);
    void (*on_damage)(void *context, const char *detail); /* if set, damage is no warning */
    void *context;
};

/* The names that `arch` takes, ending with NULL. */
extern const char *const index_architectures[];

/* Whether `append` goes with the other options. */
bool index_check_append(const struct index_options *options, struct error *error);

enum index_outcome {
    INDEX_FAILED, /* the only one that is false */
    INDEX_CREATED,
    INDEX_EXTENDED,
    INDEX_UNCHANGED, /* an append found nothing new */
};

/* The output appears or grows whole, or not at all. */
enum index_outcome index_traces(const struct index_options *options, struct error *error);
