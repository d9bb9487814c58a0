/*
 * Writes Perfetto traces, without the product's own encoder or field numbers. Messages are strings
 * of hex digits, so that they nest as arguments, and live until the program ends.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

const char *hex_varint(uint64_t value);
const char *hex_number(unsigned field, int64_t value);
const char *hex_string(unsigned field, const char *text);
const char *hex_nested(unsigned field, const char *hex);
const char *hex_join(const char *const *parts);

#define ALL(...) hex_join((const char *[]){__VA_ARGS__, NULL})
#define MESSAGE(field, ...) hex_nested(field, ALL(__VA_ARGS__))
#define PACKET(...) MESSAGE(1, __VA_ARGS__, hex_number(10, 1))
#define BUNDLE(cpu, ...) PACKET(MESSAGE(1, hex_number(1, cpu), __VA_ARGS__))

const char *perfetto_event(int64_t ts, int tid, const char *payload);
const char *perfetto_switch(int64_t ts, int prev, int next);

/* Switches to 10 at `ts` and to 11 after 100 ns, with 10 blocked; 11 is woken in between. */
const char *perfetto_compact(uint64_t ts);

/* A packet of packets. Field 50 is for zlib, and 133 for zstd. */
const char *perfetto_compressed(unsigned field, const char *hex);

/* Switches on two CPUs, out of order and compressed in both ways. */
const char *perfetto_shuffled_bundles(void);

/* The machine, its clocks, a call, an IRQ, two events with no layout, and a process tree. */
const char *perfetto_busy_thread(void);

/* Gives the path of a new file. */
const char *perfetto_write(const char *hex);
