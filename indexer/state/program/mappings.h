/* The insides of an address space, for address_space.c and for saving it. */
#pragma once

#include "indexer/state/program/frames.h"

enum {
    MAX_WAITING_FRAMES = 16 * 1024,
};

struct mapping {
    uint64_t start, end;
    uint64_t position; /* of `start` in the binary */
    struct binary *binary;
    bool awaits_build_id;
    int64_t opens; /* by dlopen; 0 if it has some other reason to stay */
};

struct waiting_frame {
    uint64_t address;
    uint32_t id;
};

struct address_space {
    ARRAY(struct mapping) mappings; /* in order, and apart */
    ARRAY(struct waiting_frame *) waiting;
    struct map waiting_by_address;
    size_t inherited_bytes;
    uint32_t dumper_id; /* the thread that made the last dump, or 0 */
};
