/* Rows set aside in a scratch file, with their types, until it is their turn. */
#pragma once

#include "common/codec.h"
#include "shell/output/output.h"

/* A file with no name under $TMPDIR, which is gone once it is closed. */
FILE *scratch_open(struct error *error);

/* Its owner sets `file`, leaves the rest zero, and ends with spool_free(), which closes nothing. */
struct spool {
    FILE *file;
    struct codec codec;
    ARRAY(struct datum) row; /* to be written, or last read; empty after the last */
};

/* Writes the row and empties it. */
bool spool_write(struct spool *spool, struct error *error);
bool spool_flush(struct spool *spool, struct error *error);

/* The row's text ends in NUL, and is valid until the next call. */
bool spool_read(struct spool *spool, struct error *error);

void spool_free(struct spool *spool);
