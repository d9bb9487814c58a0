/*
 * libarchive, loaded when an archive is met. It brings a dozen other libraries with it, ICU among
 * them, and linking it would add a fifth to the time of every short query.
 */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "common/error.h"

#define LIBARCHIVE_FUNCTIONS(X)  \
    X(entry_filetype)            \
    X(entry_hardlink)            \
    X(entry_is_encrypted)        \
    X(entry_pathname)            \
    X(entry_size)                \
    X(error_string)              \
    X(filter_bytes)              \
    X(filter_count)              \
    X(format)                    \
    X(read_data_block)           \
    X(read_free)                 \
    X(read_new)                  \
    X(read_next_header)          \
    X(read_open_filename)        \
    X(read_support_filter_bzip2) \
    X(read_support_filter_gzip)  \
    X(read_support_filter_xz)    \
    X(read_support_filter_zstd)  \
    X(read_support_format_empty) \
    X(read_support_format_raw)   \
    X(read_support_format_tar)   \
    X(read_support_format_zip)

#define LIBARCHIVE_MEMBER(name) __typeof__(archive_##name) *(name);

/* Each function without its prefix, once libarchive_load() has succeeded. */
extern struct libarchive {
    LIBARCHIVE_FUNCTIONS(LIBARCHIVE_MEMBER)
    __typeof__(archive_errno) *error_number; /* errno is a macro */
} libarchive;

bool libarchive_load(struct error *error);
