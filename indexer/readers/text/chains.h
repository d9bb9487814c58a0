/*
 * The frames that perf script prints: under an event, each on a line that begins with a tab, or at
 * the end of a sample's own line.
 *
 *     ADDRESS FUNCTION+0xOFFSET (OBJECT)
 *
 * They become a line each of address, function and object, with tabs between. A name that perf did
 * not know is empty. The highest address stands for frames that are missing.
 */
#pragma once

#include "indexer/readers/text/document.h"

/* Whether a heading of perf's is that of a profiler's sample, and not a tracepoint or a record. */
bool is_sample(const struct heading *heading);

/* Whether the next line is a frame. It needs lines_look_ahead() before the last line was read. */
static inline bool chain_follows(const struct lines *lines)
{
    return lines_peek(lines) == '\t';
}

/* Appends the frames that follow, or else the one in a sample's payload. The lines move on. */
void read_chain(struct lines *lines, const struct document *document, struct text payload,
                struct buffer *out);
