/*
 * Names for the addresses of code, from files on this machine. A file that cannot be shown to be
 * the one that ran gives no names at all. Nothing is fetched from a network.
 */
#pragma once

#include <stdint.h>

#include "common/codec.h"
#include "common/error.h"
#include "common/map.h"
#include "common/text.h"

/* Pointers may be NULL. */
struct symbols_options {
    const char *sysroot;  /* a folder that mirrors the traced machine's paths */
    const char *kallsyms; /* a copy of its /proc/kallsyms */
    const char *hostname; /* of the traced machine */
    int64_t recorded_ns;  /* when the trace began, from the epoch; 0 if unknown */
    /* The path here of each of the recorder's copies, by its name. It outlives the symbols. */
    const struct text_map *copies;
};

/* What a trace says of a binary. Text that it does not give has no data. */
struct binary_identity {
    struct text path;     /* on the traced machine */
    struct text build_id; /* in lower-case hex */
    struct text copy;     /* the name of a copy that the recorder made */
    struct text function; /* for code in no file: the trace's own name for all of it */
};

/* What a position in a binary counts from. */
enum origin {
    ORIGIN_FILE,    /* the start of the file */
    ORIGIN_IMAGE,   /* the page of its first loaded segment */
    ORIGIN_ADDRESS, /* nothing: an address in a program that cannot be moved */
};

/* Text is valid UTF-8, has no data if unknown, and lasts until the next call. */
struct code_place {
    struct text function;
    uint64_t into_function; /* bytes from its start */
    struct text file;
    int64_t line;        /* 0 if unknown */
    struct text module;  /* of the kernel */
    struct text problem; /* why the binary gives no names, and what the user can do */
};

struct symbols;

/* Fails if the sysroot or the kallsyms file cannot be used. Freed by symbols_free(). */
struct symbols *symbols_new(const struct symbols_options *options, struct error *error);
void symbols_free(struct symbols *symbols);

struct code_place symbols_find(struct symbols *symbols, const struct binary_identity *binary,
                               enum origin origin, uint64_t position);

/* Whether the binary can be used, cannot be moved, and has code at this address. */
bool symbols_has_fixed_address(struct symbols *symbols, const struct binary_identity *binary,
                               uint64_t address);

/* The trace gives a kernel symbol's address, by which a table from another boot is moved. */
void symbols_anchor_kernel(struct symbols *symbols, struct text name, uint64_t address);

/* Saves or loads what such addresses have shown. */
void symbols_transfer(struct symbols *symbols, struct codec *codec);

struct code_place symbols_find_in_kernel(struct symbols *symbols, uint64_t address);
