/*
 * What a reader gives, as text that a test can compare:
 *
 *     0 cpu0 BEGIN; 10 cpu0 tick n=1; 10 cpu0 LOSS events 5 until 30; 20 cpu0 GAP
 *
 * Times count from the test writer's time 0 where the trace has its clock. Strings that are
 * returned live until the program ends.
 */
#pragma once

#include "indexer/readers/reader.h"
#include "tests/support/test.h"

enum transcript_part {
    SHOW_EVENTS = 1,
    SHOW_NOTICES = 2,
    SHOW_DETAILS = 4, /* of losses and faults */
    SHOW_ALL = SHOW_EVENTS | SHOW_NOTICES | SHOW_DETAILS,
};

/* One whole pass. Fails the test if time goes back. */
const char *transcribe_pass(struct input *input, unsigned parts);

/* The same from opening to closing. If the input is refused: "error: " and the message. */
const char *transcribe_paths(const char *const *paths, size_t count, enum reader_choice choice,
                             unsigned parts);

static inline const char *transcribe(const char *path, unsigned parts)
{
    return transcribe_paths(&path, 1, READER_NATIVE, parts);
}

/* Fails the test unless the native reader and libbabeltrace2 agree. Gives the transcript. */
const char *transcribe_with_both(const char *path, unsigned parts);
/* For a trace that libbabeltrace2 2.1 misreads or crashes on. */
const char *transcribe_with_both_until_2_1(const char *path, unsigned parts);

/* Fails the test unless the trace's full transcript, or its refusal, has `part`. */
#define expect_mention(path, part) expect_mention_at(path, part, __FILE__, __LINE__)
void expect_mention_at(const char *path, const char *part, const char *file, int line);

const char *new_scratch_folder(void);
const char *path_in(const char *folder, const char *name);
void write_text_in(const char *folder, const char *name, const char *text);
struct text contents_of(const char *path);

/* A trace of one stream. `hex` is pairs of digits, spaces and 'quoted text'. */
const char *write_raw_trace(const char *metadata, const char *hex);
