/* The native reader's stream: goes through a chain's packets and events, and past damage. */
#include "indexer/readers/ctf/cursor.h"

#include <inttypes.h>
#include <stdlib.h>

#include "indexer/readers/ctf/sprint.h"

/* How far outside its packet an event's time is still believed. */
#define EARLY_TOLERANCE INT64_C(1000000000)
#define LATE_TOLERANCE INT64_C(100000000)
/* The same where a packet's end cannot be trusted, and no packet follows it. */
#define OPEN_END_TOLERANCE (86400 * INT64_C(1000000000))

/* A packet of the wrong size may be decoded some way into the next before anything fails. */
enum {
    MAX_OVERRUN_BYTES = 64 * 1024
};

static bool is_older(const struct producer *producer, int major, int minor, int patch)
{
    if (producer->major != major) {
        return producer->major < major;
    }
    return producer->minor != minor ? producer->minor < minor : producer->patch < patch;
}

static bool writes_events_after_packet(const struct producer *producer)
{
    if (strcmp(producer->tracer, "lttng-ust") == 0) {
        return is_older(producer, 2, 11, 0);
    }
    return strcmp(producer->tracer, "lttng-modules") == 0 &&
           (is_older(producer, 2, 9, 13) ||
            (!is_older(producer, 2, 10, -1) && is_older(producer, 2, 10, 10)));
}

static bool writes_events_before_packet(const struct producer *producer)
{
    return strcmp(producer->tracer, "barectf") == 0 && is_older(producer, 2, 3, 1);
}

static int64_t add_saturating(int64_t ts, int64_t change)
{
    int64_t sum = 0;
    return __builtin_add_overflow(ts, change, &sum) ? (change < 0 ? NO_TIME : FOREVER) : sum;
}

static void report_damage(struct cursor *cursor, uint64_t offset)
{
    error_wrap(&cursor->problem, "%s, offset %" PRIu64, cursor->file->location.name, offset);
    if (cursor->course) {
        course_meet_bytes(cursor, offset, NO_TIME);
    }
    stream_damage(&cursor->stream, cursor->problem.message);
    if (cursor->course && (cursor->reader.window.failure || cursor->lacks_declaration)) {
        course_doubt_damage(cursor);
    }
    cursor->lacks_declaration = false;
}

/* Gives up the rest of the packet. Its size may be what is wrong, so the next is searched for. */
static void abandon_packet(struct cursor *cursor)
{
    const struct ctf_packet *packet = &cursor->reader.packet;
    uint64_t read = cursor->event_start / 8;
    cursor->in_packet = false;
    uint64_t overrun = read < MAX_OVERRUN_BYTES ? read : MAX_OVERRUN_BYTES;
    cursor->search_from += read - overrun;
    cursor->reader.wasted_bytes += overrun;
    if (packet_has_magic(cursor->reader.metadata)) {
        cursor->next_packet = UINT64_MAX;
    }
    report_damage(cursor, packet->offset + read);
}

static void open_file(struct cursor *cursor)
{
    cursor->reader.metadata = cursor->file->trace->metadata;
    ctf_open_window(&cursor->reader.window, cursor->file);
    cursor->reader.wasted_bytes = 0;
    cursor->next_packet = 0;
    cursor->search_from = 1;
}

static bool search_for_packet(struct cursor *cursor)
{
    if (packet_search(&cursor->reader, cursor->search_from)) {
        return true;
    }
    if (packet_has_wasted_too_much(&cursor->reader)) {
        error_set(&cursor->problem,
                  "%s: the search for packets was given up, after reading more than %d times the "
                  "file's size",
                  cursor->file->location.name, MAX_WASTE_PER_BYTE);
        stream_fault(&cursor->stream, CAUSE_DAMAGED_INPUT, cursor->problem.message);
    }
    return false;
}

static bool read_packet_of_file(struct cursor *cursor)
{
    struct packet_reader *reader = &cursor->reader;
    uint64_t offset = cursor->next_packet;
    if (offset == cursor->file->size) {
        return false;
    }
    if (offset >= reader->window.file_size) {
        offset = reader->window.file_size;
        error_set(&cursor->problem, "the file ends inside a packet");
    } else if (packet_read(reader, offset, &cursor->problem)) {
        return true;
    }
    report_damage(cursor, offset);
    return search_for_packet(cursor);
}

