/* Seeded cuts and corruptions of a trace's file. */
#pragma once

/*
 * Reads so many spoilt copies of a trace that is one file to their end, failing the test if time
 * goes back in one. Returns how many were not refused.
 */
unsigned count_readable_corruptions(const char *path, unsigned copies);

/* The same for a trace of several files, with its file `path` spoilt in place. */
unsigned count_readable_parts(const char *trace, const char *path, unsigned copies);

/* Runs `index` on `trace` with its file `path` spoilt in place: it succeeds, or says why not. */
void expect_survives_damage(const char *trace, const char *path, unsigned rounds);
