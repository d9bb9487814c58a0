/* Makes the history for the next run: each stream's position before the mark, and its tail. */
#include <stdlib.h>

#include "indexer/readers/ctf/growth.h"

enum {
    /* Longer tails are read from their files again. */
    MAX_TAIL_BYTES = 4 * 1024 * 1024,
    /* Of what is no longer among the files, so much is remembered in case it is named again. */
    MAX_ABSENT_STAMPS = 4096,
    MAX_ENDED_STREAMS = 4096,
};

struct saving {
    const struct ctf_history *old;
    struct ctf_history new;
    struct pool pool;
    struct map sources; /* from metadata to its place in the new history */
    struct map unspent; /* the traces with a file that must be read again */
    bool has_moved_on;  /* the mark is past the notices that came late */
};

static int64_t find_first_event(const struct ctf_traces *traces, const struct ctf_history *history)
{
    if (ctf_late_time(history) != NO_TIME) {
        return history->first_event;
    }
    int64_t first = FOREVER;
    for (size_t i = 0; i < traces->files.chains.count; i++) {
        int64_t ts = ctf_next_event_time(&traces->files.chains.items[i]);
        first = ts < first ? ts : first;
    }
    return first;
}

static bool copy_bytes(const struct ctf_file *file, uint64_t offset, size_t length,
                       struct pool *pool, struct text *copy)
{
    struct window window = {0};
    ctf_open_window(&window, file);
    window_cover(&window, offset, length);
    *copy = (struct text){pool_adopt(pool, window.bytes), length};
    return window.length == length;
}

static size_t source_of(struct saving *saving, const struct ctf_metadata *metadata)
{
    size_t *place = map_get(&saving->sources, (uintptr_t)metadata);
    if (!place) {
        place = pool_copy(&saving->pool, &saving->new.sources.count, sizeof *place);
        map_put(&saving->sources, (uintptr_t)metadata, place);
        *ARRAY_ADD(saving->new.sources) = metadata->source;
    }
    return *place;
}

static struct ctf_piece make_piece(struct saving *saving, const struct ctf_file *file,
                                   const struct ctf_position *from, bool may_copy)
{
    struct ctf_piece piece = {
        .name = file->location.name,
        .begin = file->first.begin,
        .sequence = file->first.sequence.value,
        .size = file->size,
        .known_size = saving->has_moved_on ? file->size : file->known_size,
        .is_used_up = from->is_set && !from->in_packet &&
                      from->packet.offset + from->packet.bytes == file->size,
    };
    uint64_t offset = ctf_position_offset(from);
    piece.has_bytes =
        !piece.is_used_up && (may_copy || file->excerpt) && offset <= file->size &&
        copy_bytes(file, from->packet.offset, from->in_packet ? from->header_bytes : 0,
                   &saving->pool, &piece.excerpt.head) &&
        copy_bytes(file, offset, file->size - offset, &saving->pool, &piece.excerpt.body);
    if (piece.has_bytes) {
        piece.source = source_of(saving, file->trace->metadata);
    } else if (!piece.is_used_up) {
        hash_set_add(&saving->unspent, (uintptr_t)file->trace);
    }
    return piece;
}

/* Whether the course stays at the end of a file that this run has not seen. */
static bool stays_in_absent_file(const struct ctf_course *course)
{
    return course->start.is_set && course->start.file == SIZE_MAX;
}

static size_t first_tail_file(const struct ctf_course *course)
{
    return stays_in_absent_file(course) ? 0 : course->start.file;
}

static uint64_t tail_bytes(const struct ctf_course *course)
{
    uint64_t bytes = 0;
    for (size_t i = first_tail_file(course); course->chain && i < course->chain->count; i++) {
        uint64_t size = course->chain->files[i].size;
        uint64_t done = i == course->start.file ? ctf_position_offset(&course->start) : 0;
        bytes += size > done ? size - done : 0;
    }
    return bytes;
}

static void add_pieces(struct saving *saving, struct ctf_course *course, bool may_copy)
{
    for (size_t i = first_tail_file(course); course->chain && i < course->chain->count; i++) {
        *ARRAY_ADD(course->pieces) =
            make_piece(saving, &course->chain->files[i],
                       i == course->start.file ? &course->start : &ctf_file_start, may_copy);
    }
}

