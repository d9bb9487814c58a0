/* System calls as strace names them, from the kernel's internal names or from numbers. */
#pragma once

#include "indexer/readers/catalog.h"

/* The name, family and word size of each, and libseccomp's names for its two tables of calls. */
#define ARCHITECTURES(X)              \
    X("x86_64", X86, 64, X86_64, X86) \
    X("i386", X86, 32, X86, X86)      \
    X("arm64", ARM, 64, AARCH64, ARM) \
    X("arm", ARM, 32, ARM, ARM)

struct architecture;

/* By its name, or a usual alias; NULL if there is none. */
const struct architecture *architecture_named(const char *name);

/* From the kernel's release and the events that the trace declares; NULL without evidence. */
const struct architecture *architecture_of(const struct catalog *catalog);

const char *architecture_name(const struct architecture *architecture);

/* These return text that the caller frees. NULL if the architecture has no such number. */
char *call_name_of_number(const struct architecture *architecture, bool is_compat, int64_t number);
char *call_name_of_internal(const char *internal, bool is_32_bit);

bool architecture_is_32_bit(const struct architecture *architecture);

/*
 * What the leading arguments of a call are, a letter each: f descriptor, g flags, c command,
 * a argument, and '-' for one that does not matter.
 */
const char *call_signature(const char *name);
