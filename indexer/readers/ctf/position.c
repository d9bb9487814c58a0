/* Takes down where a cursor is, and puts one back there. */
#include "indexer/readers/ctf/cursor.h"
#include "indexer/readers/ctf/growth.h"

enum {
    WALK_WINDOW_BYTES = 64 * 1024
};

/* Of a cursor that has found an event, or has just left a packet. */
static void take_position(const struct cursor *cursor, struct ctf_position *position)
{
    const struct stream *stream = &cursor->stream;
    *position = (struct ctf_position){
        .is_set = true,
        .in_packet = cursor->in_packet,
        .file = (size_t)(cursor->file - cursor->course->chain->files),
        .horizon = cursor->in_packet ? stream->event_ts : stream->packet.begin,
        .packet = cursor->previous,
        .header_bytes = cursor->header_bytes,
        .event_start = cursor->event_start,
        .clock = cursor->reader.decoder.clock,
        .earliest = cursor->earliest,
        .latest = cursor->latest,
        .begin = stream->begin,
        .event_ts = stream->event_ts,
        .recorded_ts = stream->recorded_ts,
        .facts = stream->packet,
    };
    for (size_t i = stream->notices_given; i < stream->notices.count; i++) {
        position->horizon = later_of(position->horizon, stream->notices.items[i].ts);
    }
}

static struct cursor *open_at(const struct ctf_chain *chain, const struct ctf_position *position,
                              size_t window_bytes)
{
    bool has_file = position->is_set && position->file != SIZE_MAX;
    size_t first = has_file ? position->file : 0;
    const struct ctf_chain rest = {chain->files + first, chain->count - first, chain->course};
    struct cursor *cursor = cursor_open(&rest, window_bytes);
    struct stream *stream = &cursor->stream;
    if (!position->is_set) {
        return cursor;
    }
    stream->name = chain->course->name;
    stream->cpu = position->packet.cpu;
    stream->has_begun = true;
    stream->begin = position->begin;
    stream->event_ts = position->event_ts;
    stream->recorded_ts = position->recorded_ts;
    stream->packet = position->facts;
    cursor->reader.decoder.clock = position->clock;
    cursor->previous = position->packet;
    cursor->previous_file = has_file ? cursor->file : cursor->end_of_files;
    if (has_file) {
        cursor->finished_bytes = 0 - ctf_position_offset(position);
        cursor->reader.packet.offset = ctf_position_offset(position);
        cursor->next_packet = position->packet.offset + position->packet.bytes;
        cursor->search_from = position->packet.offset + (position->event_start + 7) / 8;
    }
    if (position->in_packet) {
        cursor_reenter_packet(cursor, position);
    }
    return cursor;
}

struct ctf_position ctf_start_of(const struct ctf_course *course)
{
    struct ctf_position start = course->start;
    start.file = course->lacks_start_file ? SIZE_MAX : 0;
    return start;
}

static struct cursor *open_at_start(const struct ctf_chain *chain, size_t window_bytes)
{
    struct ctf_position start =
        chain->course ? ctf_start_of(chain->course) : (struct ctf_position){0};
    return open_at(chain, &start, window_bytes);
}

struct stream *ctf_open_cursor(const struct ctf_chain *chain, size_t window_bytes)
{
    struct stream *stream = &open_at_start(chain, window_bytes)->stream;
    stream->placed_at = chain->course ? chain->course->placed_at : NO_TIME;
    return stream;
}

void course_meet_bytes(struct cursor *cursor, uint64_t offset, int64_t begin)
{
    int64_t mark = cursor->course->history->mark.ts;
    if (mark != NO_TIME && offset >= cursor->file->known_size) {
        stream_go_on_after(&cursor->stream, mark, begin);
    }
}

