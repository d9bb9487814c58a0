/* The frames and stacks that are remembered, for frames.c and for saving them. */
#pragma once

#include "indexer/state/program/frames.h"

struct frame_index {
    struct text_map binaries;
    ARRAY(struct binary *) all_binaries;
    struct binary kernel;
    struct text_map named; /* the frames that are in no binary */
    struct map stacks;     /* by parent and frame */
    size_t remembered_bytes;
    uint32_t last_frame_id, last_stack_id;
    unsigned warnings;
    struct buffer key, name;
};
