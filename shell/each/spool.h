/* Rows set aside in a scratch file, with their types, until it is their turn. */
#pragma once

#include "common/codec.h"
#include "shell/output/output.h"

/* A file with no name under $TMPDIR, which is gone once it is closed. */
FILE *scratch_open(struct error *error);

/* Writes a row of the columns' names, a row of their quantities, and then the result's rows. */
struct output spool_output(FILE *file);

/* Its owner sets `file`, leaves the rest zero, and ends with spool_free(), which closes nothing. */
struct spool {
    FILE *file;
    struct codec codec;
    ARRAY(struct datum) row; /* the last that was read; empty at the end */
};

/* The row's text ends in NUL, and is valid until the next call. */
bool spool_read(struct spool *spool, struct error *error);

void spool_free(struct spool *spool);
