#include "indexer/readers/tracedat/clock.h"

#include <sys/mman.h>
#include <unistd.h>

struct probe {
    struct tracecmd_input *handle;
    int cpu;
    uint64_t offset; /* of the page, as the library counts */
    uint8_t *bytes;
};

static struct tep_record *read_first(const struct probe *probe)
{
    return libtracecmd.set_cursor(probe->handle, probe->cpu, probe->offset) == 0
               ? libtracecmd.read_data(probe->handle, probe->cpu)
               : NULL;
}

static bool show_ticks(const struct probe *probe, uint64_t ticks, uint64_t *time)
{
    page_write_stand_in(libtracecmd_layout(probe->handle), ticks, probe->bytes);
    struct tep_record *record = read_first(probe);
    if (!record) {
        return false;
    }
    *time = record->ts;
    libtracecmd.free_record(record);
    return true;
}

/* The library's mappings are private, so the file stays as it is. */
static bool make_writable(uint8_t *bytes)
{
    size_t lead = (uintptr_t)bytes % (size_t)getpagesize();
    return mprotect(bytes - lead, lead + STAND_IN_BYTES, PROT_READ | PROT_WRITE) == 0;
}

bool clock_measure(struct tracecmd_input *handle, const struct dat_buffer *buffer, uint64_t page,
                   struct dat_clock *clock)
{
    struct probe probe = {handle, buffer->cpu, .offset = buffer->start + page * buffer->page_size};
    /* A compressed buffer is open at its stand-in. While a record is held, so is its page. */
    struct tep_record *held =
        buffer->is_compressed ? libtracecmd.read_data(handle, buffer->cpu) : read_first(&probe);
    if (!held) {
        return false;
    }
    probe.bytes = libtracecmd.record_page(handle, held);
    probe.offset = held->offset / buffer->page_size * buffer->page_size;
    uint64_t later = 0;
    bool ok = make_writable(probe.bytes) && show_ticks(&probe, 0, &clock->offset) &&
              show_ticks(&probe, UINT64_C(1) << DAT_SCALE_BITS, &later);
    clock->scale = later - clock->offset;
    libtracecmd.free_record(held);
    return ok;
}
