/* Goes once through all the records, for the recording's blocks and losses. */
#include <inttypes.h>
#include <stdlib.h>

#include "indexer/readers/folder.h"
#include "indexer/readers/perf/losses.h"
#include "indexer/readers/perf/unpacker.h"
#include "indexer/readers/unpack/expand.h"
#include "indexer/readers/window.h"

enum {
    BLOCK_BYTES = 64 * 1024,
    WINDOW_BYTES = 1024 * 1024,
    COMMON_PID_OFFSET = 4,
};

struct scan {
    struct recording *recording;
    struct loss_finder losses;
    bool was_cut;
    uint64_t packed_bytes, unpacked_bytes;
    uint64_t tracepoints, foreign_tracepoints; /* the latter's tid is not the sample's */
};

/* Gathers the records of one part into blocks. */
struct filler {
    struct block block; /* empty between two */
    int64_t time;       /* of the last record that had one */
};

struct part_scan {
    struct scan *scan;
    const struct part *part;
    uint64_t offset; /* of the record at hand */
    struct filler plain, unpacked;
    struct unpacker unpacker;
    const char *problem; /* why it stops here, or NULL */
    uint64_t malformed, first_malformed;
};

static void close_block(struct recording *recording, struct filler *filler)
{
    if (filler->block.length > 0) {
        filler->block.number = (uint32_t)recording->blocks.count;
        *ARRAY_ADD(recording->blocks) = filler->block;
        recording->opening->info.bytes += filler->block.length;
        filler->block.length = 0;
    }
}

/* Makes the block reach to the end of the event at `offset`. */
static void add_to_block(struct recording *recording, struct filler *filler, uint64_t offset,
                         const struct perf_record *record)
{
    struct block *block = &filler->block;
    if (offset - block->offset >= BLOCK_BYTES) {
        close_block(recording, filler);
    }
    if (block->length == 0) {
        *block =
            (struct block){block->part, offset, .earliest = FOREVER, .time_before = filler->time};
    }
    filler->time = record->time == NO_TIME ? filler->time : record->time;
    block->length = (uint32_t)(offset - block->offset) + record->size;
    block->earliest = filler->time < block->earliest ? filler->time : block->earliest;
    if (filler->time > 0 && (!recording->first_time || filler->time < recording->first_time)) {
        recording->first_time = filler->time;
    }
}

static void see_sample(struct scan *scan, const struct perf_record *record)
{
    record->attribute->was_sampled = true;
    struct bytes raw = record->raw;
    take_bytes(&raw, COMMON_PID_OFFSET);
    int32_t tid = (int32_t)take_u32(&raw);
    if (record->attribute->type == PERF_TYPE_TRACEPOINT && tid > 0 && record->tid >= 0) {
        scan->tracepoints++;
        scan->foreign_tracepoints += tid != record->tid;
    }
}

static bool see_record(struct part_scan *at, struct filler *filler, uint64_t offset,
                       struct perf_record *record, struct error *error)
{
    struct scan *scan = at->scan;
    bool is_event = record_is_event(record);
    if (record->type == RECORD_FINISHED_ROUND) {
        losses_end_round(&scan->losses);
    } else if (!is_event && record->type != PERF_RECORD_LOST &&
               record->type != PERF_RECORD_LOST_SAMPLES) {
        return perf_read_header_record(scan->recording, record, error);
    } else if (!record_parse(scan->recording, record)) {
        at->first_malformed = at->malformed++ ? at->first_malformed : at->offset;
    } else {
        if (record->type == PERF_RECORD_SAMPLE) {
            see_sample(scan, record);
        }
        if (is_event) {
            add_to_block(scan->recording, filler, offset, record);
        }
        losses_see(&scan->losses, record, record->time == NO_TIME ? filler->time : record->time);
    }
    return true;
}

static bool see_compressed(struct part_scan *at, const struct perf_record *compressed,
                           struct error *error)
{
    struct unpacker *unpacker = &at->unpacker;
    if (!unpacker->copy && !unpacker_open(unpacker, at->scan->recording, at->part, error)) {
        return false;
    }
    at->unpacked.block.part = unpacker->copy;
    unpacker_feed(unpacker, compressed);
    at->scan->packed_bytes += compressed->size;
    while (unpacker->may_have_more && !at->problem) {
        bool is_sound = unpacker_step(unpacker);
        const struct buffer *pending = &unpacker->pending;
        struct bytes rest = {(const uint8_t *)pending->data, pending->length,
                             .is_big_endian = compressed->body.is_big_endian};
        struct perf_record record;
        size_t used = 0;
        for (; record_take(&rest, &record); used += record.size) {
            if (!see_record(at, &at->unpacked, unpacker->copy->size + used, &record, error)) {
                return false;
            }
        }
        if (!is_sound || (rest.left >= RECORD_HEADER_BYTES && record.size < RECORD_HEADER_BYTES)) {
            at->problem = "a compressed record is damaged";
        }
        if (!unpacker_keep(unpacker, used, error)) {
            return false;
        }
        at->scan->unpacked_bytes += used;
        if (!check_expansion(at->scan->unpacked_bytes, at->scan->packed_bytes, error)) {
            return false;
        }
    }
    return true;
}

