#include "indexer/readers/perf/order.h"

#include <stdlib.h>

#include "indexer/readers/window.h"

struct place {
    int64_t time;
    uint32_t offset;
};

struct loaded_block {
    const struct block *block;
    struct window window;
    ARRAY(struct place) events; /* by time */
    size_t next;
};

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left;
    const struct place *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : (int)a->offset - (int)b->offset;
}

static struct bytes bytes_from(const struct order *order, const struct loaded_block *loaded,
                               uint32_t offset)
{
    return (struct bytes){loaded->window.bytes + offset, loaded->window.length - offset,
                          .is_big_endian = order->recording->is_big_endian};
}

static void list_events(const struct order *order, struct loaded_block *loaded)
{
    struct bytes rest = bytes_from(order, loaded, 0);
    struct perf_record record;
    int64_t time = loaded->block->time_before;
    bool is_sorted = true;
    for (uint32_t offset = 0; record_take(&rest, &record); offset += record.size) {
        if (record_is_event(&record) && record_parse(order->recording, &record)) {
            is_sorted &= loaded->events.count == 0 || record.time == NO_TIME || record.time >= time;
            time = record.time == NO_TIME ? time : record.time;
            *ARRAY_ADD(loaded->events) = (struct place){time, offset};
        }
    }
    if (!is_sorted) {
        qsort(loaded->events.items, loaded->events.count, sizeof(struct place), compare_places);
    }
}

static size_t weight_of(const struct loaded_block *loaded)
{
    return sizeof *loaded + loaded->block->length + loaded->events.capacity * sizeof(struct place);
}

static void free_loaded(struct loaded_block *loaded)
{
    window_free(&loaded->window);
    free(loaded->events.items);
    free(loaded);
}

static int64_t next_time(const struct loaded_block *loaded)
{
    return loaded->events.items[loaded->next].time;
}

static bool precedes(const struct loaded_block *a, const struct loaded_block *b)
{
    return next_time(a) != next_time(b) ? next_time(a) < next_time(b)
                                        : a->block->number < b->block->number;
}

static bool load_block(struct order *order, struct error *error)
{
    const struct block *block = &order->recording->blocks.items[order->next_block++];
    struct loaded_block *loaded = xcalloc(1, sizeof *loaded);
    loaded->block = block;
    window_open(&loaded->window, block->part->location.path, block->part->size);
    window_cover(&loaded->window, block->offset, block->length);
    list_events(order, loaded);
    if (loaded->window.length < block->length) {
        int failure = loaded->window.failure;
        free_loaded(loaded);
        order->has_failed = true;
        return error_set(error, "cannot read %s: %s", block->part->location.name,
                         failure ? strerror(failure) : "it has changed since it was opened");
    }
    /* In a damaged pipe, an attribute that came after the records can make them unreadable. */
    if (loaded->events.count == 0) {
        free_loaded(loaded);
        return true;
    }
    order->resident += weight_of(loaded);
    order->bytes_loaded += block->length;

    size_t at = order->heap.count;
    *ARRAY_ADD(order->heap) = loaded;
    for (; at > 0 && precedes(loaded, order->heap.items[(at - 1) / 2]); at = (at - 1) / 2) {
        order->heap.items[at] = order->heap.items[(at - 1) / 2];
    }
    order->heap.items[at] = loaded;
    return true;
}

static void drop_first_event(struct order *order)
{
    struct loaded_block **heap = order->heap.items;
    struct loaded_block *moving = heap[0];
    if (++moving->next == moving->events.count) {
        order->resident -= weight_of(moving);
        free_loaded(moving);
        if (--order->heap.count == 0) {
            return;
        }
        moving = heap[order->heap.count];
    }
    size_t at = 0;
    for (size_t child = 1; child < order->heap.count; child = 2 * at + 1) {
        child += child + 1 < order->heap.count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], moving)) {
            break;
        }
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = moving;
}

static bool is_block_due(const struct order *order)
{
    const struct recording *recording = order->recording;
    return order->next_block < recording->blocks.count &&
           (order->heap.count == 0 ||
            recording->blocks.items[order->next_block].earliest <= next_time(order->heap.items[0]));
}

bool order_next(struct order *order, struct perf_record *record, struct error *error)
{
    if (order->has_given) {
        drop_first_event(order);
        order->has_given = false;
    }
    while (is_block_due(order)) {
        if (order->resident >= (size_t)MAX_RESIDENT_MEBIBYTES << 20) {
            order->is_overfull = true;
            break;
        }
        if (!load_block(order, error)) {
            return false;
        }
    }
    if (order->heap.count == 0) {
        return false;
    }
    const struct loaded_block *first = order->heap.items[0];
    struct bytes bytes = bytes_from(order, first, first->events.items[first->next].offset);
    order->has_given = record_take(&bytes, record) && record_parse(order->recording, record);
    record->time = next_time(first);
    return order->has_given;
}

void order_free(struct order *order)
{
    for (size_t i = 0; i < order->heap.count; i++) {
        free_loaded(order->heap.items[i]);
    }
    free(order->heap.items);
}
