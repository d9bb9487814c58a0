/*
 * libtracecmd refuses a whole file if any CPU's first page or list of chunks is damaged. So in a
 * scratch copy, which only the library reads, such a part is replaced by one that it accepts.
 */
#pragma once

#include "indexer/readers/tracedat/libtracecmd.h"

/* After tracecmd_init_data() has failed. False if there is nothing to mend. */
bool mend_buffers(struct tracecmd_input *handle, int fd);
