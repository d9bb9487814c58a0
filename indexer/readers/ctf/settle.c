/*
 * Works out how far a recording is complete. A stream may still deliver anything after the end of
 * its last whole packet, and nothing says that it never will. So each holds the mark back until
 * there is reason to give it up.
 */
#include <stdlib.h>

#include "indexer/readers/ctf/growth.h"
#include "indexer/readers/ctf/stamp.h"

#define SECOND ((int64_t)NS_PER_SECOND)
/* A rotation, or the exit of a process, flushes all of its streams within this time. */
#define FLUSH_SPREAD (SECOND / 2)
/* How far behind the others a process that seems to have ended is waited for. */
#define PATIENCE_WITH_PROCESS (10 * SECOND)
/* The same for any stream. An idle CPU may take long to fill a packet. */
#define PATIENCE (3600 * SECOND)

enum {
    /* A packet that was closed for being full has less room left than this, as a rule. */
    FLUSHED_PADDING_BYTES = 1024,
};

static int64_t before(int64_t ts, int64_t span)
{
    return ts < NO_TIME + span ? NO_TIME : ts - span;
}

static bool read_or_search(struct packet_reader *reader, uint64_t offset, uint64_t search_from)
{
    struct error ignored;
    reader->window.usual_length = 0;
    if (packet_read(reader, offset, &ignored)) {
        return true;
    }
    reader->window.usual_length = SEARCH_WINDOW_BYTES;
    return packet_search(reader, search_from);
}

bool ctf_last_packet(const struct ctf_file *file, const struct ctf_position *from,
                     struct ctf_packet *last)
{
    struct packet_reader reader = {.metadata = file->trace->metadata};
    ctf_open_window(&reader.window, file);
    const struct ctf_packet *packet = &reader.packet;
    uint64_t offset = from->packet.offset + (from->in_packet ? 0 : from->packet.bytes);
    uint64_t least = ctf_position_offset(from);
    bool is_found = false;
    while (offset < file->size &&
           read_or_search(&reader, offset, offset < least ? least : offset)) {
        if (packet->is_sized && packet->offset + packet->content_bits / 8 <= file->size) {
            *last = *packet;
            last->end = later_of(packet->begin, packet->end);
            is_found = true;
        }
        offset = packet->offset + packet->bytes;
        offset = offset < least ? least : offset;
    }
    packet_reader_free(&reader);
    return is_found;
}

static void note_packet(struct ctf_course *course, const struct ctf_packet *packet, uint64_t chunk)
{
    struct ctf_history *history = course->history;
    if (packet->end >= course->end) {
        course->end = packet->end;
        course->chunk = chunk;
        course->was_flushed = packet->bytes - packet->content_bits / 8 >= FLUSHED_PADDING_BYTES;
    }
    if (chunk && packet->end > history->latest_chunk_end) {
        history->latest_chunk = chunk;
        history->latest_chunk_end = packet->end;
    }
}

/* Looks for the last whole packet, and for the last one in a closed chunk. */
static void find_end(struct ctf_course *course)
{
    bool has_end = false;
    for (size_t i = course->chain->count; i-- > 0;) {
        const struct ctf_file *file = &course->chain->files[i];
        uint64_t chunk = ctf_chunk_of(file->location.name);
        bool has_start = i == 0 && !course->lacks_start_file;
        struct ctf_packet last;
        if ((chunk || !has_end) &&
            ctf_last_packet(file, has_start ? &course->start : &ctf_file_start, &last)) {
            note_packet(course, &last, chunk);
            has_end = true;
            if (chunk) {
                return;
            }
        }
    }
}

static bool has_stream_named(const struct ctf_history *history, const struct ctf_trace *trace,
                             const char *name)
{
    for (const struct ctf_course *course = ctf_courses_of(history, trace->metadata); course;
         course = course->sibling) {
        if (ctf_name_one_stream(base_name_of(course->name), name, course->cpu)) {
            return true;
        }
    }
    return false;
}

bool ctf_awaits_stream(const struct ctf_trace *trace, const struct ctf_history *history)
{
    bool awaits = !trace->has_files;
    if (ctf_chunk_of(trace->folder.name)) {
        return false;
    }
    for (const struct ctf_empty_file *file = trace->empty_files; file && !awaits;
         file = file->next) {
        awaits = !has_stream_named(history, trace, file->name);
    }
    return awaits;
}

/* How the streams of one process end. */
struct process_end {
    int64_t earliest, latest;
    bool was_flushed;
};

static struct process_end *process_of(struct text_map *processes, const struct ctf_course *course)
{
    struct text uuid = {course->key, CTF_UUID_DIGITS};
    struct process_end *process = text_map_get(processes, uuid);
    if (!process) {
        process = xmalloc(sizeof *process);
        *process = (struct process_end){FOREVER, NO_TIME, false};
        text_map_put(processes, uuid, process);
    }
    return process;
}

static bool seems_ended(const struct process_end *process)
{
    return process->was_flushed && process->earliest >= before(process->latest, FLUSH_SPREAD);
}

/* Returns the earliest time at which a stream that is still waited for may go on. */
static int64_t wait_for_streams(struct ctf_history *history, int64_t newest, int64_t flushed)
{
    struct text_map processes = {0};
    for (size_t i = 0; i < history->courses.count; i++) {
        const struct ctf_course *course = history->courses.items[i];
        struct process_end *process = process_of(&processes, course);
        process->earliest = course->end < process->earliest ? course->end : process->earliest;
        process->latest = later_of(process->latest, course->end);
        process->was_flushed |= course->was_flushed;
    }
    int64_t settled = newest;
    for (size_t i = 0; i < history->courses.count; i++) {
        struct ctf_course *course = history->courses.items[i];
        bool has_exited = course->is_per_process && seems_ended(process_of(&processes, course));
        bool is_current = !course->is_per_process && course->chunk == history->latest_chunk;
        course->given_up_before =
            later_of(before(newest, has_exited ? PATIENCE_WITH_PROCESS : PATIENCE),
                     is_current ? NO_TIME : flushed);
        int64_t held = later_of(course->end, course->given_up_before);
        settled = held < settled ? held : settled;
    }
    text_map_free(&processes, free);
    return settled;
}

void ctf_settle(struct ctf_traces *traces, struct opening *opening)
{
    struct ctf_history *history = opening->history;
    int64_t newest = NO_TIME;
    for (size_t i = 0; i < history->courses.count; i++) {
        struct ctf_course *course = history->courses.items[i];
        if (course->chain) {
            find_end(course);
        }
        newest = later_of(newest, course->end);
    }
    int64_t flushed = before(history->latest_chunk_end, FLUSH_SPREAD);
    int64_t settled = wait_for_streams(history, newest, flushed);

    /* A file that is cut in its first header, or cut metadata, may yet turn out to be whole. */
    bool awaits = history->faults.count > 0;
    for (size_t i = 0; i < traces->all.count && !awaits; i++) {
        awaits = ctf_awaits_stream(&traces->all.items[i], history);
    }
    int64_t held = later_of(history->mark.ts, later_of(flushed, before(newest, PATIENCE)));
    settled = awaits && held < settled ? held : settled;
    history->settled_until = settled < FOREVER - 1 ? settled : FOREVER - 1;
}