/* Snapshots and copies repeat packets that have been read from another file. */
static bool is_repeated(const struct cursor *cursor)
{
    const struct ctf_packet *packet = &cursor->reader.packet;
    const struct ctf_packet *previous = &cursor->previous;
    if (!cursor->previous_file || packet->begin == NO_TIME) {
        return false;
    }
    bool is_same = packet->begin == previous->begin && packet->end == previous->end &&
                   packet->sequence.value == previous->sequence.value &&
                   packet->content_bits == previous->content_bits;
    if (cursor->file == cursor->previous_file) {
        return is_same && packet->sequence.bits > 0;
    }
    if (packet->sequence.value != previous->sequence.value) {
        return packet->sequence.value < previous->sequence.value &&
               packet->begin <= previous->begin;
    }
    return is_same || packet->begin < previous->begin;
}

static void take_packet(struct cursor *cursor)
{
    const struct ctf_packet *packet = &cursor->reader.packet;
    cursor->previous = *packet;
    cursor->previous_file = cursor->file;
    cursor->in_packet = true;
    cursor->is_cut =
        packet->offset + packet->content_bits / 8 > cursor->file->size || !packet->is_sized;
    cursor->layout = packet->stream_class->layout;
    cursor->header_bytes = (cursor->reader.decoder.at + 7) / 8;
    cursor->next_packet = packet->offset + packet->bytes;
    cursor->search_from = packet->offset + 1;
    cursor->stream.producer = cursor->reader.metadata->producer;
    cursor->stream.cpu = packet->cpu;
}

void cursor_reenter_packet(struct cursor *cursor, const struct ctf_position *position)
{
    struct packet_reader *reader = &cursor->reader;
    uint64_t start = position->event_start;
    bool is_there = position->packet.offset < cursor->file->size &&
                    packet_read(reader, position->packet.offset, &cursor->problem);
    if (!is_there || reader->packet.begin != position->packet.begin || start < reader->decoder.at ||
        start >= reader->packet.content_bits ||
        ctf_position_offset(position) > cursor->file->size) {
        error_set(&cursor->problem, "a packet is no longer what was read before");
        report_damage(cursor, position->packet.offset);
        return;
    }
    take_packet(cursor);
    cursor->earliest = position->earliest;
    cursor->latest = position->latest;
    reader->decoder.clock = position->clock;
    packet_seek(reader, start);
}

static void enter_packet(struct cursor *cursor)
{
    const struct ctf_packet *packet = &cursor->reader.packet;
    struct packet_facts facts =
        packet_compare(cursor->previous_file ? &cursor->previous : NULL, packet);
    if (facts.end == NO_TIME && facts.begin != NO_TIME) {
        facts.end = packet_next_begin(&cursor->reader);
    }
    if (cursor->course) {
        course_meet_packet(cursor, &facts);
    }
    take_packet(cursor);
    cursor->earliest = writes_events_before_packet(cursor->stream.producer)
                           ? NO_TIME
                           : add_saturating(facts.begin, -EARLY_TOLERANCE);
    cursor->latest = facts.end == NO_TIME ? FOREVER : add_saturating(facts.end, LATE_TOLERANCE);
    stream_begin_packet(&cursor->stream, &facts);
}

/* Enters the next packet, or finishes the stream. */
static void next_packet(struct cursor *cursor)
{
    while (cursor->file < cursor->end_of_files) {
        const struct ctf_packet *packet = &cursor->reader.packet;
        if (!read_packet_of_file(cursor)) {
            cursor->finished_bytes += cursor->file->size;
            if (++cursor->file < cursor->end_of_files) {
                open_file(cursor);
            }
            continue;
        }
        cursor->next_packet = packet->offset + packet->bytes;
        cursor->search_from = packet->offset + 1;
        if (!is_repeated(cursor)) {
            enter_packet(cursor);
            return;
        }
    }
    window_free(&cursor->reader.window);
    if (cursor->course && cursor->stream.is_damaged) {
        course_doubt_damage(cursor);
    }
    stream_finish(&cursor->stream);
}

static bool read_general_header(struct cursor *cursor, uint64_t *id)
{
    struct ctf_decoder *decoder = &cursor->reader.decoder;
    decoder->roles[ROLE_EVENT_CLASS] = cursor->layout->default_event;
    bool ok = decoder_skip(decoder, cursor->layout->scopes.roots[SCOPE_EVENT_HEADER]);
    *id = decoder->roles[ROLE_EVENT_CLASS];
    return ok;
}

