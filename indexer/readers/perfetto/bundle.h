/* The events of one FtraceEventBundle or ProcessTree, in time order. */
#pragma once

#include "common/memory.h"
#include "common/perfetto_fields.h"
#include "common/protobuf.h"

enum {
    MAX_NAMES = 65536,
    /* Of a thread, an event or a field. Each use of a name costs its length. */
    MAX_NAME_BYTES = 255,
};

/* At one instant, a bundle's events come in this order. */
enum item_kind {
    ITEM_EVENT,
    ITEM_WAKING,
    ITEM_SWITCH,
    ITEM_PROCESS,
    ITEM_THREAD,
};

/* The columns of CompactSched after the time. A switch has the first four. */
enum column {
    COLUMN_PID,
    COLUMN_PRIO,
    COLUMN_NAME,
    COLUMN_STATE,
    COLUMN_TARGET_CPU = COLUMN_STATE,
    COLUMN_FLAGS,
    COLUMN_COUNT,
};

struct item {
    enum item_kind kind;
    bool is_present;
    bool has_flags; /* of a waking */
    uint64_t ts;
    struct text message; /* unless it is compact */
    uint64_t columns[COLUMN_COUNT];
};

struct compact_rows {
    struct proto_list times;
    struct proto_list columns[COLUMN_COUNT];
};

struct bundle {
    bool is_process_tree;
    bool is_damaged; /* known once all its items have been taken */
    struct text rest;
    struct text compact;
    struct compact_rows wakings, switches;
    struct item next[ITEM_SWITCH + 1];
};

/* The names of threads that compact events refer to. The owner frees `all.items`. */
struct names {
    ARRAY(struct text) all;
};

void bundle_open(struct bundle *bundle, struct text message, bool is_process_tree);

/* Replaces the contents of `names`. False if they are too many or too long. */
bool bundle_list_names(const struct bundle *bundle, struct names *names);

/* The items of a process tree have the time 0. */
bool bundle_next(struct bundle *bundle, struct item *item);
