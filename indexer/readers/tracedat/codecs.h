/*
 * These take the place of libtracecmd's decompressors. Debian's build has none for zlib, that for
 * zstd does not say where it failed, and the library tells in no other way where its chunks lie.
 */
#pragma once

#include "indexer/readers/tracedat/libtracecmd.h"

void codecs_register(int fd);

/* From now on the library reads a header. */
void codecs_expect_header(void);
/* Whether a header was compressed. */
bool codecs_have_seen_sections(void);
/* The offset of a section of it that could not be decompressed, or 0. */
uint64_t codecs_lost_section(void);

/*
 * From now on it opens an instance's buffers, and so asks for the first chunk of each that has any.
 * It is given a stand-in.
 */
void codecs_expect_buffers(struct page_layout layout);
/* The offsets of those chunks. */
const uint64_t *codecs_first_chunks(size_t *count);
