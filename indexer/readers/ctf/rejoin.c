/* Sets the files that are there now against those that earlier runs have read. */
#include "indexer/readers/ctf/growth.h"
#include "indexer/readers/ctf/stamp.h"

static bool refuse_late_file(const struct ctf_file *file, struct error *error)
{
    return error_set(error,
                     "%s has events from a time that is already indexed, which cannot be merged "
                     "in; append chunks in their order, or index them all anew",
                     file->location.name);
}

/* Whether a fault is yet to be given. */
static bool take_fault(struct ctf_history *history, uint64_t hash)
{
    if (map_get(&history->reported, hash)) {
        return false;
    }
    *ARRAY_ADD(history->faults) = hash;
    return true;
}

static struct ctf_piece *piece_of(const struct ctf_course *course, const struct ctf_file *file)
{
    for (size_t i = 0; i < course->pieces.count; i++) {
        struct ctf_piece *piece = &course->pieces.items[i];
        if (piece->begin == file->first.begin && piece->sequence == file->first.sequence.value) {
            return piece;
        }
    }
    return NULL;
}

static bool lies_before_start(const struct ctf_course *course, const struct ctf_file *file)
{
    const struct ctf_piece *first = course->pieces.items;
    return course->start.is_set &&
           (file->first.begin != first->begin ? file->first.begin < first->begin
                                              : file->first.sequence.value < first->sequence);
}

static bool has_been_read(const struct ctf_course *course, const struct ctf_file *file)
{
    struct ctf_packet last;
    if (!ctf_last_packet(file, &ctf_file_start, &last)) {
        last.end = file->first.begin;
    }
    for (size_t i = 0; i < course->holes.count; i++) {
        const struct ctf_hole *hole = &course->holes.items[i];
        if (file->first.begin < hole->to && last.end > hole->from) {
            return false;
        }
    }
    return file->first.begin >= course->begin && last.end <= course->end;
}

/* Whether to read the file, which is not a shorter copy. */
static bool take_piece(struct ctf_history *history, struct ctf_piece *piece, struct ctf_file *file)
{
    if (file->size < piece->size) {
        return false;
    }
    piece->is_found = true;
    history->has_news |= file->size > piece->size;
    file->known_size = piece->known_size;
    /* The bytes that were kept stay so, as the folder may be skipped or gone next time. */
    file->excerpt = piece->has_bytes && file->size == piece->size ? &piece->excerpt : NULL;
    return true;
}

static bool sort_out_file(struct ctf_history *history, struct ctf_file *file, bool *is_wanted,
                          struct error *error)
{
    if (!file->first.stream_class) {
        *is_wanted = take_fault(history, ctf_hash_string(file->location.name) + file->size);
        return true;
    }
    struct ctf_course *course = text_map_get(&history->courses_by_key, text_of(file->stream_key));
    struct ctf_piece *piece = course ? piece_of(course, file) : NULL;
    if (course && file->first.begin == course->begin) {
        course->name = file->location.name;
    }
    if (piece) {
        *is_wanted = take_piece(history, piece, file);
    } else if (course && lies_before_start(course, file)) {
        *is_wanted = false;
        *ARRAY_ADD(history->old_files) = file->stamp;
        return has_been_read(course, file) || refuse_late_file(file, error);
    } else {
        *is_wanted = history->has_news = true;
    }
    return true;
}

static void add_saved_file(struct ctf_traces *traces, struct opening *opening,
                           const struct ctf_course *course, const struct ctf_piece *piece)
{
    struct ctf_trace *trace = pool_allocate(&opening->pool, sizeof *trace);
    trace->metadata = ctf_metadata_from(traces, opening->history->sources.items[piece->source]);
    *ARRAY_ADD(traces->files.all) = (struct ctf_file){
        .location = {piece->name, piece->name},
        .size = piece->size,
        .trace = trace,
        .first = {.begin = piece->begin, .sequence.value = piece->sequence, .cpu = course->cpu},
        .stream_key = course->key,
        .known_size = piece->known_size,
        .excerpt = &piece->excerpt,
    };
    opening->info.bytes += piece->size;
}

static bool add_missing_files(struct ctf_traces *traces, struct opening *opening,
                              struct ctf_course *course, struct error *error)
{
    for (size_t i = 0; i < course->pieces.count; i++) {
        const struct ctf_piece *piece = &course->pieces.items[i];
        if (piece->is_found) {
            continue;
        }
        if (piece->is_used_up) {
            course->lacks_start_file = true;
        } else if (piece->has_bytes) {
            add_saved_file(traces, opening, course, piece);
        } else {
            return error_set(error,
                             "%s has to be read again, as too much of it was unsettled to be kept, "
                             "but it is gone or shorter; name it too, or index anew",
                             piece->name);
        }
    }
    return true;
}

bool ctf_rejoin_files(struct ctf_traces *traces, struct opening *opening, struct error *error)
{
    struct ctf_history *history = opening->history;
    size_t kept = 0;
    for (size_t i = 0; i < traces->files.all.count; i++) {
        struct ctf_file *file = &traces->files.all.items[i];
        bool is_wanted = false;
        if (!sort_out_file(history, file, &is_wanted, error)) {
            return false;
        }
        if (is_wanted) {
            traces->files.all.items[kept++] = *file;
        } else {
            opening->info.bytes -= file->size;
        }
    }
    traces->files.all.count = kept;
    for (size_t i = 0; i < history->courses.count; i++) {
        if (!add_missing_files(traces, opening, history->courses.items[i], error)) {
            return false;
        }
    }
    return true;
}

static void keep_unreported_damage(struct opening *opening)
{
    struct ctf_history *history = opening->history;
    size_t kept = 0;
    for (size_t i = 0; i < opening->damage.count; i++) {
        if (take_fault(history, ctf_hash_string(opening->damage.items[i]))) {
            opening->damage.items[kept++] = opening->damage.items[i];
        }
    }
    opening->damage.count = kept;
    uint64_t sum = 0;
    for (size_t i = 0; i < history->faults.count; i++) {
        sum += history->faults.items[i];
    }
    history->has_news |= sum != history->unreported;
}

static void give_course(struct ctf_chain *chain, struct opening *opening)
{
    const struct ctf_file *first = chain->files;
    struct ctf_course *course =
        text_map_get(&opening->history->courses_by_key, text_of(first->stream_key));
    if (!course) {
        course = ctf_history_add_course(opening->history, &opening->pool, first->stream_key);
        course->cpu = first->first.cpu;
        course->is_per_process = ctf_is_per_process(first->trace->metadata);
    }
    if (!course->start.is_set) {
        course->name = first->location.name;
        course->begin = first->first.begin;
    } else if (!course->lacks_start_file && ctf_position_offset(&course->start) <= first->size) {
        opening->info.bytes -= ctf_position_offset(&course->start);
    }
    course->chain = chain;
    chain->course = course;
}

bool ctf_rejoin_chains(struct ctf_traces *traces, struct opening *opening, struct error *error)
{
    struct ctf_history *history = opening->history;
    keep_unreported_damage(opening);
    for (size_t i = 0; i < traces->files.chains.count; i++) {
        struct ctf_chain *chain = &traces->files.chains.items[i];
        if (!chain->files->first.stream_class && !chain->files->excerpt) {
            continue;
        }
        give_course(chain, opening);
        const struct ctf_file *late = history->mark.ts != NO_TIME && history->has_news
                                          ? ctf_file_with_news_until(chain, history->mark.ts)
                                          : NULL;
        if (late) {
            return refuse_late_file(late, error);
        }
    }
    return true;
}
