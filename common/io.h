/* Reads and writes that see a whole request through. On failure errno says why. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "common/buffer.h"
#include "common/error.h"

bool write_all_at(int fd, const void *bytes, size_t length, uint64_t offset);

/* Returns the bytes read, fewer than `length` only at the end of the file, or -1. */
ssize_t read_all_at(int fd, void *bytes, size_t length, uint64_t offset);

bool is_same_file(const struct stat *one, const struct stat *other);

/*
 * Whether a file may be written at `output`: nothing is there, or with `replaces` an ordinary file
 * that is none of the inputs. It is asked before the work, so that nobody waits for a refusal.
 */
bool check_output(const char *output, const char *const *inputs, size_t input_count, bool replaces,
                  struct error *error);

/* Appends a whole file, or standard input if `path` is NULL. Refuses more than `limit` bytes. */
bool read_file(const char *path, size_t limit, struct buffer *out, struct error *error);

/* The same for a file that the user knows by another name, as one from an archive. */
bool read_file_as(const char *path, const char *name, size_t limit, struct buffer *out,
                  struct error *error);

bool is_gzip_name(const char *path);
