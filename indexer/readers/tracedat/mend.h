/*
 * libtracecmd refuses a whole file if any CPU's first page or list of chunks is damaged. Such a
 * part is replaced by a stand-in, which it accepts and which is later reported as damage.
 */
#pragma once

#include "indexer/readers/tracedat/libtracecmd.h"

struct page_header {
    size_t start, end; /* of its records */
    bool follows_loss, counts_loss;
};

struct page_header read_page_header(struct tracecmd_input *handle, const uint8_t *page);

/* The offset of the compressed chunk that this page stands in for, or 0. */
uint64_t stand_in_chunk(const uint8_t *page);

/*
 * Takes the place of the library's decompressors. Debian's build has none for zlib, and that for
 * zstd does not say where it failed.
 */
void mend_register_codecs(int fd);

/*
 * From now on, what is decompressed is pages of this handle, or with NULL its header. The page
 * size of another instance is not known while that is opened.
 */
void mend_expect_pages(struct tracecmd_input *handle, bool is_page_size_known);
bool mend_has_seen_chunks(void);
/* The offset of a section of the header that could not be decompressed, or 0. */
uint64_t mend_lost_section(void);

/* After tracecmd_init_data() has failed on a scratch copy. False if there is nothing to mend. */
bool mend_buffers(struct tracecmd_input *handle, int fd);
