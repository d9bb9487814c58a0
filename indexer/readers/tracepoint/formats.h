/* The kernel's format files, each of which lists the fields of one tracepoint. */
#pragma once

#include <event-parse.h>

#include "common/map.h"
#include "indexer/readers/pool.h"
#include "indexer/readers/tracepoint/tracepoint.h"

struct format_file {
    const char *system;
    struct text text;
};

/*
 * A recording may hold thousands of them and use few, so they wait unparsed. It starts as all
 * zeros, and ends with format_files_free().
 */
struct format_files {
    struct map by_id;
    struct pool pool;
};

/* Keeps a copy, unless the file has no id or repeats one. */
void format_files_add(struct format_files *files, struct text system, struct text text);
void format_files_free(struct format_files *files);

static inline const struct format_file *format_files_find(const struct format_files *files,
                                                          uint64_t id)
{
    return map_get(&files->by_id, id);
}

/* These two use libtraceevent, and so belong in a sandbox. */

void format_parse(struct tep_handle *parser, const struct format_file *file,
                  struct tracepoint_format *format);
/* For a format that the library has parsed already. `event` may be NULL. */
void format_describe(const struct tep_event *event, struct tracepoint_format *format);
