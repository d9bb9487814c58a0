/* What Perfetto's service dropped of the packets that hold kernel events. */
#pragma once

#include "common/protobuf.h"

/* Starts as all zeros. */
struct drops {
    uint64_t sequence; /* of the latest bundle */
    uint64_t buffer;   /* the service's, into which that sequence is written */
    bool has_overwritten_start, has_discarded_end;
};

/* Is given each packet in turn. True if kernel events were dropped just before this one. */
bool drops_follow(struct drops *drops, struct text packet);
