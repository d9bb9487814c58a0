/* What the library tells only by printing it, as `trace-cmd report --stat` does. */
#pragma once

#include "indexer/readers/tracedat/exchange.h"
#include "indexer/readers/tracedat/libtracecmd.h"

/* The kernel's counts for each buffer, then where each CPU's pages begin. May be NULL. */
char *statistics_of(struct tracecmd_input *handle);

/* Fills in each buffer's `dropped`. */
void statistics_count_dropped(struct tracecmd_input *top, struct dat_description *description);