static bool is_time_believable(struct cursor *cursor, int64_t ts)
{
    if (ts > cursor->latest && writes_events_after_packet(cursor->stream.producer)) {
        int64_t next = packet_next_begin(&cursor->reader);
        int64_t latest = next == NO_TIME
                             ? add_saturating(cursor->reader.packet.end, OPEN_END_TOLERANCE)
                             : add_saturating(next, LATE_TOLERANCE);
        cursor->latest = latest > cursor->latest ? latest : cursor->latest;
    }
    return ts >= cursor->earliest && ts <= cursor->latest;
}

static bool choose_plan(struct cursor *cursor, uint64_t id)
{
    struct ctf_event_class *event = map_get(&cursor->reader.packet.stream_class->events, id);
    if (!event) {
        cursor->lacks_declaration = true;
        return error_set(&cursor->problem, "event id %" PRIu64 " is not in the metadata", id);
    }
    cursor->plan = ctf_plan_of(cursor->reader.metadata, event, &cursor->problem);
    if (cursor->plan) {
        ARRAY_RESERVE(cursor->reader.decoder.slots, cursor->plan->slot_count);
    }
    return cursor->plan != NULL;
}

/* Decodes the event that was found, or skips it if `values` is NULL. */
static inline bool read_body(struct cursor *cursor, struct buffer *text, union value *values)
{
    struct ctf_decoder *decoder = &cursor->reader.decoder;
    uint64_t start = decoder->at;
    size_t text_length = values ? text->length : 0;
    decoder->empty_fields = 0;
    while (!run_plan(decoder, cursor->plan, text, values)) {
        if (values) {
            text->length = text_length;
        }
        if (!packet_retry(&cursor->reader, start, &cursor->problem)) {
            return false;
        }
    }
    return decoder->at > cursor->event_start ||
           error_set(&cursor->problem, "an event takes up no space");
}

/* Whether all of the event is there, so that a loss is dated from the last event that is. */
static bool is_whole(struct cursor *cursor)
{
    struct ctf_decoder *decoder = &cursor->reader.decoder;
    uint64_t start = decoder->at;
    bool ok = read_body(cursor, NULL, NULL);
    decoder->at = start;
    return ok;
}

/* Finds the event at the decoder's position, whatever it takes. */
static bool find_event_with_care(struct cursor *cursor)
{
    struct ctf_decoder *decoder = &cursor->reader.decoder;
    uint64_t clock = decoder->clock;
    uint64_t id = 0;
    int64_t ts = 0;
    decoder->empty_fields = 0;
    while (!read_general_header(cursor, &id)) {
        decoder->clock = clock;
        if (!packet_retry(&cursor->reader, cursor->event_start, &cursor->problem)) {
            return false;
        }
    }
    if (!choose_plan(cursor, id)) {
        return false;
    }
    if (!ctf_clock_time(&cursor->layout->clock, decoder->clock, &ts) ||
        !is_time_believable(cursor, ts)) {
        decoder->clock = clock;
        return error_set(&cursor->problem, "an event's time is far outside its packet");
    }
    if (cursor->is_cut && !is_whole(cursor)) {
        return false;
    }
    stream_found_event(&cursor->stream, ts);
    return true;
}

/* Finds the next event if all is as usual. If not, changes nothing. */
static inline bool find_event_quickly(struct cursor *cursor)
{
    struct ctf_decoder *decoder = &cursor->reader.decoder;
    uint64_t start = decoder->at;
    uint64_t clock = decoder->clock;
    uint64_t id = 0;
    int64_t ts = 0;
    const struct ctf_layout *layout = cursor->layout;
    if (cursor->is_cut || !read_lttng_header(decoder, layout, &id)) {
        return false;
    }
    const struct ctf_plan *plan = id < layout->quick_plan_count ? layout->quick_plans[id] : NULL;
    if (!plan || plan->slot_count > decoder->slots.capacity ||
        !ctf_clock_time(&layout->clock, decoder->clock, &ts) || ts < cursor->earliest ||
        ts > cursor->latest) {
        decoder->at = start;
        decoder->clock = clock;
        return false;
    }
    cursor->plan = plan;
    cursor->event_start = start;
    stream_found_event(&cursor->stream, ts);
    return true;
}

