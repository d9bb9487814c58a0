/* Reads CTF through libbabeltrace2: the reference for the native reader. */
#pragma once

#include "indexer/readers/ctf/files.h"

/* Checks that the library takes the traces, and puts their event types in the catalog. */
bool babeltrace_try(const struct ctf_trace *traces, size_t trace_count,
                    const struct ctf_files *files, struct catalog *catalog, struct error *error);

/* Adds a stream for each that the library finds. */
bool babeltrace_start(const struct ctf_trace *traces, size_t trace_count,
                      const struct ctf_files *files, struct catalog *catalog,
                      struct stream_list *streams, struct error *error);
