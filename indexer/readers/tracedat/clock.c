#include "indexer/readers/tracedat/clock.h"

#include <sys/mman.h>
#include <unistd.h>

/* The library's mappings are private, so the file stays as it is. */
static bool make_writable(uint8_t *bytes)
{
    size_t lead = (uintptr_t)bytes % (size_t)getpagesize();
    return mprotect(bytes - lead, lead + STAND_IN_BYTES, PROT_READ | PROT_WRITE) == 0;
}

/* Its record is never freed, so that the library keeps the page. */
static bool turn_to_stand_in(struct tracecmd_input *handle, int cpu, uint64_t offset)
{
    struct tep_record *record = libtracecmd.set_cursor(handle, cpu, offset) == 0
                                    ? libtracecmd.read_data(handle, cpu)
                                    : NULL;
    uint8_t *page = record ? libtracecmd.record_page(handle, record) : NULL;
    if (!page || !make_writable(page)) {
        return false;
    }
    page_write_stand_in(libtracecmd_layout(handle), page);
    return libtracecmd.set_cursor(handle, cpu, offset) == 0;
}

bool clock_measure(struct tracecmd_input *handle, const struct dat_buffer *buffer, uint64_t page,
                   struct dat_clock *clock)
{
    /* A compressed buffer was opened at a stand-in. */
    if (!buffer->is_compressed &&
        !turn_to_stand_in(handle, buffer->cpu, buffer->start + page * buffer->page_size)) {
        return false;
    }
    const struct tep_record *first = libtracecmd.read_data(handle, buffer->cpu);
    const struct tep_record *second = first ? libtracecmd.read_data(handle, buffer->cpu) : NULL;
    if (second) {
        clock->offset = first->ts;
        clock->scale = second->ts - first->ts;
    }
    return second != NULL;
}
