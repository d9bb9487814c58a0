/* Saves and loads the binaries, frames and stacks that are remembered. */
#include <stdlib.h>

#include "indexer/state/program/frame_index.h"
#include "indexer/state/saved/transfer.h"

void transfer_frame_id(struct transfer *transfer, uint32_t *id)
{
    const struct frame_index *index = transfer->machine->frames;
    TRANSFER_WITHIN(transfer->codec, *id, 0, index ? index->last_frame_id : 0);
}

void transfer_stack_id(struct transfer *transfer, uint32_t *id)
{
    const struct frame_index *index = transfer->machine->frames;
    TRANSFER_WITHIN(transfer->codec, *id, 0, index ? index->last_stack_id : 0);
}

TRANSFERS_ALL_OF(frame, 12);

static void *transfer_frame(void *context, uint64_t position, void *value)
{
    (void)position;
    struct transfer *transfer = context;
    struct frame *frame = value ? value : xcalloc(1, sizeof *frame);
    transfer_frame_id(transfer, &frame->id);
    TRANSFER(transfer->codec, frame->into_function);
    return frame;
}

static void transfer_findings(struct transfer *transfer, struct binary *binary)
{
    TRANSFER_FLAG(transfer->codec, binary->was_reported);
    codec_map(transfer->codec, &binary->frames, transfer_frame, transfer);
}

TRANSFERS_ALL_OF(binary, 117);

/* `binary` is NULL when loading. */
static void transfer_binary(struct transfer *transfer, struct binary *binary)
{
    struct codec *codec = transfer->codec;
    struct binary_identity identity = binary ? binary->identity : (struct binary_identity){0};
    identity.path = codec_text(codec, identity.path);
    identity.build_id = codec_text(codec, identity.build_id);
    identity.copy = codec_text(codec, identity.copy);
    identity.function = codec_text(codec, identity.function);
    enum origin origin =
        codec_number_within(codec, binary ? binary->origin : 0, ORIGIN_FILE, ORIGIN_ADDRESS);
    binary = binary ? binary : binary_of(transfer->machine, &identity, origin);
    codec_require(codec, !links_have(&transfer->binaries, binary));
    links_add(&transfer->binaries, binary);
    transfer_findings(transfer, binary);
    codec_map(codec, &binary->call_sites, codec_number_value, codec);
}

static int compare_named(const void *left, const void *right)
{
    const uint32_t *a = ((const struct text_pair *)left)->value;
    const uint32_t *b = ((const struct text_pair *)right)->value;
    return (*a > *b) - (*a < *b);
}

static void transfer_named_frames(struct transfer *transfer, struct text_map *named)
{
    struct codec *codec = transfer->codec;
    size_t count = 0;
    struct text_pair *frames = text_map_sorted(named, compare_named, &count);
    for (size_t i = 0; i < count; i++) {
        codec_text(codec, frames[i].key);
        transfer_frame_id(transfer, frames[i].value);
    }
    free(frames);
    for (struct text key; (key = codec_text(codec, (struct text){0})).data &&
                          codec_require(codec, !text_map_get(named, key));) {
        uint32_t *id = xcalloc(1, sizeof *id);
        transfer_frame_id(transfer, id);
        text_map_put(named, key, id);
    }
}

static void *transfer_stack(void *transfer, uint64_t key, void *value)
{
    (void)key;
    uint32_t *id = value ? value : xcalloc(1, sizeof *id);
    transfer_stack_id(transfer, id);
    return id;
}

TRANSFERS_ALL_OF(frame_index, 281);

void transfer_frames(struct transfer *transfer)
{
    struct codec *codec = transfer->codec;
    struct machine *machine = transfer->machine;
    symbols_transfer(machine->options.symbols, codec);
    if (!codec_flag(codec, machine->frames != NULL)) {
        return;
    }
    if (!machine->frames) {
        machine->frames = xcalloc(1, sizeof *machine->frames);
    }
    struct frame_index *index = machine->frames;
    TRANSFER_WITHIN(codec, index->last_frame_id, 0, MAX_LOADED_ID);
    TRANSFER_WITHIN(codec, index->last_stack_id, 0, MAX_LOADED_ID);
    TRANSFER_WITHIN(codec, index->remembered_bytes, 0, INT32_MAX);
    TRANSFER_WITHIN(codec, index->warnings, 0, INT32_MAX);
    for (size_t i = 0; codec_flag(codec, i < index->all_binaries.count); i++) {
        transfer_binary(transfer, codec->is_loading ? NULL : index->all_binaries.items[i]);
    }
    transfer_findings(transfer, &index->kernel);
    transfer_named_frames(transfer, &index->named);
    codec_map(codec, &index->stacks, transfer_stack, transfer);
}
