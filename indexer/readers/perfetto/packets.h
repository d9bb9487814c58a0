/* A Perfetto file as a run of packets. */
#pragma once

#include "indexer/readers/window.h"

enum {
    MAX_PACKET_BYTES = 32 * 1024 * 1024,
};

/* Gives the packet at `*offset` and moves past it. One that is too long to hold has no data. */
bool next_packet(struct window *window, uint64_t *offset, struct text *packet);

bool perfetto_recognises(const char *path);