static void leave_packet(struct cursor *cursor)
{
    cursor->in_packet = false;
    cursor->search_from = cursor->reader.packet.offset + (cursor->event_start + 7) / 8;
    stream_end_packet(&cursor->stream);
    if (cursor->course) {
        course_leave_packet(cursor);
    }
}

static void find_event_in_packet(struct cursor *cursor)
{
    const struct ctf_packet *packet = &cursor->reader.packet;
    uint64_t at = cursor->reader.decoder.at;
    cursor->event_start = at;
    if (at >= packet->content_bits) {
        leave_packet(cursor);
    } else if (!find_event_with_care(cursor)) {
        /* With no size to go by, the last few bits of a file can only be padding. */
        if (!packet->is_sized && packet->content_bits - at < 8) {
            leave_packet(cursor);
        } else {
            abandon_packet(cursor);
        }
    }
}

static bool advance(struct stream *stream, struct error *error)
{
    (void)error;
    struct cursor *cursor = (struct cursor *)stream;
    while (!stream->has_event && !stream->has_ended) {
        if (cursor->in_packet) {
            find_event_in_packet(cursor);
        } else if (stream_is_backed_up(stream)) {
            break;
        } else {
            next_packet(cursor);
        }
    }
    return true;
}

void cursor_step(struct cursor *cursor)
{
    if (cursor->stream.has_event) {
        cursor->stream.has_event = false;
        if (read_body(cursor, NULL, NULL)) {
            find_event_quickly(cursor);
        } else {
            abandon_packet(cursor);
        }
    } else if (cursor->in_packet) {
        find_event_in_packet(cursor);
    } else {
        next_packet(cursor);
    }
}

static void read_usual_events(struct cursor *cursor, struct event_batch *batch, int64_t until)
{
    struct stream *stream = &cursor->stream;
    struct found_event found = {cursor->plan, cursor->event_start, stream->event_ts};
    int64_t latest = until < cursor->latest ? until : cursor->latest;
    sprint(&cursor->reader.decoder, cursor->layout, &found, latest < FOREVER ? latest : FOREVER - 1,
           stream->cpu, batch);
    if (found.start != cursor->event_start) {
        cursor->plan = found.plan;
        cursor->event_start = found.start;
        stream_found_event(stream, found.ts);
    }
}

static bool read_events(struct stream *stream, struct event_batch *batch, int64_t until,
                        struct error *error)
{
    struct cursor *cursor = (struct cursor *)stream;
    /* Among many busy CPUs most turns are of one event, which is not worth a sprint. */
    bool has_read_one = false;
    do {
        if (has_read_one && cursor->plan->is_fixed && !cursor->is_cut) {
            read_usual_events(cursor, batch, until);
        }
        has_read_one = true;
        const struct event_type *type = cursor->plan->type;
        size_t first = batch->values.count;
        ARRAY_RESERVE(batch->values, first + type->field_count);
        union value *values = type->needs_values ? batch->values.items + first : NULL;
        stream->has_event = false;
        if (!read_body(cursor, &batch->text, values)) {
            abandon_packet(cursor);
            return advance(stream, error);
        }
        batch->values.count += values ? type->field_count : 0;
        batch->events[batch->count++] =
            (struct event){stream->event_ts, type, (uint32_t)first, stream->cpu};
        if (!find_event_quickly(cursor)) {
            advance(stream, error);
        }
    } while (stream_may_continue(stream, batch, until));
    return true;
}

static uint64_t progress(const struct stream *stream)
{
    const struct cursor *cursor = (const struct cursor *)stream;
    const struct packet_reader *reader = &cursor->reader;
    return cursor->finished_bytes +
           (stream->has_ended ? 0 : reader->packet.offset + reader->decoder.at / 8);
}

static void close_cursor(struct stream *stream)
{
    struct cursor *cursor = (struct cursor *)stream;
    packet_reader_free(&cursor->reader);
    free(cursor);
}

struct cursor *cursor_open(const struct ctf_chain *chain, size_t window_bytes)
{
    static const struct stream_operations operations = {advance, read_events, progress,
                                                        close_cursor};
    struct cursor *cursor = xcalloc(1, sizeof *cursor);
    const struct ctf_file *file = chain->files;
    stream_init(&cursor->stream, &operations, file->trace->metadata->producer, file->location.name,
                file->first.cpu);
    cursor->file = file;
    cursor->end_of_files = file + chain->count;
    cursor->reader.window.usual_length = window_bytes;
    cursor->course = chain->course;
    open_file(cursor);
    return cursor;
}
