/* Saves and loads the machine: its own members here, and its parts in the files beside this. */
#include <stdlib.h>

#include "indexer/state/call_types.h"
#include "indexer/state/limits.h"
#include "indexer/state/saved/transfer.h"
#include "indexer/state/strings.h"
#include "indexer/state/threads.h"
#include "indexer/state/user_threads.h"

enum {
    MAX_FAULT_KINDS = 64,
};

/* What was recorded then still was, and later data may declare more. */
static void transfer_option(struct codec *codec, bool *option)
{
    if (codec_flag(codec, *option) && !*option) {
        *option = true;
    }
}

static void transfer_knowledge(struct machine *machine, struct codec *codec)
{
    transfer_option(codec, &machine->options.has_switches);
    transfer_option(codec, &machine->options.has_forks);
    transfer_option(codec, &machine->options.has_frees);
    transfer_option(codec, &machine->options.has_calls);
    transfer_option(codec, &machine->options.has_interrupts);
    transfer_option(codec, &machine->options.has_block_completions);
    TRANSFER_FLAG(codec, machine->has_seen_waking);
    TRANSFER_FLAG(codec, machine->has_seen_wake);
    TRANSFER_FLAG(codec, machine->lacks_call_exits);
    TRANSFER_WITHIN(codec, machine->flagged_context, CONTEXT_IRQ, CONTEXT_UNKNOWN);
}

static void transfer_counters(struct transfer *transfer)
{
    struct codec *codec = transfer->codec;
    struct machine *machine = transfer->machine;
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        if (table_infos[table].arrival == ARRIVAL_TIMED) {
            transfer_optional_time(transfer, &machine->keys[table].ts);
            TRANSFER_TALLY(codec, machine->keys[table].seq);
        }
    }
    TRANSFER_TALLY(codec, machine->events);
    TRANSFER_WITHIN(codec, machine->last_thread_id, 0, MAX_LOADED_ID);
    TRANSFER_TALLY(codec, machine->last_process_id);
    TRANSFER_TALLY(codec, machine->calls_without_thread);
    TRANSFER_TALLY(codec, machine->threads_without_pid);
    TRANSFER_TALLY(codec, machine->pipe_count);
    TRANSFER_TALLY(codec, machine->socket_count);
    TRANSFER_TALLY(codec, machine->last_checkpoint_id);
    TRANSFER(codec, machine->next_checkpoint_events);
}

/* Those remembered have the latest ids, with none missing. The caller frees the array. */
static struct text *strings_by_id(const struct machine *machine, size_t *count)
{
    struct text_pair *pairs = text_map_pairs(&machine->strings, count);
    struct text *strings = xcalloc(*count + 1, sizeof *strings);
    int64_t first_id = machine->last_string_id - (int64_t)*count + 1;
    for (size_t i = 0; i < *count; i++) {
        strings[*(const int64_t *)pairs[i].value - first_id] = pairs[i].key;
    }
    free(pairs);
    return strings;
}

static void transfer_strings(struct machine *machine, struct codec *codec)
{
    size_t count = 0;
    struct text *strings = strings_by_id(machine, &count);
    int64_t forgotten = machine->last_string_id - (int64_t)count;
    TRANSFER_TALLY(codec, forgotten);
    if (codec->is_loading) {
        machine->last_string_id = forgotten;
    }
    for (size_t i = 0; i < count; i++) {
        codec_text(codec, strings[i]);
    }
    free(strings);
    for (struct text text; (text = codec_text(codec, (struct text){0})).data &&
                           codec_require(codec, !text_map_get(&machine->strings, text));) {
        string_remember(machine, text);
    }
}

static int compare_call_types(const void *left, const void *right)
{
    const struct call_type *a = ((const struct text_pair *)left)->value;
    const struct call_type *b = ((const struct text_pair *)right)->value;
    return (a->id > b->id) - (a->id < b->id);
}

static void transfer_call_types(struct transfer *transfer)
{
    struct codec *codec = transfer->codec;
    struct machine *machine = transfer->machine;
    size_t count = 0;
    struct text_pair *types = text_map_sorted(&machine->call_types, compare_call_types, &count);
    for (size_t i = 0; i < count; i++) {
        codec_text(codec, types[i].key);
        links_add(&transfer->call_types, types[i].value);
    }
    free(types);
    for (const char *name;
         (name = codec_text(codec, (struct text){0}).data) &&
         codec_require(codec, machine->call_type_count < MAX_CALL_TYPES &&
                                  !text_map_get(&machine->call_types, text_of(name)));) {
        links_add(&transfer->call_types, call_type_add(machine, name));
    }
}

static void transfer_bits(struct codec *codec, bit_set *set, size_t highest)
{
    for (size_t i = 0; NEXT_IN_USE(codec, i, set->items, set->count, highest / 64 + 1); i++) {
        uint64_t *word = ARRAY_AT(*set, i);
        TRANSFER(codec, *word);
    }
}

TRANSFERS_ALL_OF(open_loss, 52);

