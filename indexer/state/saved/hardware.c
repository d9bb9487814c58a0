/* Saves and loads CPUs, their interrupts, and disk requests. */
#include "indexer/state/block_layer.h"
#include "indexer/state/cpus.h"
#include "indexer/state/interrupts.h"
#include "indexer/state/saved/transfer.h"

TRANSFERS_ALL_OF(interrupt, 60);

static void transfer_interrupt(struct transfer *transfer, struct interrupt *interrupt)
{
    struct codec *codec = transfer->codec;
    transfer_interval(transfer, &interrupt->row);
    TRANSFER_WITHIN(codec, interrupt->kind, CONTEXT_IRQ, CONTEXT_UNKNOWN);
    TRANSFER_FLAG(codec, interrupt->is_vector);
    TRANSFER_WITHIN(codec, interrupt->source, SOURCE_UNKNOWN, SOURCE_COUNT - 1);
    TRANSFER(codec, interrupt->number);
    transfer_string_id(transfer, &interrupt->name_id);
    transfer_duration(transfer, &interrupt->nested_dur);
}

static void transfer_interrupts(struct transfer *transfer, struct cpu *cpu)
{
    TRANSFER_WITHIN(transfer->codec, cpu->depth, 0, MAX_INTERRUPT_DEPTH);
    for (size_t i = 0; i < cpu->depth; i++) {
        transfer_interrupt(transfer, &cpu->interrupts[i]);
    }
    TRANSFER_WITHIN(transfer->codec, cpu->unseen_count, 0, UNSEEN_INTERRUPTS);
    for (size_t i = 0; i < cpu->unseen_count; i++) {
        transfer_key(transfer, &cpu->unseen[i]);
    }
    transfer_duration(transfer, &cpu->unseen_nested_dur);
    transfer_time(transfer, &cpu->in_thread_ts);
    transfer_time(transfer, &cpu->exitless_ts);
}

static void transfer_occupants(struct transfer *transfer, struct cpu *cpu)
{
    struct codec *codec = transfer->codec;
    if (codec_flag(codec, cpu->idle != NULL)) {
        if (!cpu->idle) {
            cpu->idle = xcalloc(1, sizeof *cpu->idle);
        }
        transfer_idle_thread(transfer, cpu->idle);
    }
    transfer_interval(transfer, &cpu->slice);
    struct thread *thread = codec_link(codec, &transfer->threads, cpu->thread);
    if (codec->is_loading && thread &&
        codec_require(codec, cpu->slice.is_open && !thread->cpu && thread->state == STATE_RUNNING &&
                                 (!thread->is_idle || thread == cpu->idle))) {
        cpu->thread = thread;
        thread->cpu = cpu;
    }
}

TRANSFERS_ALL_OF(cpu, 680);

static void transfer_cpu(struct transfer *transfer, struct cpu *cpu)
{
    struct codec *codec = transfer->codec;
    transfer_occupants(transfer, cpu);
    TRANSFER(codec, cpu->prio);
    TRANSFER(codec, cpu->previous_tid);
    TRANSFER_WITHIN(codec, cpu->previous_thread_id, 0, transfer->machine->last_thread_id);
    TRANSFER(codec, cpu->doubted_vtid);
    transfer_time(transfer, &cpu->doubted_since);
    transfer_interrupts(transfer, cpu);
    TRANSFER_WITHIN(codec, cpu->loss_until, 0, INT64_MAX);
    TRANSFER_WITHIN(codec, cpu->gaps, 0, INT32_MAX);
    TRANSFER_FLAG(codec, cpu->is_doubtful);
    TRANSFER(codec, cpu->frequency);
    TRANSFER(codec, cpu->idle_state);
}

void transfer_cpus(struct transfer *transfer)
{
    struct machine *machine = transfer->machine;
    for (size_t number = 0;
         NEXT_IN_USE(transfer->codec, number, machine->cpus.items, machine->cpus.count, MAX_CPUS);
         number++) {
        transfer_cpu(transfer, cpu_of(machine, (int32_t)number));
    }
}

