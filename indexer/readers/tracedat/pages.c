/*
 * Takes a buffer's pages from libtracecmd. Left alone, it would end at a damaged page as if the
 * buffer did, so it is led from page to page.
 */
#include "indexer/readers/tracedat/container.h"
#include "indexer/readers/tracedat/mend.h"
#include "indexer/readers/tracedat/records.h"

enum {
    /* Each answer costs two switches, but the program holds some of every buffer at once. */
    SHORT_ANSWER_BYTES = 64 * 1024,
    LONG_ANSWER_BYTES = 384 * 1024,
    MAX_BUFFERS_OF_LONG_ANSWERS = 32,
    USUAL_ANSWER_PAGES = 256,
};

struct walk {
    struct container *container;
    struct dat_exchange *exchange;
    const struct dat_buffer *buffer;
    struct tracecmd_input *handle;
};

/* Where what follows the next entry is to be written. */
static uint8_t *next_contents(struct dat_exchange *exchange)
{
    return exchange->entries + exchange->entry_bytes + sizeof(struct dat_entry);
}

static void add_entry(const struct walk *walk, struct dat_entry entry)
{
    struct dat_exchange *exchange = walk->exchange;
    entry.page = exchange->page;
    memcpy(exchange->entries + exchange->entry_bytes, &entry, sizeof entry);
    exchange->entry_bytes += dat_entry_size(&entry);
}

static void add_damage(const struct walk *walk, enum dat_entry_kind kind, uint64_t number)
{
    add_entry(walk, (struct dat_entry){.kind = kind, .number = number});
}

/* A record's own `missed_events` is 0 if its page begins with a time stamp. */
static void add_loss(const struct walk *walk, const uint8_t *page, struct page_header header,
                     uint64_t ts)
{
    struct dat_entry loss = {.kind = DAT_LOSS, .ts = ts};
    size_t long_size = header.start - sizeof(uint64_t);
    if (header.counts_loss && header.end + long_size <= walk->buffer->page_size) {
        loss.number = load_unsigned(page + header.end, long_size,
                                    tep_is_file_bigendian(walk->container->tep));
    }
    add_entry(walk, loss);
}

/* The library does not tell its scale, so it is asked for each time. Gives how many there are. */
static uint64_t write_times(const struct walk *walk, struct page_records records, uint64_t ts,
                            uint8_t *times)
{
    uint64_t count = 0;
    for (struct record event; records_next(&records, &event); count++) {
        if (count > 0) {
            struct tep_record *record = libtracecmd.read_data(walk->handle, walk->buffer->cpu);
            if (!record) {
                break;
            }
            ts = record->ts;
            libtracecmd.free_record(record);
        }
        times = mempcpy(times, &ts, sizeof ts);
    }
    return count;
}

static void add_page(const struct walk *walk, struct tep_record *first)
{
    const uint8_t *page = libtracecmd.record_page(walk->handle, first);
    struct page_header header = read_page_header(walk->handle, page);
    uint64_t chunk = stand_in_chunk(page);
    if (chunk || header.end > walk->buffer->page_size || first->size < 0) {
        add_damage(walk, chunk ? DAT_BAD_CHUNK : DAT_BAD_PAGE, chunk);
        return;
    }
    if (header.follows_loss) {
        add_loss(walk, page, header, first->ts);
    }
    struct dat_exchange *exchange = walk->exchange;
    bool is_big_endian = exchange->description.is_big_endian;
    struct dat_entry entry = {
        .kind = DAT_PAGE,
        .length = (uint32_t)(header.end - header.start),
        .ts = load_unsigned(page, sizeof entry.ts, is_big_endian),
    };
    uint8_t *times = mempcpy(next_contents(exchange), page + header.start, entry.length);
    if (!exchange->clock.is_known || exchange->clock.is_scaled) {
        struct page_records records = {page + header.start, page + header.end, 0, is_big_endian};
        entry.kind = DAT_TIMED_PAGE;
        entry.number = write_times(walk, records, first->ts, times);
    }
    add_entry(walk, entry);
}

/* Moves on to the page with this offset, past empty ones. False if it is not ahead. */
static bool skip_to(const struct walk *walk, uint64_t offset)
{
    uint64_t page = (offset - walk->buffer->start) / walk->buffer->page_size;
    if (page < walk->exchange->page || page >= walk->buffer->pages) {
        return false;
    }
    walk->exchange->page = page;
    return true;
}

static void read_page(const struct walk *walk)
{
    const struct dat_buffer *buffer = walk->buffer;
    struct dat_exchange *exchange = walk->exchange;
    uint64_t offset = buffer->start + exchange->page * buffer->page_size;
    if (!exchange->description.is_compressed &&
        offset + buffer->page_size > walk->container->source.size) {
        add_damage(walk, DAT_CUT, 0);
        exchange->page = buffer->pages;
        return;
    }
    if (libtracecmd.set_cursor(walk->handle, buffer->cpu, offset) != 0) {
        add_damage(walk, DAT_BAD_PAGE, 0);
        return;
    }
    struct tep_record *record = libtracecmd.read_data(walk->handle, buffer->cpu);
    if (record) {
        skip_to(walk, record->offset);
        add_page(walk, record);
        libtracecmd.free_record(record);
        return;
    }
    /* The library has run through empty pages, to a damaged one or to the end. */
    uint64_t page = exchange->page;
    uint64_t stop = libtracecmd.get_cursor(walk->handle, buffer->cpu);
    if (!skip_to(walk, stop)) {
        exchange->page = buffer->pages - 1;
        if (exchange->page > page) {
            exchange->page--; /* the last may be cut */
        }
    } else if (exchange->page > page) {
        add_damage(walk, DAT_BAD_PAGE, 0);
    }
}

void container_give_entries(struct container *container)
{
    struct dat_exchange *exchange = container->exchange;
    const struct dat_buffer *buffer = &exchange->description.buffers[exchange->subject];
    struct walk walk = {container, exchange, buffer, container->instances.items[buffer->instance]};
    size_t enough = exchange->description.buffer_count <= MAX_BUFFERS_OF_LONG_ANSWERS
                        ? LONG_ANSWER_BYTES
                        : SHORT_ANSWER_BYTES;
    for (int pages = 0; pages < USUAL_ANSWER_PAGES && exchange->page < buffer->pages &&
                        exchange->entry_bytes < enough;
         pages++) {
        read_page(&walk);
        exchange->page++;
        container->bytes_read += buffer->page_size;
    }
}
