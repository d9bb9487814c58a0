/* One binary with its debug file: its layout, functions and lines. */
#pragma once

#include "indexer/symbols/lines.h"
#include "indexer/symbols/ranges.h"
#include "indexer/symbols/symbols.h"

struct binary;

/* `search` must outlive it. Freed by binary_close(), which also takes NULL. */
struct binary *binary_open(const struct search *search, const struct wanted *wanted,
                           struct error *error);
void binary_close(struct binary *binary);

/* Roughly the memory that it can come to take. */
uint64_t binary_bytes(const struct binary *binary);

bool binary_has_functions(const struct binary *binary);

/* The address that the linker gave to a position. False if there is no code there. */
bool binary_address(const struct binary *binary, enum origin origin, uint64_t position,
                    uint64_t *address);

/* See functions.h. NULL if there is none. */
const struct range *binary_function(const struct binary *binary, uint64_t address);
struct source_line binary_line(struct binary *binary, uint64_t address);
