/* The inside of the native reader's stream, for cursor.c and position.c. */
#pragma once

#include "indexer/readers/ctf/history.h"

struct cursor {
    struct stream stream;
    struct packet_reader reader;

    /* The packet that is being read. */
    bool in_packet;
    bool is_cut;
    const struct ctf_layout *layout;
    int64_t earliest, latest; /* that an event's time may be */
    uint64_t header_bytes;

    /* The event that was found. The decoder is at the end of its header. */
    const struct ctf_plan *plan;
    uint64_t event_start;

    const struct ctf_file *file, *end_of_files;
    uint64_t finished_bytes; /* of earlier files, less those before the start */
    uint64_t next_packet;    /* where it should be */
    uint64_t search_from;    /* if it is not there */
    struct ctf_packet previous;
    const struct ctf_file *previous_file; /* NULL before the first packet */
    struct error problem;
    bool lacks_declaration; /* that is the problem, and the metadata may be on its way */

    struct ctf_course *course; /* NULL unless the stream can grow */
    uint64_t packets_left;
};

/* At the start of the chain. It is closed as a stream is. */
struct cursor *cursor_open(const struct ctf_chain *chain, size_t window_bytes);

/* Goes to an event of the packet that is `previous`, or reports damage. */
void cursor_reenter_packet(struct cursor *cursor, const struct ctf_position *position);

/* Passes over the event that was found, or else goes one step towards the next. */
void cursor_step(struct cursor *cursor);

/* What a cursor with a course tells position.c. */

/* Before it reports damage at that offset. */
void course_meet_bytes(struct cursor *cursor, uint64_t offset, int64_t begin);
/* Before it enters the packet that it has read. */
void course_meet_packet(struct cursor *cursor, const struct packet_facts *facts);
void course_leave_packet(struct cursor *cursor);
/* The damage that it has reported may be gone when more of the trace has come. */
void course_doubt_damage(struct cursor *cursor);
