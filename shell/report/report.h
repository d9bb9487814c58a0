/* What a report says, whatever its format. All text is prose, as prose.h describes it. */
#pragma once

#include "common/memory.h"
#include "shell/report/source.h"

/* Where on the timeline something is. */
struct place {
    int64_t ts; /* NONE if it has no place */
    int64_t dur;
    int64_t thread_id; /* or NONE */
};

#define NOWHERE ((struct place){NONE, 0, NONE})

struct item {
    struct buffer text;
    char *sql;     /* that shows it; may be NULL */
    char *command; /* that would record what is missing; may be NULL */
    struct place place;
};

struct bar {
    struct phrase label;
    struct phrase value;
    int64_t amount;
};

struct section {
    ARRAY(struct item) items;
    ARRAY(struct bar) bars;
    const char *remark; /* how its items were chosen; may be NULL */
};

enum section_id {
    SECTION_NOTES,
    SECTION_WAITS,
    SECTION_CALLS,
    SECTION_FAILURES,
    SECTION_LOCKS,
    SECTION_FUNCTIONS,
    SECTION_LEAKS,
    SECTION_PROCESSES,
    SECTION_WAIT_LENGTHS,
    SECTION_CALL_LENGTHS,
    SECTION_DISK_LENGTHS,
    SECTION_LOSSES,
    SECTION_UNRECORDED,
    SECTION_COUNT,
};

extern const char *const section_titles[SECTION_COUNT];

/* A headline figure. */
struct fact {
    const char *label;
    char *value;
    char *detail;
};

/* It starts as all zeros, and ends with report_free(). */
struct report {
    struct buffer title;
    struct buffer machine;
    struct buffer caution; /* what the reader must know first; may be empty */
    ARRAY(struct fact) facts;
    struct section sections[SECTION_COUNT];
    struct buffer flames; /* the JSON of each graph, parted by commas */
    size_t undrawn_events;
};

void report_gather(struct report *report, struct source *source, bool is_redacted);
void report_free(struct report *report);

/* Takes over `sql`. The item stays where it is until the section's next is added. */
struct item *section_add(struct section *section, struct place place, char *sql);

/* Adds an item that is only words of our own. */
void section_say(struct section *section, const char *words);

/* False if the capability is missing, which the section then says, with how to record it. */
bool section_needs(struct section *section, struct source *source, const char *capability);

/* The parts of report_gather(). */
void gather_facts(struct report *report, struct source *source, bool is_redacted);
void gather_gaps(struct report *report, struct source *source);
void gather_waits(struct report *report, struct source *source);
void gather_calls(struct report *report, struct source *source);
void gather_failures(struct report *report, struct source *source);
void gather_locks(struct report *report, struct source *source);
void gather_programs(struct report *report, struct source *source);

/* Ends a sentence about a sleep with who ended it, if the trace shows that. */
void append_waker(struct buffer *out, struct source *source, struct place sleep);

/* `command` makes another report of the same file, once --from and --to are added. */
void report_append_html(struct buffer *out, struct report *report, struct source *source,
                        const char *command);
void report_append_markdown(struct buffer *out, struct report *report);
