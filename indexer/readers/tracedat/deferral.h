/*
 * libtracecmd has libtraceevent parse all of a file's formats and kernel symbols, which takes as
 * long as reading 150,000 events, and it has no way to be told not to. So the program defines the
 * two functions that it calls for that, and the dynamic linker prefers them to the library's.
 */
#pragma once

#include "indexer/readers/tracepoint/formats.h"

/* Parses the format of this id, if that was put off. */
void deferral_describe(struct tep_handle *parser, uint16_t id, struct tracepoint_format *format);
