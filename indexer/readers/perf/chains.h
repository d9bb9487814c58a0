/* A sample's call chain, as the JSON list that dialects read. */
#pragma once

#include "indexer/readers/perf/record.h"

/*
 * Appends the addresses, the innermost first, with perf's marks before the kernel's and the user's.
 * A last -1 says that the chain met its limit, and a last -640 that the user's callers are not in
 * it. A sample without a chain gives its ip.
 */
void append_chain(struct buffer *out, const struct recording *recording,
                  const struct perf_record *sample);