/* Two kinds of record are followed by data that their size leaves out. Returns its length. */
static uint64_t see_attachment(struct part_scan *at, const struct perf_record *record)
{
    struct recording *recording = at->scan->recording;
    struct bytes body = record->body;
    uint64_t length = record->type == RECORD_AUXTRACE ? take_u64(&body) : take_u32(&body);
    if (record->type == RECORD_TRACING_DATA && at->part == &recording->file) {
        perf_read_formats(recording, at->offset + record->size, length);
    }
    close_block(recording, &at->plain);
    return length;
}

static bool walk(struct part_scan *at, struct window *window, uint64_t end, struct error *error)
{
    while (at->offset < end) {
        window_cover(window, at->offset, MAX_RECORD_BYTES);
        uint64_t reach = window_end(window) < end ? window_end(window) : end;
        struct bytes rest = {window->bytes + (at->offset - window->start),
                             (size_t)(reach - at->offset),
                             .is_big_endian = at->scan->recording->is_big_endian};
        struct perf_record record;
        uint64_t attached = 0;
        if (!record_take(&rest, &record)) {
            bool is_short = rest.left < RECORD_HEADER_BYTES || record.size >= RECORD_HEADER_BYTES;
            at->problem = window->failure ? strerror(window->failure)
                          : is_short      ? "the data ends in the middle of a record"
                                          : "a record has an impossible size";
        } else if (record.type == RECORD_TRACING_DATA || record.type == RECORD_AUXTRACE) {
            attached = see_attachment(at, &record);
            if (attached > window->file_size - at->offset - record.size) {
                at->problem = "the data ends in the middle of a record";
            }
        } else if (!(record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED_ALIGNED
                         ? see_compressed(at, &record, error)
                         : see_record(at, &at->plain, at->offset, &record, error))) {
            return false;
        }
        if (at->problem) {
            break;
        }
        at->offset += record.size + attached;
    }
    return true;
}

static void report_damage(struct part_scan *at)
{
    struct recording *recording = at->scan->recording;
    const char *name = at->part->location.name;
    struct error damage;
    if (!at->problem && recording->is_unfinished) {
        at->problem = "perf was stopped before it could finish the file";
    } else if (!at->problem && at->unpacker.pending.length > 0) {
        at->problem = "perf did not write the end of its compressed data";
    }
    if (at->problem) {
        at->scan->was_cut = true;
        error_set(&damage, "%s, at offset %" PRIu64 ": %s", name, at->offset, at->problem);
        opening_add_damage(recording->opening, damage.message);
    }
    if (at->malformed > 0) {
        error_set(&damage,
                  "%s, at offset %" PRIu64
                  ": a record is malformed, or names a CPU over the limit of %d (%" PRIu64
                  " in all)",
                  name, at->first_malformed, MAX_CPUS - 1, at->malformed);
        opening_add_damage(recording->opening, damage.message);
    }
}

static bool scan_part(struct scan *scan, const struct part *part, uint64_t start, uint64_t end,
                      struct error *error)
{
    struct part_scan at = {.scan = scan, .part = part, .offset = start, .plain.block.part = part};
    struct window window = {.usual_length = WINDOW_BYTES};
    window_open(&window, part->location.path, part->size);
    bool ok = walk(&at, &window, end, error);
    close_block(scan->recording, &at.plain);
    close_block(scan->recording, &at.unpacked);
    report_damage(&at);
    unpacker_close(&at.unpacker);
    window_free(&window);
    return ok;
}

/* `perf record --threads` makes a folder of "data" and a "data.N" for each thread. */
static bool scan_thread_files(struct scan *scan, struct error *error)
{
    struct recording *recording = scan->recording;
    struct pool *pool = &recording->opening->pool;
    struct folder folder = {0};
    bool ok = folder_list(folder_of(recording->file.location, pool), pool, &folder, error);
    size_t found = 0;
    for (size_t i = 0; ok && i < folder.entries.count; i++) {
        const struct folder_entry *entry = &folder.entries.items[i];
        if (folder_entry_is_file(entry) && starts_with(entry->base_name, "data.") &&
            strcmp(entry->base_name, base_name_of(recording->file.location.path)) != 0) {
            const struct part part = {entry->location, (uint64_t)entry->status.st_size};
            ok = scan_part(scan, pool_copy(pool, &part, sizeof part), 0, part.size, error);
            found++;
        }
    }
    free(folder.entries.items);
    return ok && (found > 0 || error_set(error, "it was recorded with --threads, but the data.N "
                                                "files are not beside it"));
}

static int compare_blocks(const void *left, const void *right)
{
    const struct block *a = left;
    const struct block *b = right;
    return (a->earliest > b->earliest) - (a->earliest < b->earliest);
}

bool perf_scan(struct recording *recording, struct error *error)
{
    struct scan scan = {.recording = recording, .losses.recording = recording};
    bool ok =
        scan_part(&scan, &recording->file, recording->data_start, recording->data_end, error) &&
        (!recording->has_thread_files || scan_thread_files(&scan, error));
    losses_finish(&scan.losses, scan.was_cut);
    recording->has_namespace_ids = scan.foreign_tracepoints > scan.tracepoints / 2;
    if (recording->blocks.count > 1) {
        qsort(recording->blocks.items, recording->blocks.count, sizeof(struct block),
              compare_blocks);
    }
    return ok;
}
