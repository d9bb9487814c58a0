/*
 * libtracecmd turns ticks into times as the file's options say, but does not tell how. So it is
 * shown a stand-in page, whose two events give the offset and the scale.
 */
#pragma once

#include "indexer/readers/tracedat/exchange.h"
#include "indexer/readers/tracedat/libtracecmd.h"

/* Sets the scale and the offset. The page must have an event. */
bool clock_measure(struct tracecmd_input *handle, const struct dat_buffer *buffer, uint64_t page,
                   struct dat_clock *clock);
