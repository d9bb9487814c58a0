/*
 * Keeps watch over the files of a trace while they are read. To a reader, a file that shrinks or a
 * read that fails looks like damage, or like the end; this remembers the first such fault, so that
 * the run fails instead. A file may grow. Outside of a watch, these only do their plain job.
 */
#pragma once

#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "common/error.h"

/* There is one watch in a process, for all of its threads. */
void watch_begin(void);
void watch_end(void);

/* After each listing of a folder, which must not have lost a file since the last. */
void watch_listing(const char *folder);

/* Notes a file as the listing has it. */
void watch_listed(const char *folder, const char *path, const struct stat *status);

/* open() for reading, and close(). Each looks for a change, and the second keeps errno. */
int watch_open(const char *path);
void watch_close(int fd, const char *path);

/* Opens, reads as read_all_at() does, and closes. */
ssize_t watch_read(const char *path, void *bytes, size_t length, uint64_t offset);

/* The same for the start of a file that may be no part of the trace. */
ssize_t watch_peek(const char *path, void *bytes, size_t length);

/* Notes errno, unless it is one that a second run would meet again, such as EACCES. */
void watch_failure(const char *path);

/* For a temporary folder whose files were read, and which is about to be removed. */
void watch_forget(const char *folder);

/* Looks again at each file that was read, for what a library or an open descriptor hides. */
void watch_look_again(void);

/* Fails with the first fault. */
bool watch_check(struct error *error);

/* For the handler of a crash, where it is safe: whether a file that was read has shrunk. */
bool watch_has_shrunk(void);

/* Whether this is one of the files that were read, under any name. */
bool watch_has_read(const char *path);
