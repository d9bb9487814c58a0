/*
 * One interface to every trace format.
 *
 *     struct input *input = input_open(paths, count, READER_AUTO, &catalog, &error);
 *     struct reader *reader = input_read(input, &error);
 *     while (reader_next(reader, &batch, &error) && batch.count > 0)
 *         ...
 *     reader_close(reader);
 *     input_close(input);
 */
#pragma once

#include "common/error.h"
#include "indexer/readers/catalog.h"
#include "indexer/readers/event.h"

#define ONLY_CTF_GROWS \
    "only CTF whose packets name their trace and stream can grow, and only with the native reader"

enum reader_choice {
    READER_AUTO, /* native, but for a live session */
    READER_NATIVE,
    READER_BABELTRACE,
};

/* Strings are valid UTF-8, or NULL where the trace does not say. */
struct input_info {
    const char *format; /* "CTF 1.8" */
    const char *tracer; /* "lttng-modules 2.13.9, lttng-ust 2.13" */
    const char *hostname;
    const char *kernel;
    int64_t cpus;       /* of the machine, where no stream belongs to one; otherwise 0 */
    int64_t date_error; /* how much later than its date the trace can have begun */
    bool has_epoch;
    /* It does not say which events were enabled, so a type enters the catalog when first read. */
    bool finds_types_late;
    bool hides_channels;  /* it has several, and which events each holds shows only as they come */
    int64_t clock_offset; /* an event's ts less the clock's own reading; 0 without an epoch */
    uint64_t bytes;       /* of all streams, for progress */
    /* The path here of each binary that the recorder copied, by its name in the events; or NULL. */
    const struct text_map *copies;
};

/* The traces found under some paths. It can be read any number of times, one pass at a time. */
struct input;

/* One pass over an input. */
struct reader;

/*
 * Finds and unpacks the traces, and puts every event type that they declare in the catalog,
 * which must outlive the input. Closed by input_close().
 */
struct input *input_open(const char *const *paths, size_t path_count, enum reader_choice choice,
                         struct catalog *catalog, struct error *error);
const struct input_info *input_info(const struct input *input);
void input_close(struct input *input);

/* Says what was found and left out, though the trace is whole without it. NULL past the last. */
const char *input_omission(const struct input *input, size_t index);

/* Starts a pass from the beginning. Closed by reader_close(). */
struct reader *input_read(struct input *input, struct error *error);

/*
 * Replaces the batch's contents with what comes next; it is left empty at the end. Times never go
 * back. Damage is a notice, not a failure. Successive calls may come from different threads.
 */
bool reader_next(struct reader *reader, struct event_batch *batch, struct error *error);

/* A hint that nothing more is wanted from the streams of this CPU (or NO_CPU) in this pass. */
void reader_skip_cpu(struct reader *reader, int32_t cpu);

/* How far the pass has come, from 0 to 1. */
double reader_progress(const struct reader *reader);

void reader_close(struct reader *reader);
