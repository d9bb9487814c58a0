/*
 * A libbabeltrace2 graph of one CTF source and a sink that does nothing but hold an iterator for
 * each stream. The merge pulls on them, so the library's own muxer is not needed.
 */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "common/error.h"
#include "common/memory.h"

struct graph {
    bt_graph *graph;
    ARRAY(bt_message_iterator *) iterators;
    size_t users;
};

/* Over the folders of one trace. It has one user, and ends with the last graph_release(). */
struct graph *graph_open(const char *const *folders, size_t folder_count, struct error *error);
/* The same for a live session, whose streams all come through one iterator, in order of time. */
struct graph *graph_open_live(const char *address, struct error *error);
void graph_release(struct graph *graph);

/* One of the ctf plug-in. The caller puts the reference. */
const bt_component_class_source *find_source_class(const char *name, struct error *error);

/* Takes the causes of the library's last failure on this thread. Returns false. */
bool take_library_error(struct error *error);
