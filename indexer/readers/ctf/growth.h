/* The steps by which CTF traces are joined to their history, and leave a new one. */
#pragma once

#include "indexer/readers/ctf/history.h"

/* Refuses traces of another recording than the history's, and takes note of the others. */
bool ctf_check_identity(struct ctf_traces *traces, struct opening *opening, struct error *error);

/*
 * Before the files are chained: leaves out those that are done with, and adds those that only the
 * history still has. Fails if one is gone, or if one lies before the mark and was never read.
 */
bool ctf_rejoin_files(struct ctf_traces *traces, struct opening *opening, struct error *error);

/* Gives each chain its course. Fails if it has new events that are not after the mark. */
bool ctf_rejoin_chains(struct ctf_traces *traces, struct opening *opening, struct error *error);

/* Finds where each stream ends, and from that how far the history is settled. */
void ctf_settle(struct ctf_traces *traces, struct opening *opening);

/* Whether more may come of a trace, at times of which its streams give no hint. */
bool ctf_awaits_stream(const struct ctf_trace *trace, const struct ctf_history *history);

/* The last whole packet of a file from a position on. False if there is none. */
bool ctf_last_packet(const struct ctf_file *file, const struct ctf_position *from,
                     struct ctf_packet *last);

/* Saves the history that the next run needs in order to begin at the mark. */
void ctf_save_history(const struct ctf_traces *traces, const struct opening *opening,
                      struct input_mark mark, struct codec *codec);

/* Where a course begins in this run. Its file is SIZE_MAX if that is not in the chain. */
struct ctf_position ctf_start_of(const struct ctf_course *course);

/* Of the first event that a pass finds in the chain, or FOREVER. */
int64_t ctf_next_event_time(const struct ctf_chain *chain);

/* The latest position of a course's stream that has only earlier times than `ts` before it. */
struct ctf_position ctf_position_before(const struct ctf_chain *chain, int64_t ts);

/* The file with an event that is not after `ts` and that no earlier run has seen, or NULL. */
const struct ctf_file *ctf_file_with_news_until(const struct ctf_chain *chain, int64_t ts);
