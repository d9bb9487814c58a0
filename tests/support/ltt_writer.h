/* Writes traces of the original LTT from its layout. */
#pragma once

#include "tests/support/bytes.h"

struct ltt_variant {
    unsigned minor, tagged_minor;
    bool is_big_endian, logs_cpu, counts_microseconds;
    bool is_converted;
    bool lacks_last_end; /* as a flight recorder's last buffer may */
};

struct ltt_writer {
    struct bytes out;
    struct ltt_variant variant;
    size_t buffer_size, buffer_start, record_start;
};

struct ltt_edge {
    uint64_t seconds, microseconds, cycles;
};

/* Gives a new folder with a story of 18 s on two CPUs, and the files that go beside it. */
const char *ltt_write(struct ltt_variant variant);

/* The steps of one file. A record's payload goes to `out`. */
void ltt_begin_buffer(struct ltt_writer *writer, struct ltt_edge edge);
void ltt_begin_record(struct ltt_writer *writer, unsigned cpu, unsigned id, uint64_t time);
void ltt_end_record(struct ltt_writer *writer);
void ltt_end_buffer(struct ltt_writer *writer, struct ltt_edge edge);
void ltt_save(struct ltt_writer *writer, const char *path);
