#include "indexer/state/block.h"

#include <stdlib.h>

#include "indexer/state/block_layer.h"
#include "indexer/state/call_types.h"
#include "indexer/state/strings.h"

enum {
    SECTOR_BYTES = 512,
    MINOR_BITS = 20,
};

static struct block_layer *layer_of(struct machine *machine)
{
    if (!machine->block) {
        machine->block = xcalloc(1, sizeof *machine->block);
    }
    return machine->block;
}

static struct device *device_of(struct machine *machine, int64_t number)
{
    struct map *devices = &layer_of(machine)->devices;
    struct device *device = map_get(devices, (uint64_t)number);
    if (!device) {
        device = xcalloc(1, sizeof *device);
        device->number = number;
        map_put(devices, (uint64_t)number, device);
    }
    return device;
}

/* A request that moves no data is issued and completed with different sectors. */
static int64_t sector_of(const struct block_action *action)
{
    return action->bytes > 0 ? action->sector : UNKNOWN;
}

static struct queued *queued_slot(struct machine *machine, const struct block_action *action)
{
    uint64_t key = (uint64_t)sector_of(action) + (uint64_t)action->device;
    return &layer_of(machine)->queued[map_hash(key) % QUEUED_SLOTS];
}

void on_block_insert(struct machine *machine, const struct thread *current,
                     const struct block_action *action)
{
    *queued_slot(machine, action) =
        (struct queued){true, action->device, sector_of(action), machine->now, id_of(current)};
}

static struct request *new_request(struct machine *machine, const struct block_action *action,
                                   enum edge start)
{
    struct request *request = xcalloc(1, sizeof *request);
    request->interval = begin_interval(machine, TABLE_BLOCK_REQUESTS, start);
    request->bytes_left = action->bytes;
    request->row = (struct block_request_row){
        .key = request->interval.key,
        .queue_dur = UNKNOWN,
        .thread_id = UNKNOWN,
        .device_id = action->device,
        .sector = sector_of(action),
        .bytes = action->bytes,
        .operation_id = string_id(machine, text_of(action->operation)),
        .ret = UNKNOWN,
    };
    return request;
}

static void write_request(struct machine *machine, struct request *request, enum edge end)
{
    request->row.status_id = end_interval(&request->interval, end, machine->loss_until);
    /* If its completion was lost, the request was not seen to last at all. */
    bool was_seen_to_last = end == EDGE_SEEN || request->row.status_id != STATUS_LOST;
    request->row.dur = was_seen_to_last ? machine->now - request->row.key.ts : 0;
    ADD_ROW(machine->rows, TABLE_BLOCK_REQUESTS, block_request_row) = request->row;
    free(request);
}

static void add_pending(struct device *device, int64_t sector, struct request *request)
{
    struct request *first = map_get(&device->requests, (uint64_t)sector);
    request->next = NULL;
    if (first) {
        first->last->next = request;
    } else {
        first = request;
        map_put(&device->requests, (uint64_t)sector, first);
    }
    first->last = request;
}

/* The oldest request at a sector, or NULL. */
static struct request *take_pending(struct device *device, int64_t sector)
{
    struct request *request = map_remove(&device->requests, (uint64_t)sector);
    if (request && request->next) {
        request->next->last = request->last;
        map_put(&device->requests, (uint64_t)sector, request->next);
    }
    return request;
}

void on_block_issue(struct machine *machine, const struct thread *current,
                    const struct block_action *action)
{
    struct device *device = device_of(machine, action->device);
    int64_t sector = sector_of(action);
    struct queued queued = *queued_slot(machine, action);
    bool was_queued = queued.is_used && queued.device == action->device && queued.sector == sector;
    if (was_queued) {
        memset(queued_slot(machine, action), 0, sizeof queued);
    }

    struct request *earlier = NULL;
    while ((earlier = map_get(&device->requests, (uint64_t)sector))) {
        if (earlier->is_requeued) {
            earlier->is_requeued = false;
            return;
        }
        if (machine->loss_until <= earlier->row.key.ts) {
            break;
        }
        write_request(machine, take_pending(device, sector), EDGE_LOST);
    }

    struct request *request = new_request(machine, action, EDGE_SEEN);
    request->row.thread_id = was_queued ? queued.thread_id : id_of(current);
    if (was_queued && machine->loss_until <= queued.ts) {
        request->row.queue_dur = machine->now - queued.ts;
    }
    if (machine->options.has_block_completions) {
        add_pending(device, sector, request);
    } else {
        write_request(machine, request, EDGE_UNSEEN);
    }
}

void on_block_requeue(struct machine *machine, const struct block_action *action)
{
    struct request *request =
        map_get(&device_of(machine, action->device)->requests, (uint64_t)sector_of(action));
    if (request) {
        request->is_requeued = true;
    }
}

static bool is_flush(const struct block_action *action)
{
    return strcmp(action->operation, "flush") == 0;
}

void on_block_complete(struct machine *machine, const struct block_action *action)
{
    struct device *device = device_of(machine, action->device);
    int64_t sector = sector_of(action);
    /* A write that needs a flush completes a second time, empty, once the flush has. */
    if (!is_known(sector) && !is_flush(action) && strcmp(action->operation, "other") != 0) {
        return;
    }
    struct request *request = take_pending(device, sector);
    if (!request && !is_known(sector)) {
        return;
    }
    if (!request) {
        request = new_request(machine, action, machine->loss_marks ? EDGE_LOST : EDGE_UNSEEN);
    }
    if (action->bytes > 0 && action->bytes < request->bytes_left && action->error >= 0) {
        request->bytes_left -= action->bytes;
        add_pending(device, (int64_t)((uint64_t)sector + (uint64_t)action->bytes / SECTOR_BYTES),
                    request);
        return;
    }
    request->row.ret = action->error;
    if (is_error(action->error)) {
        name_error(machine, action->error, false);
    }
    write_request(machine, request, EDGE_SEEN);
}

void on_dump_device(struct machine *machine, const struct block_action *action)
{
    struct device *device = device_of(machine, action->device);
    if (action->name.length > 0) {
        free(device->name);
        device->name = xstrndup(action->name.data, action->name.length);
    }
}

static void finish_device(struct machine *machine, struct device *device)
{
    size_t cursor = 0;
    for (struct request *request; (request = map_next(&device->requests, &cursor));) {
        while (request) {
            struct request *next = request->next;
            write_request(machine, request, EDGE_UNSEEN);
            request = next;
        }
    }
    uint64_t number = (uint64_t)device->number;
    if (!device->name) {
        device->name = xasprintf("%llu:%llu", (unsigned long long)(number >> MINOR_BITS),
                                 (unsigned long long)(number % (1U << MINOR_BITS)));
    }
    ADD_ROW(machine->rows, TABLE_DEVICE_NAMES, name_row) =
        (struct name_row){device->number, row_string(machine->rows, device->name)};
    map_free(&device->requests, NULL);
    free(device->name);
}

void block_finish(struct machine *machine)
{
    struct block_layer *layer = machine->block;
    if (!layer) {
        return;
    }
    struct map_slot *devices = map_sorted(&layer->devices);
    for (size_t i = 0; i < layer->devices.count; i++) {
        finish_device(machine, devices[i].value);
    }
    free(devices);
    map_free(&layer->devices, free);
    free(layer);
    machine->block = NULL;
}