TRANSFERS_ALL_OF(interrupt_name, 20);

static void *transfer_interrupt_name(void *context, uint64_t key, void *value)
{
    (void)key;
    struct transfer *transfer = context;
    struct interrupt_name *name = value;
    struct text text =
        codec_text(transfer->codec, name ? (struct text){name->text, name->length} : text_of(""));
    if (!name) {
        name = xcalloc(1, sizeof *name + text.length + 1);
        name->length = text.length;
        memcpy(name->text, text.data ? text.data : "", text.length);
    }
    transfer_string_id(transfer, &name->id);
    TRANSFER_WITHIN(transfer->codec, name->source, SOURCE_UNKNOWN, SOURCE_COUNT - 1);
    return name;
}

void transfer_interrupt_names(struct transfer *transfer)
{
    struct machine *machine = transfer->machine;
    codec_map(transfer->codec, &machine->interrupt_names, transfer_interrupt_name, transfer);
    for (size_t i = 0; i < SOFTIRQ_COUNT; i++) {
        transfer_string_id(transfer, &machine->softirq_name_ids[i]);
    }
    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        transfer_string_id(transfer, &machine->source_ids[i]);
    }
}

TRANSFERS_ALL_OF(request, 148);

static void transfer_request(struct transfer *transfer, struct request *request)
{
    struct codec *codec = transfer->codec;
    transfer_interval(transfer, &request->interval);
    TRANSFER(codec, request->bytes_left);
    TRANSFER_FLAG(codec, request->is_requeued);
    TRANSFER(codec, request->row.queue_dur);
    TRANSFER(codec, request->row.thread_id);
    TRANSFER(codec, request->row.device_id);
    TRANSFER(codec, request->row.sector);
    TRANSFER(codec, request->row.bytes);
    transfer_string_id(transfer, &request->row.operation_id);
    TRANSFER(codec, request->row.ret);
    if (codec->is_loading) {
        request->row.key = request->interval.key;
    }
}

static void *transfer_requests(void *context, uint64_t sector, void *value)
{
    (void)sector;
    struct transfer *transfer = context;
    struct request *first = value ? value : xcalloc(1, sizeof *first);
    for (struct request *request = first; request; request = request->next) {
        transfer_request(transfer, request);
        if (transfer->codec->is_loading) {
            first->last = request;
        }
        if (codec_flag(transfer->codec, request->next != NULL) && !request->next) {
            request->next = xcalloc(1, sizeof *request);
        }
    }
    return first;
}

TRANSFERS_ALL_OF(device, 40);

static void *transfer_device(void *context, uint64_t number, void *value)
{
    struct transfer *transfer = context;
    struct device *device = value;
    if (!device) {
        device = xcalloc(1, sizeof *device);
        device->number = (int64_t)number;
    }
    codec_string(transfer->codec, &device->name);
    codec_map(transfer->codec, &device->requests, transfer_requests, transfer);
    return device;
}

TRANSFERS_ALL_OF(block_layer, 135192);

void transfer_block_layer(struct transfer *transfer)
{
    struct codec *codec = transfer->codec;
    struct machine *machine = transfer->machine;
    if (!codec_flag(codec, machine->block != NULL)) {
        return;
    }
    if (!machine->block) {
        machine->block = xcalloc(1, sizeof *machine->block);
    }
    codec_map(codec, &machine->block->devices, transfer_device, transfer);
    struct queued *slots = machine->block->queued;
    for (size_t i = 0; NEXT_IN_USE(codec, i, slots, QUEUED_SLOTS, QUEUED_SLOTS); i++) {
        TRANSFER_FLAG(codec, slots[i].is_used);
        TRANSFER(codec, slots[i].device);
        TRANSFER(codec, slots[i].sector);
        transfer_time(transfer, &slots[i].ts);
        TRANSFER(codec, slots[i].thread_id);
    }
}