static void carry_course(struct saving *saving, const struct ctf_course *old)
{
    struct ctf_course *course = pool_allocate(&saving->pool, sizeof *course);
    int64_t mark = saving->new.mark.ts;
    int64_t placed_at = old->placed_at != NO_TIME ? old->placed_at : ctf_late_time(saving->old);
    placed_at = placed_at != NO_TIME ? placed_at : saving->new.first_event;
    *course = (struct ctf_course){
        .key = old->key,
        .name = old->name,
        .cpu = old->cpu,
        .begin = old->begin,
        .end = old->end,
        .chunk = old->chunk,
        .was_flushed = old->was_flushed,
        .is_per_process = old->is_per_process,
        .placed_at = placed_at < mark ? placed_at : NO_TIME,
        .start = old->chain ? ctf_position_before(old->chain, mark) : ctf_start_of(old),
        .chain = old->chain,
    };
    for (size_t i = 0; course->start.is_set && i < old->holes.count; i++) {
        if (old->holes.items[i].to <= course->start.packet.begin) {
            *ARRAY_ADD(course->holes) = old->holes.items[i];
        }
    }
    if (stays_in_absent_file(course)) {
        *ARRAY_ADD(course->pieces) = old->pieces.items[0];
    }
    *ARRAY_ADD(saving->new.courses) = course;
}

static bool may_forget(const struct ctf_course *course)
{
    return course->is_per_process && !course->chain;
}

static void carry_courses(struct saving *saving)
{
    const struct ctf_history *old = saving->old;
    size_t ended = 0;
    for (size_t i = 0; i < old->courses.count; i++) {
        ended += may_forget(old->courses.items[i]);
    }
    for (size_t i = 0; i < old->courses.count; i++) {
        if (may_forget(old->courses.items[i]) && ended > MAX_ENDED_STREAMS) {
            ended--;
        } else {
            carry_course(saving, old->courses.items[i]);
        }
    }
    uint64_t bytes = 0;
    for (size_t i = 0; i < saving->new.courses.count; i++) {
        bytes += tail_bytes(saving->new.courses.items[i]);
    }
    for (size_t i = 0; i < saving->new.courses.count; i++) {
        add_pieces(saving, saving->new.courses.items[i], bytes <= MAX_TAIL_BYTES);
    }
}

static void copy_set(struct map *to, const struct map *from, size_t limit)
{
    for (size_t i = 0; i < from->capacity && to->count < limit; i++) {
        if (from->slots[i].value) {
            hash_set_add(to, from->slots[i].key);
        }
    }
}

/* Returns whether none is left to be given again. */
static bool carry_faults(struct saving *saving)
{
    const struct ctf_history *old = saving->old;
    struct ctf_history *new = &saving->new;
    bool are_given = saving->has_moved_on && new->mark.ts > new->first_event;
    copy_set(&new->reported, &old->reported, SIZE_MAX);
    for (size_t i = 0; i < old->faults.count; i++) {
        if (are_given) {
            hash_set_add(&new->reported, old->faults.items[i]);
        } else {
            new->unreported += old->faults.items[i];
        }
    }
    return are_given || old->faults.count == 0;
}

static void stamp_folders(struct saving *saving, const struct ctf_traces *traces)
{
    for (size_t i = 0; i < traces->all.count; i++) {
        const struct ctf_trace *trace = &traces->all.items[i];
        if (trace->stamp && !map_get(&saving->unspent, (uintptr_t)trace) &&
            !ctf_awaits_stream(trace, saving->old)) {
            hash_set_add(&saving->new.spent, trace->stamp);
        }
    }
}

static void carry_stamps(struct saving *saving)
{
    const struct ctf_history *old = saving->old;
    struct map *spent = &saving->new.spent;
    for (size_t i = 0; i < old->old_files.count; i++) {
        hash_set_add(spent, old->old_files.items[i]);
    }
    copy_set(spent, &old->met, SIZE_MAX);
    copy_set(spent, &old->spent, spent->count + MAX_ABSENT_STAMPS);
}

void ctf_save_history(const struct ctf_traces *traces, const struct opening *opening,
                      struct input_mark mark, struct codec *codec)
{
    const struct ctf_history *old = opening->history;
    struct saving saving = {
        .old = old,
        .new = {.mark = mark,
                .first_event = find_first_event(traces, old),
                .info = opening->info,
                .identity = old->identity,
                .latest_chunk = old->latest_chunk,
                .latest_chunk_end = old->latest_chunk_end,
                .has_failed_to_read = old->fails_to_read},
        .has_moved_on = mark.ts > old->mark.ts + 1,
    };
    carry_courses(&saving);
    if (carry_faults(&saving) && !old->fails_to_read) {
        stamp_folders(&saving, traces);
    }
    carry_stamps(&saving);
    ctf_history_transfer(&saving.new, &saving.pool, codec);

    saving.new.identity = (struct ctf_identity){0};
    ctf_history_free(&saving.new);
    map_free(&saving.sources, NULL);
    map_free(&saving.unspent, NULL);
    pool_free(&saving.pool);
}
