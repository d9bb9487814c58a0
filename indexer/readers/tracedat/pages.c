/*
 * Takes a buffer's records from libtracecmd. Left alone, it would end at a damaged page as if the
 * buffer did, and follow a length out of its page, so it is led from page to page and checked.
 */
#include <kbuffer.h>

#include "indexer/readers/tracedat/container.h"
#include "indexer/readers/tracedat/mend.h"

enum {
    /* Each answer costs two switches, but the program holds some of every buffer at once. */
    SHORT_ANSWER_BYTES = 64 * 1024,
    LONG_ANSWER_BYTES = 384 * 1024,
    MAX_BUFFERS_OF_LONG_ANSWERS = 32,
    USUAL_ANSWER_PAGES = 256,
    COMMON_PID_AT = 4,
};

struct walk {
    struct container *container;
    struct dat_exchange *exchange;
    const struct dat_buffer *buffer;
    struct tracecmd_input *handle;
    int tid; /* of the last event */
    struct text thread_name;
};

static bool add_entry(const struct walk *walk, struct dat_entry entry, const void *record,
                      const char *name)
{
    struct dat_exchange *exchange = walk->exchange;
    size_t size = sizeof entry + entry.length + entry.name_length;
    /* Events leave room to say that they did not all fit. */
    size_t kept = entry.kind == DAT_EVENT ? sizeof entry : 0;
    if (size + kept > sizeof exchange->entries - exchange->entry_bytes) {
        return false;
    }
    entry.page = exchange->page;
    uint8_t *at = mempcpy(exchange->entries + exchange->entry_bytes, &entry, sizeof entry);
    memcpy(mempcpy(at, record, entry.length), name, entry.name_length);
    exchange->entry_bytes += size;
    return true;
}

static void add_damage(const struct walk *walk, enum dat_entry_kind kind, uint64_t number)
{
    add_entry(walk, (struct dat_entry){.kind = kind, .number = number}, "", "");
}

static void find_thread(struct walk *walk, const struct tep_record *record)
{
    struct tep_handle *tep = walk->container->tep;
    int tid = (size_t)record->size < COMMON_PID_AT + sizeof(int32_t)
                  ? 0
                  : (int)load_unsigned((const uint8_t *)record->data + COMMON_PID_AT,
                                       sizeof(int32_t), walk->exchange->description.is_big_endian);
    if (tid != walk->tid) {
        const char *name =
            tid > 0 && tep_is_pid_registered(tep, tid) ? tep_data_comm_from_pid(tep, tid) : "";
        walk->tid = tid;
        walk->thread_name = (struct text){name, strnlen(name, UINT8_MAX)};
    }
}

static bool add_event(struct walk *walk, const struct tep_record *record)
{
    find_thread(walk, record);
    struct dat_entry entry = {
        .kind = DAT_EVENT,
        .name_length = (uint8_t)walk->thread_name.length,
        .length = (uint32_t)record->size,
        .ts = record->ts,
    };
    return add_entry(walk, entry, record->data, walk->thread_name.data);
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
    add_entry(walk, loss, "", "");
}

/* Takes the page's first record. */
static void add_page(struct walk *walk, struct tep_record *record)
{
    const uint8_t *page = libtracecmd.record_page(walk->handle, record);
    struct kbuffer *cursor = libtracecmd.record_kbuf(walk->handle, record);
    struct page_header header = read_page_header(walk->handle, page);
    uint64_t chunk = stand_in_chunk(page);
    if (chunk || header.end > walk->buffer->page_size || record->size < 0) {
        add_damage(walk, chunk ? DAT_BAD_CHUNK : DAT_BAD_PAGE, chunk);
        libtracecmd.free_record(record);
        return;
    }
    if (header.follows_loss) {
        add_loss(walk, page, header, record->ts);
    }
    for (size_t done = header.start; record;) {
        size_t start = (uintptr_t)record->data - (uintptr_t)page;
        size_t next = (size_t)kbuffer_curr_offset(cursor);
        bool is_sound = start > done && start <= header.end &&
                        (size_t)record->size <= header.end - start && add_event(walk, record);
        done = start + (size_t)record->size;
        libtracecmd.free_record(record);
        if (!is_sound || next < done || next > header.end) {
            add_damage(walk, DAT_BAD_EVENT, 0);
            return;
        }
        record = next < header.end ? libtracecmd.read_data(walk->handle, walk->buffer->cpu) : NULL;
    }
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

static void read_page(struct walk *walk)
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
    struct walk walk = {container, exchange, buffer, container->instances.items[buffer->instance],
                        .thread_name = text_of("")};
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