void course_meet_packet(struct cursor *cursor, const struct packet_facts *facts)
{
    struct ctf_course *course = cursor->course;
    const struct ctf_packet *previous = &cursor->previous;
    struct ctf_hole hole = {later_of(previous->begin, cursor->is_cut ? NO_TIME : previous->end),
                            facts->begin};
    size_t count = course->holes.count;
    if ((facts->follows_lost_packets || cursor->stream.is_damaged) && cursor->previous_file &&
        cursor->previous_file != cursor->file &&
        (count == 0 || course->holes.items[count - 1].to < hole.to)) {
        *ARRAY_ADD(course->holes) = hole;
    }
    course_meet_bytes(cursor, cursor->reader.packet.offset, facts->begin);
}

/*
 * The mark is not known yet. The nth position replaces the one in the slot of n's lowest set bit,
 * so that few are kept, and yet one lies not much further back than any mark does.
 */
void course_leave_packet(struct cursor *cursor)
{
    if (cursor->previous.is_sized) {
        size_t slot = (size_t)__builtin_ctzll(++cursor->packets_left);
        take_position(cursor, ARRAY_AT(cursor->course->passed, slot));
    }
}

void course_doubt_damage(struct cursor *cursor)
{
    const struct stream *stream = &cursor->stream;
    struct ctf_history *history = cursor->course->history;
    int64_t held =
        later_of(stream->notices.items[stream->open_loss].ts, cursor->course->given_up_before);
    history->fails_to_read |= cursor->reader.window.failure != 0;
    if (held < history->settled_until) {
        history->settled_until = held;
    }
}

static void drop_notices(struct stream *stream)
{
    while (stream_next_notice(stream)) {
        stream_drop_notice(stream);
    }
}

static struct ctf_position passed_before(const struct ctf_course *course, int64_t ts)
{
    struct ctf_position best = ctf_start_of(course);
    for (size_t i = 0; i < course->passed.count; i++) {
        const struct ctf_position *passed = &course->passed.items[i];
        if (passed->is_set && passed->horizon < ts &&
            (!best.is_set || passed->horizon > best.horizon)) {
            best = *passed;
        }
    }
    return best;
}

struct ctf_position ctf_position_before(const struct ctf_chain *chain, int64_t ts)
{
    struct ctf_position best = passed_before(chain->course, ts);
    struct cursor *cursor = open_at(chain, &best, WALK_WINDOW_BYTES);
    struct stream *stream = &cursor->stream;
    while (!stream->has_ended) {
        uint64_t packets_left = cursor->packets_left;
        cursor_step(cursor);
        if (stream->has_event ? stream->event_ts >= ts
                              : cursor->packets_left > packets_left && stream->packet.begin >= ts) {
            break;
        }
        if (stream->has_event || cursor->packets_left > packets_left) {
            take_position(cursor, &best);
            drop_notices(stream);
        }
    }
    stream_close(&cursor->stream);
    return best;
}

/* Returns whether there is one. */
static bool find_event(struct cursor *cursor)
{
    struct stream *stream = &cursor->stream;
    while (!stream->has_event && !stream->has_ended) {
        if (!stream->is_damaged) {
            drop_notices(stream);
        }
        cursor_step(cursor);
    }
    return stream->has_event;
}

int64_t ctf_next_event_time(const struct ctf_chain *chain)
{
    struct cursor *cursor = open_at_start(chain, 0);
    int64_t ts = find_event(cursor) ? cursor->stream.event_ts : FOREVER;
    stream_close(&cursor->stream);
    return ts;
}

const struct ctf_file *ctf_file_with_news_until(const struct ctf_chain *chain, int64_t ts)
{
    struct cursor *cursor = open_at_start(chain, WALK_WINDOW_BYTES);
    const struct ctf_file *found = NULL;
    while (!found && find_event(cursor) && cursor->stream.recorded_ts <= ts) {
        cursor_step(cursor);
        uint64_t end = cursor->stream.has_event ? cursor->event_start : cursor->reader.decoder.at;
        found = cursor->previous.offset + end / 8 > cursor->file->known_size ? cursor->file : NULL;
    }
    stream_close(&cursor->stream);
    return found;
}