static void transfer_open_loss(struct transfer *transfer, struct open_loss *loss)
{
    struct codec *codec = transfer->codec;
    char *kind = (char *)loss->issue.kind;
    char *detail = (char *)loss->issue.detail.data;
    transfer_text(transfer, &kind);
    transfer_text(transfer, &detail);
    if (codec->is_loading) {
        loss->issue.kind = kind;
        loss->issue.detail = text_of(detail);
    }
    TRANSFER_WITHIN(codec, loss->issue.cpu, NO_CPU, MAX_CPUS - 1);
    TRANSFER_WITHIN(codec, loss->issue.end, 0, INT64_MAX);
    TRANSFER(codec, loss->issue.count);
    transfer_time(transfer, &loss->ts);
}

static void transfer_issues(struct transfer *transfer)
{
    struct codec *codec = transfer->codec;
    struct machine *machine = transfer->machine;
    TRANSFER_WITHIN(codec, machine->loss_until, 0, INT64_MAX);
    TRANSFER_WITHIN(codec, machine->cpuless_loss_until, 0, INT64_MAX);
    TRANSFER_WITHIN(codec, machine->user_loss_until, 0, INT64_MAX);
    TRANSFER_TALLY(codec, machine->loss_marks);
    TRANSFER_FLAG(codec, machine->is_doubtful);
    TRANSFER_WITHIN(codec, machine->limits_passed, 0, (1 << LIMIT_COUNT) - 1);
    TRANSFER_TALLY(codec, machine->swept_descriptors);
    TRANSFER_WITHIN(codec, machine->losses_kept, 0, INT32_MAX);
    for (size_t i = 0; codec_flag(codec, i < machine->open_losses.count); i++) {
        transfer_open_loss(transfer, ARRAY_AT(machine->open_losses, i));
    }
    for (size_t i = 0; codec_flag(codec, i < machine->fault_counts.count) &&
                       codec_require(codec, i < MAX_FAULT_KINDS);
         i++) {
        struct fault_count *faults = ARRAY_AT(machine->fault_counts, i);
        transfer_text(transfer, &faults->kind);
        TRANSFER_TALLY(codec, faults->count);
    }
}

TRANSFERS_ALL_OF(log_piece, 36);

static void transfer_log_pieces(struct transfer *transfer)
{
    struct codec *codec = transfer->codec;
    struct machine *machine = transfer->machine;
    int64_t count =
        codec_number_within(codec, (int64_t)machine->log_pieces.count, 0, MAX_LINE_PIECES);
    for (int64_t i = 0; i < count; i++) {
        struct log_piece *piece = ARRAY_AT(machine->log_pieces, i);
        transfer_key(transfer, &piece->key);
        TRANSFER_WITHIN(codec, piece->cpu, NO_CPU, MAX_CPUS - 1);
        transfer_text(transfer, &piece->text);
    }
}

TRANSFERS_ALL_OF(namesakes, 24);

static void *transfer_namesakes(void *codec, uint64_t vtid, void *value)
{
    (void)vtid;
    struct namesakes *namesakes = value ? value : xcalloc(1, sizeof *namesakes);
    for (size_t i = 0; codec_flag(codec, i < namesakes->tids.count); i++) {
        int64_t *tid = ARRAY_AT(namesakes->tids, i);
        TRANSFER((struct codec *)codec, *tid);
    }
    return namesakes;
}

TRANSFERS_ALL_OF(machine, 791 + TABLE_COUNT * sizeof(struct key_counter));

static void transfer_parts(struct transfer *transfer)
{
    struct codec *codec = transfer->codec;
    struct machine *machine = transfer->machine;
    transfer_knowledge(machine, codec);
    transfer_counters(transfer);
    transfer_strings(machine, codec);
    transfer_string_id(transfer, &machine->frequency_name_id);
    transfer_string_id(transfer, &machine->idle_name_id);
    transfer_call_types(transfer);
    transfer_bits(codec, &machine->errors_seen, MAX_ERROR);
    transfer_bits(codec, &machine->dead_tids, MAX_TID);
    transfer_issues(transfer);
    transfer_log_pieces(transfer);
    transfer_interrupt_names(transfer);
    transfer_block_layer(transfer);
    codec_map(codec, &machine->tids_by_table_address, codec_number_value, codec);
    codec_map(codec, &machine->namesakes_by_vtid, transfer_namesakes, codec);
    transfer_frames(transfer);
    transfer_processes(transfer);
    transfer_cpus(transfer);
    if (codec->is_loading) {
        enlist_threads(transfer);
    }
    transfer_programs(transfer);
}

void machine_transfer(struct machine *machine, struct codec *codec, int64_t latest_ts)
{
    struct transfer transfer = {.codec = codec, .machine = machine};
    TRANSFER_WITHIN(codec, machine->now, 0, latest_ts);
    transfer_parts(&transfer);
    struct links *const all[] = {
        &transfer.call_types, &transfer.paths,     &transfer.file_tables, &transfer.folders,
        &transfer.threads,    &transfer.processes, &transfer.binaries,    &transfer.heaps,
    };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        links_free(all[i]);
    }
}
